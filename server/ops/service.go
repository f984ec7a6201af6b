// Package ops is every operation that Berth offers, each with its permission check. The REST API,
// the dashboard and the demo all come through here, so they cannot differ in what they allow.
//
// Operations take and return wire types. Reads use the last committed snapshot. A write returns once
// it has been committed with the pass it caused. ProblemOf turns any error into what to tell the caller.
package ops

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/agents"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/server/ops/internal/groups"
	"github.com/berth/berth/store"
)

// Caller is who an operation is done for.
type Caller = auth.Caller

// Options configures a Service.
type Options struct {
	Loop             *loop.Loop
	Store            *store.Store
	Agents           *agents.Hub
	Groups           groups.Lookup // nil asks the system
	PublicURLs       []string      // where agents and people are told to go
	MaxLiveJobs      int           // for each user; 0 means DefaultMaxLiveJobs
	MaxLiveProcesses int           // likewise
	Notifies         bool          // there is a notify command
}

// Service carries out operations.
type Service struct {
	loop   *loop.Loop
	store  *store.Store
	agents *agents.Hub
	quota  quota
	urls   []string
	uses   tokenUses

	directory *groups.Directory
	notifies  bool

	lanes    lanes
	surveyor surveyor
	runs     recentRuns
	// dailyReport lets one report by day be worked out at a time, since each may take much memory.
	dailyReport chan struct{}

	configuring sync.Mutex // edits that overlapped would make each other stale
}

// New returns a Service.
func New(options Options) *Service {
	s := &Service{loop: options.Loop, store: options.Store, agents: options.Agents, directory: groups.New(options.Groups), notifies: options.Notifies}
	s.quota.maxJobs, s.quota.maxProcesses = cmp.Or(options.MaxLiveJobs, DefaultMaxLiveJobs), cmp.Or(options.MaxLiveProcesses, DefaultMaxLiveProcesses)
	s.urls, s.uses.unsaved = options.PublicURLs, map[string]nodepool.Time{}
	s.lanes, s.dailyReport = newLanes(), make(chan struct{}, 1)
	s.loop.Observe(s.quota.observe)
	s.loop.Observe(s.runs.observe)
	return s
}

// Snapshot returns the last committed state, whole and unredacted, to a caller who may see the queue.
func (s *Service) Snapshot(caller Caller) (*loop.Snapshot, error) {
	if err := require(caller, auth.Read, "see the cluster"); err != nil {
		return nil, err
	}
	return s.loop.Snapshot()
}

type idempotencyKey struct{}

// WithIdempotency makes the write that is given this context take effect once for the key.
// The hash stands for the whole request.
func WithIdempotency(ctx context.Context, caller Caller, key string, request [sha256.Size]byte) context.Context {
	return context.WithValue(ctx, idempotencyKey{}, &loop.Idempotency{User: caller.Account(), Key: key, Body: request})
}

// do runs a command under the context's idempotency key, if it has one.
func (s *Service) do(ctx context.Context, caller Caller, command loop.Command) (loop.Result, error) {
	command.Owner = caller.Account()
	command.Idempotency, _ = ctx.Value(idempotencyKey{}).(*loop.Idempotency)
	return s.loop.Do(ctx, command)
}

// decide is do for a command that yields a value, which a repeat gets too. The value is stored with
// the key as JSON, so it must hold no secret.
func decide[T any](ctx context.Context, s *Service, caller Caller, command loop.Command, apply func(*loop.Tx) (T, error)) (T, loop.Result, error) {
	var value, zero T
	keyed := ctx.Value(idempotencyKey{}) != nil
	command.Apply = func(tx *loop.Tx) (err error) {
		if value, err = apply(tx); err == nil && keyed {
			memo, _ := json.Marshal(value) // ids cannot fail to encode
			tx.Remember(memo)
		}
		return err
	}
	result, err := s.do(ctx, caller, command)
	if err != nil {
		return zero, result, err // the loop may still be running Apply
	}
	if result.Replayed {
		err = json.Unmarshal(result.Memo, &value)
	}
	return value, result, err
}

// afresh runs a write that is prepared beside the loop, and again while it is stale.
func afresh[T any](write func() (T, error)) (answer T, err error) {
	for err = loop.ErrStale; errors.Is(err, loop.ErrStale); {
		answer, err = write()
	}
	return answer, err
}

// optionalTime is nil for an unset time.
func optionalTime(t nodepool.Time) *time.Time {
	if t == 0 {
		return nil
	}
	return new(t.UTC())
}

// orEmpty keeps a list from being encoded as null.
func orEmpty[S ~[]E, E any](list S) S {
	if list == nil {
		return S{}
	}
	return list
}
