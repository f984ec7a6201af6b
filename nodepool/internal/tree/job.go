package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/model"
)

// edit returns a job to change. Whatever follows from the change is left to settle.
func (s *State) edit(id model.JobID) (job *model.Job) {
	if s.jobs.Get(int64(id)) == nil {
		job, _ = s.finished.Edit(s.owner, int64(id))
		return job
	}
	job, copied := s.jobs.Edit(s.owner, int64(id))
	if copied {
		s.rewritten++
	}
	s.clearAlarm(job.Whole())
	if last := len(s.agenda.unsettled) - 1; last < 0 || s.agenda.unsettled[last] != id {
		s.agenda.unsettled = append(s.agenda.unsettled, id)
	}
	return job
}

// command is edit, for a change that comes from outside.
func (s *State) command(id model.JobID) *model.Job {
	s.news(s.rulesOf(s.Job(id)).Pool)
	return s.edit(id)
}

// unit returns one of an edited job's tasks to change, or the job if it is no array.
func (s *State) unit(job *model.Job, position int32) model.Unit {
	if !job.IsArray() {
		return job.Whole()
	}
	u := model.Unit{Job: job, Task: job.EditTask(s.owner, position)}
	s.clearAlarm(u)
	s.agenda.tasks = append(s.agenda.tasks, unitID{job.ID, position})
	return u
}

// editOf returns a process's unit to change.
func (s *State) editOf(p *model.Process) model.Unit { return s.unit(s.edit(p.Job), p.Task) }

// settle brings the timers, the holds and the line into step with the jobs and tasks that have been edited.
func (s *State) settle() {
	for _, id := range s.agenda.tasks {
		if job := s.edit(id.job); job.TaskAt(id.position) != nil {
			u := model.Unit{Job: job, Task: job.EditTask(s.owner, id.position)}
			if empty(u) && (u.RestsUntil() != 0 || place.Missed(u) != nil) {
				s.waitAgain(u, "") // it cannot simply go on, so it must not keep the array's other tasks from their turn
			}
			if s.setAlarm(u); u.Outcome != nil && u.Count() == 0 {
				s.changes.Results = append(s.changes.Results, model.Result{Job: job.ID, Position: u.Position, StartedAt: u.StartedAt, Outcome: *u.Outcome, Effort: u.Past().Effort})
			}
			s.noteIfEmpty(u)
			job.File(s.owner, id.position)
		}
	}
	for _, id := range s.agenda.unsettled {
		if s.jobs.Get(int64(id)) == nil {
			continue
		}
		job, _ := s.jobs.Edit(s.owner, int64(id))
		if job.IsService() {
			s.tend(job)
		}
		s.setAlarm(job.Whole())
		if s.enqueue(job); job.Finished() {
			s.shares.Dismiss(job.Shape)
			s.jobs.Set(s.owner, int64(id), nil)
			s.finished.Set(s.owner, int64(id), job)
			s.notifyFinished(job)
		}
		s.noteIfEmpty(job.Whole())
	}
	s.agenda.tasks, s.agenda.unsettled = s.agenda.tasks[:0], s.agenda.unsettled[:0]
}

// empty reports whether a unit counts as running though it holds nothing.
func empty(u model.Unit) bool {
	return u.Held() == 0 && !u.Over() && u.StartedAt != 0 && (u.IsTask() || u.State == model.Running)
}

func (s *State) noteIfEmpty(u model.Unit) {
	if !empty(u) {
		return
	} else if u.IsTask() {
		s.agenda.emptied = append(s.agenda.emptied, unitID{u.ID, u.Position})
	} else {
		s.agenda.emptied = append(s.agenda.emptied, unitID{u.ID, model.None})
	}
}

// enqueue puts a job in the cohort where it belongs, if any.
func (s *State) enqueue(job *model.Job) {
	co, waits := s.line.Get(job.Cohort), job.Waits()
	if len(s.holds) > 0 && (!waits || job.Next().Count() > 0 && !job.IsService()) {
		s.setHold(job.ID, nil)
	} else if job.IsArray() || job.IsService() {
		s.holding.replan(job.ID) // another task may be next, which stays off other machines
	}
	switch {
	case co == nil && waits:
		job.JoinedAt = s.now
		s.join(job, nil)
	case co == nil:
	case !waits:
		s.leave(job)
	case !job.Fresh() && co.Size() > 1:
		s.resize(co)
		co = s.line.Get(co.ID)
		s.leave(job)
		s.join(job, &queue.Cohort{Demand: co.Demand, Account: co.Account, Reason: co.Reason})
	case co.First == job.ID:
		if !job.Fresh() {
			s.line.Close(co.ID)
		}
		s.line.Stir(&s.shares, co.ID, job)
	}
}

