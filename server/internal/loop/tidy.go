package loop

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
)

// tidy does the database's housekeeping beside the loop. What fails is tried again next time.
func (l *Loop) tidy(ctx context.Context, lease *store.Lease) {
	const (
		sumEvery    = 2 * time.Second // a report reads all of the journal since
		firstAfter  = 10 * time.Second
		expireEvery = time.Minute
		pruneEvery  = 10 * time.Minute
	)
	var chores sync.WaitGroup
	defer chores.Wait()
	every := func(period time.Duration, name string, chore func(context.Context) error) {
		chores.Go(func() {
			// The first run comes early, so that a server that is often restarted still tidies.
			for wait := min(period, firstAfter); ; wait = period {
				select {
				case <-time.After(wait):
				case <-ctx.Done():
					return
				}
				l.survive(name, func() {
					if err := chore(ctx); err != nil && !errors.Is(err, context.Canceled) {
						l.options.Log.Warn().Err(err).Msg(name + " failed")
					}
				})
			}
		})
	}
	every(sumEvery, "summing usage", lease.SumUsage)
	every(expireEvery, "expiring keys and sessions", lease.Expire)
	if keep := l.options.Retention; keep > 0 {
		every(min(max(keep/4, time.Second), pruneEvery), "applying retention", func(ctx context.Context) error {
			return lease.Prune(ctx, l.Now()-nodepool.Time(keep.Microseconds()))
		})
	}
}
