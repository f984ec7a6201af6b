package queue

import (
	"math"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// Free room does not change the reason of a job that awaits preemption, but its promises may move there. Such jobs are
// filed apart, by id, so that the first which fits is found without a look at the others.

// PromisedInDoubt returns the jobs that have promises and are to be judged, rising.
func (l *Line) PromisedInDoubt() (jobs []model.JobID) {
	listed := slices.Compact(slices.Sorted(slices.Values(l.hopeful)))
	l.hopeful = listed[:0]
	for _, id := range listed {
		if co := l.Get(id); co != nil && co.doubted && co.promised {
			l.hopeful, jobs = append(l.hopeful, id), append(jobs, co.First)
		}
	}
	slices.Sort(jobs)
	return jobs
}

// Openings bounds the free room on some machines. The zero Openings has none.
type Openings struct {
	all     cow.Trait
	byScope map[int64]cow.Trait // see scopeOf
}

// scopeOf names where a cohort looks for room.
func scopeOf(pool int, reach int64) int64 { return 2*int64(pool) + reach }

// Add takes in some room in a pool.
func (o *Openings) Add(room cow.Trait, pool *config.Pool) {
	if room.X == 0 {
		return
	} else if o.all.Widen(&room); o.byScope == nil {
		o.byScope = map[int64]cow.Trait{}
	}
	widen := func(scope int64) {
		bound := o.byScope[scope]
		bound.Widen(&room)
		o.byScope[scope] = bound
	}
	for widen(scopeOf(pool.Index, ownPool)); pool != nil; pool = pool.Parent {
		widen(scopeOf(pool.Index, poolsBelow))
	}
}

// NextPromised returns the first job after one that has a promised process that some openings might hold; or 0.
func (l *Line) NextPromised(after model.JobID, o *Openings) model.JobID {
	for e := range l.watching(onOpening, 0, int64(after)+1, math.MaxInt64, o.all) {
		if fits(&e.Trait, new(o.byScope[e.Key.C])) {
			return model.JobID(e.Key.B)
		}
	}
	return 0
}
