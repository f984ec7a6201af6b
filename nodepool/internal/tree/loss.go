package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/model"
)

// survivesLoss reports whether a live unit goes on after losing a process, with its machine or by that machine's shutdown.
func (s *State) survivesLoss(u model.Unit, p *model.Process) bool {
	switch verdict := u.Verdict(); {
	case verdict == nil && p.Preemptable, verdict != nil && verdict.End == again:
	case u.Exec.Requeue:
		if verdict != nil {
			u.EditProgress().Verdict = nil
		}
		s.stopAll(u)
	default:
		return false
	}
	return true
}

// loseMachine deals with the work on a machine that has gone down. Plain non-preemptable allocations,
// reservations among them, stay: Berth runs nothing for them, so it has lost nothing.
func (s *State) loseMachine(id int64) {
	for _, was := range slices.Clone(s.fleet.Get(id).Occupants) {
		job, p, err := s.process(was.Job, was.Serial)
		if err != nil || p.Phase == model.Active && !p.Preemptable && job.Exec == nil {
			continue
		}
		u, exit := s.unit(s.command(job.ID), p.Task), model.Exit{Kind: model.ExitLost}
		if job.Exec == nil {
			s.drop(u, p)
			s.noteOf(u, model.EventExited, 0, exitText(exit, u.Title(p)))
			continue
		}
		if progress := u.Job.EditProgress(); !job.IsService() { // of which no late exit could change anything
			progress.Lost = append(slices.Clip(progress.Lost), model.LostProcess{Serial: p.Serial, Task: p.Task, Index: p.Index, Attempt: p.Attempt, Machine: p.Machine, StartedAt: p.StartedAt})
		}
		if p.Unconfirmed && !u.Over() {
			s.account(u, p, exit)
			s.drop(u, p)
			s.doubt(u, p)
			s.carryOn(u, 0, u.Title(p)+" is known only from the backup, and its agent has not been heard since")
			continue
		}
		s.remove(u, p, exit)
	}
}

// Reopen takes a finished job back until the next commit, so that Exited can be told of its lost processes.
// It does nothing if the job is still here, or its class has gone.
func (s *State) Reopen(finished *model.Job) {
	if s.rulesOf(finished) != nil && s.Job(finished.ID) == nil {
		s.finished.Set(s.owner, int64(finished.ID), finished)
		s.reopened.Set(s.owner, int64(finished.ID), finished)
		s.freeze() // so that an edit makes a copy
	}
}

// exitedLate takes the exit of a process that was lost with its machine, unless its work has been started again.
func (s *State) exitedLate(id model.JobID, serial int32, exit model.Exit) {
	job := s.Job(id)
	if job == nil || job.FindLost(serial) == nil || s.rulesOf(job) == nil {
		return
	}
	job = s.command(id)
	lost := *job.FindLost(serial)
	job.EditProgress().Lost = without(job.Progress.Lost, func(p model.LostProcess) bool { return p.Serial == serial })
	if job.IsArray() && job.TaskAt(lost.Task) == nil {
		return
	}
	u, p := s.unit(job, lost.Task), &model.Process{Index: lost.Index, Attempt: lost.Attempt, Machine: lost.Machine, StartedAt: lost.StartedAt}
	p.Preemptable = job.Elastic() && p.Index != model.DriverIndex
	exit.Kind = cmp.Or(exit.Kind, model.ExitOwn)
	text, counts := exitText(exit, u.Title(p))+", as its agent has reported late", !lost.Superseded && (exit.Succeeded() || exit.Failed())
	if s.noteEffort(u, p, exit.Used); counts && !u.Over() {
		s.withdraw(id)
	}
	switch {
	case !counts || u.Past().EndOf(p.Index) != "" || u.HoldsIndex(p.Index):
		s.noteOf(u, model.EventExited, 0, text)
	case u.Over():
		s.amendLoss(u, p, exit, text)
	case exit.Succeeded():
		s.endProcess(u, p, completion, exit.Used)
		s.carryOn(u, 0, text)
	case u.Verdict() == nil && (p.Preemptable || u.RestsUntil() == 0): // else its loss has been counted as the failure
		s.fail(u, p, exit, text)
	}
}

// amendLoss notes the exit of an ended unit's process. Only a unit that was given up with its machine can
// have its outcome corrected by one, and a task only if its array has not ended in another way.
func (s *State) amendLoss(u model.Unit, p *model.Process, exit model.Exit, text string) {
	if array := u.Job.Outcome; u.Outcome.End == model.EndMachineLost && (array == nil || array.End == model.EndMachineLost) {
		if exit.Succeeded() {
			s.endProcess(u, p, completion, exit.Used)
		}
		switch {
		case allEnded(u):
			s.end(u, summary(u, text))
			return
		case exit.Failed() && u.Processes == 1 && u.Driver == nil: // with peers, the loss may be the cause
			s.end(u, failure(exit, text))
			return
		}
	}
	s.noteOf(u, model.EventExited, 0, text)
}

// Restored marks what cannot be trusted in a cluster that has been loaded from a backup. Whatever was
// to start may have run since, or been cancelled; whatever was running may have ended.
func (s *State) Restored(backedUp model.Time) {
	for _, live := range slices.Collect(s.jobs.All()) {
		if live.State.Ended() {
			continue
		}
		s.withdraw(live.ID)
		job := s.command(live.ID)
		s.note(job.ID, model.EventChanged, 0, "the database was restored from a backup of "+backedUp.String())
		if job.Exec != nil {
			for _, p := range job.List() {
				s.revise(s.editOf(p), p, func(p *model.Process) { p.Unconfirmed = true })
			}
		}
		if s.settle(); job.Waits() || job.In(model.Stopping).Len() > 0 {
			s.pauseInDoubt(s.edit(job.ID))
		}
	}
}

// Confirm records that an agent still has a process that was Unconfirmed.
func (s *State) Confirm(id model.JobID, serial int32) {
	if _, p, err := s.process(id, serial); err == nil && p.Unconfirmed {
		s.revise(s.unit(s.command(id), p.Task), p, func(p *model.Process) { p.Unconfirmed = false })
	}
}

// doubt follows the removal of a process whose fate nobody can tell.
func (s *State) doubt(u model.Unit, p *model.Process) {
	if s.withdraw(u.ID); u.Verdict() != nil {
		u.EditProgress().Verdict = nil
	}
	if s.pauseInDoubt(u.Job); p.Index == model.DriverIndex && u.Elastic() {
		s.stopAll(u)
	}
}

func (s *State) pauseInDoubt(job *model.Job) {
	if job.Cohort != 0 {
		s.leave(job)
	}
	job.Shape = new(*job.Shape)
	job.Paused = model.PausedByRestore
}
