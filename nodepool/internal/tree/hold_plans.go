package tree

import (
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/hold"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// release takes away a hold's machines and times.
func release(h *model.Hold, forCap bool) {
	h.ForCap, h.Machines, h.Seats, h.RoomAt, h.OpenUntil, h.StartBy = forCap, nil, nil, 0, 0, 0
}

// awaitCap works out when the caps will allow a job. That means looking at every process, so it is done only when the
// wait for them begins, and when the time has passed.
func (s *State) awaitCap(h *model.Hold, f *hold.Forecast) {
	if !h.ForCap || h.RoomAt != 0 && h.OpenUntil < s.now {
		release(h, true)
		if at := f.Relief().At; s.now < at && at != model.Never {
			s.schedule(h, at, false)
		}
		h.ProgressAt = s.now
	}
	if h.RoomAt != 0 {
		s.reviewBy(h.OpenUntil + 1)
	}
}

// schedule gives a hold a known time. Unless its class states hold_after, the first such time is a promise with room
// for one short job, and stays though the work ends sooner.
func (s *State) schedule(h *model.Hold, at model.Time, roomy bool) {
	switch rules := s.rulesOf(s.Job(h.Job)); {
	case !roomy || rules.HoldAfter != nil:
		h.OpenUntil = at
	case h.RoomAt == 0:
		h.OpenUntil = at.Add(place.Short + rules.PreemptGrace)
	}
	h.RoomAt, h.OpenUntil = at, max(at, h.OpenUntil)
}

// awaitRoom keeps a hold's machines until others will suit its job sooner. It reports whether there ever could be any.
func (s *State) awaitRoom(h *model.Hold, f *hold.Forecast, changed []int64) bool {
	s.watchDrains(f.Case)
	f.Except = func(m *fleet.Machine) bool {
		return m.Hold != nil && m.Hold.Job != h.Job && m.Hold.Rank <= f.Rules.Rank()
	}
	last, known := s.holding.last[h.Job]
	if known = known && h.Machines != nil; known && s.agenda.planned == (planning{h.Job, s.now, s.agenda.moves}) {
		return true
	}
	if known && !f.WithDriver && f.Affords() == nil && !s.guaranteeSways(f.Class) && last.drain == s.nextDrain(f.Job) &&
		!slices.ContainsFunc(changed, func(id int64) bool {
			m := s.fleet.Get(id)
			return m != nil && (m.Hold != nil && m.Hold.Job == h.Job || f.Improves(m, last.Opening))
		}) {
		return true
	}
	var held []int64
	for _, name := range h.Machines {
		held = append(held, s.fleet.Named(name).ID)
	}
	if plan := f.Plan(held); plan != nil {
		s.planHold(h, plan)
		return true
	}
	release(h, false)
	f.Except = nil
	return f.Foreseeable() // it is next when those holds have ended
}

// guaranteeSways reports whether what a class could preempt depends on how much of some guarantee is in use.
func (s *State) guaranteeSways(class *share.Class) bool {
	return slices.ContainsFunc(s.shares.Guaranteed(class.Home), func(id share.ID) bool { return id == class.ID || s.shares.Class(id).Fair() })
}

// nextDrain returns the first time at which a drain begins or ends that a job would not run past if it started now, or 0.
func (s *State) nextDrain(job *model.Job) model.Time {
	return s.fleet.NextDrainChange(s.now.Add(job.TimeLimit))
}

// planHold gives a hold its machines and times, and ends any less urgent hold that has one of them.
func (s *State) planHold(h *model.Hold, plan *hold.Plan) {
	byName := make([]int, len(plan.Machines)) // positions in the plan
	names := make([]string, len(plan.Machines))
	for i, id := range plan.Machines {
		m := s.fleet.Get(id)
		if byName[i], names[i] = i, m.Spec.Name; m.Hold != nil && m.Hold.Job != h.Job {
			s.setHold(m.Hold.Job, nil)
		}
	}
	slices.SortFunc(byName, func(i, j int) int { return strings.Compare(names[i], names[j]) })
	machines := prose.Each(byName, func(i int) string { return names[i] })
	if h.ForCap {
		release(h, false)
	}
	// Patience starts afresh on other machines, and when a known time becomes unknown.
	if !slices.Equal(machines, h.Machines) || h.RoomAt != 0 && plan.Last.At == model.Never {
		h.ProgressAt, h.CheckAt = s.now, 0
	}
	if plan.Last.At == model.Never {
		release(h, false)
	} else {
		s.schedule(h, max(plan.Last.At, h.ProgressAt), true)
		h.StartBy = h.OpenUntil.Add(plan.Grace)
		if s.guaranteeMayNeed(s.Job(h.Job)) {
			h.StartBy = 0
		}
	}
	h.Machines, h.Seats = machines, nil
	for _, i := range byName[:len(plan.Seats)] {
		h.Seats = append(h.Seats, plan.Seats[i])
	}
	last := map[model.JobID]outlook{h.Job: {plan.Last, s.nextDrain(s.Job(h.Job))}}
	for _, other := range s.holds {
		if opening, known := s.holding.last[other.Job]; known && other.Job != h.Job {
			last[other.Job] = opening
		}
	}
	s.holding.last = last
}

// guaranteeMayNeed reports whether the room that is held for a job may come to be all that is left for a guarantee: by a
// drain elsewhere, or, if the job could not be preempted from it, because other work has taken the rest.
func (s *State) guaranteeMayNeed(job *model.Job) bool {
	class := s.shares.ClassFor(s.rulesOf(job))
	return slices.ContainsFunc(s.shares.Guaranteed(class.Home), func(other share.ID) bool {
		return !s.fleet.DrainChanges().Empty() || other != class.ID && (!class.Fair() || job.Driver != nil)
	})
}
