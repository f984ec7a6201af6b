package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// Explanation is why a job waits, and what would start it.
type Explanation struct {
	Deferral *Deferral // nil if it wants nothing more
	Also     []Deferral
	report.Findings
	Remedies []Remedy
}

// Explain works out a job's explanation on a snapshot. The job need not be in the cluster any more.
// standing is asked only about a fair-share job that waits; see Survey.Standing.
func (c *Cluster) Explain(job *Job, standing func(class, user string) *report.Standing) *Explanation {
	return c.explain(job, standing, c)
}

// explain tries remedies on base, which is c but for a job that is only planned.
func (c *Cluster) explain(job *Job, standing func(class, user string) *report.Standing, base *Cluster) *Explanation {
	e := &Explanation{Findings: report.Findings{
		Class: job.Class, User: job.User, At: c.now.UTC(), Requested: job.Resources, Processes: job.Shape.Processes,
		Estimate: report.Estimate{Basis: "it is not waiting"},
	}}
	e.Effective, e.ShareOrder = c.Effective(job)
	if rules := c.cfg.Class(job.Class); rules != nil {
		e.Nodepool, e.Quantum = rules.Pool.Name, quantity.Size(rules.Pool.Quantum)
	}
	for _, p := range job.Processes {
		if p.Phase != Promised && p.Index != DriverIndex {
			e.Held++
		}
	}
	if job.Cohort == 0 {
		return e
	}

	q := c.inquire(job)
	e.Deferral = c.Deferral(job)
	for _, r := range q.reasons {
		if r != q.first {
			e.Also = append(e.Also, Deferral{r.code, r.sentence(q.ask), r.resource, r.actor(), c.now})
		}
	}
	q.surveyMachines(&e.Findings)
	q.describeCaps(&e.Findings)
	q.describeWait(&e.Findings)
	if q.worker.borrows {
		q.describeShare(&e.Findings, standing(job.Class, job.User))
	}
	e.Blockers = q.describeBlockers()
	e.Ahead = q.ahead()
	e.Estimate = q.estimate(e.Ahead)
	e.Remedies = q.remedies(base, e.Ahead)
	return e
}

// inquiry looks into one waiting job on one snapshot.
type inquiry struct {
	c *Cluster
	*ask
	standing *standing
	first    reason   // its deferral's
	reasons  []reason // all that apply, in the order of the codes

	// Worked out when first needed.
	suitable []*machine
	running  []*Job
	holdings map[capKey][]holding
}

func (c *Cluster) inquire(job *Job) *inquiry {
	co := c.cohort(job.Cohort)
	a := c.askOf(co)
	a.job = job
	q := &inquiry{c: c, ask: &a, standing: co.standing}
	if !job.grantable() { // all that it lacks has been promised
		q.ask = a.leastStart()
	}
	q.reasons = c.reasons(q.ask, q.standing)
	// Where the charge depends on the machine, the verdict knows figures that the checks do not.
	q.first = co.verdict.reason
	if i := slices.IndexFunc(q.reasons, func(r reason) bool {
		return r.code == co.verdict.Code && (q.first.code == "" || r.about == q.first.about)
	}); i >= 0 && q.first.code == "" {
		q.first = q.reasons[i]
	} else if i >= 0 {
		q.reasons[i] = q.first
	} else {
		q.reasons = slices.Insert(q.reasons, 0, q.first)
	}
	return q
}

