// Package cow holds the scheduler's copy-on-write containers.
//
// A container is copied by assignment. Each node records the Owner that made it, and a write by any
// other Owner copies the node first, so a copy stays as it was once the writer takes a new Owner.
package cow

import "iter"

// Owner identifies one run of writes. Only its address matters.
type Owner struct{ _ byte }

const (
	bits   = 5
	fanout = 1 << bits
	mask   = fanout - 1
)

// Table maps non-negative ids to pointers. It is a radix tree, fastest when ids are dense.
type Table[T any] struct {
	root  *branch[T]
	shift uint // of the root's digit
	count int
}

// branch uses leaves when its shift is bits, and branches above that.
type branch[T any] struct {
	owner    *Owner
	branches [fanout]*branch[T]
	leaves   [fanout]*leaf[T]
}

type leaf[T any] struct {
	owner *Owner
	owned uint32 // the items that the leaf's owner has set, and so may change in place
	items [fanout]*T
}

// Len returns the number of items.
func (t *Table[T]) Len() int { return t.count }

// Get returns the item, or nil.
func (t *Table[T]) Get(id int64) *T {
	if l := t.leaf(id); l != nil {
		return l.items[id&mask]
	}
	return nil
}

// Edit returns an item that owner may change, and whether that took a shallow copy. Pointers that
// were fetched before may then be stale. The item must exist.
func (t *Table[T]) Edit(owner *Owner, id int64) (item *T, copied bool) {
	l := t.leaf(id)
	if l.owner == owner && l.owned>>(id&mask)&1 != 0 {
		return l.items[id&mask], false
	}
	item = new(*l.items[id&mask])
	t.Set(owner, id, item)
	return item, true
}

func (t *Table[T]) leaf(id int64) *leaf[T] {
	b := t.root
	if uint64(id)>>t.shift >= fanout {
		return nil
	}
	for shift := t.shift; shift > bits && b != nil; shift -= bits {
		b = b.branches[id>>shift&mask]
	}
	if b == nil {
		return nil
	}
	return b.leaves[id>>bits&mask]
}

// Set stores an item, which becomes owner's to change, or removes it if nil.
func (t *Table[T]) Set(owner *Owner, id int64, item *T) {
	t.shift = max(t.shift, bits)
	for id>>t.shift >= fanout {
		if t.root != nil {
			t.root = &branch[T]{owner: owner, branches: [fanout]*branch[T]{t.root}}
		}
		t.shift += bits
	}
	t.root = t.set(owner, t.root, t.shift, id, item)
}

func (t *Table[T]) set(owner *Owner, b *branch[T], shift uint, id int64, item *T) *branch[T] {
	if b == nil {
		b = &branch[T]{owner: owner}
	} else if b.owner != owner {
		b = &branch[T]{owner, b.branches, b.leaves}
	}
	i := id >> shift & mask
	if shift > bits {
		b.branches[i] = t.set(owner, b.branches[i], shift-bits, id, item)
	} else {
		b.leaves[i] = t.setLeaf(owner, b.leaves[i], id, item)
	}
	if item == nil && b.branches == [fanout]*branch[T]{} && b.leaves == [fanout]*leaf[T]{} {
		return nil
	}
	return b
}

func (t *Table[T]) setLeaf(owner *Owner, l *leaf[T], id int64, item *T) *leaf[T] {
	if l == nil {
		l = &leaf[T]{owner: owner}
	} else if l.owner != owner {
		l = &leaf[T]{owner: owner, items: l.items}
	}
	if l.items[id&mask] != nil {
		t.count--
	}
	l.items[id&mask] = item
	l.owned |= 1 << (id & mask)
	if item != nil {
		t.count++
	} else if l.items == [fanout]*T{} {
		return nil
	}
	return l
}

// All yields every item by rising id. The loop may replace or remove the item that it is given.
func (t *Table[T]) All() iter.Seq[*T] { return t.Above(-1) }

// Above yields the items whose ids are greater than id, rising.
func (t *Table[T]) Above(id int64) iter.Seq[*T] {
	return func(yield func(*T) bool) { t.root.walk(t.shift, 0, id, false, yield) }
}

// Below yields the items whose ids are less than id, falling.
func (t *Table[T]) Below(id int64) iter.Seq[*T] {
	return func(yield func(*T) bool) { t.root.walk(t.shift, 0, id, true, yield) }
}

func (b *branch[T]) walk(shift uint, base, bound int64, falling bool, yield func(*T) bool) bool {
	if b == nil {
		return true
	}
	var flip int64
	if falling {
		flip = mask
	}
	for step := range int64(fanout) {
		i := step ^ flip
		first := base + i<<shift
		if falling && first >= bound || !falling && first+1<<shift-1 <= bound {
			continue
		}
		if shift > bits {
			if !b.branches[i].walk(shift-bits, first, bound, falling, yield) {
				return false
			}
			continue
		}
		l := b.leaves[i]
		for step := int64(0); l != nil && step < fanout; step++ {
			id := first + (step ^ flip)
			if item := l.items[id&mask]; item != nil && id != bound && id < bound == falling && !yield(item) {
				return false
			}
		}
	}
	return true
}
