package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// describeWait tells of the hold, the planned drain, the agents and the victims that bear on the job.
func (q *inquiry) describeWait(f *report.Findings) {
	describe := func(hold *model.Hold) *report.Hold {
		return &report.Hold{Job: int64(hold.Job), User: q.job(hold.Job).User, Machines: hold.Machines, StartBy: hold.StartBy.Optional()}
	}
	if hold := q.state.HoldOf(q.Job.ID); hold != nil {
		f.Hold = describe(hold)
		f.Details = append(f.Details, "Held for this job: "+prose.List(hold.Machines, "and")+". Later jobs may use the room only if they cannot delay it.")
	} else if r := q.reason(model.HeldForJob); r != nil {
		f.Hold = describe(q.state.HoldOf(r.Job))
		text := fmt.Sprintf("Held for job %d (%s): %s.", r.Job, f.Hold.User, prose.List(f.Hold.Machines, "and"))
		if f.Hold.StartBy != nil {
			text += " That job will start by " + model.TimeOf(*f.Hold.StartBy).String() + "."
		}
		f.Details = append(f.Details, text+limitSentence(q.longestTimeLimit()))
	}
	if r := q.reason(model.MaintenanceAhead); r != nil {
		q.describeMaintenance(f, q.Fleet.Named(r.Machine).Record, r.At)
	}
	if q.Program != "" && (q.first.Code == model.PoolEmpty || q.first.Detail == rules.NoAgent) {
		f.Details = append(f.Details, "A job with a command needs a machine that runs 'berth agent'.")
	}
	q.describeVictims(f)
}

func (q *inquiry) describeMaintenance(f *report.Findings, m *model.Machine, at model.Time) {
	drain := m.Drains[slices.IndexFunc(m.Drains, func(d model.Drain) bool { return d.At == at })]
	longest := q.longestTimeLimit()
	f.Maintenance = &report.Maintenance{Machine: m.Name, Reason: drain.Reason, At: drain.At.UTC(), Until: drain.Until.Optional()}
	text := fmt.Sprintf("A drain of %s is planned from %s", m.Name, drain.At)
	if drain.Until != 0 {
		text += " until " + drain.Until.String()
	}
	if drain.Reason != "" {
		text += " (" + drain.Reason + ")"
	}
	if longest > 0 {
		f.Maintenance.LongestTimeLimit = &longest
	}
	f.Details = append(f.Details, text+"."+limitSentence(longest))
}

func limitSentence(longest quantity.Duration) string {
	if longest == 0 {
		return ""
	}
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

// ahead counts the waiting jobs that are served before this one and could use one of its machines.
func (q *inquiry) ahead() (count int) {
	if q.promised() {
		return 0 // its room is kept for it
	}
	rivals := contest{inquiry: q, mine: make([]bool, q.Fleet.LastID()+1), choices: map[string][]*fleet.Host{}}
	for _, m := range q.suitableMachines() {
		rivals.mine[m.ID] = true
	}
	for co := range q.inside.Line.After(0) {
		if co.Reason.ActionBy == model.Nobody && !co.Watch.Dormant() {
			if jobs := q.servedFirst(co); jobs > 0 && rivals.competes(co) {
				count += jobs
			}
		}
	}
	return count
}

// servedFirst returns how many of a cohort's jobs come before this one. Between users, fair share has no line.
func (q *inquiry) servedFirst(co *queue.Cohort) (jobs int) {
	switch order := share.CompareLevels(q.Shares.ClassOf(co.Account).Rules, q.Rules); {
	case order == 0 && (!q.Job.Elastic() || co.ID == q.Job.Cohort):
		for place := range co.Members {
			if place >= q.Job.Place {
				break
			}
			jobs++
		}
	case order < 0 || co.Account == q.Account && co.Turn().Less(q.inside.Line.Get(q.Job.Cohort).Turn()):
		jobs = co.Size()
	}
	return jobs
}

// contest tells whether other cohorts could use any of an inquiry's suitable machines.
type contest struct {
	*inquiry
	mine    []bool                   // by machine id
	choices map[string][]*fleet.Host // by a cohort's class and conditions: one of each kind of those machines that it allows
	key     []byte
}

func (r *contest) competes(co *queue.Cohort) bool {
	if r.key = append(r.key[:0], co.Shape.Class...); len(co.Pinned)+len(co.Constraints) > 0 {
		r.key = place.Key(append(r.key, 0), &model.Shape{Machines: co.Pinned, Constraints: co.Constraints}, "")
	}
	hosts, known := r.choices[string(r.key)]
	if !known {
		a := place.Ask{Demand: co.Demand, Fleet: r.Fleet, Rules: r.Shares.ClassOf(co.Account).Rules}
		for kind := range a.Shortlist(&co.Worker).Kinds {
			if i := slices.IndexFunc(kind, func(h *fleet.Host) bool { return r.mine[h.ID] && a.Chooses(h) }); i >= 0 {
				hosts = append(hosts, kind[i])
			}
		}
		r.choices[string(r.key)] = hosts
	}
	return slices.ContainsFunc(hosts, func(h *fleet.Host) bool { return co.Worker.Suits(h) && co.Equipped(h, &co.Worker) })
}
