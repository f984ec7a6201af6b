package nodepool

// How hard victims are looked for. In a small cluster every machine that could serve is weighed. In a
// large one the search goes through the best served holders and stops at a few options, or at the
// first once a pass has made so many claims that it would hold up other requests.
const (
	largeCluster = 256 // machines
	weighAll     = 32  // machines; so few are always weighed
	weighSome    = 6   // options beyond those needed
	manyClaims   = 128
	shortSkim    = 32 // processes
	longSkim     = 512
)

func (c *Cluster) large() bool { return c.machines.Len() > largeCluster }

// hurried reports whether the pass now drops marginal claims, which could set off a long chain of small swaps.
func (c *Cluster) hurried() bool { return c.agenda.claims > manyClaims && c.large() }

// hunt gathers the options for seating some more processes of one need.
type hunt struct {
	*claim
	need    *need
	wanted  int
	fits    map[int64]int // processes that each machine holds already
	seen    map[int64]bool
	options []*option
}

func (cl *claim) options(n *need, wanted int, within reach, fits map[int64]int) []*option {
	c := cl.c
	h := hunt{claim: cl, need: n, wanted: wanted, fits: fits, seen: map[int64]bool{}}
	c.agenda.claims++
	// For one process in a large cluster a census seldom settles anything, so it is put off.
	quick := c.large() && wanted == 1 && len(cl.a.pinned) == 0
	if !quick && h.census() {
		return h.options
	}
	for m := range cl.promisingGains {
		h.weigh(m)
	}
	if quick {
		outer, own := within, reach{own: within.own}
		outer.own = false
		h.skim(outer, shortSkim)
		if cl.marginalInAccount() {
			h.skim(own, shortSkim)
		} else {
			h.skim(own, longSkim)
		}
		if within = outer; len(h.options) > 0 || !within.outranked && cl.marginal() || h.census() {
			return h.options
		}
	}
	h.comb(within)
	return h.options
}

func (h *hunt) enough() bool {
	found := len(h.options) - h.wanted
	return found >= weighSome || found >= 0 && (len(h.seen) > h.wanted+weighAll || h.c.hurried())
}

func (h *hunt) promising(m *machine) bool {
	if m.yielding == 0 || !h.need.whole && !m.firm.covers(&h.need.size) {
		return false
	}
	s := h.c.spaceOf(m, firmView)
	return s.count(h.a, h.need, h.fits[m.id]+1) > h.fits[m.id] && h.usable(m, h.need)
}

func (h *hunt) weigh(m *machine) {
	if m.yielding == 0 || m.firm.memory < h.a.probe.X || h.seen[m.id] {
		return
	}
	if h.seen[m.id] = true; h.promising(m) {
		if o, ok := h.optionOn(m, h.need, h.fits[m.id]+1); ok {
			h.options = append(h.options, &o)
		}
	}
}

// census weighs every machine if few could serve, and reports whether that has settled the matter.
func (h *hunt) census() bool {
	var all []*machine
	room := 0
	for m := range h.c.indexed(h.a, h.need, byFirmRoom) {
		if h.promising(m) {
			s := h.c.spaceOf(m, firmView)
			all, room = append(all, m), room+s.count(h.a, h.need, h.fits[m.id]+h.wanted)-h.fits[m.id]
			if len(all) > weighAll && room >= h.wanted {
				return false
			}
		}
	}
	if room >= h.wanted {
		for _, m := range all {
			h.weigh(m)
		}
	}
	return true
}

// skim looks at a few suspects, and weighs only machines where those alone would free enough memory.
func (h *hunt) skim(within reach, limit int) {
	if within == (reach{}) || h.enough() {
		return
	}
	var tally [256]struct{ host, freed int64 } // two machines may share a slot, which only costs a chance
	for p := range h.suspects(within) {
		m := h.c.machines.Get(p.host)
		slot := &tally[m.id%int64(len(tally))]
		if slot.host != m.id {
			slot.host, slot.freed = m.id, 0
		}
		if slot.freed += p.occupies.memory; m.later.memory+slot.freed >= h.a.probe.X && h.mayTake(p, m) {
			h.weigh(m)
		}
		if limit--; limit == 0 || h.enough() {
			return
		}
	}
}

// comb weighs the machine of every suspect, or every machine once that would have been quicker.
func (h *hunt) comb(within reach) {
	c, patience := h.c, 0
	for _, pool := range c.scope(h.a.rules, h.need.borrows) {
		patience += 2 * c.pool(pool).machines
	}
	for p := range h.suspects(within) {
		if m := c.machines.Get(p.host); m.firm.memory >= h.a.probe.X && !h.seen[m.id] && h.mayTake(p, m) {
			h.weigh(m)
		}
		if patience--; patience < 0 || h.enough() {
			break
		}
	}
	if patience < 0 {
		for m := range c.indexed(h.a, h.need, byFirmRoom) {
			if h.weigh(m); h.enough() {
				return
			}
		}
	}
}

// marginal reports whether no other class or user is ahead of what the claimant would have by twice
// the ask. Such a claim seldom finds victims small enough on one machine, so a large cluster is only skimmed.
func (cl *claim) marginal() bool {
	c, a := cl.c, cl.a
	margin := 2 * c.share(a.rules, &cl.bill.all)
	return besides(&cl.rivalry.richest, a.rules).spare < cl.classAfter+margin/int64(a.rules.Weight) &&
		topSpare(c.class(a.rules.Index).richest) < cl.accountAfter+margin
}

// marginalInAccount says the same of the user's other jobs.
func (cl *claim) marginalInAccount() bool {
	return topSpare(cl.c.accounts.Get(cl.a.account).holders) < cl.jobAfter+2*cl.c.share(cl.a.rules, &cl.bill.all)
}
