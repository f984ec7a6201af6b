package ops

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
)

// WithGroups returns the caller with the Unix groups of some users, for the requests that it goes on to
// make for them. It may wait for the directory, so it comes before the loop, a lane or anything else that is shared.
func (s *Service) WithGroups(ctx context.Context, caller Caller, users ...string) (Caller, error) {
	snapshot, err := s.loop.Snapshot()
	if err != nil || len(snapshot.Config.Groups) == 0 {
		return caller, err
	}
	found := &auth.Membership{Among: snapshot.Config.Groups, Of: map[string][]string{}}
	if known := caller.Groups; known != nil && slices.Equal(known.Among, found.Among) {
		maps.Copy(found.Of, known.Of)
	}
	users = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(users))), func(user string) bool {
		_, known := found.Of[user]
		return known || !caller.ActsFor(user)
	})
	answers := make([][]string, len(users))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(lookupsForOneCall)
	for i, user := range users {
		lookups.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			all, err := s.directory.Of(ctx, user)
			if err != nil {
				return Later(http.StatusServiceUnavailable, "the Unix groups of %s could not be looked up (%v), so nothing was changed: try again in a moment", prose.Quote(user), err)
			}
			answers[i] = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(all))), func(group string) bool {
				_, named := slices.BinarySearch(found.Among, group)
				return !named
			})
			return nil
		})
	}
	err = lookups.Wait()
	for i, user := range users {
		found.Of[user] = answers[i]
	}
	caller.Groups = found
	return caller, err
}

// lookupsForOneCall leaves most of the directory's turns to others when an admin's batch names many users.
const lookupsForOneCall = 8

// requireGroups refuses a write whose groups were looked up for a configuration that named others.
func requireGroups(tx *loop.Tx, caller Caller) error {
	named := tx.Config().Groups
	if len(named) == 0 || caller.Groups != nil && slices.Equal(caller.Groups.Among, named) {
		return nil
	}
	return Later(http.StatusServiceUnavailable, "the configuration's groups have just changed, so nothing was done: try again")
}
