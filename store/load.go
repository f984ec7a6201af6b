package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// State is all that a leader keeps in memory.
type State struct {
	nodepool.Stored               // without its Config, which comes from Version
	Version         ConfigVersion // the latest; version 0 in a new database
	Tokens          []Token
	Endings         []Ending
	LastEvent       EventID
	RestoredFrom    nodepool.Time // if set, this is a backup of that time, and its jobs have yet to be marked
}

// Load reads the live state, and moves the clock past the last commit. Nobody else can be writing,
// so its queries need no transaction.
func (l *Lease) Load(ctx context.Context) (*State, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	l.reading.Lock()
	defer l.reading.Unlock()
	db := l.reader
	state := &State{Stored: nodepool.Stored{Reasons: map[nodepool.CohortID]nodepool.Deferral{}}}
	in := record.NewReader()

	var at time.Time
	var restoredFrom pgtype.Timestamptz
	err := db.QueryRow(ctx, `
		SELECT last_event, at, last_job, last_cohort, last_place, (SELECT restored_from FROM lease)
		FROM journal ORDER BY last_event DESC, at DESC LIMIT 1`,
	).Scan(&state.LastEvent, &at, &state.Counters.Job, &state.Counters.Cohort, &state.Counters.Place, &restoredFrom)
	if err != nil {
		return nil, fmt.Errorf("loading the journal: %w", unavailable(err))
	}
	l.store.clock.reach(at.Add(time.Microsecond))
	state.At, state.RestoredFrom = nodepool.TimeOf(at), nodepool.TimeOf(restoredFrom.Time)
	l.head = head{state.LastEvent, at, state.Counters}

	if err := loadCluster(ctx, db, in, &state.Stored); err != nil {
		return nil, fmt.Errorf("loading the cluster: %w", unavailable(err))
	}
	if err := loadJobs(ctx, db, in, &state.Stored); err != nil {
		return nil, fmt.Errorf("loading jobs: %w", unavailable(err))
	}
	if state.Arrivals, err = loadArrivals(ctx, db, in, l.Epoch); err != nil {
		return nil, fmt.Errorf("loading batches: %w", unavailable(err))
	}
	if state.Tokens, err = loadTokens(ctx, db); err != nil {
		return nil, fmt.Errorf("loading tokens: %w", err)
	}
	if state.Endings, err = loadEndings(ctx, db); err != nil {
		return nil, fmt.Errorf("loading endings: %w", unavailable(err))
	}
	state.Version, err = configVersion(ctx, db, `ORDER BY version DESC LIMIT 1`)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("loading the configuration: %w", err)
	}
	return state, nil
}

func loadCluster(ctx context.Context, db querier, in *record.Codec, s *nodepool.Stored) error {
	var data, more pgtype.DriverBytes
	var turn nodepool.Turn
	var use nodepool.PastUse
	return cmp.Or(
		eachRow(ctx, db, `SELECT machine FROM machines ORDER BY name`, nil, []any{&data}, func() error {
			s.Machines = append(s.Machines, new(nodepool.Machine))
			return record.Machine.Decode(in, data, s.Machines[len(s.Machines)-1])
		}),
		eachRow(ctx, db, `SELECT holds, bouts, voided FROM precedence`, nil, []any{&data, &more, &s.Voided}, func() error {
			return cmp.Or(record.Holds.Decode(in, data, &s.Holds), record.Bouts.Decode(in, more, &s.Bouts))
		}),
		eachRow(ctx, db, `SELECT class, team, user_name, last_grant, since FROM turns`, nil, []any{&turn.Class, &turn.Team, &turn.User, &turn.LastGrant, &turn.Since}, func() error {
			s.Turns = append(s.Turns, turn)
			return nil
		}),
		eachRow(ctx, db, `SELECT nodepool, team, user_name, used, since, served_at, served_place, served_share, served_jobs FROM past_use`, nil,
			[]any{&use.Nodepool, &use.Team, &use.User, &use.Used, &use.Since, &use.Served.At, &use.Served.Place, &use.Served.Share, &use.Served.Jobs}, func() error {
				s.Uses = append(s.Uses, use)
				return nil
			}),
		eachReason(ctx, db, `SELECT `+reasonFields+` FROM live_reasons`, nil, func(r nodepool.ReasonChange) { s.Reasons[r.Cohort] = r.Deferral }))
}

func loadJobs(ctx context.Context, db querier, in *record.Codec, s *nodepool.Stored) (err error) {
	if s.Jobs, err = queryJobs(ctx, db, in, `SELECT id, request, status FROM live_jobs`); err != nil {
		return err
	}
	large := map[nodepool.JobID]*nodepool.Job{}
	awaited := map[nodepool.JobID]bool{}
	for _, job := range s.Jobs {
		if job.Serials > 1 || job.IsArray() {
			large[job.ID] = job
		}
		for _, d := range job.Unmet {
			awaited[d.Job] = true
		}
	}
	var id int64
	var page record.Page
	var data pgtype.DriverBytes
	err = eachRow(ctx, db, `SELECT job, kind, page, record FROM job_pages ORDER BY job, kind, page`, nil, []any{&id, &page.Kind, &page.Number, &data}, func() error {
		if job := large[nodepool.JobID(id)]; job != nil {
			return page.Format().Decode(in, data, job)
		}
		return fmt.Errorf("%w: job %d has a page, but is not a large live job", record.ErrUnreadable, id)
	})
	if err == nil && len(awaited) > 0 {
		s.Awaited, err = queryJobs(ctx, db, in, finishedByID, slices.Collect(maps.Keys(awaited)))
	}
	return err
}

// queryJobs reads rows of id, request and status.
func queryJobs(ctx context.Context, db querier, in *record.Codec, sql string, args ...any) ([]*nodepool.Job, error) {
	var jobs []*nodepool.Job
	var id int64
	var request, status pgtype.DriverBytes
	err := eachRow(ctx, db, sql, args, []any{&id, &request, &status}, func() error {
		job := &nodepool.Job{ID: nodepool.JobID(id)}
		if err := errors.Join(record.Request.Decode(in, request, &job.Request), record.Status.Decode(in, status, job)); err != nil {
			return fmt.Errorf("job %d: %w", id, err)
		}
		jobs = append(jobs, job)
		return nil
	})
	return jobs, err
}
