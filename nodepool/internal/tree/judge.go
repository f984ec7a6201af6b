package tree

import (
	"fmt"

	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
)

// review is the last step of a pass: with nothing left to start, it brings reasons and then holds up to date.
// It reports whether there is more to do.
func (s *State) review() bool {
	if !s.promises.Empty() && s.hastenPromises() {
		return true
	}
	s.compare()
	w, c, moves := s.world(), new(rules.Case), s.agenda.moves
	for co := range s.line.Doubts {
		*c = s.open(w, co)
		if s.judge(c, co); s.exhausted() {
			break
		}
	}
	return !s.line.Settled() || s.agenda.moves != moves || s.reviewHolds()
}

// compare doubts the reasons that may have changed since it was last called.
func (s *State) compare() {
	if s.agenda.compared == s.agenda.moves {
		return
	}
	s.agenda.compared = s.agenda.moves
	changed := s.line.Compare(s.world(), &s.judged.fleet, &s.judged.shares)
	if s.agenda.changed = append(s.agenda.changed, changed...); !s.promises.Empty() {
		s.agenda.opened = append(s.agenda.opened, changed...)
	}
	s.judged = &books{fleet: s.fleet, shares: s.shares} // freezing the line too would copy each cohort that is now judged
	s.capped, s.fleet, s.shares = s.judged, s.fleet.Fork(), s.shares.Fork()
}

// judge gives a cohort its reason, given its case as that was opened.
func (s *State) judge(c *rules.Case, co *queue.Cohort) {
	s.spend()
	s.scarce.Track(&s.fleet)
	c.Watch, c.Scarce = co.Watch.Lasting(), &s.scarce
	r := c.Judge()
	if r == nil {
		s.mend(co)
		return
	}
	if co.Restless && !c.Watch.Dormant() {
		c.Watch.On |= rules.Anything
		for _, grace := range preempt.Graces(c) {
			c.WatchFences(grace)
		}
	}
	r.Since = s.now
	for _, earlier := range [...]*queue.Cohort{co, s.concluded.line.Get(co.ID)} {
		if earlier != nil && earlier.Reason.Code == r.Code {
			r.Since = earlier.Reason.Since
		}
	}
	if r.Deferral != co.Reason {
		s.rewritten++
	}
	s.line.Judged(co.ID, c, r)
}

// mend wakes a cohort that should not have been asleep.
func (s *State) mend(co *queue.Cohort) {
	s.missed++
	s.stirCohort(co)
}

// Sweep judges some cohorts afresh, as time allows. It goes on from where it last stopped, and has the next pass mend any
// that have slept through a change. None should have: see MissedWakeUps.
func (s *State) Sweep(cohorts int) {
	if s.agenda.due || s.NextDue() != 0 && s.NextDue() <= s.now {
		return
	}
	for co := range s.line.After(s.swept) {
		if s.swept = co.ID; s.misjudged(co) != "" {
			s.mend(co)
		}
		if cohorts--; cohorts == 0 || s.exhausted() {
			return
		}
	}
	s.swept = 0
}

// MissedWakeUps returns how many cohorts have been found asleep that should not have been, which would be a fault in Berth.
func (s *State) MissedWakeUps() int { return s.missed }

// misjudged says what is wrong with a cohort's reason, if anything is.
func (s *State) misjudged(co *queue.Cohort) string {
	c := s.open(s.world(), co)
	r := c.Judge()
	if r == nil {
		return "it could start"
	} else if r.Since = co.Reason.Since; r.Deferral != co.Reason {
		return fmt.Sprintf("its reason is %s (%s)", r.Code, r.Message)
	}
	if c = s.open(s.world(), co); c.Job.WantsMore() && c.Gate(c.Class.Fair()) == nil {
		if plan, _ := preempt.Make(&c, nil); plan != nil {
			return "it could preempt"
		} else if c.Gate(false) == nil && c.Find(place.Search{Fences: place.AllFences, Affords: c.Affords()}, nil) != nil {
			return "it could grow"
		}
	}
	if p, _ := s.freeRoomFor(&c); p != nil {
		return "it need not wait for its victims"
	}
	return ""
}
