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
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// quota is one limit on a user or a team, or on a class's jobs, with what counts against it: all work, in any phase.
type quota struct {
	id    ID
	name  string
	cap   Cap // its Kind, Of and Class
	limit quantity.List
	tally
	holders []ID // where it begins: it covers all that is below them
	shifted bool
}

// tally is some processes, in any phase.
type tally struct {
	use     amount.Vec
	running int64 // jobs and tasks
}

func (t *tally) add(use *amount.Vec, running, sign int64) {
	t.use.Add(use, sign)
	t.running += sign * running
}

func (q *quota) used(resource string) int64 {
	if resource == config.Jobs {
		return q.running
	}
	return q.use.Get(resource)
}

// editQuota returns one to change, under a limit. It makes it if there is none.
func (t *Tree) editQuota(limit quantity.List, k Cap, name string) *quota {
	id := t.find(name)
	if id == 0 {
		id = t.newID()
		t.named.Set(t.owner, name, id)
		t.quotas.Set(t.owner, int64(id), &quota{id: id, name: name, cap: k})
	}
	q, _ := t.quotas.Edit(t.owner, int64(id))
	q.limit = limit
	return q
}

func (t *Tree) dropQuota(id ID) {
	t.named.Delete(t.owner, t.quotas.Get(int64(id)).name)
	t.quotas.Set(t.owner, int64(id), nil)
}

// limitUser brings the quota of an edited user into step with the configuration and their accounts.
func (t *Tree) limitUser(u *User) {
	if limit := t.cfg.UserLimit(u.Name); len(limit) > 0 && len(u.Accounts) > 0 {
		q := t.editQuota(limit, Cap{Kind: UserLimit, Of: u.Name}, name("q", "", "", u.Name))
		u.quota, q.holders, q.tally = q.id, u.Accounts, u.tally
	} else if u.quota != 0 {
		t.dropQuota(u.quota)
		u.quota = 0
	}
}

// limitOf returns the limit that begins at a class, a team's holder or an account.
func (t *Tree) limitOf(h *Holder) quantity.List {
	switch {
	case h.IsAccount():
		return t.Class(h.Class).UserLimit
	case h.ID == h.Class:
		return t.Class(h.Class).JobLimit
	}
	return t.cfg.Team(h.team).Limit
}

// limit brings such a holder's quota into step with the configuration.
func (t *Tree) limit(h *Holder) {
	limit, was := t.limitOf(h), t.quotas.Get(int64(h.quota))
	if was == nil && len(limit) == 0 || was != nil && slices.Equal(was.limit, limit) {
		return
	}
	var q *quota
	switch class := t.Class(h.Class).Name; {
	case len(limit) == 0:
		t.unlimit(h)
		q = new(quota)
	case h.IsAccount():
		user := t.UserOf(h.ID).Name
		q = t.editQuota(limit, Cap{Kind: UserLimit, Of: user, Class: class}, name("q", class, "", user))
	case h.ID == h.Class:
		q = t.editQuota(limit, Cap{Kind: Limit, Of: class}, name("q", class, "", ""))
	default:
		q = t.editQuota(limit, Cap{Kind: TeamLimit, Of: h.team}, name("q", "", h.team, ""))
	}
	if q.id != h.quota {
		q.holders, t.edit(h.ID).ties = append(slices.Clip(q.holders), h.ID), &ties{h.team, h.party, q.id}
	}
}

// unlimit takes a holder out of its quota, which goes with the last.
func (t *Tree) unlimit(h *Holder) {
	if h.quota == 0 {
		return
	}
	q, _ := t.quotas.Edit(t.owner, int64(h.quota))
	if q.holders = lacking(q.holders, h.ID); len(q.holders) == 0 {
		t.dropQuota(q.id)
	}
}

// quotasOver yields those that cover a holder, the nearest first.
func (t *Tree) quotasOver(id ID) iter.Seq[*quota] {
	return func(yield func(*quota) bool) {
		if t.quotas.Len() == 0 {
			return
		}
		h := t.Get(id)
		if u := t.users.Get(int64(h.user)); u != nil && u.quota != 0 && !yield(t.quotas.Get(int64(u.quota))) {
			return
		}
		for ; h.Class != 0; h = t.Get(h.Parent) {
			if h.quota != 0 && !yield(t.quotas.Get(int64(h.quota))) {
				return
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

// CappedWith returns the holders at which an account's allotment and quotas begin, in every class.
func (t *Tree) CappedWith(account ID) (holders []ID) {
	if u := t.UserOf(account); u.Allotment != Uncapped {
		holders = slices.Clone(u.Accounts)
	}
	for q := range t.quotasOver(account) {
		holders = append(holders, q.holders...)
	}
	return holders
}

// Charge counts a process into its user's tally and its quotas, or out of them if sign is -1. alone is whether its job or task has no other.
func (t *Tree) Charge(o *fleet.Occupant, sign int64, alone bool) {
	var running int64
	if alone {
		running = 1
	}
	u, _ := t.users.Edit(t.owner, int64(t.Get(ID(o.Account)).user))
	u.add(o.Charge(), running, sign)
	t.charge(ID(o.Account), o.Charge(), sign, running)
}

func (t *Tree) charge(account ID, use *amount.Vec, sign, running int64) {
	for q := range t.quotasOver(account) {
		q, _ = t.quotas.Edit(t.owner, int64(q.id))
		if q.add(use, running, sign); sign < 0 && !q.shifted {
			q.shifted, t.shifted = true, append(t.shifted, q.id)
		}
	}
}

// recharge counts every quota afresh from the processes.
func (t *Tree) recharge(f *fleet.Fleet) {
	if t.quotas.Len() == 0 {
		return
	}
	for q := range t.quotas.All() {
		q, _ = t.quotas.Edit(t.owner, int64(q.id))
		q.tally = tally{}
	}
	// By account, each quota is visited once for all of an account's processes, and the accounts in the order in which they lie.
	type entry struct {
		account ID
		job     model.JobID
		task    int32
		charge  *amount.Vec
	}
	processes := 0
	for m := range f.All() {
		processes += len(m.Occupants)
	}
	entries := make([]entry, 0, processes)
	for m := range f.All() {
		for i := range m.Occupants {
			o := &m.Occupants[i]
			entries = append(entries, entry{ID(o.Account), o.Job, o.Task, o.Charge()})
		}
	}
	order := func(a, b entry) int {
		return int(cmp.Or(int64(a.account-b.account), int64(a.job-b.job), int64(a.task-b.task)))
	}
	slices.SortFunc(entries, order)
	var use amount.Vec
	var running int64
	for i, e := range entries {
		if use.Add(e.charge, 1); i == 0 || order(entries[i-1], e) != 0 {
			running++
		}
		if i+1 == len(entries) || entries[i+1].account != e.account {
			t.charge(e.account, &use, 1, running)
			use, running = amount.Vec{}, 0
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
	left, h := cow.Trait{X: quantity.Max, Y: quantity.Max, Z: quantity.Max, V: quantity.Max, Tags: math.MaxUint64}, t.Get(id)
	if h.IsAccount() && !t.Class(h.Class).Fair() && t.UserOf(id).Allotment != Uncapped {
		left.X = t.UserOf(id).Allotment - t.UserOf(id).Charged
	}
	for q := range t.quotasOver(id) {
		if !above && q.id != h.quota && q.cap.Kind != UserLimit {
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
