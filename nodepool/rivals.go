package nodepool

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
)

// rival is a fair-share class whose work a claim might preempt.
type rival struct {
	*config.Rules
	byRank, byShare uint64 // the tags of the pools where its work might be taken in that way
	share           int64  // weighted
	spare           int64  // the most of that which it could keep after losing a process
}

// rivals is the same for all classes of one level and pool, with a guarantee or without. Its figures
// may lag during a walk: they only steer the search, and a walk that changes anything is followed by another.
type rivals struct {
	classes  []rival
	sorted   bool
	outranks bool
	failures []failure

	// Among the classes of the claimants' own priority, the two with the most to spare, and the
	// most that any which has grown in this pass has.
	richest [2]rival
	grown   int64
	// Among those whose own pool it is, the same two for each priority that is the least urgent.
	weakest    [2]rival
	measuredAt int
}

type rivalsKey struct {
	pool       int
	guaranteed bool
}

// rivalry is what one class's claims have in common during a walk.
type rivalry struct {
	*rivals
	rules *config.Rules

	exposures []exposure // nil until needed
	exposedAt int        // the agenda's moves then
}

func poolTag(pool int) uint64 { return 1 << (pool % 64) }

// rivalsOf returns nil if preemption has nothing to offer the class.
func (c *Cluster) rivalsOf(rules *config.Rules) *rivals {
	r := new(rivals)
	own, scope := poolTag(rules.Pool.Index), uint64(0)
	for _, pool := range c.scope(rules, isFair(rules)) {
		scope |= poolTag(pool)
	}
	without := func(tags, tag uint64) uint64 {
		if len(c.cfg.Pools) > 64 {
			return tags // another pool may have the same tag
		}
		return tags &^ tag
	}
	for _, other := range c.fair {
		class := c.class(other.Index)
		if class.yielding == 0 {
			continue
		}
		// The two are on equal terms where both are at home, or both are borrowing.
		found, level := rival{Rules: other}, scope
		if other.Pool != rules.Pool {
			found.byRank, level = own, without(without(scope, own), poolTag(other.Pool.Index))
		} else if len(rules.Guarantee) > 0 {
			found.byRank = own
		}
		if order := compareLevels(rules, other); order < 0 {
			found.byRank |= level
		} else if order == 0 {
			found.byShare = level
		}
		present := class.smallest.Tags
		if found.byRank, found.byShare = found.byRank&present, found.byShare&present; found.byRank|found.byShare != 0 {
			r.classes, r.outranks = append(r.classes, found), r.outranks || found.byRank != 0
		}
	}
	leaving := func(pool int) bool { return !c.pool(pool).index[byLaterRoom].Empty() }
	if len(r.classes) == 0 && !slices.ContainsFunc(c.scope(rules, isFair(rules)), leaving) {
		return nil
	}
	c.measureRivals(r, rules)
	return r
}

// refreshRivals measures again once there have been enough changes to pay for it.
func (c *Cluster) refreshRivals(r *rivalry) {
	if c.refreshAccounts(); c.agenda.moves-r.measuredAt > len(r.classes)/8 {
		c.measureRivals(r.rivals, r.rules)
	}
}

func (c *Cluster) measureRivals(r *rivals, rules *config.Rules) {
	r.measuredAt, r.richest, r.weakest, r.grown = c.agenda.moves, [2]rival{}, [2]rival{}, 0
	enter := func(two *[2]rival, other rival) {
		weaker := func(a, b rival) bool {
			return b.Rules == nil || cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.spare, b.spare)) > 0
		}
		if weaker(other, two[0]) {
			two[0], two[1] = other, two[0]
		} else if weaker(other, two[1]) {
			two[1] = other
		}
	}
	for i := range r.classes {
		other := &r.classes[i]
		class := c.class(other.Index)
		other.share, other.spare = class.share, class.spare
		if other.byShare != 0 {
			if enter(&r.richest, *other); c.recently(class.richerIn) {
				r.grown = max(r.grown, other.spare)
			}
		}
		if other.Pool == rules.Pool {
			enter(&r.weakest, *other)
		}
	}
	r.sorted = false
}

// inOrder returns the classes in the order in which to look for victims.
func (r *rivalry) inOrder() []rival {
	if !r.sorted {
		r.sorted = true
		borrower := func(other rival) bool { return other.byRank != 0 && other.Pool != r.rules.Pool }
		slices.SortFunc(r.classes, func(a, b rival) int {
			return cmp.Or(compareBools(borrower(b), borrower(a)), cmp.Compare(b.Priority, a.Priority), cmp.Compare(b.share, a.share), cmp.Compare(b.Index, a.Index))
		})
	}
	return r.classes
}

// besides returns the first of two classes that is not the given one. Its Rules are nil if there is none.
func besides(two *[2]rival, rules *config.Rules) *rival {
	if two[0].Rules == rules {
		return &two[1]
	}
	return &two[0]
}

// recently reports whether a holder's share has lately moved, given the round in which it last did.
func (c *Cluster) recently(round int64) bool { return c.lately(round) || c.agenda.reshuffled }

// noteShift records that a fair-share account has more, or less, than it had. A claim that failed in
// the last round can succeed only if its claimant is poorer, a holder is richer, or a machine has gained.
func (c *Cluster) noteShift(id int64, richer bool) {
	a := c.editAccount(id)
	class := c.editClass(a.class)
	if c.agenda.shifted = true; !richer {
		a.poorerIn, class.poorerIn = c.rounds, c.rounds
		return
	}
	if !c.lately(a.richerIn) {
		c.agenda.richer = append(c.agenda.richer, id)
	}
	a.richerIn, class.richerIn = c.rounds, c.rounds
}
