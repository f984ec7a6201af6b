package place

import (
	"iter"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
)

// Shortlist returns every host that a process could match, and as few others as it can.
func (a *Ask) Shortlist(n *fleet.Need) fleet.Shortlist {
	constraints := a.Constraints
	if a.Group != nil {
		constraints = append(slices.Clip(constraints), *a.Group)
	}
	return a.Fleet.Shortlist(a.Pools(n), a.Pinned, constraints)
}

// Suitable yields the hosts that match the job and, when empty, hold one process. See Spread.
func (a *Ask) Suitable(n *fleet.Need) iter.Seq[*fleet.Host] { return a.suitable(n, nil) }

// suitable leaves out the kinds that are not worth a look. worth may be nil.
func (a *Ask) suitable(n *fleet.Need, worth func(*fleet.Host) bool) iter.Seq[*fleet.Host] {
	return func(yield func(*fleet.Host) bool) {
		for kind := range a.Shortlist(n).Kinds {
			if !a.Equipped(kind[0], n) || !n.Suits(kind[0]) || worth != nil && !worth(kind[0]) {
				continue
			}
			first := a.beginning(kind)
			for _, run := range [...]fleet.Kind{kind[first:], kind[:first]} {
				for _, h := range run {
					if a.Chooses(h) && !yield(h) {
						return
					}
				}
			}
		}
	}
}

// Spread is where the job begins a search whose result is only a witness. Jobs begin in many places, so that a change to
// one machine calls few reasons in doubt; a few that are judged in a row share one, which is then in the processor's cache.
func (a *Ask) Spread() int64 { return int64(a.Job.ID) / 16 }

// beginning leaps from a host that is offline. Otherwise all who began in a drained rack would rest on the next machine.
func (a *Ask) beginning(kind fleet.Kind) int {
	const leaps, scatter = 8, 2654435761
	at := uint64(a.Spread())
	for i := 0; i < leaps && !a.Fleet.Get(kind[at%uint64(len(kind))].ID).Online; i++ {
		at = at*scatter>>7 + 1
	}
	return int(at % uint64(len(kind)))
}

// candidates calls visit, until it returns false, for the machines that match the job and may have room in a
// view, best fit first, as Indexed does. In a view that leaves processes out, the machines that have such processes come first.
func (a *Ask) candidates(n *fleet.Need, f Fences, v fleet.View, visit func(*fleet.Machine) bool) {
	if v == fleet.Empty {
		a.Suitable(n)(func(h *fleet.Host) bool { return visit(a.Fleet.Get(h.ID)) })
		return
	}
	contested := func(m *fleet.Machine) bool { return v == fleet.Firm && m.Contested() }
	if v == fleet.Firm && !a.Indexed(n, f, fleet.ByFirmRoom, cow.First, visit) ||
		v != fleet.Now && !a.Indexed(n, f, fleet.ByLaterRoom, cow.First, func(m *fleet.Machine) bool { return contested(m) || visit(m) }) {
		return
	}
	a.Roomy(n, f, func(m *fleet.Machine) bool { return contested(m) || v != fleet.Now && m.Stopping > 0 || visit(m) })
}

// Indexed calls visit for the machines in one index of a process's pools, from a key on, that match the job and
// may hold it. It may leave out those behind some fences. It returns false as soon as visit does.
func (a *Ask) Indexed(n *fleet.Need, f Fences, index fleet.Index, from cow.Key, visit func(*fleet.Machine) bool) bool {
	if n.Whole && index != fleet.ByEmptiness {
		return a.indexed(n, f, index, from, a.probe(n), n.Reservable, visit)
	}
	return a.indexed(n, f, index, from, a.probe(n), nil, visit)
}

func (a *Ask) probe(n *fleet.Need) cow.Trait {
	if a.Group != nil {
		return probe(n, a.Rules, fleet.LabelTag(a.Together, a.Group.Values[0]))
	}
	return probe(n, a.Rules, a.Probe.Tags)
}

// indexed is Indexed for the entries that meet a trait. prune, which may be nil, only saves it some that visit would pass over.
func (a *Ask) indexed(n *fleet.Need, f Fences, index fleet.Index, from cow.Key, want cow.Trait, prune func(*cow.Trait) bool, visit func(*fleet.Machine) bool) bool {
	var list fleet.Shortlist
	looks, misses, hosts := 0, 0, -1 // hosts on the shortlist, once it has been drawn up
	for _, pool := range a.Pools(n) {
		entries, passes := a.Fleet.Pool(pool).Index(index), prune
		if twin, least := a.sparsest(a.Fleet.Pool(pool), n, f, index, from, &want); least > 0 {
			entries, passes = twin, func(t *cow.Trait) bool { return t.W >= least }
		}
		for e := range entries.Filter(from, want, passes) {
			if index == fleet.ByEmptiness && e.Key.A > n.Ceiling {
				break
			}
			m := a.Fleet.Get(e.ID)
			if looks++; looks == a.manyLooks() && a.Scarce != nil {
				a.noteScarcity(m, n, index.View(), f)
				looks = 0
			}
			if a.Matches(m.Host, n) {
				if !visit(m) {
					return false
				}
				continue
			}
			// When the job matches few machines, it is quicker to go through those than on through the index.
			if misses++; hosts < 0 && (misses > 16 || len(a.Pinned) > 0 || a.Group != nil) {
				list = a.Shortlist(n)
				hosts = list.Len()
			}
			if hosts < 0 || hosts > 4*misses {
				continue
			}
			for _, e := range a.entriesOn(list, pool, index, e.Key, &want) {
				if m := a.Fleet.Get(e.ID); a.Matches(m.Host, n) && !visit(m) {
					return false
				}
			}
			break
		}
	}
	return true
}

// entriesOn does for a few hosts what searching a pool's index from a key would do.
func (a *Ask) entriesOn(list fleet.Shortlist, pool int, index fleet.Index, from cow.Key, want *cow.Trait) (entries []cow.Entry) {
	for kind := range list.Kinds {
		for i := 0; i < len(kind) && kind[i].Pool == pool; i++ {
			if e := a.Fleet.Get(kind[i].ID).Entry(index); e.Meets(want) && !e.Key.Less(from) {
				entries = append(entries, e)
			}
		}
	}
	slices.SortFunc(entries, func(x, y cow.Entry) int { return x.Key.Compare(y.Key) })
	return entries
}
