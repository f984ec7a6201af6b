package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/accept"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// End releases a job or cancels it, for someone. It does nothing if the job has already ended.
func (s *State) End(id model.JobID, how model.End, by string) {
	job, err := s.liveJob(id)
	if err != nil {
		return
	}
	u, outcome := s.command(id).Whole(), ending(job, how, by)
	if outcome.End == model.EndReleased && len(u.Past().Failed) > 0 {
		outcome = summary(u, "")
	}
	s.end(u, outcome)
}

// ending makes a cancel of the release of a command, which has not run to its end.
func ending(job *model.Job, how model.End, by string) model.Outcome {
	outcome := model.Outcome{End: how, Cause: string(how) + " by " + by}
	if job.Exec != nil && !job.Exec.Idle && how == model.EndReleased {
		return model.Outcome{End: model.EndCancelled, Cause: outcome.Cause + " before its command had finished"}
	}
	return outcome
}

// mostPieces bounds the ranges that a choice of tasks may come to, and so the work of one command.
const mostPieces = 20_000

// choose returns a live job, and the positions of some of its parts. An empty choice is all. A job with no parts is its own task 0.
func (s *State) choose(id model.JobID, indices model.Array) (job *model.Job, chosen model.Indices, err *model.Error) {
	if job, err = s.liveJob(id); err != nil {
		return nil, chosen, err
	}
	parts := job.Indices()
	if indices.Len() == 0 {
		indices = parts
	}
	for first, last := range parts.Positions(indices) {
		if chosen.Add(nil, first, last); chosen.Pieces() > mostPieces {
			return nil, chosen, model.Refuse(model.Invalid, "tasks", "comes to more than %d separate ranges: choose fewer at a time", mostPieces)
		}
	}
	if chosen.Len() == 0 {
		err = model.Refuse(model.NotFound, "tasks", "job %d has no such task: its indices are %s", id, prose.Clip(parts.String(), 80))
	}
	return job, chosen, err
}

// has reports whether a process is of one of the chosen parts.
func has(job *model.Job, chosen model.Indices, p *model.Process) bool {
	if job.IsArray() {
		return chosen.Has(p.Task)
	}
	return !job.Elastic() || chosen.Has(p.Index) || chosen.Len() == job.Processes
}

// EndTasks is End for some of a job's tasks, or of its workers if it is fair-share and no array. Those that have ended stay as they are.
func (s *State) EndTasks(id model.JobID, indices model.Array, how model.End, by string) error {
	job, chosen, err := s.choose(id, indices)
	if err != nil {
		return err
	} else if job.Whole().Parts() == 0 {
		s.End(id, how, by)
		return nil
	}
	whole, outcome := s.command(id).Whole(), ending(job, how, by)
	outcome.At = s.now
	s.note(id, model.EventChanged, 0, "index "+prose.Clip(indices.String(), 200)+": "+outcome.Cause)
	for _, u := range whole.Units() {
		if u.IsTask() && chosen.Has(u.Position) && whole.TaskAt(u.Position).Outcome == nil {
			s.end(s.unit(whole.Job, u.Position), outcome)
		}
	}
	if !job.IsArray() && startsWhole(whole) {
		s.withdraw(id) // or its driver might start alone
	}
	for _, p := range whole.List() {
		if !job.IsArray() && p.Preemptable && chosen.Has(p.Index) && whole.Past().EndOf(p.Index) == "" {
			s.endProcess(whole, p, outcome, model.Used{})
			s.stop(whole, p)
		}
	}
	for first, last := range whole.Past().Unended(chosen).Ranges() {
		if job.IsArray() && !whole.Over() {
			s.endParts(whole, first, last, outcome, model.Used{})
		} else if !whole.Over() {
			whole.Mark(s.owner, first, last, &outcome, model.Used{})
		}
	}
	if !whole.Over() {
		s.endIfDecided(whole, "")
	}
	return nil
}

