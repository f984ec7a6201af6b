package cow

import (
	"iter"

	"github.com/tidwall/btree"
)

// Map is an ordered map with string keys.
type Map[V any] struct {
	owner *Owner
	tree  btree.Map[string, V]
}

// Get returns the value for a key.
func (m *Map[V]) Get(key string) (V, bool) { return m.tree.Get(key) }

// Set stores a value.
func (m *Map[V]) Set(owner *Owner, key string, value V) { m.own(owner).Set(key, value) }

// Delete removes a key.
func (m *Map[V]) Delete(owner *Owner, key string) { m.own(owner).Delete(key) }

// From yields the pairs at or after a key, in order.
func (m *Map[V]) From(key string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) { m.tree.Ascend(key, yield) }
}

func (m *Map[V]) own(owner *Owner) *btree.Map[string, V] {
	if m.owner != owner {
		m.owner, m.tree = owner, *m.tree.Copy()
	}
	return &m.tree
}
