package rules

import (
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

func updateHalted(c *Case) *Reason {
	if !c.Job.IsService() || c.Job.Roster().Halted == nil || !c.Job.Step().Halted {
		return nil
	}
	crash := c.Job.Roster().Halted
	return c.because("the update has halted, since the new version failed on %s at %s; class %s keeps the old version running until the service is rolled back or changed",
		crash.Machine, crash.At, c.Class.Name)
}

// backingOff is rampingUp for a service.
func backingOff(c *Case, until model.Time) *Reason {
	step := c.Job.Step()
	times := "has failed"
	if streak := c.Job.Roster().Replica(step.Index).Streak; streak > 1 {
		times = "keeps failing, " + prose.Count(int(streak), "time") + " in a row so far"
	}
	r := c.because("process %d of the service %s, and class %s starts it again from %s", step.Index, times, c.Class.Name, until).with(Retrying)
	r.At = until
	return r
}

// crowdedOut is atMaximum for a service, whose own processes will not make way for the next, however long it waits.
func crowdedOut(c *Case) *Reason {
	var own amount.Vec
	held, machines := 0, map[int64]bool{}
	for _, p := range c.Job.In(model.Active).All() {
		if p.Serves() {
			own.Add(c.Fleet.Get(p.MachineID).Occupant(p).Charge(), 1)
			held, machines[p.MachineID] = held+1, true
		}
	}
	if held == 0 || !c.suited() {
		return nil
	}
	c.Watch.On |= Machines
	beside, offline := c.roomBeside(machines)
	bill := Bill(&c.Ask, own.Plus(&c.LeastBill(&c.Ask).All))
	k := c.Passed(bill, "", share.Alone)
	if beside && k == nil {
		return nil
	}
	lacks := "the service needs room for one more process, of " + NeedText(&c.Worker)
	switch step := c.Job.Step(); {
	case step.Replaces != nil && step.Replaces.Moving:
		lacks = "to move off " + step.Replaces.Machine + ", " + lacks
	case step.Replaces != nil:
		lacks = "to go on with its update, " + lacks
	}
	if c.Shape.DistinctHosts {
		lacks += " (one to a host)"
	}
	has := prose.Count(held, "process")
	switch {
	case k != nil:
		return c.because("%s, and with its own %s in class %s that would come to %s, which is over %s",
			lacks, has, c.Class.Name, quantity.Amount{Name: k.Resource, Value: k.Asked}, wholeCapName(k)).of(k)
	case offline != nil:
		return c.because("%s, and beside its own %s the only hosts in class %s that could hold it are drained or down: %s",
			lacks, has, c.Class.Name, prose.List(fleet.Distinct(offline), "and")).as(model.HostsUnavailable, model.Admin)
	}
	return c.because("%s, and beside its own %s no host in class %s%s could hold it, even with no other work", lacks, has, c.Class.Name, c.thatMatch()+c.inGroup())
}

func wholeCapName(k *share.Cap) string {
	if k.Kind == share.Headroom {
		return "the " + limitText(k) + " that guarantees leave"
	}
	return capName(k)
}

// roomBeside reports whether an online machine could hold a service's next process beside those that serve, which
// are on some machines. If none could, it names the others that could.
func (c *Case) roomBeside(machines map[int64]bool) (found bool, offline []string) {
	others := func(o *fleet.Occupant) bool { return o.Job != c.Job.ID || !o.Serves() }
	for h := range c.Suitable(&c.Worker) {
		m := c.Fleet.Get(h.ID)
		if machines[h.ID] && (c.Shape.DistinctHosts || new(m.Without(others)).Holds(&c.Worker, 1) == 0) {
			continue
		} else if m.Online {
			return true, nil
		}
		offline = append(offline, h.Spec.Name)
	}
	return false, offline
}
