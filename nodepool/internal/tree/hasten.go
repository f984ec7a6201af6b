package tree

import (
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
)

// fewestHastened is how many jobs in doubt are looked at before the clock is, since listing them again takes time too.
const fewestHastened = 512

// hastenPromises offers free room to the jobs that wait for victims, by rising id. It reports whether it has moved any,
// or has more to look at. Until it moves one, it judges those in doubt that it has looked at, so that it can stop among them.
func (s *State) hastenPromises() bool {
	if s.agenda.hastened == s.agenda.moves {
		return false
	}
	s.compare()
	moves, doubted, judged, openings := s.agenda.moves, s.line.PromisedInDoubt(), 0, s.openings()
	for next := s.line.NextPromised(0, openings); next != 0 || len(doubted) > 0; {
		id := next
		if len(doubted) > 0 && (id == 0 || doubted[0] <= id) {
			id, doubted = doubted[0], doubted[1:]
		}
		co := s.line.Get(s.Job(id).Cohort)
		left := s.hasten(co) // which is for the later ones
		if left != nil {
			s.agenda.opened = append(s.agenda.opened, left...)
			openings = s.openings()
		}
		if left != nil || id == next {
			next = s.line.NextPromised(id, openings)
		}
		if s.agenda.moves != moves || !co.Doubted() {
			continue
		}
		s.judge(new(s.open(s.world(), co)), co)
		if judged++; judged%fewestHastened == 0 && s.exhausted() {
			return true
		}
	}
	s.agenda.hastened, s.agenda.opened = moves, nil
	return s.agenda.moves != moves
}

// openings bounds the free room that the jobs with promises have not been offered.
func (s *State) openings() *queue.Openings {
	o := new(queue.Openings)
	if len(s.agenda.opened) > fewGains {
		for _, pool := range s.cfg.Pools {
			o.Add(s.fleet.MostRoom([]int{pool.Index}, fleet.ByRoom), pool)
		}
		return o
	}
	for _, id := range s.agenda.opened {
		if m, room := s.fleet.Get(id), (cow.Trait{}); m != nil && m.Online {
			m.Widen(&room, fleet.Now)
			o.Add(room, s.cfg.Pools[m.Pool])
		}
	}
	return o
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
		c.Roomy(n, place.AllFences, func(m *fleet.Machine) bool {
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
