package nodepool

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// layout is what the scheduler works out once from a configuration.
type layout struct {
	cfg          *config.Resolved
	levels       []level           // in the order in which they are served
	subtree      [][]int           // by pool: itself, then its descendants
	guaranteed   [][]*config.Rules // by pool: its classes that have a guarantee
	longestGrace quantity.Duration // of any victim
	fair         []*config.Rules   // the FAIR_SHARE classes, the least urgent first
}

// level is the classes of one priority that are, or are not, FAIR_SHARE.
type level struct {
	fair    bool
	lends   bool // its classes are in different pools, so that one may borrow from another
	classes []*config.Rules
}

func newLayout(cfg *config.Resolved) *layout {
	l := &layout{cfg: cfg, subtree: make([][]int, len(cfg.Pools)), guaranteed: make([][]*config.Rules, len(cfg.Pools))}
	// In preorder each subtree is one run, so all of them share one array.
	preorder := make([]int, 0, len(cfg.Pools))
	var visit func(*config.Pool)
	visit = func(pool *config.Pool) {
		start := len(preorder)
		preorder = append(preorder, pool.Index)
		for _, child := range pool.Children {
			visit(child)
		}
		l.subtree[pool.Index] = slices.Clip(preorder[start:])
	}
	for _, pool := range cfg.Pools {
		if pool.Parent == nil {
			visit(pool)
		}
	}

	var last *config.Rules
	for _, rules := range slices.SortedStableFunc(slices.Values(cfg.Classes), compareLevels) {
		if last == nil || compareLevels(last, rules) != 0 {
			l.levels = append(l.levels, level{fair: isFair(rules)})
		}
		last = rules
		current := &l.levels[len(l.levels)-1]
		current.classes = append(current.classes, rules)
		current.lends = current.lends || rules.Pool != current.classes[0].Pool
		if isFair(rules) {
			l.fair, l.longestGrace = append(l.fair, rules), max(l.longestGrace, rules.PreemptGrace)
		}
		if len(rules.Guarantee) > 0 {
			l.guaranteed[rules.Pool.Index] = append(l.guaranteed[rules.Pool.Index], rules)
		}
	}
	slices.Reverse(l.fair)
	return l
}

// compareLevels orders by priority; within one, non-preemptable work comes first.
func compareLevels(a, b *config.Rules) int {
	return cmp.Or(cmp.Compare(a.Priority, b.Priority), compareBools(isFair(a), isFair(b)))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func isFair(rules *config.Rules) bool { return rules.Policy == config.FairShare }

// scope returns the pools that a class may use, its own first. Only fair-share workers borrow.
func (l *layout) scope(rules *config.Rules, borrows bool) []int {
	pools := l.subtree[rules.Pool.Index]
	if borrows {
		return pools
	}
	return pools[:1]
}

// mayUse reports whether a machine is in a class's scope.
func (l *layout) mayUse(rules *config.Rules, m *machine) bool {
	return m.pool == rules.Pool.Index || isFair(rules) && within(l.cfg.Pools[m.pool], rules.Pool)
}

// within reports whether pool is ancestor or one of its descendants.
func within(pool, ancestor *config.Pool) bool {
	for pool != nil && pool.Index != ancestor.Index {
		pool = pool.Parent
	}
	return pool != nil
}
