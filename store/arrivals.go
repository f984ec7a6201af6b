package store

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/store/internal/record"
)

// Staged names the parts of a large batch that have been written ahead of its acceptance, so that the commit which
// accepts it is small.
type Staged string

// Acceptance makes an arrival of a staged batch.
type Acceptance struct {
	Batch Staged
	First nodepool.JobID
}

// Stage writes the parts of a batch. Whatever it returns, they must then be accepted or discarded.
func (l *Lease) Stage(ctx context.Context, parts []nodepool.Part) (Staged, error) {
	const textAtOnce = 1 << 20 // so that no commit has much of it to flush
	batch := Staged(rand.Text())
	var b pgx.Batch
	var out record.Codec
	for i, part := range parts {
		requests := make(blobs, len(part.Requests))
		for j := range requests {
			requests[j] = record.Request.Encode(&out, &part.Requests[j])
		}
		b.Queue(`INSERT INTO arrivals VALUES ($1, $2, NULL, NULL, $3, $4, $5)`, batch, part.Number, part.Joined, part.Entries, requests)
		if out.Written < textAtOnce && i < len(parts)-1 {
			continue
		} else if err := l.write(ctx, &b); err != nil {
			return batch, err
		}
		b, out.Written = pgx.Batch{}, 0
	}
	return batch, nil
}

// Discard deletes a batch that is known not to have been accepted.
func (l *Lease) Discard(ctx context.Context, batch Staged) error {
	var b pgx.Batch
	b.Queue(`DELETE FROM arrivals WHERE batch = $1 AND first_job IS NULL`, batch)
	return l.write(ctx, &b)
}

func (tx *transaction) putArrivals(accepted []Acceptance, arrived []model.PartID) {
	for _, a := range accepted {
		tx.Queue(`UPDATE arrivals SET first_job = $2, at = $3 WHERE batch = $1`, a.Batch, a.First, tx.at)
	}
	for _, part := range arrived {
		tx.Queue(`DELETE FROM arrivals WHERE first_job = $1 AND part = $2`, part.First, part.Number)
	}
}

// loadArrivals also deletes what earlier leaders staged and did not accept. That is fenced, or it could be what a later one has.
func loadArrivals(ctx context.Context, db querier, in *record.Codec, epoch int64) (arrivals []nodepool.Arrival, _ error) {
	var first nodepool.JobID
	var at time.Time
	var part nodepool.Part
	var requests [][]byte
	err := eachRow(ctx, db, `
		WITH abandoned AS (DELETE FROM arrivals WHERE first_job IS NULL AND fence($1))
		SELECT first_job, at, part, joined, entries, requests FROM arrivals WHERE first_job IS NOT NULL ORDER BY first_job, part`,
		[]any{epoch}, []any{&first, &at, &part.Number, &part.Joined, &part.Entries, &requests}, func() error {
			part.Requests = make([]nodepool.Request, len(requests))
			for i, data := range requests {
				if err := record.Request.Decode(in, data, &part.Requests[i]); err != nil {
					return err
				}
			}
			if len(arrivals) == 0 || arrivals[len(arrivals)-1].First != first {
				arrivals = append(arrivals, nodepool.Arrival{First: first, At: nodepool.TimeOf(at)})
			}
			last := &arrivals[len(arrivals)-1]
			last.Parts = append(last.Parts, part)
			return nil
		})
	return arrivals, err
}
