package tree

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// preempt carries out a plan.
func (s *State) preempt(c *rules.Case, plan *preempt.Plan) {
	if plan.Partial() {
		s.beginClearing(c.Job, plan)
		return
	}
	s.evict(plan.Victims, c.Job.ID)
	s.promise(c, plan)
}

// promise gives a job the seats of a plan whose victims have been told to go.
func (s *State) promise(c *rules.Case, plan *preempt.Plan) {
	s.grant(c, plan.Seats, plan)
	for _, seat := range plan.Seats {
		s.agenda.vacated = append(s.agenda.vacated, seat.Machine)
		for i := 0; plan.Victims != nil && i < len(s.fleet.Get(seat.Machine).Occupants); i++ {
			m := s.fleet.Get(seat.Machine)
			if o := &m.Occupants[i]; o.Phase == model.Stopping && m.Unclaimed().Memory >= o.Memory {
				s.letOff(o.Process) // before another job is promised what is left over
			}
		}
	}
}

// announced reports whether a process was Active when history was last written. Nobody has been told of anything since.
func (s *State) announced(p *model.Process) bool {
	job := s.concluded.jobs.Get(int64(p.Job))
	return job != nil && job.In(model.Active).Get(int64(p.Serial)) != nil
}

// evict tells victims to go, for a job or with 0 for their class's limit. One that nobody has heard of just vanishes.
func (s *State) evict(victims []*model.Process, beneficiary model.JobID) {
	for _, p := range victims {
		u := s.editOf(p)
		if s.announced(p) {
			s.agenda.evicted = append(s.agenda.evicted, s.revise(u, p, func(p *model.Process) {
				p.Phase, p.StopBy, p.PreemptedBy = model.Stopping, s.now.Add(s.rulesOf(u.Job).PreemptGrace), beneficiary
			}))
			continue
		}
		// A driver starts only with its first worker.
		if s.drop(u, p); u.Workers() == 0 && u.Count() == 1 && u.In(model.Stopping).Len() == 0 && !s.announced(u.DriverProcess()) {
			s.drop(u, u.DriverProcess())
		}
	}
}

// shedExcess preempts what fair-share classes hold over their limits, and reports whether there was any.
func (s *State) shedExcess() (shed bool) {
	for len(s.agenda.overLimit) > 0 && (!shed || !s.exhausted()) {
		s.shares.Refresh()
		if victim := preempt.Excess(s.world(), s.shares.Class(s.agenda.overLimit[0])); victim != nil {
			s.evict([]*model.Process{victim}, 0)
			shed = true
		} else {
			s.agenda.overLimit = s.agenda.overLimit[1:]
		}
	}
	return shed
}

// reprieve lets off the victims whose room nobody needs after all, and reports whether there were any. The others
// come to name a job that gets their room, if the one that took it has since lost it.
func (s *State) reprieve() (some bool) {
	for _, p := range s.agenda.evicted {
		some = s.letOff(p) || some
	}
	for i := 0; !some && i < len(s.agenda.evicted); i++ {
		some = s.trade(s.agenda.evicted[i])
	}
	for i := 0; !some && i < len(s.agenda.evicted); i++ {
		if p := s.agenda.evicted[i]; s.current(p) && p.PreemptedBy != 0 {
			switch heir := s.heirOf(p); {
			case heir == p.PreemptedBy:
			case s.announced(p) && p.Won.Bout != s.bout(s.rulesOf(s.Job(p.Job)).Pool):
				s.contest(p, heir)
				some = true
			default:
				s.agenda.evicted[i] = s.revise(s.editOf(p), p, func(p *model.Process) { p.PreemptedBy = heir })
			}
		}
	}
	s.settle()
	return some
}

// contest has a job that has come by a victim's room give it back, and claim it in its own right if it can. The victim
// then counts as won, so that this happens once in a bout.
func (s *State) contest(victim *model.Process, heir model.JobID) {
	for _, o := range slices.Clone(s.fleet.Get(victim.MachineID).Occupants) {
		if o.Job != heir || o.Phase != model.Promised || !s.isNew(o.Process) || !s.current(o.Process) {
			continue
		}
		u, promised := s.editOf(o.Process), []*model.Process{o.Process}
		if startsWhole(u) {
			promised = u.List(model.Promised)
		}
		for _, p := range promised {
			s.drop(u, p)
		}
	}
	s.letOff(victim)
	s.settle()
	s.shares.Refresh()
	if co := s.line.Get(s.Job(heir).Cohort); co != nil && co.First == heir && s.Job(heir).WantsMore() {
		if c := s.open(s.world(), co); c.Gate(false) == nil {
			if plan, _ := preempt.Make(&c, nil); plan != nil {
				s.preempt(&c, plan)
			}
		}
	}
	p, bout := s.Job(victim.Job).Process(victim.Serial), s.bout(s.rulesOf(s.Job(victim.Job)).Pool)
	if p = s.revise(s.editOf(p), p, func(p *model.Process) {
		if p.Won = (model.Win{Bout: bout}); p.Phase == model.Stopping {
			p.PreemptedBy = heir // which stands if that has come by the room again
		}
	}); p.Phase == model.Stopping {
		s.agenda.evicted = append(s.agenda.evicted, p)
	}
}

