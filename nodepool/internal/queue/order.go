package queue

import (
	"container/heap"
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// inOrder is a walk of a level that is not FAIR_SHARE. Its line is kept class by class, so that a class which has no
// room is passed over whole, and the walk merges the classes as it goes.
type inOrder struct {
	*Line
	Guide
	tree   *share.Tree
	level  share.ID
	groups map[share.ID]*turn      // by party
	passed map[model.CohortID]bool // before a pause
	failed []model.CohortID        // since
	paused bool
}

// turn is a place in such a walk: a node's next child, or else a party with all the nodes of it that have been opened.
// A node's key is never after those below it, so it need not be opened until its turn has come.
type turn struct {
	next  cow.Entry
	node  share.ID
	leaf  bool
	sieve *Sieve // shared within a class

	party share.ID
	class *share.Class // any of its tree's
	below turns
}

type turns []*turn

func (h turns) Len() int           { return len(h) }
func (h turns) Less(i, j int) bool { return h[i].next.Key.Less(h[j].next.Key) }
func (h turns) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *turns) Push(x any)        { *h = append(*h, x.(*turn)) }

func (h *turns) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// InOrder tries each cohort of such a level once. Each step is for the first job that can start of the user who stands
// lowest, in the team that does, and so on up; or under fifo for the oldest.
// It returns nil unless it pauses. From a pause it begins again, without the cohorts that have had their turn.
func (l *Line) InOrder(t *share.Tree, level share.ID, from *Pause, g Guide) *Pause {
	l.Refresh(t, nil)
	w := inOrder{Line: l, Guide: g, tree: t, level: level}
	if from != nil {
		w.passed = from.passed
	}
	var line turns
	if top := (&turn{node: level, sieve: g.Sieve(nil)}); w.advance(top, cow.First) {
		line = turns{top}
	}
	for stepped := true; stepped && !w.paused && !g.Done(); {
		stepped = w.step(&line)
	}
	if !w.paused {
		return nil
	}
	passed := make(map[model.CohortID]bool, len(w.passed)+len(w.failed))
	maps.Copy(passed, w.passed)
	for _, id := range w.failed {
		passed[id] = true
	}
	return &Pause{passed: passed}
}

// narrowed returns a node's sieve, within its caps.
func (w *inOrder) narrowed(c *turn) Sieve {
	sieve := *c.sieve
	if c.node != w.level {
		sieve.allowed = w.tree.Allowance(c.node, true).Flip()
	}
	return sieve
}

func (w *inOrder) advance(c *turn, from cow.Key) bool {
	sieve := w.narrowed(c)
	for e := range w.nodes.Get(int64(c.node)).children.Filter(from, cow.Any, func(t *cow.Trait) bool { return sieve.passes(t, AnyWalk, c.leaf) }) {
		if !c.leaf || !w.passed[model.CohortID(e.ID)] && !w.capped(e, w.Guide) {
			c.next = *e
			return true
		}
	}
	return false
}

// step takes one step for the first cohort that can, below one party or at the top. It also reports true if the walk is to pause.
func (w *inOrder) step(line *turns) (stepped bool) {
	for !stepped && len(*line) > 0 {
		c := (*line)[0]
		e := c.next
		var more bool
		worthy := c.party == 0 && c.sieve.passes(&e.Trait, AnyWalk, c.leaf) // room may have run short since it was found
		switch {
		case c.party != 0:
			stepped = w.step(&c.below)
			more, c.next.Key = stepped, w.keyOf(c)
		case !c.leaf || !worthy:
			more = w.advance(c, e.Key.Next())
		case w.yields(c) || w.try(&e, c.sieve, AnyWalk, w.Guide):
			stepped, more = true, w.advance(c, e.Key)
		default:
			if w.failed, w.paused = append(w.failed, model.CohortID(e.ID)), w.Pauses(); w.paused {
				return true
			}
			*c.sieve = *w.Sieve(w.tree.ClassOf(c.node))
			more = w.advance(c, e.Key.Next())
		}
		if more {
			heap.Fix(line, 0)
		} else {
			heap.Pop(line)
		}
		if worthy && !c.leaf {
			w.open(line, c, &e)
		}
	}
	return stepped
}

// keyOf puts a party after all of its nodes that are still to be opened.
func (w *inOrder) keyOf(group *turn) cow.Key {
	return standing(w.tree.Party(group.party), group.class, pastHolders)
}

// open gives a node's child a turn.
func (w *inOrder) open(line *turns, parent *turn, e *cow.Entry) {
	h := w.tree.Get(share.ID(e.ID))
	child := &turn{node: h.ID, leaf: h.IsAccount(), sieve: parent.sieve}
	if h.ID == h.Class {
		child.sieve = new(*w.Sieve(w.tree.Class(h.ID)))
	}
	if !w.advance(child, cow.First) {
		if child.leaf && e.Tags&awakeTags != 0 && !w.nodes.Get(e.ID).stale && w.entry(w.tree, h).Tags != e.Tags {
			w.Reconsider(h.ID) // its user has reached a cap since
		}
		return
	} else if h.ID != h.Class && w.order == config.Fair {
		party := w.tree.PartyOf(h.ID).ID
		if w.groups[party] == nil {
			if w.groups == nil {
				w.groups = map[share.ID]*turn{}
			}
			group := &turn{party: party, class: w.tree.Class(h.Class)}
			w.groups[party], group.next.Key = group, w.keyOf(group)
			heap.Push(line, group)
		}
		line = &w.groups[party].below
	}
	heap.Push(line, child)
}

// yields reports whether, under fifo, a job that could start has given its turn to a less nice one of its account.
func (w *inOrder) yields(c *turn) bool {
	if w.order != config.FIFO {
		return false
	}
	children := func() cow.Index { return w.nodes.Get(int64(c.node)).children }
	keenest, sieve := children().Summary().W, w.narrowed(c)
	if keenest <= c.next.W || !w.Could(w.Get(model.CohortID(c.next.ID))) {
		return false
	}
	for keenest > c.next.W {
		next, from := c.next.W, cow.First
		for found := true; found; {
			var e cow.Entry
			found = false
			for other := range children().Filter(from, cow.Any, func(t *cow.Trait) bool { return t.W > next && sieve.passes(t, AnyWalk, true) }) {
				e, found = *other, true
				break
			}
			if from = e.Key.Next(); found && e.W < keenest {
				next = e.W
			} else if found && e.W == keenest && w.try(&e, c.sieve, AnyWalk, w.Guide) {
				return true
			}
		}
		keenest = next
	}
	return false
}

// StandingAgainst returns a function that orders an account against another of its level, as the line now does.
// That gives 0 if they are one party's.
func StandingAgainst(t *share.Tree, other share.ID) func(account share.ID) int {
	theirs := t.Lineage(other)
	return func(account share.ID) int {
		return slices.CompareFunc(t.Lineage(account), theirs, func(x, y *share.Party) int {
			return standing(x, t.ClassOf(account), 0).Compare(standing(y, t.ClassOf(other), 0))
		})
	}
}
