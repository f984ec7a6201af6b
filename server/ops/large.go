package ops

import (
	"context"
	"errors"

	"github.com/berth/berth/nodepool"
)

// errStale refuses a command that was prepared from a snapshot, if what it rests on has changed since.
var errStale = errors.New("another change came first")

// inTurn runs a write until it is not stale: preparing it again on the loop would hold others up. The refusal comes
// after the other change is published, so the next try sees that.
//
// An account has one large write under way at a time. Many would make one long turn, since the loop cannot tell their cost.
func inTurn[T any](ctx context.Context, s *Service, caller Caller, large bool, write func() (T, error)) (answer T, err error) {
	if large {
		leave, err := s.lanes.changes.enter(ctx, caller.Account())
		if err != nil {
			return answer, err
		}
		defer leave()
	}
	for err = errStale; errors.Is(err, errStale); {
		answer, err = write()
	}
	return answer, err
}

// isLarge reports whether a job has so many processes that a command which visits them all takes a while.
func (s *Service) isLarge(id int64) bool {
	const manyProcesses = 256
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return false // the write fails at once
	}
	job := snapshot.Cluster.Job(nodepool.JobID(id))
	return job != nil && job.Count() >= manyProcesses
}
