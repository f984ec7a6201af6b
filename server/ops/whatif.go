package ops

import (
	"cmp"
	"context"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
)

const (
	// longestWait is how long a what-if waits for its caller's earlier ones.
	longestWait = 10 * time.Second
	// timeSlice is how long one may keep a core while others wait.
	timeSlice = 5 * time.Millisecond
)

// lane shares a few cores among what-ifs, so that the loop always has one. Each account has at most
// that many under way, and those take turns, so a long one delays another's by its share and no more.
type lane struct {
	cores chan struct{}

	mu       sync.Mutex
	accounts map[string]*account
}

type account struct {
	running chan struct{}
	callers int
}

// lanes keeps the quick what-ifs about one job from waiting behind those about the whole cluster.
type lanes struct{ job, cluster *lane }

func newLanes() lanes {
	newLane := func(cores int) *lane {
		return &lane{cores: make(chan struct{}, cores), accounts: map[string]*account{}}
	}
	return lanes{job: newLane(max(1, runtime.GOMAXPROCS(0)/2)), cluster: newLane(1)}
}

// enter waits until an account may have another what-if under way.
func (l *lane) enter(ctx context.Context, name string) (leave func(), _ error) {
	l.mu.Lock()
	a := l.accounts[name]
	if a == nil {
		a = &account{running: make(chan struct{}, cap(l.cores))}
		l.accounts[name] = a
	}
	a.callers++
	l.mu.Unlock()
	forget := func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if a.callers--; a.callers == 0 {
			delete(l.accounts, name)
		}
	}
	select {
	case a.running <- struct{}{}:
		return func() { <-a.running; forget() }, nil
	case <-ctx.Done():
		forget()
		return nil, ctx.Err()
	case <-time.After(longestWait):
		forget()
		return nil, Later(http.StatusTooManyRequests, "the server is still working on your earlier explanations or previews: try again in a moment")
	}
}

// abandoned unwinds a what-if whose caller has gone. It works on forks, so nothing is left half done.
type abandoned struct{}

// share runs work on one of the lane's cores. Work calls its argument often, which gives others their turn.
func (l *lane) share(ctx context.Context, work func(checkpoint func())) (err error) {
	l.cores <- struct{}{}
	defer func() {
		<-l.cores
		if cause := recover(); cause == (abandoned{}) {
			err = ctx.Err()
		} else if cause != nil {
			panic(cause)
		}
	}()
	calls, since := 0, time.Now()
	work(func() {
		if calls++; calls%64 != 0 || time.Since(since) < timeSlice {
			return
		}
		if ctx.Err() != nil {
			panic(abandoned{})
		}
		<-l.cores // this passes the core to the first who waits, if any
		l.cores <- struct{}{}
		since = time.Now()
	})
	return nil
}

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
