package cow

import "hash/maphash"

// Hash is an unordered map with string keys. It cannot be iterated, so its seed shows in nothing.
type Hash[V any] struct {
	buckets Table[pair[V]]
}

// pair is a link in a bucket's list. It is immutable.
type pair[V any] struct {
	key   string
	value V
	next  *pair[V]
}

// bucketCount keeps lists short up to about a million keys. Empty buckets cost nothing.
const bucketCount = 1 << 18

var seed = maphash.MakeSeed()

func bucket(key string) int64 { return int64(maphash.String(seed, key) % bucketCount) }

// Get returns the value for a key.
func (h *Hash[V]) Get(key string) (value V, found bool) {
	for p := h.buckets.Get(bucket(key)); p != nil; p = p.next {
		if p.key == key {
			return p.value, true
		}
	}
	return value, false
}

// Set stores a value.
func (h *Hash[V]) Set(owner *Owner, key string, value V) {
	b := bucket(key)
	h.buckets.Set(owner, b, &pair[V]{key, value, h.buckets.Get(b).without(key)})
}

// Delete removes a key.
func (h *Hash[V]) Delete(owner *Owner, key string) {
	b := bucket(key)
	h.buckets.Set(owner, b, h.buckets.Get(b).without(key))
}

func (p *pair[V]) without(key string) *pair[V] {
	switch {
	case p == nil:
		return nil
	case p.key == key:
		return p.next
	}
	if rest := p.next.without(key); rest != p.next {
		return &pair[V]{p.key, p.value, rest}
	}
	return p
}
