package rules

import (
	"cmp"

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

// promised reports whether a rule must give way to awaiting_preemption. It does as a reason, but not as a gate.
func (c *Case) promised() bool { return !c.quiet && c.Job.In(model.Promised).Len() > 0 }

// subject names what the step is for.
func (c *Case) subject() string {
	if c.Next.IsTask() && c.Next.Position != model.None {
		return c.Next.Subject()
	}
	return "the job"
}

var triggerWords = map[model.Trigger]string{
	model.OnSuccess: "succeed", model.OnFailure: "fail", model.OnEnd: "end", model.OnStart: "start", model.OnReady: "be ready", model.OnEach: "succeed, task by task",
}

func dependencyFailed(c *Case) *Reason {
	d := c.Job.Awaits()
	if !d.Broken || c.promised() {
		return nil
	}
	how := "has ended without succeeding"
	switch d.On {
	case model.OnFailure:
		how = "has succeeded"
	case model.OnReady:
		how = "has ended"
	case model.OnStart:
		how = "has ended without starting"
	default:
	}
	return c.because("the job waits in class %s for job %d to %s, but that %s", c.Class.Name, d.Job, triggerWords[d.On], how).on(d.Job)
}

func awaitingDependency(c *Case) *Reason {
	d := c.Job.Awaits()
	if d.Job == 0 || d.Broken || c.promised() {
		return nil
	}
	return c.because("the job waits in class %s for job %d to %s", c.Class.Name, d.Job, triggerWords[d.On]).on(d.Job)
}

func notBefore(c *Case) *Reason {
	if c.Shape.NotBefore <= c.Now {
		return nil
	}
	c.Watch.NotAfter(c.Shape.NotBefore)
	return c.because("the job is not to start in class %s before %s", c.Class.Name, c.Shape.NotBefore)
}

func throttled(c *Case) *Reason {
	most, running, noun := c.Shape.MaxRunning, c.Next.Workers(), "process"
	if c.Job.IsArray() {
		if most, running, noun = cmp.Or(most, model.MaxTasks), c.Job.RunningTasks(), "task"; c.Next.Running() {
			return nil
		} else if bound := max(1, model.MaxProcesses/c.Shape.Processes); bound < most && running >= bound && !c.promised() {
			return c.because("the job has %s running in class %s, which is the most that one job may, and the rest start as those end", prose.Count(bound, noun), c.Class.Name)
		}
	}
	if most == 0 || c.Workers == 0 && !c.Job.IsArray() || running < most || c.promised() {
		return nil
	}
	return c.because("the job has its max_running of %s in class %s, and the rest start as those end", prose.Count(most, noun), c.Class.Name)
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
	job, class := c.Next, c.Class
	if until := job.RestsUntil(); until != 0 && job.IsService() {
		return backingOff(c, until)
	} else if until != 0 {
		failed := c.subject()
		if job.Elastic() {
			failed = "what " + failed + " has left to run"
		}
		r := c.because("%s has failed, and class %s retries it from %s", failed, class.Name, until).with(Retrying)
		r.At = until
		return r
	}
	allowed, initialized := max(1, class.InitializationCap), job.Past().Initialized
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
