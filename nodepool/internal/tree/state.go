// Package tree is the scheduler's only writer. It owns the jobs, and keeps the fleet, the shares and the line in step
// with them; it takes commands, and runs the pass over each tree of pools.
//
// It promises that what a pass decides depends only on stored facts and the time. Commands need not know whom they
// affect: every process changes through swap and every job through edit, and those work out who is to be woken.
package tree

import (
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// books is the state that a commit stores, with what is derived from it. It forks in constant time.
type books struct {
	owner    *cow.Owner
	cfg      *config.Resolved
	jobs     cow.Table[model.Job] // those that are live or still hold a process
	fleet    fleet.Fleet
	shares   share.Tree
	line     queue.Line
	holds    []model.Hold    // by job; replaced, never changed
	earmarks []rules.Earmark // likewise, in the order in which they bind
	bouts    []model.Bout    // likewise, by nodepool
	voided   []model.JobID   // likewise, those whose promises the last change to the configuration has voided, until all are withdrawn
}

// State is the whole scheduler. A pointer to a job is stale after that job has been edited.
type State struct {
	books
	now       model.Time
	counters  model.Counters
	snapshot  bool
	frozenUse bool

	timers     cow.Index // see timer: time limits, warnings and retries, and plain allocations' graces
	stops      cow.Index // likewise, the graces of commands, which their agents enforce
	dependants cow.Index // the unmet dependencies of live jobs, by the job that they name
	retries    cow.Index // the live jobs that are retries, by the job that they retry
	promises   cow.Index // by class and job, the jobs that have Promised processes
	services   directory
	arrivals   []arrival // in the order of their turns; replaced, never changed
	stages     []stage
	holding    holding

	// The books as they were when reasons were last compared, caps last compared, history last written, and changes last taken.
	judged, capped, concluded, committed *books

	agenda     agenda
	changes    model.Changes
	rewritten  int                  // see Rewritten
	finished   cow.Table[model.Job] // since the last commit
	reopened   cow.Table[model.Job] // those of them that had finished before it, as they were
	recalled   cow.Table[model.Job] // see Recall
	enough     func(steps int) bool // see StopWhen; may be nil
	checkpoint func()               // see Interruptible; may be nil
	swept      model.CohortID       // see Sweep
	terms      int32                // rises when what a job needs of a cap may have changed: with the machines, the configuration or a hold
	scarce     place.Scarcity
	missed     int
}

// New returns a scheduler with no machines and no jobs.
func New(cfg *config.Resolved, now model.Time) *State {
	s := &State{now: now}
	s.freeze()
	s.configure(cfg)
	s.committed = s.freeze()
	s.judged, s.capped, s.concluded = s.committed, s.committed, s.committed
	return s
}

// freeze returns the books as they are, and goes on with a fork.
func (s *State) freeze() *books {
	frozen := new(s.books)
	s.owner, s.fleet, s.shares, s.line = new(cow.Owner), s.fleet.Fork(), s.shares.Fork(), s.line.CarriedOn()
	return frozen
}

// Fork returns a working copy of a snapshot, in constant time. It has no budget.
func (s *State) Fork() *State {
	if !s.snapshot {
		panic("only a snapshot can be forked")
	}
	fork := *s
	fork.snapshot, fork.enough, fork.agenda, fork.line = false, nil, s.agenda.clone(), s.line.Fork()
	fork.freeze()
	return &fork
}

// Atomically gives some commands, or none of them if one is refused.
func (s *State) Atomically(commands func() error) error {
	before := *s
	before.books, before.agenda = *s.freeze(), s.agenda.carriedOn()
	err := commands()
	if err != nil {
		*s = before
		s.freeze()
	}
	return err
}

// Advance sets the time at which the next commands and pass happen. Time never goes back.
func (s *State) Advance(now model.Time) {
	s.settle() // what follows from a command does so at its own time
	if s.now = max(s.now, now); !s.frozenUse && s.shares.Step(&s.fleet, s.now) {
		s.agenda.due, s.agenda.cut = true, false // so that it is stored
	}
}

// FreezeUse keeps past use from fading on a fork that is run far ahead, where each step would look at every process.
func (s *State) FreezeUse() { s.frozenUse = true }

// Attribute names the admin's change that lies behind what the next pass decides.
func (s *State) Attribute(cause string) { s.agenda.cause = cause }

// Attributed reports whether a pass that has such a cause is unfinished.
func (s *State) Attributed() bool { return s.agenda.cause != "" }

// StopWhen has each pass ask between steps whether it has done enough, and if so leave the rest to the next. The steps
// are the same either way, except that a process which has been committed is no longer simply taken back.
func (s *State) StopWhen(enough func(steps int) bool) { s.enough = enough }

// Rewritten returns about how many stored jobs and reasons have changed since the last commit.
func (s *State) Rewritten() int { return s.rewritten }

// SetBudget is StopWhen, for about so many steps. 0 is no bound.
func (s *State) SetBudget(most int) {
	s.StopWhen(func(steps int) bool { return most > 0 && steps >= most })
}

// Interruptible returns a copy of a snapshot that calls checkpoint often during any long work, as do
// its forks. The function may block, to let others have the processor, or panic, to abandon the work.
func (s *State) Interruptible(checkpoint func()) *State {
	snapshot := *s
	snapshot.checkpoint = checkpoint
	return &snapshot
}

// spend counts one step against the budget.
func (s *State) spend() {
	if s.agenda.spent++; s.checkpoint != nil {
		s.checkpoint()
	}
}

func (s *State) exhausted() bool { return s.enough != nil && s.enough(s.agenda.spent) }

func (s *State) nextPlace() int64 {
	s.counters.Place++
	return s.counters.Place
}

func (s *State) world() *rules.World {
	return &rules.World{Config: s.cfg, Fleet: &s.fleet, Shares: &s.shares, Jobs: &s.jobs, Holds: s.holds, Earmarks: s.earmarks, Bouts: s.bouts, Now: s.now}
}

// open begins the case of a cohort's first job.
func (s *State) open(w *rules.World, co *queue.Cohort) rules.Case {
	return w.Open(s.jobs.Get(int64(co.First)), co.Demand, co.Account)
}

func (s *State) rulesOf(job *model.Job) *config.Rules { return s.cfg.Class(job.Class) }
