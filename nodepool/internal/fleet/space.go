package fleet

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// View is a way of looking at machines: it says which processes count as being there.
type View uint8

// The views.
const (
	Now   View = iota // all of them; room that is vacated in time for a promise counts once
	Later             // all but those that are stopping
	Firm              // only non-preemptable ones that are not stopping
	Empty             // none
)

// Room returns the most that one process could have in a view. That is all that is free, except that parts of
// different GPUs do not add up.
func (m *Machine) Room(v View) amount.Vec {
	room := m.Free(v)
	if v != Empty {
		room.GPU = int64(m.gpus[v].most)
	}
	return room
}

// Widen raises a bound to the machine's Room in a view other than Empty, and to its tags.
func (m *Machine) Widen(bound *cow.Trait, v View) {
	free := m.free(v)
	bound.X, bound.Y, bound.Z = max(bound.X, free.Memory), max(bound.Y, free.CPU), max(bound.Z, int64(m.gpus[v].most))
	bound.V, bound.Tags = max(bound.V, free.Bulk()), bound.Tags|m.Tags
}

// Free returns all that is free in a view.
func (m *Machine) Free(v View) amount.Vec { return *m.free(v) }

// Unclaimed returns the sum behind the Later view, which unlike Free is negative where the machine is over.
func (m *Machine) Unclaimed() *amount.Vec { return &m.later }

// nothing is the room on a machine that is over in anything.
var nothing amount.Vec

// free is Free without the copy.
func (m *Machine) free(v View) *amount.Vec {
	free := &m.later
	switch {
	case v == Empty:
		return &m.Capacity
	case v == Firm:
		free = &m.firm
	case v == Now && m.Stopping > 0:
		free = m.now
	}
	if free.Negative() {
		return &nothing
	}
	return free
}

// MayHold reports whether the machine could hold a process if its preemptable work had gone. It looks only at the sums.
func (m *Machine) MayHold(n *Need) bool {
	if n.Whole {
		return m.emptiable()
	}
	return m.firm.Covers(&n.Size)
}

// emptiable reports whether all that is on the machine is stopping, or could be preempted.
func (m *Machine) emptiable() bool { return len(m.Occupants) == int(m.Stopping+m.Yielding) }

// Space is the room on one machine in some view, less what a search has taken of it or freed.
type Space struct {
	*Machine
	View View
	Gone func(*Occupant) bool // those that have been given to Vacate; may be nil

	free    amount.Vec // may be negative
	present int
	aside   struct{ size, count int64 } // of GPUs: see Take
}

// Space returns the machine in a view.
func (m *Machine) Space(v View) Space {
	s := Space{Machine: m, View: v, free: m.later, present: len(m.Occupants)}
	switch v {
	case Now:
		if m.Stopping > 0 {
			s.free = *m.now
		}
	case Later:
		s.present -= int(m.Stopping)
	case Firm:
		s.free, s.present = m.firm, s.present-int(m.Stopping+m.Yielding)
	case Empty:
		s.free, s.present = m.Capacity, 0
	}
	return s
}

// Without returns the machine in the Later view, less some further processes.
func (m *Machine) Without(gone func(*Occupant) bool) Space {
	s := m.Space(Later)
	for i := range m.Occupants {
		if o := &m.Occupants[i]; o.Phase != model.Stopping && gone(o) {
			s.Vacate(o, 1)
		}
	}
	s.Gone = gone
	return s
}

// Vacate frees the room of an occupant that is in view, or takes it again if sign is -1. Gone must agree.
func (s *Space) Vacate(o *Occupant, sign int) {
	s.free.Add(o.Occupies(), int64(sign))
	s.present -= sign
}

// Take sets aside the resources of some processes. They must want no ports or volumes, unless nothing more does.
// It is for a job's workers before its driver is tried, or the other way round, so the choice of their GPUs is left open.
func (s *Space) Take(n *Need, count int) {
	if s.free.Add(&n.Size, -int64(count)); n.Size.GPU > 0 {
		s.aside.size, s.aside.count = n.Size.GPU, int64(count)
	}
}

// Free returns all that is free.
func (s *Space) Free() amount.Vec { return s.free.Usable() }

// Vacant reports whether no process is there.
func (s *Space) Vacant() bool { return s.present == 0 }

// Unused is the room as caps count it, with the free volumes as disk.
func (s *Space) Unused() amount.Vec {
	if s.firm.Negative() {
		return s.Free()
	}
	return WithVolumes(s.Free(), s.freeVolumes(make([]model.Volume, 0, usualVolumes)))
}

func (s *Space) has(o *Occupant) bool {
	if s.View == Empty || s.View != Now && o.Phase == model.Stopping || s.View == Firm && o.Preemptable {
		return false
	}
	return s.Gone == nil || !s.Gone(o)
}

// Holds returns how many more processes fit, up to limit.
func (s *Space) Holds(n *Need, limit int) int {
	if n.Whole {
		if s.Vacant() && n.Suits(s.Host) {
			return min(1, limit)
		}
		return 0
	}
	if limit = s.free.Holds(&n.Size, limit); limit == 0 || s.free.Negative() {
		return 0
	}
	if n.Size.GPU > 0 {
		limit = s.countGPUs(n.Size.GPU, limit)
	}
	if len(n.Ports) > 0 {
		limit = min(limit, s.CountPorts(n.Ports))
	}
	if limit > 0 && len(n.Volumes) > 0 {
		limit = ArrangeVolumes(s.freeVolumes(make([]model.Volume, 0, usualVolumes)), n.Volumes, limit)
	}
	return limit
}

// Charges returns what each of count processes placed here would count against caps.
func (s *Space) Charges(n *Need, count int) []amount.Vec {
	charges := slices.Repeat([]amount.Vec{*n.Takes(s.Host)}, count)
	for i, volumes := range s.DrawVolumes(n.Volumes, count) {
		charges[i] = WithVolumes(charges[i], volumes)
	}
	return charges
}
