// Package groups finds out which Unix groups a user is in, from a directory that may be slow or down.
package groups

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

const (
	answerLife = time.Minute // a change of groups takes effect within this
	patience   = 5 * time.Second
	mostAtOnce = 64
	// The system reports a directory that is down as having no such user. So an account that
	// vanishes counts as a failure for this long, and only then as removed.
	doubtLife = time.Hour
)

// ErrNoAccount is a Lookup's answer for a user that it does not know. Such a user is in no group.
var ErrNoAccount = errors.New("there is no such account")

// Lookup returns the names of a user's groups.
type Lookup func(ctx context.Context, user string) ([]string, error)

type answer struct {
	groups     []string
	hasAccount bool
	at         time.Time
}

// Directory remembers a Lookup's answers. A caller waits only for the user that it asks about.
type Directory struct {
	lookup  Lookup
	flights singleflight.Group
	turns   *semaphore.Weighted

	mu      sync.Mutex
	answers map[string]answer
	sweptAt time.Time
}

// New returns a Directory; a nil lookup asks the system.
func New(lookup Lookup) *Directory {
	if lookup == nil {
		lookup = askSystem
	}
	return &Directory{lookup: lookup, turns: semaphore.NewWeighted(mostAtOnce), answers: map[string]answer{}}
}

// Of returns a user's groups, which the caller must not change. A failure is not remembered.
func (d *Directory) Of(ctx context.Context, user string) ([]string, error) {
	d.mu.Lock()
	last := d.answers[user]
	d.mu.Unlock()
	if time.Since(last.at) < answerLife {
		return last.groups, nil
	}
	select {
	case result := <-d.flights.DoChan(user, func() (any, error) { return d.ask(user, last) }):
		return result.Val.([]string), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ask serves all who wait for the user, so no one caller's going ends it.
func (d *Directory) ask(user string, last answer) (groups []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err = d.turns.Acquire(ctx, 1); err == nil {
		defer d.turns.Release(1)
		groups, err = d.lookup(ctx, user)
	}
	switch unknown := errors.Is(err, ErrNoAccount); {
	case err != nil && ctx.Err() != nil:
		return nil, fmt.Errorf("the directory did not answer within %s", patience)
	case unknown && last.hasAccount && time.Since(last.at) < doubtLife:
		return nil, errors.New("the directory no longer finds the account, and may be down")
	case err != nil && !unknown:
		return nil, err
	}
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	if now.Sub(d.sweptAt) > doubtLife {
		maps.DeleteFunc(d.answers, func(_ string, a answer) bool { return now.Sub(a.at) > doubtLife })
		d.sweptAt = now
	}
	d.answers[user] = answer{groups, err == nil, now}
	return groups, nil
}
