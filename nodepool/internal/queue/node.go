package queue

import (
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// node is a share.Holder that has cohorts below it which are not dormant.
type node struct {
	// children are cohorts for an account, and otherwise nodes. Under fair share they are in the order in which
	// they are served. A trait has the flipped size of the smallest process below, in W the child's
	// share.Basis.Bar for that, negated, and the tags of its constraints and those below. For other work W is
	// its Brevity, or under fifo how keen it is.
	children   cow.Index
	id, parent share.ID
	key        cow.Key // in its parent's children; zero if it is not there
	stale      bool
	news
}

// news is kept until a walk for claims has been through all of a node's children.
type news struct {
	newsAt int64 // on Line.clock; 0 if there is none
	fell   bool  // it holds less than it did
	missed bool  // see Reopen
	anew   bool  // it was missed by a walk that had to try every cohort, so its own news is incomplete too
	exposure
	risen []share.ID // children that hold more than they did; past fewRisen, not all of them
	rise  amount.Vec // all that those have been given since, of memory, CPUs and GPUs
}

// fewRisen is the most children whose work is looked at for their having risen, and the most machines for being exposed.
// With more, all the children's work is.
const fewRisen = 64

// Kind is a set of kinds of walk. A cohort is awake or asleep for each.
type Kind uint64

// The kinds of walk.
const (
	ForRoom   Kind = 1 << 60
	ForClaims Kind = 1 << 61
	AnyWalk        = ForRoom | ForClaims

	awakeTags = uint64(AnyWalk)
	newsTag   = 1 << 59
	holdsTag  = 1 << 58 // of a fair-share holder that has work
)

func asleep(awake uint64) uint64 { return awake << 2 }

// touch returns a node to change. If it may have to be made, there must be a tree.
func (l *Line) touch(t *share.Tree, id share.ID) *node {
	if l.nodes.Get(int64(id)) == nil {
		l.nodes.Set(l.owner, int64(id), &node{id: id, parent: t.Get(id).Parent})
	}
	n, _ := l.nodes.Edit(l.owner, int64(id))
	if !n.stale {
		n.stale, l.stale = true, append(l.stale, id)
	}
	return n
}

// Reconsider notes that something has changed of a holder which its place in line, or its allowance, depends on.
func (l *Line) Reconsider(id share.ID) {
	if l.nodes.Get(int64(id)) != nil {
		l.touch(nil, id)
	}
}

// tell returns a node that has news, or nil if nothing waits below it.
func (l *Line) tell(id share.ID) *node {
	if l.nodes.Get(int64(id)) == nil {
		return nil
	}
	n, _ := l.nodes.Edit(l.owner, int64(id))
	if n.newsAt == 0 {
		l.touch(nil, id)
	}
	l.clock++
	n.newsAt = l.clock
	return n
}

// Reopen has the next walk for claims try every cohort below a holder that could have room from outside it.
func (l *Line) Reopen(id share.ID) { l.reopen(id, false) }

func (l *Line) reopen(id share.ID, anew bool) {
	if n := l.tell(id); n != nil {
		n.missed, n.anew = true, n.anew || anew
	}
}

// Shifted notes that a fair-share job has got or lost a process. A claim that has failed can succeed only
// if a holder above the claimant has fallen, a rival has risen, or a machine has gained room.
func (l *Line) Shifted(t *share.Tree, o *fleet.Occupant, rose bool) {
	for h := t.Get(share.OfJob(o.Job)); h.Class != 0; h = t.Get(h.Parent) {
		l.Reconsider(h.Parent)
		if parent := l.tell(h.Parent); parent != nil && rose {
			if parent.rise.Add(traced(o), 1); len(parent.risen) <= fewRisen && !slices.Contains(parent.risen, h.ID) {
				parent.risen = append(slices.Clip(parent.risen), h.ID)
			}
		} else if parent != nil {
			parent.fell = true
		}
	}
}

// Rise bounds how much less any child of a holder has had, since the sleeping cohorts below that last failed.
func (l *Line) Rise(id share.ID) amount.Vec { return l.nodes.Get(int64(id)).rise }

// Refresh brings each node's entry in its parent up to date. It calls moved, if that is not nil, for each that has a new key.
func (l *Line) Refresh(t *share.Tree, moved func(n *node, from cow.Key)) {
	t.Shifted(l.Reconsider)
	// Holders that have gone leave first, since one that has taken their place may have the same key.
	for i := 0; i < len(l.stale); i++ {
		if t.Get(l.stale[i]) == nil {
			l.detach(l.touch(nil, l.stale[i]))
		}
	}
	for i := 0; i < len(l.stale); i++ {
		id := l.stale[i]
		n, _ := l.nodes.Edit(l.owner, int64(id))
		h := t.Get(id)
		if n.stale = false; n.children.Empty() || h != nil && h.Parent != n.parent {
			l.detach(n)
		}
		if n.children.Empty() {
			l.nodes.Set(l.owner, int64(id), nil)
			continue
		} else if h == nil || h.Class == 0 {
			continue
		}
		e, from := l.entry(t, h), n.key
		l.touch(t, h.Parent).children.Move(l.owner, from, e)
		if n.parent, n.key = h.Parent, e.Key; moved != nil && e.Key != from {
			moved(n, from)
		}
	}
	l.stale = l.stale[len(l.stale):]
}

// detach takes a node's entry, if it has one, from its parent.
func (l *Line) detach(n *node) {
	if n.key != (cow.Key{}) {
		l.touch(nil, n.parent).children.Delete(l.owner, n.key)
		n.key = cow.Key{}
	}
}

// pastHolders is above the id of any holder.
const pastHolders share.ID = 1 << 47

// standing orders a party's holders. Within it they go by tree, and then by their classes' ids, which only keep them apart.
func standing(p *share.Party, class *share.Class, own share.ID) cow.Key {
	return cow.Key{A: int64(p.Standing(class.Basis)), B: p.Since, C: int64(class.Pool.Root.Index)*2*int64(pastHolders) + int64(own)}
}

func (l *Line) entry(t *share.Tree, h *share.Holder) cow.Entry {
	n, class := l.nodes.Get(int64(h.ID)), t.Class(h.Class)
	e := cow.Entry{Key: n.children.Find(cow.First, cow.Any).Key, Trait: n.children.Summary(), ID: int64(h.ID)}
	if class.Fair() {
		e.Key = cow.Key{A: int64(class.Basis.Of(&h.Use, h.Weight)), B: h.LastGrant, C: h.Since}
		e.W = -int64(class.Basis.Bar(&h.Use, new(sizeOf(&e.Trait)), h.Weight))
		if h.Use.Memory > 0 {
			e.Tags |= holdsTag
		}
	} else if h.ID != h.Class && l.order == config.Fair {
		e.Key = standing(t.PartyOf(h.ID), class, class.ID)
	} else if l.order == config.FIFO {
		e.Key.C = int64(h.ID) // or a job that changes teams would give two siblings one key, until both were refreshed
	}
	if !e.Meets(new(t.Allowance(h.ID, false).Flip())) {
		e.Tags &^= awakeTags // so that a walk does not stop at every user who is at a cap
	}
	if n.newsAt != 0 {
		e.Tags |= newsTag
	}
	return e
}

// Check reports where the nodes differ from what their cohorts make them.
func (l *Line) Check(t *share.Tree) error {
	listed := 0
	for co := range l.cohorts.All() {
		if co.doubted || co.Reason.Code == "" {
			return fmt.Errorf("cohort %d has not been judged", co.ID)
		}
		for e := range co.filed.entries(co) {
			if found := l.watches.Find(e.Key, cow.Any); found == nil || *found != e {
				return fmt.Errorf("cohort %d is not watched", co.ID)
			}
			listed++
		}
		if e, bids := co.filed.bid.entry(co); bids {
			if found := l.bids.Find(e.Key, cow.Any); found == nil || *found != e {
				return fmt.Errorf("cohort %d has lost its bid", co.ID)
			}
			listed++
		}
		if co.lineKey == (cow.Key{}) {
			continue
		}
		if e := l.nodes.Get(int64(co.Account)).children.Find(co.lineKey, cow.Any); e == nil || e.ID != int64(co.ID) {
			return fmt.Errorf("cohort %d is not in line", co.ID)
		}
		for h := t.Get(co.Account); h.Class != 0; h = t.Get(h.Parent) {
			want := l.entry(t, h)
			if e := l.nodes.Get(int64(h.Parent)).children.Find(want.Key, cow.Any); e == nil || e.Key != want.Key || e.W != want.W || !e.Meets(&want.Trait) || want.Tags&^e.Tags != 0 {
				return fmt.Errorf("holder %d is not in line", h.ID)
			}
		}
	}
	if watched := len(slices.Collect(l.watches.All())) + len(slices.Collect(l.bids.All())); watched != listed {
		return fmt.Errorf("%d watches are kept for cohorts that have %d", watched, listed)
	}
	return nil
}

// Below calls visit for each cohort below a holder that wants more and is not dormant, in the accounts that are worth a look.
// Refresh must have been called.
func (l *Line) Below(t *share.Tree, id share.ID, worth func(account share.ID) bool, visit func(*Cohort)) {
	leaf := l.Waiting(id) && t.Get(id).IsAccount()
	if !l.Waiting(id) || leaf && !worth(id) {
		return
	}
	for e := range l.nodes.Get(int64(id)).children.All() {
		if leaf {
			visit(l.Get(model.CohortID(e.ID)))
		} else {
			l.Below(t, share.ID(e.ID), worth, visit)
		}
	}
}

// Waiting reports whether any cohort below a holder is not dormant. Refresh must have been called.
func (l *Line) Waiting(id share.ID) bool { return l.nodes.Get(int64(id)) != nil }
