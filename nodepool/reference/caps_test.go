package reference

import (
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
)

// bill is what an ask would be charged.
type bill struct {
	all, firm, driver amounts
	isFirm            bool
}

func (a ask) bill(workers amounts) bill {
	b := bill{all: workers, isFirm: !a.fair() || a.driver != nil}
	if a.driver != nil {
		b.driver = a.driver.size
	}
	if b.all, b.firm = b.all.plus(b.driver, 1), b.driver; !a.fair() {
		b.firm = b.all
	}
	return b
}

// total is the capacity of some machines.
func (p *picture) total(test func(*machine) bool) (sum amounts) {
	for _, m := range p.machines {
		if test(m) {
			sum = sum.plus(m.capacity.with(m.Volumes), 1)
		}
	}
	return sum
}

func (p *picture) poolTotal(pool *config.Pool) amounts {
	return p.total(func(m *machine) bool { return m.pool == pool })
}

// overLimit returns the first resource in which the amounts pass the class's limit.
func overLimit(rules *config.Rules, use amounts) string {
	for i, name := range resources {
		if limit, ok := rules.Limit.Lookup(name); ok && use[i] > limit {
			return name
		}
	}
	return ""
}

// classUse counts room under a limit that passes from a victim to its beneficiary once.
func (p *picture) classUse(rules *config.Rules, there view) (use amounts) {
	now := p.charged(func(q *process) bool { return q.job.rules == rules && there(q) && physically(q) })
	later := p.charged(func(q *process) bool { return q.job.rules == rules && there(q) && staying(q) })
	for i := range use {
		use[i] = max(now[i], later[i])
	}
	return use
}

func (p *picture) overAllotment(j *job, more int64, there view) bool {
	allotment, capped := p.cfg.Allotment(j.User)
	return capped && more+p.charged(func(q *process) bool { return q.job.User == j.User && !q.yields() && there(q) })[memory] > allotment
}

func (p *picture) leftToDrivers(rules *config.Rules, there view) (left amounts) {
	use := p.charged(func(q *process) bool { return q.job.rules == rules && q.driver() && there(q) })
	for i, name := range resources {
		whole, limited := rules.Limit.Lookup(name)
		if !limited {
			whole = p.poolTotal(rules.Pool)[i]
		}
		left[i] = whole*rules.MaxDriverShare/1e6 - use[i]
	}
	return left
}

func (p *picture) overDriverShare(rules *config.Rules, driver amounts, there view) string {
	for i, left := range p.leftToDrivers(rules, there) {
		if driver[i] > max(0, left) {
			return resources[i]
		}
	}
	return ""
}

// overCap tests rows 10 to 12 with the holdings that are in view.
func (p *picture) overCap(a ask, b bill, there view) verdict {
	if b.isFirm && p.overAllotment(a.job, b.firm[memory], there) {
		return verdict{code: nodepool.AllotmentReached, resource: resources[memory]}
	}
	if v := p.overQuota(a.job, b.all, a.opens(), there); v.code != "" {
		return v
	}
	if len(a.rules.Limit) > 0 {
		if resource := overLimit(a.rules, p.classUse(a.rules, there).plus(b.all, 1)); resource != "" {
			return verdict{code: nodepool.LimitReached, resource: resource}
		}
	}
	if a.driver != nil {
		if resource := p.overDriverShare(a.rules, b.driver, there); resource != "" {
			return verdict{code: nodepool.DriverShareReached, resource: resource}
		}
	}
	return verdict{}
}

func firm(p *process) bool { return staying(p) && !p.yields() }

