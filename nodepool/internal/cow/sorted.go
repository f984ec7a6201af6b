package cow

import (
	"iter"
	"math"
	"slices"
)

// Sorted is an ordered map with integer keys. It is one pointer, and small while it holds little.
type Sorted[V comparable] struct{ root *page[V] }

const pageSize = 32

// page is a leaf if kids is nil. Otherwise items[i].key is not above any key of kids[i], for i > 0.
type page[V comparable] struct {
	owner *Owner
	count int // of the items in all its leaves
	items []item[V]
	kids  []*page[V]
}

type item[V comparable] struct {
	key   int64
	value V
}

// Len returns the number of pairs.
func (s Sorted[V]) Len() int {
	if s.root == nil {
		return 0
	}
	return s.root.count
}

// floor returns the position of the last item whose key is not above key, or -1 in a leaf that has none.
func (p *page[V]) floor(key int64) int {
	i := len(p.items) - 1
	for i >= 0 && p.items[i].key > key {
		i--
	}
	if p.kids != nil {
		return max(i, 0)
	}
	return i
}

// Get returns the value for a key, or the zero value.
func (s Sorted[V]) Get(key int64) (value V) {
	for p := s.root; p != nil; {
		if i := p.floor(key); p.kids != nil {
			p = p.kids[i]
		} else if i >= 0 && p.items[i].key == key {
			return p.items[i].value
		} else {
			break
		}
	}
	return value
}

func (p *page[V]) ownedBy(owner *Owner) *page[V] {
	if p.owner == owner {
		return p
	}
	return &page[V]{owner, p.count, slices.Clone(p.items), slices.Clone(p.kids)}
}

// Set stores a value.
func (s *Sorted[V]) Set(owner *Owner, key int64, value V) {
	if s.root == nil {
		one := &struct {
			page[V]
			first [1]item[V]
		}{page[V]{owner: owner, count: 1}, [1]item[V]{{key, value}}}
		one.items, s.root = one.first[:], &one.page
		return
	}
	left := s.root.ownedBy(owner)
	s.root = left
	if right := left.set(owner, item[V]{key, value}); right != nil {
		s.root = &page[V]{owner, left.count + right.count, []item[V]{{key: math.MinInt64}, {key: right.items[0].key}}, []*page[V]{left, right}}
	}
}

// set returns the page's upper part if it had to split.
func (p *page[V]) set(owner *Owner, it item[V]) *page[V] {
	i := p.floor(it.key)
	switch {
	case p.kids != nil:
		kid := p.kids[i].ownedBy(owner)
		p.kids[i], p.count = kid, p.count-kid.count
		right := kid.set(owner, it)
		if p.count += kid.count; right != nil {
			p.items, p.kids = slices.Insert(p.items, i+1, item[V]{key: right.items[0].key}), slices.Insert(p.kids, i+1, right)
			p.count += right.count
		}
	case i >= 0 && p.items[i].key == it.key:
		p.items[i] = it
	default:
		p.items, p.count = slices.Insert(p.items, i+1, it), p.count+1
	}
	if len(p.items) < pageSize {
		return nil
	}
	const cut = pageSize * 3 / 4 // keys mostly arrive in order
	right := &page[V]{owner: owner, count: pageSize - cut, items: append(make([]item[V], 0, pageSize), p.items[cut:]...)}
	if p.items = slices.Delete(p.items, cut, pageSize); p.kids != nil {
		right.count, right.kids = 0, slices.Clone(p.kids[cut:])
		p.kids = slices.Delete(p.kids, cut, pageSize)
		for _, kid := range right.kids {
			right.count += kid.count
		}
	}
	p.count -= right.count
	return right
}

// Delete removes a key, if it is there.
func (s *Sorted[V]) Delete(owner *Owner, key int64) {
	if s.root != nil {
		s.root = s.root.delete(owner, key)
	}
}

