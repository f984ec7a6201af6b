package queue

import (
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// Guide decides for a walk.
type Guide interface {
	// Sieve returns the bounds for a class, or with nil for every class of the level. Classes may share one until the next step.
	Sieve(*share.Class) *Sieve
	// RulesOut is preempt.Memo.RulesOut, for the claims that have failed since the last step.
	RulesOut(parent share.ID, class *share.Class, size *amount.Vec, after share.Share, near bool) bool
	// Try takes a cohort's next step if it can. With near, it could only be on a machine that has gained, or one with
	// the work of a rival that has risen.
	Try(co *Cohort, near bool, risen []share.ID) bool
	// Could reports whether Try would succeed.
	Could(*Cohort) bool
	// Done reports whether a walk must end.
	Done() bool
	// Pauses reports whether a fair-share walk should leave the rest for later.
	Pauses() bool
}

func (l *Line) try(e *cow.Entry, s *Sieve, kind Kind, g Guide) bool {
	return g.Try(l.Get(model.CohortID(e.ID)), e.Tags&uint64(kind) == 0 && !s.fresh(&e.Trait), s.risen)
}
