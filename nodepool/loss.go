package nodepool

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
)

// lose follows the loss of a live job's process, with its machine or by that machine's shutdown.
func (c *Cluster) lose(job *Job, p *Process, text string) {
	switch verdict := job.verdict(); {
	case p.preemptable && verdict == nil:
	case job.Exec.Requeue:
		if verdict != nil {
			job.editProgress().Verdict = nil
		}
		c.stopAll(job)
	default:
		c.end(job, Outcome{End: EndMachineLost, Cause: text})
	}
}

// loseMachine deals with the work on a machine that has gone down. Plain non-preemptable allocations,
// reservations among them, stay: Berth runs nothing for them, so it has lost nothing.
func (c *Cluster) loseMachine(id int64) {
	for _, was := range slices.Clone(c.machines.Get(id).processes) {
		job, p, err := c.process(was.Job, was.Serial)
		if err != nil || p.Phase == Active && !p.preemptable && job.Exec == nil {
			continue
		}
		job, exit := c.editJob(job.ID), Exit{Kind: ExitLost}
		if job.Exec == nil {
			c.swap(job, p, nil)
			c.note(job.ID, EventExited, 0, exit.text(p.title()))
			c.settle(job)
			continue
		}
		progress := job.editProgress()
		progress.Lost = append(slices.Clip(progress.Lost), LostProcess{Serial: p.Serial, Index: p.Index, Machine: p.Machine, StartedAt: p.StartedAt})
		if p.Unconfirmed && !job.State.Ended() {
			c.swap(job, p, nil)
			c.doubt(job, p)
			c.carryOn(job, 0, p.title()+" is known only from the backup, and its agent has not been heard since")
			continue
		}
		c.remove(job, p, exit)
	}
}

// FindLost returns the job's lost process with that serial, or nil.
func (j *Job) FindLost(serial int32) *LostProcess {
	if j.Progress != nil {
		if i := slices.IndexFunc(j.Progress.Lost, func(p LostProcess) bool { return p.Serial == serial }); i >= 0 {
			return &j.Progress.Lost[i]
		}
	}
	return nil
}

// Reopen takes a finished job back until the next pass, so that Exited can be told of its lost processes.
// It does nothing if the job is still here, or its class has gone.
func (c *Cluster) Reopen(finished *Job) {
	rules := c.cfg.Class(finished.Class)
	if rules == nil || c.Job(finished.ID) != nil {
		return
	}
	c.command()
	job := *finished
	job.jobLinks = jobLinks{account: c.accountFor(rules, job.User)}
	c.jobs.Set(c.owner, int64(job.ID), &job)
	c.countJob(c.editJob(job.ID), 1)
}

// exitedLate takes the exit of a process that was lost with its machine, unless its work has been started again.
func (c *Cluster) exitedLate(id JobID, serial int32, exit Exit) {
	job := c.Job(id)
	if job == nil || job.FindLost(serial) == nil {
		return
	}
	c.command()
	job = c.editJob(id)
	lost := *job.FindLost(serial)
	job.editProgress().Lost = without(job.Progress.Lost, func(p LostProcess) bool { return p.Serial == serial })
	p := &Process{Index: lost.Index, Machine: lost.Machine}
	p.preemptable = job.Policy == config.FairShare && p.Index != DriverIndex
	exit.Kind = cmp.Or(exit.Kind, ExitOwn)
	text := exit.text(p.title()) + ", as its agent has reported late"
	if !job.State.Ended() && !lost.Superseded && (exit.Succeeded() || exit.Failed()) {
		c.withdraw(id)
	}
	_, done := slices.BinarySearch(job.Progress.Done, p.Index)
	switch {
	case lost.Superseded || done || job.holdsIndex(p.Index) || !exit.Succeeded() && !exit.Failed():
		c.note(id, EventExited, 0, text)
		c.settle(job)
	case job.State.Ended():
		c.amendLoss(job, p.Index, exit, text)
	case exit.Succeeded():
		job.markDone(p.Index)
		c.carryOn(job, 0, text)
	default:
		c.fail(job, p, exit, text)
	}
}

// amendLoss notes the exit of an ended job's process. Only a job that was given up with its machine can
// have its outcome corrected by one.
func (c *Cluster) amendLoss(job *Job, index int32, exit Exit, text string) {
	if job.Outcome.End == EndMachineLost {
		if exit.Succeeded() {
			job.markDone(index)
		}
		switch {
		case job.allDone():
			c.end(job, Outcome{End: EndCompleted, Cause: text, ExitCode: new(0)})
			return
		case exit.Failed() && job.Shape.Processes == 1 && job.Driver == nil: // with peers, the loss may be the cause
			c.end(job, exit.failure(text))
			return
		}
	}
	c.note(job.ID, EventExited, 0, text)
	c.settle(job)
}

// Restored marks what cannot be trusted in a cluster that has been loaded from a backup. Whatever was
// to start may have run since, or been cancelled; whatever was running may have ended.
func (c *Cluster) Restored(backedUp Time) {
	c.command()
	for _, live := range slices.Collect(c.jobs.All()) {
		if live.State.Ended() {
			continue
		}
		c.withdraw(live.ID)
		job := c.editJob(live.ID)
		c.note(job.ID, EventChanged, 0, "the database was restored from a backup of "+backedUp.String())
		if job.Exec != nil {
			for _, p := range slices.Clone(job.Processes) {
				c.revise(job, p, func(p *Process) { p.Unconfirmed = true })
			}
		}
		if job.waits() || job.stopping > 0 {
			c.pauseInDoubt(job)
		}
		c.settle(job)
	}
}

// Confirm records that an agent still has a process that was Unconfirmed.
func (c *Cluster) Confirm(id JobID, serial int32) {
	if _, p, err := c.process(id, serial); err == nil && p.Unconfirmed {
		c.command()
		job := c.editJob(id)
		c.revise(job, p, func(p *Process) { p.Unconfirmed = false })
		c.settle(job)
	}
}

// doubt follows the removal of a process whose fate nobody can tell.
func (c *Cluster) doubt(job *Job, p *Process) {
	if c.withdraw(job.ID); job.verdict() != nil {
		job.editProgress().Verdict = nil
	}
	if c.pauseInDoubt(job); p.Index == DriverIndex && job.Policy == config.FairShare {
		c.stopAll(job)
	}
}

func (c *Cluster) pauseInDoubt(job *Job) {
	if job.Cohort != 0 {
		c.leave(job)
	}
	job.Shape = new(*job.Shape)
	job.Paused = PausedByRestore
}
