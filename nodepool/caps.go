package nodepool

import (
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// shrink cuts a grant of count processes, each charged the same (whole volumes included), to as many
// as fit in a quota beside what is used. It names the resource that first cut it furthest. Resources
// that the quota does not state are left alone; one that is already over leaves room for nothing.
//
// With a quota of 10 CPUs and 2 GPUs, 2 CPUs and 1 GPU used, five processes of 1 CPU and 1 GPU shrink to one.
func shrink(count int, each *vec, quota quantity.List, used *vec) (fit int, resource string) {
	fit = count
	for _, q := range quota {
		left, size := q.Value-used.get(q.Name), each.get(q.Name)
		switch {
		case fit == 0:
		case left < 0:
			fit, resource = 0, q.Name
		case size > 0 && left/size < int64(fit):
			fit, resource = int(left/size), q.Name
		}
	}
	return fit, resource
}

// bill is what an ask would be charged.
type bill struct {
	all    vec
	firm   vec  // the part that cannot be preempted
	isFirm bool // whether there is such a part
}

func (a *ask) bill(workers vec) bill {
	b := bill{all: workers}
	if !a.worker.borrows {
		b.firm, b.isFirm = workers, true
	}
	if a.withDriver {
		b.all.add(&a.driver.size, 1)
		b.firm.add(&a.driver.size, 1)
		b.isFirm = true
	}
	return b
}

// holdings says whether a cap is tested with what is already held, or against the request alone.
type holdings bool

const (
	withHoldings holdings = true
	alone        holdings = false
)

// overCap returns the first cap that a bill would pass, or no reason.
func (c *Cluster) overCap(a *ask, b *bill, h holdings) reason {
	if r := c.overAllotment(a, b, h); r.code != "" {
		return r
	}
	if r := c.overLimit(a, b, h); r.code != "" {
		return r
	}
	return c.overDriverShare(a, h)
}

// capped makes the reason for a cap. One that the request passes by itself is exceeds_limit.
func capped(code Code, h holdings, resource string, asked, limit int64) reason {
	r := reason{code: code, about: code, resource: resource, asked: asked, have: limit}
	if h == alone {
		r.code = ExceedsLimit
	}
	return r
}

func (c *Cluster) overAllotment(a *ask, b *bill, h holdings) reason {
	user := c.userOf(a.account)
	if user.allotment == uncapped || !b.isFirm {
		return reason{}
	}
	if total := b.firm.memory; total > user.allotment || h == withHoldings && total+user.charged > user.allotment {
		return capped(AllotmentReached, h, quantity.Memory, total, user.allotment)
	}
	return reason{}
}

func (c *Cluster) overLimit(a *ask, b *bill, h holdings) reason {
	if len(a.rules.Limit) == 0 {
		return reason{}
	}
	var used vec
	if h == withHoldings {
		used = c.class(a.rules.Index).used()
	}
	if fit, resource := shrink(1, &b.all, a.rules.Limit, &used); fit == 0 {
		return capped(LimitReached, h, resource, b.all.get(resource), a.rules.Limit.Get(resource))
	}
	return reason{}
}

func (c *Cluster) overDriverShare(a *ask, h holdings) reason {
	if !a.withDriver {
		return reason{}
	}
	var used vec
	if h == withHoldings {
		used = c.class(a.rules.Index).drivers
	}
	quota := c.driverQuota(a.rules, a.driver)
	if fit, resource := shrink(1, &a.driver.size, quota, &used); fit == 0 {
		return capped(DriverShareReached, h, resource, a.driver.size.get(resource), quota.Get(resource))
	}
	return reason{}
}

// driverQuota is how much of each resource that a driver uses all the class's drivers may have.
func (c *Cluster) driverQuota(rules *config.Rules, driver *need) (quota quantity.List) {
	for _, a := range driver.list {
		whole, limited := rules.Limit.Lookup(a.Name)
		if !limited {
			whole = c.pool(rules.Pool.Index).total.get(a.Name)
		}
		if a.Value > 0 {
			quota = append(quota, quantity.Amount{Name: a.Name, Value: scale(whole, rules.MaxDriverShare, 1_000_000)})
		}
	}
	return quota
}

// overHeadroom tests non-preemptable work against other classes' guarantees: with holdings, against
// their unused parts and what is left of the online machines; alone, against all of both.
//
// In a pool of 100GiB where class a is guaranteed 40GiB and idle, and class b holds 60GiB, b may have
// nothing more. What a class is itself guaranteed it may always have.
func (c *Cluster) overHeadroom(a *ask, b *bill, h holdings) reason {
	others := c.guaranteed[a.rules.Pool.Index]
	if len(others) == 0 || !b.isFirm {
		return reason{}
	}
	pool := c.pool(a.rules.Pool.Index)
	free, own := &pool.total, vec{}
	if h == withHoldings {
		free, own = &pool.firmFree, c.class(a.rules.Index).firm
	}
	for _, want := range b.firm.list() {
		if want.Value == 0 || own.get(want.Name)+want.Value <= a.rules.Guarantee.Get(want.Name) {
			continue
		}
		kept, keeper := c.keptFor(others, a.rules, want.Name, h)
		left := max(0, free.get(want.Name)-kept)
		if fit, _ := shrink(1, &b.firm, quantity.List{{Name: want.Name, Value: left}}, &vec{}); kept > 0 && fit == 0 {
			r := capped(GuaranteeHeadroom, h, want.Name, want.Value, left)
			if r.name = keeper.Name; h == withHoldings {
				r.have = keeper.Guarantee.Get(want.Name)
			}
			return r
		}
	}
	return reason{}
}

// keptFor sums the guarantees of one resource that must stay free of another class's non-preemptable
// work, and returns the class with the largest. A guarantee in use by preemptable work is still kept:
// that work is protected, so its room is not there for the taking either.
func (c *Cluster) keptFor(classes []*config.Rules, except *config.Rules, resource string, h holdings) (kept int64, keeper *config.Rules) {
	var largest int64
	for _, rules := range classes {
		unused := rules.Guarantee.Get(resource)
		if h == withHoldings {
			unused -= c.class(rules.Index).firm.get(resource)
		}
		if rules != except && unused > 0 {
			if kept = min(quantity.Max, kept+unused); unused > largest {
				largest, keeper = unused, rules
			}
		}
	}
	return kept, keeper
}

// covered reports whether a process lies within its class's guarantee, given the class's use with it.
func covered(rules *config.Rules, use, process *vec) bool {
	counts := false
	for _, g := range rules.Guarantee {
		if use.get(g.Name) > g.Value {
			return false
		}
		counts = counts || process.get(g.Name) > 0
	}
	return counts
}

// partlyCovered reports whether a class would be under its guarantee without a process.
func partlyCovered(rules *config.Rules, use, process *vec) bool {
	counts := false
	for _, g := range rules.Guarantee {
		size := process.get(g.Name)
		if use.get(g.Name)-size+min(1, size) > g.Value {
			return false
		}
		counts = counts || size > 0
	}
	return counts
}

// afford returns how many of the charges, in order, the caps allow on top of spent, and adds them to it.
func (c *Cluster) afford(a *ask, spent *vec, charges []vec) int {
	for i := range charges {
		total := spent.plus(&charges[i])
		if b := a.bill(total); c.overCap(a, &b, withHoldings).code != "" || c.overHeadroom(a, &b, withHoldings).code != "" {
			return i
		}
		*spent = total
	}
	return len(charges)
}

// allowance bounds the needs that an account's caps could let start. Fair-share work
// may be promised what stopping work still has of the limit.
func (c *Cluster) allowance(rules *config.Rules, user *userState) cow.Trait {
	bound := boundless
	if len(rules.Limit) > 0 {
		used := c.class(rules.Index).used()
		if isFair(rules) {
			used = c.class(rules.Index).later
		}
		left := func(name string) int64 {
			if limit, limited := rules.Limit.Lookup(name); limited {
				return limit - used.get(name)
			}
			return quantity.Max
		}
		bound.X, bound.Y, bound.Z = left(quantity.Memory), left(quantity.CPU), left(quantity.GPU)
	}
	if user.allotment != uncapped && !isFair(rules) {
		bound.X = min(bound.X, user.allotment-user.charged)
	}
	return bound
}

// ramping returns the reason, if any, for which an elastic job may not grow just now.
func (c *Cluster) ramping(a *ask) reason {
	job, rules := a.job, a.rules
	if job.Progress != nil && job.Progress.RetryAt > c.now {
		return reason{code: RampingUp, form: retrying, at: job.Progress.RetryAt}
	}
	if !isFair(rules) || rules.InitializationCap == 0 && !rules.ExpandByDoubling {
		return reason{}
	}
	allowed, form := max(1, rules.InitializationCap), awaitingFirst
	if job.Progress != nil && job.Progress.Initialized {
		if !rules.ExpandByDoubling {
			return reason{}
		}
		allowed, form = max(allowed, 2*int(job.initialized)), doubling
	}
	if job.workers() < allowed {
		return reason{}
	}
	return reason{code: RampingUp, form: form, have: int64(allowed)}
}

// heldBack returns the reason, if any, for which the job's own request lets it start nothing more just now.
func (a *ask) heldBack() reason {
	switch {
	case a.shape.Paused != NotPaused:
		return reason{code: JobPaused}
	case a.shape.MaxRunning > 0 && a.workers > 0 && a.job.workers() >= a.shape.MaxRunning:
		return reason{code: Throttled}
	}
	return reason{}
}
