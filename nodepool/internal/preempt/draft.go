package preempt

import (
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// draft is a claim that needs more than one choice of victims. It takes each off forks of the books, so that the next
// is chosen from those who are then best served.
type draft struct {
	*claim
	victims []*fleet.Occupant
	tally   *place.Tally // nil until workers have had to be counted
	sure    bool         // see certain
}

func newDraft(c *claim, bill *share.Bill) *draft {
	cl := claimWithin(c.Suppose(), bill, c.grace)
	cl.Evicting = true
	cl.asOf = c.Job.JoinedAt // whether it succeeds depends on the order of its choices, so that must not change as time passes
	return &draft{claim: cl}
}

func (d *draft) move(o *fleet.Occupant, sign int64) {
	if d.Move(o, sign); d.tally != nil {
		d.tally.Count(&d.Ask, o.MachineID, fleet.Later, place.AllFences)
	}
}

func (d *draft) take(victims ...*model.Process) {
	for _, p := range victims {
		o := new(*d.Fleet.Get(p.MachineID).Occupant(p))
		d.move(o, -1)
		d.victims = append(d.victims, o)
	}
	if d.Shares.Refresh(); len(d.victims) >= manyVictims {
		d.weighs = 1
	}
}

// enough returns the job's seats if it could now be promised them, or nil.
func (d *draft) enough() []place.Seat {
	if !d.withinLimit() || d.tally != nil && d.tally.Total < d.Workers {
		return nil
	}
	return seatsLater(d.Case)
}

// doubt is that of a draft that has failed. One victim may have ruled out a better, and then any change could matter.
func (d *draft) doubt() Doubt {
	choosy := d.Class.Fair() || d.Worker.Variable() || len(d.Shares.Guaranteed(d.Class.Home)) > 0
	return Doubt{Unsure: choosy && len(d.victims) > 0, InBout: d.InBout}
}

func (d *draft) makeWayUnderLimit() bool {
	for !d.withinLimit() {
		if !d.takeForLimit() {
			return false
		}
	}
	return true
}

func (d *draft) plan() *Plan {
	if !d.makeWayUnderLimit() {
		return nil
	}
	for pauseAt := len(d.victims) + PartVictims; d.enough() == nil; {
		if len(d.victims) >= pauseAt {
			if d.sure = d.sure || d.certain(); d.sure {
				return &Plan{draft: d}
			}
			pauseAt = math.MaxInt
		}
		if d.tally == nil {
			d.tally = d.Tally(fleet.Later, place.AllFences)
		}
		var o *option
		if surplus := d.tally.Total - d.Workers; d.WithDriver && surplus >= 0 {
			o = d.best(d.Driver, func(m *fleet.Machine) goal { return goal{max(0, d.tally.Holds[m.ID]-surplus), true} })
			if o == nil && !d.Worker.Variable() && d.tally.Most() <= surplus {
				return nil // the workers can do without any one machine, so more room for them will not help the driver
			}
		}
		if d.Workers > 0 && (o == nil || len(o.victims) == 0) {
			o = d.best(&d.Worker, func(m *fleet.Machine) goal { return goal{workers: d.tally.Holds[m.ID] + 1} })
		}
		if o == nil || len(o.victims) == 0 {
			return nil
		}
		d.take(o.victims...)
	}
	// A later victim may have made an earlier one needless.
	plan := &Plan{Guaranteed: d.covered}
	for _, o := range slices.Backward(d.victims) {
		if !d.letOff(o) {
			plan.Victims = append(plan.Victims, o.Process)
		}
	}
	plan.Seats = d.enough()
	return plan
}

// Continue returns a Partial plan with more of its victims chosen, or the whole plan. Both are for the books as they were
// when the claim was made, which must not have been written to since.
func (p *Plan) Continue(spent *int) *Plan {
	cl := *p.draft.claim
	cl.Case, cl.losses, cl.suspects = cl.Suppose(), nil, nil
	cl.Spent, cl.Priced, cl.Scarce = spent, nil, nil
	d := &draft{claim: &cl, victims: slices.Clip(p.draft.victims), tally: p.draft.tally.Clone(), sure: true}
	return d.plan()
}

// letOff puts a victim back if the job can do without its room, and reports whether it has.
func (d *draft) letOff(o *fleet.Occupant) bool {
	if d.tally != nil { // the sums mostly tell
		space := d.Fleet.Get(o.MachineID).Space(fleet.Later)
		if space.Vacate(o, -1); d.tally.Total-d.tally.Holds[o.MachineID]+space.Holds(&d.Worker, d.Workers) < d.Workers {
			return false
		}
	}
	if d.move(o, 1); d.enough() != nil {
		return true
	}
	d.move(o, -1)
	return false
}

// takeForLimit takes a process of the claimant's own class, for its room under the limit.
func (d *draft) takeForLimit() bool {
	victim := d.victimForLimit(len(d.path) - 2)
	if victim != nil {
		d.take(victim)
	}
	return victim != nil
}

// victimForLimit returns the first such process, of the rivals from one rung down, or nil.
func (c *claim) victimForLimit(top int) (victim *model.Process) {
	use := c.Class.Later.Plus(&c.bill.All)
	c.rivals(top, false, math.MaxUint64, func(p *model.Process) next {
		m := c.Fleet.Get(p.MachineID)
		if o := m.Occupant(p); !relieves(c.Class, use, o) {
			return goOn
		} else if s, ok := c.suspect(o, m); !ok {
			return goOn
		} else if c.safe(&s, m) {
			c.InBout = true
			return goOn
		}
		victim = p
		return stop
	})
	return victim
}
