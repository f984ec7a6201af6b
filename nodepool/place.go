package nodepool

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/config"
)

// ask is the next step that a waiting job would take: all that it wants if it is all-or-none, and
// otherwise one worker, with the driver if that has not started.
type ask struct {
	*demand
	job        *Job
	rules      *config.Rules
	account    int64
	workers    int
	withDriver bool
	ownPool    bool // it may not borrow just now
	start      Time // when the processes would start
}

func (c *Cluster) askOf(co *cohort) ask {
	return c.askFor(c.jobs.Get(int64(co.first)), co.demand, c.cfg.Classes[co.class])
}

func (c *Cluster) askFor(job *Job, d *demand, rules *config.Rules) ask {
	a := ask{demand: d, job: job, rules: rules, account: job.account, start: c.now}
	a.workers, a.withDriver = job.wants()
	if a.worker.borrows {
		a.workers = min(1, a.workers)
	}
	if d.command && (job.Progress != nil || len(c.shunned) > 0) {
		c.steer(&a)
	}
	return a
}

// deadline is when the processes would run out of time.
func (a *ask) deadline() Time {
	switch {
	case a.shape.TimeLimit == 0:
		return never
	case a.job.StartedAt != 0:
		return a.job.StartedAt.Add(a.shape.TimeLimit)
	}
	return a.start.Add(a.shape.TimeLimit)
}

// fences are the reasons for which a job may be kept from room that is free.
type fences uint8

const (
	openDrains   fences = 1 << iota // planned drains with no end
	closedDrains                    // planned drains with one
	holdFence
	capFence     // caps, where the charge depends on the machine
	offlineFence // only emptyView has to ask for this

	drainFence = openDrains | closedDrains
	allFences  = drainFence | holdFence | capFence
)

// barred reports whether a fence keeps a process off a machine.
func (c *Cluster) barred(m *machine, a *ask, n *need, f fences) bool {
	return f&offlineFence != 0 && !m.online ||
		len(m.record.Drains) > 0 && drainInTheWay(m, a, n, f) != nil ||
		m.heldFor != 0 && f&holdFence != 0 && c.keptByHold(m, a, n)
}

// drainInTheWay is the test behind maintenance_ahead. It looks only at the kinds of drain that are fences.
func drainInTheWay(m *machine, a *ask, n *need, f fences) *Drain {
	for i := range m.record.Drains {
		drain, kind := &m.record.Drains[i], closedDrains
		if drain.Until == 0 {
			kind = openDrains
		}
		if f&kind != 0 && !n.borrows && a.deadline() > drain.At {
			return drain
		}
	}
	return nil
}

func runsIntoDrain(m *machine, a *ask, n *need) bool {
	return drainInTheWay(m, a, n, drainFence) != nil
}

// seat is some processes of one need on one machine.
type seat struct {
	host  int64
	need  *need
	count int
}

// placement is one search for seats.
type placement struct {
	c      *Cluster
	a      *ask
	view   view
	fences fences
	seats  []seat
	spent  vec // by the workers seated, where capFence applies
}

// place finds seats for the whole of an ask, appending them to buffer. It changes nothing.
func (c *Cluster) place(a *ask, v view, f fences, buffer []seat) ([]seat, bool) {
	c.breathe()
	p := placement{c: c, a: a, view: v, fences: f, seats: buffer}
	if !p.seatAll(&a.worker, a.workers) {
		return nil, false
	}
	if !a.withDriver || p.seatAll(a.driver, 1) {
		return p.seats, true
	}
	// The driver fits only where workers sit. Give it the machine where it displaces fewest.
	best, fewest := int64(0), 0
	for _, taken := range p.seats {
		m := c.machines.Get(taken.host)
		s := c.spaceOf(m, v)
		if m.pool != a.rules.Pool.Index || c.barred(m, a, a.driver, f) || s.count(a, a.driver, 1) == 0 {
			continue
		}
		before := s.count(a, &a.worker, MaxProcesses)
		s.free.add(&a.driver.size, -1)
		if displaced := before - s.count(a, &a.worker, MaxProcesses); best == 0 || displaced < fewest {
			best, fewest = m.id, displaced
		}
	}
	p.seats, p.spent = append(p.seats[:0], seat{best, a.driver, 1}), vec{}
	if best == 0 || !p.seatAll(&a.worker, a.workers) {
		return nil, false
	}
	return p.seats, true
}

// seatAll fills the best-fitting machine, then the next, until count processes have seats.
func (p *placement) seatAll(n *need, count int) bool {
	if count == 0 {
		return true
	}
	others, wanted, priced := p.seats, count, false
	for m := range p.c.candidates(p.a, n, p.view) {
		if p.c.barred(m, p.a, n, p.fences) {
			continue
		}
		s := p.spaceBeside(m, others)
		fit := s.count(p.a, n, count)
		if fit > 0 && p.fences&capFence != 0 && n.variable() {
			offered := fit
			fit = p.c.afford(p.a, &p.spent, s.charges(n, fit))
			priced = priced || fit < offered
		}
		if fit > 0 {
			p.seats = append(p.seats, seat{m.id, n, fit})
			if count -= fit; count == 0 {
				return true
			}
		}
	}
	return priced && wanted > 1 && p.seatCheapest(n, wanted, others)
}

func (p *placement) spaceBeside(m *machine, others []seat) space {
	s := p.c.spaceOf(m, p.view)
	for _, other := range others {
		if other.host == m.id {
			s.free.add(&other.need.size, -int64(other.count))
		}
	}
	return s
}

// seatCheapest is for when the best-fitting machines together cost more than a cap allows. It tries
// the seats that cost least of each resource in turn, which cannot miss if one resource is what binds.
func (p *placement) seatCheapest(n *need, count int, others []seat) bool {
	type offer struct {
		host   int64
		charge vec
	}
	var offers []offer
	var dearest vec
	for m := range p.c.candidates(p.a, n, p.view) {
		if s := p.spaceBeside(m, others); !p.c.barred(m, p.a, n, p.fences) {
			for _, charge := range s.charges(n, s.count(p.a, n, count)) {
				offers, dearest = append(offers, offer{m.id, charge}), dearest.combine(&charge, most)
			}
		}
	}
	for _, resource := range dearest.list() {
		slices.SortStableFunc(offers, func(x, y offer) int { return cmp.Compare(x.charge.get(resource.Name), y.charge.get(resource.Name)) })
		taken, seated := map[int64]int{}, 0
		p.seats, p.spent = others, vec{}
		for _, o := range offers {
			if seated < count && p.c.afford(p.a, &p.spent, []vec{o.charge}) == 1 {
				taken[o.host]++
				seated++
			}
		}
		if seated == count {
			for _, host := range slices.Sorted(maps.Keys(taken)) {
				p.seats = append(p.seats, seat{host, n, taken[host]})
			}
			return true
		}
	}
	return false
}

// workersCharge returns what the workers in some seats would count against caps.
func (c *Cluster) workersCharge(a *ask, seats []seat, v view) (total vec) {
	if !a.worker.variable() {
		return a.worker.size.times(a.workers)
	}
	for _, taken := range seats {
		if taken.need == &a.worker {
			s := c.spaceOf(c.machines.Get(taken.host), v)
			for _, charge := range s.charges(taken.need, taken.count) {
				total.add(&charge, 1)
			}
		}
	}
	return total
}
