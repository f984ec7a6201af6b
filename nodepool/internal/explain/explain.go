// Package explain tells of a scheduler's snapshot: why a job waits, what would start it and when, what a change would
// do, and the sums for summaries. It changes nothing but forks, and promises that each remedy has worked on one.
package explain

import (
	"slices"
	"sync"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// Explanation is why a job waits, and what would start it.
type Explanation struct {
	Job      *model.Job
	Deferral *model.Deferral // nil if it wants nothing more
	Also     []model.Deferral
	report.Findings
	Stuck    *Explanation // of the job at the end of its chain, if that waits too
	Remedies []Remedy
}

// Facts is what an explanation may ask for that is not in a snapshot. All but Standing may be nil.
type Facts struct {
	Standing func(class, user string) *report.Standing // for a fair-share job: see Survey.Standing
	Finished func(model.JobID) *model.Job              // nil if there is no record of it
	Like     func(*model.Job) []*model.Job             // its user's latest jobs of its name that have succeeded
	Runs     func(user string) Runs                    // for a forecast
}

func (f Facts) finished(id model.JobID) *model.Job {
	if f.Finished == nil {
		return nil
	}
	return f.Finished(id)
}

// Job works out a job's explanation on a snapshot that is at rest. The job need not be there any more. Remedies are
// tried on base, which is the same snapshot unless the job is only planned.
func Job(s, base *tree.State, job *model.Job, facts Facts) *Explanation {
	e := &Explanation{Job: job, Findings: report.Findings{
		Class: job.Class, User: job.User, At: s.Now().UTC(), Requested: job.Resources, Ports: job.Ports, Volumes: job.Volumes,
		Processes: job.Processes, Held: job.HeldWorkers(), Estimate: report.Estimate{Basis: "it is not waiting"},
	}}
	e.Effective, e.ShareOrder = s.Effective(job)
	if rules := s.Config().Class(job.Class); rules != nil {
		e.Nodepool, e.Quantum = rules.Pool.Name, quantity.Size(rules.Pool.Quantum)
	}
	if job.Cohort == 0 {
		return e
	}
	q := inquire(s, job, facts)
	e.Deferral = s.Deferral(job)
	for _, r := range q.reasons[1:] {
		r.Since = s.Now()
		e.Also = append(e.Also, r.Deferral)
	}
	q.surveyMachines(&e.Findings)
	q.describeCaps(&e.Findings)
	q.describeWait(&e.Findings)
	q.describeService(&e.Findings)
	if job.Elastic() {
		q.describeShare(&e.Findings, facts.Standing(job.Class, job.User))
	}
	e.Blockers = q.describeBlockers()
	e.Ahead = q.ahead()
	q.describePlace(&e.Findings)
	e.Estimate = q.estimate(e.Ahead)
	e.Remedies = q.remedies(base, e.Ahead)
	q.follow(e)
	return e
}

// inquiry looks into one waiting job on one snapshot.
type inquiry struct {
	*rules.Case
	state    *tree.State
	inside   tree.Inside
	reasons  []*rules.Reason // all that apply, in the order of the table
	first    *rules.Reason
	hopeless *rules.Reason
	facts    Facts

	// Worked out when first needed.
	measured func() *report.Evidence
	suitable []*fleet.Machine
	holdings map[capKey][]holding
}

func inquire(s *tree.State, job *model.Job, facts Facts) *inquiry {
	in := tree.Look(s)
	co := in.Line.Get(job.Cohort)
	q := &inquiry{Case: new(in.Open(job, co.Demand, co.Account)), state: s, inside: in, facts: facts}
	q.measured = sync.OnceValue(q.evidence)
	for _, r := range q.All() {
		// A cap that the request passes by itself is reached too, which would say nothing more.
		if r.Cap == nil || !slices.ContainsFunc(q.reasons, func(other *rules.Reason) bool { return other.Cap != nil && other.Cap.Kind == r.Cap.Kind }) {
			q.reasons = append(q.reasons, r)
		}
	}
	if q.reasons == nil { // only a missed wake-up could leave it so, until the next sweep
		q.reasons = []*rules.Reason{{Deferral: co.Reason}}
	}
	if q.first, q.hopeless = q.reasons[0], q.Hopeless(); !job.WantsMore() { // all that it lacks has been promised
		q.Ask = *q.Least()
	}
	return q
}

// within returns the inquiry with another ask, which keeps the job to one group.
func (q inquiry) within(grouped *place.Ask) *inquiry {
	q.Case, q.suitable = q.Within(grouped), nil
	return &q
}

// reason returns the one with this code, or nil if that does not apply.
func (q *inquiry) reason(code model.Code) *rules.Reason {
	if i := slices.IndexFunc(q.reasons, func(r *rules.Reason) bool { return r.Code == code }); i >= 0 {
		return q.reasons[i]
	}
	return nil
}

// outOfLine reports whether the job waits for something of its own, such as a dependency, and so competes with nobody yet.
func (q *inquiry) outOfLine() bool {
	at := rules.Position(q.first.Code)
	return rules.Position(model.DependencyFailed) <= at && at <= rules.Position(model.Throttled)
}

func (q *inquiry) promised() bool { return q.Job.In(model.Promised).Len() > 0 }

func (q *inquiry) job(id model.JobID) *model.Job { return q.state.Job(id) }

// hasRoom reports whether a case could be granted behind some fences, without preempting.
func hasRoom(c *rules.Case, f place.Fences) bool {
	return c.InTheWay() == nil && (f&place.Holds == 0 || c.Earmarked() == nil) && c.Find(place.Search{Fences: f, Affords: c.Affords()}, nil) != nil
}

// suitableMachines returns the machines that, when empty, would take one of the job's processes, by id.
func (q *inquiry) suitableMachines() []*fleet.Machine {
	if q.suitable == nil {
		byID := make([]*fleet.Machine, q.Fleet.LastID()+1)
		for n := range q.Needs {
			for h := range q.Suitable(n) {
				byID[h.ID] = q.Fleet.Get(h.ID)
			}
		}
		q.suitable = slices.DeleteFunc(byID, func(m *fleet.Machine) bool { return m == nil })
	}
	return q.suitable
}

// largest returns the largest value from low to high that passes, or low-1. All below one that passes must pass.
func largest(low, high int64, passes func(int64) bool) int64 {
	for low <= high {
		if middle := low + (high-low)/2; passes(middle) {
			low = middle + 1
		} else {
			high = middle - 1
		}
	}
	return high
}
