package reference

import (
	"slices"
	"strings"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

// ledger remembers what a picture no longer shows.
type ledger struct {
	jobs    map[nodepool.JobID]*nodepool.Job // each as last committed
	held    map[nodepool.Dependency]bool     // at some time
	begun   map[taskKey]bool
	results map[taskKey]nodepool.Result
	idle    map[taskKey]bool // have held nothing, without having ended, since the last pass
}

func newLedger() *ledger {
	return &ledger{map[nodepool.JobID]*nodepool.Job{}, map[nodepool.Dependency]bool{}, map[taskKey]bool{}, map[taskKey]nodepool.Result{}, map[taskKey]bool{}}
}

func (l *ledger) observe(j *nodepool.Job) {
	for position := int32(0); j.IsArray() && !j.State.Ended() && int(position) < j.Whole().Parts(); position++ {
		if !holdsTask(j, position) && j.Past().EndOf(position) == "" {
			l.idle[taskKey{j.ID, position}] = true
		}
	}
	for _, on := range model.Triggers {
		if holds(on, j) {
			l.held[nodepool.Dependency{Job: j.ID, On: on}] = true
		}
	}
}

func (l *ledger) check(s step, changes nodepool.Changes) {
	for _, change := range changes.Jobs {
		j := copyJob(change.After)
		if was := l.jobs[j.ID]; was != nil && was.Outcome != nil && was.Outcome.End != nodepool.EndMachineLost && (was.Outcome.End != j.Outcome.End || was.Tally() != j.Tally()) {
			broken("what a finished job shows never changes", "%s went from %s %+v to %s %+v", j.Name, was.Outcome.End, was.Tally(), j.Outcome.End, j.Tally())
		}
		l.jobs[j.ID] = j
		l.observe(j)
	}
	for _, e := range changes.Events {
		if e.Kind == nodepool.EventRequeued { // it has started, if only for a moment
			l.held[nodepool.Dependency{Job: e.Job, On: model.OnStart}] = true
		}
	}
	for _, r := range changes.Results {
		key := taskKey{r.Job, r.Position}
		if earlier, known := l.results[key]; known && earlier.End != nodepool.EndMachineLost {
			broken("each part has one result", "%s at position %d has %s and then %s", l.jobs[r.Job].Name, r.Position, earlier.End, r.End)
		}
		l.results[key] = r
	}
	l.checkConditions(s.after)
	for _, p := range s.after.processes {
		if s.granted(p) {
			l.checkStart(p, s.after.now)
		}
	}
	for _, p := range s.after.processes {
		l.begun[p.unit.key()] = l.begun[p.unit.key()] || !p.promised()
	}
	for _, change := range changes.Jobs {
		if j := l.jobs[change.After.ID]; j.IsArray() || j.Elastic() {
			l.checkResults(j, change.Before)
			checkTally(j, change.After.Tally())
		}
	}
	clear(l.idle)
}

// checkResults wants none of a part that was cancelled or released while it held nothing, which only its job records.
func (l *ledger) checkResults(j, before *nodepool.Job) {
	const rule = "each part has one result"
	for position := range int32(j.Whole().Parts()) {
		result, has := l.results[taskKey{j.ID, position}]
		end, held := j.Past().EndOf(position), j.IsArray() && holdsTask(j, position)
		inherited := j.Past().Inherited > 0 && l.jobs[j.Batch.RetryOf].Done().Has(position)
		ran := end.State() == nodepool.Failed && end != "" || end == nodepool.EndCompleted && j.Exec != nil && !inherited
		switch {
		case held && has && result.End != nodepool.EndMachineLost:
			broken(rule, "%s at position %d runs after its end", j.Name, position)
		case held:
		case !has && (ran || before != nil && j.IsArray() && holdsTask(before, position) && !l.idle[taskKey{j.ID, position}] && (end != "" || j.State.Ended())):
			broken(rule, "%s at position %d has none", j.Name, position)
		case has && end != "" && result.End != end && (result.End != nodepool.EndReleased || end != nodepool.EndCompleted),
			has && end == "" && (!j.State.Ended() || result.End != nodepool.EndCancelled && result.End != nodepool.EndReleased):
			broken(rule, "%s at position %d has %s, but its job says %q", j.Name, position, result.End, end)
		}
	}
}

func holdsTask(j *nodepool.Job, position int32) bool {
	return slices.ContainsFunc(j.List(nodepool.Active, nodepool.Stopping), func(p *nodepool.Process) bool { return p.Task == position })
}

// checkTally counts part by part, and holds the job's state to that.
func checkTally(j *nodepool.Job, got nodepool.Tally) {
	counts, left := map[nodepool.State]int{}, 0
	for position := range int32(j.Whole().Parts()) {
		state := nodepool.Deferred
		if end := j.Past().EndOf(position); end != "" {
			counts[end.State()]++
			continue
		}
		switch left++; {
		case j.State == nodepool.Succeeded:
			state = nodepool.Succeeded
		case j.State.Ended():
			state = nodepool.Cancelled
		case j.IsArray() && holdsTask(j, position),
			!j.IsArray() && slices.ContainsFunc(j.List(nodepool.Active, nodepool.Stopping), func(p *nodepool.Process) bool { return p.Index == position }):
			state = nodepool.Running
		}
		counts[state]++
	}
	want := nodepool.Tally{
		Waiting: counts[nodepool.Deferred], Running: counts[nodepool.Running], Succeeded: counts[nodepool.Succeeded] - int(j.Past().Inherited),
		Failed: counts[nodepool.Failed], Cancelled: counts[nodepool.Cancelled],
	}
	most := j.StatedBatch().MaxFailures
	switch {
	case got != want && (j.IsArray() || j.Exec != nil): // a plain allocation may be cut below an index that it has given back
		broken("tallies add up", "%s says %+v, not %+v", j.Name, got, want)
	case j.State == nodepool.Succeeded && (want.Failed+want.Cancelled > 0 || left > 0 && j.Exec != nil):
		broken("a job succeeds only if all its parts did", "%s: %+v, with %d left", j.Name, want, left)
	case !j.State.Ended() && (most > 0 && want.Failed >= most || j.IsArray() && left == 0):
		broken("a job ends when that is decided", "%s: %+v", j.Name, want)
	case j.IsArray() && j.State == nodepool.Failed && left > 0 && j.Exec != nil && (most == 0 || want.Failed < most) && !corrected(j):
		broken("a failure stops no other part", "%s: %+v", j.Name, want)
	}
}

// corrected reports whether a job gave up after too many failures, of which a late exit may since have made fewer.
func corrected(j *nodepool.Job) bool {
	return strings.HasPrefix(j.Outcome.Cause, "max_failures") &&
		slices.ContainsFunc(j.Past().Failed, func(f nodepool.Failure) bool { return f.End == nodepool.EndMachineLost })
}

// checkExit compares a job before and after one process's exit, which touches no other task, nor another worker
// of a fair-share job that has no driver.
func checkExit(before, after *nodepool.Job, exited *nodepool.Process) {
	most := after.StatedBatch().MaxFailures
	if most > 0 && after.Tally().Failed >= most {
		return
	}
	for _, p := range before.List(nodepool.Active) {
		apart := p.Task != exited.Task || before.Elastic() && before.Driver == nil && !exited.Unconfirmed || before.IsService()
		if p.Serial != exited.Serial && apart && after.In(nodepool.Active).Get(int64(p.Serial)) == nil {
			broken("a failure stops no other part", "%s lost %s", before.Name, p.Title())
		}
	}
}

// checkTimers looks for a back-off or a warning that is overdue.
func (p *picture) checkTimers() {
	for _, j := range p.jobs {
		for _, u := range j.units() {
			if u.over() {
				continue
			} else if slices.ContainsFunc(u.Past().Resting, func(r nodepool.Rest) bool { return r.Until <= p.now }) {
				broken("a back-off ends on time", "%s", j.Name)
			}
			if u.Exec == nil || u.Exec.Warning == nil || u.TimeLimit == 0 || u.StartedAt == 0 || u.Verdict() != nil {
				continue
			}
			if due := u.deadline(0).Add(-min(u.Exec.Warning.Before, u.TimeLimit/2)); u.Past().Warned != (due <= p.now) {
				broken("a warning comes on time", "%s's is due at %s", j.Name, due)
			}
		}
	}
}
