package tree

import (
	"cmp"

	"github.com/berth/berth/nodepool/internal/cow"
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
	job, _ = s.jobs.Edit(s.owner, int64(id))
	if at := alarm(job); at != model.Never {
		s.timers.Delete(s.owner, timer(at, id, 0).Key)
	}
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

// alarm returns the next time at which a job changes by itself.
func alarm(job *model.Job) model.Time {
	at := model.Never
	if job.State == model.Running && job.Verdict() == nil {
		at = job.Deadline(job.StartedAt)
	}
	if job.Progress != nil && job.Progress.RetryAt != 0 && !job.State.Ended() {
		at = min(at, job.Progress.RetryAt)
	}
	return at
}

func timer(at model.Time, job model.JobID, serial int32) cow.Entry {
	return cow.Member(cow.Key{A: int64(at), B: int64(job), C: int64(serial)}, int64(job))
}

// settle brings the timers, the holds and the line into step with the jobs that have been edited.
func (s *State) settle() {
	for _, id := range s.agenda.unsettled {
		if s.jobs.Get(int64(id)) == nil {
			continue
		}
		job, _ := s.jobs.Edit(s.owner, int64(id))
		if at := alarm(job); at != model.Never {
			s.timers.Put(s.owner, timer(at, id, 0))
		}
		if s.enqueue(job); job.Finished() {
			s.shares.Dismiss(job.Shape)
			s.jobs.Set(s.owner, int64(id), nil)
			s.finished.Set(s.owner, int64(id), job)
		} else if job.State == model.Running && job.Held() == 0 {
			s.agenda.emptied = append(s.agenda.emptied, id)
		}
	}
	s.agenda.unsettled = s.agenda.unsettled[:0]
}

// enqueue puts a job in the cohort where it belongs, if any.
func (s *State) enqueue(job *model.Job) {
	co, waits := s.line.Get(job.Cohort), job.Waits()
	if len(s.holds) > 0 && (!waits || job.Count() > 0) {
		s.setHold(job.ID, nil)
	}
	switch {
	case co == nil && waits:
		job.JoinedAt = s.now
		s.join(job, nil)
	case co == nil:
	case !waits:
		s.leave(job)
	case !job.Fresh() && co.Size() > 1:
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
			co.Account = s.shares.Account(job.Shape)
			co.Demand = place.NewDemand(job.Shape, job.Program(), s.shares.ClassOf(co.Account).Rules)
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

// requeue has the jobs that hold nothing any more wait again, and reports whether there were any. It comes late in a
// pass, so that an elastic job whose next process follows its last at once keeps running, and keeps its deadline.
func (s *State) requeue() (some bool) {
	for _, id := range drain(&s.agenda.emptied) {
		if job := s.jobs.Get(int64(id)); job != nil && job.State == model.Running && job.Held() == 0 {
			job = s.edit(id)
			job.State, job.StartedAt, some = model.Deferred, 0, true
			s.stir(s.rulesOf(job).Pool)
			s.retime(job)
			if before := s.concluded.jobs.Get(int64(id)); before != nil && before.State == model.Running {
				s.note(id, model.EventRequeued, 0, "it holds no process any more, and waits again")
			}
		}
	}
	return some
}

// note adds an event. conclude fills in how the pass left the job.
func (s *State) note(id model.JobID, kind model.EventKind, other model.JobID, text string) {
	s.changes.Events = append(s.changes.Events, model.Event{Job: id, At: s.now, Kind: kind, Other: other, Text: text})
}
