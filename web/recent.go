package web

import (
	"sync"
	"time"
)

// recent works out one report at a time, and keeps the last for refreshShare times what it cost. It is for what is
// dear, and the same for all who may see it.
type recent[Query comparable, Report any] struct {
	mu     sync.Mutex
	query  Query
	report *Report
	forget *time.Timer
}

func (r *recent[Query, Report]) get(query Query, workOut func() (Report, error)) (Report, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.report != nil && r.query == query {
		return *r.report, nil
	}
	began := time.Now()
	report, err := workOut()
	if err != nil {
		return report, err
	}
	if r.forget != nil {
		r.forget.Stop()
	}
	r.query, r.report = query, &report
	r.forget = time.AfterFunc(min(time.Since(began)*refreshShare, slowestRefresh), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.report = nil
	})
	return report, nil
}
