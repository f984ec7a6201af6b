package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// verdict is a cohort's reason, and the deferral that tells it. It is immutable.
type verdict struct {
	Deferral
	reason    reason // no code if the sentence must be made again
	inherited bool   // from the cohort that this one split from, and not yet recorded for this one
}

// outdated returns a verdict whose sentence will be made again.
func (v *verdict) outdated() *verdict {
	if v == nil {
		return nil
	}
	return &verdict{Deferral: v.Deferral, inherited: v.inherited}
}

// A reason that rests on there being room somewhere has a witness: the machine with that room. The
// reason is checked again only when that machine changes. These stand in for a machine.
const (
	anyMachine = -1 // check it after every change
	firmGain   = -2 // an elastic job's hosts_busy: check it when non-preemptable work makes way
)

// judge returns the first reason that applies to a cohort, or none if it could start. It changes
// nothing, and uses the predicates that placement uses.
func (c *Cluster) judge(co *cohort, s *standing) (r reason, witness int64) {
	a := c.askOf(co)
	if r := a.heldBack(); r.code != "" && a.job.promised == 0 && !s.neverFits() {
		return r, 0
	}
	if s.code != "" {
		return s.reason, 0
	}
	if a.job.promised > 0 {
		return reason{code: AwaitingPreemption}, 0
	}
	if a.worker.borrows {
		if r := c.atMaximum(&a, s); r.code != "" {
			return r, 0
		}
	}
	b := a.bill(s.charge(&a))
	if r := c.overCap(&a, &b, withHoldings); r.code != "" {
		return r, 0
	}
	if r := c.ramping(&a); r.code != "" {
		return r, 0
	}
	if a.worker.borrows {
		if witness := c.sharedRoom(&a); witness != 0 {
			return reason{code: FairShareReached, driver: a.withDriver, count: a.workers}, witness
		}
	}
	r, seats := c.judgeRoom(&a)
	switch {
	case len(seats) == 0 && a.worker.borrows:
		// Room that is being vacated may go to other fair-share work.
		if c.vacating(&a, &a.worker) || a.withDriver && c.vacating(&a, a.driver) {
			return r, anyMachine
		}
		return r, firmGain
	case len(seats) == 0:
		return r, 0
	case len(seats) > 1 || a.worker.borrows || a.worker.variable() ||
		r.code == GuaranteeHeadroom && len(c.guaranteed[a.rules.Pool.Index]) > 1 || // the class that it names may use its guarantee
		r.code == HeldForJob && len(c.guaranteed[a.rules.Pool.Index]) > 0 || r.creeps() && !c.drainTimers.Empty():
		return r, anyMachine
	}
	return r, seats[0].host
}

// vacating reports whether a machine with work that is stopping may then hold the need.
func (c *Cluster) vacating(a *ask, n *need) bool {
	for range c.indexed(a, n, byLaterRoom) {
		return true
	}
	return false
}

// creeps reports whether the reason gives way to maintenance_ahead as a planned drain nears.
func (r *reason) creeps() bool { return r.code == HeldForJob || r.code == GuaranteeHeadroom }

// judgeRoom decides among the last four codes by raising one fence after another. It returns the
// seats that the job would have if that fence were not there.
func (c *Cluster) judgeRoom(a *ask) (reason, []seat) {
	busy := reason{code: HostsBusy, driver: a.withDriver, count: a.workers}
	seats, ok := c.place(a, nowView, 0, nil)
	if !ok {
		return busy, nil
	}
	b := a.bill(c.workersCharge(a, seats, nowView))
	if a.worker.variable() {
		// The free machines may cost more than a cap allows, though others would not.
		if cheaper, ok := c.place(a, nowView, capFence, nil); ok {
			seats, b = cheaper, a.bill(c.workersCharge(a, cheaper, nowView))
		} else if c.exceedsLimit(a, &b).code != "" {
			return reason{code: HostsBusy, form: onlyCostlier}, seats
		} else if r := c.overCap(a, &b, withHoldings); r.code != "" {
			return r, seats
		}
	}
	caps := capFence
	headroom := c.overHeadroom(a, &b, withHoldings)
	if headroom.code != "" {
		caps = 0
	}
	undrained, ok := c.place(a, nowView, caps|drainFence, nil)
	if !ok {
		return c.maintenance(a, seats, caps)
	}
	if headroom.code != "" {
		return headroom, undrained
	}
	if _, ok := c.place(a, nowView, allFences, nil); ok {
		return reason{}, nil
	}
	r := reason{code: HeldForJob}
	for _, taken := range undrained {
		if m := c.machines.Get(taken.host); r.other == 0 && c.barred(m, a, taken.need, holdFence) {
			r.other = m.heldFor
		}
	}
	return r, undrained
}

