package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// failure is a search for victims that found nothing. It spares later claims in the same walk from
// going through the same holders: one that needs no less, from no more machines, and would end up no
// worse served, must fail too. A walk in which anything is granted is followed by another, so a
// failure that has gone stale loses nothing.
type failure struct {
	*demand
	searched                           reach
	class                              int
	account                            int64
	deadline                           Time
	place                              int64
	classAfter, accountAfter, jobAfter int64
}

const failuresKept = 32

// comparable reports whether the claim depends on nothing that a failure does not record.
func (cl *claim) comparable() bool {
	a := cl.a
	return a.workers == 1 && !a.withDriver && !a.worker.variable() && len(a.worker.ports) == 0 && len(a.pinned) == 0 &&
		(!a.shape.DistinctHosts || len(a.job.Processes) == 0) && cl.withinLimit()
}

func (c *Cluster) fenced() bool { return c.holds > 0 || !c.drainTimers.Empty() }

func (q *queue) noteFailure(cl *claim, searched reach) {
	if cl.reset(); !cl.comparable() {
		return
	}
	a, r := cl.a, cl.rivalry
	// A larger claim may be stronger, by asking for something that the class is guaranteed.
	if len(a.rules.Guarantee) > 0 && !covered(a.rules, &vec{}, &a.worker.size) {
		return
	}
	if cl.byShare && (len(a.job.Processes) == 0 || cl.c.large() && a.driver == nil) && !a.command && len(a.constraints)+len(a.worker.size.rest) == 0 && !cl.c.fenced() {
		q.hopeless = cow.Trait{X: a.probe.X, Y: a.probe.Y, Z: a.probe.Z, Tags: allTags}
	}
	if searched == (reach{}) {
		return
	}
	if len(r.failures) == failuresKept {
		r.failures = slices.Delete(r.failures, 0, 1)
	}
	r.failures = append(r.failures,
		failure{a.demand, searched, a.rules.Index, a.account, a.deadline(), a.job.Place, cl.classAfter, cl.accountAfter, cl.jobAfter})
}

// unfailed removes from a reach the holders that earlier failures have ruled out.
func (r *rivalry) unfailed(cl *claim, within reach) reach {
	if within == (reach{}) || len(r.failures) == 0 || !cl.comparable() {
		return within
	}
	a := cl.a
	for i := range r.failures {
		f := &r.failures[i]
		sameClass := f.class == a.rules.Index
		if cl.classAfter < f.classAfter || !a.worker.size.covers(&f.worker.size) || !a.narrows(f.demand) ||
			!sameClass && (len(a.rules.Guarantee) > 0 || cl.c.fenced()) ||
			cl.c.fenced() && (a.deadline() < f.deadline || cl.c.aheadOfHold(a, f.place)) {
			continue
		}
		within.outranked = within.outranked && !f.searched.outranked
		within.classes = within.classes && !f.searched.classes
		within.users = within.users && (!f.searched.users || !sameClass || cl.accountAfter < f.accountAfter)
		within.own = within.own && (!f.searched.own || f.account != a.account || cl.jobAfter < f.jobAfter)
	}
	return within
}

// narrows reports whether every machine that d matches is one that other matches, as far as is plain.
func (d *demand) narrows(other *demand) bool {
	return len(other.avoided) == 0 && (!other.command || d.command && d.shape.User == other.shape.User) &&
		(len(other.constraints) == 0 || slices.EqualFunc(d.constraints, other.constraints, Constraint.equal))
}
