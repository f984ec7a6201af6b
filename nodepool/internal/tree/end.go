package tree

import (
	"cmp"
	"fmt"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// end gives a unit its outcome, and stops what it has.
func (s *State) end(u model.Unit, outcome model.Outcome) {
	outcome.At = s.now
	if u.IsTask() {
		s.close(u, &outcome)
		s.endParts(u.Whole(), u.Position, u.Position, outcome, u.Past().Used)
		return
	}
	job := u.Job
	outcome.Each, outcome.ShareOrder = s.Effective(job)
	if !job.State.Ended() {
		s.link(job, false)
		s.listRetry(job, false)
		s.listService(job, false)
	}
	for _, task := range job.Units() {
		if rest := (model.Outcome{At: s.now, End: model.EndCancelled, Cause: outcome.Cause}); task.IsTask() && task.Outcome == nil {
			if outcome.End == model.EndReleased {
				rest.End = outcome.End
			}
			s.close(s.unit(job, task.Position), &rest)
		}
	}
	job.State = outcome.End.State()
	s.note(job.ID, model.EventEnded, 0, outcome.Cause)
	if !job.IsArray() {
		s.close(u, &outcome)
	}
	job.Outcome = &outcome
	s.notify(&s.agenda.ended, job, job.ID)
}

func (s *State) close(u model.Unit, outcome *model.Outcome) {
	if u.Outcome = outcome; u.Exec == nil && u.Held() > 0 {
		progress := u.EditProgress()
		progress.Attempts, progress.Machines = max(1, progress.Attempts), u.Hosts()
	}
	s.stopAll(u)
}

// mostNoted is how many of an array's failures are in its history. Its results have them all.
const mostNoted = 100

// endParts records how a range of an array's tasks has ended.
func (s *State) endParts(array model.Unit, first, last int32, outcome model.Outcome, used model.Used) {
	array.Mark(s.owner, first, last, &outcome, used)
	switch outcome.End.State() {
	case model.Succeeded:
		s.clearTasks(array.Job, first, last)
	case model.Failed:
		if array.Progress.Count(model.Failed) <= mostNoted {
			s.note(array.ID, model.EventExited, 0, outcome.Cause)
		}
	default:
	}
	// Of one that has ended, only a loss can be corrected.
	if !array.Over() || array.Outcome.End == model.EndMachineLost && allEnded(array) {
		s.endIfDecided(array, "")
	}
}

// endProcess records that a process's work has ended for good.
func (s *State) endProcess(u model.Unit, p *model.Process, outcome model.Outcome, used model.Used) {
	outcome.At = s.now
	if u.Mark(s.owner, p.Index, p.Index, &outcome, used); p.Preemptable && !u.IsArray() {
		effort := model.Effort{Attempts: p.Attempt, Machines: []string{p.Machine}, Used: used}
		s.changes.Results = append(s.changes.Results, model.Result{Job: u.ID, Position: p.Index, StartedAt: p.StartedAt, Outcome: outcome, Effort: effort})
	}
}

// allEnded reports whether nothing is left to do. Nothing waits for a plain allocation's driver.
func allEnded(u model.Unit) bool {
	if u.IsArray() && !u.IsTask() {
		return u.Past().Ended() == u.Parts()
	} else if u.Exec != nil && u.Exec.Once && u.Done().Has(0) { // the others were only there for it
		return true
	}
	workers, driver := u.Undone()
	return workers == 0 && (!driver || u.Exec == nil)
}

// endIfDecided ends a unit that has nothing left to do, or too many failures, and reports whether it has.
// last is what has just happened, if anything.
func (s *State) endIfDecided(u model.Unit, last string) bool {
	most := u.StatedBatch().MaxFailures
	gaveUp := most > 0 && !u.IsTask() && u.Past().Count(model.Failed) >= most
	if !gaveUp && !allEnded(u) {
		return false
	}
	outcome := summary(u, last)
	if !allEnded(u) {
		outcome.Cause = fmt.Sprintf("max_failures is %d, so the rest were cancelled after ", most) + outcome.Cause
	}
	s.end(u, outcome)
	return true
}

// summary is the outcome of a unit whose parts have ended: the first failure, else a cancel, else success.
func summary(u model.Unit, last string) model.Outcome {
	noun, past := "process", u.Past()
	if u.IsArray() && !u.IsTask() {
		noun = "task"
	}
	for _, state := range [...]model.State{model.Failed, model.Cancelled} {
		for _, f := range past.Failed {
			if f.End.State() != state || f.Parts.Len() == 0 {
				continue
			} else if all := u.Parts() - int(past.Inherited); all > 1 {
				verb := map[model.State]string{model.Failed: "failed, the first because", model.Cancelled: "did not run to the end:"}[state]
				f.Cause = fmt.Sprintf("%d of %s %s %s", past.Count(state), prose.Count(all, noun), verb, f.Cause)
			}
			return f.Outcome
		}
	}
	if u.Exec == nil {
		return model.Outcome{End: model.EndReleased, Cause: "all its " + prose.Plural(noun) + " were given back"}
	}
	return model.Outcome{End: model.EndCompleted, Cause: cmp.Or(last, "all its "+prose.Plural(noun)+" exited with code 0"), ExitCode: completion.ExitCode}
}

func (s *State) stopAll(u model.Unit) {
	s.changeEach(u.List(), func(p *model.Process) { s.stop(u, p) })
}

// stop frees a plain allocation at once. A command stays charged until its agent says that it has gone.
func (s *State) stop(u model.Unit, p *model.Process) {
	switch {
	case u.Exec == nil || p.Phase == model.Promised:
		s.drop(u, p)
	case p.Phase == model.Active:
		s.revise(u, p, func(p *model.Process) { p.Phase, p.StopBy = model.Stopping, s.now.Add(s.rulesOf(u.Job).PreemptGrace) })
	}
}
