package tree

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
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
		var clear *model.Process // it stands for those beside it that start with it
		for _, p := range u.In(model.Promised).DownFrom(math.MaxInt64) {
			if clear != nil && p.MachineID == clear.MachineID && p.Task == clear.Task {
				continue
			} else if cleared := s.cleared(u.Job, p); !cleared && !yield(p) {
				return
			} else if cleared && startsWhole(u.UnitOf(p)) {
				clear = p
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
		for i, m := 0, s.fleet.Get(id); m != nil && i < len(m.Occupants); i++ {
			if m.Occupants[i].Phase == model.Promised {
				ready = append(ready, m.Occupants[i].Process)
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
		use.Add(new(s.occupant(p)).Charge(), 1)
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

// doubtPromises follows a job's start on a machine where work is stopping. It may have taken the free room on which
// a process that waits for the rest of its job had been cleared.
func (s *State) doubtPromises(m *fleet.Machine, starter model.JobID) {
	for i := range m.Occupants {
		if o := &m.Occupants[i]; o.Phase == model.Promised && o.Job != starter && s.Job(o.Job).Cohort != 0 {
			s.line.Doubt(s.Job(o.Job).Cohort)
		}
	}
}

// hasten moves a job's promises that still wait for victims to room that has come free. It returns the machines that they have left.
func (s *State) hasten(co *queue.Cohort) (left []int64) {
	for {
		c := s.open(s.world(), co)
		p, m := s.freeRoomFor(&c)
		if p == nil {
			return drain(&left)
		}
		left = append(left, p.MachineID)
		u, old, fresh, n := s.editOf(p), s.occupant(p), new(*p), &c.Worker
		if p.Index == model.DriverIndex {
			n = c.Driver
		} else if n.Whole {
			fresh.Resources = m.Capacity.List()
		}
		fresh.Machine, fresh.MachineID = m.Spec.Name, m.ID
		new(m.Space(fleet.Now)).Equip(n, []*model.Process{fresh})
		s.swap(u.Job, &old, nil)
		s.swap(u.Job, nil, new(s.occupy(u, fresh, n.Takes(m.Host).Shared(), c.Account)))
		s.agenda.vacated = append(s.agenda.vacated, m.ID)
	}
}

// freeRoomFor returns the last promised process that is not cleared, and a machine on which it would be; or nil.
func (s *State) freeRoomFor(c *rules.Case) (*model.Process, *fleet.Machine) {
	if c.Worker.Variable() && (c.Capped() || c.Job.Elastic()) {
		return nil, nil // it was let in at this charge
	}
	for _, n := range [...]*fleet.Need{&c.Worker, c.Driver} {
		if n == nil {
			continue
		}
		var waiting *model.Process
		for p := range s.uncleared(c.Job.Whole()) {
			if (p.Index == model.DriverIndex) == (n == c.Driver) {
				waiting = p
				break
			}
		}
		if waiting == nil {
			continue
		}
		c.Resume(c.Job.UnitOf(waiting))
		c.Workers, c.WithDriver = c.Next.Remaining() // a hold reckons with all of it
		for _, p := range c.Next.In(model.Promised).DownFrom(math.MaxInt64) {
			c.Start = max(c.Now, p.StopBy) // others of the unit may still wait
			break
		}
		var free *fleet.Machine
		c.Roomy(n, func(m *fleet.Machine) bool {
			joins := m.Stopping > 0 && startsWhole(c.Next) && slices.ContainsFunc(m.Occupants, func(o fleet.Occupant) bool { return o.Job == c.Job.ID })
			if !joins && !c.Barred(m, n, place.AllFences) && c.Holds(new(m.Space(fleet.Now)), n, 1) > 0 {
				free = m
			}
			return free == nil
		})
		if free != nil {
			return waiting, free
		}
	}
	return nil, nil
}
