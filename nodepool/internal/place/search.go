package place

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Seat is some processes of one need on one machine.
type Seat struct {
	Machine int64
	Need    *fleet.Need
	Count   int
}

// Search is one way of looking for seats.
type Search struct {
	View   fleet.View
	Fences Fences
	Keeps  model.JobID // in the Firm view, a job whose preemptable work is there all the same
	// Affords says whether the caps allow the workers a charge. It is asked only where that depends on the machine, and may be nil.
	Affords func(workers amount.Vec) bool
}

// Fits reports whether there are seats for the whole ask, whatever they cost.
func (a *Ask) Fits(v fleet.View, f Fences) bool {
	var buffer [2]Seat
	return a.Find(Search{View: v, Fences: f}, buffer[:0]) != nil
}

// Find returns seats for the whole ask, appended to an empty buffer, or nil.
func (a *Ask) Find(s Search, buffer []Seat) []Seat {
	if a.Loose() && (a.Workers > 0 || a.WithDriver) {
		return a.findTogether(s, buffer)
	}
	seats, ok := a.seat(&s, &a.Worker, a.Workers, buffer)
	if ok && !a.WithDriver {
		return seats
	} else if !a.WithDriver || !ok {
		return nil
	}
	if all, ok := a.seat(&s, a.Driver, 1, seats); ok {
		return all
	}
	// The driver fits only where workers sit. Try first the machine where it displaces fewest.
	var places []Seat
	for _, taken := range seats {
		m := a.Fleet.Get(taken.Machine)
		if space := s.space(m); m.Pool == a.Rules.Pool.Index && !a.Barred(m, a.Driver, s.Fences) && space.Holds(a.Driver, 1) > 0 {
			before := a.Holds(&space, &a.Worker, model.MaxProcesses)
			space.Take(a.Driver, 1)
			places = append(places, Seat{Machine: m.ID, Count: before - a.Holds(&space, &a.Worker, model.MaxProcesses)})
		}
	}
	slices.SortStableFunc(places, func(x, y Seat) int { return cmp.Compare(x.Count, y.Count) })
	for _, place := range places {
		// Only a matter of cost can make another place do where the best has not.
		if all, ok := a.seat(&s, &a.Worker, a.Workers, []Seat{{place.Machine, a.Driver, 1}}); ok {
			return all
		} else if s.Affords == nil || !a.Worker.Variable() {
			break
		}
	}
	return nil
}

// Lacking returns a kind of process that has no seats even without the other, or nil.
func (a *Ask) Lacking(s Search) *fleet.Need {
	for n, count := range a.Needs {
		if _, ok := a.seat(&s, n, count, nil); !ok {
			return n
		}
	}
	return nil
}

// seat fills the best-fitting machine, then the next, until count processes have seats beside some others.
func (a *Ask) seat(s *Search, n *fleet.Need, count int, others []Seat) (seats []Seat, ok bool) {
	seats, left := others, count
	if count == 0 {
		return seats, true
	} else if count > 1 && s.View != fleet.Empty && a.outgrowsPool(n, count) {
		return seats, false
	}
	var spent amount.Vec
	priced := false
	visit := func(m *fleet.Machine) bool {
		space := s.SpaceBeside(m, others)
		fit := a.Holds(&space, n, left)
		if fit == 0 || a.Barred(m, n, s.Fences) {
			return true
		}
		if s.Affords != nil && n.Variable() {
			for i, charge := range space.Charges(n, fit) {
				if !s.Affords(spent.Plus(&charge)) {
					fit, priced = i, true
					break
				}
				spent.Add(&charge, 1)
			}
		}
		if left -= fit; fit > 0 {
			seats = append(seats, Seat{m.ID, n, fit})
		}
		return left > 0
	}
	switch {
	case s.Affords == nil || !n.Variable():
		a.candidates(n, s.Fences, s.View, visit)
	case s.View == fleet.Empty:
		a.suitable(n, func(h *fleet.Host) bool { // when empty, all of a kind cost the same
			return s.Affords(new(a.Fleet.Get(h.ID).Space(fleet.Empty)).Charges(n, 1)[0])
		})(func(h *fleet.Host) bool { return visit(a.Fleet.Get(h.ID)) })
	default:
		capped := *a
		capped.affords = s.Affords
		capped.candidates(n, s.Fences, s.View, visit)
	}
	if left > 0 && priced && count > 1 {
		return a.seatCheapest(s, n, count, others)
	}
	return seats, left == 0
}

// outgrowsPool reports whether some processes need more than all that non-preemptable work leaves of their pool. That
// spares a wide job a look at every free machine.
func (a *Ask) outgrowsPool(n *fleet.Need, count int) bool {
	pool := a.Fleet.Pool(a.Rules.Pool.Index)
	return !n.Whole && !n.Preemptable && slices.ContainsFunc(n.List, func(each quantity.Amount) bool {
		free := pool.FirmFree.Get(each.Name)
		return each.Value > 0 && free < quantity.Max && free/each.Value < int64(count)
	})
}

func (s *Search) space(m *fleet.Machine) fleet.Space {
	if job := s.Keeps; job != 0 {
		return m.Without(func(o *fleet.Occupant) bool { return o.Preemptable && o.Job != job })
	}
	return m.Space(s.View)
}

// SpaceBeside returns a machine as the search sees it, less what some seats would take of it.
func (s *Search) SpaceBeside(m *fleet.Machine, others []Seat) fleet.Space {
	space := s.space(m)
	for _, other := range others {
		if other.Machine == m.ID {
			space.Take(other.Need, other.Count)
		}
	}
	return space
}

// Tally counts the workers that each of some machines holds, as a search frees room on them.
type Tally struct {
	Holds map[int64]int
	Total int // for a loose ask, in the group that holds most

	groups map[string]int
}

// Clone returns a copy that may be counted on.
func (t *Tally) Clone() *Tally { return &Tally{maps.Clone(t.Holds), t.Total, maps.Clone(t.groups)} }

// Count looks at a machine again.
func (t *Tally) Count(a *Ask, id int64, v fleet.View, f Fences) {
	holds, m := 0, a.Fleet.Get(id)
	if a.Usable(m, &a.Worker, f) {
		holds = a.Holds(new(m.Space(v)), &a.Worker, model.MaxProcesses)
	}
	more := holds - t.Holds[id]
	if t.Holds[id] = holds; !a.Loose() {
		t.Total += more
		return
	}
	value, _ := a.GroupOf(m.Host)
	was := t.groups[value]
	if t.groups[value] += more; more < 0 && was == t.Total {
		t.Total = slices.Max(slices.Collect(maps.Values(t.groups)))
	}
	t.Total = max(t.Total, t.groups[value])
}

// Tally counts the machines that hold a worker in a view.
func (a *Ask) Tally(v fleet.View, f Fences) *Tally {
	t := &Tally{Holds: map[int64]int{}, groups: map[string]int{}}
	a.candidates(&a.Worker, f, v, func(m *fleet.Machine) bool {
		t.Count(a, m.ID, v, f)
		return true
	})
	return t
}

// Most returns the workers that the roomiest machine holds.
func (t *Tally) Most() (most int) {
	for _, holds := range t.Holds {
		most = max(most, holds)
	}
	return most
}
