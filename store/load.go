package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
)

// State is all that a leader keeps in memory.
type State struct {
	nodepool.Stored               // without its Config, which comes from Version
	Version         ConfigVersion // the latest; version 0 in a new database
	Tokens          []Token
	LastEvent       EventID
	CommittedAt     nodepool.Time // the time of the last commit
	RestoredFrom    nodepool.Time // if set, this is a backup of that time, and its jobs have yet to be marked
}

// Load reads the live state, and moves the clock past the last commit. Nobody else can be writing,
// so its queries need no transaction.
func (l *Lease) Load(ctx context.Context) (*State, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	db := l.writer
	state := &State{Stored: nodepool.Stored{Reasons: map[nodepool.CohortID]nodepool.Deferral{}}}
	in := newReader()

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
	state.CommittedAt, state.RestoredFrom = nodepool.TimeOf(at), nodepool.TimeOf(restoredFrom.Time)
	l.head = head{state.LastEvent, state.Counters}

	var key int64
	var record pgtype.DriverBytes
	for _, part := range []struct {
		name, sql string
		read      func() error
	}{
		{"machines", `SELECT 0, machine FROM machines ORDER BY name`, func() error {
			machine := new(nodepool.Machine)
			state.Machines = append(state.Machines, machine)
			return decode(in, record, machine, machineFormat)
		}},
		{"reasons", `SELECT cohort, reason FROM live_reasons`, func() error {
			var reason nodepool.ReasonChange
			err := decode(in, record, &reason, reasonFormat)
			state.Reasons[nodepool.CohortID(key)] = reason.Deferral
			return err
		}},
		{"holds", `SELECT 0, holds FROM holds`, func() error { return decode(in, record, &state.Holds, holdsFormat) }},
	} {
		if err := eachRow(ctx, db, part.sql, nil, []any{&key, &record}, part.read); err != nil {
			return nil, fmt.Errorf("loading %s: %w", part.name, unavailable(err))
		}
	}
	if state.Jobs, err = loadJobs(ctx, db, in); err != nil {
		return nil, fmt.Errorf("loading jobs: %w", unavailable(err))
	}
	if state.Tokens, err = loadTokens(ctx, db); err != nil {
		return nil, fmt.Errorf("loading tokens: %w", err)
	}
	state.Version, err = configVersion(ctx, db, `ORDER BY version DESC LIMIT 1`)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("loading the configuration: %w", err)
	}
	return state, nil
}

func loadJobs(ctx context.Context, db querier, in *codec) ([]*nodepool.Job, error) {
	later := map[nodepool.JobID][]*nodepool.Process{}
	var id int64
	var record pgtype.DriverBytes
	err := eachRow(ctx, db, `SELECT job, processes FROM process_pages ORDER BY job, page`, nil, []any{&id, &record}, func() error {
		var page []*nodepool.Process
		err := decode(in, record, &page, pageFormat)
		later[nodepool.JobID(id)] = append(later[nodepool.JobID(id)], page...)
		return err
	})
	if err != nil {
		return nil, err
	}
	jobs, err := queryJobs(ctx, db, in, `SELECT id, request, status FROM live_jobs`)
	for _, job := range jobs {
		job.Processes = append(job.Processes, later[job.ID]...)
		for _, p := range job.Processes {
			p.Job = job.ID
		}
	}
	return jobs, err
}

// queryJobs reads rows of id, request and status.
func queryJobs(ctx context.Context, db querier, in *codec, sql string, args ...any) ([]*nodepool.Job, error) {
	var jobs []*nodepool.Job
	var id int64
	var request, status pgtype.DriverBytes
	err := eachRow(ctx, db, sql, args, []any{&id, &request, &status}, func() error {
		job := &nodepool.Job{ID: nodepool.JobID(id)}
		if err := errors.Join(decode(in, request, &job.Request, requestFormat), decode(in, status, job, statusFormat)); err != nil {
			return fmt.Errorf("job %d: %w", id, err)
		}
		jobs = append(jobs, job)
		return nil
	})
	return jobs, err
}
