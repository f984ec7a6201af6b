package loop

import (
	"context"
	"errors"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
)

// Batch is requests that are too many for one turn. They have been checked, and are not yet accepted.
type Batch struct {
	lease  *store.Lease
	config *Config
	staged store.Staged
	parts  []nodepool.Part
}

// WeightOf returns the Command.Weight of submitting some requests.
func WeightOf(requests []nodepool.Request) (weight int) {
	for _, request := range requests {
		weight += request.Weight()
	}
	return weight
}

// Large reports whether some requests should go by way of a Batch, so as not to hold others up.
func Large(requests []nodepool.Request) bool {
	return len(requests) > 1 && WeightOf(requests) > heaviest
}

// Divide checks some requests beside the loop, given the finished jobs that they name.
func (s *Snapshot) Divide(requests []nodepool.Request, finished []*nodepool.Job) (*Batch, error) {
	fork := s.Cluster.Fork()
	fork.Recall(finished...)
	parts, err := fork.Divide(requests, sliceWeight)
	if err != nil {
		return nil, err
	}
	return &Batch{lease: s.Lease, config: s.Config, parts: parts}, nil
}

// Stage writes a batch to the database. Whatever it returns, one that Tx.Accept does not then take must be discarded.
func (b *Batch) Stage(ctx context.Context) (err error) {
	b.staged, err = b.lease.Stage(ctx, b.parts)
	return err
}

// Discard deletes a batch that has not been accepted. Once its lease has ended it does nothing, so it is safe after
// ErrUnavailable. What it leaves, the next leader deletes.
func (b *Batch) Discard(ctx context.Context) {
	if b.lease.Err() == nil {
		_ = b.lease.Discard(context.WithoutCancel(ctx), b.staged)
	}
}

// Accept returns a batch's first id. Its jobs are made in later turns, and after a crash: see Cluster.Arriving.
func (tx *Tx) Accept(b *Batch) (nodepool.JobID, error) {
	if b.config != tx.config { // each term has its own
		return 0, ErrStale
	}
	first, err := tx.Expect(b.parts)
	if err == nil {
		tx.update.Accepted = append(tx.update.Accepted, store.Acceptance{Batch: b.staged, First: first})
	}
	return first, err
}

// arrive makes the jobs of one part. If the scheduler fails on them they are cancelled, or it would fail for ever.
func (t *term) arrive() {
	for _, failure := range []string{"", "the scheduler failed on this part of its batch"} {
		if err := t.slice(func(tx *Tx) error { return tx.Arrive(tx.Fetch, failure) }); !errors.Is(err, ErrPanic) {
			return
		}
	}
}