// maintenance names a planned drain that is in the way, preferring one that will end.
func (c *Cluster) maintenance(a *ask, seats []seat, caps fences) (reason, []seat) {
	r := reason{code: MaintenanceAhead, form: endlessDrain}
	kind := openDrains
	if waiting, ok := c.place(a, nowView, caps|openDrains, nil); ok {
		seats, kind, r.form = waiting, closedDrains, plain
	}
	for _, taken := range seats {
		if m := c.machines.Get(taken.host); r.name == "" && c.barred(m, a, taken.need, kind) {
			r.name, r.at = m.spec.Name, drainInTheWay(m, a, taken.need, kind).At
		}
	}
	return r, seats
}

// sharedRoom returns a machine on which other jobs' preemptable work has room that this job's next
// worker could use, or 0.
func (c *Cluster) sharedRoom(a *ask) int64 {
	if a.withDriver {
		// The driver and the first worker need their room at once.
		if _, ok := c.place(a, firmView, 0, nil); !ok {
			return 0
		}
		if _, ok := c.place(a, laterView, 0, nil); !ok {
			return anyMachine
		}
	}
	if a.workers == 0 {
		return 0
	}
	others := func(p *Process) bool { return p.Job != a.job.ID && p.preemptable && p.Phase != Stopping }
	shares := func(m *machine) bool {
		if m.yielding == 0 || !m.firm.covers(&a.worker.size) {
			return false
		}
		with, without := c.spaceOf(m, laterView), c.spaceOf(m, firmView)
		if slices.ContainsFunc(a.job.Processes, func(p *Process) bool { return p.host == m.id }) {
			without = spaceWithout(m, func(p *Process) bool { return p.Phase == Stopping || others(p) })
		}
		return without.count(a, &a.worker, 1) > 0 && with.count(a, &a.worker, 1) == 0
	}
	// Probing spreads the cohorts over the machines, so that a change to one calls few reasons in doubt.
	if kinds := c.shelves()[a.rules.Pool.Index].kinds; len(kinds) > 0 {
		for probe := range uint64(4) {
			mixed := (uint64(a.job.ID)*4 + probe) * 0x9e3779b97f4a7c15 >> 16
			kind := kinds[mixed%uint64(len(kinds))]
			if m := c.machines.Get(kind[mixed>>16%uint64(len(kind))].id); m.online && shares(m) && a.matches(m.host, &a.worker) {
				return c.sharedWitness(a, m)
			}
		}
	}
	for m := range c.indexed(a, &a.worker, byFirmRoom) {
		if shares(m) {
			return c.sharedWitness(a, m)
		}
	}
	return 0
}

func (c *Cluster) sharedWitness(a *ask, m *machine) int64 {
	if a.withDriver {
		return anyMachine
	}
	return m.id
}

