package loop

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/store"
)

const (
	// defaultAuthor is who wrote a new installation's configuration.
	defaultAuthor = "berth"
	// firstPassTime lets a term's first pass, which holds up no caller, finish on most clusters.
	firstPassTime = 75 * time.Millisecond
	// mostAlarms is how many turns timers may ask for between two periodic passes.
	mostAlarms = 20
)

// term is one spell of leadership, from taking the lease until losing it.
type term struct {
	*Loop
	cluster *nodepool.Cluster // the working copy
	last    Snapshot          // what the next turn starts from, which may not be stored yet; it has no Cluster before the first
	writer  *writer

	restoredFrom nodepool.Time // see store.State
	sweepDue     bool
	busySince    atomic.Int64 // on the store's clock, while commands or a pass are running; else 0
}

// lead serves until ctx ends or something fails, and then releases the lease. The work is done on another
// goroutine, which is left behind if it is stuck: without the lease it can change nothing.
func (l *Loop) lead(ctx context.Context, lease *store.Lease) error {
	t := &term{Loop: l, last: Snapshot{Lease: lease, queue: newQueue(l.options.QueueSize), keys: newKeys(lease)}}
	writing, stopWriting := context.WithCancel(context.Background())
	t.writer = newWriter(l, lease, t.last.queue, writing.Done())
	defer t.writer.log.close()
	defer l.published.Store(nil)
	defer lease.Release()
	ctx, stop := context.WithCancelCause(ctx)
	var beside sync.WaitGroup
	defer beside.Wait()
	defer stop(nil)
	defer stopWriting()
	for _, write := range []func() error{t.writer.keepSending, t.writer.keepPublishing} {
		beside.Go(func() {
			err := ErrPanic
			l.survive("a commit", func() { err = write() })
			stopWriting()
			stop(err)
		})
	}
	keys := t.last.keys
	beside.Go(func() { keys.serve(ctx) })
	beside.Go(func() { keys.keepFiltering(ctx, l.options.Store.EachReceiptKey) })
	over := make(chan error, 1)
	go func() { over <- t.work(ctx) }()
	for checks := time.Tick(min(time.Second, l.options.StallAfter/4)); ; {
		select {
		case err := <-over:
			if ctx.Err() != nil {
				_ = t.writer.flush() // what has been decided is answered, if it can be
			}
			return err
		case <-checks:
		}
		since := nodepool.Time(t.busySince.Load())
		if since == 0 {
			continue
		}
		if busy := time.Duration(l.Now().Sub(since)); busy > l.options.StallAfter || ctx.Err() != nil && busy > stopPatience {
			stacks := make([]byte, 1<<20)
			l.options.Log.Error().Stringer("for", busy).Bytes("stacks", stacks[:runtime.Stack(stacks, true)]).Msg("the scheduler is making no progress")
			return &stall{over}
		}
	}
}

// stall is the error of a term whose goroutine was left behind.
type stall struct{ over <-chan error }

func (*stall) Error() string { return ErrStalled.Error() }

func (s *stall) persists() bool { return s != nil && len(s.over) == 0 }

// watched runs commands or a pass, which wait for nothing and so must end soon. It reports whether they returned.
func (t *term) watched(what string, work func()) bool {
	t.busySince.Store(int64(t.Now()))
	defer t.busySince.Store(0)
	return t.survive(what, work)
}

func (t *term) work(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()

	var err error
	returned := t.survive("the loop", func() {
		began, lease := time.Now(), t.last.Lease
		if err = t.begin(ctx); err == nil {
			t.options.Log.Info().Int64("epoch", lease.Epoch).Int64("load_ms", time.Since(began).Milliseconds()).Msg("leading")
			background.Go(func() { t.tidy(ctx, lease) })
			err = t.serve(ctx)
		}
	})
	if !returned {
		return ErrPanic
	}
	return err
}

// begin loads the state and publishes its first pass. If that pass panics on something that has
// fallen due, it starts from the time of the last commit instead. Reads then work, and so does a
// command that removes what the scheduler trips over.
func (t *term) begin(ctx context.Context) error {
	for _, rewind := range []bool{false, true} {
		if err := t.load(ctx, rewind); err != nil {
			return err
		}
		tx := t.newTx(0)
		if tx.config.Version == 0 {
			if err := tx.Configure(tx.config.Resolved, defaultAuthor); err != nil {
				return err
			}
		}
		if tx.update.RestoreSettled = t.restoredFrom != 0; tx.update.RestoreSettled {
			for tx.Arriving(0) { // those jobs too may have run since
				if err := tx.Arrive(tx.Fetch, ""); err != nil {
					return err
				}
			}
			tx.Restored(t.restoredFrom)
		}
		if commit := (&Commit{Loaded: true}); t.pass(tx, commit, firstPassTime) {
			t.commit(tx, decided{commit: commit})
			return t.writer.flush()
		}
	}
	return ErrPanic
}

func (t *term) load(ctx context.Context, rewind bool) error {
	state, err := t.last.Lease.Load(ctx)
	if err != nil {
		return err
	}
	version := state.Version
	if state.Config, err = config.FromStored(version.Document); err != nil {
		return fmt.Errorf("reading configuration version %d: %w", version.Version, err)
	}
	t.last.LeadingSince = t.Now()
	now := t.last.LeadingSince
	if rewind {
		now = state.At
	}
	if t.cluster, err = nodepool.Restore(state.Stored, now); err != nil {
		return fmt.Errorf("restoring the cluster: %w", err)
	}
	t.last.Config = &Config{Version: version.Version, At: version.At, Author: version.Author, Resolved: state.Config, stored: state.Config.Document.JSON()}
	t.last.Tokens = newTokens(state.Tokens)
	t.writer.lastEvent, t.last.endings, t.restoredFrom = state.LastEvent, state.Endings, state.RestoredFrom
	t.last.feed = newFeed(state.LastEvent)
	return nil
}

func (t *term) serve(ctx context.Context) error {
	lease, queue := t.last.Lease, t.last.queue
	ticker := time.NewTicker(t.options.Interval)
	defer ticker.Stop()
	alarm := time.NewTimer(t.untilDue())
	defer alarm.Stop()
	var err error
	for err == nil {
		select {
		case <-queue.ready:
			if batch, due := queue.take(); due {
				t.run(batch)
				alarm.Reset(t.untilDue())
			}
		case <-alarm.C:
			queue.owe()
		case <-ticker.C:
			t.sweepDue = true
			queue.owe()
		case <-lease.TokensChanged():
			err = t.reloadTokens(ctx)
		case <-lease.Done():
			err = lease.Err()
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}

// untilDue is how long the loop may go without a turn. Timers that fall due together are then dealt with a few at a
// time, and a what-if, which must first catch up with them, has little to do.
func (t *term) untilDue() time.Duration {
	due := t.cluster.NextDue()
	if due == 0 {
		return math.MaxInt64
	}
	return max(time.Duration(due.Sub(t.Now())), t.options.Interval/mostAlarms)
}

func (t *term) reloadTokens(ctx context.Context) error {
	if err := t.writer.flush(); err != nil {
		return err
	}
	tokens, err := t.options.Store.Tokens(ctx)
	if err != nil {
		return err
	}
	t.last.Tokens = newTokens(tokens)
	t.run(nil)
	return nil
}

// survive reports whether work returned, and logs its panic if it did not.
func (l *Loop) survive(what string, work func()) (returned bool) {
	defer func() {
		if !returned {
			l.options.Log.Error().Str("panic", fmt.Sprint(recover())).Bytes("stack", debug.Stack()).Msg(what + " panicked")
		}
	}()
	work()
	return true
}
