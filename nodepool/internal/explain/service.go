package explain

import (
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/report"
)

// describeService says what a service's next process is for, and what serves meanwhile.
func (q *inquiry) describeService(f *report.Findings) {
	if !q.Job.IsService() || q.Job.Serials == 0 {
		return
	}
	var text string
	switch step := q.Job.Step(); {
	case step.Index == model.None || step.Halted:
	case step.Replaces == nil:
		text = fmt.Sprintf("It lacks process %d. ", step.Index)
	case step.Replaces.Moving:
		text = fmt.Sprintf("It is moving process %d off %s, which is drained, and keeps the old one until the new one is healthy. ", step.Index, step.Replaces.Machine)
	default:
		text = fmt.Sprintf("It is updating process %d, and keeps the old one on %s until the new one is healthy. ", step.Index, step.Replaces.Machine)
	}
	text += fmt.Sprintf("Healthy meanwhile: %d of %s.", q.Job.Healthy(), prose.Count(q.Job.Processes, "process"))
	if q.first.Code == model.UpdateHalted || q.first.Detail == rules.Retrying {
		text += " 'berth services " + q.Job.Name + "' shows how it failed, with its last output."
	}
	f.Details = append(f.Details, text)
}

// serviceFixes has the ways out for a service that has begun.
func (q *inquiry) serviceFixes() (fixes []fix) {
	with := func(kind, text string, edit func(*model.ServiceSpec)) {
		request := q.Job.Request
		request.Exec = new(*request.Exec)
		request.Exec.Service = new(*request.Exec.Service)
		edit(request.Exec.Service)
		fixes = append(fixes, fix{kind: kind, text: text, Steps: Steps{Request: &request}})
	}
	step, roster := q.Job.Step(), q.Job.Roster()
	if q.first.Detail == rules.Retrying {
		return nil
	} else if step.Replaces != nil {
		text := "set stop_first, so that each process stops before its replacement starts"
		if q.Job.Processes == 1 {
			text += " (nothing serves in between)"
		}
		with("stop_first", text, func(s *model.ServiceSpec) { s.StopFirst = true })
	} else if held := q.Job.In(model.Active).Len(); q.first.Code == model.AtMaximum && held < q.Job.Processes {
		fixes = append(fixes, q.fewerFix(held))
	}
	if step.Version == roster.Version && !step.Halted {
		if fixes = append(fixes, q.looserFixes()...); roster.Stable != nil {
			fixes = append(fixes, q.smallerFixes(q.startsNow)...)
		}
	}
	if roster.Stable != nil {
		with("roll_back", "roll back to the version before the update", func(s *model.ServiceSpec) { s.RollBack = true })
	}
	return fixes
}

// makesWay reports whether a draft has a service give up a process, and so want nothing until that has gone.
func (d draft) makesWay(was *model.Job, after *tree.State) bool {
	job := after.Job(was.ID)
	return d.Request != nil && job.IsService() && job.Exec.Service.StopFirst && job.Serials == was.Serials && job.Cohort == 0 &&
		slices.ContainsFunc(job.List(), departs) && (was.Roster().Stable == nil || job.Roster().Stable != nil)
}

func departs(p *model.Process) bool { return !p.Serves() }

// servedOnceGone reports whether a service gets its next process as soon as those that depart have gone.
func (q *inquiry) servedOnceGone(after *tree.State) bool {
	f := after.Fork()
	for _, p := range after.Job(q.Job.ID).List(model.Active, model.Stopping) {
		if departs(p) {
			f.Exited(p.Job, p.Serial, model.Exit{Kind: model.ExitOwn})
		}
	}
	f.Pass()
	return f.Job(q.Job.ID).Serials > q.Job.Serials
}