// label brings every reason that the agenda calls in doubt up to date.
func (c *Cluster) label() {
	doubtful := slices.Concat(c.agenda.relabel, c.agenda.cohorts)
	note := func(e *cow.Entry) bool {
		doubtful = append(doubtful, CohortID(e.ID))
		return true
	}
	if !c.witnesses.Empty() {
		c.witnessedBy(anyMachine, cow.Any, note)
		for _, id := range c.agenda.touched {
			c.witnessedBy(id, cow.Any, note)
		}
		c.witnessedBy(firmGain, flip(c.mostRoom(c.agenda.everGained, firmView, nil)), note)
	}
	doubtful = c.appendRecapped(doubtful)
	slices.Sort(doubtful)
	for _, id := range slices.Compact(doubtful) {
		if co := c.cohort(id); co != nil && c.jobs.Get(int64(co.first)).waits() {
			c.labelCohort(co)
		}
	}
	c.agenda.relabel = c.agenda.relabel[:0]
}

func (c *Cluster) witnessedBy(witness int64, want cow.Trait, yield func(*cow.Entry) bool) {
	for e := range c.witnesses.Search(cow.Key{A: witness}, want) {
		if e.Key.A != witness || !yield(e) {
			return
		}
	}
}

func (c *Cluster) labelCohort(co *cohort) {
	if co.standing == nil {
		a := c.askOf(co)
		co = c.editCohort(co.id)
		co.standing = c.assess(&a)
	}
	if co.standing.code == "" {
		c.noteBill(co)
	}
	r, witness := c.judge(co, co.standing)
	if r.code == "" {
		// It can start after all: time has passed, or an earlier admission changed which machines it would take.
		c.stirCohort(co.id)
		c.agenda.gains++
		return
	}
	if limit := co.shape.TimeLimit; r.creeps() && limit != 0 {
		if e := c.drainTimers.Find(cow.Key{A: int64(c.now.Add(limit))}, cow.Any); e != nil {
			c.holdsDue = min(c.holdsDue, Time(e.Key.A).Add(-limit)+1)
		}
	}
	dirty := co.dirtyIn == c.passes
	if co.verdict != nil && co.verdict.reason == r && co.witness == witness && !dirty {
		return
	}
	co = c.editCohort(co.id)
	if dirty && (co.urgent || co.standing.code != "") {
		c.listCohort(co, false)
	}
	c.file(co, r.code, witness)
	// A sentence says what the job wants next, which changes as it starts or loses its driver.
	if co.verdict != nil && co.verdict.reason == r && (!dirty || co.driver == nil) {
		return
	}
	if co.judgedIn != c.passes {
		co.judgedIn, co.prior = c.passes, co.verdict
		c.agenda.judged = append(c.agenda.judged, co.id)
	}
	a := c.askOf(co)
	co.verdict = &verdict{Deferral: Deferral{r.code, r.sentence(&a), r.resource, r.actor(), c.now}, reason: r}
	if co.prior != nil && co.prior.Code == r.code {
		co.verdict.Since = co.prior.Since
	}
}

// file enters an edited cohort in the indexes that go with a code, or takes it out of them.
func (c *Cluster) file(co *cohort, code Code, witness int64) {
	if co.witness != witness {
		if co.witness != 0 {
			c.witnesses.Delete(c.owner, cow.Key{A: co.witness, B: int64(co.id)})
		}
		if co.witness = witness; witness != 0 {
			c.witnesses.Insert(c.owner, cow.Entry{Key: cow.Key{A: witness, B: int64(co.id)}, Trait: flip(co.probe), ID: int64(co.id)})
		}
	}
	rules := c.cfg.Classes[co.class]
	var key cow.Key
	if code == HostsBusy {
		if job := c.jobs.Get(int64(co.first)); job.held == 0 {
			key = linePlace(rules, job)
			key.C = int64(co.id) // distinct even while a job that has moved is still filed under its old cohort
		}
	}
	if key == co.busyKey {
		return
	}
	c.stirPool(rules.Pool.Index)
	busy := &c.editPool(rules.Pool.Index).busy
	if co.busyKey != (cow.Key{}) {
		busy.Delete(c.owner, co.busyKey)
	}
	if key != (cow.Key{}) {
		busy.Insert(c.owner, member(key, int64(co.id)))
	}
	co.busyKey = key
}
