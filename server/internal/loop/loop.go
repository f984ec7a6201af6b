// Package loop is the single writer. It takes the commands that are queued, applies them to the
// cluster, runs a pass, commits commands and decisions together, publishes a snapshot, and only
// then answers. One goroutine decides and another commits, so the next turn can be decided meanwhile.
//
// A command that is refused or panics fails alone. When a commit fails or the lease is lost,
// callers get ErrUnavailable, memory is thrown away, and the loop contends for the lease again;
// whoever gets it loads what the database has.
package loop

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
)

// The errors that the loop itself gives.
var (
	// ErrUnavailable means that this instance is not leading. A command that gets it may have been committed.
	ErrUnavailable = store.ErrUnavailable
	ErrBusy        = errors.New("too many changes are waiting to be committed")
	ErrKeyReused   = errors.New("this idempotency key was used with a different request")
	ErrPanic       = errors.New("the scheduler failed on this request, and nothing was changed")
	// ErrStale refuses a command that was prepared from a snapshot, if what it rests on has changed since. The refusal comes
	// after that change is published, so another try sees it.
	ErrStale   = errors.New("another change came first")
	ErrStalled = errors.New("the scheduler is stuck")
)

const (
	pollEvery  = 200 * time.Millisecond
	maxBackoff = 5 * time.Second
	// stopPatience is how long a stop waits for commands or a pass. Their callers have not been answered.
	stopPatience = 2 * time.Second
)

// Options configures a Loop. Only Store is required.
type Options struct {
	Store        *store.Store
	Log          zerolog.Logger
	AdvertiseURL string        // where standbys forward to while this instance leads
	Interval     time.Duration // between periodic passes; 1s by default
	Retention    time.Duration // for finished jobs, history and output; 0 keeps them for ever
	QueueSize    int           // in commands; 4096 by default
	StallAfter   time.Duration // how long a command or a pass may run before the leader steps down; 60s by default

	applyTime time.Duration // after which a turn leaves its other commands to the next
}

// Loop leads or stands by. It is safe for concurrent use.
type Loop struct {
	options   Options
	published atomic.Pointer[Commit] // nil unless leading
	leaderURL atomic.Value           // string

	mu        sync.Mutex
	observers []func(*Commit)
}

// New returns a Loop that does nothing until Run.
func New(options Options) *Loop {
	options.Interval = cmp.Or(options.Interval, time.Second)
	options.QueueSize = cmp.Or(options.QueueSize, 4096)
	options.StallAfter = cmp.Or(options.StallAfter, time.Minute)
	options.applyTime = cmp.Or(options.applyTime, passTime)
	return &Loop{options: options}
}

// Run stands by, leads when it can, and recovers from failures, until ctx ends. It fails if it gets
// stuck while an earlier term still is, since only a new process would get the processor and memory back.
func (l *Loop) Run(ctx context.Context) error {
	log := l.options.Log
	contender := l.options.Store.Contend(l.options.AdvertiseURL)
	defer contender.Close()
	defer l.leaderURL.Store("")

	var backoff time.Duration
	var complaint string
	var stuck *stall
	for {
		lease, holder, err := contender.Try(ctx)
		l.follow(holder)
		wait := pollEvery
		switch {
		case lease != nil:
			complaint = ""
			began := time.Now()
			err := l.lead(ctx, lease)
			if ctx.Err() != nil {
				return nil
			}
			log.Error().Err(err).Int64("epoch", lease.Epoch).Msg("stopped leading; recovering")
			// One failure is retried at once. A fault that repeats must not spin.
			if time.Since(began) > maxBackoff {
				backoff = 0
			}
			wait, backoff = backoff, min(2*backoff+pollEvery/2, maxBackoff)
			if again, stalled := errors.AsType[*stall](err); stalled && stuck.persists() {
				return ErrStalled
			} else if stalled {
				stuck, wait = again, 5*pollEvery // a standby, if there is one, goes first
			}
		case err != nil && ctx.Err() == nil && err.Error() != complaint:
			complaint = err.Error()
			log.Error().Err(err).Msg("cannot take the lease; retrying")
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return nil
		}
	}
}

func (l *Loop) follow(holder string) {
	if holder == l.options.AdvertiseURL {
		holder = "" // forwarding there would go round in a circle
	}
	if l.leaderURL.Swap(holder) != holder && holder != "" {
		l.options.Log.Info().Str("leader", holder).Msg("standing by")
	}
}

// LeaderURL returns the advertised URL of another instance that holds the lease, or "".
func (l *Loop) LeaderURL() string {
	url, _ := l.leaderURL.Load().(string)
	return url
}

// Snapshot returns the latest committed state, or ErrUnavailable unless this instance leads.
func (l *Loop) Snapshot() (*Snapshot, error) {
	if commit := l.published.Load(); commit != nil && commit.Lease.Valid() {
		return commit.Snapshot, nil
	}
	return nil, ErrUnavailable
}

// Now returns the time on the clock that the cluster uses.
func (l *Loop) Now() nodepool.Time { return l.options.Store.Now() }

// Queued returns how many commands wait for their turn.
func (l *Loop) Queued() int {
	if s := l.published.Load(); s != nil {
		return s.queue.len()
	}
	return 0
}

// Observe has a function called after every pass, once its snapshot is published and before its
// commands are answered. It holds up later commits, so it must be quick and must not call Do. Later
// commands may be being applied meanwhile.
func (l *Loop) Observe(observer func(*Commit)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.observers = append(l.observers, observer)
}

func (l *Loop) publish(commit *Commit) {
	commit.superseded = make(chan struct{})
	if last := l.published.Swap(commit); last != nil {
		defer close(last.superseded)
	}
	l.mu.Lock()
	observers := l.observers
	l.mu.Unlock()
	for _, observe := range observers {
		l.survive("an observer", func() { observe(commit) })
	}
}
