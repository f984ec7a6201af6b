package preempt

import (
	"iter"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Reach is where a class could find other classes' work to take, in share.PoolTags.
type Reach struct {
	Guests   uint64 // borrowers in its own pool, whom it outranks
	Borrowed uint64 // borrowers in the pools below, where it would be one too
	Home     uint64 // the other classes of its own pool
}

// ReachOf returns a class's reach.
func ReachOf(f *fleet.Fleet, class *share.Class) Reach {
	r := Reach{Guests: share.PoolTag(class.Home, false), Home: share.PoolTag(class.Home, true)}
	for _, pool := range f.Scope(class.Pool, class.Fair())[1:] {
		r.Borrowed |= share.PoolTag(pool, false)
	}
	return r
}

func (r Reach) all() uint64 { return r.Guests | r.Borrowed | r.Home }

// Outranks reports whether the class may find work to take whatever the shares, by a claim that is within its guarantee or not.
func (r Reach) Outranks(t *share.Tree, class *share.Class, covered bool) bool {
	for level := range levels(t) {
		tags := r.Guests
		if level.Rank > class.Rank() {
			tags |= r.Borrowed | r.Home
		} else if covered {
			tags |= r.Home
		}
		if t.Get(level.ID).Richest.Summary().Tags&tags != 0 {
			return true
		}
	}
	return false
}

// levels yields the fair-share levels, the least urgent first. Another tree's work is found only on a machine that has
// been moved from under it.
func levels(t *share.Tree) iter.Seq[*share.Level] {
	return func(yield func(*share.Level) bool) {
		all := t.Levels()
		for i := len(all) - 1; i >= 0; i-- {
			if all[i].Tree != nil && !yield(&all[i]) {
				return
			}
		}
	}
}

// visitor is given processes in turn, and says how to go on.
type visitor func(*model.Process) next

type next uint8

const (
	goOn next = iota
	nextJob
	stop
)

// search goes through the processes that the claim might take, in the order in which they are preferred: borrowers
// first, then the least urgent, then those of the best served class, user and job, then the youngest. It leaves out
// only processes that the claim could not take, and those on machines that are not worth a look.
func (c *claim) search(n *fleet.Need, worth func(id int64, m *fleet.Machine) bool, visit func(*fleet.Occupant, *fleet.Machine) next) {
	reach, home := ReachOf(c.Fleet, c.Class), c.Class.Home
	if !n.Preemptable {
		reach.Borrowed = 0
	}
	c.among = c.narrowingFor(n)
	defer func() { c.among = nil }()
	for place, tags := range [...]uint64{reach.Guests, reach.Borrowed, reach.Home} {
		// Tags are shared and go stale, so they cannot be left to decide the order.
		here := func(p *model.Process) next {
			m := c.Fleet.Get(p.MachineID)
			if c.spend(); !m.MayHold(n) {
				return c.dismiss(n)
			} else if (m.Pool == home) == (place == 1) || !worth(p.MachineID, m) {
				return goOn
			}
			o := m.Occupant(p)
			if (c.Shares.ChargedFor(o).Home == m.Pool) != (place == 2) {
				return goOn
			} else if !c.viable(m, n) {
				return c.dismiss(n)
			}
			return visit(o, m)
		}
		for level := range levels(c.Shares) {
			outright := place == 0 || level.Rank > c.Class.Rank() || place == 2 && c.covered
			switch own := len(c.path) - 1; {
			case tags == 0:
			case own >= 0 && level.ID == c.path[own].parent:
				if !c.rivals(own, outright, tags, here) {
					return
				}
			case outright:
				for e := range c.Shares.Get(level.ID).Richest.Search(cow.First, anySize(tags)) {
					if !descend(c.World, share.ID(e.ID), c.unsheltered(share.ID(e.ID), anySize(tags)), c.among, here) {
						return
					}
				}
			}
		}
	}
}

// unsheltered narrows a search among a rival's processes to those that its guarantee, if it is a class with one, may leave to the claim.
func (c *claim) unsheltered(rival share.ID, want cow.Trait) cow.Trait {
	class := c.Shares.Class(rival)
	if c.covered || class == nil || !class.HasGuarantee || want.Tags&share.AwayTags != 0 {
		return want
	}
	least, memory := c.Shares.Get(rival).Richest.Summary(), class.Guarantee.Get(quantity.Memory)
	if class.Covers(class.Later, &amount.Vec{Memory: -least.X, CPU: -least.Y, GPU: -least.Z}) {
		want.Tags = 0
	} else if within := class.Later; c.Class.Fair() && memory > 0 {
		if within.Memory = 0; class.Covers(within, &class.Later) { // it is over in memory alone, and may lose only the excess: see protects
			want.X = max(want.X, memory-class.Later.Memory)
		}
	}
	return want
}

func anySize(tags uint64) cow.Trait {
	want := cow.Any
	want.Tags = tags
	return want
}

// rivals visits the work of the claimant's siblings, from one rung of its path down. It returns false if it was stopped.
func (c *claim) rivals(top int, outright bool, tags uint64, visit visitor) bool {
	for i := top; i >= 0; i, outright = i-1, false {
		mine := &c.path[i]
		spares := func(t *cow.Trait) bool { return outright || share.Share(t.W) >= mine.bar }
		for e := range c.Shares.Get(mine.parent).Richest.Filter(cow.First, anySize(tags), spares) {
			if h := c.Shares.Get(share.ID(e.ID)); outright && h.ID != mine.holder && !descend(c.World, h.ID, anySize(tags), c.among, visit) || !outright && !c.spares(mine, h, tags, visit) {
				return false
			}
		}
	}
	return true
}

// spares visits those of a rival's processes that it might spare by fair share. It returns false if it was stopped.
func (c *claim) spares(mine *rung, rival *share.Holder, tags uint64, visit visitor) bool {
	if rival.ID == mine.holder || c.Shares.SpareOf(rival.ID, tags) < mine.bar {
		return true
	}
	want := rival.Slack(new(c.Class.Basis.Floor(mine.bar, rival.Weight))).Flip()
	want.Tags = tags
	return descend(c.World, rival.ID, c.unsheltered(rival.ID, want), c.among, visit)
}

// descend visits the preemptable processes below a holder that may meet a trait. It returns false if it was stopped.
func descend(w *rules.World, id share.ID, want cow.Trait, among *narrowing, visit visitor) bool {
	if among.excludes(id) {
		return true
	} else if id.Job() == 0 {
		for e := range w.Shares.Get(id).Richest.Search(cow.First, want) {
			if !descend(w, share.ID(e.ID), want, among, visit) {
				return false
			}
		}
		return true
	}
	for p := range among.preferred(w.Jobs.Get(int64(id.Job()))) {
		if !p.Preemptable {
			continue
		} else if next := visit(p); next != goOn {
			return next == nextJob
		}
	}
	return true
}

// Excess returns the next process that a fair-share class must lose to come within its limit, or nil. Taken one at a
// time, they come evenly from its users and jobs.
func Excess(w *rules.World, class *share.Class) (victim *model.Process) {
	if class.Over(class.Later) != "" {
		descend(w, class.ID, cow.Any, nil, func(p *model.Process) next {
			if !relieves(class, class.Later, w.Fleet.Get(p.MachineID).Occupant(p)) {
				return goOn
			}
			victim = p
			return stop
		})
	}
	return victim
}

// relieves reports whether a process has any of a resource in which some use is over its class's limit.
func relieves(class *share.Class, use amount.Vec, o *fleet.Occupant) bool {
	return slices.ContainsFunc(class.Limit, func(limit quantity.Amount) bool {
		return use.Get(limit.Name) > limit.Value && o.Charge().Get(limit.Name) > 0
	})
}
