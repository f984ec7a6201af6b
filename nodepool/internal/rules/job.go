package rules

import (
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// The rules in this file look only at the job and its class.

func jobPaused(c *Case) *Reason {
	switch c.Shape.Paused {
	case model.PausedByOwner:
		return c.because("the job is paused, and class %s starts nothing more for it until it is resumed", c.Class.Name)
	case model.PausedByRestore:
		return c.because("the database was restored from a backup, and no agent can tell whether this job has run since, "+
			"so class %s starts nothing for it until its owner resumes it", c.Class.Name)
	}
	return nil
}

// throttled gives way to awaiting_preemption, as a reason, while some of the processes are only promised.
func throttled(c *Case) *Reason {
	if most := c.Shape.MaxRunning; most == 0 || c.Workers == 0 || c.Job.Workers() < most || !c.quiet && c.Job.In(model.Promised).Len() > 0 {
		return nil
	}
	return c.because("the job has its max_running of %s in class %s, and the rest start as those end", prose.Count(c.Shape.MaxRunning, "process"), c.Class.Name)
}

func classPaused(c *Case) *Reason {
	if !c.Class.Paused {
		return nil
	}
	return c.because("class %s is paused, and starts nothing until an admin unpauses it", c.Class.Name)
}

func awaitingPreemption(c *Case) *Reason {
	if c.Job.In(model.Promised).Len() == 0 {
		return nil
	}
	return says("room is kept for this job in class " + c.Class.Name + ", and it gets it when the preempted work there has stopped")
}

func rampingUp(c *Case) *Reason {
	job, class := c.Job, c.Class
	if job.Progress != nil && job.Progress.RetryAt != 0 {
		r := c.because("a process failed, and class %s starts no more for this job until %s", class.Name, job.Progress.RetryAt).with(Retrying)
		r.At = job.Progress.RetryAt
		return r
	}
	allowed, initialized := max(1, class.InitializationCap), job.Progress != nil && job.Progress.Initialized
	switch {
	case !class.Fair() || !class.ExpandByDoubling && (class.InitializationCap == 0 || initialized) || job.Workers() < allowed:
	case !initialized:
		return c.because("class %s gives a job at most %s until one reports that it has initialised", class.Name, prose.Count(allowed, "process"))
	case job.Workers() >= 2*job.Initialized():
		return c.because("class %s grows jobs by doubling: this one may have %s until more of them report that they have initialised",
			class.Name, prose.Count(max(allowed, 2*job.Initialized()), "process"))
	}
	return nil
}
