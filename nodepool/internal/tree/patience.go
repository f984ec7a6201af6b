package tree

import (
	"slices"
	"time"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/hold"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// A hold whose time is unknown waits on work with no time limit. Such work is slow, and worth waiting for, as long as
// it has run at most twice as long as any that the hold has seen end; past that, and past leastPatience, it is
// overdue. So a hold lasts for days among day-long jobs, and among hour-long ones gives up on a week-long job in hours.
const leastPatience = quantity.Duration(time.Hour)

func patience(h *model.Hold) quantity.Duration { return max(leastPatience, 2*h.Longest) }

// progressed tells the holds that a process is leaving.
func (s *State) progressed(m *fleet.Machine, o *fleet.Occupant) {
	if o.Whole {
		s.holding.reopen()
		s.holding.unstick = true
	}
	for _, was := range s.holds {
		h := was
		awaited := m.Hold != nil && m.Hold.Job == h.Job || h.ForCap && slices.ContainsFunc(s.earmarks, func(e rules.Earmark) bool {
			return e.Job == h.Job && s.shares.Covered(e.Gauge, o)
		})
		overdue := hold.Overdue(o, h.Overdue)
		if s.holding.unstick = s.holding.unstick || overdue; o.Phase == model.Promised || o.Preemptable && !h.ForCap && !s.Job(h.Job).Elastic() ||
			!awaited && (h.RoomAt != 0 || h.Nodepool != s.cfg.Pools[m.Pool].Name) {
			continue
		}
		if ran := s.now.Sub(o.StartedAt); o.Ends == model.Never && ran > h.Longest {
			// One that was overdue says little of the rest. It only doubles the patience, so that in the end any is enough.
			if h.Longest = ran; overdue {
				h.Longest = min(ran, patience(&was))
			}
			if h.Overdue != 0 {
				h.Overdue, s.holding.last, s.holding.unstick = min(h.Overdue, s.now.Add(-patience(&h))), nil, true
			}
		}
		if awaited {
			h.ProgressAt = s.now
		}
		if h.Longest != was.Longest || h.Overdue != was.Overdue || h.ProgressAt != was.ProgressAt {
			s.setHold(h.Job, new(h))
		}
	}
}

// begun tells the holds that a promised process has begun, so that its time counts afresh.
func (s *State) begun(o *fleet.Occupant) {
	for i := range s.holds {
		if hold.Overdue(o, s.holds[i].Overdue) {
			s.holding.last, s.holding.unstick = nil, true
		}
	}
}

// testPatience marks the work that has become overdue, once a hold has got nowhere for a while and keeps another job out.
func (s *State) testPatience(h model.Hold, f *hold.Forecast) {
	at := max(h.CheckAt, h.ProgressAt.Add(leastPatience))
	switch {
	case h.RoomAt != 0 || h.Stuck:
	case f.Rules.HoldPatience != 0:
		s.reviewBy(s.lapsesAt(&h))
	case !s.line.KeepsOut(h.Job) && !f.Job.Elastic(): // those that fair share keeps out give that as their reason
	case at > s.now:
		s.reviewBy(at)
	default:
		oldest := f.Oldest(h.Machines)
		if h.ForCap {
			oldest = f.Relief().Oldest
		}
		if h.CheckAt = min(oldest, s.now).Add(patience(&h)); h.CheckAt <= s.now {
			h.Overdue, s.holding.last, s.holding.unstick = s.now.Add(-patience(&h))+1, nil, true
			s.stir(f.Class.Pool)
		} else {
			s.reviewBy(h.CheckAt)
		}
		s.setHold(h.Job, &h)
	}
}

// lapsesAt returns when a hold passes on, under a stated hold_patience. One whose time is known never does.
func (s *State) lapsesAt(h *model.Hold) model.Time {
	if stated := s.rulesOf(s.Job(h.Job)).HoldPatience; stated != 0 && h.RoomAt == 0 {
		return h.ProgressAt.Add(stated)
	}
	return model.Never
}

// lapseHolds ends those holds, and reports whether there were any. Others may use their machines before the next is made.
func (s *State) lapseHolds() (some bool) {
	for _, h := range s.holds {
		if s.lapsesAt(&h) <= s.now {
			s.setHold(h.Job, nil)
			s.edit(h.Job).LapsedAt, some = s.now, true
		}
	}
	return some
}
