package tree

import (
	"cmp"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// A user whose earlier jobs keep starting is not starving, and must not take every hold from the fair line. So their
// turns are put off: for a wait of at most putOffs delays or longestPutOff, unless they have so many jobs as to fill the tree floods times over.
const (
	longestPutOff = quantity.Duration(24 * time.Hour)
	putOffs       = 6
	floods        = 32
	slack         = 4 // how many of its delays a turn can then lie before the last start
)

// postponement is a party's bids that are ripe, but whose turn has not come.
type postponement struct {
	firm         bool    // one of them is put off only for a time
	place        int64   // the first of theirs
	ask          float64 // the largest share that one asks
	smallestWave float64 // the least that one asks which counts as part of a flood; 0 if none does
}

// turn returns when a bid's turn for a hold has come. One whose user held twice what it asks at the start of their
// last job, an earlier one, must wait its delay again.
func (s *State) turn(co *queue.Cohort) model.Time {
	bid, party, class := co.Bid(), s.shares.PartyOf(co.Account), s.shares.ClassOf(co.Account)
	served, size, delay := party.Served, &co.Worker.Size, rules.HoldDelay(co.Shape, class.Rules)
	if s.cfg.QueueOrder == config.FIFO && !class.Fair() || served.Place > bid.Place || bid.Ripe > s.now {
		return bid.Ripe
	} else if !class.Fair() {
		size = new(size.Times(co.Shape.Processes))
	}
	ask, at, latest := class.Basis.Of(size, 1).Fraction(), served.At, bid.Ripe.Add(min(longestPutOff, putOffs*min(longestPutOff, delay))-delay)
	flood := float64(served.Jobs)*ask >= floods
	if flood {
		latest = model.Never
	}
	switch {
	case class.Fair() && class.Basis.Of(&s.shares.Get(co.Account).Use, 1).Fraction() >= ask:
		at = model.Never // fair share itself serves a user who has as much
	case class.HoldAfter != nil || at == 0:
	case s.now >= latest:
		return bid.Ripe
	case share.Share(served.Share).Fraction() >= 2*ask && at.Add(delay) > s.now:
		at = min(at.Add(delay), latest)
	default:
		at = at.Add(-slack * delay)
	}
	if p := s.holding.postponed.Get(int64(party.ID)); at > s.now {
		if p.firm, p.place, p.ask = p.firm || at != model.Never, min(cmp.Or(p.place, bid.Place), bid.Place), max(p.ask, ask); flood {
			p.smallestWave = min(cmp.Or(p.smallestWave, ask), ask)
		}
		s.holding.postponed.Set(s.owner, int64(party.ID), p)
	}
	return max(bid.Ripe, at)
}

// recheckTurns has the bids weighed again if a start, or a fall in what an account holds, may have brought a turn forward.
func (s *State) recheckTurns(account share.ID, started bool) {
	if s.holding.postponed.Len() == 0 {
		return
	}
	party, class := s.shares.PartyOf(account), s.shares.ClassOf(account)
	switch p, served := s.holding.postponed.Get(int64(party.ID)), party.Served; {
	case p.place == 0:
	case class.Fair() && class.Basis.Of(&s.shares.Get(account).Use, 1).Fraction() < p.ask,
		started && (served.Place > p.place || p.smallestWave > 0 && float64(served.Jobs)*p.smallestWave < floods),
		started && p.firm && share.Share(served.Share).Fraction() < 2*p.ask:
		s.holding.ripens = 0
	}
}
