package fleet

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// Index names one of the indexes that a pool keeps of its online machines.
type Index int

// The indexes.
const (
	// ByRoom has those with a free share, in the order for work that wants no GPU. First come those with no free GPU, by
	// free memory; then those whose GPUs are partly in use, as in ByMostCPUs; then the rest, by free memory.
	ByRoom Index = iota
	// ByEmptiness has those with no process, smallest first.
	ByEmptiness
	// ByFirmRoom has those that are Contested, by id, with their room in the Firm view. Here and in the next, W is for Reservable.
	ByFirmRoom
	// ByLaterRoom has those with processes that are stopping, best fit first in the Later view.
	ByLaterRoom
	// ByFreeGPUs has those whose GPUs are partly in use, by free GPUs and then memory; and then those that are empty, by
	// memory. In place of room it has their Balance. From this index on, W is Machine.SharedGPU.
	ByFreeGPUs
	// ByFewestCPUs is like ByFreeGPUs, but by the free CPUs for each free GPU.
	ByFewestCPUs
	// ByMostCPUs has those with a free GPU: first those that have others in use, and then by falling free CPUs for each.
	ByMostCPUs
	indexCount
)

// Index returns one of the pool's indexes.
func (p *Pool) Index(index Index) cow.Index { return p.indexes[index] }

// Entry returns the machine's entry in an index. One with no tags is absent.
func (m *Machine) Entry(index Index) (e cow.Entry) {
	m.enter(index, &e)
	return e
}

// enter fills in an entry that is absent, unless it is to stay so.
func (m *Machine) enter(index Index, e *cow.Entry) {
	switch {
	case !m.Online:
	case index == ByRoom:
		m.bestFit(Now, e)
	case index == ByLaterRoom && m.Stopping > 0:
		m.bestFit(Later, e)
		e.W = m.vacancy()
	case index == ByEmptiness && len(m.Occupants) == 0:
		m.fill(e, m.Order, m.Size.GPU<<32+m.Size.CPU, &m.Capacity)
	case index == ByFirmRoom && m.Contested():
		m.fill(e, 0, 0, m.free(Firm))
		e.Z, e.W = int64(m.gpus[Firm].most), m.vacancy()
	case index >= ByFreeGPUs && m.gpus[Now].most > 0:
		m.gpuEntry(index, e)
	}
}

// vacancy is higher for a smaller machine, and 0 for one that preemption could not empty.
func (m *Machine) vacancy() int64 {
	if !m.emptiable() {
		return 0
	}
	return math.MaxInt64 - m.Order
}

// Reservable reports whether a trait of ByFirmRoom or ByLaterRoom may be that of a machine which a reservation could come to have.
func (n *Need) Reservable(t *cow.Trait) bool { return t.W >= math.MaxInt64-n.Ceiling }

// fill sets the first two parts of an entry's key, and its room.
func (m *Machine) fill(e *cow.Entry, a, b int64, room *amount.Vec) {
	e.Key.A, e.Key.B, e.Key.C, e.ID = a, b, m.ID, m.ID
	e.X, e.Y, e.Z, e.V, e.Tags = room.Memory, room.CPU, room.GPU, room.Bulk(), m.Tags
}

// The first part of a key: how many of a machine's GPUs are free.
const (
	noGPUs int64 = iota
	someGPUs
	allGPUs
)

func (m *Machine) gpusLeft(free *amount.Vec) int64 {
	switch free.GPU {
	case 0:
		return noGPUs
	case m.Capacity.GPU:
		return allGPUs
	}
	return someGPUs
}

// Balance is the memory and CPU that come with each GPU of some amount, which must have some.
func Balance(v *amount.Vec, tags uint64) cow.Trait {
	return cow.Trait{X: amount.Scale(v.Memory, wholeGPU, v.GPU), Y: amount.Scale(v.CPU, wholeGPU, v.GPU), Tags: tags}
}

func (m *Machine) bestFit(v View, e *cow.Entry) {
	free := m.free(v)
	if v == Now && free.Memory == 0 {
		return
	}
	m.fill(e, m.gpusLeft(free), free.Memory, free)
	if e.Z = int64(m.gpus[v].most); e.Key.A == someGPUs {
		e.Key.B = -Balance(free, 0).Y
	}
}

func (m *Machine) gpuEntry(index Index, e *cow.Entry) {
	free := m.free(Now)
	left, balance := m.gpusLeft(free), Balance(free, m.Tags)
	if free.Memory == 0 || index != ByMostCPUs && left == allGPUs && len(m.Occupants) > 0 {
		return
	}
	switch m.fill(e, left, -balance.Y, free); index {
	case ByFreeGPUs:
		if e.Key.A, e.Key.B, e.Trait = free.GPU, free.Memory, balance; left == allGPUs {
			e.Key.A = math.MaxInt64
		}
	case ByFewestCPUs:
		e.Key.B, e.Trait = balance.Y, balance
	default:
	}
	e.Z, e.W = int64(m.gpus[Now].most), m.SharedGPU()
}

