// Package hold chooses the machines to hold for a job that lacks only room. It owns no state, and changes nothing.
package hold

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Plan is the machines that will suit a job soonest.
type Plan struct {
	Machines []int64           // ascending
	Last     Opening           // the latest of the openings on them that the job needs
	Grace    quantity.Duration // how much later it may start, if it must then preempt
}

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
	return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.short, b.short), cmp.Compare(a.machine, b.machine))
}

// Forecast works out when machines will suit one job. Work that the job may preempt is no obstacle.
type Forecast struct {
	*rules.Case
	outranks func(*fleet.Occupant, *fleet.Machine) bool
	affords  func(amount.Vec) bool
	seated   map[int64]int // workers, when it comes to the driver
}

// For begins a forecast.
func For(c *rules.Case) *Forecast {
	return &Forecast{Case: c, outranks: preempt.Outranks(c), affords: c.Affords()}
}

// endless reports whether a machine is reserved with no time limit. A hold never waits on that.
func endless(m *fleet.Machine) bool {
	return slices.ContainsFunc(m.Occupants, func(o fleet.Occupant) bool { return o.Whole && o.Ends == model.Never })
}

// usable reports whether a machine could be held for a process.
func (f *Forecast) usable(m *fleet.Machine, n *fleet.Need) bool {
	return m.Pool == f.Class.Pool.Index && f.Usable(m, n, place.Drains) && n.Suits(m.Host) && !endless(m)
}

// Possible reports whether the machines that could be held would, when empty, hold the job's workers. Only a change
// to the job, to a machine's record or to a reservation can turn the answer from false to true.
func (f *Forecast) Possible() bool {
	left := f.Workers
	for h := range f.Suitable(&f.Worker) {
		if m := f.Fleet.Get(h.ID); f.usable(m, &f.Worker) {
			if left -= f.Holds(new(m.Space(fleet.Empty)), &f.Worker, left); left == 0 {
				break
			}
		}
	}
	return left == 0
}

// Plan picks from some machines, or with nil from all. It returns nil if they will never suit the job.
func (f *Forecast) Plan(among []int64) *Plan {
	f.seated = map[int64]int{}
	chosen := f.earliest(&f.Worker, f.Workers, among)
	if len(chosen) < f.Workers {
		return nil
	}
	if f.WithDriver {
		for _, o := range chosen {
			f.seated[o.machine]++
		}
		driver := f.earliest(f.Driver, 1, among)
		if driver == nil { // it fits only where workers would sit
			clear(f.seated)
			if driver = f.earliest(f.Driver, 1, among); driver == nil {
				return nil
			}
			f.seated[driver[0].machine] = 1
			if chosen = f.earliest(&f.Worker, f.Workers, among); len(chosen) < f.Workers {
				return nil
			}
		}
		chosen = append(chosen, driver...)
	}
	p := &Plan{Last: slices.MaxFunc(chosen, compare)}
	for _, o := range chosen {
		p.Machines = append(p.Machines, o.machine)
	}
	slices.Sort(p.Machines)
	p.Machines = slices.Compact(p.Machines)
	p.Grace = f.graceAfter(p)
	return p
}

// graceAfter is the longest grace of all that outlasts a plan, if the job would have to preempt any of it: a job waits
// for work that is stopping anyway rather than preempt other work.
func (f *Forecast) graceAfter(p *Plan) (longest quantity.Duration) {
	preempts := false
	for _, id := range p.Machines {
		m := f.Fleet.Get(id)
		for i := range m.Occupants {
			if o := &m.Occupants[i]; o.Ends > p.Last.At {
				longest, preempts = max(longest, f.Shares.ClassOf(share.ID(o.Account)).PreemptGrace), preempts || f.outranks(o, m)
			}
		}
	}
	if !preempts {
		return 0
	}
	return longest
}

// Improves reports whether a machine has an opening for a worker before a given one.
func (f *Forecast) Improves(m *fleet.Machine, last Opening) bool {
	first := f.appendOpenings(nil, m, &f.Worker, 1, last)
	return len(first) > 0 && first[0].Before(last)
}

// earliest returns up to count openings for a need.
func (f *Forecast) earliest(n *fleet.Need, count int, among []int64) (best []Opening) {
	worst := Opening{At: model.Never, short: math.MaxInt64}
	trim := func() {
		if slices.SortFunc(best, compare); len(best) >= count {
			best = best[:count]
			worst = best[count-1]
		}
	}
	consider := func(id int64) {
		if best = f.appendOpenings(best, f.Fleet.Get(id), n, count, worst); len(best) >= 2*count {
			trim()
		}
	}
	if count == 0 {
		return nil
	} else if among == nil {
		for h := range f.Suitable(n) {
			consider(h.ID)
		}
	}
	for _, id := range among {
		consider(id)
	}
	trim()
	return best
}

// appendOpenings adds a machine's openings that do not come after worst.
func (f *Forecast) appendOpenings(best []Opening, m *fleet.Machine, n *fleet.Need, count int, worst Opening) []Opening {
	if !f.usable(m, n) {
		return best
	}
	var buffer [32]model.Time
	ends := append(buffer[:0], 0)
	for i := range m.Occupants {
		if o := &m.Occupants[i]; o.Ends <= worst.At && o.Ends != ends[len(ends)-1] && !f.outranks(o, m) {
			ends = append(ends, o.Ends)
		}
	}
	slices.Sort(ends)
	found, known := 0, amount.Vec{}
	for _, at := range slices.Compact(ends) {
		if later := f.Ask; len(m.Record.Drains) > 0 && at != model.Never {
			if later.Start = max(f.Now, at); later.Barred(m, n, place.Drains) {
				break
			}
		}
		s := f.spaceAt(m, at)
		if n == f.Driver {
			s.Take(&f.Worker, f.seated[m.ID])
		} else if f.seated[m.ID] > 0 {
			s.Take(f.Driver, 1)
		}
		if at != model.Never {
			known = s.Free()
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

// spaceAt returns a machine as it will be at a time, if nothing new starts.
func (f *Forecast) spaceAt(m *fleet.Machine, at model.Time) fleet.Space {
	s := m.Space(fleet.Empty)
	s.View, s.Gone = fleet.Now, func(o *fleet.Occupant) bool { return o.Ends <= at || f.outranks(o, m) }
	for i := range m.Occupants {
		if o := &m.Occupants[i]; !s.Gone(o) {
			s.Vacate(o, -1)
		}
	}
	return s
}

// affordable returns how many of a machine's seats cost so little that the caps would allow all the workers at that charge.
func (f *Forecast) affordable(s *fleet.Space, n *fleet.Need, seats int) int {
	if f.affords != nil && n.Variable() {
		if dear := slices.IndexFunc(s.Charges(n, seats), func(charge amount.Vec) bool { return !f.affords(charge.Times(f.Workers)) }); dear >= 0 {
			return dear
		}
	}
	return seats
}

// Settle narrows a plan, which may be nil, to one that its own machines would give again. With a driver, the first need not be.
func (f *Forecast) Settle(p *Plan) *Plan {
	for p != nil && f.WithDriver {
		again := f.Plan(p.Machines)
		if again == nil || len(again.Machines) == len(p.Machines) {
			return again
		}
		p = again
	}
	return p
}
