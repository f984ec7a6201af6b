package preempt

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/quantity"
)

// These bounds spare a walk from trying most of the claims that would fail. They may be too generous, never too strict.

// outranksAtBest compares a class's best claim with the right of other work to a machine.
func outranksAtBest(class, theirs *share.Class, m *fleet.Machine) int {
	return rankOf(class, len(class.Guarantee) > 0, theirs, false, m)
}

// RoomOn bounds the room that a class could have on a machine: by rank alone, or with byShare by fair share too.
// It is the same for the classes of one level and pool that have a guarantee, and for those that have none.
func RoomOn(t *share.Tree, class *share.Class, m *fleet.Machine, byShare bool) amount.Vec {
	return new(m.Without(func(o *fleet.Occupant) bool {
		rank := outranksAtBest(class, t.ClassOf(share.ID(o.Account)), m)
		return o.Preemptable && (rank > 0 || rank == 0 && byShare)
	})).Free()
}

// AtMost bounds the process for which a fair-share class could get room on a machine. The more it asks, the fewer rivals
// can spare it anything: if two of 8GiB could go to a claim of up to 20GiB and of up to 10GiB, the bound is 10GiB.
func AtMost(t *share.Tree, class *share.Class, m *fleet.Machine) amount.Vec {
	type chance struct{ size, upTo int64 }
	var buffer [16]chance
	chances, mine, space := buffer[:0], t.Get(class.ID), m.Space(fleet.Later)
	for i := range m.Occupants {
		o := &m.Occupants[i]
		if !o.Yields() {
			continue
		}
		theirs, upTo := t.ClassOf(share.ID(o.Account)), int64(quantity.Max)
		if t.Get(share.ID(o.Account)).Parent == class.ID && t.SpareOf(share.ID(o.Account), math.MaxUint64) == 0 {
			continue // it is all that its user has, who is in no team
		} else if rank := outranksAtBest(class, theirs, m); theirs.ID != class.ID && rank <= 0 {
			rival := t.Get(theirs.ID)
			if upTo = class.Basis.At(theirs.Basis.Of(new(rival.Use.Minus(o.Charge())), rival.Weight), mine.Weight).X - mine.Use.Memory; rank < 0 || upTo <= 0 {
				continue
			}
		}
		space.Vacate(o, 1)
		chances = append(chances, chance{o.Size.Memory, upTo})
	}
	room := space.Free()
	slices.SortFunc(chances, func(a, b chance) int { return cmp.Compare(a.upTo, b.upTo) })
	left, most := room.Memory, int64(0)
	for _, c := range chances {
		most, left = max(most, min(left, c.upTo)), left-c.size
	}
	room.Memory = max(most, left)
	return room
}

// hopeless reports whether a fair-share claim would lack the memory for a worker on a machine, even if it took every
// process but those that its sibling users could not spare singly. It reads nothing but the machine and the accounts,
// and where shares are nearly level it rules out most machines.
func (c *claim) hopeless(m *fleet.Machine) bool {
	if len(c.path) < 2 || c.Worker.Whole {
		return false
	}
	mine, over := &c.path[1], m.Free(fleet.Firm).Memory-c.Worker.Size.Memory
	for i := 0; over >= 0 && i < len(m.Occupants); i++ {
		if o := &m.Occupants[i]; o.Yields() && share.ID(o.Account) != mine.holder {
			if h := c.Shares.Get(share.ID(o.Account)); h.Parent == mine.parent && o.Memory > h.Slack(&c.floor).X {
				over -= o.Memory
			}
		}
	}
	return over < 0
}
