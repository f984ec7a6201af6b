package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// hold is a Hold with what the scheduler needs beside. It is immutable.
type hold struct {
	Hold
	hosts []int64 // ascending
	place cow.Key // the job's, in line

	// The last opening chosen for the workers, and the driver's. No machine that is not held has a better one.
	worst, driver opening

	// Jobs up to this place that were waiting at this time have had their turn.
	passedOver   cow.Key
	passedOverAt Time
}

// keptByHold is the test behind held_for_job: a later job may use a held machine only if it is sure
// to have gone when the holder could start, or, if nobody knows when that is, if it can be preempted.
func (c *Cluster) keptByHold(m *machine, a *ask, n *need) bool {
	h := c.pool(m.pool).hold
	switch {
	case !h.place.Less(linePlace(a.rules, a.job)):
		return false
	case h.RoomAt == 0:
		return !n.borrows
	}
	return a.deadline().Add(a.rules.PreemptGrace) > h.RoomAt
}

// aheadOfHold reports whether some hold spares the ask but binds a job of its class with the given place.
func (c *Cluster) aheadOfHold(a *ask, place int64) bool {
	mine, other := linePlace(a.rules, a.job), linePlace(a.rules, &Job{Place: place})
	return slices.ContainsFunc(c.scope(a.rules, a.worker.borrows), func(pool int) bool {
		h := c.pool(pool).hold
		return h != nil && h.place.Less(other) && !h.place.Less(mine)
	})
}

// setHold replaces a pool's hold; nil ends it.
func (c *Cluster) setHold(pool int, h *hold) {
	p := c.editPool(pool)
	old := p.hold
	p.hold, c.changes.HoldsChanged = h, true
	c.stirPool(pool)
	if old != nil && h != nil && old.Job == h.Job && old.RoomAt == h.RoomAt && slices.Equal(old.hosts, h.hosts) {
		return
	}
	if old != nil {
		c.holds--
		for _, id := range old.hosts {
			if c.machines.Get(id) != nil {
				m := c.editMachine(id)
				m.heldFor = 0
				c.gain(m)
			}
		}
	}
	if h != nil {
		c.holds++
		for _, id := range h.hosts {
			m := c.editMachine(id)
			m.heldFor = h.Job
			c.narrow(m)
		}
	}
}

// releaseHold ends the hold for a job, if there is one.
func (c *Cluster) releaseHold(job *Job) {
	if c.holds == 0 {
		return
	}
	if pool := c.rulesOf(job.account).Pool.Index; c.pool(pool).hold != nil && c.pool(pool).hold.Job == job.ID {
		c.setHold(pool, nil)
	}
}

// noteDeparture tells the holds that a process is leaving a machine.
func (c *Cluster) noteDeparture(m *machine, p *Process) {
	if p.Whole {
		c.editPool(m.pool).holdEra++
	}
	if h := c.pool(m.pool).hold; m.heldFor != 0 && !p.preemptable && p.Phase != Promised && h.ProgressAt != c.now {
		progressed := *h
		progressed.ProgressAt = c.now
		c.setHold(m.pool, &progressed)
	}
}

// reviewDueHolds ends the holds that have run out of patience, and makes those that have ripened
// before anything new takes their machines.
func (c *Cluster) reviewDueHolds() {
	c.holdsDue = never
	for index := range c.cfg.Pools {
		p := c.pool(index)
		if p.hold == nil && p.busy.Empty() {
			continue
		}
		c.stirPool(index)
		if h := p.hold; h != nil && c.patienceEnds(h) <= c.now {
			if c.agenda.passedOver == nil {
				c.agenda.passedOver = map[int]cow.Key{}
			}
			c.agenda.passedOver[index] = h.place
			c.setHold(index, nil)
		} else {
			c.chooseHolder(index)
		}
	}
}

// patienceEnds is never for a hold whose time is known: its estimate is a promise.
func (c *Cluster) patienceEnds(h *hold) Time {
	if h.RoomAt != 0 {
		return never
	}
	return h.ProgressAt.Add(c.rulesOf(c.jobs.Get(int64(h.Job)).account).HoldPatience)
}

// drainBars returns when a planned drain of a held machine comes too near for the job to finish there.
func (c *Cluster) drainBars(h *hold) Time {
	at, limit := never, c.jobs.Get(int64(h.Job)).TimeLimit
	for _, id := range h.hosts {
		if drain := c.machines.Get(id).record.NextDrain(); drain != nil && drain.At.Add(-limit) >= c.now {
			at = min(at, drain.At.Add(-limit)+1)
		}
	}
	return at
}

