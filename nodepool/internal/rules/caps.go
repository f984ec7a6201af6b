package rules

import (
	"fmt"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Bill returns what the ask would be charged, given the charge for its workers.
func Bill(a *place.Ask, workers amount.Vec) *share.Bill {
	b := &share.Bill{All: workers}
	if a.Next.Count() == 0 {
		b.Jobs = 1
	}
	if !a.WithDriver {
		return b.Itemise(&a.Worker, nil)
	}
	b.All.Add(&a.Driver.Size, 1)
	return b.Itemise(&a.Worker, a.Driver)
}

// Capped reports whether any cap bears on the job.
func (c *Case) Capped() bool { return c.Shares.Capped(c.Account, c.Driver != nil) }

// LeastBill is the least that an ask of this job could be charged, as far as any cap, guarantee or fair share could care.
func (c *Case) LeastBill(a *place.Ask) *share.Bill {
	if !c.Worker.Variable() || a.Workers == 0 || !c.Capped() && !c.Class.HasGuarantee && !c.Class.Fair() {
		return Bill(a, c.Worker.Size.Times(a.Workers))
	}
	if c.charge == nil {
		c.charge, c.Watch.On = new(a.LeastCharge()), c.Watch.On|Machines
	}
	return Bill(a, *c.charge)
}

// Passed returns the first cap, of one kind or else of any, that a bill is too much for, or nil.
func (c *Case) Passed(b *share.Bill, kind share.CapKind, h share.Holdings) *share.Cap {
	for k := range c.Shares.Caps(c.Fleet, c.Account, b, h) {
		if (kind == "" || k.Kind == kind) && k.Passed() {
			return new(k) // a copy, so that the caps which pass are not allocated
		}
	}
	return nil
}

// Shortfall is a cap that has too little left for a job.
type Shortfall struct {
	Key     int64 // see share.Cap.Key; 0 if there is none
	Needs   int64 // with what holds keep from the job
	Refused int64 // the least need that the cap is known to refuse, as the books stand
	Limit   bool  // it is the class's, under which the job may yet preempt
}

func (c *Case) fallShort(k *share.Cap, needs int64) {
	if c.Shortfall = (Shortfall{k.Key(c.Class), needs, k.Limit - k.Used + 1, k.Kind == share.Limit && k.Resource != config.Jobs}); k.Kind == share.Headroom {
		c.Shortfall.Refused = needs // less might be within the class's own guarantee
	}
}

// InTheWay returns the first cap that keeps the job from starting now, or nil.
func (c *Case) InTheWay() *share.Cap {
	if !c.Capped() {
		return nil
	}
	return c.Passed(c.leastBill(), "", share.WithHoldings)
}

// leastBill is LeastBill for the case's own ask, which the rules for caps all read.
func (c *Case) leastBill() *share.Bill {
	if step := (billed{c.Demand, c.Next.Task, c.Workers, c.WithDriver}); c.bill == nil || c.billed != step {
		c.bill, c.billed = c.LeastBill(&c.Ask), step
	}
	return c.bill
}

// billed is the parts of an ask that a caller may change between two checks.
type billed struct {
	demand     *place.Demand
	task       *model.Task
	workers    int
	withDriver bool
}

// Affords returns the test for place.Search, or nil if there is no need of one.
func (c *Case) Affords() func(amount.Vec) bool {
	if !c.Worker.Variable() || !c.Capped() {
		return nil
	}
	return c.Pricing(func(bill *share.Bill) bool { return c.Passed(bill, "", share.WithHoldings) == nil })
}

// Pricing makes a test for place.Search, which tells Priced of its refusals.
func (c *Case) Pricing(allows func(*share.Bill) bool) func(workers amount.Vec) bool {
	return func(workers amount.Vec) bool {
		allowed := allows(Bill(&c.Ask, workers))
		if !allowed && c.Priced != nil {
			*c.Priced = true
		}
		return allowed
	}
}

func exceedsLimit(c *Case) *Reason {
	if c.Watch.Allowed && c.Group == nil || !c.Capped() {
		return nil
	}
	if c.Driver != nil || len(c.Shares.Guaranteed(c.Class.Home)) > 0 {
		c.Watch.On |= Machines // those caps are parts of the pool
	}
	least := c.Least()
	k, atLeast := c.Passed(c.LeastBill(least), "", share.Alone), true
	passed := func(workers amount.Vec) *share.Cap { return c.Passed(Bill(least, workers), "", share.Alone) }
	// Each cap may allow some machine, and none allow the same.
	if k == nil && c.Worker.Variable() && least.Find(place.Search{View: fleet.Empty, Affords: func(workers amount.Vec) bool { return passed(workers) == nil }}, nil) == nil {
		if seats := least.Find(place.Search{View: fleet.Empty}, nil); seats != nil {
			k, atLeast = passed(least.Charge(seats, fleet.Empty)), false
		}
	}
	if c.Watch.Allowed = k == nil; k == nil {
		return nil
	}
	class, limit, asked := c.Class.Name, quantity.Format(k.Resource, k.Limit), quantity.Amount{Name: k.Resource, Value: k.Asked}
	charged := "the job is charged " + asked.String()
	switch n := &c.Worker; {
	case !atLeast:
		charged = "no choice of whole machines or volumes is within all of the job's caps at once: on the largest it is charged " + asked.String()
	case k.Resource == config.Jobs:
		charged = "the job counts as one running job"
	case k.Kind == share.DriverShare || n.Preemptable && (k.Kind == share.Allotment || k.Kind == share.Headroom):
		charged = "the driver is charged " + asked.String()
	case n.Variable():
		charged = "the job is charged at least " + asked.String() + " for whole machines or volumes"
	case k.Resource == quantity.Memory && n.Asked != n.Size.Memory:
		charged += fmt.Sprintf(" (%s rounds up to %s a process)", quantity.Size(n.Asked), quantity.Size(n.Size.Memory))
	}
	return says(charged + map[share.CapKind]string{
		share.Allotment:   " in class " + class + ", more than user " + k.Of + "'s whole allotment of " + limit,
		share.UserLimit:   " in class " + class + ", more than user " + k.Of + "'s whole limit" + within(k) + " of " + limit,
		share.TeamLimit:   " in class " + class + ", more than team " + k.Of + "'s whole limit of " + limit,
		share.Limit:       ", more than class " + class + "'s whole limit of " + limit,
		share.DriverShare: ", more than the " + limit + " that all drivers in class " + class + " may use",
		share.Headroom:    ", more than the " + limit + " that guarantees, such as class " + k.Of + "'s, leave to class " + class,
	}[k.Kind]).of(k)
}

// part spells what is asked of a cap.
func part(k *share.Cap) string {
	if k.Resource == config.Jobs {
		return "a place among the running jobs"
	}
	return quantity.Amount{Name: k.Resource, Value: k.Asked}.String()
}

func within(k *share.Cap) string {
	if k.Class == "" {
		return ""
	}
	return " there"
}

func (r *Reason) of(k *share.Cap) *Reason {
	r.Cap = k
	return r.about(k.Resource)
}

// capReached makes the check for one kind of cap.
func capReached(kind share.CapKind) func(*Case) *Reason {
	return func(c *Case) *Reason {
		if !c.Capped() {
			return nil
		}
		return c.reached(c.leastBill(), kind)
	}
}

func (c *Case) reached(b *share.Bill, kind share.CapKind) *Reason {
	for k := range c.Shares.Caps(c.Fleet, c.Account, b, share.WithHoldings) {
		if k.Kind != kind {
			continue
		} else if c.watchCap(&k); k.Passed() {
			return c.capReason(new(k))
		}
	}
	return nil
}

func (c *Case) capReason(k *share.Cap) *Reason {
	class, limit, asked := c.Class.Name, limitText(k), quantity.Format(k.Resource, k.Asked)
	switch {
	case k.Kind == share.Allotment:
		return c.because("user %s's other non-preemptable work leaves too little of their %s allotment for this job in class %s, which is charged %s",
			k.Of, quantity.Size(k.Limit), class, asked).as(model.AllotmentReached, model.Nobody).of(k)
	case k.Kind == share.TeamLimit && k.Asked > k.Limit:
		return c.because("the job needs %s in class %s, which is over team %s's whole limit of %s", part(k), class, k.Of, limit).as(model.TeamLimitReached, model.Nobody).of(k)
	case k.Kind == share.UserLimit && k.Asked > k.Limit:
		return c.because("the job needs %s in class %s, which is over user %s's whole limit%s of %s", part(k), class, k.Of, within(k), limit).as(model.UserLimitReached, model.Nobody).of(k)
	case k.Kind == share.UserLimit:
		return c.because("the job needs %s in class %s, and user %s's running work leaves too little of their limit%s of %s",
			part(k), class, k.Of, within(k), limit).as(model.UserLimitReached, model.Nobody).of(k)
	case k.Kind == share.TeamLimit:
		return c.because("the job needs %s in class %s, and team %s's running work leaves too little of its limit of %s",
			part(k), class, k.Of, limit).as(model.TeamLimitReached, model.Nobody).of(k)
	case k.Kind == share.Limit && k.Asked == 0:
		return c.because("class %s is over its limit of %s, and starts nothing until it is back within it", class, limit).as(model.LimitReached, model.Nobody).of(k)
	case k.Kind == share.Limit:
		return c.because("class %s's running work leaves too little of its limit of %s for the %s that this job needs", class, limit, asked).as(model.LimitReached, model.Nobody).of(k)
	case k.Kind == share.DriverShare:
		return c.because("drivers in class %s may use %s together, and those running leave too little for this job's, which needs %s",
			class, limit, asked).as(model.DriverShareReached, model.Nobody).of(k)
	}
	guarantee := quantity.Amount{Name: k.Resource, Value: c.World.Config.Class(k.Of).Guarantee.Get(k.Resource)}
	return c.because("class %s has room, but it is kept for class %s's guarantee of %s", class, k.Of, guarantee).of(k)
}

func limitText(k *share.Cap) string {
	if k.Resource == config.Jobs {
		return prose.Count(int(k.Limit), "job")
	}
	return quantity.Amount{Name: k.Resource, Value: k.Limit}.String()
}

// guaranteeHeadroom is told as a reason only when there is room, which hosts_busy has then found.
func guaranteeHeadroom(c *Case) *Reason {
	if c.room == nil || len(c.Shares.Guaranteed(c.Class.Home)) == 0 {
		return nil
	}
	return c.reached(Bill(&c.Ask, c.Charge(c.room.seats, fleet.Now)), share.Headroom)
}

// atMaximum is about an elastic job that could never have one more worker.
func atMaximum(c *Case) *Reason {
	held := c.Next.Workers()
	if c.Job.IsService() {
		return crowdedOut(c)
	} else if !c.Job.Elastic() || held == 0 || !c.suited() {
		return nil
	}
	var buffer [2]place.Seat
	grown, bound, resource := c.Least(), "its hosts"+c.inGroup()+c.butAvoided()+" could hold", ""
	grown.Workers = held + 1
	if seats := grown.Find(place.Search{View: fleet.Empty}, buffer[:0]); seats != nil {
		if c.Watch.restOn(seats); !c.Class.HasLimit {
			return nil
		}
		if resource = c.Class.Over(c.charged().Plus(&c.LeastBill(&c.Ask).All)); resource == "" {
			return nil
		}
		bound = "its limit of " + quantity.Amount{Name: resource, Value: c.Class.Limit.Get(resource)}.String() + " allows"
	}
	r := c.because("%s has %s, which is all that class %s can give it: that is as many as %s", c.subject(), prose.Count(held, "process"), c.Class.Name, bound).about(resource)
	if c.Program != "" {
		r.as(model.AtMaximum, model.Nobody).Message += ", and the rest start as those end"
	}
	return r
}

// charged returns the charge for all of an elastic job's processes.
func (c *Case) charged() (total amount.Vec) {
	if h := c.Shares.Get(share.OfJob(c.Job.ID)); h != nil {
		total = h.Use
	}
	for _, p := range c.Job.In(model.Stopping).All() {
		total.Add(c.Fleet.Get(p.MachineID).Occupant(p).Charge(), 1)
	}
	return total
}
