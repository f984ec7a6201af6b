package share

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Configure takes up a configuration, in which every class that has jobs must be there with the same policy,
// and every such team. It returns whose rules are not what they were, and whether the line has another shape or order.
// Measure must follow.
func (t *Tree) Configure(cfg *config.Resolved, f *fleet.Fleet, jobs *cow.Table[model.Job], now model.Time) (changed Ruled, reordered bool) {
	t.Refresh()
	changed = Ruled{}
	old := cmp.Or(t.layout, &layout{cfg: new(config.Resolved)})
	t.layout = &layout{cfg: cfg, classIDs: make([]ID, len(cfg.Classes)), guaranteed: make([][]ID, len(cfg.Pools)), graces: make([][]quantity.Duration, len(cfg.Pools))}
	t.steppedAt = t.lastStep(now)
	reparented, reweighed, relimited := compareTeams(old.cfg, cfg)
	var moved []ID // classes that take their jobs to another tree
	reweighed = reweighed || slices.ContainsFunc(old.cfg.Pools, func(was *config.Pool) bool { return was.Parent == nil && !t.isTree(was.Name) })
	for _, level := range old.levels {
		t.holders.Set(t.owner, int64(level.ID), nil)
	}
	for i, was := range old.cfg.Classes {
		if rules := cfg.Class(was.Name); rules != nil {
			t.classIDs[rules.Index] = old.classIDs[i]
		} else {
			t.unlimit(t.Get(old.classIDs[i]))
			t.holders.Set(t.owner, int64(old.classIDs[i]), nil)
			t.classes.Set(t.owner, int64(old.classIDs[i]), nil)
		}
	}
	tree := func(rules *config.Rules) int { return rules.Pool.Root.Index }
	for _, rules := range slices.SortedStableFunc(slices.Values(cfg.Classes), func(a, b *config.Rules) int {
		return cmp.Or(CompareLevels(a, b), cmp.Compare(tree(a), tree(b)))
	}) {
		id := &t.classIDs[rules.Index]
		if *id == 0 {
			*id, relimited = t.add(Holder{ties: new(ties)}), relimited || rules.JobLimit != nil
			t.classes.Set(t.owner, int64(*id), &Class{ID: *id, Basis: new(Basis)})
		}
		class, _ := t.classes.Edit(t.owner, int64(*id))
		if class.Jobs > 0 && class.Pool.Root.Name != rules.Pool.Root.Name {
			moved = append(moved, *id)
		}
		if class.Rules != nil && !sameRules(class.Rules, rules) {
			changed[*id] = true
			relimited = relimited || !slices.Equal(class.UserLimit, rules.UserLimit) || !slices.Equal(class.JobLimit, rules.JobLimit)
		}
		class.follow(rules)
		h := t.touch(*id)
		h.Parent, h.Class, h.Weight, h.Since, h.key = t.join(class), *id, float64(rules.Weight), int64(rules.Index)+1, cow.Key{}
		graces := &t.graces[tree(rules)]
		if i, known := slices.BinarySearchFunc(*graces, rules.PreemptGrace, func(a, b quantity.Duration) int { return cmp.Compare(b, a) }); !known && class.Fair() {
			*graces = slices.Insert(*graces, i, rules.PreemptGrace)
		}
		if len(rules.Guarantee) > 0 {
			t.guaranteed[rules.Pool.Index] = append(t.guaranteed[rules.Pool.Index], *id)
		}
	}
	if reordered = reparented || reweighed || moved != nil; reordered {
		t.regroup(old.cfg, moved, f, jobs)
	}
	for u := range t.users.All() {
		if allotment := t.allotment(u.Name); allotment != u.Allotment || !slices.Equal(old.cfg.UserLimit(u.Name), cfg.UserLimit(u.Name)) {
			u, _ = t.users.Edit(t.owner, int64(u.ID))
			u.Allotment, changed[u.ID] = allotment, true
			t.limitUser(u)
		}
	}
	lastID := t.lastID
	if relimited || reparented {
		t.relimit(old.cfg, changed)
	}
	if reparented || t.lastID != lastID { // a quota covers other work, or is new
		t.recharge(f)
	}
	return changed, reordered || old.cfg.QueueOrder != cfg.QueueOrder
}

