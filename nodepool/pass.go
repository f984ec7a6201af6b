package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// Pass starts every job that can start, preempts and holds where the rules allow, and gives every
// job that still waits its reason. A pass with nothing new and nothing due does no work.
func (c *Cluster) Pass() {
	c.fireTimers()
	if !c.agenda.stirred && c.now < c.holdsDue {
		c.agenda.cause = ""
		return
	}
	c.reassess()
	if c.now >= c.holdsDue {
		c.reviewDueHolds()
	}
	c.serve()
	for {
		for c.hastenPromises() || c.reprieve() {
			c.serve()
		}
		gains := c.agenda.gains
		c.label()
		if c.reviewHolds(); c.agenda.gains == gains {
			break
		}
		c.serve()
	}
	c.creditEvictions()
	c.conclude()
	c.passes, c.rounds, c.since = c.passes+1, c.rounds+1, c.rounds+1
	c.agenda = agenda{firstEvent: len(c.changes.Events)}
}

// serve goes through the priorities until a round changes nothing that another could use.
func (c *Cluster) serve() {
	for {
		c.honourPromises()
		gains, moves := c.agenda.gains, c.agenda.moves
		if c.rounds++; !slices.ContainsFunc(c.levels, func(l level) bool { return !c.serveLevel(l) }) {
			c.finishRound()
		}
		// A grant alters who may preempt whom, but only among fair-share work.
		if c.agenda.gains == gains && (c.agenda.moves == moves || !c.agenda.shifted) {
			return
		}
	}
}

func (c *Cluster) fireTimers() {
	due := func(timers cow.Index) int64 {
		if e := timers.Find(cow.First, cow.Any); e != nil && Time(e.Key.A) <= c.now {
			c.agenda.stirred = true
			return e.ID
		}
		return 0
	}
	for id := due(c.drainTimers); id != 0; id = due(c.drainTimers) {
		record := *c.machines.Get(id).record
		record.Drains = without(record.Drains, func(d Drain) bool { return d.Until != 0 && d.Until <= c.now })
		c.setRecord(id, &record)
	}
	for id := due(c.jobTimers); id != 0; id = due(c.jobTimers) {
		c.expire(c.editJob(JobID(id)))
	}
}

// NextDue returns a time before which a pass with no command changes nothing; 0 if it never would.
func (c *Cluster) NextDue() Time {
	due := c.holdsDue
	for _, timers := range []cow.Index{c.jobTimers, c.drainTimers} {
		if e := timers.Find(cow.First, cow.Any); e != nil {
			due = min(due, Time(e.Key.A))
		}
	}
	if due == never {
		return 0
	}
	return due
}
