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

// Update is all that one turn of the loop stores.
type Update struct {
	After View
	nodepool.Changes
	Endings          []Ending // new ones
	EndingsDone      []int64  // by Ending.ID
	Configs          []ConfigVersion
	Tokens           []Token
	DeletedTokens    []string
	ReinstatedTokens []string
	Receipts         []Receipt
	RestoreSettled   bool // the jobs have been marked for State.RestoredFrom
}

// Empty reports whether there is nothing to store.
func (u *Update) Empty() bool {
	return u.Changes.Empty() && len(u.Configs)+len(u.Tokens)+len(u.DeletedTokens)+len(u.ReinstatedTokens)+len(u.Receipts) == 0 &&
		len(u.Endings)+len(u.EndingsDone) == 0 && !u.RestoreSettled
}

// head is the journal's last row.
type head struct {
	lastEvent EventID
	counters  nodepool.Counters
}

// Commit stores some updates in order, in one transaction, and returns each one's part of the event stream. It
// follows Load. Any failure ends the lease, since they may or may not have been stored.
func (l *Lease) Commit(updates ...*Update) ([][]Event, error) {
	if l.Err() != nil {
		return nil, unavailable(l.Err()) // even with nothing to store, so that a term that is over publishes nothing
	}
	timeout := commitTimeout
	for _, u := range updates {
		timeout += time.Duration(len(u.Events)+len(u.Reasons)+len(u.Machines)) * commitTimePerEvent
		for _, change := range u.Jobs {
			timeout += time.Duration(change.After.TextSize()) * commitTimePerByte
		}
	}
	ctx, cancel := context.WithTimeout(l.ctx, timeout)
	defer cancel()
	tx := &transaction{ctx: ctx, conn: l.writer}
	defer tx.sending.Wait()
	events, last := make([][]Event, len(updates)), l.head
	for i, u := range updates {
		if !u.Empty() {
			events[i], last = tx.put(l.Epoch, last, u)
		}
	}
	if tx.at.IsZero() {
		return events, nil
	} else if err := tx.commit(); err != nil {
		l.end(err)
		return nil, unavailable(l.Err())
	}
	l.head = last
	return events, nil
}

func (tx *transaction) put(epoch int64, last head, u *Update) ([]Event, head) {
	events := streamEvents(u.After, u, last.lastEvent)
	next := head{last.lastEvent + EventID(len(events)), u.Counters}
	tx.at = timestamp(u.After.Now())
	tx.appendJournal(epoch, next, events, usageChanges(u.Jobs)) // first, since it holds the fence
	tx.putJobs(u.Jobs, events)
	tx.putResults(u.Results)
	tx.putReasons(&u.Changes, last.counters.Cohort)
	tx.putMachines(u.After, &u.Changes)
	tx.putPrecedence(&u.Changes)
	if u.Config != nil {
		tx.putNodepools(u.Config)
	}
	tx.putConfigs(u.Configs)
	tx.putTokens(u.Tokens, u.DeletedTokens, u.ReinstatedTokens)
	tx.putReceipts(u.Receipts)
	tx.putEndings(u.Endings, u.EndingsDone)
	if u.RestoreSettled {
		tx.Queue(`UPDATE lease SET restored_from = NULL`)
	}
	return events, next
}
