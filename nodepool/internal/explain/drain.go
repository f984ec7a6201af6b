package explain

import (
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/report"
)

// Outlasting returns the jobs on a machine that may still be there at some time, going by their time limits, rising.
func Outlasting(s *tree.State, machine string, at model.Time) (ids []model.JobID) {
	for _, o := range tree.Look(s).Fleet.Named(machine).Occupants {
		if o.Phase != model.Promised && (o.Ends > at || at <= s.Now()) {
			ids = append(ids, o.Job)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Blocked returns the waiting jobs that a drain would keep waiting, rising: those that cannot run without its machine,
// and that time limits do not show to start before it begins. The snapshots are without the drain, with it as it is
// planned, and with it in force.
func Blocked(before, planned, inForce *tree.State, begins model.Time) (ids []model.JobID) {
	for co := range tree.Look(inForce).Line.After(0) {
		if co.Watch.Suited || hasHome(inForce, inForce.Job(co.First)) {
			continue
		}
		if first := before.Job(co.First); first.Cohort != 0 && hasHome(before, first) {
			for _, id := range co.Members {
				ids = append(ids, id)
			}
		}
	}
	f := planned.Fork()
	for spent := 0; ; {
		ids = slices.DeleteFunc(ids, func(id model.JobID) bool { job := f.Job(id); return job == nil || job.Cohort == 0 })
		next := nextChange(f)
		if spent += max(1, len(dueBy(tree.Look(f).Timers, next, mostForeseen+1))); len(ids) == 0 || next >= begins || spent > mostForeseen {
			slices.Sort(ids)
			return ids
		}
		stopBy(f, next)
		f.Pass()
		f.Commit()
	}
}

// hasHome reports whether the online machines would hold a waiting job if they were empty.
func hasHome(s *tree.State, job *model.Job) bool {
	in := tree.Look(s)
	in.Breathe()
	co := in.Line.Get(job.Cohort)
	return new(in.Open(job, co.Demand, co.Account)).Least().Fits(fleet.Empty, place.Offline)
}

// describeDrains says why the drained machines that would suit the job are so.
func (q *inquiry) describeDrains(f *report.Findings) {
	drained := slices.ContainsFunc(f.Funnel.Stages, func(s report.Stage) bool { return s.Check == "drained" })
	if !drained || q.reason(model.HostsUnavailable) == nil && q.reason(model.HostsBusy) == nil {
		return
	}
	var causes []string
	machines := map[string][]string{}
	for _, m := range q.suitableMachines() {
		for _, drain := range m.Record.Drains {
			if drain.At > q.Now {
				continue
			}
			cause := "by " + drain.By + drainTerms(drain)
			if machines[cause] == nil {
				causes = append(causes, cause)
			}
			machines[cause] = append(machines[cause], m.Spec.Name)
		}
	}
	for _, cause := range causes[:min(len(causes), mostShown)] {
		f.Details = append(f.Details, fmt.Sprintf("Drained %s: %s.", cause, prose.List(machines[cause], "and")))
	}
}

// drainTerms gives a drain's end and its reason, to follow other words.
func drainTerms(drain model.Drain) (text string) {
	if drain.Until != 0 {
		text = " until " + drain.Until.String()
	}
	if drain.Reason != "" {
		text += " (" + drain.Reason + ")"
	}
	return text
}
