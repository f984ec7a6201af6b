package queue

import (
	"cmp"
	"maps"
	"math"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// fairWalk goes through a level from the least served holder to the best. Each step is for the least served job
// of the least served user of the class that is least served for its weight, among those that can take one and
// have not been passed over. That is progressive filling, which ends at max-min.
type fairWalk struct {
	*Line
	Guide
	position
	tree   *share.Tree
	kind   Kind
	missed []share.ID // children that have moved behind a cursor
	size   amount.Vec // scratch space
}

// position is how far such a walk has come.
type position struct {
	began   int64                // on Line.clock
	cursors map[share.ID]cow.Key // children before it have been passed over
	fallen  map[share.ID]cow.Key // the child whose turn it is, if preemption within it has moved it behind the cursor
}

// Pause is a walk that is to go on later. It is immutable.
type Pause struct {
	position
	nodes  cow.Table[node]         // as they were
	passed map[model.CohortID]bool // in place of those, for InOrder
}

// Fairly walks a FAIR_SHARE level, from its start or from a pause. It returns nil unless it pauses.
func (l *Line) Fairly(t *share.Tree, level share.ID, kind Kind, from *Pause, g Guide) *Pause {
	w := fairWalk{Line: l, Guide: g, tree: t, kind: kind, position: position{l.clock, map[share.ID]cow.Key{}, map[share.ID]cow.Key{}}}
	if from != nil {
		w.position = position{from.began, maps.Clone(from.cursors), maps.Clone(from.fallen)}
		for was, is := range cow.Differences(&from.nodes, &l.nodes) {
			if was != nil && is != nil && was.key != is.key {
				w.moved(is, was.key)
			}
		}
	}
	paused, anew := false, false
	for !paused && !g.Done() {
		sieve := g.Sieve(nil)
		anew = sieve.Anew
		if l.Refresh(t, w.moved); !w.step(level, sieve) {
			break
		}
		paused = !g.Done() && g.Pauses()
	}
	l.Refresh(t, w.moved)
	for _, id := range w.missed {
		l.reopen(id, anew)
	}
	if !paused {
		return nil
	}
	*l = l.CarriedOn()
	return &Pause{position: w.position, nodes: l.nodes}
}

// moved follows a node whose key has changed.
func (w *fairWalk) moved(n *node, from cow.Key) {
	switch cursor, begun := w.cursors[n.parent]; {
	case !begun:
	case from != cmp.Or(w.fallen[n.parent], cursor):
		if n.key.Less(cursor) && !from.Less(cursor) {
			w.missed = append(w.missed, n.id)
		}
	case n.key.Less(cursor):
		w.fallen[n.parent] = n.key
	default:
		delete(w.fallen, n.parent)
	}
}

// step takes one step for a cohort below a node, if it can. It also reports true if the walk is to pause.
func (w *fairWalk) step(id share.ID, s *Sieve) bool {
	n := w.nodes.Get(int64(id))
	if n == nil {
		return false
	}
	h := w.tree.Get(id)
	if s.Firm.Tags != 0 && h.Class != 0 {
		s.among(w.tree, n, h.MostSpare(), math.MaxUint64)
	}
	if w.tree.Limited(id) {
		s.allowed = w.tree.Allowance(id, true).Flip()
	}
	var below Sieve
	if key, fell := w.fallen[id]; fell {
		if e, found := w.next(h, key, s, &below); found && e.Key == key && w.step(share.ID(e.ID), &below) {
			return true
		}
		delete(w.fallen, id)
	}
	for from := cmp.Or(w.cursors[id], cow.First); ; {
		e, found := w.next(h, from, s, &below)
		if !found {
			w.cursors[id] = cow.Key{A: math.MaxInt64}
			break
		}
		switch w.cursors[id], from = e.Key, e.Key.Next(); {
		case !h.IsAccount():
			if w.step(share.ID(e.ID), &below) {
				return true
			}
		case w.try(&e, s, w.kind, w.Guide):
			return true
		case w.Pauses():
			w.cursors[id] = from
			return true
		}
	}
	if n = w.nodes.Get(int64(id)); w.kind == ForClaims && n.newsAt != 0 && n.newsAt <= w.began {
		n = w.touch(nil, id)
		n.news = news{}
	}
	return false
}

// next returns a holder's first child from a key on that is worth trying, and sets the sieve for that one's children.
func (w *fairWalk) next(h *share.Holder, from cow.Key, s, below *Sieve) (cow.Entry, bool) {
	n, leaf := w.nodes.Get(int64(h.ID)), h.IsAccount()
	for e := range n.children.Filter(from, cow.Any, func(t *cow.Trait) bool { return s.passes(t, w.kind, leaf) }) {
		switch {
		case h.Class == 0:
			if !w.sift(n, h, e, below) {
				continue
			}
		case leaf && w.capped(e, w.Guide), w.ruledOut(h, e, s):
			continue
		case leaf:
			return *e, true
		default:
			*below = *s
		}
		w.widen(share.ID(e.ID), below)
		return *e, true
	}
	return cow.Entry{}, false
}

// sift sets a class's sieve, and reports whether the class passes it.
func (w *fairWalk) sift(n *node, level *share.Holder, e *cow.Entry, below *Sieve) bool {
	class := w.tree.Class(share.ID(e.ID))
	s := w.Sieve(class)
	if s.Firm.Tags != 0 && !s.ranked {
		s.among(w.tree, n, s.Spare, s.Rivals)
		s.ranked = true
	}
	if !s.passes(&e.Trait, w.kind, false) || w.ruledOut(level, e, s) {
		return false
	}
	*below = *s
	return true
}

// ruledOut reports whether the failures of its siblings leave a child no hope.
func (w *fairWalk) ruledOut(h *share.Holder, e *cow.Entry, s *Sieve) bool {
	if s.Firm.Tags == 0 || e.Tags&newsTag != 0 {
		return false
	}
	class := w.tree.Class(cmp.Or(h.Class, share.ID(e.ID)))
	w.size = sizeOf(&e.Trait)
	parent, least := h.ID, share.Share(-e.W)
	// Where its siblings have nothing for it, the failures among those of its parent tell.
	for ; h.Class != 0 && h.MostSpare() < least; h = w.tree.Get(h.Parent) {
		parent, least = h.Parent, class.Basis.Bar(&h.Use, &w.size, h.Weight)
	}
	failed := func(search rules.Search) bool { return w.RulesOut(parent, class, &w.size, least, search) }
	out := !fits(&e.Trait, &s.Exempt) && (failed(rules.Anywhere) || e.Tags&uint64(w.kind) == 0 && !s.fresh(&e.Trait) && failed(rules.Nearby)) ||
		class.HasLimit && !class.HasGuarantee && e.Tags&asleep(uint64(w.kind)) == 0 && failed(rules.UnderLimit)
	return out && (e.Tags&holdsTag == 0 || w.tree.Get(share.ID(e.ID)).MostSpare() == 0) // none of its own children can spare another anything
}

// widen turns a sieve into that for a child's own children, which may have whatever the child is due from its siblings.
func (w *fairWalk) widen(id share.ID, s *Sieve) {
	if s.Firm.Tags == 0 {
		return
	}
	n := w.nodes.Get(int64(id))
	if n.fell {
		s.anew = s.top
	}
	child := w.tree.Get(id)
	class, has := w.tree.Class(child.Class), w.tree.ClassOf(id).Basis.Lead(&child.Use, child.Weight)
	top := s.top
	if id != class.ID && has <= top && w.tree.SpareOf(id, math.MaxUint64) == top {
		top = w.tree.Spare(child.Parent, id, math.MaxUint64) // it takes nothing from itself
	}
	widen := func(bound *cow.Trait, most share.Share, within *cow.Trait) {
		if most = min(most, top); most == 0 || has > most {
			return
		}
		room := class.Basis.At(most, child.Weight)
		room.X, room.Y, room.Z = room.X-child.Use.Memory, room.Y-child.Use.CPU, room.Z-child.Use.GPU
		if room.Narrow(within); room.X > 0 && room.Y >= 0 && room.Z >= 0 {
			bound.Widen(&room)
		}
	}
	widen(&s.Any, s.top, &s.Firm)
	widen(&s.Fresh, s.anew, &s.Firm)
	widen(&s.Near, s.rose, &s.Firm)
	if widen(&s.Near, s.near, &s.nearRoom); has > min(s.near, top) {
		s.exposed = s.inherited
	}
	if id == class.ID && class.HasLimit {
		s.Any.Narrow(new(class.Allowance(class.Later))) // for more, its jobs must first take from one another
	}
	if n.missed {
		s.Fresh, s.Gained, s.Anew = s.Any, s.Firm, s.Anew || n.anew // only the news among its own children has been kept for it
	}
}
