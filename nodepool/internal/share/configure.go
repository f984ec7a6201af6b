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
// and every such team. It returns the classes and the accounts whose rules are not what they were, and whether the
// line has another shape or order. Measure must follow.
func (t *Tree) Configure(cfg *config.Resolved, f *fleet.Fleet, jobs *cow.Table[model.Job], now model.Time) (changed []ID, reordered bool) {
	t.Refresh()
	old := cmp.Or(t.layout, &layout{cfg: new(config.Resolved)})
	t.layout = &layout{cfg: cfg, classIDs: make([]ID, len(cfg.Classes)), guaranteed: make([][]ID, len(cfg.Pools)), graces: make([][]quantity.Duration, len(cfg.Pools))}
	t.steppedAt = t.lastStep(now)
	reparented, reweighed, relimited := compareTeams(old.cfg, cfg)
	regrouped := reparented
	reweighed = reweighed || slices.ContainsFunc(old.cfg.Pools, func(was *config.Pool) bool { return was.Parent == nil && !t.isTree(was.Name) })
	for _, level := range old.levels {
		t.holders.Set(t.owner, int64(level.ID), nil)
	}
	for i, was := range old.cfg.Classes {
		if rules := cfg.Class(was.Name); rules != nil {
			t.classIDs[rules.Index] = old.classIDs[i]
		} else {
			t.holders.Set(t.owner, int64(old.classIDs[i]), nil)
			t.classes.Set(t.owner, int64(old.classIDs[i]), nil)
			relimited = relimited || was.JobLimit != nil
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
		regrouped = regrouped || class.Jobs > 0 && class.Pool.Root.Name != rules.Pool.Root.Name
		if class.Rules != nil && !sameRules(class.Rules, rules) {
			changed = append(changed, *id)
			relimited = relimited || !slices.Equal(class.UserLimit, rules.UserLimit) || !slices.Equal(class.JobLimit, rules.JobLimit)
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
		limited := !slices.Equal(old.cfg.UserLimit(u.Name), cfg.UserLimit(u.Name))
		if allotment := t.allotment(u.Name); allotment != u.Allotment || limited {
			u, _ = t.users.Edit(t.owner, int64(u.ID))
			u.Allotment, changed, relimited = allotment, append(changed, u.Accounts...), relimited || limited
		}
	}
	counted := t.quotas // regrouping adds the new ones, empty
	if regrouped {
		t.regroup(f, jobs)
	} else if reweighed {
		t.reweigh()
	}
	if reparented {
		t.Recharge(f)
	} else if relimited || regrouped {
		t.relimit(counted, f)
	}
	if relimited || regrouped {
		for h := range t.holders.All() {
			if h.IsAccount() && !sameLimits(old.cfg.Team(h.team), cfg.Team(h.team)) {
				changed = append(changed, h.ID)
			}
		}
	}
	return changed, regrouped || reweighed || old.cfg.QueueOrder != cfg.QueueOrder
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

// reweigh follows a change that has moved no work to another team or tree. It forgets the past use of those that have gone.
func (t *Tree) reweigh() {
	for _, p := range slices.Collect(t.parties.All()) {
		switch team := t.cfg.Team(p.Team); {
		case p.User != "" && !t.hasPlaceFor(&p.PastUse):
			t.raise(p.ID, -p.Used, nil, 0)
			t.dropIfSpent(t.editParty(p.ID))
		case p.User == "" && team != nil && t.Party(p.ID) != nil:
			p = t.editParty(p.ID)
			p.Weight, p.Since = team.Weight, seniority(team)
			for _, id := range p.holders { // each leaves its index now, since another may be about to take its key
				h := t.touch(id)
				t.touch(h.Parent).Richest.Delete(t.owner, h.key)
				h.Weight, h.Since, h.key = float64(team.Weight), p.Since, cow.Key{}
			}
		}
	}
	t.Refresh()
}

// regroup makes the teams' holders and the parties afresh. Their quotas must be made again.
func (t *Tree) regroup(f *fleet.Fleet, jobs *cow.Table[model.Job]) {
	if slices.ContainsFunc(slices.Collect(t.holders.All()), func(h *Holder) bool {
		return h.IsAccount() && t.Party(h.party).Nodepool != t.Class(h.Class).Pool.Root.Name
	}) {
		t.date(jobs)
	}
	parties, holders := slices.Collect(t.parties.All()), slices.Collect(t.holders.All())
	t.parties = cow.Table[Party]{}
	for _, p := range parties {
		t.named.Delete(t.owner, name("p", p.Nodepool, p.Team, p.User))
	}
	for _, p := range parties {
		if p.User != "" {
			t.RestoreUse(p.PastUse)
		}
	}
	for _, h := range holders {
		if h.ID == h.Class {
			t.touch(h.ID).Richest = cow.Index{}
		} else if h.Class != 0 && !h.IsAccount() {
			t.holders.Set(t.owner, int64(h.ID), nil)
			t.named.Delete(t.owner, name("h", t.Class(h.Class).Name, h.team, ""))
		}
	}
	for _, h := range holders {
		if !h.IsAccount() {
			continue
		}
		t.attach(h.ID, h.team)
		h = t.touch(h.ID)
		h.key = cow.Key{}
		for id := h.Parent; id != h.Class; id = t.Get(id).Parent {
			team := t.edit(id)
			team.Use.Add(&h.Use, 1)
			team.LastGrant = max(team.LastGrant, h.LastGrant)
		}
	}
	for m := range f.All() {
		for i := range m.Occupants {
			if account := t.Get(ID(m.Occupants[i].Account)); !t.Class(account.Class).Fair() {
				t.raise(account.party, 0, m.Occupants[i].Charge(), 1)
			}
		}
	}
	for _, p := range slices.Collect(t.parties.All()) {
		if p.User != "" {
			t.dropIfSpent(t.editParty(p.ID))
		}
	}
	t.Refresh()
}

// date is for accounts that have moved to another tree. A party there comes with its first live job, since only a
// fair-share account's Since is stored.
func (t *Tree) date(jobs *cow.Table[model.Job]) {
	dated := map[ID]bool{}
	for job := range jobs.All() {
		if id := t.Account(job.Shape); !job.Elastic() && (!dated[id] || job.Place < t.Get(id).Since) {
			t.edit(id).Since, dated[id] = job.Place, true
		}
	}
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
	bases, rebased := map[*config.Pool]*Basis{}, false
	for class := range t.classes.All() {
		root := class.Pool.Root
		if bases[root] == nil {
			bases[root] = newBasis(f.Total(root), root.Quantum)
		}
		if !class.Basis.total.Equal(&bases[root].total) {
			class, _ = t.classes.Edit(t.owner, int64(class.ID))
			if class.Basis, rebased = bases[root], true; class.Fair() && class.Jobs > 0 {
				changed = append(changed, class.ID)
			}
		}
	}
	for _, id := range changed {
		t.touchAll(id)
	}
	if rebased {
		for _, p := range slices.Collect(t.parties.All()) {
			if p.Held.Memory > 0 {
				t.raise(p.ID, 0, nil, 0)
			}
		}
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
	tag := PoolTag(pool, pool == t.ChargedFor(o).Pool.Index)
	if o.Yields() && t.Get(OfJob(o.Job)).small.Tags&tag == 0 {
		t.touch(OfJob(o.Job)).small.Tags |= tag
	}
}
