package tree

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// failure is the outcome of the work that an exit fails.
func failure(e model.Exit, text string) model.Outcome {
	return model.Outcome{End: model.End(e.Kind), Cause: text, ExitCode: &e.Code}
}

// fail follows a process's own failure.
func (s *State) fail(u model.Unit, p *model.Process, exit model.Exit, text string) {
	outcome, miss := failure(exit, text), model.Miss{Index: model.EveryIndex, Machine: p.Machine}
	if exit.Kind == model.ExitCannotStart {
		if noteMiss(u, miss); s.mayStartElsewhere(u, exit) {
			s.restartWith(u, p)
			s.carryOn(u, 0, text+"; it goes to another machine")
			return
		}
	}
	if p.Preemptable {
		miss.Index = p.Index
	}
	if s.allowedRetries(u, miss.Index) > 0 {
		noteMiss(u, miss)
	}
	switch {
	case p.Preemptable && s.retry(u, p.Index, &outcome):
		s.noteOf(u, model.EventExited, 0, outcome.Cause)
	case p.Preemptable && u.Driver == nil:
		s.endProcess(u, p, outcome, exit.Used)
		s.carryOn(u, 0, outcome.Cause)
	case p.Preemptable:
		s.end(u, outcome)
	case u.Exec.Requeue && u.Held() > 0:
		// It may have failed for want of a peer whose machine is not yet known to be lost.
		s.windDown(u, outcome)
	default:
		s.failUnit(u, outcome)
	}
}

// failUnit ends a unit, or has it run again if it may.
func (s *State) failUnit(u model.Unit, outcome model.Outcome) {
	if outcome.End != model.EndCannotStart && s.retry(u, model.EveryIndex, &outcome) {
		s.windDown(u, model.Outcome{End: again, Cause: outcome.Cause})
	} else {
		s.end(u, outcome)
	}
}

// allowedRetries returns how many a worker may have, or with EveryIndex the whole unit.
func (s *State) allowedRetries(u model.Unit, index int32) int32 {
	switch {
	case u.Exec == nil:
	case u.Exec.Retries != nil:
		return int32(*u.Exec.Retries)
	case index != model.EveryIndex:
		return int32(s.rulesOf(u.Job).MaxRetries)
	}
	return 0
}

// The wait before a retry doubles from firstBackoff to lastBackoff.
const (
	firstBackoff = quantity.Duration(time.Second)
	lastBackoff  = quantity.Duration(5 * time.Minute)
)

// retry begins the back-off of a worker or a whole unit, unless it has no retry left. It says which in the outcome's cause.
func (s *State) retry(u model.Unit, index int32, outcome *model.Outcome) bool {
	had, allowed := u.Past().Failures.Of(index), s.allowedRetries(u, index)
	if had >= allowed {
		if allowed > 0 {
			outcome.Cause += fmt.Sprintf(", with no retry left of the %d allowed", allowed)
		}
		return false
	}
	outcome.Cause += "; it will be retried after " + s.rest(u, index, had).String()
	u.Progress.Failures = u.Progress.Failures.Raised(s.owner, index)
	return true
}

// rest begins the back-off that follows so many earlier ones, and returns its length.
func (s *State) rest(u model.Unit, index, had int32) quantity.Duration {
	wait, progress := min(lastBackoff, firstBackoff<<min(had, 16)), u.EditProgress()
	resting := without(progress.Resting, func(r model.Rest) bool { return r.Index == index })
	at, _ := slices.BinarySearchFunc(resting, s.now.Add(wait)+1, func(r model.Rest, until model.Time) int { return cmp.Compare(r.Until, until) })
	progress.Resting = slices.Insert(slices.Clone(resting), at, model.Rest{Index: index, Until: s.now.Add(wait)})
	return wait
}

func noteMiss(u model.Unit, miss model.Miss) {
	if progress := u.EditProgress(); !slices.Contains(progress.Misses, miss) {
		progress.Misses = append(slices.Clip(progress.Misses), miss)
	}
}

// mostMisses is on how many machines a command is tried if it has been seen to start on none.
// A misspelt program should fail soon, and not after it has had a turn on every machine.
const mostMisses = 16

// mayStartElsewhere reports whether a command that could not start has machines left to try.
func (s *State) mayStartElsewhere(u model.Unit, exit model.Exit) bool {
	a := place.Ask{Demand: place.NewDemand(u.Shape, u.Program(), s.rulesOf(u.Job)), Fleet: &s.fleet, Job: u.Job, Next: u, Rules: s.rulesOf(u.Job)}
	for _, miss := range u.Progress.Misses {
		if miss.Index == model.EveryIndex {
			a.Avoided = fleet.Distinct(a.Avoided, []string{miss.Machine})
		}
	}
	return (len(a.Avoided) < mostMisses || exit.RunsElsewhere) && a.Least().Fits(fleet.Empty, 0)
}
