package cow

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// Key orders an Index.
type Key struct{ A, B, C int64 }

// First is before every key in use.
var First = Key{math.MinInt64, 0, 0}

// Less reports whether k comes before other.
func (k Key) Less(other Key) bool {
	if k.A != other.A {
		return k.A < other.A
	}
	if k.B != other.B {
		return k.B < other.B
	}
	return k.C < other.C
}

// Next returns the key just after k.
func (k Key) Next() Key { return Key{k.A, k.B, k.C + 1} }

// Compare is Less in the form that sorting takes.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.A, other.A), cmp.Compare(k.B, other.B), cmp.Compare(k.C, other.C))
}

// Trait is what a search can filter on. To find entries that are small enough, negate the amounts.
type Trait struct {
	X, Y, Z, V int64
	W          int64 // summarised like the others, but only Filter can look at it
	Tags       uint64
}

// Any is met by every entry that has a tag.
var Any = Trait{X: math.MinInt64, Y: math.MinInt64, Z: math.MinInt64, V: math.MinInt64, Tags: math.MaxUint64}

// Meets reports whether t has at least want's amounts and one of its tags.
func (t *Trait) Meets(want *Trait) bool {
	return t.X >= want.X && t.Y >= want.Y && t.Z >= want.Z && t.V >= want.V && t.Tags&want.Tags != 0
}

// Widen raises t so that it meets whatever other meets.
func (t *Trait) Widen(other *Trait) {
	t.X, t.Y, t.Z, t.V = max(t.X, other.X), max(t.Y, other.Y), max(t.Z, other.Z), max(t.V, other.V)
	t.W, t.Tags = max(t.W, other.W), t.Tags|other.Tags
}

// Narrow lowers t so that it meets nothing that other does not.
func (t *Trait) Narrow(other *Trait) {
	t.X, t.Y, t.Z, t.V, t.Tags = min(t.X, other.X), min(t.Y, other.Y), min(t.Z, other.Z), min(t.V, other.V), t.Tags&other.Tags
}

// Flip turns a need into the trait by which room finds it, and room into the search for such needs.
func (t Trait) Flip() Trait { return Trait{X: -t.X, Y: -t.Y, Z: -t.Z, V: -t.V, Tags: t.Tags} }

// Member is an entry of an index that is only a sorted set.
func Member(key Key, id int64) Entry { return Entry{Key: key, Trait: Trait{Tags: 1}, ID: id} }

// Entry is one item of an Index.
type Entry struct {
	Key Key
	Trait
	ID int64
}

// Index is an ordered set whose inner nodes summarise the traits below them, so that a search skips
// whole subtrees that have no match. It is a B+ tree that frees a node only when it is empty.
type Index struct {
	root *node
}

const nodeSize = 24

// node is a leaf if kids is nil. Otherwise entries[i] has the summary of kids[i] and a key that is
// not above any of its keys (except at i = 0, where the key is never consulted).
type node struct {
	owner   *Owner
	entries []Entry
	kids    []*node
}

// Empty reports whether the index has no entry.
func (x Index) Empty() bool { return x.root == nil }

// Summary returns a trait that meets whatever any entry meets. It has no tags if the index is empty.
func (x Index) Summary() Trait {
	if x.root == nil {
		return Trait{}
	}
	return x.root.summary()
}

func (n *node) summary() Trait {
	sum := n.entries[0].Trait
	for i := 1; i < len(n.entries); i++ {
		sum.Widen(&n.entries[i].Trait)
	}
	return sum
}

func (n *node) ownedBy(owner *Owner) *node {
	if n.owner == owner {
		return n
	}
	entries := append(make([]Entry, 0, len(n.entries)+1), n.entries...)
	return &node{owner, entries, slices.Clone(n.kids)}
}

// after returns the position of the first entry from start on whose key is greater.
// A scan beats a bisection here, since its loads do not wait for one another.
func (n *node) after(start int, key Key) int {
	i := len(n.entries)
	if i > start+1 && key.Less(n.entries[start+1].Key) {
		i = start + 1 // entries mostly leave from the front
	}
	for i > start && key.Less(n.entries[i-1].Key) {
		i--
	}
	return i
}

// Insert adds an entry, whose key must not be present.
func (x *Index) Insert(owner *Owner, e Entry) {
	if x.root == nil {
		x.root = &node{owner: owner}
	}
	x.root = x.root.ownedBy(owner)
	if right := x.root.insert(owner, &e); right != nil {
		left := x.root
		x.root = &node{owner, []Entry{left.heading(), right.heading()}, []*node{left, right}}
	}
}

func (n *node) heading() Entry { return Entry{Key: n.entries[0].Key, Trait: n.summary()} }

// insert returns the node's upper part if it had to split.
func (n *node) insert(owner *Owner, e *Entry) *node {
	var at int
	if n.kids == nil {
		at = n.after(0, e.Key)
		n.entries = slices.Insert(n.entries, at, *e)
	} else {
		at = n.after(1, e.Key)
		kid := n.kids[at-1].ownedBy(owner)
		n.kids[at-1] = kid
		right := kid.insert(owner, e)
		if right == nil {
			n.entries[at-1].Widen(&e.Trait)
			return nil
		}
		n.entries[at-1].Trait = kid.summary()
		n.entries, n.kids = slices.Insert(n.entries, at, right.heading()), slices.Insert(n.kids, at, right)
	}
	if len(n.entries) < nodeSize {
		return nil
	}
	cut := nodeSize / 2
	if at == nodeSize-1 {
		cut = nodeSize * 3 / 4 // keys that arrive in order would leave every node half empty
	}
	right := &node{owner: owner, entries: append(make([]Entry, 0, nodeSize), n.entries[cut:]...)}
	n.entries = n.entries[:cut]
	if n.kids != nil {
		right.kids = slices.Clone(n.kids[cut:])
		n.kids = slices.Delete(n.kids, cut, len(n.kids))
	}
	return right
}

