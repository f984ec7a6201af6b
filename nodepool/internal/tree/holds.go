package tree

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/hold"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// holding is what saves planning every hold, and weighing every bid, in every pass.
type holding struct {
	due     model.Time                   // when a hold may next need review
	era     int64                        // rises when a job for which no hold could be made may have one
	last    map[model.JobID]hold.Opening // of each hold's plan, where it is known; replaced, never changed
	unstick bool                         // what is overdue, or reserved, may have changed

	ripens    model.Time               // when the bids must next be weighed; see chooseHolder
	restless  bool                     // any change may let one have a hold
	postponed cow.Sorted[postponement] // by party
	unwanted  map[int]*unwanted        // by pool, in this era; replaced, never changed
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
	bill := &share.Bill{All: amount.Of(h.Charge), Jobs: 1}
	if co.Driver != nil {
		bill.Driver = &co.Driver.Size
	}
	if bill.Firm = &bill.All; co.Worker.Preemptable {
		bill.Firm = bill.Driver
	}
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
	if h.Overdue != 0 && (s.holding.unstick || !h.Stuck && !f.Possible()) { // a new reservation or a drain can leave it too little
		h.Stuck = !f.Possible() || k != nil && !f.Relief().Possible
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
	if known && !f.WithDriver && f.Affords() == nil && len(s.shares.Guaranteed(f.Class.Pool.Index)) == 0 && s.fleet.DrainChanges().Empty() &&
		!slices.ContainsFunc(changed, func(id int64) bool {
			m := s.fleet.Get(id)
			return m != nil && (m.Hold != nil && m.Hold.Job == h.Job || f.Improves(m, last))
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
	last := map[model.JobID]hold.Opening{h.Job: plan.Last}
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
	return slices.ContainsFunc(s.shares.Guaranteed(class.Pool.Index), func(other share.ID) bool {
		return !s.fleet.DrainChanges().Empty() || other != class.ID && (!class.Fair() || job.Driver != nil)
	})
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