// reasons runs every check that judge would, without stopping at the first that fails.
func (c *Cluster) reasons(a *ask, s *standing) (found []reason) {
	note := func(r reason) bool {
		if r.code != "" {
			found = append(found, r)
		}
		return r.code != ""
	}
	least := a.leastStart()
	homeless := s.code != "" && note(c.unsuited(least))
	whole, next := least.bill(s.charge(least)), a.bill(s.charge(a))
	exceeded := map[Code]bool{}
	for _, r := range append(c.capsPassed(least, &whole, alone), c.overHeadroom(least, &whole, alone)) {
		exceeded[r.about] = note(r)
	}
	if a.job.promised == 0 {
		note(a.heldBack())
	}
	if a.rules.Paused {
		note(reason{code: ClassPaused})
	}
	if s.code != "" && !homeless && !c.fitsEmpty(least, offlineFence) {
		homeless = note(c.unavailable(least))
	}
	if a.job.promised > 0 {
		return append(found, reason{code: AwaitingPreemption})
	}
	if a.worker.borrows && !homeless {
		note(c.atMaximum(a, s))
	}
	for _, r := range c.capsPassed(a, &next, withHoldings) {
		if !exceeded[r.about] {
			note(r)
		}
	}
	note(c.ramping(a))
	if homeless {
		return found
	}
	if a.worker.borrows && c.sharedRoom(a) != 0 {
		note(reason{code: FairShareReached})
	}
	for _, r := range c.roomReasons(a) {
		if !exceeded[r.about] || r.about == "" {
			note(r)
		}
	}
	return found
}

func (c *Cluster) capsPassed(a *ask, b *bill, h holdings) []reason {
	return []reason{c.overAllotment(a, b, h), c.overLimit(a, b, h), c.overDriverShare(a, h)}
}

// roomReasons tries each of the last four codes by itself.
func (c *Cluster) roomReasons(a *ask) (found []reason) {
	seats, ok := c.place(a, nowView, 0, nil)
	if !ok {
		return []reason{{code: HostsBusy}}
	}
	if _, ok := c.place(a, nowView, drainFence, nil); !ok {
		r, _ := c.maintenance(a, seats, 0)
		found = append(found, r)
	}
	b := a.bill(c.workersCharge(a, seats, nowView))
	found = append(found, c.overHeadroom(a, &b, withHoldings))
	if _, ok := c.place(a, nowView, holdFence, nil); !ok {
		for _, taken := range seats {
			if m := c.machines.Get(taken.host); c.barred(m, a, taken.need, holdFence) {
				return append(found, reason{code: HeldForJob, other: m.heldFor})
			}
		}
	}
	return found
}

// applies returns the reason with this code, if it is one of the job's.
func (q *inquiry) applies(code Code) (reason, bool) {
	i := slices.IndexFunc(q.reasons, func(r reason) bool { return r.code == code })
	if i < 0 {
		return reason{}, false
	}
	return q.reasons[i], true
}

// capInTheWay returns the first cap, headroom included, that keeps an ask from starting now.
func (c *Cluster) capInTheWay(a *ask, s *standing) reason {
	b := a.bill(s.charge(a))
	if r := c.overCap(a, &b, withHoldings); r.code != "" {
		return r
	}
	return c.overHeadroom(a, &b, withHoldings)
}

// hasRoom reports whether an ask could be granted behind the fences, without preempting.
func (c *Cluster) hasRoom(a *ask, s *standing, f fences) bool {
	if c.capInTheWay(a, s).code != "" {
		return false
	}
	_, ok := c.place(a, nowView, f, nil)
	return ok
}

// suitableMachines returns the machines that, when empty, would take one of the job's processes.
func (q *inquiry) suitableMachines() []*machine {
	if q.suitable != nil {
		return q.suitable
	}
	q.suitable = []*machine{}
	if q.workers > 0 {
		for h := range q.c.suitableHosts(q.ask, &q.worker) {
			q.suitable = append(q.suitable, q.c.machines.Get(h.id))
		}
	}
	if q.withDriver {
		for h := range q.c.suitableHosts(q.ask, q.driver) {
			if q.workers == 0 || !q.matches(h, &q.worker) || !q.worker.suits(h) {
				q.suitable = append(q.suitable, q.c.machines.Get(h.id))
			}
		}
	}
	return q.suitable
}

// runningJobs returns every live job that holds something.
func (q *inquiry) runningJobs() []*Job {
	if q.running == nil {
		q.running = []*Job{}
		for job := range q.c.jobs.All() {
			if job.held > 0 && job.State == Running {
				q.running = append(q.running, job)
			}
		}
	}
	return q.running
}
