package preempt

import (
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
)

// These bounds spare a walk from trying most of the claims that would fail. They may be too generous, never too strict.

// outranksAtBest compares a class's best claim with the right of other work to a machine.
func outranksAtBest(class, theirs *share.Class, m *fleet.Machine) int {
	return rankOf(class, class.HasGuarantee, theirs, false, m)
}

// SpaceOn bounds the room that a class could have on a machine: by rank alone, or with byShare by fair share too.
// It is the same for the classes of one level and pool that have a guarantee, and for those that have none.
func SpaceOn(t *share.Tree, class *share.Class, m *fleet.Machine, byShare bool) fleet.Space {
	return m.Without(func(o *fleet.Occupant) bool {
		rank := outranksAtBest(class, t.ChargedFor(o), m)
		return o.Preemptable && (rank > 0 || rank == 0 && byShare)
	})
}

// hopeless reports whether a fair-share claim would lack the memory for a worker on a machine, even if it took every
// process but those that other classes, or its sibling users, could not spare singly. It reads no process and no job,
// and where shares are nearly level it rules out most machines.
func (c *claim) hopeless(m *fleet.Machine) bool {
	if len(c.path) < 2 || c.Worker.Whole {
		return false
	}
	over := m.Free(fleet.Firm).Memory - c.Worker.Size.Memory
	for i := 0; over >= 0 && i < len(m.Occupants); i++ {
		if o := &m.Occupants[i]; o.Yields() && c.indispensable(o, m) {
			over -= o.Memory
		}
	}
	return over < 0
}

func (c *claim) indispensable(o *fleet.Occupant, m *fleet.Machine) bool {
	if class := share.ID(o.Class); class != c.Class.ID {
		rank := c.rankAgainst(false, c.Shares.Class(class), m)
		return rank < 0 || rank == 0 && (c.top < len(c.path)-1 || c.Shares.SpareOf(class, math.MaxUint64) < c.path[c.top].bar)
	} else if share.ID(o.Account) == c.Account {
		return c.top < 0
	} else if c.top < 1 {
		return true
	}
	mine, h := &c.path[1], c.Shares.Get(share.ID(o.Account))
	return h.Parent == mine.parent && o.Memory > h.MemorySlack(&c.floor)
}

// wasFarAhead reports whether a rival could have spared the claim all its work on any machine even before a rise, which is
// then no news. That says nothing of a sibling's claim, since this one may have failed for reasons of its own.
func (c *claim) wasFarAhead(mine *rung, rival *share.Holder, rise amount.Vec) bool {
	asked := &amount.Vec{Memory: c.bill.All.Memory, CPU: c.bill.All.CPU, GPU: c.bill.All.GPU}
	kind := c.Class.Basis.InKind(asked, asked, nil)
	far := kind.With(&rival.Use, new(rise.Plus(new(c.Fleet.Largest(c.Class.Pool.Root)))), -1, rival.Weight) > mine.bar &&
		!slices.ContainsFunc(c.Pools(&c.Worker), func(pool int) bool { return c.Fleet.Pool(pool).Overfull > 0 })
	c.picky = c.picky || far
	return far
}

// outnumbered reports whether the machines of the ask's group would hold too few workers, even if the claim took every
// process there that it could take singly. That spares a search of the whole cluster for each group.
func (c *claim) outnumbered() bool {
	return !c.fitsWithout(0, false, func(o *fleet.Occupant, m *fleet.Machine) bool { _, ok := c.suspect(o, m); return ok })
}

// certain reports whether a gang will have its room whichever victims it chooses: there are enough that no guarantee
// protects, so that none rules out another.
func (c *claim) certain() bool {
	if c.Class.Fair() || c.Together != "" || c.Worker.Variable() && (c.Capped() || c.Class.HasGuarantee) {
		return false
	}
	var last int64 // a class
	var yields bool
	return c.fitsWithout(place.AllFences, c.WithDriver, func(o *fleet.Occupant, m *fleet.Machine) bool {
		if o.Preemptable && o.Class != last { // the machines are all of one pool, so it goes by the class alone
			theirs := c.Shares.ChargedFor(o)
			last, yields = o.Class, !theirs.HasGuarantee && theirs.PreemptGrace <= c.grace && c.rankAgainst(false, theirs, m) > 0
		}
		return o.Preemptable && yields
	})
}

// fitsWithout reports whether the workers, and perhaps the driver, have room behind some fences once some processes have gone.
// It may fail for want of a better place for the driver.
func (c *claim) fitsWithout(f place.Fences, driver bool, gone func(*fleet.Occupant, *fleet.Machine) bool) bool {
	left := c.Workers
	for h := range c.Suitable(&c.Worker) {
		m := c.Fleet.Get(h.ID)
		if c.spend(); c.Barred(m, &c.Worker, f|place.Offline) {
			continue
		}
		space := m.Without(func(o *fleet.Occupant) bool { return gone(o, m) })
		if driver && c.Usable(m, c.Driver, f) && space.Holds(c.Driver, 1) > 0 {
			space.Take(c.Driver, 1)
			driver = false
		}
		if left -= c.Holds(&space, &c.Worker, left); left == 0 && !driver {
			return true
		}
	}
	return left == 0 && !driver
}
