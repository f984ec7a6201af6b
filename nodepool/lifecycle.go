package nodepool

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/quantity"
)

// End releases a job or cancels it, for someone. It does nothing if the job has already ended.
// A command that is released has not run to its end, so it is cancelled.
func (c *Cluster) End(id JobID, how End, by string) {
	job, err := c.liveJob(id)
	if err != nil {
		return
	}
	outcome := Outcome{End: how, Cause: string(how) + " by " + by}
	if job.Exec != nil && how == EndReleased {
		outcome = Outcome{End: EndCancelled, Cause: outcome.Cause + " before its command had finished"}
	}
	c.command()
	c.end(c.editJob(id), outcome)
}

func (c *Cluster) end(job *Job, outcome Outcome) {
	outcome.At = c.now
	outcome.Each, outcome.ShareOrder = c.Effective(job)
	job.State, job.Outcome = outcome.End.State(), &outcome
	c.note(job.ID, EventEnded, 0, outcome.Cause)
	c.stopAll(job)
	c.settle(job)
}

func (c *Cluster) stopAll(job *Job) {
	for _, p := range slices.Backward(slices.Clone(job.Processes)) {
		c.stop(job, p)
	}
}

// stop frees a plain allocation at once. A command stays charged until its agent says that it has gone.
func (c *Cluster) stop(job *Job, p *Process) {
	switch {
	case job.Exec == nil || p.Phase == Promised:
		c.swap(job, p, nil)
	case p.Phase == Active:
		c.revise(job, p, func(p *Process) { p.Phase, p.StopBy = Stopping, c.now.Add(c.rulesOf(p.account).PreemptGrace) })
	}
}

// trim stops the highest-numbered workers of a job that has more than it now wants.
func (c *Cluster) trim(job *Job) {
	workers := slices.DeleteFunc(slices.Clone(job.Processes), func(p *Process) bool { return p.Index == DriverIndex || p.Phase != Active })
	slices.SortFunc(workers, func(a, b *Process) int { return cmp.Compare(b.Index, a.Index) })
	wanted, _ := job.remaining()
	if job.MaxRunning > 0 {
		wanted = min(wanted, job.MaxRunning)
	}
	for _, p := range workers[:max(0, len(workers)-wanted)] {
		c.stop(job, p)
	}
}

// expire deals with whatever a job's timer was set for.
func (c *Cluster) expire(job *Job) {
	if job.State == Running && job.TimeLimit != 0 && job.StartedAt.Add(job.TimeLimit) <= c.now {
		outcome := Outcome{End: EndTimeLimit, Cause: "it reached its time limit of " + job.TimeLimit.String()}
		if job.Exec == nil || job.held == 0 {
			c.end(job, outcome)
		} else {
			c.windDown(job, outcome) // it may have finished in time, with its exits still on their way
		}
		return
	}
	for _, p := range slices.Backward(slices.Clone(job.Processes)) {
		if job.Exec == nil && p.Phase == Stopping && p.StopBy <= c.now {
			c.swap(job, p, nil)
			c.note(job.ID, EventExited, p.PreemptedBy, p.title()+" was taken back")
		}
	}
	c.settle(job)
}

func (c *Cluster) process(id JobID, serial int32) (*Job, *Process, *Error) {
	if job := c.jobs.Get(int64(id)); job != nil {
		if i, ok := job.find(serial); ok && job.Processes[i].Phase != Promised {
			return job, job.Processes[i], nil
		}
	}
	return nil, nil, refuse(NotFound, "", "job %d does not hold a process with serial %d", id, serial)
}

// GiveBack returns one worker of a fair-share plain allocation. One that is being preempted goes
// early and is wanted again; any other counts as done.
func (c *Cluster) GiveBack(id JobID, serial int32) error {
	job, p, err := c.process(id, serial)
	switch {
	case err != nil:
		return err
	case job.Exec != nil:
		return refuse(Conflict, "", "job %d runs a command, whose processes give their room back by exiting", id)
	case !p.preemptable:
		return refuse(Conflict, "", "only a FAIR_SHARE job's workers can be given back one by one; release job %d instead", id)
	}
	c.command()
	job = c.editJob(id)
	if c.swap(job, p, nil); p.Phase == Active {
		job.markDone(p.Index)
	}
	c.note(id, EventExited, p.PreemptedBy, p.title()+" was given back")
	c.settleProgress(job)
	return nil
}

// Initialized records that a process is ready for work, which may let its job grow.
func (c *Cluster) Initialized(id JobID, serial int32) error {
	_, p, err := c.process(id, serial)
	if err != nil {
		return err
	}
	if !p.Initialized {
		c.command()
		job := c.editJob(id)
		if c.revise(job, p, func(p *Process) { p.Initialized = true }); p.Index != DriverIndex {
			job.editProgress().Initialized = true
		}
		c.settle(job)
	}
	return nil
}

// editProgress returns a copy to change. Its slices are still shared.
func (j *Job) editProgress() *Progress {
	j.Progress = new(*cmp.Or(j.Progress, new(Progress)))
	return j.Progress
}

func (j *Job) markDone(index int32) {
	progress := j.editProgress()
	if i, done := slices.BinarySearch(progress.Done, index); !done {
		progress.Done = slices.Concat(progress.Done[:i], []int32{index}, progress.Done[i:])
	}
	progress.Misses = without(progress.Misses, func(m Miss) bool { return m.Index == index })
	progress.Initialized = progress.Initialized || index != DriverIndex
}

// allDone reports whether nothing is left to do. Nothing waits for a plain allocation's driver.
func (j *Job) allDone() bool {
	workers, driver := j.undone()
	return workers == 0 && (!driver || j.Exec == nil)
}

// settleProgress settles a live job, or ends it if it has finished.
func (c *Cluster) settleProgress(job *Job) {
	if !job.allDone() {
		c.settle(job)
	} else if job.Exec == nil {
		c.end(job, Outcome{End: EndReleased, Cause: "all its processes were given back"})
	} else {
		c.end(job, Outcome{End: EndCompleted, Cause: "all its processes exited with code 0", ExitCode: new(0)})
	}
}

func wholeSeconds(d quantity.Duration) quantity.Duration {
	return quantity.Duration(time.Duration(d).Truncate(time.Second))
}
