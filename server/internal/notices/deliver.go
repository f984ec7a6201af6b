package notices

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/semaphore"

	"github.com/berth/berth/internal/hook"
	"github.com/berth/berth/store"
)

const (
	atOnce       = 4 // runs of the command
	longestPause = time.Hour
	keptOutput   = 1000 // bytes, from the end, for the log
)

// deliver sends each user's notices in order, and lets users take turns, so that one user's sweep delays no one else.
func (t *term) deliver(ctx context.Context) {
	var senders sync.WaitGroup
	defer senders.Wait()
	var busy sync.Map // by user
	turns := semaphore.NewWeighted(atOnce)
	for ok := true; ok; ok = rest(ctx, t.Interval) {
		users, err := t.Store.UsersToNotify(ctx)
		t.failed(ctx, err)
		for _, user := range users {
			if _, already := busy.LoadOrStore(user, true); !already {
				senders.Go(func() {
					defer busy.Delete(user)
					t.failed(ctx, t.deliverTo(ctx, user, turns))
				})
			}
		}
	}
}

func (t *term) deliverTo(ctx context.Context, user string, turns *semaphore.Weighted) error {
	// The database is read within a turn too, so that a thousand users take few of its connections.
	inTurn := func(work func() error) error {
		if err := turns.Acquire(ctx, 1); err != nil {
			return err
		}
		defer turns.Release(1)
		return work()
	}
	for {
		var due []store.Notice
		if err := inTurn(func() (err error) { due, err = t.Store.DueNotices(ctx, user); return err }); err != nil || len(due) == 0 {
			return err
		}
		for _, notice := range due {
			if err := inTurn(func() error { return t.attempt(ctx, notice) }); err != nil {
				return err
			}
		}
	}
}

// attempt sends a notice and stores what came of it.
func (t *term) attempt(ctx context.Context, notice store.Notice) error {
	err := t.send(ctx, notice)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err == nil {
		t.Count("sent", 1)
		return t.lease.SettleNotice(ctx, notice)
	}
	pause := min(t.Interval<<min(notice.Failures, 24), longestPause)
	t.Count("failed", 1)
	t.Log.Warn().Err(err).Int64("job", int64(notice.Jobs[0])).Str("event", string(notice.Occasion)).Stringer("retry_in", pause).Msg("a notice was not sent")
	err = t.lease.PostponeNotice(ctx, notice, pause)
	rest(ctx, t.Interval) // so that a broken command is not run flat out over a large backlog
	return err
}

func (t *term) send(ctx context.Context, stored store.Notice) error {
	notice, err := t.Describe(ctx, stored)
	if err != nil {
		return err
	}
	input, err := json.Marshal(notice)
	if err != nil {
		return err
	}
	output, err := hook.Command{Args: []string{"/bin/sh", "-c", t.Command}, Input: append(input, '\n'), Timeout: t.Timeout, Kept: keptOutput}.Run(ctx)
	if err == nil {
		return nil
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("killed after %s", t.Timeout)
	}
	return fmt.Errorf("--notify-command: %w; its last output: %q", err, strings.TrimSpace(string(output)))
}
