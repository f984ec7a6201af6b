package web

import (
	"sync"
	"time"
)

const (
	fastestRefresh = time.Second
	slowestRefresh = time.Minute
	// refreshShare is the part of one core that all open dashboards together may use: one in this many.
	refreshShare = 25
)

// A pacer tells each open dashboard when to ask again. It books every refresh on one timeline, at
// refreshShare times what it cost, so more dashboards or dearer pages mean slower updates and never
// a slower scheduler: fifty pages of 2 ms each come round every 2.5 s.
type pacer struct {
	mu          sync.Mutex
	bookedUntil time.Time
}

func (p *pacer) next(now time.Time, cost time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	wait := min(max(p.bookedUntil.Sub(now), 0)+cost*refreshShare, slowestRefresh)
	p.bookedUntil = now.Add(wait)
	return max(wait, fastestRefresh)
}
