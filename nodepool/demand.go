package nodepool

import (
	"encoding/binary"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// need is what one process takes.
type need struct {
	size    vec           // after defaults, in whole shares; for a reservation, the least it accepts, in bytes
	list    quantity.List // the same
	asked   int64         // memory before rounding
	ports   []int
	volumes []quantity.Size
	whole   bool  // a reservation
	borrows bool  // a fair-share worker: preemptable, and may use subpools
	ceiling int64 // for a reservation, the largest order that matches
}

// demand is what follows from a shape and its class. It is immutable.
type demand struct {
	shape       *Shape
	worker      need
	driver      *need
	command     bool
	constraints []Constraint // the shape's, each one's values sorted and distinct
	pinned      []string     // the shape's machines, sorted and distinct
	avoided     []string     // where this work has failed, sorted and distinct; only an ask's own copy has any
	probe       cow.Trait    // room that meets this may hold one of its processes; no other room does
}

func newDemand(shape *Shape, command bool, rules *config.Rules) *demand {
	d := &demand{shape: shape, command: command, worker: newNeed(shape.Resources, rules), pinned: distinct(shape.Machines)}
	d.worker.ports, d.worker.volumes, d.worker.borrows = shape.Ports, shape.Volumes, isFair(rules)
	tags := uint64(plainTag)
	for _, constraint := range shape.Constraints {
		constraint.Values = distinct(constraint.Values)
		d.constraints = append(d.constraints, constraint)
		if constraint.Op == In && tags == plainTag {
			tags = 0
			for _, value := range constraint.Values {
				tags |= labelTag(constraint.Label, value)
			}
		}
	}
	d.probe = d.worker.probe(rules, tags)
	if shape.Driver != nil {
		driver := newNeed(shape.Driver.Resources, rules)
		d.driver, d.probe = &driver, tighter(d.probe, driver.probe(rules, tags))
	}
	return d
}

func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

func newNeed(resources quantity.List, rules *config.Rules) need {
	n := need{whole: rules.Policy == config.Reserve}
	for _, a := range rules.DefaultResources {
		if _, stated := resources.Lookup(a.Name); !stated && (!n.whole || a.Name != quantity.Memory) {
			resources = resources.With(a.Name, a.Value)
		}
	}
	n.size = vecOf(resources)
	n.asked = n.size.memory
	switch quantum := rules.Pool.Quantum; {
	case !n.whole:
		n.size.memory = max(1, sharesFor(n.asked, quantum)) * quantum
	case n.asked == 0:
		n.ceiling = quantity.Max
	default:
		n.ceiling = sharesFor(n.asked+rules.ReserveOverage, quantum)
	}
	if n.list = resources; n.size.memory != n.asked || len(resources) < 2 {
		n.list = n.size.list()
	}
	return n
}

func sharesFor(bytes, quantum int64) int64 { return bytes/quantum + min(1, bytes%quantum) }

// probe rounds a reservation's memory down, because the indexes know only whole shares.
func (n *need) probe(rules *config.Rules, tags uint64) cow.Trait {
	probe := n.size.offering(tags)
	if n.whole {
		probe.X -= probe.X % rules.Pool.Quantum
	}
	return probe
}

// chooses reports whether the job's machine list and constraints allow a host.
func (d *demand) chooses(h *host) bool {
	return d.pins(h) && d.unmet(h) < 0 && !d.avoids(h)
}

func (d *demand) avoids(h *host) bool {
	_, avoided := slices.BinarySearch(d.avoided, h.spec.Name)
	return avoided
}

func (d *demand) pins(h *host) bool {
	if len(d.pinned) == 0 {
		return true
	}
	_, listed := slices.BinarySearch(d.pinned, h.spec.Name)
	return listed
}

// unmet returns the position of the first constraint that a host fails, or -1.
func (d *demand) unmet(h *host) int {
	for i := range d.constraints {
		if !d.constraints[i].allows(h) {
			return i
		}
	}
	return -1
}

// allows needs the values sorted.
func (k *Constraint) allows(h *host) bool {
	value, has := h.spec.Label(k.Label)
	if has && k.Op != Exists {
		_, has = slices.BinarySearch(k.Values, value)
	}
	return has != (k.Op == NotIn)
}

// equipped reports whether a host has the agent and the ports for a process.
func (d *demand) equipped(h *host, n *need) bool { return d.runsOn(h) && n.findsPorts(h) }

func (d *demand) runsOn(h *host) bool {
	return !d.command || h.spec.Agent.Runs(d.shape.User)
}

func (n *need) findsPorts(h *host) bool {
	return len(n.ports) <= h.ports && !slices.ContainsFunc(n.ports, func(port int) bool { return port != 0 && !h.hasPort(port) })
}

// matches is the test behind no_matching_host.
func (d *demand) matches(h *host, n *need) bool { return d.equipped(h, n) && d.chooses(h) }

// fitsEmpty is the test behind no_host_large_enough.
func (n *need) fitsEmpty(h *host) bool {
	return n.measure(h).covers(&n.size) && n.findsVolumes(h)
}

// measure returns the host's size as this need sees it: in bytes for a reservation, else in shares.
func (n *need) measure(h *host) *vec {
	if n.whole {
		return &h.size
	}
	return &h.capacity
}

func (n *need) findsVolumes(h *host) bool {
	if len(n.volumes) == 0 {
		return true
	}
	_, _, ok := pickVolumes(h.spec.Volumes, n.volumes)
	return ok
}

// oversized is the test behind no_host_of_size.
func (n *need) oversized(h *host) bool { return n.whole && h.order > n.ceiling }

func (n *need) suits(h *host) bool { return n.fitsEmpty(h) && !n.oversized(h) }

// shapeKey is equal for two jobs only if they can share a Shape and a cohort.
func shapeKey(key []byte, s *Shape, program string) []byte {
	number := func(n int64) { key = binary.AppendVarint(key, n) }
	text := func(words ...string) {
		number(int64(len(words)))
		for _, word := range words {
			key = append(append(key, word...), 0)
		}
	}
	amounts := func(list quantity.List) {
		number(int64(len(list)))
		for _, a := range list {
			key = append(append(key, a.Name...), 0)
			number(a.Value)
		}
	}
	text(s.User, s.Class, program)
	amounts(s.Resources)
	number(int64(s.Processes))
	number(int64(s.TimeLimit))
	number(int64(s.MaxRunning))
	number(int64(compareBools(s.DistinctHosts, false) + 2*compareBools(s.Driver != nil, false) + 4*int(s.Paused)))
	if s.Driver != nil {
		amounts(s.Driver.Resources)
	}
	text(s.Machines...)
	number(int64(len(s.Constraints)))
	for _, constraint := range s.Constraints {
		text(constraint.Label, string(constraint.Op))
		text(constraint.Values...)
	}
	number(int64(len(s.Ports)))
	for _, port := range s.Ports {
		number(int64(port))
	}
	for _, size := range s.Volumes {
		number(int64(size))
	}
	return key
}