// join takes what a new cohort would begin with, as far as that is known.
func (s *State) join(job *model.Job, known *queue.Cohort) {
	co := s.line.Join(job, func() *queue.Cohort {
		co := cmp.Or(known, new(queue.Cohort))
		if co.Demand == nil {
			co.Account, co.Demand = s.shares.Account(job.Shape), s.demandOf(job)
		}
		if co.ID == 0 {
			s.counters.Cohort++
			co.ID = s.counters.Cohort
		}
		return co
	})
	if job.Cohort, job.Shape = co.ID, co.Shape; co.First == job.ID {
		s.line.Stir(&s.shares, co.ID, job)
	}
}

func (s *State) leave(job *model.Job) {
	if len(s.holds) > 0 {
		s.setHold(job.ID, nil)
	}
	if co := s.line.Leave(job); co != nil {
		s.line.Stir(&s.shares, co.ID, nil)
	}
	job.Cohort = 0
}

// stirCohort has a cohort tried and judged afresh.
func (s *State) stirCohort(co *queue.Cohort) {
	s.stir(s.shares.ClassOf(co.Account).Pool)
	s.line.Stir(&s.shares, co.ID, s.jobs.Get(int64(co.First)))
}

// requeue has the units that hold nothing any more wait again, and reports whether there were any. It comes late in a
// pass, so that an elastic one whose next process follows its last at once keeps running, and keeps its deadline.
// An array is left until its tasks have been dealt with, since another may then start.
func (s *State) requeue() (some bool) {
	emptied := slices.SortedFunc(slices.Values(s.agenda.emptied), func(a, b unitID) int { return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.position, b.position)) })
	s.agenda.emptied = nil
	var last model.JobID
	for _, id := range slices.Compact(emptied) {
		job := s.jobs.Get(int64(id.job))
		switch {
		case job == nil:
			continue
		case id.position != model.None:
			if task := job.TaskAt(id.position); task == nil || !empty(model.Unit{Job: job, Task: task}) {
				continue
			}
			s.waitAgain(s.unit(s.edit(job.ID), id.position), "")
		case job.ID == last || !empty(job.Whole()):
			continue
		default:
			s.requeueJob(s.edit(job.ID))
		}
		// It may have been promised a held machine by the deadline that it had.
		if job.TimeLimit != 0 && slices.ContainsFunc(s.Job(job.ID).List(model.Promised), func(p *model.Process) bool { return s.fleet.Get(p.MachineID).Hold != nil }) {
			s.withdraw(job.ID)
		}
		s.stir(s.rulesOf(job).Pool)
		last, some = job.ID, true
	}
	return some
}

func (s *State) requeueJob(job *model.Job) {
	before := cmp.Or(s.concluded.jobs.Get(int64(job.ID)), new(model.Job))
	if job.IsArray() {
		job.State, job.StartedAt = model.Deferred, before.StartedAt // a start that the pass has taken back was none
	} else {
		s.waitAgain(job.Whole(), "")
	}
	if before.State == model.Running {
		s.note(job.ID, model.EventRequeued, 0, "it holds no process any more, and waits again")
	} else if slices.Contains(s.agenda.toldOfStart, job.ID) {
		s.note(job.ID, model.EventRequeued, 0, "it started, lost its room at once, and waits again")
	}
}

// noteOf is note, but leaves out what happens to each of an array's tasks.
func (s *State) noteOf(u model.Unit, kind model.EventKind, other model.JobID, text string) {
	if !u.IsTask() {
		s.note(u.ID, kind, other, text)
	}
}

// note adds an event. conclude fills in how the pass left the job.
func (s *State) note(id model.JobID, kind model.EventKind, other model.JobID, text string) {
	s.changes.Events = append(s.changes.Events, model.Event{Job: id, At: s.now, Kind: kind, Other: other, Text: text})
}
