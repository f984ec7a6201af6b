// Package notices runs the admin's notify command for what users have asked to be told.
//
// A notice is a row until the command has exited 0, so it is sent at least once whoever leads. Those of starts
// and ends are stored by the commit that causes them. Those of action_needed come from looking at snapshots,
// since one stored reason stands for any number of jobs. Nothing here runs in the loop or makes it wait.
package notices

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// keepFor is how long a notice is retried, and how long it is remembered that a job was told of a need.
const keepFor = 7 * 24 * time.Hour

// Options configures Run.
type Options struct {
	Loop  *loop.Loop
	Store *store.Store
	Log   zerolog.Logger

	Command  string        // for /bin/sh; with none, notices wait for a leader that has one
	Timeout  time.Duration // for one run of it; 30s by default
	Interval time.Duration // between looks for work, and the first pause after a failure; 1s by default

	Describe func(context.Context, store.Notice) (client.Notice, error)
	Count    func(result string, notices int) // sent, failed or expired
}

// term is one spell of leadership.
type term struct {
	Options
	lease *store.Lease
}

// Run sends notices whenever this instance leads, until ctx ends.
func Run(ctx context.Context, options Options) {
	options.Timeout, options.Interval = cmp.Or(options.Timeout, 30*time.Second), cmp.Or(options.Interval, time.Second)
	for ok := true; ok; ok = rest(ctx, options.Interval) {
		if snapshot, err := options.Loop.Snapshot(); err == nil {
			(&term{options, snapshot.Lease}).serve(ctx)
		}
	}
}

func (t *term) serve(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	workers.Go(func() { t.expire(ctx) })
	if t.Command != "" {
		workers.Go(func() { t.watchNeeds(ctx) })
		workers.Go(func() { t.deliver(ctx) })
	}
	select {
	case <-ctx.Done():
	case <-t.lease.Done():
	}
}

func (t *term) expire(ctx context.Context) {
	for ok := true; ok; ok = rest(ctx, time.Hour) {
		unsent, err := t.lease.ExpireNotices(ctx, t.Loop.Now()-nodepool.Time(keepFor.Microseconds()))
		if t.failed(ctx, err); unsent > 0 {
			t.Count("expired", unsent)
			t.Log.Warn().Int("notices", unsent).Msg("gave up on notices that a week has not sent: --notify-command is unset, or keeps failing")
		}
	}
}

// failed reports whether there is an error. All such work is tried again.
func (t *term) failed(ctx context.Context, err error) bool {
	if err != nil && ctx.Err() == nil && t.lease.Err() == nil {
		t.Log.Warn().Err(err).Msg("cannot read or store notices; retrying")
	}
	return err != nil
}

// rest reports whether the time has passed before ctx has ended.
func rest(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
