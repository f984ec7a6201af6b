package queue

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// Sieve bounds what is worth trying below a node. Each bound is the most room that a process could get in some
// way, with no tags if there is none. A bound may be too generous, never too strict.
type Sieve struct {
	Any   cow.Trait // anywhere, within the caps: for cohorts that are awake
	Fresh cow.Trait // anywhere, by a change since sleeping cohorts were last tried
	Near  cow.Trait // on the machines that have gained room since then, or have the work of rivals that have risen

	// A walk for claims by fair share widens those as it goes down, within these.
	Firm, Gained cow.Trait // anywhere; on the machines that have gained
	Rivals       uint64    // the share.PoolTag of each place where other classes' work could be taken
	Anew         bool      // too much has changed for any cohort to be left asleep

	// The most that a child may come to by taking from its siblings: at all, by any change, from those that have risen,
	// and on a machine that has gained.
	top, anew, rose, near share.Share
	risen                 []share.ID // the siblings of the child and of its ancestors
}

// Guide decides for a walk.
type Guide interface {
	// Sieve returns the bounds for a class, or with nil for every class of the level.
	Sieve(*share.Class) Sieve
	// Gained bounds the room that a class could get by any claim on the machines that have gained.
	Gained(*share.Class) cow.Trait
	// Try takes a cohort's next step if it can. With near, it could only be on a machine that has gained, or one with
	// the work of a rival that has risen.
	Try(co *Cohort, near bool, risen []share.ID) bool
	// Could reports whether Try would succeed.
	Could(*Cohort) bool
	// Done reports whether a fair-share walk must end.
	Done() bool
}

// passes is the test of a child, or a summary of children.
func (s *Sieve) passes(t *cow.Trait, kind Kind, leaf bool) bool {
	if !leaf && s.Firm.Tags != 0 && (s.Anew || t.Tags&(newsTag|uint64(kind)) != 0) {
		return true // there may be claims among its own children
	}
	return t.Tags&uint64(kind) != 0 && (fits(t, &s.Any) || due(t, s.top) && fits(t, &s.Firm)) ||
		t.Tags&asleep(uint64(kind)) != 0 && (s.fresh(t) || fits(t, &s.Near) || due(t, s.near) && fits(t, &s.Gained) || due(t, s.rose) && fits(t, &s.Firm))
}

func (s *Sieve) fresh(t *cow.Trait) bool {
	return fits(t, &s.Fresh) || due(t, s.anew) && fits(t, &s.Firm)
}

func due(t *cow.Trait, most share.Share) bool { return share.Share(-t.W) <= most }

func fits(need, room *cow.Trait) bool {
	return -need.X <= room.X && -need.Y <= room.Y && -need.Z <= room.Z && need.Tags&room.Tags&fleet.HostTags != 0
}

func (n *node) next(from cow.Key, s *Sieve, kind Kind, leaf bool) (cow.Entry, bool) {
	for e := range n.children.Filter(from, cow.Any, func(t *cow.Trait) bool { return s.passes(t, kind, leaf) }) {
		return *e, true
	}
	return cow.Entry{}, false
}

func (l *Line) try(e *cow.Entry, s *Sieve, kind Kind, g Guide) bool {
	return g.Try(l.Get(model.CohortID(e.ID)), e.Tags&uint64(kind) == 0 && !s.fresh(&e.Trait), s.risen)
}

// fairWalk goes through a level from the least served holder to the best. Each step is for the least served job
// of the least served user of the class that is least served for its weight, among those that can take one and
// have not been passed over. That is progressive filling, which ends at max-min.
type fairWalk struct {
	*Line
	Guide
	tree    *share.Tree
	kind    Kind
	began   int64
	cursors map[share.ID]cow.Key // children before it have been passed over
	fallen  map[share.ID]cow.Key // the child whose turn it is, if preemption within it has moved it behind the cursor
	missed  bool                 // another child has moved behind a cursor
}

// Fairly walks a FAIR_SHARE level. It reports whether every cohort has had its turn.
func (l *Line) Fairly(t *share.Tree, level share.ID, kind Kind, g Guide) bool {
	w := fairWalk{Line: l, Guide: g, tree: t, kind: kind, began: l.clock, cursors: map[share.ID]cow.Key{}, fallen: map[share.ID]cow.Key{}}
	moved := func(parent share.ID, from, to cow.Key) {
		switch cursor, begun := w.cursors[parent]; {
		case !begun:
		case from != cmp.Or(w.fallen[parent], cursor):
			w.missed = w.missed || to.Less(cursor) && !from.Less(cursor)
		case to.Less(cursor) && !t.Get(parent).IsAccount():
			w.fallen[parent] = to
		default:
			w.missed = w.missed || to.Less(cursor)
			delete(w.fallen, parent)
		}
	}
	for !g.Done() {
		sieve := g.Sieve(nil)
		if l.Refresh(t, moved); !w.step(level, &sieve) {
			return !w.missed
		}
	}
	return false
}

