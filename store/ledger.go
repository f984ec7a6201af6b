package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// gauge names an amount that one user has in one class: a resource, or one of the counts below.
type gauge struct{ user, class, name string }

// No resource can have these names.
const (
	gaugeWaiting   = "#waiting"
	gaugeSubmitted = "#submitted"
)

// usageChange is a step of a gauge at the time of a commit.
type usageChange struct {
	gauge
	by int64
}

func usageChanges(jobs []nodepool.JobChange) []usageChange {
	var changes []usageChange
	places := map[gauge]int{}
	step := func(job *nodepool.Job, name string, by int64) {
		g := gauge{job.User, job.Class, name}
		if i, ok := places[g]; ok && max(changes[i].by, -changes[i].by) <= quantity.Max {
			changes[i].by += by
			return
		}
		places[g] = len(changes)
		changes = append(changes, usageChange{g, by})
	}
	hold := func(job *nodepool.Job, processes []*nodepool.Process, sign int64) {
		for _, p := range processes {
			if p.Phase == nodepool.Promised {
				continue
			}
			for _, amount := range p.Resources {
				step(job, amount.Name, sign*amount.Value)
			}
			for _, volume := range p.Volumes {
				step(job, quantity.Disk, sign*int64(volume.Size))
			}
		}
	}
	for _, change := range jobs {
		before, after := change.Before, change.After
		if before == nil {
			step(after, gaugeSubmitted, 1)
		} else if before.State == nodepool.Deferred {
			step(before, gaugeWaiting, -1)
		}
		if after.State == nodepool.Deferred {
			step(after, gaugeWaiting, 1)
		}
		if before != nil && before.Class != after.Class {
			hold(before, before.Processes, -1)
			hold(after, after.Processes, 1)
			continue
		}
		eachChangedPage(processesOf(before), after.Processes, func(_ int32, was, is []*nodepool.Process) {
			hold(after, was, -1)
			hold(after, is, 1)
		})
	}
	return slices.DeleteFunc(changes, func(u usageChange) bool { return u.by == 0 })
}

// ledger is the sum of the journal's usage up to one of its rows.
type ledger struct {
	accounts  []*account // by user and class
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
	var sums accounts
	in := newReader()
	if err := decode(in, totals, &sums.sorted, totalsFormat); err != nil {
		return nil, err
	}

	var record pgtype.DriverBytes
	last := new(account)
	err = eachRow(ctx, db, `
		SELECT last_event, at, usage FROM journal
		WHERE last_event BETWEEN $1 AND $2 AND at > $3 AND at < $4 ORDER BY last_event, at`,
		[]any{l.lastEvent, bound, l.at, timestamp(t)}, []any{&l.lastEvent, &l.at, &record}, func() error {
			var changes []usageChange
			err := decode(in, record, &changes, usageFormat)
			for _, change := range changes {
				if change.user != last.user || change.class != last.class {
					last = sums.open(change.user, change.class)
				}
				last.meter(change.name).step(change.by, nodepool.TimeOf(l.at))
			}
			return err
		})
	l.accounts = sums.all()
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
		sum.at, sum.lastEvent, encode(new(codec), &sum.accounts, totalsFormat))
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
