package queue

import (
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// Guide decides for a walk.
type Guide interface {
	// Sieve returns the bounds for a class, or with nil for every class of the level. Classes may share one until the next step.
	Sieve(*share.Class) *Sieve
	// RulesOut is preempt.Memo.RulesOut, for the claims that have failed since the last step.
	RulesOut(parent share.ID, class *share.Class, size *amount.Vec, bar share.Share, s rules.Search) bool
	// Refuses reports whether such a cap has stopped as small a need since the last step.
	Refuses(*Capped) bool
	// Try takes a cohort's next step if it can. near is nil unless the cohort has slept, and can succeed only there.
	Try(co *Cohort, near *Near) bool
	// Could reports whether Try would succeed.
	Could(*Cohort) bool
	// Done reports whether a walk must end.
	Done() bool
	// Pauses reports whether the walk should leave the rest for later.
	Pauses() bool
}

// Near is where a cohort that has slept may have room: on a machine that has gained, or beside the work of a rival that has risen.
type Near struct {
	Risen   []share.ID
	Exposed []int64 // those of the gained machines on which it could have more by fair share
}

// capped reports whether a try would only find a cohort stopped by its cap again.
func (l *Line) capped(e *cow.Entry, g Guide) bool {
	return e.Tags&awakeTags == awakeTags && g.Refuses(&l.Get(model.CohortID(e.ID)).Capped)
}

func (l *Line) try(e *cow.Entry, s *Sieve, kind Kind, g Guide) bool {
	if e.Tags&uint64(kind) != 0 || s.fresh(&e.Trait) {
		return g.Try(l.Get(model.CohortID(e.ID)), nil)
	}
	return g.Try(l.Get(model.CohortID(e.ID)), &Near{s.risen, s.exposed})
}
