package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/internal/meter"
	"github.com/berth/berth/store/internal/record"
)

func usageChanges(jobs []nodepool.JobChange) []meter.Change {
	var changes []meter.Change
	places := map[meter.Gauge]int{}
	step := func(job *nodepool.Job, name string, by int64) {
		g := meter.Gauge{User: job.User, Class: job.Class, Name: name}
		if i, ok := places[g]; ok && max(changes[i].By, -changes[i].By) <= quantity.Max {
			changes[i].By += by
			return
		}
		places[g] = len(changes)
		changes = append(changes, meter.Change{Gauge: g, By: by})
	}
	hold := func(job *nodepool.Job, p *nodepool.Process, sign int64) {
		if p == nil || p.Phase == nodepool.Promised {
			return
		}
		for _, amount := range p.Resources {
			step(job, amount.Name, sign*amount.Value)
		}
		for _, volume := range p.Volumes {
			step(job, quantity.Disk, sign*int64(volume.Size))
		}
	}
	for _, change := range jobs {
		before, after := change.Before, change.After
		if before == nil {
			step(after, meter.Submitted, 1)
		} else if before.State == nodepool.Deferred {
			step(before, meter.Waiting, -1)
		}
		if after.State == nodepool.Deferred {
			step(after, meter.Waiting, 1)
		}
		// A job changes its class only while it holds nothing, so each process has one class throughout.
		for was, is := range after.ChangedSince(before) {
			hold(before, was, -1)
			hold(after, is, 1)
		}
	}
	return slices.DeleteFunc(changes, func(u meter.Change) bool { return u.By == 0 })
}

// ledger is the sum of the journal's usage up to one of its rows.
type ledger struct {
	accounts  []*meter.Account // by user and class
	at        time.Time
	lastEvent EventID
}

// ledgerBefore sums the commits before t: the last saved totals, and the rows that follow them.
// Retention must not have passed t.
func ledgerBefore(ctx context.Context, db querier, t nodepool.Time) (*ledger, error) {
	l := new(ledger)
	var totals []byte
	var bound EventID
	err := db.QueryRow(ctx, `
		SELECT at, last_event, totals,
			coalesce((SELECT last_event FROM usage_totals WHERE at >= $1 ORDER BY at LIMIT 1), (SELECT max(last_event) FROM journal))
		FROM usage_totals WHERE at < $1 ORDER BY at DESC LIMIT 1`, timestamp(max(t, 1)),
	).Scan(&l.at, &l.lastEvent, &totals, &bound)
	if err != nil {
		return nil, err
	}
	var sums meter.Accounts
	in := record.NewReader()
	if err := record.Totals.Decode(in, totals, &sums.Sorted); err != nil {
		return nil, err
	}

	var data pgtype.DriverBytes
	last := new(meter.Account)
	err = eachRow(ctx, db, `
		SELECT last_event, at, usage FROM journal
		WHERE last_event BETWEEN $1 AND $2 AND at > $3 AND at < $4 ORDER BY last_event, at`,
		[]any{l.lastEvent, bound, l.at, timestamp(t)}, []any{&l.lastEvent, &l.at, &data}, func() error {
			var changes []meter.Change
			err := record.UsageChanges.Decode(in, data, &changes)
			for _, change := range changes {
				if change.User != last.User || change.Class != last.Class {
					last = sums.Open(change.User, change.Class)
				}
				last.Meter(change.Name).Step(change.By, nodepool.TimeOf(l.at))
			}
			return err
		})
	l.accounts = sums.All()
	return l, err
}

// saveTotals stores the sum of the commits before t, so that reports need not read their rows.
func (l *Lease) saveTotals(ctx context.Context, t nodepool.Time) (*ledger, error) {
	var sum *ledger
	err := l.store.consistently(ctx, func(ctx context.Context, db querier) (err error) {
		sum, err = ledgerBefore(ctx, db, t)
		return err
	})
	if err != nil {
		return nil, err
	}
	var b pgx.Batch
	b.Queue(`INSERT INTO usage_totals VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		sum.at, sum.lastEvent, record.Totals.Encode(new(record.Codec), &sum.accounts))
	return sum, l.write(ctx, &b)
}

// SumUsage saves the usage totals if enough has happened since they were last saved. Large totals
// are saved less often, so that they stay small beside the journal.
func (l *Lease) SumUsage(ctx context.Context) error {
	const leastEvents = 20_000
	var due bool
	err := l.store.consistently(ctx, func(ctx context.Context, db querier) error {
		return db.QueryRow(ctx, `
			SELECT (SELECT max(last_event) FROM journal) - last_event > greatest($1, length(totals) / 20)
			FROM usage_totals ORDER BY at DESC LIMIT 1`, leastEvents).Scan(&due)
	})
	if err == nil && due {
		_, err = l.saveTotals(ctx, l.store.Now())
	}
	return err
}
