package tree

import (
	"cmp"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// occupy makes the occupant for a process of a unit.
func (s *State) occupy(u model.Unit, p *model.Process, size *amount.Vec, account share.ID) fleet.Occupant {
	class, ends := s.shares.ClassOf(account), u.Deadline(max(p.StartedAt, p.StopBy))
	if p.Phase == model.Stopping {
		ends = p.StopBy
	} else if u.Exec != nil {
		ends = ends.Add(class.PreemptGrace)
	}
	return fleet.NewOccupant(p, size, int64(account), int64(class.ID), ends)
}

func (s *State) occupant(p *model.Process) fleet.Occupant {
	return *s.fleet.Get(p.MachineID).Occupant(p)
}

// drop takes a process away from an edited unit.
func (s *State) drop(u model.Unit, p *model.Process) { s.swap(u.Job, new(s.occupant(p)), nil) }

// revise replaces a process of an edited unit with a changed copy.
func (s *State) revise(u model.Unit, p *model.Process, change func(*model.Process)) *model.Process {
	old, fresh := s.occupant(p), new(*p)
	change(fresh)
	s.swap(u.Job, &old, new(s.occupy(u, fresh, old.Size, share.ID(old.Account))))
	return fresh
}

// changeEach drops or revises some processes. It goes from the last, which moves least in the lists that have them.
func (s *State) changeEach(processes []*model.Process, change func(*model.Process)) {
	for len(processes) > 0 {
		machine := processes[len(processes)-1].MachineID
		s.fleet.Together(machine, 0, func() {
			for last := len(processes) - 1; last >= 0 && processes[last].MachineID == machine; last-- {
				change(processes[last])
				processes = processes[:last]
			}
		})
	}
}

// retime works out again when a unit's processes will end.
func (s *State) retime(u model.Unit) {
	for _, p := range u.List() {
		old := s.occupant(p)
		if fresh := s.occupy(u.UnitOf(p), p, old.Size, share.ID(old.Account)); fresh != old {
			if s.fleet.Swap(&old, &fresh).Hold != nil {
				s.gain(p.MachineID)
			}
			if p.Whole || len(s.holds) > 0 && max(old.Ends, fresh.Ends) == model.Never {
				s.holding.forget()
			}
		}
	}
}

// swap is the only way in which processes change: it adds one (old is nil), removes one (fresh is nil) or replaces
// one. It keeps every sum and index right, and notes who may now be able to start.
func (s *State) swap(job *model.Job, old, fresh *fleet.Occupant) {
	s.spend()
	m, either := s.fleet.Swap(old, fresh), cmp.Or(old, fresh)
	if old == nil || fresh == nil {
		s.charge(job, either, fresh != nil)
	}
	if old != nil {
		job.Remove(s.owner, old.Process)
		s.book(job, m, old, -1)
	}
	if fresh != nil {
		job.Put(s.owner, fresh.Process)
		s.book(job, m, fresh, 1)
	}
	class := s.shares.ChargedFor(either)
	s.stir(class.Pool)
	stayed, stays := old != nil && old.Phase != model.Stopping, fresh != nil && fresh.Phase != model.Stopping
	// Where work is stopping, even an arrival counts: a job that was waiting for that room may now have to preempt.
	if fresh == nil || m.Stopping > 0 {
		s.stir(s.cfg.Pools[m.Pool])
		s.gain(m.ID)
	}
	if stayed != stays {
		s.shifted(either, class, stays)
		s.recheckTurns(share.ID(either.Account), false)
	}
	if stayed && !stays {
		s.progressed(m, old)
	} else if stayed && old.StartedAt != fresh.StartedAt {
		s.begun(old)
	}
	if fresh != nil {
		if fresh.Phase == model.Active && m.Stopping > 0 {
			s.doubtPromises(m, job.ID)
		} else if stayed && !stays && !s.promises.Empty() {
			s.agenda.vacated = append(s.agenda.vacated, m.ID) // an earlier promise may now leave room for a later
		}
		return
	}
	if old.Phase != model.Promised {
		s.agenda.freed |= treeBit(s.cfg.Pools[m.Pool])
	}
	if !s.promises.Empty() {
		if s.agenda.vacated = append(s.agenda.vacated, m.ID); class.HasLimit {
			s.agenda.relieved = append(s.agenda.relieved, class.ID)
		}
	}
	if user := s.shares.UserOf(share.ID(old.Account)); !old.Preemptable && user.Allotment != share.Uncapped {
		for _, account := range user.Accounts {
			s.line.Reconsider(account)
		}
	}
}

// charge counts a process that is about to come or go against its quotas, and one that goes as past use.
func (s *State) charge(job *model.Job, o *fleet.Occupant, comes bool) {
	if count := job.UnitOf(o.Process).Count(); comes {
		s.shares.Charge(o, 1, count == 0)
	} else {
		s.shares.Charge(o, -1, count == 1)
		s.shares.Accrue(o, s.now)
	}
}

// book counts a process into the shares, the timers and the promises, or out of them if sign is -1.
func (s *State) book(job *model.Job, m *fleet.Machine, o *fleet.Occupant, sign int64) {
	s.shares.Book(o, job, m.Pool, sign)
	index, entry := &s.stops, timer(o.StopBy, job.ID, o.Serial)
	switch {
	case o.Phase == model.Promised && (sign > 0 || job.In(model.Promised).Len() == 0):
		index, entry = &s.promises, cow.Member(cow.Key{A: o.Class, B: int64(job.ID)}, int64(job.ID))
	case o.Leaving():
		index = &s.timers
	case o.Phase != model.Stopping:
		return
	case job.Exec == nil:
		index = &s.timers
	}
	if sign > 0 {
		index.Put(s.owner, entry)
	} else {
		index.Delete(s.owner, entry.Key)
	}
}

// shifted follows a rise or a fall in what a job and its holders will have.
func (s *State) shifted(o *fleet.Occupant, class *share.Class, rose bool) {
	if class.Fair() {
		s.line.Shifted(&s.shares, o, rose)
	}
	if !class.HasGuarantee {
		return
	}
	// Past its guarantee, a class's work loses its protection. Within it, its claims outrank others. Far from it, neither
	// is news to a fair-share claim, which is for a worker and a driver at most; a gang's that has failed on victims is restless.
	largest, over, farOver, nearlyOver := s.fleet.Largest(class.Pool.Root), false, false, false
	for _, g := range class.Guarantee {
		excess := class.Later.Get(g.Name) - g.Value
		over, farOver, nearlyOver = over || excess > 0, farOver || excess/3 > largest.Get(g.Name), nearlyOver || -excess/3 <= largest.Get(g.Name)
	}
	farOver = farOver && s.fleet.Pool(class.Home).Overfull == 0
	if !rose && !over && class.Fair() && nearlyOver {
		s.line.Reopen(class.ID)
	} else if rose && class.Fair() && over && !farOver || !rose && !over && !class.Fair() && s.line.Waiting(class.ID) {
		s.gain(anywhere)
	}
}
