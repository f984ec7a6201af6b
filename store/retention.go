package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// Deletions go in small transactions with rests between them, to leave the database to the commits.
const (
	sweepRows = 2000
	sweepJobs = 200 // each may have megabytes of output
	sweepRest = 20 * time.Millisecond
)

// Expire deletes the idempotency keys, sessions and sign-in links whose time is up.
func (l *Lease) Expire(ctx context.Context) error {
	now := timestamp(l.store.Now())
	return cmp.Or(
		l.deleteAll(ctx, "idempotency_keys", `at < $1 ORDER BY at`, now.Add(-receiptLife)),
		l.deleteAll(ctx, "sessions", `expires_at < $1`, now))
}

// Prune deletes the jobs that finished before the cutoff, with their history and output, and the
// events and usage from before it. Every job that stays keeps its whole history. One stays while a notice of it is unsent.
func (l *Lease) Prune(ctx context.Context, cutoff nodepool.Time) error {
	if err := l.pruneJournal(ctx, cutoff); err != nil {
		return err
	}
	// Live jobs come first, so that one that finishes meanwhile is seen among the finished.
	inUse := map[nodepool.CohortID]bool{}
	for _, table := range []string{"live_jobs", "finished_jobs"} {
		if err := l.pruneJobs(ctx, table, cutoff, inUse); err != nil {
			return err
		}
	}
	return l.pruneReasons(ctx, cutoff, inUse)
}

func (l *Lease) pruneJournal(ctx context.Context, cutoff nodepool.Time) error {
	sum, err := l.saveTotals(ctx, cutoff)
	if errors.Is(err, ErrNotFound) {
		return nil // an earlier, shorter retention time has already gone past the cutoff
	} else if err != nil {
		return err
	}
	// The totals go first, so that no report starts from one whose following rows are gone.
	if err := l.deleteAll(ctx, "usage_totals", `at < $1 ORDER BY at`, sum.at); err != nil {
		return err
	}
	return l.deleteAll(ctx, "journal", `
		(last_event, at) <= ($1, $2) AND at < (SELECT at FROM journal ORDER BY last_event DESC, at DESC LIMIT 1)
		ORDER BY last_event, at`, sum.lastEvent, sum.at)
}

// pruneJobs walks the jobs submitted before the cutoff, which have the lowest ids. It deletes
// those that finished before it, and notes the cohorts that the others have waited in.
func (l *Lease) pruneJobs(ctx context.Context, table string, cutoff nodepool.Time, inUse map[nodepool.CohortID]bool) error {
	var id int64
	for more := true; more; {
		var expired []nodepool.JobID
		var submitted time.Time
		var gone bool
		var data pgtype.DriverBytes
		in, old := record.NewReader(), 0
		err := l.store.consistently(ctx, func(ctx context.Context, db querier) error {
			return eachRow(ctx, db, `
				SELECT id, submitted_at, $4 AND ended_at < $3 AND NOT EXISTS (SELECT FROM notices WHERE job = id AND due IS NOT NULL),
					events || coalesce((SELECT string_agg(e.events, '') FROM job_events e WHERE job = id), '')
				FROM `+table+` WHERE id > $1 ORDER BY id LIMIT $2`,
				[]any{id, sweepRows, timestamp(cutoff), table == "finished_jobs"}, []any{&id, &submitted, &gone, &data}, func() error {
					if nodepool.TimeOf(submitted) >= cutoff {
						return nil
					} else if old++; gone {
						expired = append(expired, nodepool.JobID(id))
						return nil
					}
					var events []*Event
					err := record.History.Decode(in, data, &events)
					for _, event := range events {
						inUse[event.Cohort] = true
					}
					return err
				})
		})
		if err != nil {
			return err
		}
		more = old == sweepRows
		for some := range slices.Chunk(expired, sweepJobs) {
			// An array may have millions. Its row goes last, so that an interrupted sweep finds it again.
			if err := l.deleteAll(ctx, "task_results", `job = ANY($1)`, some); err != nil {
				return err
			}
			var b pgx.Batch
			b.Queue(`DELETE FROM finished_jobs WHERE id = ANY($1)`, some)
			b.Queue(`DELETE FROM job_events WHERE job = ANY($1)`, some)
			queueOutputDeletions(&b, some)
			queueNameDeletions(&b, some)
			if err := l.sweep(ctx, &b); err != nil {
				return err
			}
		}
	}
	return nil
}

// pruneReasons deletes the reasons that were replaced before the cutoff, but for cohorts in use.
func (l *Lease) pruneReasons(ctx context.Context, cutoff nodepool.Time, inUse map[nodepool.CohortID]bool) error {
	var cohort nodepool.CohortID
	var at, until time.Time
	for seen := sweepRows; seen == sweepRows; {
		seen = 0
		var cohorts []int64
		var times []time.Time
		err := l.store.consistently(ctx, func(ctx context.Context, db querier) error {
			return eachRow(ctx, db, `
				SELECT cohort, at, until FROM past_reasons WHERE (cohort, at) > ($1, $2) ORDER BY cohort, at LIMIT $3`,
				[]any{cohort, at, sweepRows}, []any{&cohort, &at, &until}, func() error {
					if seen++; nodepool.TimeOf(until) < cutoff && !inUse[cohort] {
						cohorts, times = append(cohorts, int64(cohort)), append(times, at)
					}
					return nil
				})
		})
		if err != nil {
			return err
		}
		if len(cohorts) > 0 {
			var b pgx.Batch
			b.Queue(`DELETE FROM past_reasons WHERE (cohort, at) IN (SELECT * FROM unnest($1::bigint[], $2::timestamptz[]))`, cohorts, times)
			if err := l.sweep(ctx, &b); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteAll deletes the rows that a condition chooses, a few at a time.
func (l *Lease) deleteAll(ctx context.Context, table, condition string, args ...any) error {
	sql := fmt.Sprintf(`DELETE FROM %s WHERE ctid = ANY(ARRAY(SELECT ctid FROM %[1]s WHERE %s LIMIT %d))`, table, condition, sweepRows)
	for deleted := int64(sweepRows); deleted == sweepRows; {
		var b pgx.Batch
		b.Queue(sql, args...).Exec(func(tag pgconn.CommandTag) error {
			deleted = tag.RowsAffected()
			return nil
		})
		if err := l.sweep(ctx, &b); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lease) sweep(ctx context.Context, b *pgx.Batch) error {
	defer time.Sleep(sweepRest)
	return l.write(ctx, b)
}
