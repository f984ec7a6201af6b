package nodepool

import (
	"cmp"
	"iter"
	"slices"
	"sync"
)

// catalog buckets the hosts by capacity, to answer "could it ever fit?". It is filled in on first
// use, shared between snapshots, and replaced when a host changes.
type catalog struct {
	mutex   sync.Mutex
	pools   []shelf                       // by pool
	byLabel map[string]map[labelled]shelf // by label name
}

type labelled struct {
	pool  int
	value string
}

// shelf is some hosts of one pool, largest first.
type shelf struct {
	kinds []hostKind
	hosts int
}

// hostKind is hosts that differ only in name and labels, by name.
type hostKind []*host

// add takes hosts in the order in which they are to stand.
func (s shelf) add(h *host) shelf {
	if last := len(s.kinds) - 1; last >= 0 && s.kinds[last][0].kind == h.kind {
		s.kinds[last] = append(s.kinds[last], h)
	} else {
		s.kinds = append(s.kinds, hostKind{h})
	}
	s.hosts++
	return s
}

func (c *Cluster) shelves() []shelf {
	c.catalog.mutex.Lock()
	defer c.catalog.mutex.Unlock()
	if c.catalog.pools != nil {
		return c.catalog.pools
	}
	kinds := map[labelled]hostKind{}
	for _, id := range c.machineIDs.From("") {
		m := c.machines.Get(id)
		key := labelled{m.pool, m.kind}
		kinds[key] = append(kinds[key], m.host)
	}
	pools := make([]shelf, len(c.cfg.Pools))
	for key, kind := range kinds {
		pools[key.pool].kinds = append(pools[key.pool].kinds, kind)
		pools[key.pool].hosts += len(kind)
	}
	for _, s := range pools {
		slices.SortFunc(s.kinds, func(a, b hostKind) int {
			return cmp.Or(cmp.Compare(b[0].size.memory, a[0].size.memory), cmp.Compare(a[0].spec.Name, b[0].spec.Name))
		})
	}
	c.catalog.pools, c.catalog.byLabel = pools, map[string]map[labelled]shelf{}
	return pools
}

// shelvesByLabel splits the shelves by the value of one label.
func (c *Cluster) shelvesByLabel(label string) map[labelled]shelf {
	pools := c.shelves()
	c.catalog.mutex.Lock()
	defer c.catalog.mutex.Unlock()
	split, known := c.catalog.byLabel[label]
	if known {
		return split
	}
	split = map[labelled]shelf{}
	for pool, s := range pools {
		for _, kind := range s.kinds {
			for _, h := range kind {
				if value, ok := h.spec.Label(label); ok {
					split[labelled{pool, value}] = split[labelled{pool, value}].add(h)
				}
			}
		}
	}
	c.catalog.byLabel[label] = split
	return split
}

// shortlist returns shelves that hold every host which the need could match, and as few others as it can.
func (c *Cluster) shortlist(a *ask, n *need) (shelves []shelf, hosts int) {
	pools := c.scope(a.rules, n.borrows)
	if len(a.shape.Machines) > 0 {
		for _, name := range a.pinned {
			if m := c.machineNamed(name); m != nil && slices.Contains(pools, m.pool) {
				shelves = append(shelves, shelf{}.add(m.host))
			}
		}
		return shelves, len(shelves)
	}
	all := c.shelves()
	shelves, hosts = all[pools[0]:pools[0]+1:pools[0]+1], all[pools[0]].hosts
	for _, pool := range pools[1:] {
		shelves, hosts = append(shelves, all[pool]), hosts+all[pool].hosts
	}
	for _, constraint := range a.constraints {
		if constraint.Op != In {
			continue
		}
		var narrower []shelf
		split, count := c.shelvesByLabel(constraint.Label), 0
		for _, pool := range pools {
			for _, value := range constraint.Values {
				if s, ok := split[labelled{pool, value}]; ok {
					narrower, count = append(narrower, s), count+s.hosts
				}
			}
		}
		if count < hosts {
			shelves, hosts = narrower, count
		}
	}
	return shelves, hosts
}

func kindsOn(shelves []shelf) iter.Seq[hostKind] {
	return func(yield func(hostKind) bool) {
		for _, s := range shelves {
			for _, kind := range s.kinds {
				if !yield(kind) {
					return
				}
			}
		}
	}
}

// suitableHosts yields the hosts that match the job and, when empty, hold one process of the need.
func (c *Cluster) suitableHosts(a *ask, n *need) iter.Seq[*host] {
	return func(yield func(*host) bool) {
		shelves, _ := c.shortlist(a, n)
		for kind := range kindsOn(shelves) {
			if !a.equipped(kind[0], n) || !n.suits(kind[0]) {
				continue
			}
			for _, h := range kind {
				if a.chooses(h) && !yield(h) {
					return
				}
			}
		}
	}
}
