package ops

import (
	"cmp"
	"context"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
)

// whatIf runs work, off the loop, on the latest snapshot as a pass would leave it now.
func whatIf[T any](ctx context.Context, s *Service, caller Caller, l *lane, work func(*nodepool.Cluster, *loop.Snapshot) (T, error)) (answer T, err error) {
	leave, err := l.enter(ctx, caller.Account())
	if err != nil {
		return answer, err
	}
	defer leave()
	gone := l.share(ctx, func(checkpoint func()) {
		var snapshot *loop.Snapshot
		if snapshot, err = s.loop.Snapshot(); err == nil {
			answer, err = work(snapshot.Cluster.Interruptible(checkpoint).At(s.loop.Now()), snapshot)
		}
	})
	return answer, cmp.Or(gone, err)
}
