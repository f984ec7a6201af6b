package fleet

import (
	"cmp"
	"slices"
	"sync"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/model"
)

// catalog buckets the hosts by capacity, to answer "could it ever fit?". It is filled in on first
// use, and shared between forks.
type catalog struct {
	once    sync.Once
	pools   []Shelf
	largest []amount.Vec // by top-level pool: see Largest
	byLabel sync.Map     // label name → map[labelled]*Shelf
	models  sync.Map     // pool and label name → []*Model
}

// Edition is the same for two fleets only if they have the same hosts.
type Edition struct{ catalog *catalog }

// Edition returns the fleet's.
func (f *Fleet) Edition() Edition { return Edition{f.catalog} }

type labelled struct {
	pool  int
	value string
}

// Shelf is some hosts of one pool, largest first.
type Shelf struct {
	kinds []Kind
	hosts int
}

// Kind is hosts that differ only in name and labels, by name.
type Kind []*Host

// Shortlist is some shelves.
type Shortlist []Shelf

// Len returns the number of hosts.
func (l Shortlist) Len() (hosts int) {
	for _, s := range l {
		hosts += s.hosts
	}
	return hosts
}

// Kinds yields the hosts.
func (l Shortlist) Kinds(yield func(Kind) bool) {
	for _, s := range l {
		for _, kind := range s.kinds {
			if !yield(kind) {
				return
			}
		}
	}
}

// add takes hosts in the order in which they are to stand.
func (s *Shelf) add(h *Host) {
	if last := len(s.kinds) - 1; last >= 0 && s.kinds[last][0].kind == h.kind {
		s.kinds[last] = append(s.kinds[last], h)
	} else {
		s.kinds = append(s.kinds, Kind{h})
	}
	s.hosts++
}

func (f *Fleet) shelves() []Shelf {
	f.catalog.once.Do(func() {
		kinds := map[labelled]Kind{}
		for m := range f.After("") {
			key := labelled{m.Pool, m.kind}
			kinds[key] = append(kinds[key], m.Host)
		}
		pools, largest := make([]Shelf, len(f.cfg.Pools)), make([]amount.Vec, len(f.cfg.Pools))
		for key, kind := range kinds {
			root := f.cfg.Pools[key.pool].Root.Index
			largest[root] = largest[root].Max(&kind[0].Total)
			pools[key.pool] = Shelf{append(pools[key.pool].kinds, kind), pools[key.pool].hosts + len(kind)}
		}
		for _, s := range pools {
			slices.SortFunc(s.kinds, func(a, b Kind) int {
				return cmp.Or(cmp.Compare(b[0].Size.Memory, a[0].Size.Memory), cmp.Compare(a[0].Spec.Name, b[0].Spec.Name))
			})
		}
		f.catalog.pools, f.catalog.largest = pools, largest
	})
	return f.catalog.pools
}

// Largest returns the most of each resource that one machine of a tree has.
func (f *Fleet) Largest(tree *config.Pool) amount.Vec {
	f.shelves()
	return f.catalog.largest[tree.Index]
}

// shelvesByLabel splits the shelves by the value of one label.
func (f *Fleet) shelvesByLabel(label string) map[labelled]*Shelf {
	if split, known := f.catalog.byLabel.Load(label); known {
		return split.(map[labelled]*Shelf)
	}
	split := map[labelled]*Shelf{}
	for kind := range Shortlist(f.shelves()).Kinds {
		for _, h := range kind {
			if value, ok := h.Spec.Label(label); ok {
				shelf := split[labelled{h.Pool, value}]
				if shelf == nil {
					shelf = new(Shelf)
					split[labelled{h.Pool, value}] = shelf
				}
				shelf.add(h)
			}
		}
	}
	f.catalog.byLabel.Store(label, split)
	return split
}

// Shortlist returns every host of some pools that is among the names, if there are any, and could meet the
// constraints; and as few others as it can.
func (f *Fleet) Shortlist(pools []int, names []string, constraints []model.Constraint) (list Shortlist) {
	if len(names) > 0 {
		for _, name := range names {
			if m := f.Named(name); m != nil && slices.Contains(pools, m.Pool) {
				list = append(list, Shelf{[]Kind{{m.Host}}, 1})
			}
		}
		return list
	}
	all := f.shelves()
	list = all[pools[0] : pools[0]+1 : pools[0]+1]
	for _, pool := range pools[1:] {
		list = append(list, all[pool])
	}
	for _, constraint := range constraints {
		if constraint.Op != model.In {
			continue
		}
		narrower := make(Shortlist, 0, len(constraint.Values))
		split := f.shelvesByLabel(constraint.Label)
		for _, pool := range pools {
			for _, value := range constraint.Values {
				if s, ok := split[labelled{pool, value}]; ok {
					narrower = append(narrower, *s)
				}
			}
		}
		if narrower.Len() < list.Len() {
			list = narrower
		}
	}
	return list
}
