package nodepool

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
)

// jobLinks is what the scheduler derives for a job.
type jobLinks struct {
	owner          *cow.Owner
	account        int64
	previous, next JobID // in its cohort; previous means nothing in the first
	nextPlace      int64
	timer          Time   // its entry in jobTimers; 0 if none
	stake          *stake // nil unless it is FAIR_SHARE and has had a process
	notedIn        int64  // the last pass whose agenda listed it

	held        int32 // processes that are Active or Stopping, the driver included
	promised    int32
	stopping    int32
	initialized int32 // Active workers that have said so
	driver      Phase // meaningful if hasDriver
	hasDriver   bool
	changed     bool // since the last commit, in something that is stored
}

// stake is a fair-share job's part in the sharing.
type stake struct {
	later   vec
	key     cow.Key // in its account's holders
	lost    int     // processes lost to fair share since the input of era lostIn
	lostIn  int64
	pools   uint64 // the tags of the pools where it has had workers
	indices int32  // above every index that it holds or has done
}

// relink returns the job for a change to its links alone.
func (c *Cluster) relink(id JobID) *Job {
	job := c.jobs.Get(int64(id))
	if job.owner == c.owner {
		return job
	}
	clone := *job
	clone.owner, clone.changed, clone.Processes = c.owner, false, slices.Clone(job.Processes)
	if job.stake != nil {
		clone.stake = new(*job.stake)
	}
	c.jobs.Set(c.owner, int64(id), &clone)
	c.changes.Jobs = append(c.changes.Jobs, JobChange{Before: job, After: &clone})
	return &clone
}

func (c *Cluster) editJob(id JobID) *Job {
	job := c.relink(id)
	job.changed = true
	if job.notedIn != c.passes {
		job.notedIn = c.passes
		c.agenda.jobs = append(c.agenda.jobs, jobBefore{id, job.State, job.Cohort})
	}
	return job
}

func (j *Job) tally(p *Process, sign int64) {
	if p.Phase == Promised {
		j.promised += int32(sign)
	} else {
		j.held += int32(sign)
	}
	if p.Phase == Stopping {
		j.stopping += int32(sign)
	}
	if p.Index == DriverIndex {
		j.hasDriver, j.driver = sign > 0, p.Phase
	} else if p.Initialized && p.Phase == Active {
		j.initialized += int32(sign)
	}
	if j.Policy == config.FairShare {
		if j.stake == nil {
			j.stake = new(stake)
		}
		j.stake.indices = max(j.stake.indices, p.Index+1)
	}
}

func (j *Job) find(serial int32) (int, bool) {
	return slices.BinarySearchFunc(j.Processes, serial, func(p *Process, serial int32) int { return cmp.Compare(p.Serial, serial) })
}

// workers returns how many workers the job has, in any phase.
func (j *Job) workers() int {
	if j.hasDriver {
		return len(j.Processes) - 1
	}
	return len(j.Processes)
}

// remaining returns what is still to run: how many workers, and whether a driver. A job that starts
// all at once also starts again all at once, whatever some of its processes have done.
func (j *Job) remaining() (workers int, driver bool) {
	if j.Policy != config.FairShare {
		return j.Shape.Processes, j.Driver != nil
	}
	return j.undone()
}

// undone returns the workers that are not done, and whether a driver is not done.
func (j *Job) undone() (workers int, driver bool) {
	workers, driver = j.Shape.Processes, j.Driver != nil
	if j.Progress != nil {
		done := j.Progress.Done
		if len(done) > 0 && done[0] == DriverIndex {
			done, driver = done[1:], false
		}
		workers = max(0, workers-len(done))
	}
	return workers, driver
}

// verdict returns Progress.Verdict.
func (j *Job) verdict() *Outcome {
	if j.Progress == nil {
		return nil
	}
	return j.Progress.Verdict
}

// wants returns what the job could be granted next: what it neither holds nor has been promised.
// A job that must start over as a whole wants nothing until the last of its old processes has gone.
func (j *Job) wants() (workers int, driver bool) {
	workers, driver = j.remaining()
	allOrNone := j.Policy != config.FairShare || driver && (!j.hasDriver || j.driver != Active)
	if j.State.Ended() || j.verdict() != nil || allOrNone && len(j.Processes) > 0 {
		return 0, false
	}
	return max(0, workers-j.workers()), driver && !j.hasDriver
}

func (j *Job) grantable() bool {
	workers, driver := j.wants()
	return workers > 0 || driver
}

// waits reports whether the job must have a deferral.
func (j *Job) waits() bool { return j.promised > 0 || j.grantable() }

// indexSupply gives out the lowest worker indices that are neither held nor done.
type indexSupply struct {
	gaps []int32
	from int32
}

func (s *indexSupply) next() (index int32) {
	if len(s.gaps) > 0 {
		index, s.gaps = s.gaps[0], s.gaps[1:]
		return index
	}
	s.from++
	return s.from - 1
}

func (j *Job) freeIndices(count int) (supply indexSupply) {
	if j.Progress == nil || len(j.Progress.Done) == 0 || j.Policy != config.FairShare {
		if j.workers() == 0 || int(j.stake.indices) == j.workers() {
			return indexSupply{from: int32(j.workers())}
		}
	}
	var used []int32
	if j.Progress != nil {
		used = slices.Clone(j.Progress.Done)
	}
	for _, p := range j.Processes {
		used = append(used, p.Index)
	}
	// At most len(used) of the first len(used)+count indices are taken.
	taken := make([]bool, len(used)+count)
	for _, index := range used {
		if index >= 0 && int(index) < len(taken) {
			taken[index] = true
		}
	}
	for index := int32(0); len(supply.gaps) < count; index++ {
		if !taken[index] {
			supply.gaps = append(supply.gaps, index)
		}
	}
	return supply
}

// settle brings the indexes into line with an edited job.
func (c *Cluster) settle(job *Job) {
	c.setTimer(job)
	if job.stake != nil {
		c.listHolder(job)
	}
	c.enqueue(job)
	c.listPromises(job)
}

// setTimer finds the next time at which the job changes by itself.
func (c *Cluster) setTimer(job *Job) {
	due := never
	if job.State == Running && job.TimeLimit != 0 && job.StartedAt != 0 && job.verdict() == nil {
		due = job.StartedAt.Add(job.TimeLimit)
	}
	if job.Progress != nil && job.Progress.RetryAt > c.now && !job.State.Ended() {
		due = min(due, job.Progress.RetryAt)
	}
	if job.Exec == nil && job.Policy == config.FairShare && job.stopping > 0 {
		for _, p := range job.Processes {
			if p.Phase == Stopping {
				due = min(due, p.StopBy)
			}
		}
	}
	if due == never {
		due = 0
	}
	if due == job.timer {
		return
	}
	if job.timer != 0 {
		c.jobTimers.Delete(c.owner, timerKey(job.timer, int64(job.ID)))
	}
	if job.timer = due; due != 0 {
		c.jobTimers.Insert(c.owner, timer(due, int64(job.ID)))
	}
}