// Put adds an entry, or replaces the one with its key.
func (x *Index) Put(owner *Owner, e Entry) { x.Move(owner, e.Key, e) }

// Move replaces the entry with the old key, if there is one, by e.
func (x *Index) Move(owner *Owner, old Key, e Entry) {
	if old == e.Key {
		if found, _ := x.amend(owner, old, func(Entry) Entry { return e }); found {
			return
		}
	}
	x.Delete(owner, old)
	x.Insert(owner, e)
}

// Retag clears some tags of the entry with a key, and sets others. It reports whether that is a change.
func (x *Index) Retag(owner *Owner, key Key, drop, add uint64) bool {
	_, changed := x.amend(owner, key, func(e Entry) Entry {
		e.Tags = e.Tags&^drop | add
		return e
	})
	return changed
}

// amend changes the entry with a key, but not that key. It copies nothing if the entry stays the same.
func (x *Index) amend(owner *Owner, key Key, change func(Entry) Entry) (found, changed bool) {
	if x.root == nil {
		return false, false
	}
	root, found := x.root.amend(owner, key, change)
	x.root = cmp.Or(root, x.root)
	return found, root != nil
}

// amend returns the node's replacement, or nil if nothing has changed.
func (n *node) amend(owner *Owner, key Key, change func(Entry) Entry) (_ *node, found bool) {
	if n.kids == nil {
		i := n.after(0, key) - 1
		if i < 0 || n.entries[i].Key != key {
			return nil, false
		}
		e := change(n.entries[i])
		if e == n.entries[i] {
			return nil, true
		}
		n = n.ownedBy(owner)
		n.entries[i] = e
		return n, true
	}
	i := n.after(1, key) - 1
	kid, found := n.kids[i].amend(owner, key, change)
	if kid == nil {
		return nil, found
	}
	n = n.ownedBy(owner)
	n.kids[i], n.entries[i].Trait = kid, kid.summary()
	return n, true
}

// Delete removes the entry with this key, if there is one.
func (x *Index) Delete(owner *Owner, key Key) {
	if x.root == nil {
		return
	}
	x.root = x.root.ownedBy(owner)
	x.root.delete(owner, key)
	for len(x.root.kids) == 1 {
		x.root = x.root.kids[0]
	}
	if len(x.root.entries) == 0 {
		x.root = nil
	}
}

// delete reports whether the node's summary may have changed.
func (n *node) delete(owner *Owner, key Key) bool {
	if n.kids == nil {
		i := n.after(0, key) - 1
		if i < 0 || n.entries[i].Key != key {
			return false
		}
		n.entries = append(n.entries[:i], n.entries[i+1:]...)
		return true
	}
	i := n.after(1, key) - 1
	kid := n.kids[i].ownedBy(owner)
	n.kids[i] = kid
	if !kid.delete(owner, key) {
		return false
	}
	if len(kid.entries) == 0 {
		n.entries, n.kids = slices.Delete(n.entries, i, i+1), slices.Delete(n.kids, i, i+1)
		return true
	}
	sum := kid.entries[0].Trait
	for j := 1; j < len(kid.entries) && sum != n.entries[i].Trait; j++ { // it cannot have risen
		sum.Widen(&kid.entries[j].Trait)
	}
	changed := sum != n.entries[i].Trait
	n.entries[i].Trait = sum
	return changed
}

// Search yields, in order, the entries at or after from that meet want. The loop must not write to the index.
func (x Index) Search(from Key, want Trait) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		if x.root != nil {
			x.root.search(from, &want, nil, yield)
		}
	}
}

// Filter is Search with a further test, which must pass every summary of a trait that it passes.
func (x Index) Filter(from Key, want Trait, passes func(*Trait) bool) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		if x.root != nil {
			x.root.search(from, &want, passes, yield)
		}
	}
}

// All yields every entry that has a tag, in order.
func (x Index) All() iter.Seq[*Entry] { return x.Search(First, Any) }

// Find returns the first entry that Search would yield, or nil. It is valid until the next write.
func (x Index) Find(from Key, want Trait) *Entry {
	for e := range x.Search(from, want) {
		return e
	}
	return nil
}

func (n *node) search(from Key, want *Trait, passes func(*Trait) bool, yield func(*Entry) bool) bool {
	start := 0
	if from != First {
		start = n.after(1, from) - 1
		if n.kids == nil && n.entries[start].Key.Less(from) {
			start++
		}
	}
	for i := start; i < len(n.entries); i++ {
		if e := &n.entries[i]; e.Meets(want) && (passes == nil || passes(&e.Trait)) {
			if n.kids == nil && !yield(e) || n.kids != nil && !n.kids[i].search(from, want, passes, yield) {
				return false
			}
		}
		from = First
	}
	return true
}

// Equal reports whether two indexes have the same entries.
func (x Index) Equal(other Index) bool {
	return slices.EqualFunc(slices.Collect(x.All()), slices.Collect(other.All()), func(a, b *Entry) bool { return *a == *b })
}
