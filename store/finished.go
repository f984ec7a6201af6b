package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// FinishedJob returns a job that has ended and holds nothing. Look in the snapshot first: a job
// that has left it is here, but one may arrive here between the two looks.
func (s *Store) FinishedJob(ctx context.Context, id nodepool.JobID) (*nodepool.Job, error) {
	jobs, err := s.FinishedJobsByID(ctx, []nodepool.JobID{id})
	if err != nil {
		return nil, err
	}
	if len(jobs) == 0 {
		return nil, ErrNotFound
	}
	return jobs[0], nil
}

// FinishedJobsByID returns those of the jobs that have finished, by rising id.
func (s *Store) FinishedJobsByID(ctx context.Context, ids []nodepool.JobID) ([]*nodepool.Job, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return s.finishedJobs(ctx, finishedByID, ids)
}

const finishedByID = `SELECT id, request, status FROM finished_jobs WHERE id = ANY($1) ORDER BY id`

// JobFilter chooses a page of finished jobs. An unset field matches every job.
type JobFilter struct {
	State                   nodepool.State
	Class, User             string
	Name                    string // part of the name, in any letter case
	End                     nodepool.End
	EndedSince, SubmittedBy time.Time
	Cursor                  nodepool.JobID // the last id of the previous page
	Until                   nodepool.JobID // look no further than this id
	Descending              bool
	Limit                   int
}

// FinishedJobs returns up to f.Limit jobs, in order of id.
func (s *Store) FinishedJobs(ctx context.Context, f JobFilter) ([]*nodepool.Job, error) {
	switch {
	case len(f.states()) == 0:
		return nil, nil
	case f.Name != "":
		return s.finishedNamed(ctx, f)
	}
	q := f.query()
	return s.finishedJobs(ctx, q.sql(), q.args...)
}

func (f JobFilter) states() []nodepool.State {
	return slices.DeleteFunc([]nodepool.State{nodepool.Succeeded, nodepool.Failed, nodepool.Cancelled},
		func(s nodepool.State) bool { return f.State != "" && s != f.State })
}

func (f JobFilter) part() string { return strings.ToLower(record.Text(f.Name)) }

// pageQuery is the SQL for a filter.
type pageQuery struct {
	key, direction string // the sort key picks the index: see the schema
	conditions     []string
	args           []any
}

func (f JobFilter) query() *pageQuery {
	q := &pageQuery{key: "id + 0", direction: "ASC", conditions: []string{"state = wanted"}}
	q.args = []any{pgx.QueryExecModeCacheDescribe, f.states(), f.Limit} // planned for these values each time
	beyond := ">"
	if f.User == "" && f.Class == "" {
		q.key = "id * 1"
	}
	if f.Descending {
		q.direction, beyond = "DESC", "<"
	}
	q.where(f.User != "", "user_name = $%d", record.Text(f.User))
	q.where(f.Class != "", "class = $%d", record.Text(f.Class))
	if part := f.part(); part != "" {
		q.where(true, "strpos("+loweredBeyondASCII(`lower(name COLLATE "C")`, part)+", $%d) > 0", part)
	}
	q.where(f.End != "", "end_kind = $%d", string(f.End))
	q.where(!f.EndedSince.IsZero(), "ended_at >= $%d", f.EndedSince)
	q.where(!f.SubmittedBy.IsZero(), "submitted_at <= $%d", f.SubmittedBy)
	q.where(f.Cursor != 0, q.key+" "+beyond+" $%d", f.Cursor)
	q.where(f.Until != 0, "$%d "+beyond+" "+q.key, f.Until)
	return q
}

func (q *pageQuery) where(given bool, condition string, value any) {
	if given {
		q.conditions = append(q.conditions, fmt.Sprintf(condition, len(q.args)))
		q.args = append(q.args, value)
	}
}

func (q *pageQuery) sql() string {
	return fmt.Sprintf(`
		SELECT id, request, status FROM unnest($1::text[]) AS wanted, LATERAL (
			SELECT id, request, status FROM finished_jobs WHERE %s ORDER BY %s %[3]s LIMIT $2) AS page
		ORDER BY id %[3]s LIMIT $2`, strings.Join(q.conditions, " AND "), q.key, q.direction)
}

// LatestNamed returns a user's last few jobs of a name that have succeeded, if they are among the last thousand.
func (s *Store) LatestNamed(ctx context.Context, user, name string) ([]*nodepool.Job, error) {
	return s.finishedJobs(ctx, `
		SELECT id, request, status FROM (
			SELECT id, name, request, status FROM finished_jobs WHERE user_name = $1 AND state = 'succeeded' ORDER BY id + 0 DESC LIMIT 1000) AS latest
		WHERE name = $2 ORDER BY id DESC LIMIT 10`, record.Text(user), record.Text(name))
}

// LatestRuns returns each user's latest runs among so many of the newest finished jobs. It reads only columns,
// so an array or a fair-share job counts from its first start to its end.
func (s *Store) LatestRuns(ctx context.Context, jobs int) (map[string]nodepool.Runs, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	byUser := map[string]nodepool.Runs{}
	var id, micros int64
	var user, name string
	err := eachRow(ctx, s.pool, `
		SELECT id, user_name, name, (extract(epoch FROM ended_at - started_at) * 1e6)::bigint FROM (
			SELECT id, user_name, name, started_at, ended_at FROM finished_jobs ORDER BY id DESC LIMIT $1) AS latest
		WHERE ended_at > started_at ORDER BY ended_at, id`, []any{jobs}, []any{&id, &user, &name, &micros}, func() error {
		byUser[user] = byUser[user].With(nodepool.Run{Job: nodepool.JobID(id), Name: name, Length: nodepool.Time(micros).Sub(0)})
		return nil
	})
	return byUser, unavailable(err)
}

func (s *Store) finishedJobs(ctx context.Context, sql string, args ...any) ([]*nodepool.Job, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	jobs, err := queryJobs(ctx, s.pool, record.NewReader(), sql, args...)
	return jobs, unavailable(err)
}

// Finished is FinishedJobsByID for the one who decides, who waits for no slow reader. A failure ends the lease.
func (l *Lease) Finished(ids []nodepool.JobID) (jobs []*nodepool.Job, _ error) {
	err := l.read(func(ctx context.Context, db querier) (err error) {
		jobs, err = queryJobs(ctx, db, record.NewReader(), finishedByID, ids)
		return err
	})
	return jobs, err
}
