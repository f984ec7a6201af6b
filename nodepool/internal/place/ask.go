package place

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
)

// Ask is the next step that a waiting job would take: all that it wants if it is all-or-none, and
// otherwise one worker, with the driver if that has not started.
type Ask struct {
	*Demand
	Fleet      *fleet.Fleet
	Job        *model.Job
	Next       model.Unit // the job, or the task that the step is for
	Rules      *config.Rules
	Workers    int
	WithDriver bool
	OwnPool    bool              // it may not borrow just now
	Start      model.Time        // when the processes would start
	Latest     model.Time        // to which work that is stopping on a machine may put that off; unset if it may not
	Avoided    []string          // where this work has failed, sorted and distinct
	Scarce     *Scarcity         // of which its searches tell; may be nil
	Group      *model.Constraint // the value of Together that it must keep to, once it has one

	affords func(amount.Vec) bool // a search's, in the copy whose indexes may leave out what that refuses
}

// NewAsk returns what a job would ask for now.
func NewAsk(f *fleet.Fleet, job *model.Job, d *Demand, rules *config.Rules, now model.Time) Ask {
	a := Ask{Demand: d, Fleet: f, Job: job, Rules: rules, Start: now}
	a.Resume(job.Next())
	return a
}

// Resume makes the ask that of one of the job's units.
func (a *Ask) Resume(u model.Unit) {
	if a.Next, a.Avoided, a.Group = u, nil, nil; a.Together != "" {
		a.Group = a.groupOf(u)
	}
	if a.take(u.Wants()); !a.MayAvoid() {
		return
	}
	// It stays off the machines where its work has failed, as far as others could ever hold it.
	missed := a.missed()
	for _, a.Avoided = range [][]string{fleet.Distinct(missed, a.Fleet.Shunning(a.Job.Work())), missed, nil} {
		if len(a.Avoided) == 0 || a.Least().Fits(fleet.Empty, 0) {
			break
		}
	}
}

func (a *Ask) take(workers int, driver bool) {
	if a.Workers, a.WithDriver = workers, driver; a.Worker.Preemptable {
		a.Workers = min(1, workers)
	}
}

// Least returns the smallest ask with which the job could start from nothing.
func (a Ask) Least() *Ask {
	a.take(a.Next.Remaining())
	return &a
}

// MayAvoid reports whether the job's work has failed anywhere.
func (a *Ask) MayAvoid() bool {
	return a.Program != "" && (len(a.Next.Past().Misses) > 0 || len(a.Fleet.Shunning(a.Job.Work())) > 0)
}

// missed returns the machines on which all the work has failed that the step could be for.
func (a *Ask) missed() []string {
	machines := Missed(a.Next)
	switch {
	case !a.Next.IsTask() || a.Next.Running() || machines == nil:
		return machines
	case a.SuitsNewTask():
		return nil
	case a.Driver != nil || a.Workers > 1: // of several machines, each task might have failed on one
		return machines
	}
	for u := range a.Job.ReadyTasks {
		theirs := Missed(u)
		machines = slices.DeleteFunc(machines, func(name string) bool { return !slices.Contains(theirs, name) })
	}
	return machines
}

// SuitsNewTask reports whether an array has a task that has not begun, and could take the step in place of Next.
func (a *Ask) SuitsNewTask() bool {
	return a.Job.NewTask() != model.None && a.WithDriver == (a.Driver != nil) && a.Workers > 0
}

// Missed returns the machines on which each process that a unit could now start has failed, sorted.
func Missed(u model.Unit) (machines []string) {
	past := u.Past()
	if len(past.Misses) == 0 {
		return nil
	}
	wanted, _ := u.Wants()
	for _, p := range u.List(model.Stopping) {
		if wanted > 0 && p.Preemptable && past.EndOf(p.Index) != "" {
			wanted++ // one that has been cancelled stands in for none of those that are left
		}
	}
	resting, indices := map[int32]bool{}, map[string]int{}
	for _, r := range past.Resting {
		if resting[r.Index] = true; r.Index != model.EveryIndex {
			wanted--
		}
	}
	for _, miss := range past.Misses {
		if miss.Index == model.EveryIndex {
			machines = append(machines, miss.Machine)
		} else if !resting[miss.Index] && !u.HoldsIndex(miss.Index) {
			if indices[miss.Machine]++; indices[miss.Machine] == wanted {
				machines = append(machines, miss.Machine)
			}
		}
	}
	return fleet.Distinct(machines)
}

// Single reports whether the ask is for one process, whose charge is the same everywhere.
func (a *Ask) Single() bool { return a.Workers == 1 && !a.WithDriver && !a.Worker.Variable() }

