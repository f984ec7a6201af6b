package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/store/internal/record"
)

// Notice is something that a user has asked to be told. Its first job, its occasion and its time name it.
type Notice struct {
	Jobs     []nodepool.JobID
	Occasion model.Occasion
	At       nodepool.Time
	User     string
	Deferral *nodepool.Deferral // with AtActionNeeded
	Failures int
}

// putNotices stores those of starts and ends in the commit that causes them, so that none can be lost.
func (tx *transaction) putNotices(changes []nodepool.JobChange) {
	var jobs []int64
	var events, users []string
	var due []time.Time
	for _, change := range changes {
		before, job := change.Before, change.After
		asked := job.StatedBatch().Notify
		if asked == 0 {
			continue
		} else if before == nil {
			before = &nodepool.Job{State: nodepool.Deferred}
		}
		started, _ := model.OnStart.Decide(job)
		hadStarted, _ := model.OnStart.Decide(before)
		ended := job.State.Ended() && job.State != before.State // an agent's late report may change it once more
		for i, step := range [...]struct {
			model.Occasion
			come bool
		}{{model.AtStart, started && !hadStarted}, {model.AtFailure, ended && job.State == nodepool.Failed}, {model.AtEnd, ended}} {
			if step.come && asked.Has(step.Occasion) {
				jobs, events, users = append(jobs, int64(job.ID)), append(events, string(step.Occasion)), append(users, record.Text(job.User))
				due = append(due, tx.at.Add(time.Duration(i-2)*time.Microsecond)) // in this order
			}
		}
	}
	if len(jobs) > 0 {
		tx.Queue(`INSERT INTO notices SELECT unnest($1::bigint[]), unnest($2::text[]), $3, unnest($4::text[]), unnest($5::timestamptz[])`, jobs, events, tx.at, users, due)
	}
}

// AddNotice stores one of AtActionNeeded, which is due at once.
func (l *Lease) AddNotice(ctx context.Context, n Notice) error {
	var b pgx.Batch
	b.Queue(`INSERT INTO notices VALUES ($1, $2, $3, $4, $3, 0, $5, $6)`,
		n.Jobs[0], n.Occasion, timestamp(n.At), record.Text(n.User), n.Jobs[1:], record.Deferral.Encode(new(record.Codec), n.Deferral))
	return l.write(ctx, &b)
}

// UsersToNotify returns those who have a notice due. It reads one index entry for each user, however many wait.
func (s *Store) UsersToNotify(ctx context.Context) (users []string, _ error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	var user string
	err := eachRow(ctx, s.pool, `
		WITH RECURSIVE first AS (
			(SELECT user_name, due FROM notices WHERE due IS NOT NULL ORDER BY user_name, due LIMIT 1)
			UNION ALL SELECT next.* FROM first, LATERAL (
				SELECT user_name, due FROM notices WHERE due IS NOT NULL AND user_name > first.user_name ORDER BY user_name, due LIMIT 1) AS next)
		SELECT user_name FROM first WHERE due <= $1`, []any{timestamp(s.Now())}, []any{&user}, func() error {
		users = append(users, user)
		return nil
	})
	return users, unavailable(err)
}

// DueNotices returns the first few of a user's.
func (s *Store) DueNotices(ctx context.Context, user string) ([]Notice, error) {
	return s.notices(ctx, `user_name = $1 AND due <= $2 ORDER BY due, job LIMIT 100`, user, timestamp(s.Now()))
}

// NoticesOfNeed returns all those of AtActionNeeded that are kept, sent or not, oldest first.
func (s *Store) NoticesOfNeed(ctx context.Context) ([]Notice, error) {
	return s.notices(ctx, `event = $1 ORDER BY at`, model.AtActionNeeded)
}

func (s *Store) notices(ctx context.Context, condition string, args ...any) (all []Notice, _ error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	var n Notice
	var at time.Time
	var deferral pgtype.DriverBytes
	in := record.NewReader()
	err := eachRow(ctx, s.pool, `SELECT job || others, event, at, user_name, failures, deferral FROM notices WHERE `+condition,
		args, []any{&n.Jobs, &n.Occasion, &at, &n.User, &n.Failures, &deferral}, func() (err error) {
			if n.At = nodepool.TimeOf(at); deferral != nil {
				n.Deferral = new(nodepool.Deferral)
				err = record.Deferral.Decode(in, deferral, n.Deferral)
			}
			all, n = append(all, n), Notice{}
			return err
		})
	return all, unavailable(err)
}

// SettleNotice records that one has been sent.
func (l *Lease) SettleNotice(ctx context.Context, n Notice) error {
	if n.Occasion == model.AtActionNeeded {
		return l.changeNotice(ctx, n, `UPDATE notices SET due = NULL`)
	}
	return l.changeNotice(ctx, n, `DELETE FROM notices`)
}

// PostponeNotice records a failure to send one.
func (l *Lease) PostponeNotice(ctx context.Context, n Notice, wait time.Duration) error {
	return l.changeNotice(ctx, n, `UPDATE notices SET failures = failures + 1, due = $4`, timestamp(l.store.Now()).Add(wait))
}

// ExpireNotices deletes those from before the cutoff, and returns how many of them had not been sent.
func (l *Lease) ExpireNotices(ctx context.Context, cutoff nodepool.Time) (unsent int, _ error) {
	var b pgx.Batch
	b.Queue(`SELECT count(due) FROM notices WHERE at < $1`, timestamp(cutoff)).QueryRow(func(row pgx.Row) error { return row.Scan(&unsent) })
	if err := l.write(ctx, &b); err != nil {
		return 0, err
	}
	return unsent, l.deleteAll(ctx, "notices", `at < $1`, timestamp(cutoff))
}

func (l *Lease) changeNotice(ctx context.Context, n Notice, sql string, args ...any) error {
	var b pgx.Batch
	b.Queue(sql+` WHERE job = $1 AND event = $2 AND at = $3`, append([]any{n.Jobs[0], n.Occasion, timestamp(n.At)}, args...)...)
	return l.write(ctx, &b)
}
