package queue

import (
	"iter"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
)

// Bid is the claim of a cohort's first job to a hold. The zero Bid is none.
type Bid struct {
	Scope Scope
	Ripe  model.Time // from when it has waited long enough
	Place int64
	Rank  int
}

// Scope is what a job lacks: a cap, by its share.Cap.Gauge, or room in a pool.
type Scope int64

// RoomIn returns the scope of a pool's room.
func RoomIn(pool int) Scope { return Scope(-1 - pool) }

// Pool undoes RoomIn. It is negative for a cap.
func (s Scope) Pool() int { return int(-1 - s) }

// bidOf gives one to a job that holds nothing, or a service, if it lacks only what other jobs could keep taking.
func bidOf(c *rules.Case, r *rules.Reason) Bid {
	bid := Bid{RoomIn(c.Class.Home), c.Ripe(), c.Job.Place, c.Class.Rank()}
	switch {
	case c.Next.Count() > 0 && !c.Job.IsService() || r.ActionBy != model.Nobody:
	case r.Cap != nil && r.Cap.Gauge() != 0:
		bid.Scope = Scope(r.Cap.Gauge())
		return bid
	case r.Code == model.HostsBusy || r.Code == model.FairShareReached:
		return bid
	}
	return Bid{}
}

// Bid returns the cohort's, as of when it was last judged.
func (c *Cohort) Bid() Bid { return c.filed.bid }

// topRank is above any, so that a trait's W is never negative.
const topRank = 1 << 40

func (b Bid) entry(co *Cohort) (e cow.Entry, ok bool) {
	if b.Scope == 0 {
		return e, false
	}
	e = cow.Entry{Key: cow.Key{A: int64(b.Scope), B: int64(b.Ripe), C: b.Place}, Trait: co.Probe.Flip(), ID: int64(co.ID)}
	e.W = int64(topRank - b.Rank)
	return e, true
}

func (l *Line) rebid(co *Cohort, old, fresh Bid) {
	if e, ok := old.entry(co); ok {
		l.bids.Delete(l.owner, e.Key)
	}
	if e, ok := fresh.entry(co); ok {
		l.bids.Insert(l.owner, e)
		l.bidders = append(l.bidders, co.ID)
	}
}

// NewBidders returns the cohorts whose bids have changed since it was last called. Some may have gone.
func (l *Line) NewBidders() (ids []model.CohortID) {
	ids, l.bidders = l.bidders, nil
	return ids
}

// Scopes returns those in which there are bids.
func (l *Line) Scopes() (scopes []Scope) {
	for e := l.bids.Find(cow.First, cow.Any); e != nil; e = l.bids.Find(cow.Key{A: e.Key.A + 1}, cow.Any) {
		scopes = append(scopes, Scope(e.Key.A))
	}
	return scopes
}

// Bidders yields the cohorts that bid in a scope, the first to ripen first. room bounds the processes that could
// have a hold at a rank, and must not grow with the rank; it may shrink as the loop goes on.
func (l *Line) Bidders(scope Scope, room func(rank int) *cow.Trait) iter.Seq[*Cohort] {
	return func(yield func(*Cohort) bool) {
		for e := range l.bids.Filter(cow.Key{A: int64(scope)}, cow.Any, func(t *cow.Trait) bool { return fits(t, room(int(topRank-t.W))) }) {
			if e.Key.A != int64(scope) || !yield(l.Get(model.CohortID(e.ID))) {
				return
			}
		}
	}
}
