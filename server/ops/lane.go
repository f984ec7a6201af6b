package ops

import (
	"context"
	"net/http"
	"runtime"
	"sync"
	"time"
)

const (
	// longestWait is how long a what-if waits for its caller's earlier ones.
	longestWait = 10 * time.Second
	// timeSlice is how long one may keep a core while others wait.
	timeSlice = 5 * time.Millisecond
)

// Cores bounds how much of one kind of long work runs at once. The runtime would give each piece 10 ms in turn, and a
// write would wait behind them all at every step of its way.
type Cores chan struct{}

// Take waits for a core. Those who wait are served in order.
func (c Cores) Take() { c <- struct{}{} }

// Return gives one back.
func (c Cores) Return() { <-c }

// Use has a core for some work, which must wait for nothing.
func (c Cores) Use(work func()) {
	c.Take()
	defer c.Return()
	work()
}

// lane shares a few cores among what-ifs, so that the loop always has one. Each account has at most
// that many under way, and those take turns, so a long one delays another's by its share and no more.
type lane struct {
	cores Cores

	mu       sync.Mutex
	accounts map[string]*account
}

type account struct {
	running chan struct{}
	callers int
}

// lanes keeps the quick what-ifs about one job from waiting behind those about the whole cluster.
type lanes struct {
	job, cluster      *lane
	intake, answering Cores
}

func newLanes() lanes {
	newLane := func(cores int) *lane {
		return &lane{cores: make(Cores, cores), accounts: map[string]*account{}}
	}
	half := max(1, runtime.GOMAXPROCS(0)/2)
	return lanes{job: newLane(half), cluster: newLane(1), intake: make(Cores, half), answering: make(Cores, half)}
}

// Intake is for reading and checking large requests.
func (s *Service) Intake() Cores { return s.lanes.intake }

// Answering is for making large answers. Nobody may wait for a client while they have one of these.
func (s *Service) Answering() Cores { return s.lanes.answering }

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
	l.cores.Take()
	defer func() {
		l.cores.Return()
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
		l.cores.Return() // this passes the core to the first who waits, if any
		l.cores.Take()
		since = time.Now()
	})
	return nil
}
