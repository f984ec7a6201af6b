package nodepool

import (
	"iter"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// fewHosts is the most changed machines that a pass looks at one by one.
const fewHosts = 64

// candidates yields the machines that match the job and may have room in the view, best fit first.
// In a view that leaves processes out, the machines that have such processes come first.
func (c *Cluster) candidates(a *ask, n *need, v view) iter.Seq[*machine] {
	return func(yield func(*machine) bool) {
		index := byRoom
		switch {
		case v == emptyView:
			for h := range c.suitableHosts(a, n) {
				if !yield(c.machines.Get(h.id)) {
					return
				}
			}
			return
		case n.whole:
			index = byEmptiness
		}
		if v != nowView {
			for m := range c.indexed(a, n, byFirmRoom) {
				if !yield(m) {
					return
				}
			}
		}
		for m := range c.indexed(a, n, index) {
			if (v == nowView || m.stopping+m.yielding == 0) && !yield(m) {
				return
			}
		}
	}
}

// indexed yields the machines in one index of the need's pools that match the job and may hold it.
func (c *Cluster) indexed(a *ask, n *need, index int) iter.Seq[*machine] {
	return func(yield func(*machine) bool) {
		want := n.probe(a.rules, a.probe.Tags)
		var shelves []shelf
		misses, hosts := 0, -1 // hosts on the shortlist, once it has been drawn up
		for _, pool := range c.scope(a.rules, n.borrows && !a.ownPool) {
			for e := range c.pool(pool).index[index].Search(cow.First, want) {
				if index == byEmptiness && e.Key.A > n.ceiling {
					break
				}
				if m := c.machines.Get(e.ID); a.matches(m.host, n) {
					if !yield(m) {
						return
					}
					continue
				}
				// When the job matches few machines, it is quicker to go through those than on through the index.
				if misses++; hosts < 0 && (misses > 16 || len(a.pinned) > 0) {
					shelves, hosts = c.shortlist(a, n)
				}
				if hosts < 0 || hosts > 4*misses {
					continue
				}
				for _, e := range c.entriesOn(shelves, pool, index, e.Key, &want) {
					if m := c.machines.Get(e.ID); a.matches(m.host, n) && !yield(m) {
						return
					}
				}
				break
			}
		}
	}
}

// entriesOn does for a few hosts what searching a pool's index from a key would do.
func (c *Cluster) entriesOn(shelves []shelf, pool, index int, from cow.Key, want *cow.Trait) (entries []cow.Entry) {
	for kind := range kindsOn(shelves) {
		for _, h := range kind {
			if h.pool != pool {
				break
			}
			if m := c.machines.Get(h.id); m.firm.memory >= want.X {
				var l listing
				if c.listingOf(m, &l); l.entries[index].Meets(want) && !l.entries[index].Key.Less(from) {
					entries = append(entries, l.entries[index])
				}
			}
		}
	}
	slices.SortFunc(entries, func(x, y cow.Entry) int { return compareBools(y.Key.Less(x.Key), x.Key.Less(y.Key)) })
	return entries
}
