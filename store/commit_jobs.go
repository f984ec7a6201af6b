package store

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// rowsPerStatement lets the database store some rows while the next are encoded.
const rowsPerStatement = 1024

// jobRows is some rows of live_jobs or finished_jobs, by column. A column that stops short is null from there on.
type jobRows struct {
	ids, cohorts                        []int64
	names, users, classes, states, ends []string
	teams                               []string
	submitted                           []time.Time
	started, ended                      pgtype.FlatArray[pgtype.Timestamptz]
	requests, statuses, events          blobs
}

const jobColumns = `
	unnest($1::bigint[]) AS id, unnest($2::text[]) AS name, unnest($3::text[]) AS user_name, unnest($4::text[]) AS class,
	unnest($5::text[]) AS state, nullif(unnest($6::text[]), '') AS end_kind, unnest($7::timestamptz[]) AS submitted_at,
	unnest($8::timestamptz[]) AS started_at, unnest($9::timestamptz[]) AS ended_at,
	unnest($10::bytea[]) AS request, unnest($11::bytea[]) AS status, unnest($12::bytea[]) AS events,
	nullif(unnest($14::text[]), '') AS team, nullif(unnest($13::bigint[]), 0) AS cohort`

// queue leaves no rows, and keeps the room for the next.
func (r *jobRows) queue(tx *transaction, sql string) {
	if len(r.ids) == 0 {
		return
	}
	tx.Queue(sql, r.ids, r.names, r.users, r.classes, r.states, r.ends, r.submitted, r.started, r.ended, r.requests, r.statuses, r.events, r.cohorts, r.teams)
	*r = jobRows{
		ids: r.ids[:0], cohorts: r.cohorts[:0], names: emptied(r.names), users: r.users[:0], classes: r.classes[:0], states: r.states[:0], ends: r.ends[:0],
		teams: r.teams[:0], submitted: r.submitted[:0], started: r.started[:0], ended: r.ended[:0],
		requests: emptied(r.requests), statuses: emptied(r.statuses), events: emptied(r.events),
	}
}

// emptied lets go of what a column refers to.
func emptied[S ~[]T, T any](column S) S { return slices.Delete(column, 0, len(column)) }

func (r *jobRows) add(job *nodepool.Job, request, status, events []byte) {
	row := len(r.ids)
	r.ids, r.states, r.submitted = append(r.ids, int64(job.ID)), append(r.states, string(job.State)), append(r.submitted, timestamp(job.SubmittedAt))
	r.names, r.users, r.classes = append(r.names, record.Text(job.Name)), append(r.users, record.Text(job.User)), append(r.classes, record.Text(job.Class))
	r.requests, r.statuses, r.events = append(r.requests, request), append(r.statuses, status), append(r.events, events)
	if job.Team != "" {
		r.teams = setAt(r.teams, row, record.Text(job.Team))
	}
	if job.Cohort != 0 {
		r.cohorts = setAt(r.cohorts, row, int64(job.Cohort))
	}
	if job.StartedAt != 0 {
		r.started = setAt(r.started, row, pgtype.Timestamptz{Time: timestamp(job.StartedAt), Valid: true})
	}
	if o := job.Outcome; o != nil {
		r.ends, r.ended = setAt(r.ends, row, string(o.End)), setAt(r.ended, row, pgtype.Timestamptz{Time: timestamp(o.At), Valid: true})
	}
}

func setAt[S ~[]T, T any](column S, row int, value T) S {
	return append(append(column, make(S, row-len(column))...), value)
}

// putJobs writes one row for each changed job. The events of the commits in which a job arrives,
// first starts and finishes ride in that row. Others get rows of their own, since a job may have
// any number of them and its row is rewritten whole.
func (tx *transaction) putJobs(changes []nodepool.JobChange, events []Event) {
	histories := eventsByJob(events)
	for some := range slices.Chunk(changes, rowsPerStatement) {
		tx.putJobRows(some, histories)
		tx.putPages(some)
		tx.putNotices(some)
	}
	tx.putHistories(histories)
}

