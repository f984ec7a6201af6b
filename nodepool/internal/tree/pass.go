package tree

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
)

// Pass starts every job that can start, preempts and holds where the rules allow, and gives every job that still
// waits its reason. A pass with nothing new and nothing due does no work.
func (s *State) Pass() {
	resumed := s.agenda.cut && s.agenda.cutAt == s.now
	s.agenda.spent = 0
	if s.enough != nil && s.midway() >= 0 {
		s.cutShort()
		return
	}
	s.settle()
	s.followMachines() // before any timer, as when a pass is cut among them: totals bear on past use
	if !resumed && !s.fireTimers() && !s.agenda.due && s.now < s.holding.due {
		s.agenda.cause = ""
		return
	}
	s.agenda.moves = max(1, s.agenda.moves)
	for s.step() {
		if s.exhausted() {
			s.cutShort()
			return
		}
	}
	s.conclude()
	s.agenda = agenda{firstEvent: len(s.changes.Events)}
}

// cutShort leaves the rest of a pass to the next.
func (s *State) cutShort() {
	s.settle()
	s.followMachines()
	s.agenda.due, s.agenda.cut, s.agenda.cutAt = true, true, s.now
}

// step does the first kind of work that there is to do, and reports whether there was any. Between two steps there is
// nothing but the books and the agenda, so that a pass can stop there.
func (s *State) step() bool {
	s.settle()
	s.followMachines()
	return s.resume() || s.agenda.firing && s.fireTimers() || s.catchUp() || s.clear() || s.tell(&s.agenda.ended) || s.honourPromises() || s.shedExcess() || s.retarget() ||
		s.serve() || s.reprieve() || s.fireTimers() || s.requeue() || s.tell(&s.agenda.started) || s.tell(&s.agenda.backlog) || s.review()
}

// fireTimers reports whether any was due.
func (s *State) fireTimers() (fired bool) {
	due := func(timers cow.Index) *cow.Entry {
		if e := timers.Find(cow.First, cow.Any); e != nil && model.Time(e.Key.A) <= s.now {
			fired = true
			return e
		}
		return nil
	}
	for e := due(s.fleet.DrainChanges()); e != nil; e = due(s.fleet.DrainChanges()) {
		record := *s.fleet.Get(e.ID).Record
		record.Drains = without(record.Drains, func(d model.Drain) bool { return d.Until != 0 && d.Until <= s.now })
		s.putMachine(&record)
	}
	var alarmed []model.CohortID
	for id, at := range s.line.Alarms {
		if at > s.now {
			break
		}
		alarmed = append(alarmed, id)
	}
	for _, id := range alarmed {
		s.line.SetAlarm(id, 0)
		s.stirCohort(s.line.Get(id))
	}
	s.agenda.firing = false
	for e := due(s.timers); e != nil; e = due(s.timers) {
		s.expire(model.JobID(e.ID), int32(e.Key.C))
		if s.settle(); s.exhausted() && due(s.timers) != nil {
			s.agenda.firing = true
			return true
		}
	}
	return s.lapseHolds() || fired || alarmed != nil
}

// NextDue returns a time before which a pass with no command changes nothing; 0 if it never would.
func (s *State) NextDue() model.Time {
	due := s.holding.due
	for _, timers := range [...]cow.Index{s.timers, s.fleet.DrainChanges()} {
		if e := timers.Find(cow.First, cow.Any); e != nil {
			due = min(due, model.Time(e.Key.A))
		}
	}
	for _, at := range s.line.Alarms {
		due = min(due, at)
		break
	}
	if s.agenda.due {
		return s.now
	} else if due == model.Never {
		return 0
	}
	return due
}

// followMachines stirs the cohorts for which a change to the machines' records may matter other than through room.
func (s *State) followMachines() {
	if len(s.agenda.refitted) == 0 {
		return
	}
	behind := s.Reconfiguring() // then no cohort is left to catchUp, or a stream of changes could keep anyone from being served
	machines, reshunned, remeasured := drain(&s.agenda.refitted), s.agenda.reshunned, s.shares.Measure(&s.fleet)
	s.agenda.reshunned, s.terms = nil, s.terms+1
	s.holding.forget()
	if !behind {
		s.agenda.resized = nil
	}
	for co := range s.line.After(0) {
		i, _ := slices.BinarySearch(machines, co.Watch.Low)
		reshared := remeasured != nil && slices.Contains(remeasured, s.shares.Get(co.Account).Class)
		if reshared && !behind {
			s.agenda.unstirred = append(s.agenda.unstirred, co.ID)
		} else if reshared || co.Watch.On&rules.Machines != 0 || i < len(machines) && machines[i] <= co.Watch.High ||
			reshunned != nil && slices.Contains(reshunned, model.Work{User: co.Shape.User, Program: co.Program}) {
			s.stirCohort(co)
		}
	}
}