// relimit brings the holders' quotas into step, and notes the accounts whose teams' limits are not what they were.
func (t *Tree) relimit(old *config.Resolved, changed Ruled) {
	for h := range t.holders.All() {
		if h.Class != 0 {
			t.limit(h)
		}
		if h.IsAccount() && h.team != "" && !sameLimits(old.Team(h.team), t.cfg.Team(h.team)) {
			changed[h.ID] = true
		}
	}
}

// Ruled is the classes, users and accounts whose own rules a configuration has changed.
type Ruled map[ID]bool

// Has reports whether an account's rules have changed, or its user's.
func (r Ruled) Has(t *Tree, account ID) bool {
	return len(r) > 0 && (r[account] || r[t.Get(account).user])
}

// Classes returns those in which it bears on any work.
func (r Ruled) Classes(t *Tree) map[ID]bool {
	classes := map[ID]bool{}
	for id := range r {
		holders := []ID{id}
		if u := t.users.Get(int64(id)); u != nil {
			holders = u.Accounts
		}
		for i := 0; i < len(holders) && len(classes) < t.classes.Len(); i++ {
			classes[t.Get(holders[i]).Class] = true
		}
	}
	return classes
}

// compareTeams leaves out those that are new, which have no work. One that has gone counts as reweighed.
func compareTeams(old, cfg *config.Resolved) (reparented, reweighed, relimited bool) {
	for _, was := range old.Teams {
		is := cfg.Team(was.Name)
		if reweighed = reweighed || is == nil || is.Weight != was.Weight || is.Index != was.Index; is != nil {
			reparented, relimited = reparented || !sameParent(was, is), relimited || !slices.Equal(was.Limit, is.Limit)
		}
	}
	return reparented, reweighed, relimited
}

func sameParent(a, b *config.TeamRules) bool {
	return (a.Parent == nil) == (b.Parent == nil) && (a.Parent == nil || a.Parent.Name == b.Parent.Name)
}

func sameLimits(a, b *config.TeamRules) bool {
	return a == b || a != nil && b != nil && slices.Equal(a.Limit, b.Limit) && sameLimits(a.Parent, b.Parent)
}

func sameRules(a, b *config.Rules) bool {
	was := *a
	was.Index, was.Pool = b.Index, b.Pool
	return a.Pool.Name == b.Pool.Name && reflect.DeepEqual(&was, b)
}

// join adds a class to the last level, or to a new one, and returns that.
func (t *Tree) join(class *Class) ID {
	var first *Class
	if len(t.levels) > 0 {
		first = t.Class(t.levels[len(t.levels)-1].Classes[0])
	}
	if first == nil || CompareLevels(first.Rules, class.Rules) != 0 || class.Fair() && first.Pool.Root != class.Pool.Root {
		first, t.levels = class, append(t.levels, Level{ID: t.add(Holder{}), Rank: class.Rank()})
	}
	level := &t.levels[len(t.levels)-1]
	if n := len(level.Classes); n == 0 || t.Class(level.Classes[n-1]).Pool.Root != class.Pool.Root {
		level.Trees++
	}
	if level.Classes, level.Lends = append(level.Classes, class.ID), level.Lends || first.Pool != class.Pool; class.Fair() {
		level.Tree = class.Pool.Root
	}
	return level.ID
}

// Retag notes that a preemptable process is in another pool than it was, or that its class is.
func (t *Tree) Retag(o *fleet.Occupant, pool int) {
	tag := PoolTag(pool, pool == t.ChargedFor(o).Home)
	if o.Yields() && t.Get(OfJob(o.Job)).small.Tags&tag == 0 {
		t.touch(OfJob(o.Job)).small.Tags |= tag
	}
}