// putJobRows takes the events that it stores out of histories.
func (tx *transaction) putJobRows(changes []nodepool.JobChange, histories map[nodepool.JobID][]*Event) {
	added, changed, finished := &tx.added, &tx.changed, &tx.finished
	for _, change := range changes {
		before, job := change.Before, change.After
		rows := changed
		switch {
		case before != nil && before.Finished():
			// An agent has reported late. Its events get a row of their own.
			tx.Queue(`UPDATE finished_jobs SET ended_at = $2, state = $3, end_kind = $4, status = $5 WHERE id = $1`,
				job.ID, timestamp(job.Outcome.At), job.State, job.Outcome.End, record.Status.Encode(&tx.out, job))
			continue
		case job.Finished():
			rows = finished
		case before == nil:
			rows = added
		}
		request, history := []byte{}, []byte{}
		if rows != changed || before.Request != job.Request {
			request = record.Request.Encode(&tx.out, &job.Request)
		}
		if own, ok := histories[job.ID]; ok && (rows != changed || before.Serials == 0 && job.Serials > 0) {
			history = record.History.Encode(&tx.out, &own)
			delete(histories, job.ID)
		}
		rows.add(job, request, record.Status.Encode(&tx.out, job), history)
	}

	added.queue(tx, `INSERT INTO live_jobs SELECT `+jobColumns)
	// Unlike an UPDATE, this has no join for the planner to get wrong.
	changed.queue(tx, `
		INSERT INTO live_jobs AS old SELECT `+jobColumns+`
		ON CONFLICT (id) DO UPDATE SET name = excluded.name, class = excluded.class, state = excluded.state, end_kind = excluded.end_kind,
			started_at = excluded.started_at, ended_at = excluded.ended_at, cohort = excluded.cohort, status = excluded.status, team = excluded.team,
			events = old.events || excluded.events, request = CASE WHEN excluded.request = '' THEN old.request ELSE excluded.request END`)
	// Postgres never runs a full join as a nested loop, which here would be quadratic.
	finished.queue(tx, `
		WITH old AS (DELETE FROM live_jobs WHERE id = ANY($1) RETURNING id, events), new AS (SELECT `+jobColumns+`)
		INSERT INTO finished_jobs
		SELECT id, name, user_name, class, state, end_kind, submitted_at, started_at, ended_at, request, status, coalesce(old.events, '') || new.events, team
		FROM new FULL JOIN old USING (id)`)
}

func eventsByJob(events []Event) map[nodepool.JobID][]*Event {
	histories := make(map[nodepool.JobID][]*Event, len(events))
	for i := range events {
		if event := &events[i]; event.Subject == AboutJob {
			histories[event.Job] = append(histories[event.Job], event)
		}
	}
	return histories
}

func (tx *transaction) putHistories(histories map[nodepool.JobID][]*Event) {
	if len(histories) == 0 {
		return
	}
	var jobs, firsts []int64
	var records blobs
	for job, history := range histories {
		jobs = append(jobs, int64(job))
		firsts = append(firsts, int64(history[0].ID))
		records = append(records, record.History.Encode(&tx.out, &history))
	}
	tx.Queue(`INSERT INTO job_events SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::bytea[])`,
		jobs, firsts, records)
}

// pageRows is some rows of job_pages, by column.
type pageRows struct {
	jobs    []int64
	kinds   []int16
	numbers []int32
	records blobs
}

func (r *pageRows) add(job nodepool.JobID, page record.Page) {
	r.jobs, r.kinds, r.numbers = append(r.jobs, int64(job)), append(r.kinds, page.Kind), append(r.numbers, page.Number)
}

const insertPages = `INSERT INTO job_pages SELECT unnest($1::bigint[]), unnest($2::smallint[]), unnest($3::integer[]), unnest($4::bytea[])`

// queue leaves no rows.
func (r *pageRows) queue(tx *transaction, sql string) {
	if len(r.jobs) > 0 {
		tx.Queue(sql, r.jobs, r.kinds, r.numbers, r.records)
	}
	*r = pageRows{}
}

// putPages sends them a part at a time, so that the database stores one while the next is encoded.
func (tx *transaction) putPages(changes []nodepool.JobChange) {
	var added, changed, cleared pageRows
	var gone []nodepool.JobID
	sent := tx.out.Written
	send := func() {
		added.queue(tx, insertPages) // which takes half as long as an upsert
		changed.queue(tx, insertPages+` ON CONFLICT (job, kind, page) DO UPDATE SET record = excluded.record`)
		sent = tx.out.Written
	}
	for _, change := range changes {
		if change.After.Finished() {
			if change.Before != nil && record.MayHavePages(change.Before) {
				gone = append(gone, change.After.ID)
			}
			continue
		}
		for _, page := range record.ChangedPages(change.After, change.Before) {
			rows, data := &changed, page.Format().Encode(&tx.out, change.After)
			if len(data) == 0 {
				cleared.add(change.After.ID, page)
				continue
			} else if page.IsNew(change.Before) {
				rows = &added
			}
			rows.add(change.After.ID, page)
			if rows.records = append(rows.records, data); tx.out.Written-sent >= partBytes {
				send()
			}
		}
	}
	if send(); gone != nil {
		tx.Queue(`DELETE FROM job_pages WHERE job = ANY($1)`, gone)
	}
	if len(cleared.jobs) > 0 {
		tx.Queue(`
			DELETE FROM job_pages WHERE ctid = ANY(ARRAY(
				SELECT (SELECT ctid FROM job_pages p WHERE p.job = e.job AND p.kind = e.kind AND p.page = e.page)
				FROM unnest($1::bigint[], $2::smallint[], $3::integer[]) AS e(job, kind, page)))`, cleared.jobs, cleared.kinds, cleared.numbers)
	}
}
