// Package hold works out when a job could start, and on which machines, if nothing else did. It owns no state, and changes nothing.
package hold

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// Opening is when a machine will have room for one more process.
type Opening struct {
	At      model.Time  // 0 if it has now; Never if it waits on work with no time limit
	short   share.Share // in the last case, what is lacking now
	machine int64
}

// Before reports whether one opening is sooner than another, or as unknown and nearer.
func (o Opening) Before(other Opening) bool {
	return o.At < other.At || o.At == other.At && o.short < other.short
}

func compare(a, b Opening) int {
	if a.At != b.At {
		return cmp.Compare(a.At, b.At)
	} else if a.short != b.short {
		return cmp.Compare(a.short, b.short)
	}
	return cmp.Compare(a.machine, b.machine)
}

// Forecast works out when machines will suit one job. Work that the job may preempt is no obstacle.
type Forecast struct {
	*rules.Case
	Except   func(*fleet.Machine) bool // those that it may not have; may be nil
	overdue  model.Time                // see model.Hold
	outranks func(*fleet.Occupant, *fleet.Machine) bool
	affords  func(amount.Vec) bool
	mix      map[int64]portion          // see price
	seated   map[int64]int              // workers, when it comes to the driver
	by       model.Time                 // later openings are of no interest
	at       model.Time                 // the time of the last spaceAt
	gone     func(*fleet.Occupant) bool // by then
}

// For begins a forecast.
func For(c *rules.Case, overdue model.Time) *Forecast {
	f := &Forecast{Case: c, overdue: overdue, outranks: preempt.Outranks(c), affords: c.Affords(), by: model.Never}
	f.gone = func(o *fleet.Occupant) bool {
		return o.Ends <= f.at && !Overdue(o, f.overdue) && !f.serves(o) || o.Preemptable && f.outranks(o, f.Fleet.Get(o.MachineID))
	}
	return f
}

// endless reports whether a machine is reserved with no time limit. A hold never waits on that.
func endless(m *fleet.Machine) bool {
	for i := range m.Occupants {
		if o := &m.Occupants[i]; o.Whole && o.Ends == model.Never {
			return true
		}
	}
	return false
}

// usable reports whether a machine could be held for a process.
func (f *Forecast) usable(m *fleet.Machine, n *fleet.Need) bool {
	return m.Pool == f.Class.Home && (f.Except == nil || !f.Except(m)) && f.Usable(m, n, place.Drains) && n.Suits(m.Host) && !endless(m)
}

// Overdue reports whether a process is taken never to end.
func Overdue(o *fleet.Occupant, before model.Time) bool {
	return o.Ends == model.Never && o.StartedAt < before
}

// Possible reports whether the machines that could be held would hold the job's workers in the end. Only a change
// to the job, to a machine's record, to a reservation or to what is overdue can turn the answer from false to true.
func (f *Forecast) Possible() bool {
	if f.Loose() && f.Workers > 1 {
		return f.possibleTogether()
	}
	left := f.Workers
	for h := range f.Suitable(&f.Worker) {
		if m := f.Fleet.Get(h.ID); f.usable(m, &f.Worker) {
			space := m.Space(fleet.Empty)
			if f.overdue != 0 || f.Job.IsService() {
				space = f.spaceAt(m, model.Never)
			}
			if left -= f.Holds(&space, &f.Worker, left); left == 0 {
				break
			}
		}
	}
	return left == 0
}

// Improves reports whether a machine has an opening for a worker that could better a plan with a given last one.
func (f *Forecast) Improves(m *fleet.Machine, last Opening) bool {
	last.machine = math.MaxInt64
	first := f.appendOpenings(nil, m, &f.Worker, 1, last)
	return len(first) > 0 && (first[0].Before(last) || f.Workers > 1 && last.At != model.Never)
}

// machines yields some by their ids, or with nil all that suit a need.
func (f *Forecast) machines(n *fleet.Need, among []int64) iter.Seq[*fleet.Machine] {
	return func(yield func(*fleet.Machine) bool) {
		if among == nil {
			f.Suitable(n)(func(h *fleet.Host) bool { return yield(f.Fleet.Get(h.ID)) })
		}
		for _, id := range among {
			if !yield(f.Fleet.Get(id)) {
				return
			}
		}
	}
}

// earliest returns up to count openings for a need.
func (f *Forecast) earliest(n *fleet.Need, count int, among []int64) (best []Opening) {
	worst := Opening{At: f.by, short: math.MaxInt64}
	trim := func() {
		if slices.SortFunc(best, compare); len(best) >= count {
			best = best[:count]
			worst = best[count-1]
		}
	}
	if count <= 0 {
		return nil
	}
	for m := range f.machines(n, among) {
		if best = f.appendOpenings(best, m, n, count, worst); len(best) >= 2*count {
			trim()
		}
	}
	trim()
	return best
}

