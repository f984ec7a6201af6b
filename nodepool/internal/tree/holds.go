package tree

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/hold"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// holding is what saves planning every hold, and weighing every bid, in every pass.
type holding struct {
	due     model.Time              // when a hold may next need review
	era     int64                   // rises when a job for which no hold could be made may have one
	last    map[model.JobID]outlook // of each hold's plan, where it is known; replaced, never changed
	unstick bool                    // what is overdue, or reserved, may have changed

	ripens    model.Time               // when the bids must next be weighed; see chooseHolder
	restless  bool                     // any change may let one have a hold
	postponed cow.Sorted[postponement] // by party
	unwanted  map[int]*unwanted        // by pool, in this era; replaced, never changed
}

// outlook is what a machine must better for a hold to be planned again.
type outlook struct {
	hold.Opening
	drain model.Time // see nextDrain
}

// planning is when a hold's machines were chosen. Until something moves, they would be chosen again.
type planning struct {
	job   model.JobID
	at    model.Time
	moves int64
}

// forget follows a change to the machines or the configuration.
func (h *holding) forget() {
	h.last, h.unstick = nil, true
	h.reopen()
}

// replan has a job's hold, if it has one, planned afresh at the next review.
func (h *holding) replan(id model.JobID) {
	if _, known := h.last[id]; known {
		h.last = maps.Clone(h.last)
		delete(h.last, id)
		h.reopen()
	}
}

// reopen has every bid weighed again.
func (h *holding) reopen() { h.era, h.ripens, h.unwanted = h.era+1, 0, nil }

// HoldOf returns the hold for a job, or nil.
func (s *State) HoldOf(id model.JobID) *model.Hold {
	if i, found := s.findHold(id); found {
		return &s.holds[i]
	}
	return nil
}

func (s *State) findHold(id model.JobID) (int, bool) {
	return slices.BinarySearchFunc(s.holds, id, func(h model.Hold, id model.JobID) int { return cmp.Compare(h.Job, id) })
}

// setHold replaces a job's hold; nil ends it.
func (s *State) setHold(id model.JobID, h *model.Hold) {
	old := s.HoldOf(id)
	if old == nil && h == nil || old != nil && h != nil && reflect.DeepEqual(old, h) {
		return
	}
	if s.holds = without(s.holds, func(h model.Hold) bool { return h.Job == id }); h != nil {
		i, _ := s.findHold(id)
		s.holds = slices.Insert(slices.Clone(s.holds), i, *h)
	}
	switch {
	case old == nil || h == nil || old.Stuck != h.Stuck || old.ForCap != h.ForCap:
		s.holding.reopen()
	case !slices.Equal(old.Machines, h.Machines):
		s.holding.era, s.holding.ripens = s.holding.era+1, 0
	case old.RoomAt == h.RoomAt && old.OpenUntil == h.OpenUntil && slices.Equal(old.Seats, h.Seats):
		return
	}
	s.stir(s.cfg.Pool(cmp.Or(h, old).Nodepool))
	s.terms++
	s.earmarks = without(s.earmarks, func(e rules.Earmark) bool { return e.Job == id })
	fence := func(name string, fence *fleet.Hold) {
		if m := s.fleet.Named(name); m != nil && s.fleet.SetHold(m.ID, fence) {
			s.gain(m.ID)
		}
	}
	for _, name := range cmp.Or(old, new(model.Hold)).Machines {
		if _, stays := slices.BinarySearch(cmp.Or(h, new(model.Hold)).Machines, name); !stays {
			fence(name, nil)
		}
	}
	if h == nil {
		return
	}
	var each *fleet.Hold
	for i, name := range h.Machines {
		if i == 0 || h.Seats != nil && h.Seats[i] != h.Seats[i-1] {
			each = s.fenceOf(h, i)
		}
		fence(name, each)
	}
	s.earmarks = slices.Concat(s.earmarks, s.earmarksOf(h))
	slices.SortStableFunc(s.earmarks, func(a, b rules.Earmark) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Since, b.Since))
	})
}

// fenceOf returns what a hold means for one of its machines, or with -1 for its caps.
func (s *State) fenceOf(h *model.Hold, machine int) *fleet.Hold {
	job := s.Job(h.Job)
	fence := &fleet.Hold{Job: h.Job, Rank: s.rulesOf(job).Rank(), RoomAt: h.RoomAt, OpenUntil: h.OpenUntil}
	if machine >= 0 && h.Seats != nil {
		fence.Keeps = s.line.Get(job.Cohort).Worker.Size.Times(int(h.Seats[machine]))
	}
	return fence
}

