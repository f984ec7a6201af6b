package api_test

import "maps"

func init() {
	maps.Copy(roleTable, map[string]access{
		"GET /jobs/{id}/exec":                         {who: "owner"},
		"GET /machines/{name}/agent/streams/{ticket}": {who: "admin agent", path: "/machines/node1/agent/streams/unknown"},
	})
}
