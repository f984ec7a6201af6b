package agent

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// gang is where the workers of one task are.
type gang struct {
	hosts string  // the machine of each, by index, a line each
	local []int32 // the indices of those on this machine, ascending
}

func newGang(peers []client.Peer, machine string) (g gang) {
	var hosts strings.Builder
	for _, peer := range slices.SortedFunc(slices.Values(peers), func(a, b client.Peer) int { return cmp.Compare(a.Index, b.Index) }) {
		if peer.Index == nodepool.DriverIndex {
			continue
		}
		if hosts.WriteString(peer.Machine + "\n"); peer.Machine == machine {
			g.local = append(g.local, peer.Index)
		}
	}
	g.hosts = hosts.String()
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
