package nodepool

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
)

// Submit accepts all the requests, in order, or none. Each must name its user.
func (c *Cluster) Submit(requests []Request) ([]JobID, error) {
	for i := range requests {
		if _, _, err := c.accept(&requests[i]); err != nil {
			err.Item = i
			return nil, err
		}
	}
	c.command()
	ids := make([]JobID, len(requests))
	for i := range requests {
		shape, rules, _ := c.accept(&requests[i])
		c.counters.Job++
		job := &Job{ID: c.counters.Job, Request: requests[i], State: Deferred, SubmittedAt: c.now, QueuedAt: c.now, Place: c.nextPlace()}
		job.Shape, job.owner, job.account = &shape, c.owner, c.accountFor(rules, shape.User)
		c.jobs.Set(c.owner, int64(job.ID), job)
		c.changes.Jobs = append(c.changes.Jobs, JobChange{After: job})
		c.countJob(c.editJob(job.ID), 1)
		c.enqueue(job)
		ids[i] = job.ID
	}
	return ids, nil
}

func (c *Cluster) liveJob(id JobID) (*Job, *Error) {
	job := c.jobs.Get(int64(id))
	switch {
	case job == nil && (id < 1 || id > c.counters.Job):
		return nil, refuse(NotFound, "", "there is no job %d", id)
	case job == nil || job.State.Ended():
		return nil, refuse(Conflict, "", "job %d has ended", id)
	}
	return job, nil
}

// Patch replaces a deferred job's request, or a running job's name, time limit, pause and, if it is
// elastic, numbers of processes. The request is the job's own with the changes made: a class, policy
// or time limit that came from the old class gives way to the new one's.
func (c *Cluster) Patch(id JobID, request Request) error {
	job, err := c.liveJob(id)
	if err != nil {
		return err
	}
	shape := *request.Shape
	request.Shape = &shape
	switch {
	case shape.User != job.User:
		return refuse(Invalid, "user", "cannot be changed; cancel the job and submit it again as that user")
	case shape.Class == job.Class && shape.Policy != job.Policy && shape.Policy != "":
		shape.Class = ""
	case shape.Class != job.Class && shape.Class != "" && shape.Policy == job.Policy:
		shape.Policy = ""
	}
	if shape.Class != job.Class && shape.TimeLimit == job.TimeLimit && shape.TimeLimit == c.rulesOf(job.account).MaxTime {
		shape.TimeLimit = 0
	}
	if shape.Paused != NotPaused && job.Paused != NotPaused {
		shape.Paused = job.Paused
	}
	if max(1, shape.Processes) < job.Shape.Processes && (job.Ran || job.Exec != nil && job.held > 0) {
		return refuse(Conflict, "processes", "cannot be lowered, since job %d's command has started and some of its work would never run; "+
			"to run fewer at once, set max_running on a FAIR_SHARE job", job.ID)
	}
	if job.State == Running {
		err = c.patchRunning(job, request)
	} else {
		err = c.patchDeferred(job, request)
	}
	if err != nil {
		return err
	}
	return nil
}

func (c *Cluster) patchDeferred(job *Job, request Request) *Error {
	shape, rules, err := c.accept(&request)
	if err != nil {
		return err
	}
	if p := job.Progress; p != nil && len(p.Done)+len(p.Failures)+len(p.Lost) > 0 && shape.Policy != job.Policy {
		return refuse(Conflict, "class", "job %d has already run in part, so it cannot move to a class of another policy", job.ID)
	}
	request.Shape = &shape
	changed := changedFields(&job.Request, &request)
	if len(changed) == 0 {
		return nil
	}
	c.command()
	job = c.editJob(job.ID)
	text := "changed " + prose.List(changed, "and")
	if job.Progress != nil && !reflect.DeepEqual(job.Exec, request.Exec) {
		job.editProgress().Misses = nil // it is other work now
	}
	if job.Progress == nil && bytes.Equal(shapeKey(nil, job.Shape, job.Program()), shapeKey(nil, &shape, request.Program())) {
		job.Name = request.Name
		job.SetExec(request.StatedExec())
		c.note(job.ID, EventChanged, 0, text)
		return nil
	}
	c.withdraw(job.ID)
	if shape.Class != job.Class || enlarges(newDemand(&shape, false, rules), c.cohort(job.Cohort).demand) {
		job.Place, job.QueuedAt, text = c.nextPlace(), c.now, text+", which sent it to the back of the line"
	}
	c.leave(job)
	c.countJob(job, -1)
	job.Request, job.account = request, c.accountFor(rules, shape.User)
	if !isFair(rules) {
		job.stake = nil
	}
	c.countJob(job, 1)
	c.note(job.ID, EventChanged, 0, text)
	c.settleProgress(job)
	return nil
}

// enlarges reports whether a demand asks for more than another in any way.
func enlarges(d, old *demand) bool {
	s, was := d.shape, old.shape
	_, _, volumesFit := pickVolumes(namedVolumes(was), s.Volumes)
	return s.Processes > was.Processes || !old.worker.size.covers(&d.worker.size) || len(s.Ports) > len(was.Ports) || !volumesFit ||
		was.TimeLimit != 0 && (s.TimeLimit == 0 || s.TimeLimit > was.TimeLimit) ||
		d.driver != nil && (old.driver == nil || !old.driver.size.covers(&d.driver.size))
}

func namedVolumes(s *Shape) (volumes []Volume) {
	for _, size := range s.Volumes {
		volumes = append(volumes, Volume{Size: size})
	}
	return volumes
}

