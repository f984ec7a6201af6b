package tree

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/hold"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// holding is what saves planning every hold in every pass.
type holding struct {
	due  model.Time                   // when a hold may next ripen, lose patience or run into a drain
	era  int64                        // rises when a job for which no hold could be made may have one
	last map[model.JobID]hold.Opening // of each hold's plan, where it is known; replaced, never changed
}

func (h *holding) forget() { h.era, h.last = h.era+1, nil }

// replan has a job's hold, if it has one, planned afresh at the next review.
func (h *holding) replan(id model.JobID) {
	if _, known := h.last[id]; known {
		h.last = maps.Clone(h.last)
		delete(h.last, id)
	}
}

// lapse is a hold that has run out of patience, and not yet been passed on.
type lapse struct {
	nodepool string
	order    int64
}

// HoldOf returns the hold for a job, or nil.
func (s *State) HoldOf(id model.JobID) *model.Hold {
	if i := slices.IndexFunc(s.holds, func(h model.Hold) bool { return h.Job == id }); i >= 0 {
		return &s.holds[i]
	}
	return nil
}

func (s *State) placeOf(job *model.Job) cow.Key {
	return cow.Key{A: int64(s.rulesOf(job).Rank()), B: job.Place}
}

// setHold replaces a job's hold; nil ends it.
func (s *State) setHold(id model.JobID, h *model.Hold) {
	old := s.HoldOf(id)
	if old == nil && h == nil {
		return
	}
	if s.holds = without(s.holds, func(h model.Hold) bool { return h.Job == id }); h != nil {
		s.holds = append(slices.Clone(s.holds), *h)
		slices.SortFunc(s.holds, func(a, b model.Hold) int { return cmp.Compare(a.Job, b.Job) })
	}
	if old != nil && h != nil && old.RoomAt == h.RoomAt && slices.Equal(old.Machines, h.Machines) {
		return
	}
	fence := func(h *model.Hold, fence *fleet.Hold) {
		for _, name := range h.Machines {
			if m := s.fleet.Named(name); m != nil {
				s.stir(s.cfg.Pools[m.Pool])
				s.fleet.SetHold(m.ID, fence)
				s.gain(m.ID)
			}
		}
	}
	if old != nil {
		fence(old, nil)
	}
	if h != nil {
		fence(h, &fleet.Hold{Job: id, Place: s.placeOf(s.Job(id)), RoomAt: h.RoomAt})
	}
}

// progressed tells the holds that non-preemptable work is leaving a machine.
func (s *State) progressed(m *fleet.Machine, o *fleet.Occupant) {
	if o.Whole {
		s.holding.era++
	}
	if m.Hold != nil && o.Phase != model.Promised {
		h := *s.HoldOf(m.Hold.Job)
		h.ProgressAt = s.now
		s.setHold(h.Job, &h)
	}
}

// patienceEnds is Never for a hold whose time is known: its estimate is a promise.
func (s *State) patienceEnds(h *model.Hold) model.Time {
	if h.RoomAt != 0 {
		return model.Never
	}
	return h.ProgressAt.Add(cmp.Or(s.rulesOf(s.Job(h.Job)).HoldPatience, quantity.Duration(time.Hour)))
}

// lapseHolds ends the holds that have run out of patience, and reports whether there were any. Others may use their
// machines before the next is made.
func (s *State) lapseHolds() (some bool) {
	for _, h := range s.holds {
		if s.patienceEnds(&h) <= s.now {
			s.agenda.lapsed, some = append(s.agenda.lapsed, lapse{h.Nodepool, queue.HoldOrder(s.placeOf(s.Job(h.Job)))}), true
			s.setHold(h.Job, nil)
		}
	}
	return some
}

// reviewHolds brings each pool's hold up to date, and reports whether that has changed any fence. Reasons must be.
func (s *State) reviewHolds() bool {
	moves, changed := s.agenda.moves, drain(&s.agenda.changed)
	s.holding.due = model.Never
	for _, h := range s.holds {
		s.renewHold(&h, changed)
	}
	for _, l := range s.agenda.lapsed {
		if pool := s.cfg.Pool(l.nodepool); pool != nil {
			s.chooseHolder(pool, l.order+1)
		}
	}
	s.agenda.lapsed = nil
	for _, pool := range s.cfg.Pools {
		s.chooseHolder(pool, 0)
	}
	for _, h := range s.holds {
		s.holding.due = min(s.holding.due, s.patienceEnds(&h))
	}
	return s.agenda.moves != moves
}

// watchDrains has holds reviewed when a planned drain next comes too near for a job.
func (s *State) watchDrains(c *rules.Case) {
	if c.WatchFences(0); c.Watch.Until != 0 {
		s.holding.due = min(s.holding.due, c.Watch.Until)
	}
}

