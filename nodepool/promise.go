package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
)

// listPromises enters a job that has promises, with its need, in their index.
func (c *Cluster) listPromises(job *Job) {
	key := cow.Key{A: int64(job.ID)}
	if c.promises.Delete(c.owner, key); job.promised == 0 {
		return
	}
	need := flip(c.cohort(job.Cohort).probe)
	if job.startsWhole() && job.Driver != nil {
		need = boundless // its own promised room may be what it fits in
	}
	c.promises.Insert(c.owner, cow.Entry{Key: key, Trait: need, ID: key.A})
}

func (c *Cluster) promisedJobs() (ids []JobID) {
	for e := range c.promises.All() {
		ids = append(ids, JobID(e.ID))
	}
	return ids
}

// promisedGroups returns a job's Promised processes, in the groups that must start together.
func (j *Job) promisedGroups() [][]*Process {
	promised := slices.DeleteFunc(slices.Clone(j.Processes), func(p *Process) bool { return p.Phase != Promised })
	if j.startsWhole() {
		return [][]*Process{promised}
	}
	return slices.Collect(slices.Chunk(promised, 1))
}

// startsWhole reports whether all of the job's processes are promised and none may start alone.
func (j *Job) startsWhole() bool {
	return j.promised > 0 && (j.Policy != config.FairShare || j.hasDriver && j.driver == Promised)
}

// honourPromises starts the processes whose victims have gone.
func (c *Cluster) honourPromises() {
	vacated := c.agenda.vacated
	if c.agenda.vacated = nil; len(vacated) == 0 || c.promises.Empty() {
		return
	}
	slices.Sort(vacated)
	var ids []JobID
	if len(c.agenda.capped) > 0 {
		ids = c.promisedJobs() // a victim anywhere may have been what kept one over its class's limit
	}
	for _, id := range slices.Compact(vacated) {
		if m := c.machines.Get(id); m != nil {
			for _, p := range m.processes {
				if p.Phase == Promised {
					ids = append(ids, p.Job)
				}
			}
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		c.honour(id)
	}
}

func (c *Cluster) honour(id JobID) {
	for _, group := range c.jobs.Get(int64(id)).promisedGroups() {
		if slices.ContainsFunc(group, func(p *Process) bool { return !c.cleared(p) }) || !c.limitAllows(group) {
			continue
		}
		job := c.editJob(id)
		a := c.askOf(c.cohort(job.Cohort))
		// Victims that were slow to go may have left too little time before a planned drain.
		if slices.ContainsFunc(group, func(p *Process) bool { return !p.preemptable && runsIntoDrain(c.machines.Get(p.host), &a, &need{}) }) {
			c.withdraw(id)
			return
		}
		c.begin(job)
		for _, p := range group {
			i, _ := job.find(p.Serial)
			c.revise(job, job.Processes[i], func(p *Process) { p.Phase, p.StartedAt, p.grantedIn = Active, c.now, c.passes })
		}
		c.settle(job)
	}
}

// cleared reports whether a promised process's room is free, beside that of earlier promises.
func (c *Cluster) cleared(p *Process) bool {
	m := c.machines.Get(p.host)
	if m.stopping == 0 {
		return true
	}
	if p.Whole || !m.spare.covers(p.occupies) {
		return false
	}
	room := m.spare
	for _, other := range m.processes {
		switch {
		case other.Phase == Promised && promisedNoLater(other, p):
			room.add(other.occupies, -1)
		case other.Phase == Stopping && (overlap(other.Ports, p.Ports) || shareVolume(other.Volumes, p.Volumes)):
			return false
		}
	}
	return !room.negative()
}

func promisedNoLater(a, b *Process) bool {
	if a.StartedAt != b.StartedAt {
		return a.StartedAt < b.StartedAt
	}
	return a.Job < b.Job || a.Job == b.Job && a.Serial <= b.Serial
}

func overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

// shareVolume goes by name, since a volume may be given another size while it is held.
func shareVolume(a, b []Volume) bool {
	return slices.ContainsFunc(a, func(v Volume) bool {
		return slices.ContainsFunc(b, func(other Volume) bool { return other.Name == v.Name })
	})
}

// limitAllows reports whether victims of the same class have left room under its limit.
func (c *Cluster) limitAllows(group []*Process) bool {
	rules := c.rulesOf(group[0].account)
	var total vec
	for _, p := range group {
		total.add(p.charge, 1)
	}
	fit, _ := shrink(1, &total, rules.Limit, &c.class(rules.Index).held)
	return fit > 0
}

// withdraw drops a job's promises. It is how any change that could void one is dealt with: the next
// pass promises the same room again, at no cost in victims, if the job is still due it.
func (c *Cluster) withdraw(id JobID) {
	if c.jobs.Get(int64(id)).promised == 0 {
		return
	}
	job := c.editJob(id)
	for _, p := range slices.Backward(slices.Clone(job.Processes)) {
		if p.Phase == Promised {
			c.swap(job, p, nil)
		}
	}
	c.settle(job)
}

// hastenPromises starts in free room the jobs that need no longer wait for their victims. It
// reports whether the pass has more to do.
func (c *Cluster) hastenPromises() bool {
	if c.promises.Empty() {
		return false
	}
	room := c.mostRoom(c.agenda.everGained, nowView, nil)
	if c.agenda.opened {
		room = boundless
	}
	var ids []JobID
	for e := range c.promises.Search(cow.First, flip(room)) {
		ids = append(ids, JobID(e.ID))
	}
	for _, before := range c.agenda.jobs {
		if c.jobs.Get(int64(before.id)).promised > 0 {
			ids = append(ids, before.id)
		}
	}
	slices.Sort(ids)
	started := false
	for _, id := range slices.Compact(ids) {
		for c.hasten(id) {
			started = true
		}
	}
	return started
}

func (c *Cluster) hasten(id JobID) bool {
	job := c.jobs.Get(int64(id))
	if job.promised == 0 || job.Progress != nil && job.Progress.RetryAt > c.now {
		return false
	}
	a := c.askOf(c.cohort(job.Cohort))
	a.workers, a.withDriver = 1, false
	someRoom := func() bool {
		seats, ok := c.place(&a, nowView, drainFence|holdFence, c.agenda.seats[:0])
		if ok {
			c.agenda.seats = seats
		}
		return ok
	}
	whole := job.startsWhole()
	if !someRoom() && (!whole || a.driver == nil) {
		return false
	}
	groups := job.promisedGroups()
	group := groups[len(groups)-1]
	if !c.limitAllows(group) || !whole && a.worker.variable() && len(a.rules.Limit) > 0 {
		return false
	}
	job = c.relink(id) // it is not a change to the job unless it starts
	for _, p := range slices.Backward(group) {
		c.swap(job, p, nil)
	}
	if a = c.askOf(c.cohort(job.Cohort)); c.startInFreeRoom(&a) {
		return true
	}
	for _, p := range group {
		c.swap(job, nil, p)
	}
	return false
}
