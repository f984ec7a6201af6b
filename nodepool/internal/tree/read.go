package tree

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Now returns the time last given to Advance.
func (s *State) Now() model.Time { return s.now }

// Config returns the configuration in force.
func (s *State) Config() *config.Resolved { return s.cfg }

// Counters returns the last value given out of each sequence.
func (s *State) Counters() model.Counters { return s.counters }

// Holds returns every hold, by job.
func (s *State) Holds() []model.Hold { return s.holds }

// Uses returns every user's past use.
func (s *State) Uses() []model.PastUse {
	uses, _ := s.shares.Uses(new(share.Tree))
	return uses
}

// Bouts returns the trees' present bouts.
func (s *State) Bouts() []model.Bout { return s.bouts }

// Voided returns the jobs whose promises the last change to the configuration has voided, until all are withdrawn.
func (s *State) Voided() []model.JobID { return s.voided }

// Job returns a job that is live, still holds a process, or has finished since the last commit; or nil.
func (s *State) Job(id model.JobID) *model.Job {
	if job := s.jobs.Get(int64(id)); job != nil {
		return job
	}
	return s.finished.Get(int64(id))
}

// Jobs yields the jobs whose ids are above after, rising.
func (s *State) Jobs(after model.JobID) iter.Seq[*model.Job] { return s.jobs.Above(int64(after)) }

// JobsBefore yields the jobs whose ids are below before, falling. 0 means all.
func (s *State) JobsBefore(before model.JobID) iter.Seq[*model.Job] {
	return s.jobs.Below(cmp.Or(int64(before), math.MaxInt64))
}

// Awaited yields the jobs, from an id on and rising, on which some live job has an unmet dependency.
func (s *State) Awaited(from model.JobID) iter.Seq[model.JobID] {
	return func(yield func(model.JobID) bool) {
		for e := s.dependants.Find(cow.Key{A: int64(from)}, cow.Any); e != nil && yield(model.JobID(e.Key.A)); {
			e = s.dependants.Find(cow.Key{A: e.Key.A + 1}, cow.Any)
		}
	}
}

// Size returns how many jobs and machines there are.
func (s *State) Size() (jobs, machines int) { return s.jobs.Len(), s.fleet.Len() }

// AtRest reports whether the last pass finished, with no command since.
func (s *State) AtRest() bool { return !s.agenda.due }

// Reason returns why a job waits, or the zero Deferral if it wants nothing more. It is cheap enough for filters.
func (s *State) Reason(job *model.Job) model.Deferral {
	co := s.line.Get(job.Cohort)
	if co == nil {
		return model.Deferral{}
	}
	reason := co.Reason
	if s.agenda.cut && reason.Code != model.BeingScheduled && (co.Doubted() || s.unstirred(co) || job.Conditions != nil && len(s.agenda.ended)+len(s.agenda.started)+len(s.agenda.backlog) > 0 ||
		!co.Watch.Dormant() && s.agenda.busy&treeBit(s.shares.ClassOf(co.Account).Pool) != 0) {
		reason = s.beingScheduled(co)
	}
	reason.Since = max(reason.Since, job.JoinedAt)
	return reason
}

func (s *State) beingScheduled(co *queue.Cohort) model.Deferral {
	return model.Deferral{Code: model.BeingScheduled, Since: s.now, Message: "the scheduler is working through a very large change, and has not yet finished with this job in class " + co.Shape.Class}
}

// Deferral is Reason, with nil for a job that wants nothing more.
func (s *State) Deferral(job *model.Job) *model.Deferral {
	if job.Cohort == 0 {
		return nil
	}
	return new(s.Reason(job))
}

// Effective returns what each of a job's workers is charged, or would be, after defaults and
// rounding, and its share order. For a reservation that is waiting, it is the least it accepts.
func (s *State) Effective(job *model.Job) (each quantity.List, shareOrder int64) {
	if job.Outcome != nil && job.Outcome.Each != nil {
		return job.Outcome.Each, job.Outcome.ShareOrder
	}
	rules := s.rulesOf(job)
	if rules == nil {
		return job.Resources, 0
	}
	for _, phase := range [...]model.Phase{model.Stopping, model.Active} {
		for _, p := range job.In(phase).All() {
			if p.Index != model.DriverIndex {
				each = p.Resources
				break
			}
		}
	}
	if co := s.line.Get(job.Cohort); each == nil && co != nil && !s.outsized(co) {
		each = co.Worker.List
	} else if each == nil {
		each = fleet.NewNeed(job.Resources, rules).List
	}
	return each, amount.Ceil(each.Get(quantity.Memory), rules.Pool.Quantum)
}

// Members yields a cohort's jobs in line order.
func (s *State) Members(id model.CohortID) iter.Seq[*model.Job] {
	return func(yield func(*model.Job) bool) {
		if co := s.line.Get(id); co != nil {
			co.Members(func(_ int64, job model.JobID) bool { return yield(s.Job(job)) })
		}
	}
}

// MachineView is a machine with what is on it.
type MachineView struct {
	*model.Machine
	Nodepool   string
	ShareOrder int64
	FreeShares int64
	HeldFor    model.JobID

	state *fleet.Machine
}

// Processes returns a new list of those on the machine, Promised ones too.
func (v MachineView) Processes() []*model.Process {
	processes := make([]*model.Process, len(v.state.Occupants))
	for i := range processes {
		processes[i] = v.state.Occupants[i].Process
	}
	return processes
}

// Free returns what is free of each resource that the machine declares.
func (v MachineView) Free() quantity.List {
	room, free := v.state.Free(fleet.Now), slices.Clone(v.Resources)
	for i := range free {
		free[i].Value = room.Get(free[i].Name)
	}
	return free
}

func (s *State) viewOf(m *fleet.Machine) MachineView {
	pool := s.cfg.Pools[m.Pool]
	view := MachineView{Machine: m.Record, Nodepool: pool.Name, ShareOrder: m.Order, FreeShares: m.Room(fleet.Now).Memory / pool.Quantum, state: m}
	if m.Hold != nil {
		view.HeldFor = m.Hold.Job
	}
	return view
}

// Machine returns the named machine.
func (s *State) Machine(name string) (MachineView, bool) {
	if m := s.fleet.Named(name); m != nil {
		return s.viewOf(m), true
	}
	return MachineView{}, false
}

// Machines yields the machines whose names come after the given one, in order.
func (s *State) Machines(after string) iter.Seq[MachineView] {
	return func(yield func(MachineView) bool) {
		s.fleet.After(after)(func(m *fleet.Machine) bool { return yield(s.viewOf(m)) })
	}
}

// Inside is what explanations read of a scheduler. None of it may be written to.
type Inside struct {
	*rules.World
	Line                    *queue.Line
	Timers, Stops, Promises cow.Index // their ids are jobs'; the first two are by time, job and serial, and the last by class
	Breathe                 func()    // see Interruptible
}

// Look returns the inside of a scheduler, which is valid until its next command or pass.
func Look(s *State) Inside {
	in := Inside{s.world(), &s.line, s.timers, s.stops, s.promises, s.checkpoint}
	if in.Breathe == nil {
		in.Breathe = func() {}
	}
	return in
}
