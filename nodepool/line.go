package nodepool

import (
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
)

// lane is one class's part in a walk through a priority level.
type lane struct {
	rules    *config.Rules
	ownPool  bool
	preempts bool
	byShare  bool      // it may do so by fair share alone
	open     bool      // all its accounts are
	near     cow.Trait // the most room that has appeared in this pass; no tags until measured
	wide     cow.Trait // the most room anywhere in its pools
	rank     cow.Key
	queues   heap[*queue]
	rivalry  *rivalry
	failures int
}

// queue is a cursor in one account's waiting cohorts.
type queue struct {
	lane            *lane
	account         int64
	open            bool
	next            CohortID // the one at from
	from            cow.Key
	due, freshlyDue cow.Trait // from dueToAccount
	dueFromOthers   cow.Trait // the part of due that is not from the account's own jobs
	topSpare        int64     // of those jobs
	hopeless        cow.Trait // a need that has failed, as must any later one that is no smaller
	dueAt           int       // the agenda's moves, plus 1, when those were worked out
	rank            cow.Key
}

func queueBefore(a, b *queue) bool { return a.rank.Less(b.rank) }

// effort says how far a walk goes to find room.
type effort uint8

const (
	ownRoom  effort = iota // free room in the class's own pool
	freeRoom               // free room that it may borrow, too
	anyRoom                // room that preemption makes, too
)

// serveLevel returns false if the round must start over.
func (c *Cluster) serveLevel(l level) bool {
	if !l.fair {
		return c.serveInOrder(l.classes)
	}
	// Nothing is lent that its own pool wants, and nothing is taken while there is free room.
	if l.lends {
		c.serveFairly(l.classes, ownRoom)
	}
	c.serveFairly(l.classes, freeRoom)
	c.serveFairly(l.classes, anyRoom)
	return true
}

// lanes returns the classes that have a job worth trying, each with its queues.
func (c *Cluster) lanes(classes []*config.Rules, s effort) (lanes []*lane) {
	preempts := s == anyRoom
	c.refreshAccounts()
	fair, shared := isFair(classes[0]), map[rivalsKey]*rivals{}
	byShare := fair && preempts && (c.agenda.shifted || len(c.agenda.gained) > 0)
	widest := flip(c.mostRoom(c.agenda.gained, firmView, nil))
	for _, rules := range classes {
		class := c.class(rules.Index)
		if class.waiting.Empty() || rules.Paused {
			continue
		}
		open := c.lately(class.openIn) || c.lately(c.pool(rules.Pool.Index).openIn) || len(c.agenda.gained) > fewHosts
		if !open && !byShare && !new(class.waiting.Summary()).Meets(&widest) {
			continue
		}
		l := &lane{rules: rules, preempts: preempts, byShare: byShare, ownPool: s == ownRoom, open: open, queues: heap[*queue]{less: queueBefore}}
		if preempts {
			key := rivalsKey{rules.Pool.Index, len(rules.Guarantee) > 0}
			if _, known := shared[key]; !known {
				shared[key] = c.rivalsOf(rules)
			}
			if shared[key] != nil {
				l.rivalry = &rivalry{rivals: shared[key], rules: rules}
			} else if fair {
				continue
			}
		}
		want := c.roomFor(l, open)
		if byShare {
			want.Widen(new(c.dueToClass(l)))
		}
		want = flip(want)
		for e := range class.waiting.Search(cow.First, want) {
			a := c.accounts.Get(e.ID)
			q := queue{lane: l, account: a.id, open: l.open || c.lately(a.openIn), from: cow.First}
			if c.advance(&q) != 0 {
				l.queues.items = append(l.queues.items, new(q))
			}
		}
		if !l.queues.empty() {
			lanes = append(lanes, l)
		}
	}
	return lanes
}

