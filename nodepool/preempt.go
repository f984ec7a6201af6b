package nodepool

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// preemptFor makes room for an ask by preemption, if the rules allow it and the job will then start.
// Unless it is thorough it relies on the last pass having failed, and looks only where something
// has changed: at machines that have gained, and at holders who are ahead by share.
func (c *Cluster) preemptFor(a *ask, b *bill, q *queue, thorough bool) bool {
	r := q.lane.rivalry
	c.refreshRivals(r)
	cl := c.newClaim(a, b, r)
	cl.thorough = thorough || a.workers != 1 || a.withDriver || !cl.withinLimit()
	within := reach{outranked: r.outranks && cl.thorough}
	if cl.byShare && c.hurried() && cl.marginal() && cl.marginalInAccount() {
		cl.byShare = false
	}
	if cl.byShare {
		class := c.class(a.rules.Index)
		within.classes, within.users = besides(&r.richest, a.rules).spare >= cl.classAfter, topSpare(class.richest) >= cl.accountAfter
		within.own = topSpare(c.accounts.Get(a.account).holders) >= cl.jobAfter
	}
	if within = r.unfailed(&cl, within); within == (reach{}) && !cl.roomComing() {
		q.noteFailure(&cl, within)
		return false
	}
	a.start = c.now.Add(c.longestGrace)
	seats, ok := cl.plan(within)
	if !ok {
		q.noteFailure(&cl, within)
		return false
	}
	// Room that work leaves of its own accord is for whoever is first in line when it has gone.
	vacating := func(s seat) bool {
		return slices.ContainsFunc(c.machines.Get(s.host).processes, func(p *Process) bool { return p.PreemptedBy != 0 })
	}
	if len(cl.victims) == 0 && !slices.ContainsFunc(seats, vacating) {
		if key := (cow.Key{A: a.account}); len(r.classes) > 0 {
			c.expectant.Delete(c.owner, key)
			c.expectant.Insert(c.owner, member(key, a.account))
		}
		return false
	}
	c.evict(cl.victims, a.job.ID)
	c.grant(c.editJob(a.job.ID), a, seats, Promised)
	c.honour(a.job.ID)
	return true
}

// roomComing reports whether there may be room for the claim without looking through holders.
func (cl *claim) roomComing() bool {
	c, a := cl.c, cl.a
	if cl.thorough {
		for range c.indexed(a, &a.worker, byLaterRoom) {
			return true
		}
		return a.withDriver
	}
	for m := range cl.promisingGains {
		if m.stopping+m.yielding > 0 {
			return true
		}
	}
	return false
}

// plan chooses victims and seats for the whole ask.
func (cl *claim) plan(within reach) ([]seat, bool) {
	a := cl.a
	type part struct {
		need  *need
		count int
	}
	orders := [][]part{{{&a.worker, a.workers}}}
	if a.withDriver {
		orders = [][]part{{{&a.worker, a.workers}, {a.driver, 1}}, {{a.driver, 1}, {&a.worker, a.workers}}}
	}
	for _, parts := range orders {
		cl.reset()
		ok := cl.makeLimitRoom()
		for _, p := range parts {
			ok = ok && (p.count == 0 || cl.gather(p.need, p.count, within))
		}
		if ok && cl.affordable() {
			return cl.seated, true
		}
	}
	return nil, false
}

// makeLimitRoom takes processes of the claimant's own class until its limit allows the ask.
func (cl *claim) makeLimitRoom() bool {
	if cl.withinLimit() {
		return true
	}
	for p := range cl.suspects(reach{users: true, own: true}) {
		if cl.mayTake(p, cl.c.machines.Get(p.host)) {
			if cl.take(p); cl.withinLimit() {
				return true
			}
		}
	}
	return false
}

// affordable tests the caps again where the charge depends on the seats.
func (cl *claim) affordable() bool {
	a := cl.a
	if !a.worker.variable() {
		return true
	}
	var total vec
	for _, taken := range cl.seated {
		if taken.need == &a.worker {
			s := cl.space(cl.c.machines.Get(taken.host), taken.need)
			for _, charge := range s.charges(taken.need, taken.count) {
				total.add(&charge, 1)
			}
		}
	}
	b := a.bill(total)
	// The claim was ranked by the least that it could be charged. It must stand at the true charge too.
	actual := cl.c.newClaim(a, &b, cl.rivalry)
	for _, p := range cl.victims {
		if !actual.mayTake(p, cl.c.machines.Get(p.host)) {
			return false
		}
		actual.take(p)
	}
	fit, _ := shrink(1, &b.all, a.rules.Limit, new(cl.classLeft(a.rules)))
	return fit > 0 && cl.c.overAllotment(a, &b, withHoldings).code == "" && cl.c.overHeadroom(a, &b, withHoldings).code == ""
}

