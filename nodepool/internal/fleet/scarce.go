package fleet

import (
	"iter"
	"reflect"

	"github.com/berth/berth/nodepool/internal/cow"
)

// The indexes know memory, CPUs and GPUs. Where something else runs out first, such as disk or time before a drain, a
// search would look at thousands of machines in vain. So a pool keeps a twin of each index for what has proved scarce
// there: the same entries, less the machines that have none of it, and with what they have in W. Twins are a cache.

// Supply is something that a process may need of a machine, and that the indexes do not know.
type Supply interface {
	// Left returns how much a machine has in a view. It depends on nothing but the machine.
	Left(*Machine, View) int64
}

// View returns the one by which an index goes.
func (index Index) View() View {
	switch index {
	case ByFirmRoom:
		return Firm
	case ByLaterRoom:
		return Later
	default:
		return Now
	}
}

// twins is a pool's indexes for one supply.
type twins struct {
	Supply
	slot    int64 // in Pool.scarce
	indexes [indexCount]cow.Index
	changes int
}

// Twins make each change to a machine dearer. So a pool has them for few supplies, and drops those that have seen so many
// changes for each machine: if they are still needed, making them again costs far less than those did.
const mostScarce, twinsLife = 8, 16

// Track makes a pool's twins for a supply, unless it has them. If it has too many, they replace the oldest.
func (f *Fleet) Track(pool int, s Supply) {
	p, _ := f.pools.Edit(f.owner, int64(pool))
	var chosen int64
	for slot := range int64(mostScarce) {
		if other, oldest := p.scarce.Get(slot), p.scarce.Get(chosen); other != nil && reflect.DeepEqual(other.Supply, s) {
			return
		} else if other == nil || oldest != nil && other.changes > oldest.changes {
			chosen = slot
		}
	}
	t := f.twinsOf(pool, s)
	t.slot = chosen
	p.scarce.Set(f.owner, chosen, t)
}

func (f *Fleet) twinsOf(pool int, s Supply) *twins {
	t := &twins{Supply: s}
	for index := range indexCount {
		for e := range f.Pool(pool).indexes[index].All() {
			if twin := t.entry(*e, f.Get(e.ID), index); twin.Tags != 0 {
				t.indexes[index].Insert(f.owner, twin)
			}
		}
	}
	return t
}

// entry takes the machine's entry in the index itself.
func (t *twins) entry(e cow.Entry, m *Machine, index Index) cow.Entry {
	if e.Tags != 0 {
		if e.W = t.Left(m, index.View()); e.W > 0 {
			return e
		}
	}
	return cow.Entry{}
}

// Scarce yields the supplies that have twins, with the twin of one index.
func (p *Pool) Scarce(index Index) iter.Seq2[Supply, cow.Index] {
	return func(yield func(Supply, cow.Index) bool) {
		for slot := int64(0); p.scarce.Len() > 0 && slot < mostScarce; slot++ {
			if t := p.scarce.Get(slot); t != nil && !yield(t.Supply, t.indexes[index]) {
				return
			}
		}
	}
}

// listTwins adds a machine's entries in them to its listing.
func (p *Pool) listTwins(m *Machine, l *listing) {
	for t := range p.scarce.All() {
		var entries [indexCount]cow.Entry
		for index := range l.used {
			entries[index] = t.entry(l.entries[index], m, index)
		}
		l.twins = append(l.twins, entries)
	}
}

// relistTwins is the part of relist for an edited pool's twins.
func (f *Fleet) relistTwins(p *Pool, before, after *listing) {
	var absent [indexCount]cow.Entry
	next := func(twins *[][indexCount]cow.Entry) (entries *[indexCount]cow.Entry) {
		if len(*twins) == 0 {
			return &absent
		}
		entries, *twins = &(*twins)[0], (*twins)[1:]
		return entries
	}
	for t := range p.scarce.All() {
		if old, fresh := next(&before.twins), next(&after.twins); t.changes > twinsLife*p.Machines {
			p.scarce.Set(f.owner, t.slot, nil)
		} else if *old != *fresh {
			t, _ = p.scarce.Edit(f.owner, t.slot)
			f.move(t.indexes[:], old, fresh)
			t.changes++
		}
	}
}
