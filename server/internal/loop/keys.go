package loop

import (
	"context"
	"sync"

	"github.com/berth/berth/store"
)

// keys looks up idempotency keys beside the loop, which so never waits for a read. Only one request at a time has a
// key, until it has been answered, so no receipt for it can be on its way to the database.
type keys struct {
	lease   *store.Lease
	lookups chan *lookup

	mu                 sync.Mutex
	taken              map[store.Hash]*request
	filter, nextFilter *keyFilter // nil until one has been made; nil unless one is being made
}

type lookup struct {
	key   store.Hash
	found chan *store.Receipt // nil for none
}

func newKeys(lease *store.Lease) *keys {
	return &keys{lease: lease, lookups: make(chan *lookup, 1024), taken: map[store.Hash]*request{}}
}

func (i *Idempotency) key() store.Hash { return store.ReceiptKey(i.User, i.Key) }

// take waits until a request has its key to itself, and returns the key's receipt if there is one.
func (k *keys) take(ctx context.Context, r *request) (*store.Receipt, error) {
	ask := &lookup{r.Idempotency.key(), make(chan *store.Receipt, 1)}
	var earlier <-chan struct{}
	for lookups := (chan *lookup)(nil); ; {
		if r.freeKey == nil {
			var unused bool
			if earlier, unused = k.claim(ask.key, r); unused {
				return nil, nil
			} else if earlier == nil {
				lookups = k.lookups
			}
		}
		select {
		case <-earlier:
		case lookups <- ask:
			lookups = nil
		case receipt := <-ask.found:
			return receipt, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-k.lease.Done():
			return nil, ErrUnavailable
		}
	}
}

// claim gives a key to a request, and says if it is sure to have no receipt; or returns what is closed when its holder has finished.
func (k *keys) claim(key store.Hash, r *request) (earlier <-chan struct{}, unused bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if holder := k.taken[key]; holder != nil {
		return holder.done, false
	}
	k.taken[key], r.freeKey = r, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.taken, key)
	}
	unused = k.filter != nil && !k.filter.has(key.Brief())
	k.filter.add(key.Brief())
	k.nextFilter.add(key.Brief())
	return nil, unused
}

// serve answers all the lookups that wait with one query, until ctx or the lease ends.
func (k *keys) serve(ctx context.Context) {
	for {
		var asks []*lookup
		select {
		case ask := <-k.lookups:
			asks = append(asks, ask)
		case <-ctx.Done():
			return
		}
		for range len(k.lookups) {
			asks = append(asks, <-k.lookups)
		}
		wanted := make([]store.Hash, len(asks))
		for i, ask := range asks {
			wanted[i] = ask.key
		}
		receipts, err := k.lease.Recall(wanted)
		if err != nil {
			return // that has ended the lease
		}
		for _, ask := range asks {
			if receipt, ok := receipts[ask.key]; ok {
				ask.found <- &receipt
			}
			close(ask.found)
		}
	}
}

// replay answers a request that is not to be run: from its receipt, or with the error of looking for that.
func (l *Loop) replay(r *request, receipt *store.Receipt, err error) (Result, error) {
	if r.finish(); err != nil {
		return Result{}, err
	} else if receipt.Body != r.Idempotency.Body {
		return Result{}, ErrKeyReused
	}
	s, err := l.Snapshot()
	return Result{Commit: &Commit{Snapshot: s}, Replayed: true, Memo: receipt.Memo}, err
}
