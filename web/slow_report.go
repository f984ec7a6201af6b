package web

import (
	"sync"
	"time"
)

// A slowReport is one that may take seconds on a large site, and is the same for all who may see it. It is worked out
// in the background, with no more than refreshShare of a core, so that no page waits for it.
type slowReport[T any] struct {
	mu     sync.Mutex
	latest *T
	err    error
	due    time.Time     // when the next may be begun
	done   chan struct{} // nil unless one is being worked out
}

const (
	// reportPatience is how long a page waits for a new report before it shows the last.
	reportPatience = 30 * time.Millisecond
	// reportLife is how long past its due a report may still be shown.
	reportLife = time.Minute
)

// get returns nil while there is no recent report.
func (r *slowReport[T]) get(workOut func() (T, error)) (*T, error) {
	r.mu.Lock()
	if r.done == nil && time.Now().After(r.due) {
		if time.Since(r.due) > reportLife {
			r.latest = nil
		}
		r.done, r.err = make(chan struct{}), nil
		go r.work(workOut)
	}
	done := r.done
	r.mu.Unlock()
	if done != nil {
		select {
		case <-done:
		case <-time.After(reportPatience):
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest, r.err
}

func (r *slowReport[T]) work(workOut func() (T, error)) {
	began := time.Now()
	report, err := workOut()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err = err; err == nil {
		r.latest, r.due = &report, began.Add(time.Since(began)*refreshShare)
	}
	close(r.done)
	r.done = nil
}
