package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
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
	Accepted         []Acceptance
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
		len(u.Accepted)+len(u.Endings)+len(u.EndingsDone) == 0 && !u.RestoreSettled
}

// head is the journal's last row.
type head struct {
	lastEvent EventID
	at        time.Time
	counters  nodepool.Counters
}

// transaction is the commit that is being sent, whose statements take their rows as arrays. A lease has one, so that
// its buffers are used again.
type transaction struct {
	*pipe
	out                      record.Codec
	usage                    usageSteps
	added, changed, finished jobRows
	at                       time.Time // of the update that is being put
}

// blobs is a bytea[] parameter.
type blobs = pgtype.FlatArray[[]byte]

// Pending is a commit that has been sent.
type Pending struct {
	lease     *Lease
	events    [][]Event
	committed <-chan struct{} // nil if there was nothing to store
	timeout   *time.Timer
}

// Commit sends some updates to be stored in order, in one transaction. It follows Load, and need not wait for earlier
// commits: if one of them fails, so does this. Any failure ends the lease, since they may or may not have been stored.
func (l *Lease) Commit(updates ...*Update) *Pending {
	timeout := commitTimeout
	for _, u := range updates {
		timeout += time.Duration(len(u.Events)+len(u.Reasons)+len(u.Machines)) * commitTimePerEvent
		for _, change := range u.Jobs {
			timeout += time.Duration(change.After.TextSize()) * commitTimePerByte
		}
	}
	if due := time.Now().Add(timeout); len(l.tx.awaited) == 0 || due.After(l.due) { // it waits for those under way
		l.due = due
	}
	p := &Pending{lease: l, events: make([][]Event, len(updates)), timeout: time.AfterFunc(time.Until(l.due), func() { l.end(context.DeadlineExceeded) })}
	tx := &l.tx
	tx.at = time.Time{}
	for i, u := range updates {
		if !u.Empty() {
			p.events[i], l.head = tx.put(l.Epoch, l.head, u)
		}
	}
	if !tx.at.IsZero() {
		p.committed = tx.commit()
	}
	return p
}

// Wait returns each update's part of the event stream, once they are durable. It must be called for every commit.
func (p *Pending) Wait() ([][]Event, error) {
	defer p.timeout.Stop()
	if p.committed != nil {
		select {
		case <-p.committed:
		case <-p.lease.Done():
		}
	}
	if err := p.lease.Err(); err != nil {
		return nil, unavailable(err) // even with nothing to store, so that a term that is over publishes nothing
	}
	return p.events, nil
}

func (tx *transaction) put(epoch int64, last head, u *Update) ([]Event, head) {
	events := streamEvents(u.After, u, last.lastEvent)
	tx.at = timestamp(u.After.Now())
	next := head{last.lastEvent + EventID(len(events)), tx.at, u.Counters}
	tx.appendJournal(epoch, last, next, events, tx.usage.of(u.Jobs)) // first, since it holds the fence
	tx.putJobs(u.Jobs, events)
	tx.putArrivals(u.Accepted, u.Arrived)
	tx.putNames(&u.Changes)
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
