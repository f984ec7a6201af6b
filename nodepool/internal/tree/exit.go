package tree

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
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
	job = s.departure(p)
	if exit.Kind == "" {
		if exit.Kind = model.ExitOwn; p.Phase == model.Stopping {
			exit.Kind = model.ExitInterrupted
		}
	}
	s.remove(job, p, exit)
}

// remove takes a command's process away, and decides what follows for its job.
func (s *State) remove(job *model.Job, p *model.Process, exit model.Exit) {
	s.drop(job, p)
	job.Ran = job.Ran || exit.Kind != model.ExitNotStarted && exit.Kind != model.ExitCannotStart
	text := exitText(exit, p.Title())
	// A process that is part of a whole, and was stopped with no verdict, was stopped so that all can start again.
	restarting := p.Phase == model.Stopping && !p.Preemptable && job.Verdict() == nil
	switch {
	case job.State.Ended():
		s.amendLoss(job, p.Index, exit, text)
		return
	case exit.Succeeded():
		job.MarkDone(s.owner, p.Index)
	case exit.Kind == model.ExitForgotten:
		s.doubt(job, p)
	case exit.Kind == model.ExitInterrupted && p.Phase == model.Active:
		// The order to stop is not in these books, so it was given after the backup that they came from: perhaps by a cancel.
		s.doubt(job, p)
	case restarting:
	case exit.Kind == model.ExitLost, exit.Kind == model.ExitShutdown && p.Phase == model.Active:
		if s.lose(job, p, text); job.State.Ended() {
			return
		}
	case job.Verdict() != nil, exit.Kind == model.ExitInterrupted, exit.Kind == model.ExitShutdown:
	case exit.Kind == model.ExitNotStarted:
		s.restartWith(job, p)
	default:
		s.fail(job, p, exit, text)
		return
	}
	s.carryOn(job, p.PreemptedBy, text)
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
		return fmt.Sprintf("%s was interrupted, and exited with code %d", process, e.Code)
	}
	return fmt.Sprintf("%s exited with code %d", process, e.Code)
}

// failure is the outcome of a job that an exit fails.
func failure(e model.Exit, text string) model.Outcome {
	return model.Outcome{End: model.End(e.Kind), Cause: text, ExitCode: &e.Code}
}

// carryOn ends a live job if the process that has just gone was the last that mattered, and otherwise notes the exit.
func (s *State) carryOn(job *model.Job, other model.JobID, text string) {
	switch verdict := job.Verdict(); {
	case allDone(job):
		s.end(job, model.Outcome{End: model.EndCompleted, Cause: text, ExitCode: new(0)})
	case verdict != nil && job.Count() == 0:
		s.note(job.ID, model.EventExited, other, text)
		s.end(job, *verdict)
	default:
		s.note(job.ID, model.EventExited, other, text)
		if !job.Elastic() && job.State == model.Running && job.Count() == 0 {
			job.State, job.StartedAt = model.Deferred, 0
			s.note(job.ID, model.EventRequeued, 0, "it was requeued, and waits again")
		}
	}
}

// windDown stops a job's processes, and leaves its outcome open until they have gone.
func (s *State) windDown(job *model.Job, verdict model.Outcome) {
	job.EditProgress().Verdict = &verdict
	s.note(job.ID, model.EventStopping, 0, verdict.Cause)
	s.stopAll(job)
}

// restartWith stops the processes that cannot go on without one that must run again.
func (s *State) restartWith(job *model.Job, p *model.Process) {
	if !p.Preemptable {
		s.stopAll(job)
	}
}

// fail follows a process's own failure.
func (s *State) fail(job *model.Job, p *model.Process, exit model.Exit, text string) {
	if exit.Kind == model.ExitCannotStart {
		if noteMiss(job, model.Miss{Index: model.EveryIndex, Machine: p.Machine}); s.mayStartElsewhere(job, exit) {
			s.restartWith(job, p)
			s.carryOn(job, 0, text+"; it goes to another machine")
			return
		}
	}
	switch {
	case p.Preemptable:
		s.retry(job, p, exit, text)
	case job.Exec.Requeue && job.Held() > 0:
		// It may have failed for want of a peer whose machine is not yet known to be lost.
		s.windDown(job, failure(exit, text))
	default:
		s.end(job, failure(exit, text))
	}
}

// The wait before a failed process is retried doubles from firstBackoff to lastBackoff.
const (
	firstBackoff = quantity.Duration(time.Second)
	lastBackoff  = quantity.Duration(5 * time.Minute)
)

func (s *State) retry(job *model.Job, p *model.Process, exit model.Exit, text string) {
	retries := 0
	if job.Progress != nil {
		for _, index := range job.Progress.Failures {
			if index == p.Index {
				retries++
			}
		}
	}
	if allowed := s.rulesOf(job).MaxRetries; retries >= allowed {
		s.end(job, failure(exit, fmt.Sprintf("%s, with no retry left of the %d allowed", text, allowed)))
		return
	}
	wait := min(lastBackoff, firstBackoff<<min(retries, 16))
	noteMiss(job, model.Miss{Index: p.Index, Machine: p.Machine})
	progress := job.Progress
	progress.Failures, progress.RetryAt = append(slices.Clip(progress.Failures), p.Index), max(progress.RetryAt, s.now.Add(wait))
	s.note(job.ID, model.EventExited, 0, text+"; it will be retried after "+wait.String())
}

func noteMiss(job *model.Job, miss model.Miss) {
	if progress := job.EditProgress(); !slices.Contains(progress.Misses, miss) {
		progress.Misses = append(slices.Clip(progress.Misses), miss)
	}
}

// mostMisses is on how many machines a command is tried if it has been seen to start on none.
// A misspelt program should fail soon, and not after it has had a turn on every machine.
const mostMisses = 16

// mayStartElsewhere reports whether a command that could not start has machines left to try.
func (s *State) mayStartElsewhere(job *model.Job, exit model.Exit) bool {
	a := place.Ask{Demand: place.NewDemand(job.Shape, job.Program(), s.rulesOf(job)), Fleet: &s.fleet, Job: job, Rules: s.rulesOf(job)}
	for _, miss := range job.Progress.Misses {
		if miss.Index == model.EveryIndex {
			a.Avoided = fleet.Distinct(a.Avoided, []string{miss.Machine})
		}
	}
	return (len(a.Avoided) < mostMisses || exit.RunsElsewhere) && a.Least().Fits(fleet.Empty, 0)
}
