package loop

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

const (
	// heaviest is the most that one command counts for.
	heaviest = sliceWeight
	// smallWeight is the further room in each turn, so that single requests ride with a heavy
	// command and do not wait behind all the others.
	smallWeight = sliceWeight / 4
	queueWeight = 200_000
)

// queue holds the commands that wait for a turn. Urgent ones have as much room again of their own.
type queue struct {
	size  int
	ready chan struct{} // holds a signal while there may be something to take

	mu               sync.Mutex
	waiting          []*request
	ordinary, urgent load
	lastCause        string // of the last batch taken
	owed             bool   // a turn is wanted even if no command comes
	least            int    // the weight that is worth a turn at present: see writer.update
}

type load struct{ commands, weight int }

func (l *load) add(r *request, sign int) {
	l.commands += sign
	l.weight += sign * r.Weight
}

func newQueue(size int) *queue { return &queue{size: size, ready: make(chan struct{}, 1)} }

func (q *queue) loadOf(r *request) *load {
	if r.Urgent {
		return &q.urgent
	}
	return &q.ordinary
}

func (q *queue) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

// push reports whether there was room. Batches cannot use up the room of single requests.
func (q *queue) push(r *request) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	load := q.loadOf(r)
	if load.commands >= q.size || r.Weight > 1 && load.weight+r.Weight > queueWeight {
		return false
	}
	load.add(r, +1)
	q.waiting = append(q.waiting, r)
	q.signal()
	return true
}

// owe asks for a turn.
func (q *queue) owe() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.owed = true
	q.signal()
}

// gather keeps commands back until they weigh so much.
func (q *queue) gather(least int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.least = least
	q.signal()
}

func (q *queue) due() bool {
	weight := q.ordinary.weight + q.urgent.weight
	if q.owed {
		weight += overlapWeight
	}
	return weight >= max(1, q.least)
}

func (q *queue) signal() {
	if q.due() {
		signal(q.ready)
	}
}

// signal leaves a signal in a channel that has room for one.
func signal(ready chan<- struct{}) {
	select {
	case ready <- struct{}{}:
	default:
	}
}

// take returns commands with one Cause, oldest first, as many as fit in a turn. Admins' changes
// need a turn each, so the other commands get one between any two of them.
// It drops the commands whose callers have gone.
func (q *queue) take() (batch []*request, due bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.due() {
		return nil, false
	} else if q.owed = false; len(q.waiting) == 0 {
		return nil, true
	}
	room, cause := heaviest+smallWeight, q.waiting[0].Cause
	if q.lastCause != "" && slices.ContainsFunc(q.waiting, func(r *request) bool { return r.Cause == "" }) {
		cause = ""
	}
	q.lastCause = cause
	q.waiting = slices.DeleteFunc(q.waiting, func(r *request) bool {
		if !closed(r.abandoned) {
			if r.Weight > room || r.Cause != cause {
				return false
			}
			room -= r.Weight
			batch = append(batch, r)
		} else {
			r.fail(context.Canceled)
		}
		q.loadOf(r).add(r, -1)
		return true
	})
	q.share()
	return batch, true
}

// putBack returns the commands for which a turn had no time.
func (q *queue) putBack(rest []*request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, r := range rest {
		q.loadOf(r).add(r, +1)
	}
	q.waiting = slices.Concat(rest, q.waiting)
	q.share()
}

// share puts each owner's first command before anyone's second, and so on, so that one's flood does not hold up the others.
func (q *queue) share() {
	if len(q.waiting) == 0 {
		return
	}
	ahead := map[string]int{}
	for _, r := range q.waiting {
		r.round = ahead[r.Owner]
		ahead[r.Owner]++
	}
	slices.SortStableFunc(q.waiting, func(a, b *request) int { return cmp.Compare(a.round, b.round) })
	// An admin's change is taken only from the front, where a flood would otherwise always have a command.
	if i := slices.IndexFunc(q.waiting, func(r *request) bool { return r.Cause != "" }); i > 0 {
		change := q.waiting[i]
		q.waiting = slices.Insert(slices.Delete(q.waiting, i, i+1), 0, change)
	}
	q.signal()
}
