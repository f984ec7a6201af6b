package nodepool

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// host is what follows from a machine's spec and the configuration. It is immutable.
type host struct {
	id       int64
	spec     *MachineSpec
	pool     int
	order    int64
	size     vec    // as declared
	capacity vec    // size, with memory rounded down to whole shares
	total    vec    // capacity, with the volumes counted as disk
	ports    int    // how many it has, less those that other programs are using
	tags     uint64 // a bit for each label, and plainTag
	started  string // the history line of a job that starts here alone, shared by them all
	kind     string // equal for hosts that differ only in name, pool and labels
}

func newHost(id int64, spec *MachineSpec, cfg *config.Resolved) *host {
	pool := cfg.PoolOf(spec.Name, spec.Labels)
	h := &host{id: id, spec: spec, pool: pool.Index, size: vecOf(spec.Resources), tags: plainTag}
	h.order = h.size.memory / pool.Quantum
	h.capacity = h.size
	h.capacity.memory = h.order * pool.Quantum
	h.total = withVolumes(h.capacity, spec.Volumes)
	kind := spec.Resources.AppendJSON(nil)
	for _, r := range spec.Ports {
		h.ports += r.Last - r.First + 1
		kind = fmt.Appendf(kind, "p%d-%d", r.First, r.Last)
	}
	for _, v := range spec.Volumes {
		kind = fmt.Appendf(kind, "v%d", int64(v.Size))
	}
	for name, value := range spec.Labels {
		h.tags |= labelTag(name, value)
	}
	if spec.Agent != nil {
		kind = fmt.Appendf(kind, "a%t%q%q%v", spec.Agent.NotRoot, spec.Agent.OnlyUser, spec.Agent.NoAccount, spec.Agent.BusyPorts)
		for _, port := range spec.Agent.BusyPorts {
			h.ports -= compareBools(h.listsPort(port), false)
		}
		for name, value := range spec.Agent.Labels {
			h.tags |= labelTag(name, value)
		}
	}
	h.kind, h.started = string(kind), startedOn+spec.Name
	return h
}

// withVolumes adds the whole of each volume to disk, as limits and guarantees count them.
func withVolumes(v vec, volumes []Volume) vec {
	var size int64
	for _, volume := range volumes {
		size += int64(volume.Size)
	}
	if size > 0 {
		v.addRest(quantity.List{{Name: quantity.Disk, Value: size}}, 1)
	}
	return v
}

func (h *host) listsPort(port int) bool {
	return slices.ContainsFunc(h.spec.Ports, func(r PortRange) bool { return r.First <= port && port <= r.Last })
}

func (h *host) hasPort(port int) bool { return h.listsPort(port) && !h.portIsBusy(port) }

func (h *host) portIsBusy(port int) (busy bool) {
	if h.spec.Agent != nil {
		_, busy = slices.BinarySearch(h.spec.Agent.BusyPorts, port)
	}
	return busy
}

// unobstructed returns the host's ports as they would be if no other program used any.
func (h *host) unobstructed() *host {
	free := &host{spec: &MachineSpec{Ports: h.spec.Ports}}
	for _, r := range h.spec.Ports {
		free.ports += r.Last - r.First + 1
	}
	return free
}

// plainTag is on every host, and is what a job with no "in" constraint looks for.
const plainTag = 1

// labelTag hashes a label to one of the other 63 bits, so that the indexes can pass over most
// machines that lack it.
func labelTag(name, value string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name + "=" + value)) // a hash never fails
	return 2 << (hash.Sum64() % 63)
}
