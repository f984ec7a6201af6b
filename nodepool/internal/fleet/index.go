package fleet

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// Index names one of the indexes that a pool keeps of its online machines.
type Index int

// The indexes.
const (
	// ByRoom has those with a free share, best fit first: by free memory, except that those with a free
	// GPU come after all others, so that work which needs none does not strand one.
	ByRoom Index = iota
	// ByEmptiness has those with no process, smallest first.
	ByEmptiness
	// ByFirmRoom has those that are Contested, by id, with their room in the Firm view.
	ByFirmRoom
	// ByLaterRoom has those with processes that are stopping, best fit first in the Later view.
	ByLaterRoom
	indexCount
)

// Index returns one of the pool's indexes.
func (p *Pool) Index(index Index) cow.Index { return p.indexes[index] }

// Entry returns the machine's entry in an index. One with no tags is absent.
func (m *Machine) Entry(index Index) cow.Entry {
	l := m.listing()
	return l.entries[index]
}

// listing is a machine's part in its pool.
type listing struct {
	entries  [indexCount]cow.Entry
	firmFree amount.Vec
}

func (m *Machine) listing() (l listing) {
	if !m.Online {
		return l
	}
	bestFit := func(room amount.Vec) cow.Entry {
		return cow.Entry{Key: cow.Key{A: min(1, room.GPU), B: room.Memory, C: m.ID}, Trait: room.Trait(m.Tags), ID: m.ID}
	}
	if room := m.Room(Now); room.Memory > 0 {
		l.entries[ByRoom] = bestFit(room)
	}
	if len(m.Occupants) == 0 {
		l.entries[ByEmptiness] = cow.Entry{Key: cow.Key{A: m.Order, B: m.Size.GPU<<32 + m.Size.CPU, C: m.ID}, Trait: m.Capacity.Trait(m.Tags), ID: m.ID}
	}
	if m.Stopping > 0 {
		l.entries[ByLaterRoom] = bestFit(m.Room(Later))
	}
	if l.firmFree = m.Room(Firm); m.Contested() {
		l.entries[ByFirmRoom] = cow.Entry{Key: cow.Key{C: m.ID}, Trait: l.firmFree.Trait(m.Tags), ID: m.ID}
	}
	if len(m.Spec.Volumes) > 0 {
		l.firmFree = new(m.Space(Firm)).Unused()
	}
	return l
}

func (f *Fleet) relist(pool int, before, after *listing) {
	p, _ := f.pools.Edit(f.owner, int64(pool))
	for i := range indexCount {
		switch old, fresh := &before.entries[i], &after.entries[i]; {
		case *old == *fresh:
		case fresh.Tags == 0:
			p.indexes[i].Delete(f.owner, old.Key)
		case old.Tags == 0:
			p.indexes[i].Insert(f.owner, *fresh)
		default:
			p.indexes[i].Move(f.owner, old.Key, *fresh)
		}
	}
	p.FirmFree.Add(&before.firmFree, -1)
	p.FirmFree.Add(&after.firmFree, 1)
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
		for i, o := range m.Occupants {
			fresh.Swap(nil, &o)
			if slices.ContainsFunc(m.Occupants[:i], func(other Occupant) bool {
				return other.Clashes(o.Process) && (o.Phase == other.Phase || min(o.Phase, other.Phase) == model.Active)
			}) {
				return fmt.Errorf("a port or volume of %s is granted twice", m.Spec.Name)
			}
		}
		want := fresh.Get(m.ID)
		if !want.spare.Equal(&m.spare) || !want.later.Equal(&m.later) || !want.firm.Equal(&m.firm) || !slices.Equal(want.Occupants, m.Occupants) ||
			want.Stopping != m.Stopping || want.Preempted != m.Preempted || want.Yielding != m.Yielding || want.Online != m.Online || want.Pool != m.Pool {
			return fmt.Errorf("the sums of %s are wrong", m.Spec.Name)
		}
	}
	for i, pool := range f.cfg.Pools {
		want, have := fresh.Pool(i), f.Pool(i)
		if want.Machines != have.Machines || !want.Total.Equal(&have.Total) || !want.FirmFree.Equal(&have.FirmFree) ||
			!slices.EqualFunc(want.indexes[:], have.indexes[:], cow.Index.Equal) {
			return fmt.Errorf("the sums or indexes of nodepool %s are wrong", pool.Name)
		}
	}
	if !fresh.drains.Equal(f.drains) || !maps.EqualFunc(fresh.shunned, f.shunned, slices.Equal) {
		return errors.New("the index of drains or of shuns is wrong")
	}
	return nil
}