// appendOpenings adds a machine's openings that do not come after worst.
func (f *Forecast) appendOpenings(best []Opening, m *fleet.Machine, n *fleet.Need, count int, worst Opening) []Opening {
	roomNow := m.MayHold(n)
	if !roomNow && m.FirstEnd > worst.At || !f.usable(m, n) {
		return best
	}
	var buffer [16]model.Time
	ends := buffer[:0]
	if roomNow || worst.At == model.Never {
		ends = append(ends, 0)
	}
	for i := range m.Occupants {
		if o := &m.Occupants[i]; o.Ends <= worst.At && (len(ends) == 0 || o.Ends != ends[len(ends)-1]) && (!o.Preemptable || !f.outranks(o, m)) {
			ends = append(ends, o.Ends)
		}
	}
	slices.Sort(ends)
	found, known := 0, amount.Vec{}
	for _, at := range slices.Compact(ends) {
		if len(m.Record.Drains) > 0 && at != model.Never {
			later := f.Ask
			if later.Start = max(f.Now, at); later.Barred(m, n, place.Drains) {
				break
			}
		}
		s := f.spaceAt(m, at)
		if n == f.Driver {
			s.Take(&f.Worker, f.seated[m.ID])
		} else if f.WithDriver && f.seated[m.ID] > 0 {
			s.Take(f.Driver, 1)
		}
		if at != model.Never && worst.At == model.Never {
			known = beforePreemption(m, s.Free())
		}
		for fit := f.affordable(&s, n, f.Holds(&s, n, count)); found < fit; {
			found++
			o := Opening{At: at, machine: m.ID}
			if at == model.Never {
				o.short = f.Class.Basis.Of(new(n.Takes(m.Host).Times(found).Minus(&known)), 1)
			}
			if compare(o, worst) > 0 {
				return best
			}
			best = append(best, o)
		}
		if found == count {
			break
		}
	}
	return best
}

// beforePreemption returns a machine's free room as if its victims stayed, and those for whom they go did not come. They
// may yet be let off, and a hold that had moved for their sake would have opened its own machine for nothing.
func beforePreemption(m *fleet.Machine, free amount.Vec) amount.Vec {
	victim := func(o fleet.Occupant) bool { return o.PreemptedBy != 0 }
	if m.Stopping == 0 || !slices.ContainsFunc(m.Occupants, victim) {
		return free
	}
	for _, o := range m.Occupants {
		if victim(o) {
			free.Add(o.Size, -1)
		} else if o.Phase == model.Promised {
			free.Add(o.Size, 1)
		}
	}
	return free
}

// spaceAt returns a machine as it will be at a time, if nothing new starts. It is valid until the next call.
func (f *Forecast) spaceAt(m *fleet.Machine, at model.Time) fleet.Space {
	s := m.Space(fleet.Later)
	s.View, s.Gone, f.at = fleet.Now, f.gone, at
	for i := range m.Occupants {
		switch o := &m.Occupants[i]; {
		case o.Phase == model.Stopping && !s.Gone(o):
			s.Vacate(o, -1)
		case o.Phase != model.Stopping && s.Gone(o):
			s.Vacate(o, 1)
		}
	}
	return s
}

// serves reports whether a process is the job's own, and stays for as long as that waits: only a service has such.
func (f *Forecast) serves(o *fleet.Occupant) bool {
	return o.Job == f.Job.ID && f.Job.IsService() && o.Serves()
}

// Holds is Ask.Holds, but foresees that a service's process which is on its way out frees its host for the next.
func (f *Forecast) Holds(s *fleet.Space, n *fleet.Need, limit int) int {
	if f.Shape.DistinctHosts && f.Job.IsService() && !slices.ContainsFunc(s.Occupants, func(o fleet.Occupant) bool { return o.Job == f.Job.ID && !s.Gone(&o) }) {
		return s.Holds(n, limit)
	}
	return f.Case.Holds(s, n, limit)
}

// Oldest returns the start of the oldest process with no time limit that the job waits on among some machines, or Never.
func (f *Forecast) Oldest(machines []string) model.Time {
	oldest := model.Never
	for _, name := range machines {
		m := f.Fleet.Named(name)
		for i := range m.Occupants {
			if o := &m.Occupants[i]; o.Ends == model.Never && !Overdue(o, f.overdue) && !f.serves(o) && !f.outranks(o, m) {
				oldest = min(oldest, o.StartedAt)
			}
		}
	}
	return oldest
}
