package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/model"
)

// lose follows the loss of a live job's process, with its machine or by that machine's shutdown.
func (s *State) lose(job *model.Job, p *model.Process, text string) {
	switch verdict := job.Verdict(); {
	case p.Preemptable && verdict == nil:
	case job.Exec.Requeue:
		if verdict != nil {
			job.EditProgress().Verdict = nil
		}
		s.stopAll(job)
	default:
		s.end(job, model.Outcome{End: model.EndMachineLost, Cause: text})
	}
}

// loseMachine deals with the work on a machine that has gone down. Plain non-preemptable allocations,
// reservations among them, stay: Berth runs nothing for them, so it has lost nothing.
func (s *State) loseMachine(id int64) {
	for _, was := range slices.Clone(s.fleet.Get(id).Occupants) {
		job, p, err := s.process(was.Job, was.Serial)
		if err != nil || p.Phase == model.Active && !p.Preemptable && job.Exec == nil {
			continue
		}
		job, exit := s.command(job.ID), model.Exit{Kind: model.ExitLost}
		if job.Exec == nil {
			s.drop(job, p)
			s.note(job.ID, model.EventExited, 0, exitText(exit, p.Title()))
			continue
		}
		progress := job.EditProgress()
		progress.Lost = append(slices.Clip(progress.Lost), model.LostProcess{Serial: p.Serial, Index: p.Index, Machine: p.Machine, StartedAt: p.StartedAt})
		if p.Unconfirmed && !job.State.Ended() {
			s.drop(job, p)
			s.doubt(job, p)
			s.carryOn(job, 0, p.Title()+" is known only from the backup, and its agent has not been heard since")
			continue
		}
		s.remove(job, p, exit)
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
	p := &model.Process{Index: lost.Index, Machine: lost.Machine}
	p.Preemptable = job.Elastic() && p.Index != model.DriverIndex
	exit.Kind = cmp.Or(exit.Kind, model.ExitOwn)
	text := exitText(exit, p.Title()) + ", as its agent has reported late"
	if !job.State.Ended() && !lost.Superseded && (exit.Succeeded() || exit.Failed()) {
		s.withdraw(id)
	}
	switch {
	case lost.Superseded || job.Done().Has(p.Index) || job.HoldsIndex(p.Index) || !exit.Succeeded() && !exit.Failed():
		s.note(id, model.EventExited, 0, text)
	case job.State.Ended():
		s.amendLoss(job, p.Index, exit, text)
	case exit.Succeeded():
		job.MarkDone(s.owner, p.Index)
		s.carryOn(job, 0, text)
	default:
		s.fail(job, p, exit, text)
	}
}

// amendLoss notes the exit of an ended job's process. Only a job that was given up with its machine can
// have its outcome corrected by one.
func (s *State) amendLoss(job *model.Job, index int32, exit model.Exit, text string) {
	if job.Outcome.End == model.EndMachineLost {
		if exit.Succeeded() {
			job.MarkDone(s.owner, index)
		}
		switch {
		case allDone(job):
			s.end(job, model.Outcome{End: model.EndCompleted, Cause: text, ExitCode: new(0)})
			return
		case exit.Failed() && job.Processes == 1 && job.Driver == nil: // with peers, the loss may be the cause
			s.end(job, failure(exit, text))
			return
		}
	}
	s.note(job.ID, model.EventExited, 0, text)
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
				s.revise(job, p, func(p *model.Process) { p.Unconfirmed = true })
			}
		}
		if job.Waits() || job.In(model.Stopping).Len() > 0 {
			s.pauseInDoubt(job)
		}
	}
}

// Confirm records that an agent still has a process that was Unconfirmed.
func (s *State) Confirm(id model.JobID, serial int32) {
	if _, p, err := s.process(id, serial); err == nil && p.Unconfirmed {
		job := s.command(id)
		s.revise(job, p, func(p *model.Process) { p.Unconfirmed = false })
	}
}

// doubt follows the removal of a process whose fate nobody can tell.
func (s *State) doubt(job *model.Job, p *model.Process) {
	if s.withdraw(job.ID); job.Verdict() != nil {
		job.EditProgress().Verdict = nil
	}
	if s.pauseInDoubt(job); p.Index == model.DriverIndex && job.Elastic() {
		s.stopAll(job)
	}
}

func (s *State) pauseInDoubt(job *model.Job) {
	if job.Cohort != 0 {
		s.leave(job)
	}
	job.Shape = new(*job.Shape)
	job.Paused = model.PausedByRestore
}
