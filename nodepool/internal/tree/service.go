package tree

import (
	"cmp"
	"iter"
	"slices"

	"github.com/berth/berth/nodepool/internal/accept"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/model"
)

// A service is a job whose processes start one by one, as model.Job.Step says, and never end it. This file has what
// follows from the rest of its life: which of its processes must go, and how a patch begins an update.

// directory is the live services.
type directory struct {
	byName cow.Hash[model.JobID]
	names  cow.Sorted[string] // by job
}

// Service returns the live service of a name, or nil.
func (s *State) Service(name string) *model.Job {
	id, _ := s.services.byName.Get(name)
	return s.jobs.Get(int64(id))
}

// Services yields the live services whose jobs' ids are above after, rising.
func (s *State) Services(after model.JobID) iter.Seq[*model.Job] {
	return func(yield func(*model.Job) bool) {
		for id := range s.services.names.From(int64(after) + 1) {
			if !yield(s.jobs.Get(id)) {
				return
			}
		}
	}
}

// listService enters a live job in the directory, or takes it out, if it is a service.
func (s *State) listService(job *model.Job, in bool) {
	if d := &s.services; job.IsService() && in {
		d.byName.Set(s.owner, job.Name, job.ID)
		d.names.Set(s.owner, int64(job.ID), job.Name)
	} else if job.IsService() {
		d.byName.Delete(s.owner, job.Name)
		d.names.Delete(s.owner, int64(job.ID))
	}
}

// checkName refuses a service the name of a live one other than itself.
func (s *State) checkName(r *model.Request, own model.JobID) *model.Error {
	if !r.IsService() {
		return nil
	} else if other := s.Service(r.Name); other != nil && other.ID != own {
		return model.Refuse(model.Conflict, "name", "%s is the name of a live service, job %d of %s: choose another, or patch that one", r.Name, other.ID, other.User)
	} else if other == nil && slices.ContainsFunc(s.arrivals, func(a arrival) bool { return a.services[r.Name] }) {
		return model.Refuse(model.Conflict, "name", "%s is the name of a service in a batch that has just been accepted: choose another", r.Name)
	}
	return nil
}

// checkNames is checkName for a batch.
func (s *State) checkNames(requests []model.Request) (err *model.Error) {
	var seen map[string]bool
	for i := range requests {
		r := &requests[i]
		if !r.IsService() {
			continue
		} else if err = s.checkName(r, 0); seen[r.Name] {
			err = model.Refuse(model.Invalid, "name", "%s names two services of this batch: give each its own", r.Name)
		}
		if err != nil {
			err.Item = i
			return err
		} else if seen == nil {
			seen = map[string]bool{}
		}
		seen[r.Name] = true
	}
	return nil
}

// demandOf works out the demand of a job's next step, which for a service may be a process of its earlier version.
func (s *State) demandOf(job *model.Job) *place.Demand {
	r := &job.Request
	if job.Roster().Stable != nil {
		r = job.RequestOf(job.Step().Version)
	}
	d := place.NewDemand(r.Shape, job.Program(), s.rulesOf(job))
	d.Shape = job.Shape
	return d
}

// tend sees off the processes that an edited service no longer needs, and ends its update once that is done.
// It changes nothing the second time.
func (s *State) tend(job *model.Job) {
	if job.State.Ended() {
		return
	}
	roster, kept := job.Roster(), make([]*model.Process, job.Processes)
	for _, p := range job.List(model.Active, model.Promised) {
		switch {
		case p.Leaving():
		case int(p.Index) >= job.Processes:
			s.retire(job, p)
		case !p.Initialized && p.Version != roster.Version && (roster.Stable == nil || p.Version != roster.Stable.Number):
			s.retire(job, p) // its request is no longer kept, and its agent may not have had it yet
		case kept[p.Index] == nil:
			kept[p.Index] = p
		case !job.Outgoing(kept[p.Index]) || !p.Initialized && job.Outgoing(p):
			s.retire(job, p) // the update or the move has been called off, or has overtaken it
		case p.Initialized:
			s.retire(job, kept[p.Index])
			kept[p.Index] = p
		}
	}
	if p := job.StopsFirst(); p != nil {
		s.retire(job, p)
	}
	if roster.Stable != nil && job.Ready() && !slices.ContainsFunc(job.List(), func(p *model.Process) bool { return p.Version != roster.Version }) {
		roster = job.EditRoster()
		roster.Stable, roster.Halted = nil, nil
		s.note(job.ID, model.EventChanged, 0, "its update is complete")
	}
	if co := s.line.Get(job.Cohort); co == nil && job.Serials > 0 && job.Waits() {
		job.QueuedAt = s.now
	} else if d := s.demandOf(job); co != nil && !d.Equal(co.Demand) {
		s.setHold(job.ID, nil)
		s.line.Redemand(co.ID, d)
	} else if co != nil && co.Shape != job.Shape {
		s.line.Redemand(co.ID, d)
	}
}

