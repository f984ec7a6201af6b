package preempt

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Plan is how a job's next step can be given room.
type Plan struct {
	Victims    []*model.Process // none if the room is left over from another's preemption
	Seats      []place.Seat     // in the Later view, once the victims have been told to go
	Guaranteed bool             // the claim is within its class's guarantee

	draft *draft // see Partial
}

// PartVictims is how many are chosen for a wide gang, or told to go, in one step.
const PartVictims = 2048

// Partial reports whether the plan is a wide gang's, and is sure to be found but has nothing yet: see Continue. It is immutable.
func (p *Plan) Partial() bool { return p.draft != nil }

// Doubt is what could alter a failure, other than more room, a shift in shares, a change to the job or what rules.Case.Priced tells of.
type Doubt struct {
	Unsure bool // any change
	Free   bool // somebody's taking room that is free, which is all that keeps the job from preempting
	InBout bool // the end of the bout: a search has passed over a process only because it was won in that
}

func (d Doubt) or(other Doubt) Doubt {
	return Doubt{d.Unsure || other.Unsure, d.Free || other.Free, d.InBout || other.InBout}
}

// Make returns a plan for a job that has no free room, or nil. share.Tree.Refresh must have been called.
func Make(c *rules.Case, memo Memo) (plan *Plan, doubt Doubt) {
	bill, graces := c.LeastBill(&c.Ask), Graces(c)
	allowed := willAllow(c.Class, bill)
	// Room that work leaves of its own accord is for whoever is first in line when it has gone.
	for i := 0; allowed && i < len(graces); i++ {
		switch seats := seatsLater(after(c, graces[i])); {
		case seats == nil:
		case slices.ContainsFunc(seats, func(s place.Seat) bool { return c.Fleet.Get(s.Machine).Preempted > 0 }):
			return &Plan{Seats: seats, Guaranteed: withinGuarantee(c.Class, bill)}, Doubt{}
		default:
			free := !slices.ContainsFunc(seats, func(s place.Seat) bool { return c.Fleet.Get(s.Machine).Stopping > 0 })
			return nil, Doubt{Unsure: !free, Free: free}
		}
	}
	for _, grace := range graces {
		cl := claimWithin(c, bill, grace)
		if plan := cl.plan(memo); plan != nil {
			return plan, Doubt{}
		}
		doubt = doubt.or(cl.Doubt)
	}
	return nil, doubt
}

// Reseat returns a plan whose victims have been told to go with its seats found afresh, or nil if there are none.
func (p *Plan) Reseat(c *rules.Case) *Plan {
	for _, grace := range Graces(c) {
		if seats := seatsLater(after(c, grace)); seats != nil {
			return &Plan{Victims: p.Victims, Seats: seats, Guaranteed: p.Guaranteed}
		}
	}
	return nil
}

var noGrace = []quantity.Duration{0}

// Graces returns how long the job may have to wait for victims, longest first. A drain or a hold may leave it time
// for only those with a short grace.
func Graces(c *rules.Case) []quantity.Duration {
	graces := c.Shares.Graces(c.Class.Pool)
	if len(graces) == 0 {
		return noGrace
	} else if c.Shape.TimeLimit == 0 || c.Next.StartedAt != 0 {
		return graces[:1] // its deadline does not depend on its start
	}
	return graces
}

// after returns a copy of a case, for a job that waits so long for its victims.
func after(c *rules.Case, grace quantity.Duration) *rules.Case {
	later := *c
	later.Start, later.Latest = c.Now.Add(grace), c.Now.Add(Graces(c)[0])
	return &later
}

func claimWithin(c *rules.Case, bill *share.Bill, grace quantity.Duration) *claim {
	cl := newClaim(after(c, grace), bill)
	cl.grace = grace
	return cl
}