// Needs yields each kind of process that is asked for, and how many.
func (a *Ask) Needs(yield func(*fleet.Need, int) bool) {
	if (a.Workers == 0 || yield(&a.Worker, a.Workers)) && a.WithDriver {
		yield(a.Driver, 1)
	}
}

// Pools returns the pools that a process may use, its own first.
func (a *Ask) Pools(n *fleet.Need) []int {
	return a.Fleet.Scope(a.Rules.Pool, n.Preemptable && !a.OwnPool)
}

// Avoids reports whether the job stays off a host because its work has failed there.
func (a *Ask) Avoids(h *fleet.Host) bool { return len(a.Avoided) > 0 && has(a.Avoided, h) }

// Chooses reports whether a host's name and labels allow the job.
func (a *Ask) Chooses(h *fleet.Host) bool {
	for i := range a.Constraints {
		if !a.Constraints[i].Allows(h.Spec) {
			return false
		}
	}
	return a.Pins(h) && a.Joins(h) && !a.Avoids(h)
}

// Matches reports whether a host passes every test but those of pool, size and room.
func (a *Ask) Matches(h *fleet.Host, n *fleet.Need) bool { return a.Equipped(h, n) && a.Chooses(h) }

// Usable reports whether a process may go on a machine at all, behind some fences.
func (a *Ask) Usable(m *fleet.Machine, n *fleet.Need, f Fences) bool {
	return (m.Pool == a.Rules.Pool.Index || n.Preemptable && a.Fleet.Within(m, a.Rules.Pool)) && a.Matches(m.Host, n) && !a.Barred(m, n, f|Offline)
}

// Holds returns how many more of the job's processes a space holds, up to limit. It takes it that the job matches the machine.
func (a *Ask) Holds(s *fleet.Space, n *fleet.Need, limit int) int {
	if a.Shape.DistinctHosts && n != a.Driver {
		if limit = min(1, limit); a.HasWorkerOn(s) {
			return 0
		}
	}
	return s.Holds(n, limit)
}

// HasWorkerOn reports whether one of the unit's workers is on a machine, if only until it has stopped.
func (a *Ask) HasWorkerOn(s *fleet.Space) bool {
	return s.View != fleet.Empty && a.Next.Count() > 0 && hasWorker(s.Machine, a.Job.ID, a.Next.Position)
}

func hasWorker(m *fleet.Machine, job model.JobID, task int32) bool {
	return slices.ContainsFunc(m.Occupants, func(o fleet.Occupant) bool { return o.Job == job && o.Task == task && o.Index != model.DriverIndex })
}

// Deadline is when the processes would run out of time.
func (a *Ask) Deadline() model.Time {
	if a.Shape.TimeLimit == 0 {
		return model.Never
	}
	return cmp.Or(a.Next.StartedAt, a.Start).Add(a.Shape.TimeLimit)
}

// Fences is a set of the reasons for which a job may be kept from room that is free.
type Fences uint8

// The fences.
const (
	OpenDrains   Fences = 1 << iota // planned drains with no end
	ClosedDrains                    // planned drains with one
	Holds
	Offline // only the Empty view has to ask for this

	Drains    = OpenDrains | ClosedDrains
	AllFences = Drains | Holds
)

// Barred reports whether a fence keeps a process off a machine.
func (a *Ask) Barred(m *fleet.Machine, n *fleet.Need, f Fences) bool {
	if a.Latest > a.Start && m.Stopping > 0 && (m.HasDrains || m.Hold != nil) {
		later := *a
		later.Start, later.Latest = min(a.Latest, m.ClearedBy(a.Start)), 0
		return later.Barred(m, n, f)
	}
	return f&Offline != 0 && !m.Online || m.HasDrains && a.DrainInTheWay(m, n, f) != nil ||
		m.Hold != nil && f&Holds != 0 && a.keptFrom(m, n)
}

// DrainInTheWay returns the first drain, of the kinds that are fences, that a process would run into.
func (a *Ask) DrainInTheWay(m *fleet.Machine, n *fleet.Need, f Fences) *model.Drain {
	for i := range m.Record.Drains {
		if drain := &m.Record.Drains[i]; f&fenceOf(drain) != 0 && a.mindsDrains(n) && a.Deadline() > drain.At {
			return drain
		}
	}
	return nil
}

// mindsDrains is false for a service: it is moved when one begins, and must be able to replace a process until then.
func (a *Ask) mindsDrains(n *fleet.Need) bool { return !n.Preemptable && !a.Job.IsService() }

func fenceOf(drain *model.Drain) Fences {
	if drain.Until == 0 {
		return OpenDrains
	}
	return ClosedDrains
}
