package ops

import (
	"cmp"
	"context"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
)

// submission is some requests, with what they add to each user's quota.
type submission struct {
	caller   Caller
	requests []nodepool.Request
	added    map[string]weight
}

// acceptance is the commit that accepted a submission. Its ids are consecutive, so the first is all that a repeat needs.
type acceptance struct {
	loop.Result
	first nodepool.JobID
}

func (s *Service) checkQuota(sub submission) error {
	for user, more := range sub.added {
		if err := s.quota.check(user, more); err != nil {
			return err
		}
	}
	return nil
}

// acceptBy has the loop make the last checks, and then call take for the first id.
func (s *Service) acceptBy(ctx context.Context, sub submission, weight int, take func(*loop.Tx) (nodepool.JobID, error)) (acceptance, error) {
	first, result, err := decide(ctx, s, sub.caller, loop.Command{Weight: weight}, func(tx *loop.Tx) (nodepool.JobID, error) {
		if err := cmp.Or(s.checkQuota(sub), requireGroups(tx, sub.caller)); err != nil {
			return 0, err
		}
		first, err := take(tx)
		if err != nil {
			return 0, err
		}
		for user, more := range sub.added {
			s.quota.grant(tx, user, more)
		}
		return first, nil
	})
	return acceptance{result, first}, err
}

func (s *Service) acceptAtOnce(ctx context.Context, sub submission) (acceptance, error) {
	known, err := s.recollect(ctx, sub.requests...)
	if err != nil {
		return acceptance{}, err
	}
	return s.acceptBy(ctx, sub, loop.WeightOf(sub.requests), func(tx *loop.Tx) (nodepool.JobID, error) {
		if err := known.recall(tx, sub.requests...); err != nil {
			return 0, err
		}
		ids, err := tx.Submit(sub.requests)
		if err != nil {
			return 0, err
		}
		return ids[0], nil
	})
}

// acceptInParts leaves the loop only the last step. Even a refusal comes from there, since this may be the repeat of a
// call that was accepted.
func (s *Service) acceptInParts(ctx context.Context, sub submission) (acceptance, error) {
	return afresh(func() (acceptance, error) {
		batch, refusal := s.stage(ctx, sub)
		// If the caller could leave, nobody would know whether to discard the batch.
		accepted, err := s.acceptBy(context.WithoutCancel(ctx), sub, len(sub.added), func(tx *loop.Tx) (nodepool.JobID, error) {
			if refusal != nil {
				return 0, refusal
			}
			return tx.Accept(batch)
		})
		if batch != nil && (err != nil || accepted.Replayed) {
			batch.Discard(ctx)
		}
		return accepted, err
	})
}

func (s *Service) stage(ctx context.Context, sub submission) (*loop.Batch, error) {
	snapshot, err := s.loop.Snapshot()
	if err := cmp.Or(err, s.checkQuota(sub)); err != nil {
		return nil, err
	}
	finished, err := s.store.FinishedJobsByID(ctx, departed(snapshot.Cluster, sub.requests))
	if err != nil {
		return nil, err
	}
	var batch *loop.Batch
	if s.Intake().Use(func() { batch, err = snapshot.Divide(sub.requests, finished) }); err != nil {
		return nil, err
	}
	return batch, batch.Stage(ctx)
}
