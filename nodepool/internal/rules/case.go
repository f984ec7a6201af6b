package rules

import (
	"fmt"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// World is what a case is judged against.
type World struct {
	Config   *config.Resolved
	Fleet    *fleet.Fleet
	Shares   *share.Tree
	Jobs     *cow.Table[model.Job]
	Holds    []model.Hold
	Earmarks []Earmark // of those holds
	Bouts    []model.Bout
	Now      model.Time

	owner *cow.Owner // of a supposed one
}

// Case is one job's next step, with what has been found out about it. The world must not change while it is in use.
type Case struct {
	place.Ask
	Shares    *share.Tree
	Class     *share.Class
	Account   share.ID
	Now       model.Time
	World     *World
	Watch     Watch
	Spent     *int      // the pass's steps, to which a search for victims adds the machines that it weighs; may be nil
	Priced    *bool     // set when a cap has ruled out some seats, so that more could be within it later; may be nil
	Shortfall Shortfall // set by Gate, if it is a cap that stops the job
	Evicting  bool      // Move takes victims, which count against their quotas until they have gone

	quiet    bool        // nobody will read the messages
	surveyed bool        // Watch.Suited has been worked out
	charge   *amount.Vec // the least that the workers could be charged, where that had to be searched for
	bill     *share.Bill // see leastBill
	billed   billed
	room     *room // set by hosts_busy as it passes
}

// Open begins a case.
func (w *World) Open(job *model.Job, d *place.Demand, account share.ID) Case {
	class := w.Shares.ClassOf(account)
	return Case{Ask: place.NewAsk(w.Fleet, job, d, class.Rules, w.Now), Shares: w.Shares, Class: class, Account: account, Now: w.Now, World: w}
}

// Within returns the case with another ask, which keeps the job to one group.
func (c Case) Within(grouped *place.Ask) *Case {
	c.Ask = *grouped
	return &c
}

// because makes a reason.
func (c *Case) because(format string, args ...any) *Reason {
	if c.quiet {
		return &Reason{}
	}
	return says(fmt.Sprintf(format, args...))
}

func says(message string) *Reason { return &Reason{Deferral: model.Deferral{Message: message}} }

// as gives a reason another code or actor than its rule's.
func (r *Reason) as(code model.Code, by model.Actor) *Reason {
	r.Code, r.ActionBy = code, by
	return r
}

func (r *Reason) about(resource string) *Reason {
	r.Resource = resource
	return r
}

func (r *Reason) on(job model.JobID) *Reason {
	r.Job = job
	return r
}

func (r *Reason) with(detail Detail) *Reason {
	r.Detail = detail
	return r
}

// Suppose returns a copy of the case in a world of its own, from which Move can take processes.
func (c *Case) Suppose() *Case {
	w := *c.World
	w.Fleet, w.Shares, w.Jobs, w.owner = new(w.Fleet.Fork()), new(w.Shares.Fork()), new(*w.Jobs), new(cow.Owner)
	supposed := *c
	supposed.World, supposed.Fleet, supposed.Shares = &w, w.Fleet, w.Shares
	return &supposed
}

// Move takes a process out of a supposed world, or puts it back if sign is 1.
func (c *Case) Move(o *fleet.Occupant, sign int64) {
	job, _ := c.World.Jobs.Edit(c.World.owner, int64(o.Job))
	if !c.Evicting {
		c.Shares.Charge(o, sign, job.UnitOf(o.Process).Count() == int(max(0, -sign)))
	}
	if sign < 0 {
		job.Remove(c.World.owner, o.Process)
		c.Fleet.Swap(o, nil)
	} else {
		job.Put(c.World.owner, o.Process)
		c.Fleet.Swap(nil, o)
	}
	c.Shares.Book(o, job, c.Fleet.Get(o.MachineID).Pool, sign)
	c.Class = c.Shares.Class(c.Class.ID)
}
