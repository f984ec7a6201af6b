package fleet

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// The indexes know memory, CPUs and GPUs. Where something else runs out first, a search would look at thousands of
// machines that have none left. So a pool keeps a twin of each index for what has proved scarce there: the same entries,
// less the machines that have none of it, and with what they have in W. That changes no search's result.

// Supply is something that the indexes know nothing of: a counted resource, a port, or volumes.
type Supply struct {
	resource string
	port     int // 0 is any
	volumes  bool
}

// Supplies yields those that a process needs, with how much: of volumes, the largest.
func (n *Need) Supplies(yield func(Supply, int64) bool) {
	for _, a := range n.Size.Rest {
		if !yield(Supply{resource: a.Name}, a.Value) {
			return
		}
	}
	if len(n.Volumes) > 0 && !yield(Supply{volumes: true}, int64(slices.Max(n.Volumes))) {
		return
	}
	for i, port := range n.Ports {
		if (i == 0 || port != n.Ports[i-1]) && !yield(Supply{port: port}, 1) {
			return
		}
	}
}

// Left returns how much of a supply a machine has in the view by which an index goes.
func (m *Machine) Left(s Supply, index Index) (left int64) {
	space := m.Space(index.view())
	switch {
	case s.resource != "":
		return new(space.Free()).Get(s.resource)
	case s.volumes:
		for _, v := range space.freeVolumes(make([]model.Volume, 0, usualVolumes)) {
			left = max(left, int64(v.Size))
		}
	case s.port == 0 || m.hasPort(s.port):
		return int64(space.CountPorts([]int{s.port}))
	}
	return left
}

func (index Index) view() View {
	switch index {
	case ByFirmRoom:
		return Firm
	case ByLaterRoom:
		return Later
	default:
		return Now
	}
}

// Scarcity is a supply that a search has found lacking on many of a pool's machines. The zero Scarcity is none.
type Scarcity struct {
	Supply
	Pool int
	Met  bool
}

// twins is a pool's indexes for one supply.
type twins struct {
	Supply
	id      int64 // in Pool.scarce
	indexes [indexCount]cow.Index
}

// mostScarce bounds the twins of a pool, each of which makes a change to a machine dearer. They last until the pools change.
const mostScarce = 8

// Track makes the twins for a scarcity, unless the pool has them or has too many.
func (f *Fleet) Track(s Scarcity) {
	if p := f.Pool(s.Pool); p.scarce.Len() == mostScarce || p.twins(s.Supply) != nil {
		return
	}
	p, _ := f.pools.Edit(f.owner, int64(s.Pool))
	t := &twins{Supply: s.Supply, id: int64(p.scarce.Len())}
	p.scarce.Set(f.owner, t.id, t)
	for index := range indexCount {
		for e := range p.indexes[index].All() {
			if twin := twinOf(*e, f.Get(e.ID).Left(s.Supply, index)); twin.Tags != 0 {
				t.indexes[index].Insert(f.owner, twin)
			}
		}
	}
}

func twinOf(e cow.Entry, left int64) cow.Entry {
	if e.W = left; left <= 0 {
		return cow.Entry{}
	}
	return e
}

func (p *Pool) twins(s Supply) *twins {
	for id := range int64(p.scarce.Len()) {
		if t := p.scarce.Get(id); t.Supply == s {
			return t
		}
	}
	return nil
}

// Sparsest returns the twin of an index that lets a search for a process pass over most, and the least W that it needs
// there. That is 0 if there is none.
func (p *Pool) Sparsest(n *Need, index Index, from cow.Key, want cow.Trait) (sparsest cow.Index, least int64) {
	if p.scarce.Len() == 0 || n.Whole {
		return sparsest, 0
	}
	for supply, amount := range n.Supplies {
		t := p.twins(supply)
		if t == nil {
			continue
		}
		var first *cow.Entry
		for first = range t.indexes[index].Filter(from, want, func(t *cow.Trait) bool { return t.W >= amount }) {
			break
		}
		if first == nil {
			return cow.Index{}, amount
		} else if least == 0 || from.Less(first.Key) {
			sparsest, least, from = t.indexes[index], amount, first.Key
		}
	}
	return sparsest, least
}

// listTwins adds a machine's entries in them to its listing.
func (p *Pool) listTwins(m *Machine, l *listing) {
	for t := range p.scarce.All() {
		var entries [indexCount]cow.Entry
		for index := range l.used {
			if l.entries[index].Tags != 0 {
				entries[index] = twinOf(l.entries[index], m.Left(t.Supply, index))
			}
		}
		l.twins = append(l.twins, entries)
	}
}
