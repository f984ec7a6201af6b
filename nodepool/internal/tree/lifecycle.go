package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/model"
)

// End releases a job or cancels it, for someone. It does nothing if the job has already ended.
// A command that is released has not run to its end, so it is cancelled.
func (s *State) End(id model.JobID, how model.End, by string) {
	job, err := s.liveJob(id)
	if err != nil {
		return
	}
	outcome := model.Outcome{End: how, Cause: string(how) + " by " + by}
	if job.Exec != nil && how == model.EndReleased {
		outcome = model.Outcome{End: model.EndCancelled, Cause: outcome.Cause + " before its command had finished"}
	}
	s.end(s.command(id), outcome)
}

func (s *State) end(job *model.Job, outcome model.Outcome) {
	outcome.At = s.now
	outcome.Each, outcome.ShareOrder = s.Effective(job)
	job.State, job.Outcome = outcome.End.State(), &outcome
	s.note(job.ID, model.EventEnded, 0, outcome.Cause)
	s.stopAll(job)
}

func (s *State) stopAll(job *model.Job) {
	for _, p := range job.List() {
		s.stop(job, p)
	}
}

// stop frees a plain allocation at once. A command stays charged until its agent says that it has gone.
func (s *State) stop(job *model.Job, p *model.Process) {
	switch {
	case job.Exec == nil || p.Phase == model.Promised:
		s.drop(job, p)
	case p.Phase == model.Active:
		s.revise(job, p, func(p *model.Process) { p.Phase, p.StopBy = model.Stopping, s.now.Add(s.rulesOf(job).PreemptGrace) })
	}
}

// trim stops the highest-numbered workers of a job that has more than it now wants.
func (s *State) trim(job *model.Job) {
	workers := slices.DeleteFunc(job.List(model.Active), func(p *model.Process) bool { return !p.Preemptable })
	slices.SortFunc(workers, func(a, b *model.Process) int { return cmp.Compare(b.Index, a.Index) })
	wanted, _ := job.Remaining()
	if job.MaxRunning > 0 {
		wanted = min(wanted, job.MaxRunning)
	}
	for _, p := range workers[:max(0, len(workers)-wanted)] {
		s.stop(job, p)
	}
}

// expire deals with whatever a timer was set for.
func (s *State) expire(id model.JobID, serial int32) {
	if serial != 0 {
		job := s.edit(id)
		p := job.Process(serial)
		s.drop(job, p)
		s.note(id, model.EventExited, p.PreemptedBy, p.Title()+" was taken back")
		return
	}
	job := s.command(id)
	if job.Progress != nil && job.Progress.RetryAt <= s.now {
		job.EditProgress().RetryAt = 0
	}
	if alarm(job) > s.now {
		return
	}
	outcome := model.Outcome{End: model.EndTimeLimit, Cause: "it reached its time limit of " + job.TimeLimit.String()}
	if job.Exec == nil || job.Held() == 0 {
		s.end(job, outcome)
	} else {
		s.windDown(job, outcome) // it may have finished in time, with its exits still on their way
	}
}

func (s *State) process(id model.JobID, serial int32) (*model.Job, *model.Process, *model.Error) {
	if job := s.Job(id); job != nil {
		if p := job.Process(serial); p != nil && p.Phase != model.Promised {
			return job, p, nil
		}
	}
	return nil, nil, model.Refuse(model.NotFound, "", "job %d does not hold a process with serial %d", id, serial)
}

// departure is edit, for a process that goes. One that was told to is no news.
func (s *State) departure(p *model.Process) *model.Job {
	if p.Phase == model.Stopping {
		return s.edit(p.Job)
	}
	return s.command(p.Job)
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
	job = s.departure(p)
	if s.drop(job, p); p.Phase == model.Active {
		job.MarkDone(s.owner, p.Index)
	}
	s.note(id, model.EventExited, p.PreemptedBy, p.Title()+" was given back")
	s.endIfDone(job)
	return nil
}

// Initialized records that a process is ready for work, which may let its job grow.
func (s *State) Initialized(id model.JobID, serial int32) error {
	_, p, err := s.process(id, serial)
	if err != nil {
		return err
	}
	if !p.Initialized {
		job := s.command(id)
		if s.revise(job, p, func(p *model.Process) { p.Initialized = true }); p.Index != model.DriverIndex {
			job.EditProgress().Initialized = true
		}
	}
	return nil
}

// allDone reports whether nothing is left to do. Nothing waits for a plain allocation's driver.
func allDone(job *model.Job) bool {
	workers, driver := job.Undone()
	return workers == 0 && (!driver || job.Exec == nil)
}

// endIfDone ends a live job that has nothing left to do.
func (s *State) endIfDone(job *model.Job) {
	if allDone(job) && job.Exec == nil {
		s.end(job, model.Outcome{End: model.EndReleased, Cause: "all its processes were given back"})
	} else if allDone(job) {
		s.end(job, model.Outcome{End: model.EndCompleted, Cause: "all its processes exited with code 0", ExitCode: new(0)})
	}
}
