package explain

import (
	"maps"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/quantity"
)

// Entitlements are what fair share would give if resources could be divided at will. They are only
// shown: the scheduler decides process by process, in integers, and never reads them.

// portion is an amount of each resource of a divider.
type portion []float64

// divider shares out the resources of one tree of pools.
type divider struct {
	basis   quantity.List // by which dominant shares are measured
	quantum int64
}

func (s *Survey) dividerOf(pool *config.Pool) divider {
	return divider{s.inside.Fleet.Total(pool.Root).List(), pool.Quantum}
}

func (d divider) portion(list quantity.List) portion {
	p := make(portion, len(d.basis))
	for i, a := range d.basis {
		p[i] = float64(list.Get(a.Name))
	}
	return p
}

// list rounds to the nearest share of memory, MiB of disk, thousandth of a GPU, and unit of the rest.
func (d divider) list(p portion) quantity.List {
	list := slices.Clone(d.basis)
	for i := range list {
		unit := share.Unit(list[i].Name, d.quantum)
		if list[i].Name == quantity.GPU {
			unit = 1
		}
		list[i].Value = int64(math.Round(p[i]/float64(unit))) * unit
	}
	return amount.Of(list).List()
}

// claimant is a class or user that is given some fraction of its demand.
type claimant struct {
	demand    portion
	pace      float64 // the fraction that it gains as the level rises by 1: its weight over its demand's dominant share
	got, most float64
}

func (d divider) claimant(w *workSums, weight int) *claimant {
	c := &claimant{demand: d.portion(w.use.With(&w.feasible).List())}
	var dominant float64
	for i, a := range d.basis {
		if a.Value > 0 {
			dominant = max(dominant, c.demand[i]/float64(a.Value))
		}
	}
	if dominant > 0 {
		c.pace, c.most = float64(weight)/dominant, 1
	}
	return c
}

func (c *claimant) due() portion {
	due := slices.Clone(c.demand)
	for i := range due {
		due[i] *= c.got
	}
	return due
}

func (c *claimant) at(level float64) float64 { return max(c.got, min(c.most, level*c.pace)) }

// within returns the largest fraction of a demand that stays within a quota.
func (d divider) within(demand portion, quota quantity.List) (fraction float64, bounded bool) {
	fraction = 1
	for i, a := range d.basis {
		if limit, stated := quota.Lookup(a.Name); stated && demand[i] > 0 {
			fraction, bounded = min(fraction, float64(limit)/demand[i]), true
		}
	}
	return fraction, bounded
}

// fill raises the claimants' weighted dominant shares together, out of room. Each stops when it has
// its most, or a resource that it needs runs out.
//
// With 360GiB and ample demand, weights of 200 and 100 get 240GiB and 120GiB. If the first wants only
// 60GiB, the second gets 300GiB.
func (d divider) fill(claimants []*claimant, room portion) {
	rising := slices.Clone(claimants)
	// exhausted returns a resource that the level would take too much of, or -1.
	exhausted := func(level float64) int {
		for i := range room {
			var taken float64
			for _, c := range rising {
				taken += (c.at(level) - c.got) * c.demand[i]
			}
			if taken > max(0, room[i]) {
				return i
			}
		}
		return -1
	}
	for {
		rising = slices.DeleteFunc(rising, func(c *claimant) bool { return c.got >= c.most })
		// Positive floats are ordered as their bits are, so this bisection is as exact at any scale.
		level := math.Float64frombits(uint64(largest(0, int64(math.Float64bits(math.MaxFloat32)), func(bits int64) bool {
			return exhausted(math.Float64frombits(uint64(bits))) < 0
		})))
		scarce := exhausted(math.Nextafter(level, math.Inf(1)))
		for _, c := range rising {
			for i := range room {
				room[i] -= (c.at(level) - c.got) * c.demand[i]
			}
			c.got = c.at(level)
		}
		if scarce < 0 {
			return
		}
		rising = slices.DeleteFunc(rising, func(c *claimant) bool { return c.demand[scarce] > 0 })
	}
}

