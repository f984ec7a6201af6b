package nodepool

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/quantity"
)

// standing is what can be said of a cohort without looking at running work: the first eight codes.
// It changes only with the machines and the configuration. It is immutable.
type standing struct {
	reason      // no code if waiting is enough
	least  *vec // the least that the workers could be charged, where that depends on the machine
}

var sound = &standing{}

func (s *standing) neverFits() bool {
	return s.code != "" && s.code != ClassPaused && s.code != HostsUnavailable
}

// leastStart is the smallest ask with which the job could start from nothing.
func (a ask) leastStart() *ask {
	a.workers, a.withDriver = a.job.remaining()
	if a.worker.borrows {
		a.workers = min(1, a.workers)
	}
	return &a
}

func (c *Cluster) assess(a *ask) *standing {
	a = a.leastStart()
	usable := c.fitsEmpty(a, offlineFence)
	if !usable {
		if r := c.unsuited(a); r.code != "" {
			return &standing{reason: r}
		}
	}
	s := standing{least: c.leastCharge(a)}
	b := a.bill(s.charge(a))
	if s.reason = c.exceedsLimit(a, &b); s.code == "" && a.rules.Paused {
		s.reason = reason{code: ClassPaused}
	}
	if s.code == "" && !usable {
		s.reason = c.unavailable(a)
	}
	if s == *sound {
		return sound
	}
	return new(s)
}

// charge is the least that the ask's workers would be charged.
func (s *standing) charge(a *ask) vec {
	if s != nil && s.least != nil && a.workers > 0 {
		return *s.least
	}
	return a.worker.size.times(a.workers)
}

func (s *standing) equal(other *standing) bool {
	return s.reason == other.reason && (s.least == other.least || s.least != nil && other.least != nil && s.least.equal(other.least))
}

// fitsEmpty reports whether the suitable machines, all empty, hold the ask.
func (c *Cluster) fitsEmpty(a *ask, f fences) bool {
	_, ok := c.place(a, emptyView, f, nil)
	return ok
}

func (c *Cluster) exceedsLimit(a *ask, b *bill) reason {
	if r := c.overCap(a, b, alone); r.code != "" {
		return r
	}
	return c.overHeadroom(a, b, alone)
}

// unsuited returns the first of codes 1 to 5 that applies, or no reason.
func (c *Cluster) unsuited(a *ask) reason {
	var r reason
	if a.workers > 0 {
		r = c.noHostFor(a, &a.worker)
	}
	if a.withDriver {
		driver := c.noHostFor(a, a.driver)
		driver.driver = true
		if driver.code != "" && (r.code == "" || slices.Index(Codes, driver.code) < slices.Index(Codes, r.code)) {
			r = driver
		}
	}
	if r.code != "" || c.fitsEmpty(a, 0) {
		return r
	}
	r = reason{code: PoolTooSmall, asked: int64(a.workers)}
	for h := range c.suitableHosts(a, &a.worker) {
		s := c.spaceOf(c.machines.Get(h.id), emptyView)
		r.count++
		r.have += int64(s.count(a, &a.worker, a.workers))
	}
	return r
}

// noHostFor returns the first of codes 1 to 4 that applies to one process, or no reason.
func (c *Cluster) noHostFor(a *ask, n *need) reason {
	for range c.suitableHosts(a, n) {
		return reason{}
	}
	var all []shelf
	for _, pool := range c.scope(a.rules, n.borrows) {
		if s := c.shelves()[pool]; s.hosts > 0 {
			all = append(all, s)
		}
	}
	if len(all) == 0 {
		return reason{code: PoolEmpty}
	}
	// One host of each kind stands for the rest.
	var matching []*host
	shelves, _ := c.shortlist(a, n)
	for kind := range kindsOn(shelves) {
		if i := slices.IndexFunc(kind, a.chooses); i >= 0 && a.equipped(kind[i], n) {
			matching = append(matching, kind[i])
		}
	}
	if len(matching) == 0 {
		return c.mismatch(a, n, all)
	}
	if large := slices.DeleteFunc(slices.Clone(matching), func(h *host) bool { return !n.fitsEmpty(h) }); len(large) > 0 {
		return reason{code: NoHostOfSize, resource: quantity.Memory, name: sizesOf(large)}
	}
	return tooSmall(n, matching, all)
}

// mismatch finds the first of the job's conditions that, with those before it, leaves no host.
func (c *Cluster) mismatch(a *ask, n *need, all []shelf) reason {
	some := func(d *demand, test func(*host) bool) bool {
		trial := *a
		trial.demand = d
		shelves, _ := c.shortlist(&trial, n)
		for kind := range kindsOn(shelves) {
			if test(kind[0]) && slices.ContainsFunc(kind, d.chooses) {
				return true
			}
		}
		return false
	}
	every := func(*host) bool { return true }
	partial := *a.demand
	for i := range len(a.constraints) + 1 {
		if partial.constraints = a.constraints[:i]; some(&partial, every) {
			continue
		}
		if i == 0 {
			return reason{code: NoMatchingHost, form: noListedHost}
		}
		partial = demand{shape: new(Shape), constraints: a.constraints[i-1 : i]}
		if some(&partial, every) {
			return reason{code: NoMatchingHost, form: noHostMeetsAll}
		}
		return reason{code: NoMatchingHost, form: noHostMeetsOne, count: i - 1}
	}
	if !some(a.demand, n.findsPorts) {
		if some(a.demand, func(h *host) bool { return n.findsPorts(h.unobstructed()) }) {
			return reason{code: NoMatchingHost, form: portsInUse}
		}
		return reason{code: NoMatchingHost, form: noPorts}
	}
	if some(a.demand, func(h *host) bool { return n.findsPorts(h) && h.spec.Agent.lacksAccount(a.shape.User) }) {
		return reason{code: NoMatchingHost, form: noAccount}
	}
	for kind := range kindsOn(all) {
		if a.runsOn(kind[0]) {
			return reason{code: NoMatchingHost, form: noAgent, narrowed: true}
		}
	}
	return reason{code: NoMatchingHost, form: noAgent}
}

