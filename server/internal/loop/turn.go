package loop

import (
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
)

const (
	// passBudget is enough for the largest batch of ordinary jobs to be decided before it is answered.
	passBudget = 4 * batchWeight
	// sweptCohorts is how many are judged afresh in each periodic pass.
	sweptCohorts = 128
)

// run commits a batch from the queue. An error ends the term.
func (t *term) run(batch []*request) error {
	if batch[0].Cause == "" {
		return t.turn(batch, t.Now())
	}
	// Settle what time has made due, then let none pass, so that the change is not blamed for it.
	if err := t.turn(nil, t.Now()); err != nil {
		return err
	}
	return t.turn(batch, 0)
}

// turn applies commands, runs a pass, commits, and answers.
func (t *term) turn(batch []*request, now nodepool.Time) error {
	receipts, err := t.recall(batch)
	if err != nil {
		return err
	}
	tx := t.newTx(now)
	if len(batch) > 0 {
		tx.cause = batch[0].Cause
	}
	for i, r := range batch {
		if !t.watched("a command", func() { r.result, r.err = tx.apply(r, receipts) }) {
			return t.retry(now, batch[:i], batch[i:i+1], batch[i+1:])
		}
	}
	commit := &Commit{Commands: len(batch)}
	if !t.pass(tx, commit) {
		if len(batch) <= 1 {
			return t.retry(now, nil, batch, nil)
		}
		return t.retry(now, batch[:len(batch)/2], nil, batch[len(batch)/2:]) // halving finds the culprit
	}
	if err := t.commit(tx, commit); err != nil {
		return err
	}
	for _, r := range batch {
		r.result.Commit = commit
		close(r.done)
	}
	return nil
}

// retry follows a panic, which may have left the working copy half changed. It goes back to the
// last commit, fails the guilty, and gives the commands before and after them a turn each.
func (t *term) retry(now nodepool.Time, before, guilty, after []*request) error {
	t.cluster = t.last.Cluster.Fork()
	for _, r := range guilty {
		r.err = ErrPanic
		close(r.done)
	}
	for _, batch := range [][]*request{before, after} {
		if len(batch) > 0 {
			if err := t.turn(batch, now); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *term) recall(batch []*request) (map[store.Hash]store.Receipt, error) {
	var keys []store.Hash
	for _, r := range batch {
		if r.Idempotency != nil {
			keys = append(keys, r.key)
		}
	}
	if len(keys) == 0 {
		return nil, nil
	}
	return t.last.Lease.Recall(keys)
}

// newTx gives each turn a later time than the last, which is what orders histories and the journal.
func (t *term) newTx(now nodepool.Time) *Tx {
	t.cluster.Advance(max(now, t.cluster.Now()+1))
	return &Tx{Cluster: t.cluster, lease: t.last.Lease, config: t.last.Config, tokens: t.last.Tokens}
}

// pass reports whether the pass returned. If so, tx has become its snapshot and changes.
func (t *term) pass(tx *Tx, commit *Commit) bool {
	began := time.Now()
	defer func() { commit.PassTime = time.Since(began) }()
	return t.watched("a pass", func() {
		if commit.Commands > 0 || tx.cause != "" {
			t.cluster.Attribute(tx.cause)
		}
		if t.sweepDue {
			t.sweepDue = false
			t.cluster.Sweep(sweptCohorts)
		}
		t.cluster.SetBudget(passBudget)
		t.cluster.Pass()
		tx.Cluster, tx.update.Changes = t.cluster.Commit()
	})
}

// commit stores what a turn has done, and publishes it.
func (t *term) commit(tx *Tx, commit *Commit) error {
	if err := t.last.Lease.Err(); err != nil {
		return err // a term that was left behind must not publish over its successor
	}
	var events []store.Event
	if !tx.update.Empty() {
		began := time.Now()
		var err error
		if events, err = t.last.Lease.Commit(tx.Cluster, &tx.update); err != nil {
			return err
		}
		commit.CommitTime = time.Since(began)
	}
	t.last.Cluster, t.last.Config, t.last.Tokens = tx.Cluster, tx.config, tx.tokens
	t.last.LastEvent += store.EventID(len(events))
	commit.Snapshot, commit.Changes, commit.departed = new(t.last), tx.update.Changes, departures(tx.update.Jobs)
	t.publish(commit)
	t.last.feed.add(events)
	t.log.record(commit, events)
	return nil
}
