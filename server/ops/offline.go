package ops

import (
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// RequestOf reads a request as the API would if this admin sent it, for use without a server.
func RequestOf(admin string, stated client.Request) (nodepool.Request, *nodepool.Error) {
	return requestOf(Caller{Name: admin, Role: client.RoleAdmin}, &stated, entries{})
}
