package tree

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// clearedBy returns when all that is stopping on the machines of some seats should have gone.
func (s *State) clearedBy(seats []place.Seat) model.Time {
	last := s.now
	for _, seat := range seats {
		last = s.fleet.Get(seat.Machine).ClearedBy(last)
	}
	return last
}

// startsWhole reports whether none of a unit's promised processes may start alone.
func startsWhole(u model.Unit) bool {
	return !u.Elastic() && !u.IsService() || u.DriverProcess() != nil && u.DriverProcess().Phase == model.Promised
}

// cleared reports whether the room for a promised process is free, with that of any on its machine that start with it.
func (s *State) cleared(job *model.Job, p *model.Process) bool {
	return s.fleet.Get(p.MachineID).Cleared(startingWith(job, p))
}

// uncleared yields those of a unit's promised processes that are not cleared, the last first.
func (s *State) uncleared(u model.Unit) iter.Seq[*model.Process] {
	return func(yield func(*model.Process) bool) {
		var passed *model.Process // it stands for those beside it that start with it
		for _, p := range u.In(model.Promised).DownFrom(math.MaxInt64) {
			if passed != nil && p.MachineID == passed.MachineID && p.Task == passed.Task {
				continue
			} else if cleared := s.cleared(u.Job, p); !cleared && !yield(p) {
				return
			} else if cleared && startsWhole(u.UnitOf(p)) {
				passed = p
			}
		}
	}
}

func (s *State) allCleared(u model.Unit) bool {
	for range s.uncleared(u) {
		return false
	}
	return true
}

// startingWith returns a test of whether a promised process is p, or starts with it.
func startingWith(job *model.Job, p *model.Process) func(*fleet.Occupant) bool {
	whole := startsWhole(job.UnitOf(p))
	return func(o *fleet.Occupant) bool { return o.Process == p || whole && o.Job == p.Job && o.Task == p.Task }
}

// honourPromises starts the processes whose victims have gone, and reports whether there were any, or are more to look at.
func (s *State) honourPromises() (some bool) {
	if len(s.agenda.ready) == 0 {
		s.agenda.ready = s.perhapsReady()
	}
	for len(s.agenda.ready) > 0 {
		p, count := s.agenda.ready[0], 1
		switch job := s.Job(p.Job); {
		case !s.current(p):
		case !startsWhole(job.UnitOf(p)):
			some = s.cleared(job, p) && s.honour(job, s.agenda.ready[:1]) || some
		default:
			for count < len(s.agenda.ready) && s.agenda.ready[count].Job == p.Job && s.agenda.ready[count].Task == p.Task {
				count++
			}
			some = s.allCleared(job.UnitOf(p)) && s.honour(job, job.UnitOf(p).List(model.Promised)) || some
		}
		if s.agenda.ready = s.agenda.ready[count:]; len(s.agenda.ready) > 0 && s.exhausted() {
			return true
		}
	}
	return some || len(s.agenda.vacated)+len(s.agenda.relieved) > 0
}

// perhapsReady returns the promised processes that may have become ready since it was last called, in order.
func (s *State) perhapsReady() (ready []*model.Process) {
	for _, id := range drain(&s.agenda.vacated) {
		var last *model.Process // it stands for those beside it that start with it
		for i, m := 0, s.fleet.Get(id); m != nil && i < len(m.Occupants); i++ {
			o := &m.Occupants[i]
			if o.Phase != model.Promised || !m.MayBeCleared(o) {
				continue
			} else if last == nil || last.Job != o.Job || last.Task != o.Task || !startsWhole(s.Job(o.Job).UnitOf(o.Process)) {
				ready, last = append(ready, o.Process), o.Process
			}
		}
	}
	for _, class := range drain(&s.agenda.relieved) {
		for e := range s.promises.Search(cow.Key{A: int64(class)}, cow.Any) {
			if e.Key.A != int64(class) {
				break
			}
			ready = append(ready, s.Job(model.JobID(e.ID)).List(model.Promised)...)
		}
	}
	slices.SortFunc(ready, func(a, b *model.Process) int {
		return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Task, b.Task), cmp.Compare(a.Serial, b.Serial))
	})
	return ready
}

// honour starts a group of promised processes that are cleared, if it can. It reports whether it changed anything.
func (s *State) honour(job *model.Job, group []*model.Process) bool {
	co := s.line.Get(job.Cohort)
	c := place.Ask{Demand: co.Demand, Job: job, Next: job.UnitOf(group[0]), Rules: s.rulesOf(job), Start: s.now}
	class := s.shares.ClassOf(co.Account)
	use, void := class.Held, false
	for _, p := range group {
		if class.HasLimit {
			use.Add(new(s.occupant(p)).Charge(), 1)
		}
		// Victims that were slow to go may have left too little time before a planned drain, or a held job's start.
		// The pool, of which drivers may have a part, may have shrunk.
		m, fences := s.fleet.Get(p.MachineID), place.Drains
		if m.Hold != nil && m.Hold.RoomAt != 0 && s.now > p.StopBy {
			fences = place.AllFences
		}
		void = void || c.Barred(m, &fleet.Need{Preemptable: p.Preemptable}, fences) ||
			p.Index == model.DriverIndex && slices.ContainsFunc(p.Resources, func(a quantity.Amount) bool {
				return a.Value > 0 && class.Drivers.Get(a.Name) > share.DriverQuota(c.Rules, s.fleet.Pool(m.Pool), a.Name)
			})
	}
	if class.Over(use) != "" {
		return false
	} else if void {
		s.withdraw(job.ID)
		return true
	}
	detours := s.detoursToStart(group)
	u := s.editOf(group[0])
	s.begin(u)
	s.changeEach(group, func(p *model.Process) {
		s.revise(u, p, func(p *model.Process) {
			p.Phase, p.StartedAt, p.StopBy, p.GPUs = model.Active, s.now, 0, detours[p.MachineID].Of(p)
		})
	})
	return true
}

// withdraw drops a job's promises. It is how any change that could void one is dealt with: the next
// pass promises the same room again, at no cost in victims, if the job is still due it.
func (s *State) withdraw(id model.JobID) {
	s.changeEach(s.Job(id).List(model.Promised), func(p *model.Process) { s.drop(s.editOf(p), p) })
}
