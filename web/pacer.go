package web

import (
	"slices"
	"sync"
	"time"
)

const (
	fastestRefresh = time.Second
	slowestRefresh = time.Minute
	// refreshShare is the part of one core that all open dashboards together may use: one in this many.
	refreshShare = 20
	// mostCounted is enough dashboards to put the cheapest page on slowestRefresh.
	mostCounted = 10_000
)

// A pacer tells each open dashboard when to ask again. They divide the share equally, so more
// dashboards mean slower updates and never a slower scheduler, and a dear page slows only itself: among
// fifty, a page of 2 ms comes round every 2 s, and one of 20 ms every 20 s.
type pacer struct {
	mu  sync.Mutex
	due []time.Time // one for each dashboard that is waiting
}

func (p *pacer) next(now time.Time, cost time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.due = slices.DeleteFunc(p.due, func(due time.Time) bool { return !due.After(now) })
	wait := min(max(cost*refreshShare*time.Duration(len(p.due)+1), fastestRefresh), slowestRefresh)
	if len(p.due) < mostCounted {
		p.due = append(p.due, now.Add(wait))
	}
	return wait
}
