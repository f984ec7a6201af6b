package share

import (
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// CapKind says what a cap bounds. The names are the API's.
type CapKind string

// The kinds of cap, in the order in which they are tested.
const (
	Allotment   CapKind = "allotment"          // a user's non-preemptable memory
	UserLimit   CapKind = "user_limit"         // all of a user's work, or all in one class
	TeamLimit   CapKind = "team_limit"         // all of a team's, and of those below it
	Limit       CapKind = "limit"              // all of a class's work
	DriverShare CapKind = "driver_share"       // a class's drivers
	Headroom    CapKind = "guarantee_headroom" // what other classes' guarantees leave to non-preemptable work
)

// Cap is one resource of one bound on an account, and what a bill asks of it.
//
// For Headroom, Limit is what non-preemptable work leaves of the pool and Used is what guarantees keep of
// that. In a pool of 100GiB where class a is guaranteed 40GiB and idle, and class b holds 60GiB, both are
// 40GiB for b, which may have nothing more.
type Cap struct {
	Kind               CapKind
	Of                 string // the user, the team or the class, which for Headroom is the one with most kept for it
	Class              string // of a UserLimit that is one class's
	Resource           string
	Limit, Used, Asked int64

	gauge int64 // see Gauge; 0 if it depends on more than one holder's sums
}

// Passed reports whether the bill is too much. A limit that is already over leaves room for nothing.
func (c *Cap) Passed() bool { return c.Asked > c.Limit-c.Used }

// Bill is what some processes would be charged.
type Bill struct {
	All    amount.Vec
	Firm   *amount.Vec // the part that cannot be preempted; nil if there is none
	Driver *amount.Vec // nil if there is none
	Jobs   int64       // 1 if they are the first of a job or task
}

// Itemise fills in the parts of a bill for some workers and a driver, which may be nil.
func (b *Bill) Itemise(worker, driver *fleet.Need) *Bill {
	if driver != nil {
		b.Driver = &driver.Size
	}
	if b.Firm = &b.All; worker.Preemptable {
		b.Firm = b.Driver
	}
	return b
}

// Holdings says whether caps are read with what is already held, or as if nothing ran and nothing were offline.
type Holdings bool

// The two readings.
const (
	WithHoldings Holdings = true
	Alone        Holdings = false
)

// Capped reports whether Caps could yield anything for an account.
func (t *Tree) Capped(account ID, withDriver bool) bool {
	class := t.ClassOf(account)
	return withDriver || class.HasLimit || t.Limited(account) || !class.Fair() && (len(t.guaranteed[class.Home]) > 0 || t.UserOf(account).Allotment != Uncapped)
}

// Caps yields every cap that a bill counts against, by kind and then by resource.
func (t *Tree) Caps(f *fleet.Fleet, account ID, b *Bill, h Holdings) iter.Seq[Cap] {
	return func(yield func(Cap) bool) { t.offerCaps(f, account, b, h, yield) } // small enough to be inlined, and so to allocate nothing
}

func (t *Tree) offerCaps(f *fleet.Fleet, account ID, b *Bill, h Holdings, yield func(Cap) bool) {
	class, user, pool := t.ClassOf(account), t.UserOf(account), f.Pool(t.ClassOf(account).Pool.Index)
	more := true
	offer := func(c Cap) {
		if h == Alone {
			c.Used = 0
		}
		more = more && yield(c)
	}
	if b.Firm != nil && user.Allotment != Uncapped {
		offer(Cap{Allotment, user.Name, "", quantity.Memory, user.Allotment, user.Charged, b.Firm.Memory, gauge(user.ID, 0)})
	}
	for q := range t.quotasOver(account) {
		for i, limit := range q.limit {
			c := q.cap
			if c.Resource, c.Limit, c.Used, c.Asked, c.gauge = limit.Name, limit.Value, q.used(limit.Name), b.All.Get(limit.Name), gauge(q.id, i); limit.Name == config.Jobs {
				c.Asked = b.Jobs
			}
			if c.Asked > 0 {
				offer(c)
			}
		}
	}
	for i, limit := range class.Limit {
		used := max(class.Held.Get(limit.Name), class.Later.Get(limit.Name))
		offer(Cap{Limit, class.Name, "", limit.Name, limit.Value, used, b.All.Get(limit.Name), gauge(class.ID, i)})
	}
	if b.Driver != nil {
		for _, a := range b.Driver.List() {
			if a.Value > 0 {
				offer(Cap{DriverShare, class.Name, "", a.Name, DriverQuota(class.Rules, pool, a.Name), class.Drivers.Get(a.Name), a.Value, gauge(class.ID, drivers)})
			}
		}
	}
	if b.Firm != nil && len(t.guaranteed[class.Home]) > 0 {
		for _, a := range b.Firm.List() {
			if c := t.headroom(class, pool, a, h); c.Of != "" {
				offer(c)
			}
		}
	}
}

// DriverQuota is how much of a resource all a class's drivers may have: half of a 6GiB pool, by default, is 3GiB.
func DriverQuota(rules *config.Rules, pool *fleet.Pool, resource string) int64 {
	whole, limited := rules.Limit.Lookup(resource)
	if !limited {
		whole = pool.Total.Get(resource)
	}
	return amount.Scale(whole, rules.MaxDriverShare, 1_000_000)
}

// headroom has no Of if nothing is kept from the class. What a class is itself guaranteed it may always have.
// A guarantee that is in use by preemptable work is still kept, since that work is protected.
func (t *Tree) headroom(class *Class, pool *fleet.Pool, want quantity.Amount, h Holdings) Cap {
	c := Cap{Kind: Headroom, Resource: want.Name, Asked: want.Value, Limit: pool.FirmFree.Get(want.Name)}
	unused := func(class *Class) int64 {
		if h == Alone {
			return class.Guarantee.Get(want.Name)
		}
		return class.Guarantee.Get(want.Name) - class.Firm.Get(want.Name)
	}
	if want.Value == 0 || want.Value <= unused(class) {
		return c
	}
	var largest int64
	for _, id := range t.guaranteed[class.Home] {
		if other := t.Class(id); id != class.ID && unused(other) > 0 {
			if c.Used = min(quantity.Max, c.Used+unused(other)); unused(other) > largest {
				largest, c.Of = unused(other), other.Name
			}
		}
	}
	if h == Alone {
		c.Limit = max(0, pool.Total.Get(want.Name)-c.Used)
	}
	return c
}

// Gauge names the cap for as long as the configuration stands, so that a hold can keep part of it, and waiting jobs can be
// found by what they ask of it. It is 0 for Headroom, of which none can be kept. A DriverShare has one for all resources.
func (c *Cap) Gauge() int64 { return c.gauge }

func gauge(id ID, resource int) int64 { return int64(id)<<20 + int64(resource) }

// drivers stands for the resource in the gauge of a DriverShare. It is past any limit's, and has every bit that those may.
const drivers = 1<<20 - 1

// driverGauges are the resources of a DriverShare that Moved tells of. They follow those of the class's limit.
var driverGauges = [...]string{quantity.Memory, quantity.CPU, quantity.GPU}

// Threshold returns what Moved reports a cap of a class by, or 0, and the amount at which it changes sides. A DriverShare
// goes by what drivers use, negated, since its limit changes with the machines.
func (c *Cap) Threshold(class *Class) (by, amount int64) {
	if c.Kind != DriverShare {
		return c.gauge, c.Asked
	} else if i := slices.Index(driverGauges[:], c.Resource); i >= 0 {
		return gauge(class.ID, len(class.Limit)+i), c.Asked - c.Limit
	}
	return 0, 0
}

// Key names one resource of a cap on a class's work, for as long as the configuration stands. It is 0 for a few that are rare.
func (c *Cap) Key(class *Class) int64 {
	if i := slices.Index(driverGauges[:], c.Resource); c.Kind == Headroom && i >= 0 {
		return gauge(class.ID, len(class.Limit)+len(driverGauges)+i)
	}
	key, _ := c.Threshold(class)
	return key
}

// Covered reports whether a process counts against the cap of a gauge.
func (t *Tree) Covered(gauge int64, o *fleet.Occupant) bool {
	id, account := ID(gauge>>20), t.Get(ID(o.Account))
	for q := range t.quotasOver(account.ID) {
		if q.id == id {
			return true
		}
	}
	return (id == account.Class || id == account.user) && counts(gauge, id == account.user, o)
}

// counts reports whether a process of the gauge's holder is of the kind that it caps.
func counts(gauge int64, allotment bool, o *fleet.Occupant) bool {
	return (!allotment || !o.Preemptable) && (gauge&drivers != drivers || o.Index == model.DriverIndex)
}

// Under yields the processes that count against the cap of a gauge, by machine.
func (t *Tree) Under(f *fleet.Fleet, gauge int64) iter.Seq[*fleet.Occupant] {
	id := ID(gauge >> 20)
	var tops []ID
	user := t.users.Get(int64(id))
	if q := t.quotas.Get(int64(id)); q != nil {
		tops = q.holders
	} else if tops = []ID{id}; user != nil {
		tops = user.Accounts
	}
	accounts := t.accountsBelow(tops)
	return func(yield func(*fleet.Occupant) bool) {
		for m := range f.All() {
			for i := range m.Occupants {
				o := &m.Occupants[i]
				_, below := slices.BinarySearch(accounts, ID(o.Account))
				if below && counts(gauge, user != nil, o) && !yield(o) {
					return
				}
			}
		}
	}
}

// accountsBelow returns, by rising id, the accounts that are some holders or are below them. Those are all of one kind.
func (t *Tree) accountsBelow(tops []ID) (accounts []ID) {
	if tops = slices.Sorted(slices.Values(tops)); t.Get(tops[0]).IsAccount() {
		return tops
	}
	for account := range t.holders.All() {
		for h := account; account.IsAccount() && h.Class != 0; h = t.Get(h.Parent) {
			if _, found := slices.BinarySearch(tops, h.ID); found {
				accounts = append(accounts, account.ID)
			}
		}
	}
	return accounts
}

// Moved calls visit for each gauge that has another amount left than in an earlier tree. Only a job whose
// Threshold is above the lesser, and no more than the greater, can have changed sides.
func (t *Tree) Moved(earlier *Tree, visit func(gauge, lesser, greater int64)) {
	report := func(gauge, was, is int64) {
		if was != is {
			visit(gauge, min(was, is), max(was, is))
		}
	}
	for was, is := range cow.Differences(&earlier.users, &t.users) {
		if was != nil && is != nil && is.Allotment != Uncapped {
			report(gauge(is.ID, 0), is.Allotment-was.Charged, is.Allotment-is.Charged)
		}
	}
	for was, is := range cow.Differences(&earlier.quotas, &t.quotas) {
		for i := 0; was != nil && is != nil && i < len(is.limit); i++ {
			report(gauge(is.id, i), is.limit[i].Value-was.used(is.limit[i].Name), is.limit[i].Value-is.used(is.limit[i].Name))
		}
	}
	for was, is := range cow.Differences(&earlier.classes, &t.classes) {
		if was != nil && is != nil {
			for i, limit := range is.Limit {
				report(gauge(is.ID, i), limit.Value-new(was.Used()).Get(limit.Name), limit.Value-new(is.Used()).Get(limit.Name))
			}
			for i, name := range driverGauges {
				report(gauge(is.ID, len(is.Limit)+i), -was.Drivers.Get(name), -is.Drivers.Get(name))
			}
		}
	}
}

// Allowance bounds the processes that a class's limit leaves room for beside some use.
func (c *Class) Allowance(use amount.Vec) cow.Trait {
	left := func(name string) int64 {
		if limit, limited := c.Limit.Lookup(name); limited {
			return limit - use.Get(name)
		}
		return quantity.Max
	}
	return cow.Trait{X: left(quantity.Memory), Y: left(quantity.CPU), Z: left(quantity.GPU), V: quantity.Max, Tags: math.MaxUint64}
}

// Over returns the first resource in which some use passes the class's limit, or "".
func (c *Class) Over(use amount.Vec) string {
	for _, limit := range c.Limit {
		if use.Get(limit.Name) > limit.Value {
			return limit.Name
		}
	}
	return ""
}

// Covers reports whether a process lies within the class's guarantee, given the class's use with it.
func (c *Class) Covers(use amount.Vec, process *amount.Vec) (counts bool) {
	for _, g := range c.Guarantee {
		if use.Get(g.Name) > g.Value {
			return false
		}
		counts = counts || process.Get(g.Name) > 0
	}
	return counts
}
