package loop

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/store"
)

// defaultAuthor is who wrote a new installation's configuration.
const defaultAuthor = "berth"

// term is one spell of leadership, from taking the lease until losing it.
type term struct {
	*Loop
	cluster *nodepool.Cluster // the working copy
	last    Snapshot          // what the next turn starts from; it has no Cluster before the first
	log     *decisionLog
}

// lead serves until ctx ends or something fails, and then releases the lease.
func (l *Loop) lead(ctx context.Context, lease *store.Lease) error {
	defer lease.Release()
	t := &term{Loop: l, last: Snapshot{
		Lease:      lease,
		superseded: make(chan struct{}),
		queue:      newQueue(l.options.QueueSize),
	}}
	t.log = newDecisionLog(l.options.Log)
	defer t.log.close()
	defer func() {
		l.published.Store(nil)
		close(t.last.superseded)
	}()

	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()

	err := ErrPanic
	l.survive("the loop", func() {
		began := time.Now()
		if err = t.begin(ctx); err != nil {
			return
		}
		l.options.Log.Info().Int64("epoch", lease.Epoch).Dur("load_ms", time.Since(began)).Msg("leading")
		background.Go(func() { l.tidy(ctx, lease) })
		err = ErrPanic
		err = t.serve(ctx)
	})
	return err
}

// begin loads the state and publishes its first pass.
func (t *term) begin(ctx context.Context) error {
	if err := t.load(ctx); err != nil {
		return err
	}
	tx := t.newTx(t.Now())
	if tx.config.Version == 0 {
		if _, err := tx.Configure(tx.config.Resolved, defaultAuthor); err != nil {
			return err
		}
	}
	commit := &Commit{Loaded: true}
	if !t.pass(tx, commit) {
		// Serve what is stored, so that an admin can cancel the job that the scheduler trips over.
		if err := t.load(ctx); err != nil {
			return err
		}
		tx = t.newTx(t.Now())
		tx.Cluster, tx.update.Changes = t.cluster.Commit()
	}
	return t.commit(tx, commit)
}

func (t *term) load(ctx context.Context) error {
	state, err := t.last.Lease.Load(ctx)
	if err != nil {
		return err
	}
	version, document := state.Version, config.Default()
	if version.Version > 0 {
		document = config.Document{}
		err = json.Unmarshal(version.Document, &document)
	}
	if err == nil {
		state.Config, err = config.Resolve(document)
	}
	if err != nil {
		return fmt.Errorf("reading configuration version %d: %w", version.Version, err)
	}
	t.last.LeadingSince = t.Now()
	if t.cluster, err = nodepool.Restore(state.Stored, t.last.LeadingSince); err != nil {
		return fmt.Errorf("restoring the cluster: %w", err)
	}
	t.last.Config = &Config{Version: version.Version, At: version.At, Author: version.Author, Resolved: state.Config}
	t.last.Tokens = newTokens(state.Tokens)
	t.last.LastEvent = state.LastEvent
	t.last.feed = newFeed(state.LastEvent)
	return nil
}

func (t *term) serve(ctx context.Context) error {
	lease, queue := t.last.Lease, t.last.queue
	ticker := time.NewTicker(t.options.Interval)
	defer ticker.Stop()
	var err error
	for err == nil {
		select {
		case <-queue.ready:
			if batch := queue.take(); len(batch) > 0 {
				err = t.run(batch)
			}
		case <-ticker.C:
			err = t.turn(nil, t.Now())
		case <-lease.TokensChanged():
			err = t.reloadTokens(ctx)
		case <-lease.Done():
			err = lease.Err()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (t *term) reloadTokens(ctx context.Context) error {
	tokens, err := t.options.Store.Tokens(ctx)
	if err != nil {
		return err
	}
	t.last.Tokens = newTokens(tokens)
	t.published.Store(new(t.last))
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
