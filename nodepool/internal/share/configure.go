package share

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Configure takes up a configuration, in which every class that has jobs must be there with the same policy.
// It returns the classes and the accounts whose rules are not what they were. Measure must follow.
func (t *Tree) Configure(cfg *config.Resolved) (changed []ID) {
	t.Refresh()
	old := cmp.Or(t.layout, &layout{cfg: new(config.Resolved)})
	t.layout = &layout{cfg: cfg, classIDs: make([]ID, len(cfg.Classes)), guaranteed: make([][]ID, len(cfg.Pools)), graces: make([][]quantity.Duration, len(cfg.Pools))}
	for _, level := range old.levels {
		t.holders.Set(t.owner, int64(level.ID), nil)
	}
	for i, was := range old.cfg.Classes {
		if rules := cfg.Class(was.Name); rules != nil {
			t.classIDs[rules.Index] = old.classIDs[i]
		} else {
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
			*id = t.add(Holder{})
			t.classes.Set(t.owner, int64(*id), &Class{ID: *id, Basis: new(Basis)})
		}
		class, _ := t.classes.Edit(t.owner, int64(*id))
		if class.Rules != nil && !sameRules(class.Rules, rules) {
			changed = append(changed, *id)
		}
		class.Rules = rules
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
	for u := range t.users.All() {
		if allotment := t.allotment(u.Name); allotment != u.Allotment {
			u, _ = t.users.Edit(t.owner, int64(u.ID))
			u.Allotment, changed = allotment, append(changed, u.Accounts...)
		}
	}
	return changed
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
	if level.Classes, level.Lends = append(level.Classes, class.ID), level.Lends || first.Pool != class.Pool; class.Fair() {
		level.Tree = class.Pool.Root
	}
	return level.ID
}

// Measure takes each class's basis from the machines, and returns the fair-share classes whose shares that has changed.
func (t *Tree) Measure(f *fleet.Fleet) (changed []ID) {
	bases := map[*config.Pool]*Basis{}
	for class := range t.classes.All() {
		root := class.Pool.Root
		if bases[root] == nil {
			bases[root] = newBasis(f.Total(root), root.Quantum)
		}
		if !class.Basis.total.Equal(&bases[root].total) {
			class, _ = t.classes.Edit(t.owner, int64(class.ID))
			if class.Basis = bases[root]; class.Fair() && class.Jobs > 0 {
				changed = append(changed, class.ID)
			}
		}
	}
	for _, id := range changed {
		t.touchAll(id)
	}
	return changed
}

func (t *Tree) touchAll(id ID) {
	for e := range t.touch(id).Richest.All() {
		t.touchAll(ID(e.ID))
	}
}

// Retag notes that a preemptable process is in another pool than it was, or that its class is.
func (t *Tree) Retag(o *fleet.Occupant, pool int) {
	tag := PoolTag(pool, pool == t.ClassOf(ID(o.Account)).Pool.Index)
	if o.Yields() && t.Get(OfJob(o.Job)).small.Tags&tag == 0 {
		t.touch(OfJob(o.Job)).small.Tags |= tag
	}
}

// Check compares every sum and order with those of books that are made afresh from the jobs and machines.
func (t *Tree) Check(f *fleet.Fleet, jobs *cow.Table[model.Job]) error {
	fresh := Tree{}.Fork()
	fresh.Configure(t.cfg)
	fresh.Measure(f)
	twins := map[ID]ID{}
	for job := range jobs.All() {
		account := fresh.Admit(job)
		twins[OfJob(job.ID)], twins[t.Account(job.Shape)] = OfJob(job.ID), account
		for _, p := range job.List() {
			m := f.Get(p.MachineID)
			o := *m.Occupant(p)
			if ID(o.Account) != t.Account(job.Shape) {
				return fmt.Errorf("%s of job %d is in the wrong account", p.Title(), job.ID)
			}
			o.Account = int64(account)
			fresh.Book(&o, job, m.Pool, 1)
		}
		if want, have := fresh.UserOf(account), t.UserOf(t.Account(job.Shape)); want.Allotment != have.Allotment {
			return fmt.Errorf("user %s's allotment is wrong", job.User)
		}
	}
	fresh.Refresh()
	for u := range t.users.All() {
		if want := fresh.UserOf(twins[u.Accounts[0]]); want.Charged != u.Charged || len(want.Accounts) != len(u.Accounts) {
			return fmt.Errorf("user %s's sums are wrong", u.Name)
		}
	}
	for _, rules := range t.cfg.Classes {
		want, have := fresh.ClassFor(rules), t.ClassFor(rules)
		if twins[have.ID] = want.ID; want.Jobs != have.Jobs || !want.Held.Equal(&have.Held) || !want.Later.Equal(&have.Later) ||
			!want.Firm.Equal(&have.Firm) || !want.Drivers.Equal(&have.Drivers) || !want.Basis.total.Equal(&have.Basis.total) {
			return fmt.Errorf("class %s's sums are wrong", rules.Name)
		}
	}
	for id, twin := range twins {
		want, have := fresh.Get(twin), t.Get(id)
		if want == nil && have == nil {
			continue
		}
		if want == nil || have == nil || !want.Use.Equal(&have.Use) || want.jobs != have.jobs {
			return fmt.Errorf("holder %d's sums are wrong", id)
		}
		least, listed := fresh.entry(want), t.Get(have.Parent).Richest.Find(have.key, cow.Any)
		if least.Tags != 0 && (listed == nil || *listed != t.entry(have) || !listed.Meets(&least.Trait) || listed.W < least.W || least.Tags&^listed.Tags != 0) {
			return fmt.Errorf("holder %d is wrong in its parent's index", id)
		}
	}
	return nil
}