// isNew reports whether a process has been granted since history was last written.
func (s *State) isNew(p *model.Process) bool {
	before := s.concluded.jobs.Get(int64(p.Job))
	return before == nil || p.Serial > before.Serials
}

func (s *State) current(p *model.Process) bool {
	job := s.jobs.Get(int64(p.Job))
	return job != nil && job.In(p.Phase).Get(int64(p.Serial)) == p
}

// letOff makes a victim Active again, if it has not been told and there is room for it to stay.
func (s *State) letOff(p *model.Process) bool {
	if p.PreemptedBy == 0 || !s.current(p) || !s.announced(p) {
		return false
	}
	m := s.fleet.Get(p.MachineID)
	o := m.Occupant(p)
	class := s.shares.ChargedFor(o)
	if !new(m.Room(fleet.Later)).Covers(o.Size) || class.Over(class.Later.Plus(o.Charge())) != "" ||
		slices.ContainsFunc(m.Occupants, func(other fleet.Occupant) bool { return other.Phase == model.Promised && other.Clashes(p) }) || !s.clearGPUs(p, nil) {
		return false
	}
	s.revise(s.editOf(p), p, func(p *model.Process) { p.Phase, p.StopBy, p.PreemptedBy = model.Active, 0, 0 })
	return true
}

// trade lets a victim off in place of a like process that its own job has since been promised on its machine.
func (s *State) trade(victim *model.Process) bool {
	if victim.PreemptedBy == 0 || !s.current(victim) || !s.announced(victim) {
		return false
	}
	m, job := s.fleet.Get(victim.MachineID), s.Job(victim.Job)
	for _, o := range m.Occupants {
		if o.Job != job.ID || o.Phase != model.Promised || !s.isNew(o.Process) ||
			startsWhole(job.UnitOf(o.Process)) || !o.Charge().Equal(m.Occupant(victim).Charge()) {
			continue
		} else if slices.ContainsFunc(m.Occupants, func(other fleet.Occupant) bool {
			return other.Process != o.Process && other.Phase == model.Promised && other.Clashes(victim)
		}) || !s.clearGPUs(victim, o.Process) {
			continue
		}
		s.drop(s.editOf(o.Process), o.Process)
		// It takes over the win, or the job that first took its room could do so again.
		s.revise(s.editOf(victim), victim, func(p *model.Process) { p.Phase, p.StopBy, p.PreemptedBy, p.Won = model.Active, 0, 0, o.Won })
		return true
	}
	return false
}

// heirOf returns the job for which a victim must go.
func (s *State) heirOf(victim *model.Process) (heir model.JobID) {
	won := false // it has preempted, and not merely taken what was left over
	for _, o := range s.fleet.Get(victim.MachineID).Occupants {
		switch {
		case o.Job == victim.Job || !s.isNew(o.Process):
		case o.Job == victim.PreemptedBy:
			heir, won = o.Job, true
		case o.Phase == model.Promised && (heir == 0 || !won && o.Won.Bout != 0):
			heir, won = o.Job, o.Won.Bout != 0
		}
	}
	// It may have been taken for room under its class's limit, rather than on its machine.
	class := s.shares.ClassOf(share.ID(s.occupant(victim).Account))
	if heir == victim.PreemptedBy || heir != 0 && !class.HasLimit {
		return heir
	}
	gained := func(id model.JobID) bool {
		job := s.Job(id)
		for _, phase := range [...]model.Phase{model.Promised, model.Active} {
			for _, p := range job.In(phase).DownFrom(math.MaxInt64) {
				if s.isNew(p) {
					return job.Class == class.Name && id != victim.Job
				}
				break
			}
		}
		return false
	}
	if gained(victim.PreemptedBy) {
		return victim.PreemptedBy
	}
	if heir != 0 && class.Over(class.Later.Plus(new(s.occupant(victim)).Charge())) == "" {
		return heir // the limit would let it stay
	}
	for _, job := range cow.Differences(&s.concluded.jobs, &s.jobs) {
		if job != nil && gained(job.ID) {
			return job.ID
		}
	}
	return cmp.Or(heir, victim.PreemptedBy)
}
