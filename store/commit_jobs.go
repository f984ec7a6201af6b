package store

import (
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
)

const (
	pageSize         = 16 // how many serials a page of processes covers
	jobsPerStatement = 1024
)

func pageOf(p *nodepool.Process) int32 { return p.Serial / pageSize }

// cutPage splits processes, which rise by serial, after the given page.
func cutPage(processes []*nodepool.Process, page int32) (on, after []*nodepool.Process) {
	n := 0
	for n < len(processes) && pageOf(processes[n]) <= page {
		n++
	}
	return processes[:n], processes[n:]
}

// eachChangedPage visits the pages that differ between two lists of a job's processes.
func eachChangedPage(before, after []*nodepool.Process, visit func(page int32, was, is []*nodepool.Process)) {
	for len(before)+len(after) > 0 {
		next := after
		if len(after) == 0 || len(before) > 0 && before[0].Serial < after[0].Serial {
			next = before
		}
		page := pageOf(next[0])
		var was, is []*nodepool.Process
		was, before = cutPage(before, page)
		is, after = cutPage(after, page)
		if !slices.Equal(was, is) {
			visit(page, was, is)
		}
	}
}

func processesOf(job *nodepool.Job) []*nodepool.Process {
	if job == nil {
		return nil
	}
	return job.Processes
}

type jobRows struct {
	ids                        []int64
	requests, statuses, events blobs
}

type finishedRows struct {
	jobRows
	endedAt                       []time.Time
	states, users, classes, names []string
}

// putJobs writes one row for each changed job. The events of the commits in which a job arrives,
// first starts and finishes ride in that row. Others get rows of their own, since a job may have
// any number of them and its row is rewritten whole.
func (tx *transaction) putJobs(changes []nodepool.JobChange, events []Event) {
	histories := eventsByJob(events)
	for some := range slices.Chunk(changes, jobsPerStatement) {
		tx.putJobRows(some, histories)
		tx.putPages(some)
		tx.spill()
	}
	tx.putHistories(histories)
}

// putJobRows takes the events that it stores out of histories.
func (tx *transaction) putJobRows(changes []nodepool.JobChange, histories map[nodepool.JobID][]*Event) {
	var added, changed jobRows
	var finished finishedRows
	for _, change := range changes {
		before, job := change.Before, change.After
		rows := &changed
		switch {
		case before != nil && before.Finished():
			// An agent has reported late. Its events get a row of their own.
			tx.Queue(`UPDATE finished_jobs SET ended_at = $2, state = $3, status = $4 WHERE id = $1`,
				job.ID, timestamp(job.Outcome.At), job.State, encode(&tx.out, job, statusFormat))
			continue
		case job.Finished():
			rows = &finished.jobRows
			finished.endedAt = append(finished.endedAt, timestamp(job.Outcome.At))
			finished.states = append(finished.states, string(job.State))
			finished.users = append(finished.users, columnText(job.User))
			finished.classes = append(finished.classes, columnText(job.Class))
			finished.names = append(finished.names, columnText(job.Name))
		case before == nil:
			rows = &added
		}

		request, history := []byte{}, []byte{}
		if rows != &changed || before.Request != job.Request {
			request = encode(&tx.out, &job.Request, requestFormat)
		}
		if own, ok := histories[job.ID]; ok && (rows != &changed || before.Serials == 0 && job.Serials > 0) {
			history = tx.encodeHistory(own)
			delete(histories, job.ID)
		}
		rows.ids = append(rows.ids, int64(job.ID))
		rows.requests = append(rows.requests, request)
		rows.statuses = append(rows.statuses, encode(&tx.out, job, statusFormat))
		rows.events = append(rows.events, history)
	}

	const insertLive = `
		INSERT INTO live_jobs AS old
		SELECT unnest($1::bigint[]), unnest($2::bytea[]), unnest($3::bytea[]), unnest($4::bytea[])`
	if len(added.ids) > 0 {
		tx.Queue(insertLive, added.ids, added.requests, added.statuses, added.events)
	}
	if len(changed.ids) > 0 {
		// Unlike an UPDATE, this has no join for the planner to get wrong.
		tx.Queue(insertLive+`
			ON CONFLICT (id) DO UPDATE SET status = excluded.status, events = old.events || excluded.events,
				request = CASE WHEN excluded.request = '' THEN old.request ELSE excluded.request END`,
			changed.ids, changed.requests, changed.statuses, changed.events)
	}
	if f := &finished; len(f.ids) > 0 {
		// Postgres never runs a full join as a nested loop, which here would be quadratic.
		tx.Queue(`
			WITH old AS (DELETE FROM live_jobs WHERE id = ANY($1) RETURNING id, events),
			new AS (
				SELECT unnest($1::bigint[]) AS id, unnest($2::timestamptz[]) AS ended_at, unnest($3::text[]) AS state,
					unnest($4::text[]) AS user_name, unnest($5::text[]) AS class, unnest($6::text[]) AS name,
					unnest($7::bytea[]) AS request, unnest($8::bytea[]) AS status, unnest($9::bytea[]) AS events)
			INSERT INTO finished_jobs
			SELECT id, ended_at, state, user_name, class, name, request, status, coalesce(old.events, '') || new.events
			FROM new FULL JOIN old USING (id)`,
			f.ids, f.endedAt, f.states, f.users, f.classes, f.names, f.requests, f.statuses, f.events)
	}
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

func (tx *transaction) encodeHistory(events []*Event) []byte {
	records := encode(&tx.out, events[0], jobEventFormat)
	for _, event := range events[1:] {
		records = append(records, encode(&tx.out, event, jobEventFormat)...)
	}
	return records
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
		records = append(records, tx.encodeHistory(history))
	}
	tx.Queue(`INSERT INTO job_events SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::bytea[])`,
		jobs, firsts, records)
}

func (tx *transaction) putPages(changes []nodepool.JobChange) {
	var jobs, emptiedJobs []int64
	var pages, emptiedPages []int32
	var records blobs
	for _, change := range changes {
		_, before := cutPage(processesOf(change.Before), 0)
		_, after := cutPage(change.After.Processes, 0)
		eachChangedPage(before, after, func(page int32, _, processes []*nodepool.Process) {
			if len(processes) == 0 {
				emptiedJobs, emptiedPages = append(emptiedJobs, int64(change.After.ID)), append(emptiedPages, page)
				return
			}
			jobs, pages = append(jobs, int64(change.After.ID)), append(pages, page)
			records = append(records, encode(&tx.out, &processes, pageFormat))
		})
	}
	if len(emptiedJobs) > 0 {
		tx.Queue(`
			DELETE FROM process_pages WHERE ctid = ANY(ARRAY(
				SELECT (SELECT ctid FROM process_pages p WHERE p.job = e.job AND p.page = e.page)
				FROM unnest($1::bigint[], $2::integer[]) AS e(job, page)))`, emptiedJobs, emptiedPages)
	}
	if len(jobs) > 0 {
		tx.Queue(`
			INSERT INTO process_pages SELECT unnest($1::bigint[]), unnest($2::integer[]), unnest($3::bytea[])
			ON CONFLICT (job, page) DO UPDATE SET processes = excluded.processes`, jobs, pages, records)
	}
}
