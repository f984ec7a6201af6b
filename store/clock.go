package store

import (
	"sync/atomic"
	"time"

	"github.com/berth/berth/nodepool"
)

// clock runs at the pace of the host's monotonic clock and is only ever moved forward, so a step
// of the host's wall clock changes nothing, and a step back of the database's does not stop it.
type clock struct {
	start  time.Time
	origin atomic.Int64 // the reading at start
}

func (c *clock) elapsed() time.Duration { return time.Since(c.start) }

// reach makes sure that the clock reads at least t.
func (c *clock) reach(t time.Time) {
	origin := t.UnixMicro() - c.elapsed().Microseconds()
	for old := c.origin.Load(); origin > old && !c.origin.CompareAndSwap(old, origin); {
		old = c.origin.Load()
	}
}

// Now returns the database's time without asking for it. It never goes back.
func (s *Store) Now() nodepool.Time {
	return nodepool.Time(s.clock.origin.Load() + s.clock.elapsed().Microseconds())
}

// timestamp converts for a timestamptz parameter, where an unset time is the Unix epoch.
func timestamp(t nodepool.Time) time.Time { return time.UnixMicro(int64(t)) }