// renewHold keeps a hold's machines until others will suit its job sooner.
func (s *State) renewHold(h *model.Hold, changed []int64) {
	co := s.line.Get(s.Job(h.Job).Cohort)
	c := s.open(s.world(), co)
	if co.First != h.Job || co.Reason.Code != model.HostsBusy || c.InTheWay() != nil {
		s.setHold(h.Job, nil)
		return
	}
	s.watchDrains(&c)
	f := hold.For(&c)
	last, known := s.holding.last[h.Job]
	if known && !c.WithDriver && !c.Capped() && len(s.shares.Guaranteed(c.Class.Pool.Index)) == 0 && s.fleet.DrainChanges().Empty() &&
		!slices.ContainsFunc(changed, func(id int64) bool {
			m := s.fleet.Get(id)
			return m.Hold != nil && m.Hold.Job == h.Job || f.Improves(m, last)
		}) {
		return
	}
	var ids []int64
	for _, name := range h.Machines {
		ids = append(ids, s.fleet.Named(name).ID)
	}
	plan := f.Settle(f.Plan(ids))
	if best := f.Settle(f.Plan(nil)); plan == nil || best != nil && best.Last.Before(plan.Last) {
		plan = best
	}
	if plan == nil {
		s.setHold(h.Job, nil)
	} else {
		s.planHold(*h, plan)
	}
}

// planHold gives a hold its machines and times.
func (s *State) planHold(h model.Hold, plan *hold.Plan) {
	var machines []string
	for _, id := range plan.Machines {
		machines = append(machines, s.fleet.Get(id).Spec.Name)
	}
	// Patience starts afresh on other machines, and when a known time becomes unknown.
	if slices.Sort(machines); !slices.Equal(machines, h.Machines) || h.RoomAt != 0 && plan.Last.At == model.Never {
		h.ProgressAt = s.now
	}
	if h.Machines, h.RoomAt, h.StartBy = machines, 0, 0; plan.Last.At != model.Never {
		h.RoomAt = max(plan.Last.At, h.ProgressAt)
		h.StartBy = h.RoomAt.Add(plan.Grace)
	}
	last := map[model.JobID]hold.Opening{h.Job: plan.Last}
	for _, other := range s.holds {
		if opening, known := s.holding.last[other.Job]; known && other.Job != h.Job {
			last[other.Job] = opening
		}
	}
	s.holding.last = last
	s.setHold(h.Job, &h)
}

// chooseHolder gives the pool's hold to the first job in line, from a queue.HoldOrder on, that only lacks room, if that
// job has waited long enough and is ahead of the present holder.
func (s *State) chooseHolder(pool *config.Pool, from int64) {
	present := model.Hold{}
	if i := slices.IndexFunc(s.holds, func(h model.Hold) bool { return h.Nodepool == pool.Name }); i >= 0 {
		present = s.holds[i]
	}
	for co := range s.line.Busy(pool.Index, from) {
		job := s.Job(co.First)
		ripe := max(job.QueuedAt, job.NotBefore).Add(*cmp.Or(s.shares.ClassOf(co.Account).HoldAfter, new(quantity.Duration(5*time.Minute))))
		if present.Job != 0 && !s.placeOf(job).Less(s.placeOf(s.Job(present.Job))) {
			return
		} else if ripe <= present.PassedAt || co.NoHoldIn == s.holding.era {
			continue // it has had its turn, or can have none
		}
		c := s.open(s.world(), co)
		switch {
		case c.InTheWay() != nil:
			continue
		case ripe > s.now:
			s.holding.due = min(s.holding.due, ripe)
			return
		}
		f := hold.For(&c)
		if !f.Possible() {
			s.line.NoHold(co.ID, s.holding.era)
			continue
		}
		s.watchDrains(&c)
		if plan := f.Settle(f.Plan(nil)); plan != nil {
			h := model.Hold{Nodepool: pool.Name, Job: job.ID}
			if from != 0 {
				h.PassedAt = s.now
			}
			s.setHold(present.Job, nil)
			s.planHold(h, plan)
			s.agenda.newHolds = append(s.agenda.newHolds, job.ID)
		}
		return
	}
}

// resumeHolds takes up holds that were made under other books, if their jobs and machines are still in their pools.
func (s *State) resumeHolds(holds []model.Hold) {
	for _, h := range holds {
		job := s.Job(h.Job)
		if job != nil && job.Cohort != 0 && s.rulesOf(job).Pool.Name == h.Nodepool && !slices.ContainsFunc(h.Machines, func(name string) bool {
			m := s.fleet.Named(name)
			return m == nil || m.Pool != s.rulesOf(job).Pool.Index
		}) {
			s.setHold(h.Job, &h)
		}
	}
}
