// Package local is what an agent and the programs on its machine share: where its socket is, who is at the other end
// of a connection, and the form of the vouchers that it gives out. Programs need only package client.
package local

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// SocketVariable names the socket of a job's agent. The path is no secret: the agent goes by who connects.
const SocketVariable = "BERTH_AGENT_SOCKET"

// Route is the one that the socket serves, over HTTP.
const Route = "/access"

// RuntimeVariable names another directory for Dir to be in. Agents and commands that have it meet only each other.
const RuntimeVariable = "BERTH_RUNTIME_DIR"

// Dir holds the sockets of one account's agents.
func Dir(uid int) string {
	parent := os.Getenv(RuntimeVariable)
	if parent == "" && uid == 0 {
		return "/var/run/berth-agent"
	}
	dir, _ := filepath.Abs(filepath.Join(cmp.Or(parent, "/tmp"), fmt.Sprint("berth-agent-", uid))) // jobs start elsewhere
	return dir
}

// Peer is the process at the other end of a connection, as the kernel saw it when the connection was made.
type Peer struct{ PID, UID int }

// PeerOf asks the kernel.
func PeerOf(conn *net.UnixConn) (peer Peer, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return peer, err
	}
	var refusal error
	err = raw.Control(func(fd uintptr) { peer, refusal = peerOf(int(fd)) })
	return peer, cmp.Or(err, refusal)
}
