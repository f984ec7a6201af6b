package loop

import (
	"context"
	"time"
)

// keyFilter has a bit for each idempotency key that may have a receipt, so that a new key need not be looked up.
// With two million receipts, one new key in nine still is.
type keyFilter [1 << 18]uint64

func (f *keyFilter) has(brief uint32) bool { return f[brief>>14]>>(brief%64)&1 != 0 }

// add does nothing to nil.
func (f *keyFilter) add(brief uint32) {
	if f != nil {
		f[brief>>14] |= 1 << (brief % 64)
	}
}

// refilterEvery is how often the filter is made again, without the receipts that have expired.
const refilterEvery = time.Hour

// keepFiltering returns when ctx ends. After a failure, the filter is only less help.
func (k *keys) keepFiltering(ctx context.Context, eachKey func(context.Context, func(uint32)) error) {
	for ctx.Err() == nil {
		k.refilter(ctx, eachKey)
		select {
		case <-time.After(refilterEvery):
		case <-ctx.Done():
		}
	}
}

// refilter misses no key: each has a receipt before the reading begins, or is taken then or later.
func (k *keys) refilter(ctx context.Context, eachKey func(context.Context, func(uint32)) error) {
	next := new(keyFilter)
	k.mu.Lock()
	for key := range k.taken {
		next.add(key.Brief())
	}
	k.nextFilter = next
	k.mu.Unlock()

	err := eachKey(ctx, func(brief uint32) {
		k.mu.Lock()
		defer k.mu.Unlock()
		next.add(brief)
	})

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.nextFilter = nil; err == nil {
		k.filter = next
	}
}
