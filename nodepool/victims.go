package nodepool

// How many machines are weighed for victims. Up to weighAll, every machine is; in a larger cluster
// the search stops at weighSome more than it needs, found by going through the best served holders.
const (
	weighAll  = 32
	weighSome = 6
)

func (cl *claim) options(n *need, wanted int, within reach, fits map[int64]int) (options []*option) {
	c := cl.c
	promising := func(m *machine) bool {
		if m.yielding == 0 || !n.whole && !m.firm.covers(&n.size) {
			return false
		}
		s := c.spaceOf(m, firmView)
		return s.count(cl.a, n, fits[m.id]+1) > fits[m.id] && cl.usable(m, n)
	}
	seen := map[int64]bool{}
	weigh := func(m *machine) {
		if m.yielding > 0 && m.firm.memory >= cl.a.probe.X && !seen[m.id] {
			if seen[m.id] = true; promising(m) {
				if o, ok := cl.optionOn(m, n, fits[m.id]+1); ok {
					options = append(options, &o)
				}
			}
		}
	}
	// census weighs every machine if few could serve, and reports whether that has settled the matter.
	census := func() bool {
		var all []*machine
		room := 0
		for m := range c.indexed(cl.a, n, byFirmRoom) {
			if promising(m) {
				s := c.spaceOf(m, firmView)
				if all, room = append(all, m), room+s.count(cl.a, n, fits[m.id]+wanted)-fits[m.id]; len(all) > weighAll && room >= wanted {
					return false
				}
			}
		}
		if room >= wanted {
			for _, m := range all {
				weigh(m)
			}
		}
		return true
	}
	// In a large cluster a census seldom settles anything for one process, so it is put off.
	censusAfter := 8 * weighAll
	if wanted > 1 || c.machines.Len() <= censusAfter || within.outranked && len(cl.a.pinned) > 0 {
		if censusAfter = -1; census() {
			return options
		}
	}
	for m := range cl.promisingGains {
		weigh(m)
	}
	enough := func() bool {
		return len(options) >= wanted+weighSome || len(options) >= wanted && len(seen) > wanted+weighAll
	}
	// Going through holders stops paying once it has taken longer than going through the machines would.
	patience := 0
	for _, pool := range c.scope(cl.a.rules, n.borrows) {
		patience += 2 * c.pool(pool).machines
	}
	marginal := censusAfter > 0 && !within.outranked && cl.marginal()
	if marginal {
		patience = weighAll
	}
	for p := range cl.suspects(within) {
		if patience--; patience < 0 && marginal {
			break
		} else if patience < 0 {
			c.indexed(cl.a, n, byFirmRoom)(func(m *machine) bool {
				weigh(m)
				return !enough()
			})
			break
		}
		if m := c.machines.Get(p.host); m.firm.memory >= cl.a.probe.X && !seen[m.id] && cl.mayTake(p, m) {
			weigh(m)
		}
		if censusAfter--; enough() || censusAfter == 0 && census() {
			break
		}
	}
	return options
}

// marginal reports whether no holder is ahead of what the claimant would have by twice the ask. Such
// a claim seldom finds victims small enough on one machine, so in a large cluster it gets a short search.
func (cl *claim) marginal() bool {
	c, a := cl.c, cl.a
	margin := 2 * c.share(a.rules, &cl.bill.all)
	return besides(&cl.rivalry.richest, a.rules).spare < cl.classAfter+margin/int64(a.rules.Weight) &&
		topSpare(c.class(a.rules.Index).richest) < cl.accountAfter+margin &&
		topSpare(c.accounts.Get(a.account).holders) < cl.jobAfter+margin
}