// usable reports whether the need may be placed on a machine at all.
func (cl *claim) usable(m *machine, n *need) bool {
	c, a := cl.c, cl.a
	return m.online && (m.pool == a.rules.Pool.Index || n.borrows && c.mayUse(a.rules, m)) && a.matches(m.host, n) && !c.barred(m, a, n, drainFence|holdFence)
}

// gather seats count processes: first in room that is free or coming, then by the least harmful
// victims, one process at a time. Finally it lets off every victim that turned out not to be needed.
func (cl *claim) gather(n *need, count int, within reach) bool {
	c := cl.c
	fits, total := map[int64]int{}, 0
	var order []int64
	recount := func(m *machine) {
		before, known := fits[m.id]
		if !known {
			order = append(order, m.id)
		}
		fits[m.id] = cl.count(m, n, count)
		total += fits[m.id] - before
	}
	consider := func(m *machine) bool {
		if cl.usable(m, n) {
			recount(m)
		}
		return total < count
	}
	for _, p := range cl.victims {
		consider(c.machines.Get(p.host))
	}
	c.candidates(cl.a, n, nowView)(consider)
	c.indexed(cl.a, n, byLaterRoom)(consider)

	if total < count {
		options := heap[*option]{cl.options(n, count-total, within, fits), func(a, b *option) bool {
			return cmp.Or(a.harm.compare(b.harm), cmp.Compare(a.m.id, b.m.id)) < 0
		}}
		for options.order(); total < count && !options.empty(); {
			best, start := options.top(), len(cl.victims)
			for _, p := range best.victims {
				if !cl.mayTake(p, best.m) { // victims taken elsewhere since have left its holder too little
					cl.rewind(start)
					break
				}
				cl.take(p)
			}
			if recount(best.m); total < count {
				var more bool
				*best, more = cl.optionOn(best.m, n, fits[best.m.id]+1)
				options.fixTop(more)
			}
		}
		if total < count {
			return false
		}
	}

	cl.spare(0, func(p *Process) bool {
		m := c.machines.Get(p.host)
		before, counted := fits[m.id]
		after := 0
		if counted {
			after = cl.count(m, n, count)
		}
		unseats := func(s seat) bool { return s.host == m.id && cl.count(m, s.need, s.count) < s.count }
		if total+after-before < count || !cl.withinLimit() || slices.ContainsFunc(cl.seated, unseats) {
			return false
		}
		if total += after - before; counted {
			fits[m.id] = after
		}
		return true
	})
	// Seats go first where victims leave, so that each victim's room is in fact used.
	slices.SortStableFunc(order, func(a, b int64) int { return compareBools(cl.freed[a].processes == 0, cl.freed[b].processes == 0) })
	for _, id := range order {
		if fit := min(count, fits[id]); fit > 0 {
			cl.seated, count = append(cl.seated, seat{id, n, fit}), count-fit
		}
	}
	return true
}

// evict tells victims to go. One that was only promised, or granted in this very pass, just vanishes.
func (c *Cluster) evict(victims []*Process, beneficiary JobID) {
	var losers []JobID
	for _, p := range victims {
		job := c.editJob(p.Job)
		if job.stake.lostIn != c.era {
			job.stake.lostIn, job.stake.lost = c.era, 0
		}
		job.stake.lost++
		losers = append(losers, job.ID)
		if p.Phase == Promised || p.grantedIn == c.passes {
			c.swap(job, p, nil)
			continue
		}
		stopping := c.revise(job, p, func(p *Process) {
			p.Phase, p.StopBy, p.PreemptedBy = Stopping, c.now.Add(c.rulesOf(p.account).PreemptGrace), beneficiary
		})
		c.agenda.evictions = append(c.agenda.evictions, stopping)
		if job.Exec == nil && stopping.StopBy <= c.now {
			c.swap(job, stopping, nil)
		}
	}
	slices.Sort(losers)
	for _, id := range slices.Compact(losers) {
		job := c.editJob(id)
		// A driver starts only with its first worker.
		if len(job.Processes) == 1 && job.hasDriver && (job.driver == Promised || job.Processes[0].grantedIn == c.passes) {
			c.swap(job, job.Processes[0], nil)
		}
		c.settle(job)
	}
}
