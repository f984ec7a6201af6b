package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// agenda is what has happened since the scheduler was last at rest. It is why a pass costs in proportion to the change.
// Apart from the claims that are under way, it only says what need not be looked at: with everything on it, a pass would decide the same.
type agenda struct {
	due      bool   // there has been a command, or a pass has been cut short
	freed    uint64 // as busy: a process has gone, or taken a held machine, and holds have not yet had the first choice of room
	cut      bool   // that pass was the last thing to happen
	firing   bool   // it was cut short among timers, whose rest come before all else
	cutAt    model.Time
	cause    string
	spent    int
	moves    int64  // rises with every change that could let a job start
	compared int64  // moves, when reasons were last compared
	hastened int64  // likewise, when promises were last looked at for free room
	busy     uint64 // a bit for each tree in which there has been one; trees may share a bit
	emptied  []unitID
	planned  planning   // the last
	clearing []clearing // replaced, never changed

	ended, started []notice         // dependants learn of a start only once the line has been served
	backlog        []notice         // see tell
	toldOfStart    []model.JobID    // the jobs whose dependants have heard that they started
	tasks          []unitID         // edited; may repeat
	unsettled      []model.JobID    // edited; may repeat
	refitted       []int64          // machines whose records have changed
	reshunned      []model.Work     // work that some of them have begun or ceased to shun
	changed        []int64          // machines that differ from when holds were last reviewed
	opened         []int64          // likewise, from when promises were last looked at for free room
	vacated        []int64          // machines on which a promise may have become ready
	relieved       []share.ID       // classes that hold less of their limit, likewise
	ready          []*model.Process // promises found that way and yet to be looked at; only ever cut from the front

	withdrawn int               // how many of books.voided have been dealt with
	unstirred []model.CohortID  // those that a change to the configuration or the totals bears on, rising; only ever cut from the front
	resized   map[share.ID]bool // the classes in which those need new demands; replaced, never changed
	overLimit []share.ID        // fair-share classes that may be

	// gained lists the machines that may take what they could not. anywhere stands for all.
	gained   []int64
	sealed   int // how much of gained some walk has seen, which may no longer stand for a later gain
	exposed  int // how much of it the line has been told of
	upset    int // a walk that has read less of it must try every cohort
	progress []progress

	evicted    []*model.Process // since history was last written, as they were told to stop
	newHolds   []model.JobID    // likewise
	firstEvent int
}

const anywhere = 0

// unitID names one of a job's tasks, or with model.None its own.
type unitID struct {
	job      model.JobID
	position int32
}

// carriedOn returns an agenda for the one writer that goes on from this one. It still appends to the same arrays, beyond
// what this one sees, so that a long pass does not copy its lists in each turn.
func (a agenda) carriedOn() agenda {
	a.tasks, a.unsettled, a.progress, a.evicted = slices.Clone(a.tasks), slices.Clone(a.unsettled), slices.Clone(a.progress), slices.Clone(a.evicted)
	return a
}

// clone is carriedOn for any other writer.
func (a agenda) clone() agenda {
	a.ended, a.started, a.backlog, a.toldOfStart = slices.Clip(a.ended), slices.Clip(a.started), slices.Clip(a.backlog), slices.Clip(a.toldOfStart)
	a.emptied, a.refitted, a.reshunned, a.newHolds = slices.Clip(a.emptied), slices.Clip(a.refitted), slices.Clip(a.reshunned), slices.Clip(a.newHolds)
	a.changed, a.vacated, a.relieved, a.gained = slices.Clip(a.changed), slices.Clip(a.vacated), slices.Clip(a.relieved), slices.Clip(a.gained)
	a.unstirred, a.opened = slices.Clip(a.unstirred), slices.Clip(a.opened)
	return a.carriedOn()
}

// stir notes a change in a pool's tree.
func (s *State) stir(pool *config.Pool) {
	if s.snapshot {
		panic("a snapshot cannot be changed")
	}
	s.agenda.due, s.agenda.cut = true, false
	s.agenda.moves++
	s.agenda.busy |= treeBit(pool)
}

func treeBit(pool *config.Pool) uint64 { return 1 << (pool.Root.Index % 64) }

// gain notes that a machine may take what it could not.
func (s *State) gain(machine int64) {
	if a := &s.agenda; !slices.Contains(a.gained[max(a.sealed, len(a.gained)-4):], machine) {
		if a.gained = append(a.gained, machine); machine == anywhere {
			a.upset = len(a.gained)
		}
	}
	if len(s.holds) == 0 {
		return
	} else if m := s.fleet.Get(machine); m != nil && m.Hold != nil && s.Job(m.Hold.Job).Cohort != 0 {
		s.line.Wake(s.Job(m.Hold.Job).Cohort, queue.AnyWalk) // a sieve takes the hold to bind all
	}
}

// news notes something that comes from outside a tree's own preemptions, and so ends their bout.
func (s *State) news(pool *config.Pool) {
	s.stir(pool)
	s.line.EndBout()
	s.bouts = without(s.bouts, func(b model.Bout) bool { return b.Nodepool == pool.Root.Name })
}

// bout returns the tree's present bout, which it begins if there is none.
func (s *State) bout(pool *config.Pool) int64 {
	i, found := slices.BinarySearchFunc(s.bouts, pool.Root.Name, func(b model.Bout, name string) int { return cmp.Compare(b.Nodepool, name) })
	if !found {
		s.bouts = slices.Insert(slices.Clone(s.bouts), i, model.Bout{Nodepool: pool.Root.Name, ID: s.nextPlace()})
	}
	return s.bouts[i].ID
}

// without returns a list that lacks some items: the same one if it has none of them, and nil if none is left.
func without[T any](list []T, drop func(T) bool) []T {
	if slices.ContainsFunc(list, drop) {
		list = slices.DeleteFunc(slices.Clone(list), drop)
	}
	if len(list) == 0 {
		return nil
	}
	return list
}

// drain empties one of the agenda's lists, and returns its items sorted and once each.
func drain[T cmp.Ordered](list *[]T) []T {
	items := slices.Clone(*list)
	*list = nil
	slices.Sort(items)
	return slices.Compact(items)
}
