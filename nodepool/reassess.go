package nodepool

import "slices"

// reassess follows up changes to the machines.
func (c *Cluster) reassess() {
	g := &c.agenda
	if g.resized {
		c.remeasure()
	}
	if !g.grew && !g.shrank {
		return
	}
	for _, pool := range g.pools {
		c.editPool(pool).holdEra++
		if len(c.guaranteed[pool]) > 0 {
			c.openPool(pool)
		}
	}
	twins := c.fewestTwins(g.lost)
	for co := range c.cohorts.All() {
		if co.standing == nil {
			continue
		}
		if co.command && c.mayAvoid(c.Job(co.first)) {
			c.redirect(co.id)
			continue
		}
		if g.resized && co.driver != nil {
			c.stirCohort(co.id) // the driver share is a part of the pool
		} else if g.resized && co.worker.borrows && co.key == "" && (g.shrank || co.verdict != nil && co.verdict.Code == AtMaximum) {
			g.relabel = append(g.relabel, co.id)
		}
		if co.standing != sound || g.shrank && (g.resized || co.misses(g.lost, twins)) {
			c.restand(co.id)
		}
	}
}

// fewestTwins returns the fewest online machines that any of some hosts has of its own pool and kind.
func (c *Cluster) fewestTwins(hosts []*host) int {
	if len(hosts) == 0 || len(hosts) > fewHosts || c.agenda.resized {
		return 0
	}
	fewest := c.machines.Len()
	for _, h := range hosts {
		online := 0
		for _, kind := range c.shelves()[h.pool].kinds {
			for i := 0; kind[0].kind == h.kind && i < len(kind); i++ {
				online += compareBools(c.machines.Get(kind[i].id).online, false)
			}
		}
		fewest = min(fewest, online)
	}
	return fewest
}

// misses reports whether the cohort might have depended on hosts that have gone offline. One that
// takes any host has not, while each has enough twins to hold all its processes.
func (co *cohort) misses(lost []*host, twins int) bool {
	if len(co.constraints)+len(co.pinned) > 0 {
		return len(lost) > fewHosts || slices.ContainsFunc(lost, co.chooses)
	}
	return twins <= co.shape.Processes
}

// restand works out a cohort's standing again, and stirs the cohort if it has changed.
func (c *Cluster) restand(id CohortID) {
	co := c.cohort(id)
	a := c.askOf(co)
	if s := c.assess(&a); co.standing == nil || !s.equal(co.standing) {
		c.editCohort(id).standing = s
		c.stirCohort(id)
	}
}
