package tree

import (
	"slices"
	"strconv"

	"github.com/berth/berth/nodepool/model"
)

// Exited records an agent's word that a process has gone. A repeat does nothing.
func (s *State) Exited(id model.JobID, serial int32, exit model.Exit) {
	job, p, err := s.process(id, serial)
	if err != nil {
		s.exitedLate(id, serial, exit)
		return
	} else if job.Exec == nil {
		return
	}
	if exit.Kind == "" {
		if exit.Kind = model.ExitOwn; p.Phase == model.Stopping {
			exit.Kind = model.ExitInterrupted
		}
	}
	s.remove(s.departure(p), p, exit)
}

// Completed is Exited with code 0 for all the workers of a gang, given one of them, which must all be Active. It is for
// simulations: only the last exit is in the job's history.
func (s *State) Completed(worker *model.Process) {
	u, exit := s.departure(worker), model.Exit{Kind: model.ExitOwn}
	workers := slices.DeleteFunc(u.List(model.Active), func(p *model.Process) bool { return p.Index == model.DriverIndex })
	last := workers[len(workers)-1]
	for _, p := range workers[:len(workers)-1] {
		s.account(u, p, exit)
		s.drop(u, p)
	}
	if last.Index > 0 {
		u.Mark(s.owner, 0, last.Index-1, &completion, model.Used{})
	}
	s.remove(u, last, exit)
}

// remove takes a command's process away, and decides what follows for its unit.
func (s *State) remove(u model.Unit, p *model.Process, exit model.Exit) {
	s.account(u, p, exit)
	s.drop(u, p)
	text := exitText(exit, u.Title(p))
	// A process that is part of a whole, and was stopped with no verdict, was stopped so that all can start again.
	restarting := p.Phase == model.Stopping && !p.Preemptable && u.Verdict() == nil
	switch {
	case u.Over():
		s.amendLoss(u, p, exit, text)
		return
	case u.IsService():
		s.replace(u, p, exit, text)
		return
	case p.Preemptable && u.Past().EndOf(p.Index) != "": // it has been cancelled
	case exit.Succeeded():
		s.endProcess(u, p, completion, exit.Used)
	case exit.Kind == model.ExitForgotten:
		s.doubt(u, p)
	case exit.Kind == model.ExitInterrupted && p.Phase == model.Active:
		// The order to stop is not in these books, so it was given after the backup that they came from: perhaps by a cancel.
		s.doubt(u, p)
	case restarting:
	case exit.Kind == model.ExitLost, exit.Kind == model.ExitShutdown && p.Phase == model.Active:
		if !s.survivesLoss(u, p) {
			s.failUnit(u, model.Outcome{End: model.EndMachineLost, Cause: text})
			return
		}
	case u.Verdict() != nil, exit.Kind == model.ExitInterrupted, exit.Kind == model.ExitShutdown:
	case exit.Kind == model.ExitNotStarted:
		s.restartWith(u, p)
	default:
		s.fail(u, p, exit, text)
		return
	}
	s.carryOn(u, p.PreemptedBy, text)
}

var completion = model.Outcome{End: model.EndCompleted, ExitCode: new(0)}

// mostMachines is how many a unit notes, of all that its parts have used.
const mostMachines = 64

// account notes what a process that is about to go has used, if it ran at all.
func (s *State) account(u model.Unit, p *model.Process, exit model.Exit) {
	if exit.Kind == model.ExitNotStarted || exit.Kind == model.ExitCannotStart {
		return
	}
	u.Ran = true
	if s.noteEffort(u, p, exit.Used); p.Preemptable && !exit.Succeeded() {
		progress := u.EditProgress()
		progress.Reruns = progress.Reruns.Raised(s.owner, p.Index)
	}
}

// noteEffort adds to a unit's effort and, for a task, to its array's.
func (s *State) noteEffort(u model.Unit, p *model.Process, used model.Used) {
	e := u.Past().Effort
	if u.Parts() == 0 && p.Attempt > e.Attempts {
		e.Machines = u.Hosts()
	} else if u.Parts() > 0 && len(e.Machines) < mostMachines && !slices.Contains(e.Machines, p.Machine) {
		e.Machines = append(slices.Clip(e.Machines), p.Machine)
	}
	e.Attempts, e.Used = max(e.Attempts, p.Attempt), e.Plus(used)
	if was := &u.Past().Effort; e.Attempts != was.Attempts || e.Used != was.Used || len(e.Machines) != len(was.Machines) || u.Progress == nil {
		u.EditProgress().Effort = e
	}
	if u.IsTask() {
		s.noteEffort(u.Whole(), p, used)
	}
}

func exitText(e model.Exit, process string) string {
	switch {
	case e.Kind == model.ExitLost && e.Cause == "":
		return process + " was lost when the machine went down"
	case e.Kind == model.ExitForgotten:
		return process + " is known only from the backup: its agent has no record of it"
	case e.Cause != "":
		return process + ": " + e.Cause
	case e.Kind == model.ExitInterrupted, e.Kind == model.ExitShutdown:
		return process + " was interrupted, and exited with code " + strconv.Itoa(e.Code)
	}
	return process + " exited with code " + strconv.Itoa(e.Code)
}

// carryOn ends a live unit if the process that has just gone was the last that mattered, and otherwise notes the exit.
func (s *State) carryOn(u model.Unit, other model.JobID, text string) {
	if s.endIfDecided(u, text) {
		return
	}
	s.noteOf(u, model.EventExited, other, text)
	switch verdict := u.Verdict(); {
	case u.Count() > 0:
	case verdict != nil && verdict.End != again:
		s.failUnit(u, *verdict)
	case verdict != nil || !u.Elastic():
		s.waitAgain(u, "it was requeued, and waits again")
	}
}

// again is the End of a verdict that the unit is to start afresh.
const again model.End = ""

// windDown stops a unit's processes, and leaves its outcome open until they have gone.
func (s *State) windDown(u model.Unit, verdict model.Outcome) {
	s.noteOf(u, model.EventStopping, 0, verdict.Cause)
	if s.stopAll(u); u.Count() > 0 {
		u.EditProgress().Verdict = &verdict
	} else {
		s.waitAgain(u, "it was requeued, and waits again")
	}
}

// waitAgain follows the going of the last process of a unit that has not ended.
func (s *State) waitAgain(u model.Unit, text string) {
	if u.Verdict() != nil {
		u.EditProgress().Verdict = nil
	}
	if u.StartedAt == 0 {
		return
	} else if u.StartedAt = 0; !u.IsTask() {
		u.State = model.Deferred
	}
	if s.retime(u); text != "" {
		s.noteOf(u, model.EventRequeued, 0, text)
	}
}

// restartWith stops the processes that cannot go on without one that must run again.
func (s *State) restartWith(u model.Unit, p *model.Process) {
	if !p.Preemptable {
		s.stopAll(u)
	}
}
