package share

import (
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
)

// Book counts a process that is on a machine of the given pool into every sum, or out of them if sign is -1.
// Refresh must follow before Richest is read.
func (t *Tree) Book(o *fleet.Occupant, job *model.Job, pool int, sign int64) {
	account, charge := t.Get(ID(o.Account)), o.Charge()
	class, _ := t.classes.Edit(t.owner, int64(account.Class))
	if o.Phase != model.Promised {
		class.Held.Add(charge, sign)
	}
	if o.Index == model.DriverIndex {
		class.Drivers.Add(charge, sign)
	}
	if !o.Preemptable {
		user, _ := t.users.Edit(t.owner, int64(account.user))
		user.Charged += sign * charge.Memory
	}
	if !class.Fair() {
		t.raise(account.party, 0, charge, sign)
	}
	if o.Phase == model.Stopping {
		return
	}
	if class.Later.Add(charge, sign); !o.Preemptable {
		class.Firm.Add(charge, sign)
	}
	if !class.Fair() {
		return
	}
	id := OfJob(job.ID)
	if t.Get(id) == nil {
		t.jobs.Set(t.owner, int64(job.ID), &Holder{ID: id, Parent: account.ID, Class: class.ID, Weight: 1, Since: job.Place, LastGrant: job.LastGrant})
	}
	if o.Preemptable && sign > 0 {
		h, size := t.edit(id), o.Size.Trait(PoolTag(pool, pool == class.Home)).Flip()
		if size.V = 0; h.small.Tags == 0 { // rest says more
			h.small, h.rest = size, charge.Rest
		} else if !slices.Equal(h.rest, charge.Rest) {
			h.rest = charge.Min(&amount.Vec{Rest: h.rest}).Rest
		}
		h.small.Widen(&size)
	}
	for ; id != class.ID; id = t.Get(id).Parent {
		t.touch(id).Use.Add(charge, sign)
	}
	t.touch(id).Use.Add(charge, sign)
}

// PoolTag marks work in a pool: its own class's at home, or a borrower's. Pools may share a tag.
func PoolTag(pool int, home bool) uint64 {
	if home {
		return 1 << (pool % 32)
	}
	return 1 << (32 + pool%32)
}

// AwayTags are the PoolTags of borrowers.
const AwayTags = math.MaxUint32 << 32

// Granted notes that a fair-share job's turn, and so its holders', has come.
func (t *Tree) Granted(job *model.Job) {
	for h := t.Get(OfJob(job.ID)); h.Class != 0; h = t.Get(h.Parent) {
		t.touch(h.ID).LastGrant = job.LastGrant
	}
}

func (t *Tree) touch(id ID) *Holder {
	h := t.edit(id)
	if !h.stale {
		h.stale, t.stale = true, append(t.stale, id)
	}
	return h
}

// Refresh brings every Richest up to date, and drops the jobs that hold nothing.
func (t *Tree) Refresh() {
	for i := 0; i < len(t.stale); i++ {
		h := t.edit(t.stale[i])
		below := h.Richest.Summary()
		if h.stale, h.most = false, Share(below.W); h.Class == 0 {
			continue
		}
		if len(h.Use.Rest) > 0 {
			h.untraced = t.Class(h.Class).Basis.Of(&amount.Vec{Rest: h.Use.Rest}, h.Weight)
		}
		parent := t.touch(h.Parent)
		e := t.entry(h, below)
		if h.spare, h.tags = Share(e.W), e.Tags; e.Tags != 0 {
			parent.Richest.Move(t.owner, h.key, e)
			h.key = e.Key
		} else {
			parent.Richest.Delete(t.owner, h.key)
			h.key = cow.Key{}
		}
		if h.ID < 0 && h.Use.Memory == 0 {
			t.jobs.Set(t.owner, int64(-h.ID), nil)
		}
	}
	t.stale = t.stale[len(t.stale):]
}

// entry takes the summary of a holder's Richest. It has no tags for one that has nothing to lose.
func (t *Tree) entry(h *Holder, small cow.Trait) cow.Entry {
	if h.ID < 0 && h.Use.Memory > 0 {
		small = h.small
	}
	basis, left := t.Class(h.Class).Basis, h.Use
	left.Memory, left.CPU, left.GPU = left.Memory+small.X, left.CPU+small.Y, left.GPU+small.Z
	left.Add(&amount.Vec{Rest: h.rest}, -1)
	small.W = int64(basis.Of(&left, h.Weight))
	return cow.Entry{Key: cow.Key{A: -int64(basis.Of(&h.Use, h.Weight)), B: -h.LastGrant, C: -h.Since}, Trait: small, ID: int64(h.ID)}
}

// Spare returns the most that any child of a holder, but one, could keep after losing a process with one of the tags.
func (t *Tree) Spare(parent, except ID, tags uint64) (most Share) {
	want := cow.Any
	want.Tags = tags
	for e := range t.Get(parent).Richest.Filter(cow.First, want, func(trait *cow.Trait) bool { return Share(trait.W) > most }) {
		if ID(e.ID) != except {
			most = Share(e.W)
		}
	}
	return most
}

// SpareOf is Spare for one holder, which may have gone.
func (t *Tree) SpareOf(id ID, tags uint64) Share {
	if h := t.Get(id); h != nil && h.tags&tags != 0 {
		return h.spare
	}
	return 0
}

// Turns returns the turns that have changed since an earlier tree, and those that have gone.
func (t *Tree) Turns(earlier *Tree) (changed, removed []model.Turn) {
	for before, after := range cow.Differences(&earlier.holders, &t.holders) {
		if before != nil && after != nil && after.IsAccount() && before.LastGrant == after.LastGrant && before.Since == after.Since {
			continue
		} else if was, is := earlier.turn(before), t.turn(after); is.Class == "" && was.Class != "" {
			removed = append(removed, was)
		} else if is != was {
			changed = append(changed, is)
		}
	}
	return changed, removed
}

// turn returns the zero Turn for a holder that has none to store.
func (t *Tree) turn(h *Holder) model.Turn {
	switch {
	case h == nil || h.Class == 0 || !t.Class(h.Class).Fair():
	case h.user != 0:
		return model.Turn{Class: t.Class(h.Class).Name, Team: h.team, User: t.UserOf(h.ID).Name, LastGrant: h.LastGrant, Since: h.Since}
	case h.LastGrant != 0:
		return model.Turn{Class: t.Class(h.Class).Name, Team: h.team, LastGrant: h.LastGrant}
	}
	return model.Turn{}
}

// Restore takes up a stored turn, if its holder is there.
func (t *Tree) Restore(turn model.Turn) {
	id := t.find(name("h", turn.Class, turn.Team, turn.User))
	if rules := t.cfg.Class(turn.Class); rules != nil && turn.Team+turn.User == "" {
		id = t.classIDs[rules.Index]
	}
	if id == 0 {
		return
	}
	h := t.touch(id)
	if h.LastGrant = turn.LastGrant; h.IsAccount() {
		h.Since = turn.Since
	}
}
