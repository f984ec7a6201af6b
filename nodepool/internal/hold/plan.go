package hold

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Plan is the machines that will suit a job soonest.
type Plan struct {
	Machines []int64           // ascending
	Seats    []int32           // see model.Hold
	Last     Opening           // the latest of the openings on them that the job needs
	Grace    quantity.Duration // how much later it may start, if it must then preempt
	unknown  int               // how many of the openings wait on work with no time limit
	idle     int               // how many are there now
}

// Better reports whether one plan has less to wait for than another, or else keeps less room idle.
func (p *Plan) Better(other *Plan) bool {
	return cmp.Or(cmp.Compare(p.unknown, other.unknown), cmp.Compare(p.Last.At, other.Last.At), cmp.Compare(p.Last.short, other.Last.short), cmp.Compare(p.idle, other.idle)) < 0
}

// Plan keeps the machines that are held, which may be none, unless others will suit the job sooner. It returns nil if
// none will ever.
func (f *Forecast) Plan(held []int64) *Plan {
	var kept *Plan
	if held != nil {
		kept = f.settle(f.pick(held), held)
	}
	if kept != nil && !f.WithDriver {
		f.by = kept.Last.At
	}
	best := f.pick(nil)
	if f.by = model.Never; kept == nil {
		return f.settle(best, nil)
	} else if best == nil || slices.Equal(best.Machines, kept.Machines) {
		return kept
	} else if best = f.settle(best, nil); best != nil && best.Better(kept) {
		return best
	}
	return kept
}

// Foreseeable reports whether any machines will ever suit the job.
func (f *Forecast) Foreseeable() bool { return f.pick(nil) != nil }

// settle narrows a pick from some machines, which may be nil, to one that its own machines would give again.
func (f *Forecast) settle(p *Plan, among []int64) *Plan {
	for p != nil && len(p.Machines) != len(among) {
		p, among = f.pick(p.Machines), p.Machines
	}
	return p
}

// pick chooses among some machines, or with nil among all. It returns nil if they will never suit the job.
func (f *Forecast) pick(among []int64) *Plan {
	if f.Loose() {
		return f.pickTogether(among)
	}
	f.seated = nil
	f.price(among)
	chosen := f.latest(among)
	if len(chosen) < f.Workers {
		return nil
	}
	if f.WithDriver {
		f.seated = map[int64]int{}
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
	p := &Plan{Last: slices.MaxFunc(chosen, compare), Machines: make([]int64, 0, len(chosen)), Seats: make([]int32, 0, len(chosen))}
	for _, o := range chosen {
		if p.Machines = append(p.Machines, o.machine); o.At == model.Never {
			p.unknown++
		} else if o.At == 0 {
			p.idle++
		}
	}
	slices.Sort(p.Machines)
	for i, id := range p.Machines {
		if i == 0 || id != p.Machines[i-1] {
			p.Seats = append(p.Seats, 0)
		}
		p.Seats[len(p.Seats)-1]++
	}
	if p.Machines = slices.Compact(p.Machines); f.WithDriver || f.Worker.Variable() || len(f.Worker.Ports) > 0 || f.Worker.Size.GPU%quantity.WholeGPU != 0 {
		p.Seats = nil // sums cannot say what would leave it room
	}
	p.Grace = f.graceAfter(p)
	return p
}

// graceAfter is the longest grace of any work that may be in the pool, if the job would have to preempt some that outlasts
// a plan: a job waits for work that is stopping anyway, on whatever machine, rather than preempt other work.
func (f *Forecast) graceAfter(p *Plan) (longest quantity.Duration) {
	preempts := false
	for _, id := range p.Machines {
		m := f.Fleet.Get(id)
		for i := range m.Occupants {
			if o := &m.Occupants[i]; o.Ends > p.Last.At {
				longest, preempts = max(longest, f.Shares.ChargedFor(o).PreemptGrace), preempts || f.outranks(o, m)
			}
		}
	}
	if !preempts {
		return 0
	}
	for _, rules := range f.World.Config.Classes {
		if rules.Pool.Root == f.Rules.Pool.Root {
			longest = max(longest, rules.PreemptGrace)
		}
	}
	return longest
}

// latest returns openings for the workers. Where more open at the last moment than it needs, it takes those and leaves
// the first to others: for three processes, with one machine idle and three more free at noon, it holds the three.
func (f *Forecast) latest(among []int64) []Opening {
	chosen, count := f.earliest(&f.Worker, 2*f.Workers-1, among), f.Workers
	if len(chosen) < count || count == 0 {
		return nil
	}
	first, last := 0, chosen[count-1].At
	for !f.WithDriver && last != model.Never && first+count < len(chosen) && chosen[first].At < last && chosen[first+count].At == last {
		first++
	}
	return chosen[first : first+count]
}
