// Package preempt chooses victims. It owns no state, and changes nothing.
//
// A claim is a job's right to preempt for its next step. The package promises that a plan's victims are all ones
// that the claim may take, that the job then starts, and that none could be spared. The plan depends only on stored
// facts, and for one process it is found if there is one.
package preempt

import (
	"cmp"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// claim is one search for victims.
type claim struct {
	*rules.Case
	bill    *share.Bill
	covered bool      // the bill is within the class's guarantee
	path    []rung    // a fair-share claimant's holders, from its job up to its class
	top     int       // the highest of those whose siblings might spare it a process; -1 if none might
	floor   cow.Trait // what a sibling of its account must keep: see share.Basis.Floor
	bout    int64     // of its tree; 0 if there is none

	grace quantity.Duration // the longest that a victim may have
	asOf  model.Time        // when the work that victims would lose is measured

	first *share.Holder // the job of the first process that a search came to
	picky bool          // a search has passed over a machine of its pools, or a process, that other jobs might use
	Doubt

	weighs     int          // see weighed
	narrowings [2]narrowing // for its workers and its driver
	among      *narrowing   // of the search that is under way, or nil

	losses    []loss    // scratch space
	suspects  []suspect // likewise
	usualPath [3]rung   // likewise
}

// rung is one of the claimant's holders.
type rung struct {
	holder, parent share.ID
	before, bar    share.Share // see share.Basis.Bar
	use            amount.Vec  // before
	weight         float64
}

// withinGuarantee reports whether a class would still be within its guarantee with a bill.
func withinGuarantee(class *share.Class, bill *share.Bill) bool {
	return class.HasGuarantee && class.Covers(class.Later.Plus(&bill.All), &bill.All)
}

func newClaim(c *rules.Case, bill *share.Bill) *claim {
	cl := &claim{Case: c, bill: bill, covered: withinGuarantee(c.Class, bill), grace: quantity.MaxDuration, asOf: c.Now, weighs: weighed}
	if !c.Class.Fair() {
		return cl
	}
	h := c.Shares.Get(share.OfJob(c.Job.ID))
	if h == nil {
		h = &share.Holder{ID: share.OfJob(c.Job.ID), Parent: c.Account, Class: c.Class.ID, Weight: 1}
	}
	for cl.path = cl.usualPath[:0]; h.Class != 0; h = c.Shares.Get(h.Parent) {
		cl.path = append(cl.path, rung{h.ID, h.Parent, c.Class.Basis.Of(&h.Use, h.Weight), c.Class.Basis.Bar(&h.Use, &bill.All, h.Weight), h.Use, h.Weight})
	}
	for cl.top = len(cl.path) - 1; cl.top >= 0; cl.top-- {
		if r := &cl.path[cl.top]; c.Shares.Get(r.parent).MostSpare() >= r.bar {
			break
		}
	}
	cl.floor = c.Class.Basis.Floor(cl.path[1].bar, c.Shares.Get(c.Account).Weight)
	for _, bout := range c.World.Bouts {
		if bout.Nodepool == c.Class.Pool.Root.Name {
			cl.bout = bout.ID
		}
	}
	return cl
}

// loss is what the victims chosen so far take from one holder.
type loss struct {
	holder       share.ID
	sum, largest amount.Vec
}

func (l loss) with(charge *amount.Vec) loss {
	return loss{l.holder, l.sum.Plus(charge), l.largest.Max(charge)}
}

// rank compares the claim with a process's right to its machine: within a guarantee, then the pool's own work, then
// priority. Above 0 the claim wins, and 0 leaves it to fair share. lost is the loss of the process's class, with it.
func (c *claim) rank(charge *amount.Vec, theirs *share.Class, m *fleet.Machine, lost *loss) int {
	if theirs.ID == c.Class.ID {
		return 0
	}
	return c.rankAgainst(theirs.HasGuarantee && c.protects(theirs, m, charge, lost), theirs, m)
}

func (c *claim) rankAgainst(guaranteed bool, theirs *share.Class, m *fleet.Machine) int {
	return rankOf(c.Class, c.covered, theirs, guaranteed, m)
}

// rankOf is rank for two classes, each of which may be within its guarantee.
func rankOf(mine *share.Class, covered bool, theirs *share.Class, guaranteed bool, m *fleet.Machine) int {
	myPool, theirPool := m.Pool == mine.Home, m.Pool == theirs.Home
	return cmp.Or(compare(covered && myPool, guaranteed), compare(myPool, theirPool), cmp.Compare(theirs.Rank(), mine.Rank()))
}

func compare(a, b bool) int {
	if a == b {
		return 0
	} else if a {
		return 1
	}
	return -1
}

// protects reports whether a class's guarantee covers a process. Against fair-share work outside its own guarantee,
// which would only be preempted in turn, it does if the loss takes the class below it; against the rest, if the class
// is within it before its last loss. Of two processes of 4GiB under a guarantee of 7GiB, both are safe from the first kind.
func (c *claim) protects(theirs *share.Class, m *fleet.Machine, charge *amount.Vec, lost *loss) (counts bool) {
	weak := c.Class.Fair() && (!c.covered || m.Pool != c.Class.Home)
	for _, g := range theirs.Guarantee {
		last := lost.largest.Get(g.Name)
		if weak {
			last = min(1, last)
		}
		if theirs.Later.Get(g.Name)-lost.sum.Get(g.Name)+last > g.Value {
			return false
		}
		counts = counts || charge.Get(g.Name) > 0
	}
	return counts && m.Pool == theirs.Home
}

// rival returns the process's holder at the level where it and the claimant part ways, and the claimant's there.
// It returns nil unless the two are in one level.
func (c *claim) rival(o *fleet.Occupant) (*share.Holder, *rung) {
	id, parent := share.OfJob(o.Job), share.ID(o.Account)
	if len(c.path) == 0 {
		return nil, nil
	} else if class := share.ID(o.Class); class != c.Class.ID {
		id, parent = class, c.Shares.Get(class).Parent
	}
	for ; parent != 0; id, parent = parent, c.Shares.Get(parent).Parent {
		for i := range c.path {
			if c.path[i].parent == parent {
				return c.Shares.Get(id), &c.path[i]
			}
		}
	}
	return nil, nil
}

// suspect is a process that the claim may take, unless other victims rule it out.
type suspect struct {
	*fleet.Occupant
	charge *amount.Vec
	class  *share.Class
	holder *share.Holder // see rival
	mine   *rung
	harm   harm
}

// suspect reports whether the claim could take a process if it took no other, bouts aside.
func (c *claim) suspect(o *fleet.Occupant, m *fleet.Machine) (s suspect, ok bool) {
	if !o.Yields() || o.Job == c.Job.ID {
		return s, false
	}
	s = suspect{Occupant: o, charge: o.Charge(), class: c.Shares.ChargedFor(o)}
	s.holder, s.mine = c.rival(o)
	lost := loss{sum: *s.charge, largest: *s.charge}
	if s.class.PreemptGrace > c.grace && s.class.Pool.Root == c.Class.Pool.Root {
		c.picky = true
		return s, false
	}
	return s, c.mayTake(&s, m, &lost, &lost)
}

// mayTake takes the losses of the suspect's class and holder, with it. By fair share the holder must stay at the
// claimant's bar: with one slot, a second user gets nothing. The claimant must also be behind, or
// where a process bears on neither side's dominant resource, equals would take it to and fro.
func (c *claim) mayTake(s *suspect, m *fleet.Machine, class, holder *loss) bool {
	if rank := c.rank(s.charge, s.class, m, class); rank != 0 || s.holder == nil {
		return rank > 0
	}
	kept := s.class.Basis.With(&s.holder.Use, &holder.sum, -1, s.holder.Weight)
	return (kept > s.mine.bar || kept == s.mine.bar && s.mine.before < c.Shares.Share(s.holder)) && c.aheadInKind(s)
}

// aheadInKind reports whether a suspect's holder, without it, is at the claimant's bar in the resources that it has or the
// claim asks for. Or a user who is one GPU ahead would lose all their other work, which would leave them as far ahead,
// and take it all back on falling one behind. Other victims do not count, so that none rules out another in this way.
func (c *claim) aheadInKind(s *suspect) bool {
	kind := c.Class.Basis.InKind(s.charge, &c.bill.All, make(quantity.List, 0, 4))
	kept := kind.With(&s.holder.Use, s.charge, -1, s.holder.Weight)
	ahead := kept >= s.mine.bar || kept >= kind.Bar(&s.mine.use, &c.bill.All, s.mine.weight)
	c.picky = c.picky || !ahead
	return ahead
}

// safe reports whether a process was won in this bout by a claim that this one does not outrank.
func (c *claim) safe(s *suspect, m *fleet.Machine) bool {
	return c.bout != 0 && s.Won.Bout == c.bout && (s.class.ID == c.Class.ID || c.rankAgainst(s.Won.Guaranteed && m.Pool == s.class.Home, s.class, m) <= 0)
}

// Outranks returns a test of whether a job could preempt a process whatever the shares.
func Outranks(c *rules.Case) func(*fleet.Occupant, *fleet.Machine) bool {
	cl := newClaim(c, rules.Bill(&c.Ask, c.Worker.Size.Times(c.Workers)))
	return func(o *fleet.Occupant, m *fleet.Machine) bool {
		if !o.Yields() {
			return false
		}
		charge := o.Charge()
		return cl.rank(charge, c.Shares.ChargedFor(o), m, &loss{sum: *charge, largest: *charge}) > 0
	}
}

// spend counts a look at a machine among the pass's steps.
func (c *claim) spend() {
	if c.Spent != nil {
		*c.Spent++
	}
}