// running returns the processes that are held of some of a job's parts, of which there must be one.
func (s *State) running(id model.JobID, indices model.Array) ([]*model.Process, *model.Error) {
	job, chosen, err := s.choose(id, indices)
	if err != nil {
		return nil, err
	}
	processes := slices.DeleteFunc(job.List(model.Active, model.Stopping), func(p *model.Process) bool { return !has(job, chosen, p) || job.UnitOf(p).Over() })
	if len(processes) == 0 {
		err = model.Refuse(model.Conflict, "", "none of that is running in job %d", id)
	}
	return processes, err
}

// Signal has agents send a signal to the running commands of a job, or of some of its tasks.
func (s *State) Signal(id model.JobID, indices model.Array, name, by string) error {
	name, err := accept.Signal("signal", name)
	processes, refusal := s.running(id, indices)
	if err = cmp.Or(err, refusal); err != nil {
		return err
	} else if s.Job(id).Exec == nil {
		return model.Refuse(model.Conflict, "", "job %d has no command, so nothing of it can take a signal", id)
	}
	s.signal(processes, name)
	s.note(id, model.EventSignalled, 0, by+" sent SIG"+name+" to "+prose.Count(len(processes), "process"))
	return nil
}

func (s *State) signal(processes []*model.Process, name string) {
	var before, after *model.Signals // most have had the same
	s.changeEach(processes, func(p *model.Process) {
		if after == nil || p.Signals != before {
			before, after = p.Signals, p.Signals.With(name)
		}
		s.revise(s.editOf(p), p, func(p *model.Process) { p.Signals = after })
	})
}

// Requeue stops a job, or some of its tasks, and has that wait again in its place in line, with its whole time limit.
func (s *State) Requeue(id model.JobID, indices model.Array, by string) error {
	processes, err := s.running(id, indices)
	if err != nil {
		return err
	}
	job := s.command(id)
	if !job.IsArray() && job.Elastic() && 0 < indices.Len() && indices.Len() < job.Processes {
		for _, p := range processes {
			s.stop(job.Whole(), p)
		}
		return nil
	}
	var tasks model.Indices
	for _, p := range processes {
		tasks.Add(nil, p.Task, p.Task)
	}
	for position := range tasks.All {
		s.windDown(s.unit(job, position), model.Outcome{End: again, Cause: "requeued by " + by})
	}
	return nil
}

func (s *State) process(id model.JobID, serial int32) (*model.Job, *model.Process, *model.Error) {
	if job := s.Job(id); job != nil {
		if p := job.Process(serial); p != nil && p.Phase != model.Promised {
			return job, p, nil
		}
	}
	return nil, nil, model.Refuse(model.NotFound, "", "job %d does not hold a process with serial %d", id, serial)
}

// departure is editOf, for a process that goes. One that was told to is no news.
func (s *State) departure(p *model.Process) model.Unit {
	if p.Phase != model.Stopping {
		return s.unit(s.command(p.Job), p.Task)
	}
	return s.editOf(p)
}

// GiveBack returns one worker of a fair-share plain allocation. One that is being preempted goes
// early and is wanted again; any other counts as done.
func (s *State) GiveBack(id model.JobID, serial int32) error {
	job, p, err := s.process(id, serial)
	switch {
	case err != nil:
		return err
	case job.Exec != nil:
		return model.Refuse(model.Conflict, "", "job %d runs a command, whose processes give their room back by exiting", id)
	case !p.Preemptable:
		return model.Refuse(model.Conflict, "", "only a FAIR_SHARE job's workers can be given back one by one; release job %d instead", id)
	}
	u := s.departure(p)
	if s.drop(u, p); p.Phase == model.Active {
		s.endProcess(u, p, model.Outcome{End: model.EndReleased}, model.Used{})
	}
	s.noteOf(u, model.EventExited, p.PreemptedBy, u.Title(p)+" was given back")
	s.endIfDecided(u, "")
	return nil
}

// Initialized records that a process is ready for work, which may let its job grow.
func (s *State) Initialized(id model.JobID, serial int32) error {
	_, p, err := s.process(id, serial)
	if err != nil {
		return err
	}
	if !p.Initialized {
		u := s.unit(s.command(id), p.Task)
		if s.revise(u, p, func(p *model.Process) { p.Initialized = true }); p.Index != model.DriverIndex {
			u.EditProgress().Initialized = true
		}
		s.notifyReady(u.Job)
	}
	return nil
}
