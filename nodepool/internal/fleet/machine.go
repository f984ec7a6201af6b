package fleet

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Machine is a host with what is on it now.
type Machine struct {
	*Host
	Record    *model.Machine
	Hold      *Hold // nil unless it is held for a job
	Occupants []Occupant
	FirstEnd  model.Time // the earliest Ends of those; Never if there are none
	Online    bool
	HasDrains bool // in its record
	borrowed  bool // Occupants is an earlier copy's too
	sums
	now  *amount.Vec    // while work is stopping, the room in the view Now; immutable
	gpus [Empty]gpuRoom // by view
}

// Hold is what placement needs to know of a model.Hold.
type Hold struct {
	Job               model.JobID
	Rank              int // of the job's class
	RoomAt, OpenUntil model.Time
	Keeps             amount.Vec // of one machine; zero for all of it
}

func (h *Hold) equal(other *Hold) bool {
	return h.Job == other.Job && h.Rank == other.Rank && h.RoomAt == other.RoomAt && h.OpenUntil == other.OpenUntil && h.Keeps.Equal(&other.Keeps)
}

// Occupant is a process, with what a search needs to know of it at hand.
type Occupant struct {
	*model.Process
	Size    *amount.Vec // Process.Resources
	Account int64       // the share.ID of its user's work in its class
	Ends    model.Time  // by when it will have gone, or Never

	// Copies, which save a visit to the process or the account.
	Job                model.JobID
	Class              int64 // the account's
	Memory             int64
	Phase              model.Phase
	Preemptable, Whole bool
	hasVolumes         bool
}

// NewOccupant makes an Occupant.
func NewOccupant(p *model.Process, size *amount.Vec, account, class int64, ends model.Time) Occupant {
	return Occupant{p, size, account, ends, p.Job, class, size.Memory, p.Phase, p.Preemptable, p.Whole, len(p.Volumes) > 0}
}

// everything is what a reservation occupies, however its machine may grow.
var everything = amount.Vec{Memory: quantity.Max}

// Occupies returns what the process takes of its machine.
func (o *Occupant) Occupies() *amount.Vec {
	if o.Whole {
		return &everything
	}
	return o.Size
}

// Charge returns what the process counts for against caps and shares.
func (o *Occupant) Charge() *amount.Vec {
	if !o.hasVolumes {
		return o.Size
	}
	return new(WithVolumes(*o.Size, o.Volumes))
}

// Yields reports whether the process could be preempted, and has not been told to stop.
func (o *Occupant) Yields() bool { return o.Preemptable && o.Phase != model.Stopping }

// sums has the capacity less some of the occupants. Each is negative if the machine has shrunk under its work.
//
// On 8 CPUs with 2 fixed, 3 being preempted and 4 promised, spare is 3, later is 2 and firm is 6.
type sums struct {
	spare amount.Vec // less Active and Stopping: physically free
	later amount.Vec // less Active and Promised: free once those that are stopping have gone
	firm  amount.Vec // as later, but as if all preemptable work had gone too

	Stopping  int32 // occupants in that phase
	Preempted int32 // those of them that are leaving room for another job
	Yielding  int32 // occupants that Yield
	sharing   int32 // occupants that have part of a GPU
}

func (s *sums) count(o *Occupant, sign int32) {
	size := o.Occupies()
	if size.GPU%wholeGPU != 0 {
		s.sharing += sign
	}
	if o.Phase != model.Promised {
		s.spare.Add(size, int64(-sign))
	}
	if o.Phase == model.Stopping {
		if s.Stopping += sign; o.PreemptedBy != 0 {
			s.Preempted += sign
		}
		return
	}
	if s.later.Add(size, int64(-sign)); o.Preemptable {
		s.Yielding += sign
	} else {
		s.firm.Add(size, int64(-sign))
	}
}

func (m *Machine) recount() sums {
	s := sums{spare: m.Capacity, later: m.Capacity, firm: m.Capacity}
	for i := range m.Occupants {
		s.count(&m.Occupants[i], 1)
	}
	return s
}

// measure follows every change to the sums.
func (m *Machine) measure() {
	if m.now = nil; m.Stopping > 0 {
		m.now = new(m.later.Min(new(m.leastBefore(model.Never))))
	}
	for v := Now; v < Empty && len(m.GPUs) > 0; v++ {
		m.gpus[v] = new(m.Space(v)).gpuRoom()
	}
}

// leastBefore returns the least that is physically free from now until a time, if work stops and promises start when they
// are due. Whoever took more would have a promise wait for work that was told to stop after it was made, and a stream of
// such could keep it waiting for ever.
//
// On 8 CPUs with 2 fixed, 4 promised for 12:01 and 2 stopping by 12:02, spare is 4 and later is 2, but none is free at 12:01.
func (m *Machine) leastBefore(until model.Time) amount.Vec {
	least, last, done := m.spare, m.ClearedBy(0), model.Time(0)
	for i := range m.Occupants {
		p := &m.Occupants[i]
		if p.Phase != model.Promised || p.StopBy >= min(until, last) || p.StopBy == done {
			continue
		}
		room := m.spare
		for j := range m.Occupants {
			if o := &m.Occupants[j]; o.Phase == model.Stopping && o.Ends <= p.StopBy {
				room.Add(o.Occupies(), 1)
			} else if o.Phase == model.Promised && o.StopBy <= p.StopBy {
				room.Add(o.Occupies(), -1)
			}
		}
		least, done = least.Min(&room), p.StopBy
	}
	return least
}

// SharedGPU returns the largest free part of a device that is in use.
func (m *Machine) SharedGPU() int64 { return int64(m.gpus[Now].shared) }

