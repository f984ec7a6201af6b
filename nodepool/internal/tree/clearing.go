package tree

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/model"
)

// clearing is the claim of a gang that has too many victims for one step. All are chosen, a part at a time; then they are
// told to go, likewise; then the gang is promised their room, with more victims if commands have since spoilt
// some. Nothing else starts meanwhile. After a restart or a new configuration it claims afresh, in its turn.
type clearing struct {
	job   model.JobID
	shape *model.Shape
	plan  *preempt.Plan
	told  int // how many of its victims have been dealt with
}

func (s *State) beginClearing(job *model.Job, plan *preempt.Plan) {
	s.agenda.clearing = append(slices.Clip(s.agenda.clearing), clearing{job: job.ID, shape: job.Shape, plan: plan})
	s.stir(s.rulesOf(job).Pool)
	s.freeze() // the plan reads the books as they are
}

// clear takes one step for the first such claim, and reports whether there was one.
func (s *State) clear() bool {
	if len(s.agenda.clearing) == 0 {
		return false
	}
	k := s.agenda.clearing[0]
	s.agenda.clearing = s.agenda.clearing[1:]
	job := s.jobs.Get(int64(k.job))
	if job == nil || job.Shape != k.shape || !job.WantsMore() || s.line.Get(job.Cohort).First != job.ID {
		return true
	}
	co := s.line.Get(job.Cohort)
	c := s.open(s.world(), co)
	switch {
	case k.plan.Partial():
		k.plan = k.plan.Continue(&s.agenda.spent)
	case c.Gate(false) != nil || !c.Fits(fleet.Firm, place.AllFences):
		s.stirCohort(co)
		return true
	case k.told == len(k.plan.Victims):
		s.shares.Refresh()
		if plan := k.plan.Reseat(&c); plan != nil {
			s.promise(&c, plan)
		} else if plan, _ = preempt.Make(&c, nil); plan != nil {
			s.preempt(&c, plan)
		} else {
			s.stirCohort(co)
		}
		return true
	default:
		part := k.plan.Victims[k.told:min(len(k.plan.Victims), k.told+preempt.PartVictims)]
		k.told += len(part)
		s.evict(slices.DeleteFunc(slices.Clone(part), func(p *model.Process) bool {
			return !s.current(p) || !c.Usable(s.fleet.Get(p.MachineID), &c.Worker, place.Drains)
		}), k.job)
	}
	if k.plan != nil {
		s.agenda.clearing = slices.Insert(slices.Clip(s.agenda.clearing), 0, k)
	}
	return true
}
