package nodepool

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// Exited records an agent's word that a process has gone. A repeat does nothing.
func (c *Cluster) Exited(id JobID, serial int32, exit Exit) {
	job, p, err := c.process(id, serial)
	if err != nil {
		c.exitedLate(id, serial, exit)
		return
	} else if job.Exec == nil {
		return
	}
	c.command()
	job = c.editJob(id)
	if exit.Kind == "" {
		if exit.Kind = ExitOwn; p.Phase == Stopping {
			exit.Kind = ExitInterrupted
		}
	}
	c.remove(job, p, exit)
}

// remove takes a command's process away, and decides what follows for its job.
func (c *Cluster) remove(job *Job, p *Process, exit Exit) {
	c.swap(job, p, nil)
	job.Ran = job.Ran || exit.Kind != ExitNotStarted && exit.Kind != ExitCannotStart
	text := exit.text(p.title())
	// A process that is part of a whole, and was stopped with no verdict, was stopped so that all can start again.
	restarting := p.Phase == Stopping && !p.preemptable && job.verdict() == nil
	switch {
	case job.State.Ended():
		c.amendLoss(job, p.Index, exit, text)
		return
	case exit.Succeeded():
		job.markDone(p.Index)
	case exit.Kind == ExitForgotten:
		c.doubt(job, p)
	case restarting:
	case exit.Kind == ExitLost, exit.Kind == ExitInterrupted && p.Phase == Active:
		if c.lose(job, p, text); job.State.Ended() {
			return
		}
	case job.verdict() != nil, exit.Kind == ExitInterrupted:
	case exit.Kind == ExitNotStarted:
		c.restartWith(job, p)
	default:
		c.fail(job, p, exit, text)
		return
	}
	c.carryOn(job, p.PreemptedBy, text)
}

func (e Exit) text(process string) string {
	switch {
	case e.Kind == ExitLost && e.Cause == "":
		return process + " was lost when the machine went down"
	case e.Kind == ExitForgotten:
		return process + " is known only from the backup: its agent has no record of it"
	case e.Cause != "":
		return process + ": " + e.Cause
	case e.Kind == ExitInterrupted:
		return fmt.Sprintf("%s was interrupted, and exited with code %d", process, e.Code)
	}
	return fmt.Sprintf("%s exited with code %d", process, e.Code)
}

// failure is the outcome of a job that an exit fails.
func (e Exit) failure(text string) Outcome {
	return Outcome{End: End(e.Kind), Cause: text, ExitCode: &e.Code}
}

// carryOn ends a live job if the process that has just gone was the last that mattered, and otherwise notes the exit.
func (c *Cluster) carryOn(job *Job, other JobID, text string) {
	switch verdict := job.verdict(); {
	case job.allDone():
		c.end(job, Outcome{End: EndCompleted, Cause: text, ExitCode: new(0)})
	case verdict != nil && len(job.Processes) == 0:
		c.note(job.ID, EventExited, other, text)
		c.end(job, *verdict)
	default:
		c.note(job.ID, EventExited, other, text)
		if job.Policy != config.FairShare && job.State == Running && len(job.Processes) == 0 {
			job.State, job.StartedAt = Deferred, 0
			c.note(job.ID, EventRequeued, 0, "it was requeued, and waits again")
		}
		c.settle(job)
	}
}

// windDown stops a job's processes, and leaves its outcome open until they have gone.
func (c *Cluster) windDown(job *Job, verdict Outcome) {
	job.editProgress().Verdict = &verdict
	c.note(job.ID, EventStopping, 0, verdict.Cause)
	c.stopAll(job)
	c.settle(job)
}

// restartWith stops the processes that cannot go on without one that must run again.
func (c *Cluster) restartWith(job *Job, p *Process) {
	if !p.preemptable {
		c.stopAll(job)
	}
}

// startOver forgets what an all-or-none job's last attempt achieved, as the next begins.
func (j *Job) startOver() {
	progress := j.editProgress()
	progress.Done, progress.Lost = nil, slices.Clone(progress.Lost)
	for i := range progress.Lost {
		progress.Lost[i].Superseded = true
	}
}

// fail follows a process's own failure.
func (c *Cluster) fail(job *Job, p *Process, exit Exit, text string) {
	if exit.Kind == ExitCannotStart {
		if job.noteMiss(Miss{EveryIndex, p.Machine}); c.mayStartElsewhere(job, exit) {
			c.restartWith(job, p)
			c.carryOn(job, 0, text+"; it goes to another machine")
			return
		}
	}
	switch {
	case p.preemptable:
		c.retry(job, p, exit, text)
	case job.Exec.Requeue && job.held > 0:
		// It may have failed for want of a peer whose machine is not yet known to be lost.
		c.windDown(job, exit.failure(text))
	default:
		c.end(job, exit.failure(text))
	}
}

// The wait before a failed process is retried doubles from firstBackoff to lastBackoff.
const (
	firstBackoff = quantity.Duration(time.Second)
	lastBackoff  = quantity.Duration(5 * time.Minute)
)

func (c *Cluster) retry(job *Job, p *Process, exit Exit, text string) {
	retries := 0
	if job.Progress != nil {
		for _, index := range job.Progress.Failures {
			retries += compareBools(index == p.Index, false)
		}
	}
	if allowed := c.rulesOf(job.account).MaxRetries; retries >= allowed {
		c.end(job, exit.failure(fmt.Sprintf("%s, with no retry left of the %d allowed", text, allowed)))
		return
	}
	wait := min(lastBackoff, firstBackoff<<min(retries, 16))
	job.noteMiss(Miss{p.Index, p.Machine})
	progress := job.Progress
	progress.Failures, progress.RetryAt = append(slices.Clip(progress.Failures), p.Index), max(progress.RetryAt, c.now.Add(wait))
	c.note(job.ID, EventExited, 0, text+"; it will be retried after "+wait.String())
	c.settle(job)
}