// changedFields names what differs between two requests, as the API spells it.
func changedFields(a, b *Request) (names []string) {
	x, y := cmp.Or(a.StatedExec(), new(Exec)), cmp.Or(b.StatedExec(), new(Exec))
	sameDriver := (a.Driver == nil) == (b.Driver == nil) && (a.Driver == nil || slices.Equal(a.Driver.Resources, b.Driver.Resources))
	for _, field := range []struct {
		name string
		same bool
	}{
		{"name", a.Name == b.Name},
		{"class", a.Class == b.Class},
		{"processes", a.Processes == b.Processes},
		{"max_running", a.MaxRunning == b.MaxRunning},
		{"paused", a.Paused == b.Paused},
		{"resources", slices.Equal(a.Resources, b.Resources)},
		{"constraints", slices.EqualFunc(a.Constraints, b.Constraints, Constraint.equal)},
		{"machines", slices.Equal(a.Machines, b.Machines)},
		{"distinct_hosts", a.DistinctHosts == b.DistinctHosts},
		{"time_limit", a.TimeLimit == b.TimeLimit},
		{"ports", slices.Equal(a.Ports, b.Ports)},
		{"volumes", slices.Equal(a.Volumes, b.Volumes)},
		{"driver", sameDriver && slices.Equal(x.DriverCommand, y.DriverCommand)},
		{"command", slices.Equal(x.Command, y.Command)},
		{"env", len(x.Env)+len(y.Env) == 0 || reflect.DeepEqual(x.Env, y.Env)},
		{"workdir", x.Workdir == y.Workdir},
		{"umask", x.Umask == y.Umask},
		{"attached", x.Attached == y.Attached},
		{"requeue", x.Requeue == y.Requeue},
	} {
		if !field.same {
			names = append(names, field.name)
		}
	}
	return names
}

func (k Constraint) equal(other Constraint) bool {
	return k.Label == other.Label && k.Op == other.Op && slices.Equal(k.Values, other.Values)
}

func (c *Cluster) patchRunning(job *Job, request Request) *Error {
	rules, shape := c.rulesOf(job.account), request.Shape
	if shape.Class == "" && (shape.Policy == "" || shape.Policy == job.Policy) {
		shape.Class = job.Class
	}
	shape.Policy = job.Policy
	if shape.Processes == 0 {
		shape.Processes = 1
	}
	if shape.TimeLimit == 0 && job.TimeLimit != 0 {
		shape.TimeLimit = rules.MaxTime
	}
	changed := changedFields(&job.Request, &request)
	for _, field := range changed {
		var err *Error
		switch {
		case field == "name":
			err = checkText(field, request.Name, maxName)
		case field == "paused":
		case field == "max_running":
			err = checkMaxRunning(shape)
		case job.verdict() != nil:
			err = refuse(Conflict, field, "cannot be changed, since job %d is being stopped", job.ID)
		case field == "time_limit":
			err = firstError(checkTimeLimit(shape.TimeLimit, rules), c.checkExtension(job, shape))
		case field == "processes" && job.Policy == config.FairShare:
			err = firstError(checkProcesses(shape.Processes, rules), checkResources("resources", shape.Resources, shape.Processes))
		default:
			err = refuse(Conflict, field, "cannot be changed while job %d runs; only time_limit, name, paused and a FAIR_SHARE job's processes and max_running can", job.ID)
		}
		if err != nil {
			return err
		}
	}
	if len(changed) == 0 {
		return nil
	}
	c.command()
	job = c.editJob(job.ID)
	c.withdraw(job.ID)
	retimed := shape.TimeLimit != job.TimeLimit
	job.Name, job.Shape = request.Name, shape
	if job.Cohort != 0 {
		co := c.editCohort(job.Cohort)
		co.demand = newDemand(shape, job.Exec != nil, rules)
		co.verdict = co.verdict.outdated()
	}
	c.note(job.ID, EventChanged, 0, "changed "+prose.List(changed, "and"))
	if retimed {
		for _, p := range slices.Clone(job.Processes) {
			c.revise(job, p, func(*Process) {})
			m := c.editMachine(p.host)
			c.gain(m) // it may now be the best machine for a hold
			c.editPool(m.pool).holdEra++
		}
	}
	c.trim(job)
	c.settleProgress(job)
	return nil
}

// checkExtension refuses a longer time limit that would undo the terms on which the job was let in.
func (c *Cluster) checkExtension(job *Job, shape *Shape) *Error {
	rules := c.rulesOf(job.account)
	was, now := (&ask{demand: &demand{shape: job.Shape}, job: job}).deadline(), (&ask{demand: &demand{shape: shape}, job: job}).deadline()
	for _, p := range job.Processes {
		m := c.machines.Get(p.host)
		if drain := m.record.NextDrain(); drain != nil && !p.preemptable && drain.At > c.now && was <= drain.At && now > drain.At {
			return refuse(Conflict, "time_limit", "would run into the drain of %s planned for %s; use at most %s", p.Machine, drain.At, wholeSeconds(drain.At.Sub(job.StartedAt)))
		}
		if m.heldFor == 0 {
			continue
		}
		h := c.pool(m.pool).hold
		backfills := h.place.Less(linePlace(rules, job)) && was.Add(rules.PreemptGrace) <= h.RoomAt
		if backfills && now.Add(rules.PreemptGrace) > h.RoomAt {
			return refuse(Conflict, "time_limit", "would delay job %d, for which %s is held; use at most %s", h.Job, p.Machine, wholeSeconds(h.RoomAt.Sub(job.StartedAt)-rules.PreemptGrace))
		}
	}
	return nil
}
