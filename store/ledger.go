package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/meter"
	"github.com/berth/berth/store/internal/record"
)

// ledger is the sum of the journal's usage up to one of its rows.
type ledger struct {
	accounts  []*meter.Account // by user, class and team
	at        time.Time        // zero until it is advanced
	lastEvent EventID
	in        *record.Codec // kept, since the totals of every day repeat the same names
}

// advance sums the commits before t, which retention must not have passed. It goes on from where it
// is, or from the last saved totals if those are later.
func (l *ledger) advance(ctx context.Context, db querier, t nodepool.Time) error {
	var saved ledger
	var totals []byte
	var bound EventID
	err := db.QueryRow(ctx, `
		SELECT at, last_event, CASE WHEN at > $2 THEN totals END,
			coalesce((SELECT last_event FROM usage_totals WHERE at >= $1 ORDER BY at LIMIT 1), (SELECT max(last_event) FROM journal))
		FROM usage_totals WHERE at < $1 ORDER BY at DESC LIMIT 1`, timestamp(max(t, 1)), l.at,
	).Scan(&saved.at, &saved.lastEvent, &totals, &bound)
	if err != nil {
		return err
	}
	if saved.at.After(l.at) {
		l.accounts, l.at, l.lastEvent = nil, saved.at, saved.lastEvent
		if err := record.Totals.Decode(l.in, totals, &l.accounts); err != nil {
			return err
		}
	}

	var data pgtype.DriverBytes
	sums, last := meter.Accounts{Sorted: l.accounts}, new(meter.Account)
	err = eachRow(ctx, db, `
		SELECT last_event, at, usage FROM journal
		WHERE last_event BETWEEN $1 AND $2 AND at > $3 AND at < $4 ORDER BY last_event, at`,
		[]any{l.lastEvent, bound, l.at, timestamp(t)}, []any{&l.lastEvent, &l.at, &data}, func() error {
			var changes []meter.Change
			err := record.UsageChanges.Decode(l.in, data, &changes)
			for _, change := range changes {
				if change.Key != last.Key {
					last = sums.Open(change.Key)
				}
				last.Meter(change.Name).Step(change.By, nodepool.TimeOf(l.at))
			}
			return err
		})
	l.accounts = sums.All()
	return err
}

// saveTotals stores the sum of the commits before t, so that reports need not read their rows.
func (l *Lease) saveTotals(ctx context.Context, t nodepool.Time) (*ledger, error) {
	sum := &ledger{in: record.NewReader()}
	err := l.store.consistently(ctx, func(ctx context.Context, db querier) error { return sum.advance(ctx, db, t) })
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
func (l *Lease) SumUsage(ctx context.Context) error { return l.sumUsage(ctx, l.store.Now()) }

func (l *Lease) sumUsage(ctx context.Context, now nodepool.Time) error {
	// A report by day needs the sums at each midnight, so much less is enough then.
	for _, save := range []struct {
		before                     nodepool.Time
		leastEvents, bytesPerEvent int
	}{{midnightBefore(now), 100, 200}, {now, 20_000, 20}} {
		var due bool
		err := l.store.consistently(ctx, func(ctx context.Context, db querier) error {
			return db.QueryRow(ctx, `
				SELECT coalesce((
					SELECT at < $3 FROM journal WHERE last_event > t.last_event + greatest($1, length(totals) / $2) ORDER BY last_event, at LIMIT 1), false)
				FROM usage_totals t ORDER BY at DESC LIMIT 1`, save.leastEvents, save.bytesPerEvent, timestamp(save.before)).Scan(&due)
		})
		if err == nil && due {
			_, err = l.saveTotals(ctx, save.before)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const day = nodepool.Time(24 * time.Hour / time.Microsecond)

// midnightBefore returns the start, in UTC, of the day that has t.
func midnightBefore(t nodepool.Time) nodepool.Time { return t - t%day }