// roomFor bounds the needs that are worth trying. The bounds may go stale, since within a walk room
// only shrinks, or else there is another round.
func (c *Cluster) roomFor(l *lane, open bool) cow.Trait {
	bound := &l.near
	if open {
		bound = &l.wide
	}
	if bound.Tags != 0 {
		return *bound
	}
	v, indexes := nowView, []int{byRoom}
	switch {
	case !isFair(l.rules):
		v, indexes = firmView, []int{byRoom, byEmptiness, byFirmRoom}
	case l.preempts && l.rivalry.outranks:
		v, indexes = firmView, []int{byRoom, byFirmRoom}
	case l.preempts:
		v, indexes = laterView, []int{byRoom, byLaterRoom}
	}
	*bound = roomless
	switch {
	case !open && l.preempts && isFair(l.rules):
		for _, e := range c.exposures(l.rivalry) {
			bound.Widen(new(e.base.offering(e.m.tags)))
		}
		return *bound
	case !open:
		*bound = c.mostRoom(c.agenda.gained, v, l.rules)
		return *bound
	}
	for _, pool := range c.scope(l.rules, isFair(l.rules)) {
		for _, index := range indexes {
			if machines := c.pool(pool).index[index]; !machines.Empty() {
				bound.Widen(new(machines.Summary()))
			}
		}
	}
	return *bound
}

// mostRoom returns the most room, in a view, on those of some machines that a class, or (nil) any class, may use.
func (c *Cluster) mostRoom(machines []int64, v view, rules *config.Rules) cow.Trait {
	if len(machines) > fewHosts {
		return boundless
	}
	room := roomless
	for _, id := range machines {
		if m := c.machines.Get(id); m != nil && m.online && (rules == nil || c.mayUse(rules, m)) {
			s := c.spaceOf(m, v)
			room.Widen(new(s.free.offering(m.tags)))
		}
	}
	return room
}

// advance moves a queue to its next cohort that is worth trying, and returns it, or 0.
func (c *Cluster) advance(q *queue) CohortID {
	l, a := q.lane, c.accounts.Get(q.account)
	allowance := c.allowance(l.rules, c.users.Get(a.user))
	bound := tighter(c.roomFor(l, q.open), allowance)
	byShare := l.preempts && isFair(l.rules)
	if byShare && q.dueAt != c.agenda.moves+1 {
		q.dueAt = c.agenda.moves + 1
		q.due, q.freshlyDue = c.dueToAccount(q, a)
	}
	if l.byShare {
		bound.Widen(&q.freshlyDue)
	}
	var e *cow.Entry
	for candidate := range a.waiting.Search(q.from, flip(bound)) {
		need := flip(candidate.Trait)
		if need.X < 0 { // urgent: it may use any room, not only what has appeared
			need = urgently(candidate.Trait)
			if room := tighter(c.roomFor(l, true), allowance); !room.Meets(&need) && (!byShare || !q.due.Meets(&need)) {
				continue
			}
		}
		if !need.Meets(&q.hopeless) && (!byShare || !c.outgrown(q, candidate.Key.A, &need)) {
			e = candidate
			break
		}
	}
	if e == nil {
		return 0
	}
	if q.from, q.rank = e.Key, e.Key; isFair(l.rules) {
		q.rank = cow.Key{A: c.share(l.rules, &a.later), B: a.lastGrant, C: e.Key.C}
	}
	q.next = CohortID(e.ID)
	return q.next
}

// outgrown reports whether a job with this share is not due a process from anyone, nor is there room
// for it. It takes a job's processes to be alike, so only a large cluster uses it.
func (c *Cluster) outgrown(q *queue, share int64, need *cow.Trait) bool {
	if !c.large() || new(c.roomFor(q.lane, q.open || need.Tags == allTags)).Meets(need) {
		return false
	}
	ahead := vec{memory: need.X, cpu: need.Y, gpu: need.Z}
	if c.hurried() {
		ahead = ahead.times(3) // the process, and the margin of twice as much
	}
	return !q.dueFromOthers.Meets(new(ahead.offering(need.Tags))) && share+c.share(q.lane.rules, &ahead) > q.topSpare+1
}

// step tries the cohort at the head of a queue, and reports whether the queue has more.
func (c *Cluster) step(q *queue) bool {
	turn, id := q.rank, q.next
	// Only its own turns change a line of non-preemptable jobs, so it stands as it was until room runs short.
	if isFair(q.lane.rules) || q.lane.failures > 0 {
		id = c.advance(q)
	}
	if id == 0 || turn.Less(q.rank) {
		return id != 0 // what it stood in line with no longer fits, so its turn comes later
	}
	if !c.attempt(c.cohort(id), q) {
		q.from = q.from.Next()
		if q.lane.failures++; q.lane.failures&15 == 1 {
			q.lane.near, q.lane.wide = cow.Trait{}, cow.Trait{}
			if r := q.lane.rivalry; r != nil && r.exposedAt != c.agenda.moves {
				r.exposures, q.dueAt = nil, 0
			}
		}
	}
	return c.advance(q) != 0
}

