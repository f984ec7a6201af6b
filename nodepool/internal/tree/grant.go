package tree

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
)

// grant creates the processes for some seats: Active ones, or with a plan, Promised ones.
func (s *State) grant(c *rules.Case, seats []place.Seat, plan *preempt.Plan) {
	position := s.taskFor(c, seats)
	u, view := s.unit(s.edit(c.Job.ID), position), fleet.Now
	waited := u.Count() == 0 && u.QueuedAt < s.now
	like := model.Process{Job: u.ID, Task: u.Position, Index: model.DriverIndex, Attempt: u.Past().Attempts + 1, StartedAt: s.now}
	if plan == nil {
		s.begin(u)
	} else {
		view, like.Phase, like.StopBy = fleet.Later, model.Promised, s.clearedBy(seats)
		if len(plan.Victims) > 0 {
			like.Won = model.Win{Bout: s.bout(c.Class.Pool), Guaranteed: plan.Guaranteed}
		}
	}
	if u.Elastic() {
		u.LastGrant = s.nextPlace()
	}
	if u.IsTask() || u.IsService() { // one that is being served is not starving
		u.QueuedAt = s.now
		s.setHold(u.ID, nil)
	}
	if !u.Elastic() && !u.IsService() && u.Processes > 1 {
		like.MasterPort = int32(s.masterPort(u, seats))
	}
	var index int32
	var buffer [4]*model.Process
	for i, seat := range seats {
		m, n, processes := s.fleet.Get(seat.Machine), seat.Need, buffer[:0]
		if like.Machine, like.MachineID, like.Resources, like.Whole, like.Preemptable = m.Spec.Name, m.ID, n.List, n.Whole, n.Preemptable; n.Whole {
			like.Resources = m.Capacity.List()
		}
		like.Insists = c.Insists(n)
		if m.Hold != nil && m.Hold.Rank > c.Rules.Rank() {
			s.agenda.freed |= treeBit(c.Class.Pool) // the hold chooses again before its own level is served
		}
		processes = slices.Grow(processes, seat.Count)
		together := slices.Repeat([]model.Process{like}, seat.Count)
		for j := range together {
			p := &together[j]
			u.Serials++
			if p.Serial = u.Serials; n.Preemptable {
				p.Index = indexFor(u, p.Machine)
				p.Attempt = u.Past().Reruns.Of(p.Index) + 1
			} else if u.IsService() {
				cast(u.Job, p)
			} else if n != c.Driver {
				p.Index, index = index, index+1
			}
			processes = append(processes, p)
		}
		var rest []place.Seat // on the same machine, a driver and its workers must leave each other their GPUs
		if c.WithDriver && n.Size.GPU > 0 {
			rest = seats[i+1:]
		}
		new((&place.Search{View: view}).SpaceBeside(m, rest)).Equip(n, processes)
		size := n.Takes(m.Host).Shared()
		s.fleet.Together(m.ID, len(processes), func() {
			for _, p := range processes {
				s.swap(u.Job, nil, new(s.occupy(u, p, size, c.Account)))
			}
		})
	}
	if u.Elastic() {
		s.shares.Granted(u.Job)
	}
	if waited {
		s.shares.Serve(c.Account, u.Place, s.now)
		s.recheckTurns(c.Account, true)
	}
}

// taskFor returns the position of the task that is to have some seats: of those that could, one that has not failed there.
func (s *State) taskFor(c *rules.Case, seats []place.Seat) int32 {
	if !c.Next.IsTask() || c.Next.Running() {
		return c.Next.Position
	}
	for u := range c.Job.ReadyTasks {
		missed := place.Missed(u)
		if workers, driver := u.Wants(); driver == c.WithDriver && min(1, workers) == min(1, c.Workers) &&
			!slices.ContainsFunc(seats, func(seat place.Seat) bool { return slices.Contains(missed, s.fleet.Get(seat.Machine).Spec.Name) }) {
			return u.Position
		}
	}
	if c.SuitsNewTask() {
		return c.Job.NewTask()
	}
	return c.Next.Position
}

// indexFor returns the lowest index that an elastic unit could start and that has not failed on a machine, or else the lowest.
func indexFor(u model.Unit, machine string) int32 {
	lowest, past := int32(model.None), u.Past()
	resting := make([]int32, len(past.Resting))
	for i, r := range past.Resting {
		resting[i] = r.Index
	}
	slices.Sort(resting)
	for index := u.FreeIndex(0); int(index) < u.Processes; index = u.FreeIndex(index + 1) {
		if _, rests := slices.BinarySearch(resting, index); rests {
			continue
		} else if lowest = min(lowest, index); !slices.Contains(past.Misses, model.Miss{Index: index, Machine: machine}) {
			return index
		}
	}
	return lowest
}

// begin starts a unit's time limit, if it has not started. An all-or-none one forgets what its last attempt achieved.
func (s *State) begin(u model.Unit) {
	if u.StartedAt != 0 {
		return
	}
	if u.Progress != nil {
		u.EditProgress().Warned = false
	}
	if u.Progress != nil && !u.Elastic() {
		u.Progress.Done = model.Indices{}
		progress := u.Job.EditProgress()
		progress.Lost = slices.Clone(progress.Lost)
		for i := range progress.Lost {
			progress.Lost[i].Superseded = progress.Lost[i].Superseded || progress.Lost[i].Task == u.Position
		}
	}
	if u.Job.StartedAt == 0 {
		u.Job.StartedAt = s.now
		s.notify(&s.agenda.started, u.Job, u.ID)
	}
	if u.State, u.StartedAt = model.Running, s.now; u.Count() > 0 && u.TimeLimit != 0 {
		s.retime(u)
	}
}