// listing is a machine's part in its pool.
type listing struct {
	entries  [indexCount]cow.Entry
	twins    [][indexCount]cow.Entry // in the order of their slots; none for a machine that is not online
	used     Index                   // the entries from here on are absent
	firmFree amount.Vec
	overfull int
}

// list fills in an empty listing.
func (f *Fleet) list(m *Machine, l *listing) {
	if !m.Online {
		return
	}
	if l.used = m.indexes(); m.later.Negative() && m.Yielding > 0 {
		l.overfull = 1
	}
	for index := range l.used {
		m.enter(index, &l.entries[index])
	}
	if p := f.Pool(m.Pool); p.scarce.Len() > 0 {
		p.listTwins(m, l)
	}
	if l.firmFree = *m.free(Firm); m.volumes {
		l.firmFree = new(m.Space(Firm)).Unused()
	}
}

// indexes returns how many of the indexes, from the first, could have the host.
func (h *Host) indexes() Index {
	if len(h.GPUs) == 0 {
		return ByFreeGPUs
	}
	return indexCount
}

func (f *Fleet) relist(pool int, before, after *listing) {
	p, _ := f.pools.Edit(f.owner, int64(pool))
	if f.move(p.indexes[:max(before.used, after.used)], &before.entries, &after.entries); p.scarce.Len() > 0 {
		f.relistTwins(p, before, after)
	}
	p.FirmFree.Add(&before.firmFree, -1)
	p.FirmFree.Add(&after.firmFree, 1)
	p.Overfull += after.overfull - before.overfull
}

func (f *Fleet) move(indexes []cow.Index, before, after *[indexCount]cow.Entry) {
	for i := range indexes {
		switch old, fresh := &before[i], &after[i]; {
		case old.Tags|fresh.Tags == 0:
		case fresh.Tags == 0:
			indexes[i].Delete(f.owner, old.Key)
		case old.Tags == 0:
			indexes[i].Insert(f.owner, *fresh)
		case *old != *fresh:
			indexes[i].Move(f.owner, old.Key, *fresh)
		}
	}
}

// MostRoom returns a bound on the room in some of the indexes of some pools. It has no tags if there is none.
func (f *Fleet) MostRoom(pools []int, indexes ...Index) (room cow.Trait) {
	for _, pool := range pools {
		for _, index := range indexes {
			room.Widen(new(f.Pool(pool).indexes[index].Summary()))
		}
	}
	return room
}

// Check compares every sum and index with those of a fleet that is built afresh.
func (f *Fleet) Check(now model.Time) error {
	fresh := Fleet{}.Fork()
	fresh.Configure(f.cfg, now)
	for m := range f.All() {
		fresh.Put(m.Record, now)
		fresh.SetHold(m.ID, m.Hold)
		for i, o := range m.Occupants {
			fresh.Swap(nil, &o)
			if slices.ContainsFunc(m.Occupants[:i], func(other Occupant) bool {
				return other.Clashes(o.Process) && (o.Phase == other.Phase || min(o.Phase, other.Phase) == model.Active)
			}) {
				return fmt.Errorf("a port or volume of %s is granted twice", m.Spec.Name)
			} else if o.Size.GPU > 0 && m.Overcommits(&o) {
				return fmt.Errorf("a GPU of %s is granted more than once over", m.Spec.Name)
			}
		}
		want := fresh.Get(m.ID)
		if !want.spare.Equal(&m.spare) || !want.later.Equal(&m.later) || !want.firm.Equal(&m.firm) || !slices.Equal(want.Occupants, m.Occupants) ||
			want.Stopping != m.Stopping || want.Preempted != m.Preempted || want.Yielding != m.Yielding || want.Online != m.Online || want.FirstEnd != m.FirstEnd || want.gpus != m.gpus || want.Pool != m.Pool {
			return fmt.Errorf("the sums of %s are wrong", m.Spec.Name)
		}
	}
	for i, pool := range f.cfg.Pools {
		for t := range f.Pool(i).scarce.All() {
			if !slices.EqualFunc(fresh.twinsOf(i, t.Supply).indexes[:], t.indexes[:], cow.Index.Equal) {
				return fmt.Errorf("the indexes of nodepool %s for %v are wrong", pool.Name, t.Supply)
			}
		}
		want, have := fresh.Pool(i), f.Pool(i)
		if want.Machines != have.Machines || want.Overfull != have.Overfull || !want.Total.Equal(&have.Total) || !want.FirmFree.Equal(&have.FirmFree) ||
			want.heldGPUs != have.heldGPUs || !want.insisted.Equal(&have.insisted) ||
			!slices.EqualFunc(want.indexes[:], have.indexes[:], cow.Index.Equal) {
			return fmt.Errorf("the sums or indexes of nodepool %s are wrong", pool.Name)
		}
	}
	if !maps.Equal(maps.Collect(fresh.insisted.From("")), maps.Collect(f.insisted.From(""))) {
		return errors.New("the sums of GPUs that work insists on are wrong")
	}
	if !fresh.drains.Equal(f.drains) || !maps.EqualFunc(fresh.shunned, f.shunned, slices.Equal) {
		return errors.New("the index of drains or of shuns is wrong")
	}
	return nil
}