// serveInOrder admits non-preemptable jobs, oldest first. It stops, returning false, when a hold
// ends, since those that it has passed over come first for the machines that were held.
func (c *Cluster) serveInOrder(classes []*config.Rules) bool {
	line := heap[*queue]{less: queueBefore}
	for _, l := range c.lanes(classes, anyRoom) {
		line.items = append(line.items, l.queues.items...)
	}
	holds := c.holds
	for line.order(); !line.empty() && c.holds == holds; {
		line.fixTop(c.step(line.top()))
	}
	return c.holds == holds
}

// serveFairly grants one process at a time to the least served job of the least served user of the
// class that is least served for its weight. That is progressive filling, which ends at max-min.
func (c *Cluster) serveFairly(classes []*config.Rules, s effort) {
	lanes := heap[*lane]{c.lanes(classes, s), func(a, b *lane) bool { return a.rank.Less(b.rank) }}
	rank := func(l *lane) {
		class := c.class(l.rules.Index)
		l.rank = cow.Key{A: c.weighted(l.rules, &class.later), B: class.lastGrant, C: l.queues.top().rank.C}
	}
	for _, l := range lanes.items {
		l.queues.order()
		rank(l)
	}
	for lanes.order(); !lanes.empty(); {
		l := lanes.top()
		if l.queues.fixTop(c.step(l.queues.top())); !l.queues.empty() {
			rank(l)
		}
		lanes.fixTop(!l.queues.empty())
	}
}

// attempt starts a cohort's first job, or its next process, or preempts for it.
func (c *Cluster) attempt(co *cohort, q *queue) bool {
	l := q.lane
	thorough := co.urgent || q.open
	byShare := l.preempts && isFair(l.rules)
	if !thorough && !byShare && !c.nearGain(co, l.rules) {
		return false
	}
	if co.standing == nil && (co.worker.variable() || co.driver != nil) {
		c.restand(co.id)
		co = c.cohort(co.id)
	}
	a := &c.agenda.ask
	*a = c.askOf(co)
	if a.ownPool = l.ownPool; c.admit(a, co.standing, q, thorough) {
		return true
	}
	if co.urgent && l.preempts {
		c.listCohort(c.editCohort(co.id), false)
	}
	if !byShare && !l.ownPool && co.dirtyIn != c.passes {
		c.agenda.relabel = append(c.agenda.relabel, co.id)
	}
	return false
}

// nearGain reports whether a machine that has gained could take one of the cohort's processes.
func (c *Cluster) nearGain(co *cohort, rules *config.Rules) bool {
	for _, id := range c.agenda.gained {
		m := c.machines.Get(id)
		if m == nil || !m.online || !c.mayUse(rules, m) {
			continue
		}
		if room := m.firm.offering(m.tags); room.Meets(&co.probe) && co.runsOn(m.host) && co.chooses(m.host) {
			return true
		}
	}
	return false
}

func (c *Cluster) admit(a *ask, s *standing, q *queue, thorough bool) bool {
	if s != nil && s.code != "" || a.heldBack().code != "" || c.ramping(a).code != "" {
		return false
	}
	b := a.bill(s.charge(a))
	capped := c.overCap(a, &b, withHoldings).code
	// Under its class's limit, a fair-share job may still be due what another job of the class holds.
	swaps := capped == LimitReached && isFair(a.rules) && c.overDriverShare(a, withHoldings).code == ""
	if capped != "" && !swaps || c.overHeadroom(a, &b, withHoldings).code != "" {
		return false
	}
	if capped == "" && c.startInFreeRoom(a) {
		return true
	}
	return q.lane.rivalry != nil && c.preemptFor(a, new(b), q, thorough)
}

func (c *Cluster) startInFreeRoom(a *ask) bool {
	seats, ok := c.place(a, nowView, allFences, c.agenda.seats[:0])
	if ok {
		c.agenda.seats = seats
		c.grant(c.editJob(a.job.ID), a, seats, Active)
	}
	return ok
}