// Volumes is the Deferral.Resource when no host has the volumes that a job asks for.
const Volumes = "volumes"

// tooSmall says which resource none of the matching hosts has enough of.
func tooSmall(n *need, matching []*host, all []shelf) reason {
	r := reason{code: NoHostLargeEnough}
	enough := n.fitsEmpty
	for _, want := range n.list {
		largest := slices.MaxFunc(matching, func(x, y *host) int {
			return cmp.Or(cmp.Compare(x.size.get(want.Name), y.size.get(want.Name)), cmp.Compare(y.spec.Name, x.spec.Name))
		})
		if n.measure(largest).get(want.Name) < want.Value {
			r.resource, r.name, r.have = want.Name, largest.spec.Name, largest.size.get(want.Name)
			enough = func(h *host) bool { return n.measure(h).get(want.Name) >= want.Value }
			break
		}
	}
	if r.resource == "" && !slices.ContainsFunc(matching, n.findsVolumes) {
		r.resource, enough = Volumes, n.findsVolumes
	}
	// Say that the job's own conditions are part of the cause if a host that fails them is larger.
	for kind := range kindsOn(all) {
		larger := r.name != "" && kind[0].size.get(r.resource) > r.have
		r.narrowed, r.outsized = r.narrowed || enough(kind[0]), r.outsized || larger
	}
	return r
}

// unavailable describes the suitable machines that are drained or down.
func (c *Cluster) unavailable(a *ask) reason {
	offline := map[string]string{}
	for _, n := range []*need{&a.worker, a.driver} {
		if n == nil {
			continue
		}
		for h := range c.suitableHosts(a, n) {
			if m := c.machines.Get(h.id); !m.online {
				if offline[h.spec.Name] = string(m.record.State(c.now)); !m.record.Down && slices.ContainsFunc(m.record.Drains, Drain.automatic) {
					offline[h.spec.Name] = "drained by its agent"
				}
			}
		}
	}
	return reason{code: HostsUnavailable, name: offlineHosts(offline)}
}

// leastCharge returns, for each resource, the least that the workers could be charged on the suitable
// machines. It is nil where the charge is the same everywhere, or no cap could care.
func (c *Cluster) leastCharge(a *ask) *vec {
	uncapped := len(a.rules.Limit) == 0 && len(c.guaranteed[a.rules.Pool.Index]) == 0 && c.userOf(a.account).allotment == uncapped
	if !a.worker.variable() || uncapped || a.workers == 0 {
		return nil
	}
	var charges []vec
	var largest vec
	perKind := map[string]int{}
	for h := range c.suitableHosts(a, &a.worker) {
		if perKind[h.kind] < a.workers {
			s := c.spaceOf(c.machines.Get(h.id), emptyView)
			for _, charge := range s.charges(&a.worker, s.count(a, &a.worker, a.workers)) {
				charges, largest = append(charges, charge), largest.combine(&charge, most)
				perKind[h.kind]++
			}
		}
	}
	total := largest.list()
	for i, amount := range total {
		slices.SortFunc(charges, func(x, y vec) int { return cmp.Compare(x.get(amount.Name), y.get(amount.Name)) })
		total[i].Value = 0
		for _, charge := range charges[:a.workers] {
			total[i].Value += charge.get(amount.Name)
		}
	}
	return new(vecOf(total))
}

// atMaximum returns the reason, if any, for which an elastic job could never have one more worker.
func (c *Cluster) atMaximum(a *ask, s *standing) reason {
	held := a.job.workers()
	if held == 0 {
		return reason{}
	}
	grown := a.leastStart()
	grown.workers = held + 1
	r := reason{code: AtMaximum, have: int64(held)}
	if a.command {
		r.form = runsLater
	}
	if !c.fitsEmpty(grown, 0) {
		return r
	}
	if len(a.rules.Limit) > 0 {
		each := s.charge(a)
		if fit, resource := shrink(1, &each, a.rules.Limit, a.job.charged()); fit == 0 {
			r.resource, r.asked = resource, a.rules.Limit.Get(resource)
			return r
		}
	}
	return reason{}
}

// charged returns the charge for all of a fair-share job's processes.
func (j *Job) charged() *vec {
	total := j.stake.later
	for _, p := range j.Processes {
		if j.stopping > 0 && p.Phase == Stopping {
			total.add(p.charge, 1)
		}
	}
	return &total
}