// entitlements returns each fair-share class's portion, by Rules.Index.
func (s *Survey) entitlements() []portion {
	due := make([]portion, len(s.classes))
	byPool := map[int][]*config.Rules{}
	for _, rules := range slices.SortedStableFunc(slices.Values(s.of.Config().Classes), share.CompareLevels) {
		if rules.Policy == config.FairShare {
			byPool[rules.Pool.Index] = append(byPool[rules.Pool.Index], rules)
		}
	}
	// A pool's own classes come before borrowers, so each pool passes what they leave up to its parent.
	var divide func(*config.Pool) portion
	divide = func(pool *config.Pool) portion {
		d := s.dividerOf(pool)
		var sharable amount.Sum
		sharable.Merge(&s.pools[pool.Index].sharable)
		for _, rules := range byPool[pool.Index] {
			sharable.Add(&s.inside.Shares.ClassFor(rules).Firm, 1) // their drivers are part of their shares
		}
		room := d.portion(sharable.List())
		for _, child := range pool.Children {
			for i, left := range divide(child) {
				room[i] += max(0, left)
			}
		}
		for i, c := range s.divideAmong(d, byPool[pool.Index], room) {
			due[byPool[pool.Index][i].Index] = c.due()
		}
		return room
	}
	for _, pool := range s.of.Config().Pools {
		if pool.Parent == nil {
			divide(pool)
		}
	}
	return due
}

// divideAmong serves guarantees first, and then one priority after another. The classes are in that order.
func (s *Survey) divideAmong(d divider, classes []*config.Rules, room portion) []*claimant {
	claimants, limits := make([]*claimant, len(classes)), make([]float64, len(classes))
	for i, rules := range classes {
		c := d.claimant(&s.classes[rules.Index].workSums, rules.Weight)
		limit, _ := d.within(c.demand, rules.Limit)
		claimants[i], limits[i] = c, min(c.most, limit)
		c.most = 0
		if guaranteed, has := d.within(c.demand, rules.Guarantee); has {
			c.most = min(limits[i], guaranteed)
		}
	}
	d.fill(claimants, room)
	start := 0
	for i, rules := range classes {
		claimants[i].most = limits[i]
		if i+1 == len(classes) || classes[i+1].Priority != rules.Priority {
			d.fill(claimants[start:i+1], room)
			start = i + 1
		}
	}
	return claimants
}

// divideClass shares out a class's portion down the tree of teams, and returns each user's.
func (s *Survey) divideClass(d divider, sums *classSums, due portion) map[string]portion {
	type member struct {
		workSums
		user   string
		weight int
		below  []*member
	}
	teams := map[*config.TeamRules]*member{nil: {}}
	var join func(*config.TeamRules, *member)
	join = func(team *config.TeamRules, m *member) {
		if teams[team] == nil {
			teams[team] = &member{weight: team.Weight}
			join(team.Parent, teams[team])
		}
		for teams[team].below = append(teams[team].below, m); team != nil; team = team.Parent {
			teams[team].use.Merge(&m.use)
			teams[team].feasible.Merge(&m.feasible)
		}
	}
	if len(sums.accounts) == 0 {
		for _, user := range slices.Sorted(maps.Keys(sums.users)) {
			join(nil, &member{*sums.users[user], user, config.DefaultWeight, nil})
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(sums.accounts), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		join(s.inside.Config.Team(key[0]), &member{*sums.accounts[key], key[1], config.DefaultWeight, nil})
	}
	dues := map[string]portion{}
	var divide func(*member, portion)
	divide = func(m *member, due portion) {
		if m.below == nil {
			for i, had := range dues[m.user] {
				due[i] += had
			}
			dues[m.user] = due
			return
		}
		claims := make([]*claimant, len(m.below))
		for i, child := range m.below {
			claims[i] = d.claimant(&child.workSums, child.weight)
		}
		d.fill(claims, due)
		for i, child := range m.below {
			divide(child, claims[i].due())
		}
	}
	divide(teams[nil], slices.Clone(due))
	return dues
}
