package agent

import (
	"maps"
	"slices"
	"strconv"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
)

// maxVariable is just under Linux's limit for one environment variable.
const maxVariable = 127 << 10

// workersOf lists a task's workers by index, in at least so many places. An index that is not running leaves an empty one.
func workersOf(peers []client.Peer, places int) []client.Peer {
	workers := make([]client.Peer, places)
	for _, peer := range peers {
		for len(workers) <= int(peer.Index) {
			workers = append(workers, client.Peer{})
		}
		if peer.Index != nodepool.DriverIndex {
			workers[peer.Index] = peer
		}
	}
	return workers
}

// peerVariables gives the machines and ports of a task's processes.
func peerVariables(peers []client.Peer) map[string]string {
	workers := workersOf(peers, 0)
	variables := map[string]string{"BERTH_PEERS": prose.Join(workers, ",", func(p client.Peer) string { return p.Machine })}
	if i := slices.IndexFunc(peers, func(p client.Peer) bool { return p.Index == nodepool.DriverIndex }); i >= 0 {
		variables["BERTH_DRIVER"], variables["BERTH_DRIVER_PORTS"] = peers[i].Machine, prose.Join(peers[i].Ports, ",", strconv.Itoa)
	}
	if slices.ContainsFunc(workers, func(p client.Peer) bool { return len(p.Ports) > 0 }) {
		variables["BERTH_PEER_PORTS"] = prose.Join(workers, ",", func(p client.Peer) string { return prose.Join(p.Ports[:min(1, len(p.Ports))], ",", strconv.Itoa) })
	}
	// Without the list a huge job can still ask the API; with it, it could not start.
	maps.DeleteFunc(variables, func(_, value string) bool { return len(value) > maxVariable })
	return variables
}

// gang is where the workers of one task are, if they start together.
type gang struct {
	hosts string  // the machine of each, by index, a line each
	local []int32 // the indices of those on this machine, ascending
}

func newGang(workers []client.Peer, machine string) gang {
	g := gang{hosts: prose.Join(workers, "", func(p client.Peer) string { return p.Machine + "\n" })}
	for _, worker := range workers {
		if worker.Machine == machine {
			g.local = append(g.local, worker.Index)
		}
	}
	return g
}

// variables are those by which PyTorch and its like find their peers. A driver has no rank.
func (g gang) variables(count int, grant client.Grant, hostfile string) map[string]string {
	variables := map[string]string{
		"WORLD_SIZE": strconv.Itoa(count), "MASTER_ADDR": grant.Master.Machine, "MASTER_PORT": strconv.Itoa(grant.Master.Port), "BERTH_HOSTFILE": hostfile,
	}
	if rank, isWorker := slices.BinarySearch(g.local, grant.Index); isWorker {
		variables["RANK"], variables["LOCAL_RANK"], variables["LOCAL_WORLD_SIZE"] = strconv.Itoa(int(grant.Index)), strconv.Itoa(rank), strconv.Itoa(len(g.local))
	}
	return variables
}
