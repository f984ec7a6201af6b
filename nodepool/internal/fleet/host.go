package fleet

import (
	"fmt"
	"hash/fnv"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Host is what follows from a machine's spec and the configuration. It is immutable.
type Host struct {
	ID       int64
	Spec     *model.MachineSpec
	Agent    *model.Agent // the spec's, which saves a visit to that
	Pool     int
	Tags     uint64     // PlainTag, and a LabelTag for each label
	GPUs     []int      // the devices' indices
	Order    int64      // at a quantum of 15GiB, 4 for 64GiB
	volumes  bool       // it has some
	Capacity amount.Vec // Size, with memory rounded down to whole shares
	Size     amount.Vec // as declared
	Total    amount.Vec // Capacity, with the volumes counted as disk
	Started  string     // the history line of a job that starts here alone, shared by them all

	ports int    // how many it has, less those that other programs are using
	kind  string // equal for hosts that differ only in name, pool and labels
}

// PlainTag is on every host, and is what a job with no "in" constraint looks for. HostTags has every
// tag that a host may have; the higher bits are left to other indexes' own use.
const PlainTag, HostTags = 1, 1<<57 - 1

// LabelTag hashes a label to a bit, so that the indexes can pass over most machines that lack it.
func LabelTag(name, value string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name + "=" + value)) // a hash never fails
	return 2 << (hash.Sum64() % 56)
}

func newHost(record *model.Machine, cfg *config.Resolved) *Host {
	spec := &record.MachineSpec
	pool := cfg.PoolOf(spec.Name, spec.Labels)
	h := &Host{ID: record.ID, Spec: spec, Agent: spec.Agent, Pool: pool.Index, Size: amount.Of(spec.Resources), Tags: PlainTag, Started: "started on " + spec.Name}
	h.Order, h.Capacity = h.Size.Memory/pool.Quantum, h.Size
	h.Capacity.Memory = h.Order * pool.Quantum
	h.GPUs = devicesOf(spec)
	h.Capacity.GPU = int64(len(h.GPUs)) * wholeGPU
	h.Total, h.volumes = WithVolumes(h.Capacity, spec.Volumes), len(spec.Volumes) > 0
	kind := spec.Resources.AppendJSON(nil)
	for _, r := range spec.Ports {
		h.ports += r.Last - r.First + 1
		kind = fmt.Appendf(kind, "p%d-%d", r.First, r.Last)
	}
	for _, v := range spec.Volumes {
		kind = fmt.Appendf(kind, "v%d", int64(v.Size))
	}
	for name, value := range spec.Labels {
		h.Tags |= LabelTag(name, value)
	}
	if agent := spec.Agent; agent != nil {
		kind = fmt.Appendf(kind, "a%t%q%q%v", agent.NotRoot, agent.OnlyUser, agent.NoAccount, agent.BusyPorts)
		for _, port := range agent.BusyPorts {
			if h.listsPort(port) {
				h.ports--
			}
		}
		for name, value := range agent.Labels {
			h.Tags |= LabelTag(name, value)
		}
	}
	h.kind = string(kind)
	return h
}

// WithVolumes adds the whole of each volume to disk, as limits and guarantees count them.
func WithVolumes(v amount.Vec, volumes []model.Volume) amount.Vec {
	var size int64
	for _, volume := range volumes {
		size += int64(volume.Size)
	}
	return v.WithDisk(size)
}

// Unobstructed returns the host as it would be if no other program used any of its ports.
func (h *Host) Unobstructed(cfg *config.Resolved) *Host {
	record := model.Machine{MachineSpec: *h.Spec}
	record.Agent = nil
	return newHost(&record, cfg)
}

// Need is what one process takes of a machine. It is immutable.
type Need struct {
	Size        amount.Vec    // after defaults, in whole shares; for a reservation, the least it accepts, in bytes
	List        quantity.List // the same
	Asked       int64         // memory before rounding
	Ports       []int
	Volumes     []quantity.Size
	Ceiling     int64 // for a reservation, the largest order that matches
	Whole       bool  // a reservation
	Preemptable bool  // a fair-share worker, which may also borrow from subpools
}

// NewNeed applies a class's defaults and rounding. At a quantum of 15GiB, 16GiB becomes 30GiB.
func NewNeed(resources quantity.List, rules *config.Rules) Need {
	n := Need{Whole: rules.Policy == config.Reserve}
	for _, a := range rules.DefaultResources {
		if _, stated := resources.Lookup(a.Name); !stated && (!n.Whole || a.Name != quantity.Memory) {
			resources = resources.With(a.Name, a.Value)
		}
	}
	n.Size = amount.Of(resources)
	n.Asked = n.Size.Memory
	switch quantum := rules.Pool.Quantum; {
	case !n.Whole:
		n.Size.Memory = max(1, amount.Ceil(n.Asked, quantum)) * quantum
	case n.Asked == 0:
		n.Ceiling = quantity.Max
	default:
		n.Ceiling = amount.Ceil(n.Asked+rules.ReserveOverage, quantum)
	}
	if n.List = resources; n.Size.Memory != n.Asked || len(resources) < 2 {
		n.List = n.Size.List()
	}
	return n
}

// Variable reports whether the charge depends on where the process is placed.
func (n *Need) Variable() bool { return n.Whole || len(n.Volumes) > 0 }

// Untraced returns the least that the process is charged of disk and the counted resources.
func (n *Need) Untraced() amount.Vec {
	var volumes quantity.Size
	for _, size := range n.Volumes {
		volumes += size
	}
	return amount.Vec{Rest: n.Size.Rest}.WithDisk(int64(volumes))
}

// Measure returns a host's size as this need sees it: in bytes for a reservation, else in shares.
func (n *Need) Measure(h *Host) *amount.Vec {
	if n.Whole {
		return &h.Size
	}
	return &h.Capacity
}

// Takes returns what one process takes of a host, volumes aside.
func (n *Need) Takes(h *Host) *amount.Vec {
	if n.Whole {
		return &h.Capacity
	}
	return &n.Size
}

// FitsEmpty reports whether a host is large enough.
func (n *Need) FitsEmpty(h *Host) bool { return n.Measure(h).Covers(&n.Size) && n.FindsVolumes(h) }

// Oversized reports whether a host is too large to be reserved.
func (n *Need) Oversized(h *Host) bool { return n.Whole && h.Order > n.Ceiling }

// Suits reports whether a host is of the right size.
func (n *Need) Suits(h *Host) bool { return n.FitsEmpty(h) && !n.Oversized(h) }
