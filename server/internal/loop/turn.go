package loop

import (
	"runtime"
	"time"

	"github.com/berth/berth/nodepool"
)

const (
	// A pass is stopped after passTime, and passTimePerJob for each job in its commands, and goes on in the next turn.
	// That is enough for a batch of ordinary jobs to be stored once, already decided.
	passTime       = 5 * time.Millisecond
	passTimePerJob = 6 * time.Microsecond
	// yieldEvery is how often a pass lets the writer and callers run. While the collector has the other cores, each step
	// of their way would otherwise wait 10 ms for the runtime to preempt it.
	yieldEvery = time.Millisecond
	// sliceWeight is how much of some large work is done in one turn, in small jobs' worth.
	sliceWeight = 500
	// mostRewritten stops a pass too, since a job or a reason takes several times as long to store as to decide.
	mostRewritten = 3 * sliceWeight / 2
	// smallPass is the steps, and the size of cluster, below which a pass is never stopped: only a busy processor makes it slow.
	smallPass = 8000
	// fewLooks ends that exemption sooner where there are many machines, since one step may look at them all.
	fewLooks = 100_000
	// sweptCohorts is how many are judged afresh in each periodic pass.
	sweptCohorts = 128
)

// run decides a batch from the queue, which may be empty, and then a slice of each kind of large work that is under way.
// Each slice has a turn of its own, so that the batch's answers do not wait for it.
func (t *term) run(batch []*request) {
	behind := t.last.unfinished()
	if len(batch) > 0 && batch[0].Cause != "" {
		// Settle what time has made due, then let none pass, so that the change is not blamed for it.
		t.turn(nil, t.Now())
		t.turn(batch, 0)
	} else if len(batch) > 0 || !behind {
		t.turn(batch, t.Now())
	}
	if !behind {
		return
	}
	if len(t.last.endings) > 0 {
		_ = t.slice((*Tx).endSlice)
	}
	if t.cluster.Arriving(0) {
		t.arrive()
	} else if len(t.last.endings) == 0 && !t.cluster.AtRest() {
		t.turn(nil, t.Now())
	}
}

// slice applies a part of some large work.
func (t *term) slice(apply func(*Tx) error) error {
	r := &request{Command: Command{Weight: sliceWeight, Apply: apply}, slice: true, done: make(chan struct{})}
	t.turn([]*request{r}, t.Now())
	return r.err
}

// turn applies commands, runs a pass, and hands the result to the writer.
func (t *term) turn(batch []*request, now nodepool.Time) {
	if len(batch) == 0 && t.cluster.Attributed() {
		now = 0 // no time passes in the rest of an admin's pass either
	}
	tx := t.newTx(now)
	if len(batch) > 0 && t.last.Cluster.AtRest() { // or it would be blamed for the rest of an earlier pass
		tx.cause = batch[0].Cause
	}
	weight, began := 0, time.Now()
	for i, r := range batch {
		if i > 0 && time.Since(began) > t.options.applyTime {
			t.last.queue.putBack(batch[i:])
			batch = batch[:i]
			break
		} else if weight += r.Weight; !t.watched("a command", func() { r.result, r.err = tx.apply(r) }) {
			t.retry(now, batch[:i], batch[i:i+1], batch[i+1:])
			return
		}
	}
	allowed := passTime + time.Duration(weight)*passTimePerJob
	if len(batch) > 0 && !batch[0].slice && !t.last.Cluster.AtRest() {
		allowed = 0 // the rest of the earlier pass follows in a turn of its own
	}
	switch commit := (&Commit{Commands: len(batch)}); {
	case t.pass(tx, commit, allowed):
		t.commit(tx, decided{commit: commit, batch: batch, size: max(weight, sizeOfChanges(&tx.update.Changes))})
	case len(batch) <= 1:
		t.retry(now, nil, batch, nil)
	default:
		t.retry(now, batch[:len(batch)/2], nil, batch[len(batch)/2:]) // halving finds the culprit
	}
}

// retry follows a panic, which may have left the working copy half changed. It goes back to the
// last turn, fails the guilty, and gives the commands before and after them a turn each.
func (t *term) retry(now nodepool.Time, before, guilty, after []*request) {
	t.cluster = t.last.Cluster.Fork()
	for _, r := range guilty {
		r.fail(ErrPanic)
	}
	for _, batch := range [][]*request{before, after} {
		if len(batch) > 0 {
			t.turn(batch, now)
		}
	}
}

// newTx gives each turn a later time than the last, which is what orders histories and the journal.
func (t *term) newTx(now nodepool.Time) *Tx {
	t.cluster.Advance(max(now, t.cluster.Now()+1))
	return &Tx{Cluster: t.cluster, writer: t.writer, config: t.last.Config, tokens: t.last.Tokens, endings: t.last.endings}
}

// pass reports whether the pass returned. If so, tx has become its snapshot and changes.
func (t *term) pass(tx *Tx, commit *Commit, allowed time.Duration) bool {
	began := time.Now()
	defer func() { commit.PassTime = time.Since(began) }()
	return t.watched("a pass", func() {
		if commit.Commands > 0 || tx.cause != "" {
			t.cluster.Attribute(tx.cause)
		}
		var yielded time.Duration
		t.cluster.StopWhen(func(steps int) bool {
			if jobs, machines := t.cluster.Size(); max(steps, jobs+machines) < smallPass && steps*machines < fewLooks {
				return false
			}
			took := time.Since(began)
			if took-yielded > yieldEvery {
				yielded = took
				runtime.Gosched()
			}
			return took > allowed || t.cluster.Rewritten() > mostRewritten
		})
		if t.sweepDue {
			t.sweepDue = false
			t.cluster.Sweep(sweptCohorts)
		}
		t.cluster.Pass()
		tx.Cluster, tx.update.Changes = t.cluster.Commit()
	})
}

// commit has what a turn has done stored, published and answered. The next turn starts from it at once.
func (t *term) commit(tx *Tx, turn decided) {
	t.last.Cluster, t.last.Config, t.last.Tokens, t.last.endings = tx.Cluster, tx.config, tx.tokens, tx.endings
	tx.update.After, turn.update = tx.Cluster, &tx.update
	turn.commit.Snapshot, turn.commit.Changes = new(t.last), tx.update.Changes
	switch {
	case t.last.unfinished():
		t.writer.add(turn)
		t.last.queue.owe()
	case len(turn.batch) == 1 && turn.size < overlapWeight && t.last.queue.len() == 0:
		t.writer.send(turn) // nothing is waiting to be decided, and waking the writer would take as long as this
	default:
		t.writer.add(turn)
	}
}