func (s *State) earmarksOf(h *model.Hold) (earmarks []rules.Earmark) {
	co := s.line.Get(s.Job(h.Job).Cohort)
	bill := (&share.Bill{All: amount.Of(h.Charge), Jobs: 1}).Itemise(&co.Worker, co.Driver)
	fence := *s.fenceOf(h, -1)
	if !h.ForCap {
		fence.RoomAt, fence.OpenUntil = 0, 0 // it would lose its machines while even a short job had the cap
	}
	for k := range s.shares.Caps(&s.fleet, co.Account, bill, share.Alone) {
		if k.Gauge() != 0 && k.Asked > 0 && !h.Stuck {
			earmarks = append(earmarks, rules.Earmark{Asked: rules.Asked{Gauge: k.Gauge(), Amount: k.Asked}, Hold: fence, Resource: k.Resource, Since: h.Since})
		}
	}
	return earmarks
}

// reviewHolds brings the holds up to date, and reports whether that has changed any fence, or is unfinished. Reasons must be up to date.
func (s *State) reviewHolds() bool {
	moves := s.agenda.moves
	s.holding.due = model.Never
	for _, h := range s.holdsInOrder() {
		if s.renewHold(h); s.agenda.moves != moves {
			return true // what it has let go is used first
		}
	}
	s.agenda.changed, s.holding.unstick = nil, false
	return !s.chooseHolder() || s.agenda.moves != moves
}

// retarget moves holds to room that has just come free, before it is given to others. It reports whether it moved any.
func (s *State) retarget() bool {
	if s.agenda.freed == 0 || len(s.holds) == 0 {
		s.agenda.freed = 0
		return false
	}
	moves, changed := s.agenda.moves, slices.Clip(s.agenda.changed)
	for _, m := range s.fleet.Since(&s.judged.fleet) {
		if m != nil {
			changed = append(changed, m.ID)
		}
	}
	for _, h := range s.holdsInOrder() {
		if co := s.line.Get(s.Job(h.Job).Cohort); h.Machines != nil && co.First == h.Job && s.agenda.moves == moves && s.agenda.freed&treeBit(s.cfg.Pool(h.Nodepool)) != 0 {
			if c := s.open(s.world(), co); s.awaitRoom(&h, hold.For(&c, h.Overdue), changed) && h.Machines != nil {
				s.setHold(h.Job, &h)
				s.agenda.planned = planning{h.Job, s.now, s.agenda.moves}
			} else {
				s.holding.last = nil
			}
		}
	}
	if s.agenda.moves == moves {
		s.agenda.freed = 0
	}
	return s.agenda.moves != moves
}

func (s *State) holdsInOrder() []model.Hold {
	return slices.SortedFunc(slices.Values(s.holds), func(a, b model.Hold) int {
		return cmp.Or(cmp.Compare(s.rulesOf(s.Job(a.Job)).Rank(), s.rulesOf(s.Job(b.Job)).Rank()), cmp.Compare(a.Since, b.Since))
	})
}

func (s *State) reviewBy(at model.Time) { s.holding.due = min(s.holding.due, at) }

// watchDrains has holds reviewed when a planned drain next comes too near for a job.
func (s *State) watchDrains(c *rules.Case) {
	if c.WatchFences(0); c.Watch.Until != 0 {
		s.reviewBy(c.Watch.Until)
	}
}

// renewHold has a hold keep what its job lacks now, or ends it if waiting is no longer all that the job needs.
func (s *State) renewHold(h model.Hold) {
	co := s.line.Get(s.Job(h.Job).Cohort)
	c := s.open(s.world(), co)
	k := c.InTheWay()
	if co.First != h.Job || co.Bid().Scope == 0 && co.Reason.Code != model.HeldForJob || k != nil && k.Gauge() == 0 {
		s.setHold(h.Job, nil)
		return
	}
	f := hold.For(&c, h.Overdue)
	if h.Overdue != 0 && (s.holding.unstick || !h.Stuck) { // a new reservation or a drain can leave it too little
		h.Stuck = !f.Possible() || s.holding.unstick && k != nil && !f.Relief().Possible
	}
	switch {
	case h.Stuck:
		release(&h, false)
	case k != nil:
		s.awaitCap(&h, f)
	case c.Outbid():
		release(&h, true)
	case !s.awaitRoom(&h, f, s.agenda.changed):
		s.setHold(h.Job, nil)
		return
	}
	moves := s.agenda.moves
	s.setHold(h.Job, &h)
	if s.agenda.planned = (planning{h.Job, s.now, s.agenda.moves}); s.agenda.moves == moves {
		s.testPatience(h, f)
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
