package store

import (
	"context"
	"time"

	"github.com/berth/berth/nodepool"
)

const (
	commitTimeout = 10 * time.Second
	// commitTimePerEvent lets a pass that touches a million jobs finish on a slow disk.
	commitTimePerEvent = 200 * time.Microsecond
	// commitTimePerByte does the same for one that ends a few jobs with very long commands.
	commitTimePerByte = 200 * time.Nanosecond
)

// View is the state that a commit leads to; a snapshot of a nodepool.Cluster is one.
type View interface {
	Now() nodepool.Time // later than that of any earlier commit
	Job(nodepool.JobID) *nodepool.Job
	Deferral(*nodepool.Job) *nodepool.Deferral
}

// Update is all that one transaction stores.
type Update struct {
	nodepool.Changes
	Configs          []ConfigVersion
	Tokens           []Token
	DeletedTokens    []string
	ReinstatedTokens []string
	Receipts         []Receipt
	RestoreSettled   bool // the jobs have been marked for State.RestoredFrom
}

// Empty reports whether there is nothing to store.
func (u *Update) Empty() bool {
	return u.Changes.Empty() && len(u.Configs)+len(u.Tokens)+len(u.DeletedTokens)+len(u.ReinstatedTokens)+len(u.Receipts) == 0 && !u.RestoreSettled
}

// head is the journal's last row.
type head struct {
	lastEvent EventID
	counters  nodepool.Counters
}

// Commit stores an update durably and returns its part of the event stream. It follows Load.
// Any failure ends the lease, since the update may or may not have been stored.
func (l *Lease) Commit(after View, u *Update) ([]Event, error) {
	events := streamEvents(after, u, l.head.lastEvent)
	next := head{l.head.lastEvent + EventID(len(events)), u.Counters}

	timeout := commitTimeout + time.Duration(len(events))*commitTimePerEvent
	for _, change := range u.Jobs {
		timeout += time.Duration(change.After.TextSize()) * commitTimePerByte
	}
	ctx, cancel := context.WithTimeout(l.ctx, timeout)
	defer cancel()
	tx := &transaction{ctx: ctx, conn: l.writer, at: timestamp(after.Now())}
	defer tx.sending.Wait()
	tx.appendJournal(l.Epoch, next, events, usageChanges(u.Jobs)) // first, since it holds the fence
	tx.putJobs(u.Jobs, events)
	tx.putReasons(&u.Changes, l.head.counters.Cohort)
	tx.putMachines(&u.Changes)
	tx.putConfigs(u.Configs)
	tx.putTokens(u.Tokens, u.DeletedTokens, u.ReinstatedTokens)
	tx.putReceipts(u.Receipts)
	if u.RestoreSettled {
		tx.Queue(`UPDATE lease SET restored_from = NULL`)
	}

	if err := tx.commit(); err != nil {
		l.end(err)
		return nil, unavailable(l.Err())
	}
	l.head = next
	return events, nil
}

func (tx *transaction) putMachines(changes *nodepool.Changes) {
	if len(changes.RemovedMachines) > 0 {
		tx.Queue(`DELETE FROM machines WHERE name = ANY($1)`, changes.RemovedMachines)
	}
	if len(changes.Machines) > 0 {
		var names []string
		var records blobs
		for _, m := range changes.Machines {
			names = append(names, m.Name)
			records = append(records, encode(&tx.out, m, machineFormat))
		}
		tx.Queue(`
			INSERT INTO machines SELECT unnest($1::text[]), unnest($2::bytea[])
			ON CONFLICT (name) DO UPDATE SET machine = excluded.machine`, names, records)
	}
	if changes.HoldsChanged {
		tx.Queue(`
			INSERT INTO holds (holds) VALUES ($1) ON CONFLICT (singleton) DO UPDATE SET holds = excluded.holds`,
			encode(&tx.out, &changes.Holds, holdsFormat))
	}
}

type reasonRows struct {
	cohorts []int64
	times   []time.Time
	records blobs
}

// putReasons keeps each cohort's latest reason live, and retires the others. Cohorts after
// lastStored are new, so they have no row to retire.
func (tx *transaction) putReasons(changes *nodepool.Changes, lastStored nodepool.CohortID) {
	if len(changes.Reasons)+len(changes.RemovedCohorts) == 0 {
		return
	}
	var retired []int64
	var live, past reasonRows
	replacedAt := make(map[nodepool.CohortID]nodepool.Time, len(changes.Reasons))
	retire := func(cohort nodepool.CohortID) {
		if cohort <= lastStored {
			retired = append(retired, int64(cohort))
		}
	}
	for _, cohort := range changes.RemovedCohorts {
		replacedAt[cohort] = 0
		retire(cohort)
	}
	for i := len(changes.Reasons) - 1; i >= 0; i-- {
		reason, rows := &changes.Reasons[i], &past
		if at, replaced := replacedAt[reason.Cohort]; !replaced {
			rows = &live
			retire(reason.Cohort)
		} else if at == reason.At {
			continue // it lasted no time
		}
		replacedAt[reason.Cohort] = reason.At
		rows.cohorts = append(rows.cohorts, int64(reason.Cohort))
		rows.times = append(rows.times, timestamp(reason.At))
		rows.records = append(rows.records, encode(&tx.out, reason, reasonFormat))
	}

	if len(retired) > 0 {
		tx.Queue(`
			WITH old AS (DELETE FROM live_reasons WHERE cohort = ANY($1) RETURNING *)
			INSERT INTO past_reasons SELECT cohort, at, $2, reason FROM old`, retired, tx.at)
	}
	if len(past.cohorts) > 0 {
		tx.Queue(`INSERT INTO past_reasons SELECT unnest($1::bigint[]), unnest($2::timestamptz[]), $4, unnest($3::bytea[])`,
			past.cohorts, past.times, past.records, tx.at)
	}
	if len(live.cohorts) > 0 {
		tx.Queue(`INSERT INTO live_reasons SELECT unnest($1::bigint[]), unnest($2::timestamptz[]), unnest($3::bytea[])`,
			live.cohorts, live.times, live.records)
	}
}
