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
	Machine(name string) (nodepool.MachineView, bool)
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
	tx.putResults(u.Results)
	tx.putReasons(&u.Changes, l.head.counters.Cohort)
	tx.putMachines(after, &u.Changes)
	tx.putPrecedence(&u.Changes)
	if u.Config != nil {
		tx.putNodepools(u.Config)
	}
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
