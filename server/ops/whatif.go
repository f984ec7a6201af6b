package ops

import (
	"context"
	"net/http"
	"runtime"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/loop"
)

// lane bounds how many what-ifs of one kind run at once, so that the loop always has a core.
type lane chan struct{}

// lanes keeps the quick what-ifs about one job from waiting behind those about the whole cluster.
type lanes struct{ job, cluster lane }

func newLanes() lanes {
	return lanes{job: make(lane, max(1, runtime.GOMAXPROCS(0)/2)), cluster: make(lane, 1)}
}

// longestTurn is how long a what-if waits for its lane.
const longestTurn = 10 * time.Second

// whatIf runs work, off the loop, on the latest snapshot as a pass would leave it now.
func whatIf[T any](ctx context.Context, s *Service, l lane, work func(*nodepool.Cluster, *loop.Snapshot) (T, error)) (none T, _ error) {
	select {
	case l <- struct{}{}:
		defer func() { <-l }()
	case <-ctx.Done():
		return none, ctx.Err()
	case <-time.After(longestTurn):
		return none, Later(http.StatusTooManyRequests, "the server is working out too many explanations and previews: try again in a moment")
	}
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return none, err
	}
	return work(snapshot.Cluster.At(s.loop.Now()), snapshot)
}
