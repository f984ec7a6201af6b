package preempt

import (
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// Memo has the fair-share claims that have found no victims since the books last changed. A sibling that asks for no
// less, and has no lower a bar, will find none among their common rivals either. It may be nil.
type Memo map[siblings][]failure

// Clone returns a copy that may be written to.
func (m Memo) Clone() Memo {
	copied := make(Memo, len(m))
	for key, failures := range m {
		copied[key] = slices.Clone(failures)
	}
	return copied
}

// siblings is one word, which is quick to hash.
type siblings int64

// siblingsOf takes whether the claims are within a guarantee.
func siblingsOf(parent share.ID, class *share.Class, covered bool, s rules.Search) siblings {
	key := siblings(parent)<<23 + siblings(class.Home)<<3 + siblings(s)
	if covered {
		key += 4
	}
	return key
}

type failure struct {
	need   *amount.Vec
	bar    share.Share
	inBout bool // see Doubt
}

// remember notes a failure, unless anything but the size of the process has had a part in it.
func (c *claim) remember(memo Memo, s rules.Search) {
	path := c.path
	if memo == nil || c.picky || c.Unsure || s != rules.UnderLimit && (len(c.Worker.Ports) > 0 || c.Worker.Variable() || c.Shape.DistinctHosts) {
		return
	} else if s == rules.UnderLimit {
		path = path[:len(path)-1] // other classes have other limits
	}
	for i := range path {
		if r := &path[i]; r.before < r.bar && c.recall(memo, r, s) == nil {
			key := siblingsOf(r.parent, c.Class, c.covered, s)
			memo[key] = append(slices.DeleteFunc(memo[key], func(f failure) bool { return f.bar >= r.bar && f.need.Covers(&c.bill.All) }), failure{&c.bill.All, r.bar, c.InBout})
		}
	}
}

// recall returns a failure that rules out the claimant's rivals from one rung up, or nil.
func (c *claim) recall(memo Memo, r *rung, s rules.Search) *failure {
	failures, size := memo[siblingsOf(r.parent, c.Class, c.covered, s)], &c.Worker.Size
	if s == rules.UnderLimit {
		size = &c.bill.All
	}
	if i := slices.IndexFunc(failures, func(f failure) bool { return f.bar <= r.bar && size.Covers(f.need) }); i >= 0 {
		return &failures[i]
	}
	return nil
}

// RulesOut reports whether a failure leaves nothing but its own work to a holder below a parent, whose class has no
// guarantee. size is the least that it asks, and bar its share.Basis.Bar for that.
func (m Memo) RulesOut(parent share.ID, class *share.Class, size *amount.Vec, bar share.Share, s rules.Search) bool {
	return slices.ContainsFunc(m[siblingsOf(parent, class, false, s)], func(f failure) bool {
		return (!f.inBout || s == rules.UnderLimit) && f.bar <= bar && size.Covers(f.need) // one at a limit stays awake in any case
	})
}

// unrefuted returns the highest rung whose rivals may have a part in a success, if the memo has a failure among the rest.
func (c *claim) unrefuted(memo Memo, s rules.Search) (top int, known bool) {
	for i := 0; len(memo) > 0 && i < len(c.path); i++ {
		if f := c.recall(memo, &c.path[i], s); f != nil {
			c.InBout = c.InBout || f.inBout
			return min(c.top, i-1), true
		}
	}
	return c.top, false
}

// foredoomed reports whether a fair-share claim for one process fails, if that is quicker to find out than its best victims.
func (c *claim) foredoomed(memo Memo) bool {
	top, known := c.unrefuted(memo, rules.Anywhere)
	if len(c.path) == 0 || known && top < 0 {
		return known
	} else if reach := ReachOf(c.Fleet, c.Class); top == c.top && !reach.Outranks(c.Shares, c.Class, c.covered) {
		return !c.mayBeServed(reach.all())
	}
	return known && c.rivals(top, false, math.MaxUint64, c.untilServed())
}

// stuckAtLimit reports whether a fair-share claim is over its class's limit, and can take nothing that would ease it.
func (c *claim) stuckAtLimit(memo Memo) bool {
	if !c.Class.Fair() || c.withinLimit() {
		return false
	}
	if top, known := c.unrefuted(memo, rules.UnderLimit); c.victimForLimit(min(top, len(c.path)-2)) != nil {
		return false
	} else if !known || top >= 0 {
		c.remember(memo, rules.UnderLimit)
	}
	return true
}

// serves reports whether a machine might give the claim its one process.
func (c *claim) serves(id int64) bool {
	m, one := c.Fleet.Get(id), goal{workers: 1}
	c.spend()
	return m != nil && c.Fleet.Within(m, c.Class.Pool) && new(m.Room(fleet.Firm)).Covers(&c.Worker.Size) && !c.hopeless(m) && c.usable(m, &c.Worker) &&
		(c.met(m.Space(fleet.Later), one) || c.optionOn(m, one) != nil)
}

// untilServed returns a visitor that stops at the first process whose machine serves.
func (c *claim) untilServed() visitor {
	var done seen
	return func(p *model.Process) next {
		if !done.has(p.MachineID) && c.serves(p.MachineID) {
			return stop
		}
		done.add(p.MachineID)
		return goOn
	}
}

// Near reports whether a fair-share job might have come to have room on one of some machines, or on one with the work
// of some rivals, when no other machine could give it any. rise bounds what they have gained since it failed.
func Near(c *rules.Case, machines []int64, rivals []share.ID, rise func(parent share.ID) amount.Vec, memo Memo) (bool, Doubt) {
	if c.Workers != 1 || c.WithDriver {
		return true, Doubt{}
	}
	cl := newClaim(c, c.LeastBill(&c.Ask))
	if top, known := cl.unrefuted(memo, rules.Nearby); known && top < 0 {
		cl.remember(memo, rules.Nearby)
		return false, cl.Doubt
	}
	visit, reach := cl.untilServed(), ReachOf(c.Fleet, c.Class)
	found := slices.ContainsFunc(machines, cl.serves) || slices.ContainsFunc(rivals, func(id share.ID) bool {
		h := c.Shares.Get(id)
		mine := &cl.path[slices.IndexFunc(cl.path, func(r rung) bool { return r.parent == h.Parent })]
		return !cl.wasFarAhead(mine, h, rise(h.Parent)) && !cl.spares(mine, h, reach.all(), visit)
	})
	if !found {
		cl.remember(memo, rules.Nearby)
	}
	return found, cl.Doubt
}
