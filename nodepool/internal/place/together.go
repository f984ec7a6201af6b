package place

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
)

// A job that is to be together has all of a unit's processes in one group: the machines that share a value of its label.
// Until the unit has a process its ask is loose, and a search tries it in one group after another.

// Loose reports whether the ask has a group yet to choose.
func (a *Ask) Loose() bool { return a.Together != "" && a.Group == nil }

// In returns the ask, kept to one group.
func (a Ask) In(value string) *Ask {
	a.Group = &model.Constraint{Label: a.Together, Op: model.In, Values: []string{value}}
	return &a
}

// GroupOf returns a host's value of the label, and whether it has one.
func (d *Demand) GroupOf(h *fleet.Host) (string, bool) { return h.Spec.Label(d.Together) }

// Joins reports whether a host has the label and, if the ask has its group, is in that.
func (a *Ask) Joins(h *fleet.Host) bool {
	if a.Together == "" {
		return true
	}
	value, labelled := a.GroupOf(h)
	return labelled && (a.Group == nil || a.Group.Values[0] == value)
}

// groupOf returns the group of a unit's processes, or nil. If labels have changed under them, the oldest that still has one decides.
func (a *Ask) groupOf(u model.Unit) (group *model.Constraint) {
	oldest := int32(math.MaxInt32)
	for _, phase := range [...]model.Phase{model.Active, model.Stopping, model.Promised} {
		for _, p := range u.In(phase).All() {
			if value, labelled := a.GroupOf(a.Fleet.Get(p.MachineID).Host); labelled {
				if p.Serial < oldest {
					oldest, group = p.Serial, a.In(value).Group
				}
				break
			}
		}
	}
	return group
}

// Groups yields a loose ask in each group that has a suitable host, by value; with some machines, in theirs only.
func (a *Ask) Groups(among []int64) iter.Seq[*Ask] {
	values := map[string]bool{}
	add := func(h *fleet.Host) bool {
		if value, labelled := a.GroupOf(h); labelled {
			values[value] = true
		}
		return true
	}
	for _, id := range among {
		if m := a.Fleet.Get(id); m != nil {
			add(m.Host)
		}
	}
	if among == nil {
		n, _ := a.leading()
		a.Suitable(n)(add)
	}
	return func(yield func(*Ask) bool) {
		for _, value := range slices.Sorted(maps.Keys(values)) {
			if !yield(a.In(value)) {
				return
			}
		}
	}
}

// leading returns the processes by which groups are compared.
func (a *Ask) leading() (n *fleet.Need, count int) {
	if a.Workers == 0 && a.WithDriver {
		return a.Driver, 1
	}
	return &a.Worker, a.Workers
}

// mostWeighed is how many machines with room an elastic job looks at for a group in which to grow, if it can start in one.
const mostWeighed = 1024

// Promising yields a loose ask in each group that has room for its workers, in the order in which the best-fitting
// machines come to have it. An elastic job asks for one worker, but in free room it would rather have the group that holds
// the most of those that it wants.
func (a *Ask) Promising(s Search) iter.Seq[*Ask] {
	n, least := a.leading()
	wanted := least
	if n.Preemptable && s.View == fleet.Now {
		wanted, _ = a.Next.Remaining()
		wanted = max(least, wanted)
	}
	return func(yield func(*Ask) bool) {
		holds, weighed, more := map[string]int{}, 0, true
		var partial []string // have room for least, but not for wanted
		settle := func() {
			slices.SortStableFunc(partial, func(x, y string) int { return cmp.Compare(holds[y], holds[x]) })
			for _, value := range partial {
				if holds[value] < wanted {
					more = more && yield(a.In(value))
				}
			}
			partial, wanted = nil, least
		}
		a.candidates(n, s.Fences, s.View, func(m *fleet.Machine) bool {
			value, _ := a.GroupOf(m.Host)
			before := holds[value]
			if before >= wanted || a.Barred(m, n, s.Fences) {
				return true
			}
			switch holds[value] += a.Holds(new(s.space(m)), n, wanted); {
			case holds[value] == before:
				return true // it does not count, since an index may have passed over it
			case holds[value] >= wanted:
				more = yield(a.In(value))
			case before < least && holds[value] >= least:
				partial = append(partial, value)
			}
			if weighed++; weighed == mostWeighed {
				settle()
			}
			return more
		})
		settle()
	}
}

// FitsNear reports whether a loose ask fits in the group of one of some machines. If it had no room before they changed,
// it has none elsewhere, which saves a search of every group.
func (a *Ask) FitsNear(machines []int64, v fleet.View) bool {
	for grouped := range a.Groups(machines) {
		if grouped.Fits(v, 0) {
			return true
		}
	}
	return false
}

func (a *Ask) findTogether(s Search, buffer []Seat) []Seat {
	for grouped := range a.Promising(s) {
		if seats := grouped.Find(s, buffer); seats != nil {
			return seats
		}
	}
	return nil
}
