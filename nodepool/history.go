package nodepool

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/berth/berth/nodepool/prose"
)

const startedOn = "started on "

// note adds an event. conclude fills in how the pass left the job.
func (c *Cluster) note(id JobID, kind EventKind, other JobID, text string) {
	c.changes.Events = append(c.changes.Events, Event{Job: id, At: c.now, Kind: kind, Other: other, Text: text})
}

// conclude settles what the pass has left open, and records what it decided.
func (c *Cluster) conclude() {
	c.noteEvictions()
	c.changes.Events = slices.Grow(c.changes.Events, len(c.agenda.jobs))
	for _, before := range c.agenda.jobs {
		c.concludeJob(c.editJob(before.id), before)
	}
	for _, h := range c.Holds() {
		if slices.Contains(c.agenda.holders, h.Job) {
			c.note(h.Job, EventHeld, 0, "machines are held for it: "+prose.List(h.Machines, "and"))
		}
	}
	for i := c.agenda.firstEvent; i < len(c.changes.Events); i++ {
		e := &c.changes.Events[i]
		job := c.jobs.Get(int64(e.Job))
		e.State, e.Cohort, e.Cause = job.State, job.Cohort, c.agenda.cause
	}
	for _, before := range c.agenda.jobs {
		if job := c.jobs.Get(int64(before.id)); job.Finished() {
			c.countJob(job, -1)
			c.jobs.Set(c.owner, int64(job.ID), nil)
		}
	}
	c.refreshAccounts()
	c.recordReasons()
}

func (c *Cluster) concludeJob(job *Job, before jobBefore) {
	if job.State == Running && job.held == 0 {
		job.State, job.StartedAt = Deferred, 0
		if c.setTimer(job); before.state == Running {
			c.note(job.ID, EventRequeued, 0, "it holds no process any more, and waits again")
		}
	}
	if job.Cohort != 0 && !job.waits() {
		c.leave(job)
	}
	var buffer [8]string
	hosts := buffer[:0]
	for _, p := range job.Processes {
		if p.Phase == Active && p.grantedIn == c.passes {
			hosts = append(hosts, p.Machine)
		}
	}
	switch granted := len(hosts); {
	case granted == 1 && len(job.Processes) == 1 && job.StartedAt == c.now:
		c.note(job.ID, EventStarted, 0, c.machines.Get(job.Processes[0].host).started)
	case granted == int(job.held) && granted > 0 && job.StartedAt == c.now:
		c.note(job.ID, EventStarted, 0, startedOn+hostList(hosts))
	case granted > 0:
		c.note(job.ID, EventGranted, 0, "got "+prose.Count(granted, "more process")+", on "+hostList(hosts))
	case job.Cohort != 0 && job.Cohort != before.cohort:
		c.note(job.ID, EventDeferred, 0, "")
	}
}

func hostList(hosts []string) string {
	if len(hosts) == 1 {
		return hosts[0]
	}
	return prose.List(distinct(hosts), "and")
}

// noteEvictions tells both sides, once for each pair of jobs.
func (c *Cluster) noteEvictions() {
	samePair := func(a, b *Process) int {
		return cmp.Or(cmp.Compare(a.PreemptedBy, b.PreemptedBy), cmp.Compare(a.Job, b.Job))
	}
	evictions := c.agenda.evictions
	slices.SortStableFunc(evictions, samePair)
	for len(evictions) > 0 {
		first := evictions[0]
		var hosts []string
		for len(evictions) > 0 && samePair(evictions[0], first) == 0 {
			hosts, evictions = append(hosts, evictions[0].Machine), evictions[1:]
		}
		what := prose.Count(len(hosts), "process") + " on " + hostList(hosts)
		c.note(first.Job, EventPreempted, first.PreemptedBy, fmt.Sprintf("job %d preempted %s, to be gone by %s", first.PreemptedBy, what, first.StopBy))
		c.note(first.PreemptedBy, EventPreempting, first.Job, fmt.Sprintf("preempted job %d's %s", first.Job, what))
	}
}

func (c *Cluster) recordReasons() {
	c.changes.Reasons = slices.Grow(c.changes.Reasons, len(c.agenda.judged))
	for _, id := range c.agenda.judged {
		if c.cohort(id) == nil {
			continue
		}
		co := c.editCohort(id)
		if co.prior == nil || co.prior.inherited || co.prior.Deferral != co.verdict.Deferral {
			c.changes.Reasons = append(c.changes.Reasons, ReasonChange{
				Cohort: id, At: c.now, Deferral: co.verdict.Deferral, Cause: c.agenda.cause,
				Class: co.shape.Class, User: co.shape.User, First: co.first, Jobs: co.size,
			})
		}
		co.prior = nil
	}
}

// title names a process in a job's history.
func (p *Process) title() string {
	if p.Index == DriverIndex {
		return "the driver on " + p.Machine
	}
	return "process " + strconv.Itoa(int(p.Index)) + " on " + p.Machine
}