// step takes one step for a cohort below a node, if it can.
func (w *fairWalk) step(id share.ID, s *Sieve) bool {
	n := w.nodes.Get(int64(id))
	if n == nil {
		return false
	}
	h, claims := w.tree.Get(id), s.Firm.Tags != 0
	leaf := h.IsAccount()
	if claims && h.Class != 0 {
		s.among(w.tree, n, share.Share(h.Richest.Summary().W), math.MaxUint64)
	}
	if key, fell := w.fallen[id]; fell {
		if e, found := n.next(key, s, w.kind, leaf); found && e.Key == key && w.step(share.ID(e.ID), w.below(n, h, &e, *s)) {
			return true
		}
		delete(w.fallen, id)
	}
	for from := cmp.Or(w.cursors[id], cow.First); ; {
		e, found := w.nodes.Get(int64(id)).next(from, s, w.kind, leaf)
		if !found {
			w.cursors[id] = cow.Key{A: math.MaxInt64}
			break
		}
		var stepped bool
		if w.cursors[id] = e.Key; leaf {
			stepped = w.try(&e, s, w.kind, w.Guide)
		} else {
			stepped = w.step(share.ID(e.ID), w.below(n, h, &e, *s))
		}
		if from = e.Key.Next(); stepped {
			return true
		}
	}
	if n = w.nodes.Get(int64(id)); w.kind == ForClaims && n.newsAt != 0 && n.newsAt <= w.began {
		n = w.touch(nil, id)
		n.newsAt, n.fell, n.exposed, n.risen = 0, false, false, nil
	}
	return false
}

// among sets what the children of a node may come to, given the most that any with some tags could keep after losing a process.
func (s *Sieve) among(t *share.Tree, n *node, top share.Share, tags uint64) {
	if s.top, s.anew, s.rose, s.near = top, 0, 0, 0; s.Anew || len(n.risen) > fewRisen {
		s.anew = top
		return
	} else if n.exposed {
		s.near = top
	}
	for _, id := range n.risen {
		if spare := t.SpareOf(id, tags); spare > 0 && top > 0 {
			if s.rose = max(s.rose, min(top, spare)); !slices.Contains(s.risen, id) {
				s.risen = append(slices.Clip(s.risen), id)
			}
		}
	}
}

// below returns the sieve for a child's own children, which may have whatever the child is due from its siblings.
func (w *fairWalk) below(n *node, h *share.Holder, e *cow.Entry, s Sieve) *Sieve {
	id, tags := share.ID(e.ID), uint64(math.MaxUint64)
	if h.Class == 0 {
		s = w.Sieve(w.tree.Class(id))
		tags = s.Rivals
	}
	if s.Firm.Tags == 0 {
		return &s
	}
	child, fell, top := w.tree.Get(id), w.nodes.Get(int64(id)).fell, share.Share(h.Richest.Summary().W)
	if h.Class == 0 && (fell || s.Anew || e.Tags&uint64(w.kind) != 0) {
		top = w.tree.Spare(h.ID, id, tags)
	}
	if h.Class == 0 && s.Gained.Tags != 0 {
		s.Gained = w.Gained(w.tree.Class(id))
	}
	if s.among(w.tree, n, top, tags); fell {
		s.anew = s.top
	}
	basis := w.tree.Class(child.Class).Basis
	widen := func(bound *cow.Trait, most share.Share, within *cow.Trait) {
		room := basis.At(most, child.Weight)
		room.X, room.Y, room.Z = room.X-child.Use.Memory, room.Y-child.Use.CPU, room.Z-child.Use.GPU
		if room.Narrow(within); most > 0 && room.X > 0 && room.Y >= 0 && room.Z >= 0 {
			bound.Widen(&room)
		}
	}
	widen(&s.Any, s.top, &s.Firm)
	widen(&s.Fresh, s.anew, &s.Firm)
	widen(&s.Near, s.rose, &s.Firm)
	widen(&s.Near, s.near, &s.Gained)
	return &s
}
