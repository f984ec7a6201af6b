package loop

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
)

const (
	// overlapWeight is the least that is decided while a commit is under way. Less is quick to decide afterwards, and
	// is cheaper to store as one turn than as many.
	overlapWeight = 64
	// largeTurn is a size for which others should not wait.
	largeTurn = sliceWeight
	// commitGap is the time between transactions that are under way together. It spreads them over a round trip.
	commitGap = time.Millisecond
)

// decided is a turn that has yet to be stored.
type decided struct {
	commit *Commit
	update *store.Update
	batch  []*request
	size   int // in small jobs' worth
}

// transaction is some turns that have been sent to the database together.
type transaction struct {
	*store.Pending
	turns []decided
	began time.Time
}

// writer stores turns in order, all that wait in one transaction, and then publishes and answers each. It keeps as many
// transactions under way as fit in a round trip, which for a database nearby is one; but a large one is encoded while
// the last is being stored. After a failure it does no more: later turns were decided on what may not be so.
type writer struct {
	*Loop
	lease     *store.Lease
	queue     *queue
	log       *decisionLog
	lastEvent store.EventID
	depth     int           // how many transactions fit in a round trip
	ready     chan struct{} // holds a signal while there may be something to send
	sent      chan transaction
	stopped   <-chan struct{}

	mu       sync.Mutex
	waiting  []decided
	underWay []int // the sizes of transactions, from being taken until they have been published
	resting  bool  // the last of them is being sent, or commitGap has yet to pass
}

func newWriter(l *Loop, lease *store.Lease, queue *queue, stopped <-chan struct{}) *writer {
	return &writer{
		Loop: l, lease: lease, queue: queue, log: newDecisionLog(l.options.Log), depth: min(1+int(lease.RoundTrip/commitGap), store.MostUnderWay),
		ready: make(chan struct{}, 1), sent: make(chan transaction, store.MostUnderWay), stopped: stopped,
	}
}

// update changes the writer's state, and lets on whoever may then go on.
func (w *writer) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	behind := sizeOf(w.waiting)
	for _, size := range w.underWay[min(1, len(w.underWay)):] {
		behind += size
	}
	switch {
	case behind >= largeTurn/2 || len(w.waiting) >= overlapWeight:
		w.queue.gather(math.MaxInt) // no more than one large turn ever waits behind a commit
	case !w.free() || len(w.waiting) > 0:
		w.queue.gather(overlapWeight)
	default:
		w.queue.gather(0)
	}
	if w.free() && len(w.waiting) > 0 {
		signal(w.ready)
	}
}

func (w *writer) free() bool {
	return !w.resting && (len(w.underWay) < w.depth || len(w.underWay) == 1 && sizeOf(w.waiting) >= largeTurn/2)
}

// sizeOfChanges is about what they cost to store, in small jobs' worth.
func sizeOfChanges(changes *nodepool.Changes) int {
	processes := 0
	for _, change := range changes.Jobs {
		gained := change.After.Held()
		if change.Before != nil {
			gained -= change.Before.Held()
		}
		processes += max(gained, -gained)
	}
	return len(changes.Jobs) + len(changes.Reasons) + len(changes.Machines) + processes/4
}

func sizeOf(turns []decided) (size int) {
	for _, turn := range turns {
		size += turn.size
	}
	return size
}

// add returns at once.
func (w *writer) add(turn decided) { w.update(func() { w.waiting = append(w.waiting, turn) }) }

// send is add for some turns, but sends the next transaction itself if one may go. A large turn has one to itself.
func (w *writer) send(more ...decided) {
	var turns []decided
	w.update(func() {
		if w.waiting = append(w.waiting, more...); !w.free() || len(w.waiting) == 0 {
			return
		}
		n := 1
		for n < len(w.waiting) && sizeOf(w.waiting[:n+1]) < largeTurn {
			n++
		}
		turns = slices.Clone(w.waiting[:n])
		w.waiting, w.underWay, w.resting = slices.Delete(w.waiting, 0, n), append(w.underWay, sizeOf(turns)), true
	})
	if turns == nil {
		return
	}
	updates := make([]*store.Update, len(turns))
	for i, turn := range turns {
		updates[i] = turn.update
	}
	began := time.Now()
	w.sent <- transaction{w.lease.Commit(updates...), turns, began}
	if wake := func() { w.update(func() { w.resting = false }) }; w.depth == 1 {
		wake()
	} else {
		time.AfterFunc(commitGap, wake)
	}
}

// flush waits until all that has been added is stored and published.
func (w *writer) flush() error {
	mark := &request{done: make(chan struct{})}
	w.add(decided{update: new(store.Update), batch: []*request{mark}})
	select {
	case <-mark.done:
		return nil
	case <-w.stopped:
	case <-w.lease.Done():
	}
	return ErrUnavailable
}

// keepSending returns when the writer is stopped.
func (w *writer) keepSending() error {
	for {
		select {
		case <-w.ready:
			w.send()
		case <-w.stopped:
			return nil
		}
	}
}

// keepPublishing returns when a commit fails or the writer is stopped.
func (w *writer) keepPublishing() error {
	for {
		select {
		case tx := <-w.sent:
			if err := w.conclude(tx); err != nil {
				return err
			}
			w.update(func() { w.underWay = slices.Delete(w.underWay, 0, 1) })
		case <-w.stopped:
			return nil
		}
	}
}

// conclude waits for a transaction, and then publishes and answers its turns.
func (w *writer) conclude(tx transaction) error {
	events, err := tx.Wait()
	if err != nil {
		return err
	}
	took := time.Since(tx.began)
	for i, turn := range tx.turns {
		if commit := turn.commit; commit != nil {
			if !turn.update.Empty() {
				commit.CommitTime = took
			}
			w.lastEvent += store.EventID(len(events[i]))
			commit.LastEvent, commit.departed = w.lastEvent, departures(commit.Changes.Jobs)
			w.publish(commit)
			commit.feed.add(events[i])
			w.log.record(commit, events[i])
		}
		for _, r := range turn.batch {
			r.result.Commit = turn.commit
			r.finish()
		}
	}
	return nil
}
