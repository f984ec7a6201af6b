package share

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/quantity"
)

// quota is one limit on a user or a team, or on a class's jobs, with what counts against it: all work, in any phase.
type quota struct {
	id      ID
	name    string
	cap     Cap // its Kind, Of and Class
	limit   quantity.List
	use     amount.Vec
	running int64 // jobs and tasks
	holders []ID  // where it begins: it covers all that is below them
	shifted bool
}

func (q *quota) used(resource string) int64 {
	if resource == config.Jobs {
		return q.running
	}
	return q.use.Get(resource)
}

// limit gives a holder its quotas.
func (t *Tree) limit(h *Holder) {
	own, class := ties{team: h.team, party: h.party}, t.Class(h.Class)
	add := func(limit quantity.List, k Cap, name string) {
		if len(limit) == 0 {
			return
		}
		id := t.find(name)
		if id == 0 {
			id = t.newID()
			t.named.Set(t.owner, name, id)
		}
		if t.quotas.Get(int64(id)) == nil {
			t.quotas.Set(t.owner, int64(id), &quota{id: id, name: name, cap: k, limit: limit})
		}
		q, _ := t.quotas.Edit(t.owner, int64(id))
		q.holders, own.quotas = append(slices.Clip(q.holders), h.ID), append(own.quotas, id)
	}
	switch {
	case h.IsAccount():
		user := t.UserOf(h.ID).Name
		add(t.cfg.UserLimit(user), Cap{Kind: UserLimit, Of: user}, name("q", "", "", user))
		add(class.UserLimit, Cap{Kind: UserLimit, Of: user, Class: class.Name}, name("q", class.Name, "", user))
	case h.ID == h.Class:
		add(class.JobLimit, Cap{Kind: Limit, Of: class.Name}, name("q", class.Name, "", ""))
	default:
		add(t.cfg.Team(h.team).Limit, Cap{Kind: TeamLimit, Of: h.team}, name("q", "", h.team, ""))
	}
	h.ties = &own
}

// quotasOver yields those that cover a holder, the nearest first.
func (t *Tree) quotasOver(id ID) iter.Seq[*quota] {
	return func(yield func(*quota) bool) {
		for h := t.Get(id); t.quotas.Len() > 0 && h.Class != 0; h = t.Get(h.Parent) {
			for _, q := range h.quotas {
				if !yield(t.quotas.Get(int64(q))) {
					return
				}
			}
		}
	}
}

// Tight reports whether any quota that covers an account leaves too little for one more job of some size.
func (t *Tree) Tight(account ID, size *amount.Vec) bool {
	for q := range t.quotasOver(account) {
		if slices.ContainsFunc(q.limit, func(limit quantity.Amount) bool { return limit.Value-q.used(limit.Name) < max(1, size.Get(limit.Name)) }) {
			return true
		}
	}
	return false
}

// Limited reports whether any quota covers a holder.
func (t *Tree) Limited(id ID) bool {
	for range t.quotasOver(id) {
		return true
	}
	return false
}

// Charge counts a process into its quotas, or out of them if sign is -1. alone is whether its job or task has no other.
func (t *Tree) Charge(o *fleet.Occupant, sign int64, alone bool) {
	for q := range t.quotasOver(ID(o.Account)) {
		q, _ = t.quotas.Edit(t.owner, int64(q.id))
		if q.use.Add(o.Charge(), sign); alone {
			q.running += sign
		}
		if sign < 0 && !q.shifted {
			q.shifted, t.shifted = true, append(t.shifted, q.id)
		}
	}
}

// Recharge makes every quota afresh, from the configuration and the processes.
func (t *Tree) Recharge(f *fleet.Fleet) {
	t.remakeQuotas()
	t.recount(f)
}

// relimit is Recharge when no team has another parent, so that a quota which was there before covers the same work.
func (t *Tree) relimit(old cow.Table[quota], f *fleet.Fleet) {
	t.remakeQuotas()
	for q := range t.quotas.All() {
		if old.Get(int64(q.id)) == nil {
			t.recount(f)
			return
		}
	}
	for q := range t.quotas.All() {
		q.use, q.running = old.Get(int64(q.id)).use, old.Get(int64(q.id)).running
	}
}

// remakeQuotas leaves each with nothing counted.
func (t *Tree) remakeQuotas() {
	old := t.quotas
	t.quotas = cow.Table[quota]{}
	for _, h := range slices.Collect(t.holders.All()) {
		if h.Class != 0 {
			t.limit(t.edit(h.ID))
		}
	}
	for q := range old.All() {
		if t.quotas.Get(int64(q.id)) == nil {
			t.named.Delete(t.owner, q.name)
		}
	}
}

func (t *Tree) recount(f *fleet.Fleet) {
	if t.quotas.Len() == 0 {
		return
	}
	running := map[[2]int64]bool{} // by job and task
	for m := range f.All() {
		for i := range m.Occupants {
			o, before := &m.Occupants[i], len(running)
			running[[2]int64{int64(o.Job), int64(o.Task)}] = true
			t.Charge(o, 1, len(running) > before)
		}
	}
}

// Quota returns the limit of a team, or with "" of a user over all classes, and how much of each part is in use.
func (t *Tree) Quota(team, user string) (limit, use quantity.List) {
	if limit = t.cfg.UserLimit(user); team != "" {
		limit = t.cfg.Team(team).Limit
	}
	q := cmp.Or(t.quotas.Get(int64(t.find(name("q", "", team, user)))), new(quota))
	for _, a := range limit {
		use = append(use, quantity.Amount{Name: a.Name, Value: q.used(a.Name)})
	}
	return limit, use
}

// Growing tags the next step of a job or task that runs. It is the only tag that a full cap on jobs lets through.
const Growing = fleet.HostTags + 1

// Allowance bounds the processes that could start below a holder, by the caps that begin there and, with above, by
// those of the holders above it too.
func (t *Tree) Allowance(id ID, above bool) cow.Trait {
	left, h := cow.Trait{X: quantity.Max, Y: quantity.Max, Z: quantity.Max, Tags: math.MaxUint64}, t.Get(id)
	if h.IsAccount() && !t.Class(h.Class).Fair() && t.UserOf(id).Allotment != Uncapped {
		left.X = t.UserOf(id).Allotment - t.UserOf(id).Charged
	}
	for q := range t.quotasOver(id) {
		if !above && !slices.Contains(h.quotas, q.id) {
			break
		}
		for _, a := range q.limit {
			switch room := max(0, a.Value-q.used(a.Name)); {
			case a.Name == quantity.Memory:
				left.X = min(left.X, room)
			case a.Name == quantity.CPU:
				left.Y = min(left.Y, room)
			case a.Name == quantity.GPU:
				left.Z = min(left.Z, room)
			case a.Name == config.Jobs && room == 0:
				left.Tags = Growing
			}
		}
	}
	return left
}