// overHeadroom returns the first resource in which non-preemptable work would eat into other classes'
// guarantees: as things are, or if alone, in the pool with nothing running and nothing offline.
func (p *picture) overHeadroom(rules *config.Rules, want amounts, alone bool) string {
	use := func(class *config.Rules) amounts {
		return p.charged(func(q *process) bool { return !alone && q.job.rules == class && firm(q) })
	}
	var kept, free amounts
	for _, other := range p.cfg.Classes {
		if other != rules && other.Pool == rules.Pool && len(other.Guarantee) > 0 {
			for i, unused := range amountsOf(other.Guarantee).plus(use(other), -1) {
				kept[i] += max(0, unused)
			}
		}
	}
	if kept == (amounts{}) {
		return ""
	}
	for _, m := range p.machines {
		if r := roomOn(m, firm); m.pool == rules.Pool && m.online && !r.over() {
			free = free.plus(r.free.with(r.volumes), 1)
		}
	}
	if alone {
		free = p.poolTotal(rules.Pool)
	}
	own := use(rules)
	for i, name := range resources {
		if want[i] > 0 && kept[i] > 0 && own[i]+want[i] > rules.Guarantee.Get(name) && want[i] > free[i]-kept[i] {
			return name
		}
	}
	return ""
}

// over reports whether non-preemptable work has more than all of the machine.
func (r *room) over() bool {
	left := r.machine.capacity
	for _, p := range r.machine.processes {
		if firm(p) {
			if left = left.plus(p.size, -1); p.Whole {
				return true
			}
		}
	}
	return !left.covers(amounts{})
}

func (p *picture) affordable(a ask, workers amounts) bool {
	b := a.bill(workers)
	return p.overCap(a, b, everything).code == "" && p.overHeadroom(a.rules, b.firm, false) == ""
}

// leastCharge is, in each resource, the least that the workers could be charged on empty machines.
func (p *picture) leastCharge(a ask) (total amounts) {
	if !a.worker.varies() || a.workers == 0 {
		return total.plus(a.worker.size, a.workers)
	}
	a.driver = nil
	for group, charges := range p.seatings(a, emptied, anywhere) {
		for i := range total {
			slices.SortFunc(charges, func(x, y amounts) int { return int(x[i] - y[i]) })
			var sum int64
			for _, charge := range charges[:a.workers] {
				sum += charge[i]
			}
			if group == 0 || sum < total[i] {
				total[i] = sum
			}
		}
	}
	return total
}

// affords reports whether there is room for the ask at a charge that its caps allow.
func (p *picture) affords(a ask, there view, allowed fence) bool {
	return p.seatsAt(a, there, allowed, func(total amounts) bool { return p.affordable(a, total) })
}

// seatsAt tries every choice of seats.
func (p *picture) seatsAt(a ask, there view, allowed fence, cheap func(amounts) bool) bool {
	var choose func(charges []amounts, left int, total amounts) bool
	choose = func(charges []amounts, left int, total amounts) bool {
		if left == 0 || len(charges) < left || !cheap(total) {
			return left == 0 && cheap(total)
		}
		unlike := slices.DeleteFunc(slices.Clone(charges), func(charge amounts) bool { return charge == charges[0] })
		return choose(charges[1:], left-1, total.plus(charges[0], 1)) || choose(unlike, left, total)
	}
	return slices.ContainsFunc(p.seatings(a, there, allowed), func(charges []amounts) bool {
		if !a.worker.varies() {
			return cheap(amounts{}.plus(a.worker.size, a.workers))
		}
		slices.SortFunc(charges, func(x, y amounts) int { return slices.Compare(x[:], y[:]) })
		return choose(charges, a.workers, amounts{})
	})
}

// rampLimit is the most workers that a job may have now.
func (j *job) rampLimit() int {
	first := max(1, j.rules.InitializationCap)
	switch {
	case !j.fair() || j.rules.InitializationCap == 0 && !j.rules.ExpandByDoubling:
	case j.Progress == nil || !j.Progress.Initialized:
		return first
	case j.rules.ExpandByDoubling:
		return max(first, 2*count(j.processes, func(p *process) bool { return !p.driver() && p.active() && p.Initialized }))
	}
	return nodepool.MaxProcesses
}
