package ops

import (
	"cmp"
	"context"
	"strings"
)

// SpellUser returns a user's name as their jobs have it, given it in any letter case. Two users' names may differ only in
// case, so one that is exact stands, and filters themselves stay exact.
func (s *Service) SpellUser(ctx context.Context, caller Caller, typed string) (string, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil || typed == "" {
		return typed, err
	}
	var live string
	for job := range snapshot.Cluster.Jobs(0) {
		if job.User == typed {
			return typed, nil
		} else if live == "" && strings.EqualFold(job.User, typed) {
			live = job.User
		}
	}
	finished, err := s.store.UserLike(ctx, typed)
	if finished == typed {
		return typed, err
	}
	return cmp.Or(live, finished, typed), err
}