// Contested reports whether a claim could get room here: by preempting, or from another's preemption.
func (m *Machine) Contested() bool { return m.Yielding+m.Preempted > 0 }

// SameFirm reports whether the machine has the Firm view of an earlier copy.
func (m *Machine) SameFirm(earlier *Machine) bool {
	if m.Host != earlier.Host || m.Online != earlier.Online || !m.firm.Equal(&earlier.firm) {
		return false
	}
	rest := earlier.Occupants
	for _, o := range m.Occupants {
		if o.Preemptable || o.Phase == model.Stopping {
			continue
		}
		i := slices.IndexFunc(rest, func(was Occupant) bool { return was.Process == o.Process })
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true // with the same sums, none can have gone
}

// Occupant returns a process that is on the machine, or nil. It is valid until the fleet is next written to.
func (m *Machine) Occupant(p *model.Process) *Occupant {
	for i := len(m.Occupants) - 1; i >= 0; i-- {
		if m.Occupants[i].Process == p {
			return &m.Occupants[i]
		}
	}
	return nil
}

// ClearedBy returns when all that is stopping should have gone, or an earliest time if that is later.
func (m *Machine) ClearedBy(earliest model.Time) model.Time {
	for i := range m.Occupants {
		if o := &m.Occupants[i]; o.Phase == model.Stopping {
			earliest = max(earliest, o.Ends)
		}
	}
	return earliest
}

// MayBeCleared is a quick bound on Cleared, for one promised process and any that start with it.
func (m *Machine) MayBeCleared(o *Occupant) bool { return m.Stopping == 0 || m.spare.Covers(o.Size) }

// Cleared reports whether some promised processes of one job could start on the machine now, all together.
func (m *Machine) Cleared(promised func(*Occupant) bool) bool {
	var room *amount.Vec
	for i := 0; m.Stopping > 0 && i < len(m.Occupants); i++ {
		if o := &m.Occupants[i]; o.Phase == model.Promised && promised(o) {
			if room == nil {
				room = new(m.leastBefore(o.StopBy))
			}
			blocks := func(other Occupant) bool {
				return other.Phase == model.Stopping && (o.Whole || other.Clashes(o.Process))
			}
			if room.Add(o.Size, -1); room.Negative() || (o.Whole || o.hasVolumes || len(o.Ports) > 0) && slices.ContainsFunc(m.Occupants, blocks) {
				return false
			}
		}
	}
	_, enough := m.DetoursToStart(promised)
	return enough
}

// Swap takes one occupant off its machine, or puts one on, or does both for one process. It returns the machine.
// Occupants are kept by job and serial, so that no decision depends on the order in which they came.
func (f *Fleet) Swap(old, fresh *Occupant) *Machine {
	p := cmp.Or(old, fresh).Process
	m := f.edit(p.MachineID)
	if f.unlisted == m.ID || f.unlisted == everyMachine {
		f.swap(m, p, old, fresh)
	} else {
		f.Together(m.ID, 0, func() { f.swap(m, p, old, fresh) })
	}
	return m
}

// Together makes some calls of Swap for one machine, of which so many add a process, and then moves it in the indexes
// only once. Nothing may search those meanwhile, or fork the fleet.
func (f *Fleet) Together(id int64, added int, swaps func()) {
	if f.unlisted != 0 {
		panic("fleet: a machine is changed while another change is open")
	}
	var before, after listing
	m := f.edit(id)
	if f.list(m, &before); added > 1 {
		m.Occupants, m.borrowed = append(make([]Occupant, 0, len(m.Occupants)+added), m.Occupants...), false
	}
	f.unlisted = id
	swaps()
	f.unlisted = 0
	m.measure()
	f.list(m, &after)
	f.relist(m.Pool, &before, &after)
}

const everyMachine = -1

// AllTogether is Together for any machines.
func (f *Fleet) AllTogether(swaps func() error) error {
	for m := range f.All() {
		var before listing
		f.list(m, &before)
		f.relist(m.Pool, &before, &listing{})
	}
	f.unlisted = everyMachine
	err := swaps()
	f.unlisted = 0
	for m := range f.All() {
		var after listing
		m = f.edit(m.ID)
		m.measure()
		f.list(m, &after)
		f.relist(m.Pool, &listing{}, &after)
	}
	return err
}

func (f *Fleet) swap(m *Machine, p *model.Process, old, fresh *Occupant) {
	i := len(m.Occupants)
	for i > 0 && (m.Occupants[i-1].Job > p.Job || m.Occupants[i-1].Job == p.Job && m.Occupants[i-1].Serial >= p.Serial) {
		i--
	}
	gone, come := 0, []Occupant(nil)
	if old != nil {
		m.count(old, -1)
		gone = 1
	}
	if fresh != nil {
		m.count(fresh, 1)
		come, m.FirstEnd = []Occupant{*fresh}, min(m.FirstEnd, fresh.Ends)
	}
	if m.borrowed {
		m.Occupants, m.borrowed = slices.Concat(m.Occupants[:i], come, m.Occupants[i+gone:]), false
	} else {
		m.Occupants = slices.Replace(m.Occupants, i, i+gone, come...)
	}
	if old != nil && old.Ends == m.FirstEnd {
		m.FirstEnd = m.firstEnd(old.Ends)
	}
	f.insist(m, old, -1)
	f.insist(m, fresh, 1)
}

// firstEnd works out FirstEnd, given a time that it is not before.
func (m *Machine) firstEnd(soonest model.Time) model.Time {
	first := model.Never
	for i := 0; i < len(m.Occupants) && first != soonest; i++ {
		first = min(first, m.Occupants[i].Ends)
	}
	return first
}
