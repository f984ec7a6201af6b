package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// occupy makes the occupant for a process of a job.
func (s *State) occupy(job *model.Job, p *model.Process, size *amount.Vec, account share.ID) fleet.Occupant {
	ends := job.Deadline(max(p.StartedAt, p.StopBy))
	if p.Phase == model.Stopping {
		ends = p.StopBy
	} else if job.Exec != nil {
		ends = ends.Add(s.shares.ClassOf(account).PreemptGrace)
	}
	return fleet.NewOccupant(p, size, int64(account), ends)
}

func (s *State) occupant(p *model.Process) fleet.Occupant {
	return *s.fleet.Get(p.MachineID).Occupant(p)
}

// drop takes a process away from an edited job.
func (s *State) drop(job *model.Job, p *model.Process) { s.swap(job, new(s.occupant(p)), nil) }

// revise replaces a process of an edited job with a changed copy.
func (s *State) revise(job *model.Job, p *model.Process, change func(*model.Process)) *model.Process {
	old, fresh := s.occupant(p), new(*p)
	change(fresh)
	s.swap(job, &old, new(s.occupy(job, fresh, old.Size, share.ID(old.Account))))
	return fresh
}

// retime works out again when a job's processes will end.
func (s *State) retime(job *model.Job) {
	for _, p := range job.List() {
		old := s.occupant(p)
		if fresh := s.occupy(job, p, old.Size, share.ID(old.Account)); fresh != old {
			if s.fleet.Swap(&old, &fresh); p.Whole {
				s.holding.era++
			}
		}
	}
}

// swap is the only way in which processes change: it adds one (old is nil), removes one (fresh is nil) or replaces
// one. It keeps every sum and index right, and notes who may now be able to start.
func (s *State) swap(job *model.Job, old, fresh *fleet.Occupant) {
	s.spend()
	m, either := s.fleet.Swap(old, fresh), cmp.Or(old, fresh)
	if old != nil {
		job.Remove(s.owner, old.Process)
		s.book(job, m, old, -1)
	}
	if fresh != nil {
		job.Put(s.owner, fresh.Process)
		s.book(job, m, fresh, 1)
	}
	class := s.shares.ClassOf(share.ID(either.Account))
	s.stir(class.Pool)
	stayed, stays := old != nil && old.Phase != model.Stopping, fresh != nil && fresh.Phase != model.Stopping
	// Where work is stopping, even an arrival counts: a job that was waiting for that room may now have to preempt.
	if fresh == nil || m.Stopping > 0 {
		s.stir(s.cfg.Pools[m.Pool])
		s.gain(m.ID)
	}
	if stayed != stays {
		s.shifted(job, class, stays)
	}
	if stayed && !stays && !either.Preemptable {
		s.progressed(m, old)
	}
	if fresh != nil {
		return
	}
	if !s.promises.Empty() {
		if s.agenda.vacated = append(s.agenda.vacated, m.ID); len(class.Limit) > 0 {
			s.agenda.relieved = append(s.agenda.relieved, class.ID)
		}
	}
	if user := s.shares.UserOf(share.ID(old.Account)); !old.Preemptable && user.Allotment != share.Uncapped {
		for _, account := range user.Accounts {
			s.line.Reconsider(account)
		}
	}
}

// book counts a process into the shares, the timers and the promises, or out of them if sign is -1.
func (s *State) book(job *model.Job, m *fleet.Machine, o *fleet.Occupant, sign int64) {
	s.shares.Book(o, job, m.Pool, sign)
	index, entry := &s.stops, timer(o.StopBy, job.ID, o.Serial)
	switch {
	case o.Phase == model.Promised && (sign > 0 || job.In(model.Promised).Len() == 0):
		index, entry = &s.promises, cow.Member(cow.Key{A: int64(s.shares.Get(share.ID(o.Account)).Class), B: int64(job.ID)}, int64(job.ID))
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
func (s *State) shifted(job *model.Job, class *share.Class, rose bool) {
	if class.Fair() {
		s.line.Shifted(&s.shares, job.ID, rose)
	}
	if len(class.Guarantee) == 0 {
		return
	}
	// Past its guarantee, a class's work loses its protection. Within it, its claims outrank others.
	over := slices.ContainsFunc(class.Guarantee, func(g quantity.Amount) bool { return class.Later.Get(g.Name) > g.Value })
	if rose && over && class.Fair() || !rose && !over {
		s.gain(anywhere)
	}
}

// grant creates the processes for some seats: Active ones, or with a plan, Promised ones.
func (s *State) grant(c *rules.Case, seats []place.Seat, plan *preempt.Plan) {
	job, view := s.edit(c.Job.ID), fleet.Now
	like := model.Process{Job: job.ID, Index: model.DriverIndex, StartedAt: s.now}
	if plan == nil {
		s.begin(job)
	} else {
		view, like.Phase, like.StopBy = fleet.Later, model.Promised, s.clearedBy(seats)
		if len(plan.Victims) > 0 {
			like.Won = model.Win{Bout: s.bout(c.Class.Pool), Guaranteed: plan.Guaranteed}
		}
	}
	if job.Elastic() {
		job.LastGrant = s.nextPlace()
	}
	var index int32
	var buffer [4]*model.Process
	for _, seat := range seats {
		m, n, processes := s.fleet.Get(seat.Machine), seat.Need, buffer[:0]
		if like.Machine, like.MachineID, like.Resources, like.Whole, like.Preemptable = m.Spec.Name, m.ID, n.List, n.Whole, n.Preemptable; n.Whole {
			like.Resources = m.Capacity.List()
		}
		for range seat.Count {
			p := new(like)
			job.Serials++
			if p.Serial = job.Serials; n.Preemptable {
				p.Index = indexFor(job, p.Machine)
			} else if n != c.Driver {
				p.Index, index = index, index+1
			}
			processes = append(processes, p)
		}
		new(m.Space(view)).Equip(n, processes)
		for _, p := range processes {
			s.swap(job, nil, new(s.occupy(job, p, n.Takes(m.Host), c.Account)))
		}
	}
	if job.Elastic() {
		s.shares.Granted(job)
	}
}

// indexFor returns the lowest free index of an elastic job that has not failed on a machine, or else the lowest.
func indexFor(job *model.Job, machine string) int32 {
	lowest := job.FreeIndex(0)
	for index := lowest; job.Progress != nil && int(index) < job.Processes; index = job.FreeIndex(index + 1) {
		if !slices.Contains(job.Progress.Misses, model.Miss{Index: index, Machine: machine}) {
			return index
		}
	}
	return lowest
}

// begin starts a job's time limit, if it has not started. An all-or-none job forgets what its last attempt achieved.
func (s *State) begin(job *model.Job) {
	if job.StartedAt != 0 {
		return
	}
	if job.Progress != nil && !job.Elastic() {
		progress := job.EditProgress()
		progress.Done, progress.Lost = model.Indices{}, slices.Clone(progress.Lost)
		for i := range progress.Lost {
			progress.Lost[i].Superseded = true
		}
	}
	if job.State, job.StartedAt = model.Running, s.now; job.Count() > 0 {
		s.retime(job)
	}
}