// willAllow reports whether a class's limit has room for a bill, once all that is stopping has gone.
func willAllow(class *share.Class, b *share.Bill) bool {
	return !class.HasLimit || class.Over(class.Later.Plus(&b.All)) == ""
}

func (c *claim) withinLimit() bool { return willAllow(c.Class, c.bill) }

// capsAllow tests a bill against the caps that no victim could ease.
func capsAllow(c *rules.Case, bill *share.Bill) bool {
	for k := range c.Shares.Caps(c.Fleet, c.Account, bill, share.WithHoldings) {
		if k.Passed() && (k.Kind != share.Limit || !c.Class.Fair()) {
			return false
		}
	}
	return true
}

// seatsLater returns those that a job has once all that is stopping has gone, or nil.
func seatsLater(c *rules.Case) []place.Seat {
	search := place.Search{View: fleet.Later, Fences: place.AllFences}
	if c.Worker.Variable() && c.Capped() {
		search.Affords = c.Pricing(func(bill *share.Bill) bool { return capsAllow(c, bill) && willAllow(c.Class, bill) })
	}
	return c.Find(search, nil)
}

func (c *claim) plan(memo Memo) *Plan {
	search := place.Search{View: fleet.Firm, Fences: place.AllFences}
	if !c.Class.Fair() {
		search.Affords = c.Affords()
	}
	if !c.Class.Fair() && !ReachOf(c.Fleet, c.Class).Outranks(c.Shares, c.Class, c.covered) || c.stuckAtLimit(memo) || c.Find(search, nil) == nil {
		return nil
	}
	single := c.Single() && c.withinLimit()
	doomed := (single || c.lacksOneWorker()) && c.foredoomed(memo)
	if single && !doomed {
		if o := c.best(&c.Worker, func(*fleet.Machine) goal { return goal{workers: 1} }); o != nil {
			return &Plan{Victims: o.victims, Seats: []place.Seat{{Machine: o.machine, Need: &c.Worker, Count: 1}}, Guaranteed: c.covered}
		}
	}
	if single || doomed {
		c.remember(memo, rules.Anywhere)
		return nil
	} else if c.Loose() && (c.Workers > 1 || c.WithDriver) {
		return c.planTogether(search)
	}
	// A claim is ranked by the least that it could be charged, and must stand at the true charge too.
	for bill := c.bill; ; {
		d := newDraft(c, bill)
		plan := d.plan()
		if plan == nil {
			c.Doubt = d.doubt().or(Doubt{Unsure: bill != c.bill})
			return nil
		} else if plan.Partial() {
			return plan
		}
		charged := rules.Bill(&d.Ask, d.Charge(plan.Seats, fleet.Later))
		if bill.All.Covers(&charged.All) || !c.Class.Fair() && !c.Class.HasGuarantee {
			return plan
		}
		bill = &share.Bill{All: bill.All.Max(&charged.All)}
	}
}

// lacksOneWorker reports whether a fair-share claim must find victims for its worker, whatever else it needs.
func (c *claim) lacksOneWorker() bool {
	return c.Class.Fair() && c.withinLimit() && c.Lacking(place.Search{View: fleet.Later, Fences: place.AllFences}) == &c.Worker
}

// planTogether returns the plan with the fewest victims, of the first few groups in which it finds one.
func (c *claim) planTogether(search place.Search) (best *Plan) {
	if !c.withinLimit() { // which is the same in every group
		if d := newDraft(c, c.bill); !d.makeWayUnderLimit() {
			c.Doubt = d.doubt()
			return nil
		}
	}
	left := weighed
	for grouped := range c.Promising(search) {
		within := *c
		if within.Case = c.Within(grouped); within.outnumbered() {
			continue
		}
		plan := within.plan(nil)
		if c.Doubt = c.or(within.Doubt); plan == nil {
			continue
		} else if best == nil || len(plan.Victims) < len(best.Victims) {
			best = plan
		}
		if left--; left == 0 {
			break
		}
	}
	return best
}
