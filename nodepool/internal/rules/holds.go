package rules

import (
	"math"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Unless its class says otherwise, a job may have a hold once it has waited firstHold and holdFactor times its time
// limit, or at most lastHold: 25 minutes for a job of 5, and a day for one of 6 hours or more. So a wait is out of
// proportion before others are made to wait for it.
const (
	firstHold     = quantity.Duration(5 * time.Minute)
	holdFactor    = 4
	lastHold      = quantity.Duration(24 * time.Hour)
	unlimitedHold = quantity.Duration(time.Hour) // for a job with no time limit
)

// HoldDelay returns how long a job waits before it may have a hold.
func HoldDelay(s *model.Shape, rules *config.Rules) quantity.Duration {
	if rules.HoldAfter != nil {
		return *rules.HoldAfter
	} else if s.TimeLimit == 0 {
		return unlimitedHold
	}
	return min(lastHold, firstHold+holdFactor*min(lastHold, s.TimeLimit))
}

// Ripe returns when the job will have waited that long.
func (c *Case) Ripe() model.Time {
	return max(c.Job.LapsedAt, max(c.Job.QueuedAt, c.Shape.NotBefore).Add(HoldDelay(c.Shape, c.Rules)))
}

// Earmark is what a hold keeps of one cap.
type Earmark struct {
	Asked
	fleet.Hold
	Resource string
	Since    int64
}

// Earmarked returns a cap that the job is within, but not beside what holds keep of it, with the first such hold's
// job; or nil. Of a limit of 4 GPUs with 1 in use, a hold for 2 leaves 1 to the jobs that would outlast it.
func (c *Case) Earmarked() *Reason {
	if len(c.World.Earmarks) == 0 || !c.Capped() {
		return nil
	}
	since := int64(math.MaxInt64) // a hold gives way only to earlier ones, so that no two wait for each other
	for i := range c.World.Holds {
		if h := &c.World.Holds[i]; h.Job == c.Job.ID && !h.Stuck {
			since = h.Since
		}
	}
	for k := range c.Shares.Caps(c.Fleet, c.Account, c.leastBill(), share.WithHoldings) {
		left := k.Limit - k.Used - k.Asked
		for i := 0; left >= 0 && k.Asked > 0 && i < len(c.World.Earmarks); i++ {
			e := &c.World.Earmarks[i]
			if e.Gauge != k.Gauge() || e.Resource != k.Resource || e.Rank == c.Rules.Rank() && e.Since >= since || !c.Outlasts(&e.Hold) {
				continue
			} else if left -= e.Amount; left < 0 && c.quiet {
				c.fallShort(&k, k.Limit-k.Used-left)
				return new(Reason)
			} else if left < 0 {
				kept := new(k)
				r := c.because("what is left of %s is held for job %d, which has waited long for it, so this job in class %s may not use it",
					capName(kept), e.Job, c.Class.Name)
				r.Kept = kept
				return r.about(k.Resource).on(e.Job)
			}
		}
	}
	return nil
}

// Outbid reports whether the job would be Earmarked if it started after every hold's time, as it may if it must wait for room.
func (c *Case) Outbid() bool {
	later := *c
	later.Start = model.Never
	return later.Earmarked() != nil
}

func capName(k *share.Cap) string {
	switch limit := limitText(k); k.Kind {
	case share.Allotment:
		return "user " + k.Of + "'s allotment of " + limit
	case share.UserLimit:
		return "user " + k.Of + "'s limit" + within(k) + " of " + limit
	case share.TeamLimit:
		return "team " + k.Of + "'s limit of " + limit
	case share.DriverShare:
		return "the " + limit + " that class " + k.Of + "'s drivers may use"
	default:
		return "class " + k.Of + "'s limit of " + limit
	}
}

// heldForJob tells of held machines only when there is room, which hosts_busy has then found.
func heldForJob(c *Case) *Reason {
	if c.room == nil {
		return c.Earmarked()
	} else if c.raise(place.Holds) {
		c.Watch.On |= Anything
		return c.Earmarked()
	}
	m, _ := c.barredSeat(place.Holds)
	if m == nil {
		return nil
	}
	return c.because("class %s has room, but it is held for job %d, which is ahead in line", c.Class.Name, m.Hold.Job).on(m.Hold.Job)
}

func holdTests(c *Case, n *fleet.Need) []Test {
	return []Test{{"held", "held for another job", func(s *fleet.Space) bool { return c.Barred(s.Machine, n, place.Holds) }}}
}
