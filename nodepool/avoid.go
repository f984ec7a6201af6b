package nodepool

import (
	"maps"
	"slices"
)

// mostMisses is on how many machines a command is tried if it has been seen to start on none.
// A misspelt program should fail soon, and not after it has had a turn on every machine.
const mostMisses = 16

// Work returns the kind of work that a job's command is.
func (j *Job) Work() Work { return Work{j.User, j.Program()} }

// SetShuns replaces the work that is kept off a machine.
func (c *Cluster) SetShuns(name string, shuns []Shun) error {
	return c.amend(name, func(m *Machine) { m.Shuns = shuns })
}

func (c *Cluster) reshun(machine string, before, after []Shun) {
	if slices.Equal(before, after) {
		return
	}
	shunned := map[Work][]string{}
	maps.Copy(shunned, c.shunned)
	changed := map[Work]bool{}
	for _, shun := range before {
		changed[shun.Work] = true
		if shunned[shun.Work] = without(shunned[shun.Work], func(name string) bool { return name == machine }); shunned[shun.Work] == nil {
			delete(shunned, shun.Work)
		}
	}
	for _, shun := range after {
		changed[shun.Work], shunned[shun.Work] = true, distinct(append(slices.Clip(shunned[shun.Work]), machine))
	}
	c.shunned = shunned
	for co := range c.cohorts.All() {
		if co.command && changed[c.Job(co.first).Work()] {
			c.redirect(co.id)
		}
	}
}

// redirect has a cohort tried afresh, since the machines that it avoids may have changed.
func (c *Cluster) redirect(id CohortID) {
	co := c.stirCohort(id)
	co.standing, co.verdict = nil, co.verdict.outdated()
}

func (c *Cluster) mayAvoid(job *Job) bool {
	return job.Progress != nil && len(job.Progress.Misses) > 0 || len(c.shunned[job.Work()]) > 0
}

// steer keeps an ask off the machines where its work has failed, as far as others could ever hold it.
func (c *Cluster) steer(a *ask) {
	if !c.mayAvoid(a.job) {
		return
	}
	missed := a.job.missedByAll()
	for _, avoided := range [][]string{distinct(slices.Concat(missed, c.shunned[a.job.Work()])), missed} {
		if len(avoided) > 0 && c.avoid(a, avoided) {
			return
		}
	}
}

// avoid does nothing, and returns false, if the job could not start without those machines.
func (c *Cluster) avoid(a *ask, machines []string) bool {
	trial := *a
	trial.demand = new(*a.demand)
	if trial.avoided = machines; !c.fitsEmpty(trial.leastStart(), 0) {
		return false
	}
	*a = trial
	return true
}

// missedByAll returns the machines on which each process that the job still wants has failed, sorted.
func (j *Job) missedByAll() (machines []string) {
	if j.Progress == nil {
		return nil
	}
	wanted, _ := j.wants()
	indices := map[string]int{}
	for _, miss := range j.Progress.Misses {
		if miss.Index == EveryIndex {
			machines = append(machines, miss.Machine)
		} else if !j.holdsIndex(miss.Index) {
			if indices[miss.Machine]++; indices[miss.Machine] == wanted {
				machines = append(machines, miss.Machine)
			}
		}
	}
	return distinct(machines)
}

func (j *Job) holdsIndex(index int32) bool {
	return slices.ContainsFunc(j.Processes, func(p *Process) bool { return p.Index == index })
}

// indexFor returns the lowest free index of a fair-share job that has not failed on a machine, or else the lowest.
func (j *Job) indexFor(machine string) int32 {
	wanted, _ := j.wants()
	free := j.freeIndices(min(wanted, len(j.Progress.Misses)+1))
	lowest := free.next()
	for index, left := lowest, min(wanted, len(j.Progress.Misses)+1); left > 0; index, left = free.next(), left-1 {
		if !slices.Contains(j.Progress.Misses, Miss{index, machine}) {
			return index
		}
	}
	return lowest
}

func (j *Job) noteMiss(miss Miss) {
	if progress := j.editProgress(); !slices.Contains(progress.Misses, miss) {
		progress.Misses = append(slices.Clip(progress.Misses), miss)
	}
}

// mayStartElsewhere reports whether a command that could not start has machines left to try.
func (c *Cluster) mayStartElsewhere(job *Job, exit Exit) bool {
	var tried []string
	for _, miss := range job.Progress.Misses {
		if miss.Index == EveryIndex {
			tried = append(tried, miss.Machine)
		}
	}
	rules := c.rulesOf(job.account)
	a := &ask{demand: newDemand(job.Shape, true, rules), job: job, rules: rules, account: job.account}
	return (len(tried) < mostMisses || exit.RunsElsewhere) && c.avoid(a, distinct(tried))
}
