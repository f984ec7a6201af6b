package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// describeWait tells of the hold, the drains, the agents and the victims that bear on the job.
func (q *inquiry) describeWait(f *report.Findings) {
	describe := func(hold *model.Hold) *report.Hold {
		return &report.Hold{Job: int64(hold.Job), User: q.job(hold.Job).User, Machines: hold.Machines, StartBy: hold.StartBy.Optional()}
	}
	switch own, r := q.state.HoldOf(q.Job.ID), q.reason(model.HeldForJob); {
	case own != nil && own.Stuck:
		f.Details = append(f.Details, "Nothing is held for this job just now: work that has run far longer than the rest, with no time limit, is in its way. Its hold resumes when that has gone.")
	case own != nil && own.ForCap && r == nil:
		f.Hold = describe(own)
		f.Details = append(f.Details, "Its part of the cap is held for this job. Other jobs may use that only if they cannot delay it.")
	case own != nil && own.Machines != nil:
		f.Hold = describe(own)
		f.Details = append(f.Details, "Held for this job: "+prose.List(own.Machines, "and")+". Later jobs may use the room only if they cannot delay it.")
	case r != nil:
		f.Hold = describe(q.state.HoldOf(r.Job))
		what := prose.List(f.Hold.Machines, "and")
		if k := r.Kept; k != nil {
			what = fmt.Sprintf("what it needs of a cap of %s, of which %s is in use", quantity.Amount{Name: k.Resource, Value: k.Limit}, quantity.Format(k.Resource, k.Used))
		}
		text := fmt.Sprintf("Held for job %d (%s): %s.", r.Job, f.Hold.User, what)
		if f.Hold.StartBy != nil {
			text += " That job will start by " + model.TimeOf(*f.Hold.StartBy).String() + "."
		}
		f.Details = append(f.Details, text+q.noteLongestLimit(f))
	}
	if r := q.reason(model.MaintenanceAhead); r != nil {
		q.describeMaintenance(f, q.Fleet.Named(r.Machine).Record, r.At)
	}
	q.describeDrains(f)
	if q.Program != "" && (q.first.Code == model.PoolEmpty || q.first.Detail == rules.NoAgent) {
		f.Details = append(f.Details, "A job with a command needs a machine that runs 'berth agent'.")
	}
	q.describeVictims(f)
}

func (q *inquiry) describeMaintenance(f *report.Findings, m *model.Machine, at model.Time) {
	drain := m.Drains[slices.IndexFunc(m.Drains, func(d model.Drain) bool { return d.At == at })]
	f.Maintenance = &report.Maintenance{Machine: m.Name, Reason: drain.Reason, At: drain.At.UTC(), Until: drain.Until.Optional()}
	text := fmt.Sprintf("A drain of %s is planned from %s%s.", m.Name, drain.At, drainTerms(drain))
	f.Details = append(f.Details, text+q.noteLongestLimit(f))
	f.Maintenance.LongestTimeLimit = f.LongestTimeLimit
}

// noteLongestLimit puts the longest time limit that fits, if one does, in the findings, and returns a sentence to add.
func (q *inquiry) noteLongestLimit(f *report.Findings) string {
	longest := q.longestTimeLimit()
	if longest == 0 {
		return ""
	}
	f.LongestTimeLimit = &longest
	return " The longest time limit with which this job would start now is " + longest.String() + "."
}

// longestTimeLimit returns, to the second, the longest limit with which the job would start now, or 0.
func (q *inquiry) longestTimeLimit() quantity.Duration {
	const second = quantity.Duration(time.Second)
	return second * quantity.Duration(largest(1, int64(cmp.Or(q.Shape.TimeLimit, quantity.MaxDuration)/second), func(seconds int64) bool {
		return hasRoom(q.supposing(q.changed(func(s *model.Shape) { s.TimeLimit = second * quantity.Duration(seconds) })), place.AllFences)
	}))
}

func (q *inquiry) describeVictims(f *report.Findings) {
	var names []string
	var last model.Time
	seen, named := map[int64]bool{}, map[model.JobID]bool{}
	for _, promised := range q.Job.In(model.Promised).All() {
		for _, o := range q.Fleet.Get(promised.MachineID).Occupants {
			if o.Phase != model.Stopping || seen[o.MachineID] {
				continue
			}
			user := q.job(o.Job).User
			f.Victims = append(f.Victims, report.Preemption{Job: int64(o.Job), User: user, Machine: o.Machine, StopBy: o.StopBy.UTC()})
			if last = max(last, o.StopBy); !named[o.Job] {
				named[o.Job], names = true, append(names, fmt.Sprintf("job %d (%s)", o.Job, user))
			}
		}
		seen[promised.MachineID] = true
	}
	if len(names) > 0 {
		f.Details = append(f.Details, fmt.Sprintf("It waits for %s of %s to stop, by %s.", prose.Count(len(f.Victims), "process"), prose.List(names, "and"), last))
	}
}
