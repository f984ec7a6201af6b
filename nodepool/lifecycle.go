package nodepool

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// End releases a job (Succeeded) or cancels it. It does nothing if the job has already ended.
func (c *Cluster) End(id JobID, state State, cause string) {
	if _, err := c.liveJob(id); err == nil {
		c.command()
		c.end(c.editJob(id), state, cause, nil)
	}
}

func (c *Cluster) end(job *Job, state State, cause string, exitCode *int) {
	job.State, job.Outcome = state, &Outcome{At: c.now, Cause: cause, ExitCode: exitCode}
	c.editUser(c.accounts.Get(job.account).user).live--
	c.note(job.ID, EventEnded, 0, cause)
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
	case job.Exec == nil || p.Phase == Promised || c.machines.Get(p.host).record.Down:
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
	for _, p := range workers[:max(0, len(workers)-wanted)] {
		c.stop(job, p)
	}
}

// expire deals with whatever a job's timer was set for.
func (c *Cluster) expire(job *Job) {
	if job.State == Running && job.TimeLimit != 0 && job.StartedAt.Add(job.TimeLimit) <= c.now {
		c.end(job, Failed, "it reached its time limit of "+job.TimeLimit.String(), nil)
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
		job.markDone(p)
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

func (j *Job) markDone(p *Process) {
	progress := j.editProgress()
	i, _ := slices.BinarySearch(progress.Done, p.Index)
	progress.Done = slices.Concat(progress.Done[:i], []int32{p.Index}, progress.Done[i:])
	progress.Initialized = progress.Initialized || p.Index != DriverIndex
}

// finished reports whether nothing is left to do. Nothing waits for a plain allocation's driver.
func (j *Job) finished() bool {
	workers, driver := j.remaining()
	return workers == 0 && (!driver || j.Exec == nil)
}

// settleProgress settles a live job, or ends it if it has finished.
func (c *Cluster) settleProgress(job *Job) {
	if !job.finished() {
		c.settle(job)
	} else if job.Exec == nil {
		c.end(job, Succeeded, "all its processes were given back", nil)
	} else {
		c.end(job, Succeeded, "all its processes exited with code 0", new(0))
	}
}

// Exited records an agent's word that a process has gone. A repeat does nothing.
func (c *Cluster) Exited(id JobID, serial int32, exit Exit) {
	job, p, err := c.process(id, serial)
	if err != nil || job.Exec == nil {
		return
	}
	c.command()
	job = c.editJob(id)
	c.swap(job, p, nil)
	text := fmt.Sprintf("%s exited with code %d", p.title(), exit.Code)
	if exit.Cause != "" {
		text = p.title() + ": " + exit.Cause
	}
	clean := exit == Exit{}
	if clean && !job.State.Ended() {
		job.markDone(p)
	}
	switch {
	case job.State.Ended():
		c.note(id, EventExited, p.PreemptedBy, text)
		c.settle(job)
	case clean && job.finished():
		c.end(job, Succeeded, text, new(0))
	case clean || p.Phase == Stopping: // one that was told to stop has not failed
		c.note(id, EventExited, p.PreemptedBy, text)
		c.requeueIfEmpty(job)
		c.settle(job)
	case p.preemptable:
		c.retry(job, p, text, exit.Code)
	default:
		c.end(job, Failed, text, &exit.Code)
	}
}

// The wait before a failed process is retried doubles from firstBackoff to lastBackoff.
const (
	firstBackoff = quantity.Duration(time.Second)
	lastBackoff  = quantity.Duration(5 * time.Minute)
)

func (c *Cluster) retry(job *Job, p *Process, text string, code int) {
	retries := 0
	if job.Progress != nil {
		for _, index := range job.Progress.Failures {
			retries += compareBools(index == p.Index, false)
		}
	}
	if allowed := c.rulesOf(job.account).MaxRetries; retries >= allowed {
		c.end(job, Failed, fmt.Sprintf("%s, with no retry left of the %d allowed", text, allowed), &code)
		return
	}
	wait := min(lastBackoff, firstBackoff<<min(retries, 16))
	progress := job.editProgress()
	progress.Failures, progress.RetryAt = append(slices.Clip(progress.Failures), p.Index), max(progress.RetryAt, c.now.Add(wait))
	c.note(job.ID, EventExited, 0, text+"; it will be retried after "+wait.String())
	c.settle(job)
}

// requeueIfEmpty puts an all-or-none job whose processes have all gone back in line, in its old place.
func (c *Cluster) requeueIfEmpty(job *Job) {
	if job.Policy != config.FairShare && len(job.Processes) == 0 {
		job.State, job.StartedAt = Deferred, 0
		c.note(job.ID, EventRequeued, 0, "it was requeued, and waits again")
	}
}

// loseMachine deals with the work on a machine that has gone down. Plain non-preemptable allocations,
// reservations among them, stay: Berth runs nothing for them, so it has lost nothing.
func (c *Cluster) loseMachine(id int64) {
	for _, p := range slices.Clone(c.machines.Get(id).processes) {
		job, current, err := c.process(p.Job, p.Serial)
		if err != nil || current.Phase == Active && !p.preemptable && job.Exec == nil {
			continue
		}
		job = c.editJob(job.ID)
		c.swap(job, current, nil)
		text := p.title() + " was lost when the machine went down"
		if current.Phase == Active && !p.preemptable {
			if !job.Exec.Requeue {
				c.end(job, Failed, text, nil)
				continue
			}
			c.stopAll(job)
		}
		if c.note(job.ID, EventExited, 0, text); !job.State.Ended() {
			c.requeueIfEmpty(job)
		}
		c.settle(job)
	}
}

func wholeSeconds(d quantity.Duration) quantity.Duration {
	return quantity.Duration(time.Duration(d).Truncate(time.Second))
}
