package loop

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/store"
)

const (
	// overlapWeight is the least that is decided while a commit is under way. Less is quick to decide afterwards, and
	// is cheaper to store as one turn than as many.
	overlapWeight = 64
	// largeTurn is so many changed jobs that others should not wait for them.
	largeTurn = 1000
)

// decided is a turn that has yet to be stored.
type decided struct {
	commit *Commit
	update *store.Update
	batch  []*request
}

// writer stores turns in order, all that wait in one transaction, and then publishes and answers each. After a
// failure it does no more: later turns were decided on what may not be so.
type writer struct {
	*Loop
	lease     *store.Lease
	queue     *queue
	log       *decisionLog
	lastEvent store.EventID
	ready     chan struct{}
	stopped   chan struct{}

	mu      sync.Mutex
	waiting []decided
	busy    bool
}

// add returns at once.
func (w *writer) add(turn decided) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = append(w.waiting, turn)
	w.pace()
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

// addAlone is add for a small turn that nothing follows. If the writer is idle it stores the turn itself, which saves
// the time of waking another goroutine.
func (w *writer) addAlone(turn decided) {
	w.mu.Lock()
	idle := !w.busy && len(w.waiting) == 0
	w.mu.Unlock()
	if idle {
		_ = w.store([]decided{turn}) // a failure ends the lease, and so the term
	} else {
		w.add(turn)
	}
}

// pace says when the next turn may be decided. No more than one large turn ever waits behind a commit.
func (w *writer) pace() {
	switch {
	case sizeOf(w.waiting) >= largeTurn/2 || len(w.waiting) >= overlapWeight:
		w.queue.gather(math.MaxInt)
	case w.busy || len(w.waiting) > 0:
		w.queue.gather(overlapWeight)
	default:
		w.queue.gather(0)
	}
}

func sizeOf(turns []decided) (jobs int) {
	for _, turn := range turns {
		jobs += len(turn.update.Jobs)
	}
	return jobs
}

// next returns the turns of the next transaction. A large one has it to itself.
func (w *writer) next() []decided {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := min(1, len(w.waiting))
	for n < len(w.waiting) && sizeOf(w.waiting[:n+1]) < largeTurn {
		n++
	}
	turns := slices.Clone(w.waiting[:n])
	w.waiting, w.busy = slices.Delete(w.waiting, 0, n), n > 0
	w.pace()
	return turns
}

// flush waits until all that has been added is stored and published.
func (w *writer) flush() error {
	mark := &request{done: make(chan struct{})}
	w.add(decided{update: new(store.Update), batch: []*request{mark}})
	select {
	case <-mark.done:
		return nil
	case <-w.stopped:
		return ErrUnavailable
	}
}

// serve returns when the lease ends, or once ctx has and nothing waits.
func (w *writer) serve(ctx context.Context) error {
	defer close(w.stopped)
	for {
		if turns := w.next(); len(turns) > 0 {
			if err := w.store(turns); err != nil {
				return err
			}
			continue
		}
		select {
		case <-w.ready:
		case <-ctx.Done():
			return ctx.Err()
		case <-w.lease.Done():
			return w.lease.Err()
		}
	}
}

func (w *writer) store(turns []decided) error {
	updates := make([]*store.Update, len(turns))
	for i, turn := range turns {
		updates[i] = turn.update
	}
	began := time.Now()
	events, err := w.lease.Commit(updates...)
	if err != nil {
		return err
	}
	took := time.Since(began)
	for i, turn := range turns {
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