// retire takes a process out of the endpoints. One that clients may know of serves on until they have learnt.
func (s *State) retire(job *model.Job, p *model.Process) {
	if !p.Initialized {
		s.stop(job.Whole(), p)
		return
	}
	s.revise(job.Whole(), p, func(p *model.Process) { p.StopBy = s.now.Add(job.Exec.Service.LingersFor()) })
}

// cast makes a process that is about to be granted the one that a service wants.
func cast(job *model.Job, p *model.Process) {
	step := job.Step()
	p.Index, p.Version, p.Attempt = step.Index, step.Version, job.Roster().Replica(step.Index).Runs+1
	for _, other := range job.List() {
		if other.Index == p.Index {
			p.Attempt = max(p.Attempt, other.Attempt+1)
		}
	}
}

// update follows a patch of an edited service. was is the job before it.
func (s *State) update(job, was *model.Job) {
	s.listService(was, false)
	s.listService(job, true)
	s.notifyReady(job)
	if accept.SameVersion(&was.Request, &job.Request) {
		return
	}
	roster, old := job.EditRoster(), was.Roster()
	sound := slices.ContainsFunc(job.List(model.Active), func(p *model.Process) bool {
		return p.Serves() && (p.Initialized || old.Replica(p.Index).Streak == 0)
	})
	if stable := old.Stable; stable != nil && accept.SameVersion(&job.Request, &stable.Request) {
		roster.Version, roster.Stable = stable.Number, nil
	} else if roster.Version, roster.Versions = old.Versions+1, old.Versions+1; stable == nil && sound {
		roster.Stable = &model.Version{Number: old.Version, Request: model.Request{Shape: was.Shape, Exec: was.Exec}}
	}
	s.forgive(job)
}

// resumeUpdate tries a halted update again, if the job has one.
func (s *State) resumeUpdate(id model.JobID) {
	if s.Job(id).Roster().Halted != nil {
		s.withdraw(id)
		s.forgive(s.command(id))
		s.note(id, model.EventChanged, 0, "its update is tried again")
	}
}

// forgive gives an edited service a fresh start.
func (s *State) forgive(job *model.Job) {
	roster := job.EditRoster()
	roster.Halted, roster.Recent, roster.Replicas, job.Progress.Resting = nil, 0, slices.Clone(roster.Replicas), nil
	for i := range roster.Replicas {
		roster.Replicas[i].Streak = 0
	}
}

// notifyReady has a job's dependants told, if it is a service that is ready.
func (s *State) notifyReady(job *model.Job) {
	if job.Ready() {
		s.notify(&s.agenda.ended, job, job.ID)
	}
}

// followDrain marks the services' processes on a machine as moving for as long as it is drained.
func (s *State) followDrain(record *model.Machine) {
	if s.services.names.Len() == 0 {
		return
	}
	drained := cmp.Or(record.NextDrain(), &model.Drain{At: model.Never}).At <= s.now
	for _, o := range slices.Clone(s.fleet.Get(record.ID).Occupants) {
		if o.Serves() && o.Moving != drained && s.Job(o.Job).IsService() {
			s.revise(s.command(o.Job).Whole(), o.Process, func(p *model.Process) { p.Moving = drained })
		}
	}
}