// delete returns what takes the page's place; nil if it is left empty.
func (p *page[V]) delete(owner *Owner, key int64) *page[V] {
	i := p.floor(key)
	if p.kids == nil && (i < 0 || p.items[i].key != key) {
		return p
	} else if p.kids == nil && p.count == 1 {
		return nil
	}
	if p = p.ownedBy(owner); p.kids == nil {
		p.items, p.count = slices.Delete(p.items, i, i+1), p.count-1
		return p
	}
	p.count -= p.kids[i].count
	if p.kids[i] = p.kids[i].delete(owner, key); p.kids[i] != nil {
		p.count += p.kids[i].count
	} else if p.items, p.kids = slices.Delete(p.items, i, i+1), slices.Delete(p.kids, i, i+1); len(p.kids) == 1 {
		return p.kids[0]
	}
	return p
}

// All yields every pair by rising key. No loop may write to the map.
func (s Sorted[V]) All() iter.Seq2[int64, V] { return s.From(math.MinInt64) }

// From yields the pairs at or after a key, rising.
func (s Sorted[V]) From(key int64) iter.Seq2[int64, V] {
	return func(yield func(int64, V) bool) { s.root.walk(key, 1, yield) }
}

// DownFrom yields the pairs at or before a key, falling.
func (s Sorted[V]) DownFrom(key int64) iter.Seq2[int64, V] {
	return func(yield func(int64, V) bool) { s.root.walk(key, -1, yield) }
}

func (p *page[V]) walk(from int64, step int, yield func(int64, V) bool) bool {
	if p == nil {
		return true
	}
	i := p.floor(from)
	if p.kids == nil && step > 0 && (i < 0 || p.items[i].key < from) {
		i++
	}
	for ; i >= 0 && i < len(p.items); i += step {
		if p.kids == nil && !yield(p.items[i].key, p.items[i].value) || p.kids != nil && !p.kids[i].walk(from, step, yield) {
			return false
		}
	}
	return true
}

// Since yields each pair of values that differ between an earlier map and this one, by rising key, with
// the zero value for none. It passes over the pages that the two share.
func (s Sorted[V]) Since(earlier Sorted[V]) iter.Seq2[V, V] {
	return func(yield func(V, V) bool) {
		if s == earlier {
			return
		}
		var was, is unread[V]
		was.open(earlier.root)
		is.open(s.root)
		for {
			var before, after V
			switch old, fresh := was.page(), is.page(); {
			case old != nil && old == fresh:
				was.pass()
				is.pass()
			case old != nil && (fresh == nil || old.count >= fresh.count):
				was.open(was.pass())
			case fresh != nil:
				is.open(is.pass())
			case len(was.items)+len(is.items) == 0:
				return
			case len(is.items) == 0 || len(was.items) > 0 && was.items[0].key < is.items[0].key:
				before = was.shift()
			case len(was.items) == 0 || is.items[0].key < was.items[0].key:
				after = is.shift()
			default:
				before, after = was.shift(), is.shift()
			}
			if before != after && !yield(before, after) {
				return
			}
		}
	}
}

// unread is the rest of a map: some items, and then the pages that are left at each depth, from the deepest.
type unread[V comparable] struct {
	items []item[V]
	pages [mostDepth][]*page[V]
	depth int
}

// mostDepth is never reached: a page splits only once it has gained a quarter of pageSize, so that would take 8^21 insertions.
const mostDepth = 22

// page returns the one that comes next, or nil if an item or nothing does.
func (u *unread[V]) page() *page[V] {
	if len(u.items) > 0 || u.depth == 0 {
		return nil
	}
	return u.pages[u.depth-1][0]
}

func (u *unread[V]) pass() *page[V] {
	left := &u.pages[u.depth-1]
	p := (*left)[0]
	if *left = (*left)[1:]; len(*left) == 0 {
		u.depth--
	}
	return p
}

func (u *unread[V]) open(p *page[V]) {
	if p != nil && p.kids == nil {
		u.items = p.items
	} else if p != nil {
		u.pages[u.depth] = p.kids
		u.depth++
	}
}

func (u *unread[V]) shift() V {
	value := u.items[0].value
	u.items = u.items[1:]
	return value
}