// reviewHolds brings the holds of the pools where anything happened up to date. Reasons must be.
func (c *Cluster) reviewHolds() {
	for _, index := range c.agenda.pools {
		if h := c.pool(index).hold; h != nil {
			c.renewHold(index, h)
		}
		c.chooseHolder(index)
		if h := c.pool(index).hold; h != nil {
			c.holdsDue = min(c.holdsDue, c.patienceEnds(h), c.drainBars(h))
		}
	}
}

// lacksOnlyRoom returns the ask of a cohort whose first job may have a hold.
func (c *Cluster) lacksOnlyRoom(co *cohort) (ask, bool) {
	a := c.askOf(co)
	if co.verdict == nil || co.verdict.Code != HostsBusy || co.standing == nil || len(a.job.Processes) > 0 {
		return a, false
	}
	b := a.bill(co.standing.charge(&a))
	return a, c.overHeadroom(&a, &b, withHoldings).code == ""
}

// renewHold chooses the machines again if any that matter have changed.
func (c *Cluster) renewHold(pool int, h *hold) {
	a, ok := c.lacksOnlyRoom(c.cohort(c.jobs.Get(int64(h.Job)).Cohort))
	if !ok || a.job.ID != h.Job {
		c.setHold(pool, nil)
		return
	}
	changed := slices.DeleteFunc(slices.Clone(c.agenda.touched), func(id int64) bool {
		m := c.machines.Get(id)
		return m == nil || m.pool != pool || m.heldFor == 0 && m.gainedIn != c.passes
	})
	draining := func(id int64) bool { return c.machines.Get(id).record.NextDrain() != nil }
	if len(changed) == 0 && !c.agenda.shrank && !slices.ContainsFunc(h.hosts, draining) {
		return
	}
	// What has not changed was no better before, so it matters only if the held machines have got worse.
	fresh := c.planHold(&a, slices.Compact(slices.Sorted(slices.Values(append(changed, h.hosts...)))), h)
	if fresh == nil || fresh.worst.worseThan(h.worst) || fresh.driver.worseThan(h.driver) {
		fresh = c.planHold(&a, nil, h)
	}
	if fresh == nil || fresh.RoomAt != h.RoomAt || fresh.StartBy != h.StartBy || !slices.Equal(fresh.hosts, h.hosts) {
		c.setHold(pool, fresh)
	} else if fresh.worst != h.worst || fresh.driver != h.driver {
		c.editPool(pool).hold = fresh
	}
}

// chooseHolder gives the pool's hold to the first job in line that only lacks room, if that job has
// waited long enough. After a hold has run out of patience, the line is read from the next job on.
func (c *Cluster) chooseHolder(pool int) {
	if passed, ok := c.agenda.passedOver[pool]; ok && c.pool(pool).hold == nil {
		if h := c.firstHoldable(pool, cow.Key{A: passed.A, B: passed.B + 1}); h != nil {
			h.passedOver, h.passedOverAt = h.place, c.now
			c.beginHold(pool, h)
		}
	}
	if h := c.firstHoldable(pool, cow.First); h != nil {
		c.beginHold(pool, h)
	}
}

func (c *Cluster) beginHold(pool int, h *hold) {
	c.setHold(pool, h)
	c.agenda.holders = append(c.agenda.holders, h.Job)
}

// firstHoldable plans a hold for a job that is ahead of the present holder, if any is due one.
func (c *Cluster) firstHoldable(pool int, from cow.Key) *hold {
	p := c.pool(pool)
	for e := range p.busy.Search(from, cow.Any) {
		co := c.cohort(CohortID(e.ID))
		if co.noHoldEra == p.holdEra+1 {
			continue
		}
		a, ok := c.lacksOnlyRoom(co)
		place, ripe := linePlace(a.rules, a.job), a.job.QueuedAt.Add(a.rules.HoldAfter)
		switch h := p.hold; {
		case h != nil && !place.Less(h.place):
			return nil
		case !ok || h != nil && place.Less(h.passedOver) && ripe <= h.passedOverAt:
			continue
		case ripe > c.now:
			c.holdsDue = min(c.holdsDue, ripe)
			return nil
		}
		if h := c.planHold(&a, nil, nil); h != nil {
			return h
		}
		c.editCohort(co.id).noHoldEra = p.holdEra + 1
	}
	return nil
}

// Holds returns every hold, by nodepool.
func (c *Cluster) Holds() (holds []Hold) {
	for p := range c.pools.All() {
		if p.hold != nil {
			holds = append(holds, p.hold.Hold)
		}
	}
	return holds
}
