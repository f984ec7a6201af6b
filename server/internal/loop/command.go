package loop

import (
	"context"

	"github.com/berth/berth/store"
)

// Command is a change to make.
type Command struct {
	// Apply runs on the goroutine that decides, on a state that may be ahead of the latest Snapshot.
	// If it returns an error it must have changed nothing.
	// It runs again if another command panics, so it should assign its results, not add to them.
	Apply func(tx *Tx) error
	// Weight is how many jobs or machines it touches. It bounds batches and the queue.
	Weight int
	// Owner is the account that asks, or "" for the server itself. When commands must wait, owners take turns.
	Owner string
	// Urgent commands free resources. The queue keeps room for them.
	Urgent bool
	// Cause names an admin's change, such as "node7 drained by ann". The command gets a pass of
	// its own, and histories give this as the cause of what that pass decides.
	Cause       string
	Idempotency *Idempotency
}

// Idempotency makes a command take effect once however often it is sent. A refusal is not remembered.
type Idempotency struct {
	User, Key string
	Body      store.Hash
}

// Result is the commit that a command was part of.
type Result struct {
	*Commit
	Replayed bool   // the command had taken effect before, so Apply was not run
	Memo     []byte // what Apply gave to Tx.Remember when it did run
}

// request is a command on its way through the loop, which owns it until done is closed.
type request struct {
	Command
	abandoned <-chan struct{}
	freeKey   func() // set once it has taken its idempotency key
	slice     bool   // of large work: nobody waits for its answer
	round     int    // see queue.share
	result    Result
	err       error
	done      chan struct{}
}

// Do returns once the command and the pass that follows it are durable. Its error is the one that
// Apply gave, one of this package's, or the context's. After ErrUnavailable or the context's
// error the command may still take effect, and Apply may still be running.
func (l *Loop) Do(ctx context.Context, command Command) (Result, error) {
	s, err := l.Snapshot()
	if err != nil {
		return Result{}, err
	}
	r := &request{Command: command, abandoned: ctx.Done(), done: make(chan struct{})}
	r.Weight = min(max(r.Weight, 1), heaviest)
	if r.Idempotency != nil {
		receipt, err := s.keys.take(ctx, r)
		if err != nil || receipt != nil {
			return l.replay(r, receipt, err)
		}
	}
	if !s.queue.push(r) {
		r.fail(ErrBusy)
	}
	select {
	case <-r.done:
	case <-ctx.Done():
		return Result{}, ctx.Err()
	case <-s.Lease.Done():
		if !closed(r.done) {
			return Result{}, ErrUnavailable
		}
	}
	if r.err != nil {
		return Result{}, r.err
	}
	return r.result, nil
}

// Await follows a command whose work goes on in later turns. It returns a commit, from that command's on, that is
// done; or with an error, the last that it saw.
func (l *Loop) Await(ctx context.Context, commit *Commit, done func(*Snapshot) bool) (*Commit, error) {
	for !done(commit.Snapshot) {
		latest := l.published.Load()
		for ; latest != nil && latest.Snapshot == commit.Snapshot; latest = l.published.Load() {
			select {
			case <-latest.superseded:
			case <-latest.Lease.Done():
				return commit, ErrUnavailable
			case <-ctx.Done():
				return commit, ctx.Err()
			}
		}
		if latest == nil {
			return commit, ErrUnavailable
		}
		commit = latest
	}
	return commit, nil
}

// finish hands a request back to its caller.
func (r *request) finish() {
	if r.freeKey != nil {
		r.freeKey()
	}
	close(r.done)
}

func (r *request) fail(err error) {
	r.err = err
	r.finish()
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
