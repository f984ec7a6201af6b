package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

func (c *Cluster) basis(rules *config.Rules) *vec { return &c.pool(rules.Pool.Root.Index).basis }

// share is how well a holder in a class is served: its dominant share of the class's tree of pools.
func (c *Cluster) share(rules *config.Rules, use *vec) int64 { return use.shareOf(c.basis(rules)) }

// weighted is how well a class is served. With weights 200 and 100, 16 and 8 like processes are level.
func (c *Cluster) weighted(rules *config.Rules, use *vec) int64 {
	return c.share(rules, use) / int64(rules.Weight)
}

// spareShare is the most that a holder could still have after losing a process. smallest is the
// flipped summary of its processes.
func (c *Cluster) spareShare(rules *config.Rules, use vec, smallest cow.Trait) int64 {
	use.memory, use.cpu, use.gpu = use.memory+smallest.X, use.cpu+smallest.Y, use.gpu+smallest.Z
	return c.share(rules, &use)
}

// listHolder gives an edited fair-share job its place among its account's holders.
func (c *Cluster) listHolder(job *Job) {
	holders := &c.editAccount(job.account).holders
	if job.stake.key.C != 0 {
		holders.Delete(c.owner, job.stake.key)
		job.stake.key = cow.Key{}
	}
	yields := func(p *Process) bool { return p.preemptable && p.Phase != Stopping }
	first := slices.IndexFunc(job.Processes, yields)
	if first < 0 {
		return
	}
	// Its workers differ in size only across a change of configuration, so the oldest or the youngest is the smallest.
	last := len(job.Processes) - 1
	for !yields(job.Processes[last]) {
		last--
	}
	size := flip(tighter(job.Processes[first].occupies.offering(job.stake.pools), job.Processes[last].occupies.offering(plainTag)))
	job.stake.key = cow.Key{A: -c.spareShare(c.rulesOf(job.account), job.stake.later, size), B: -job.LastGrant, C: int64(job.ID)}
	holders.Insert(c.owner, cow.Entry{Key: job.stake.key, Trait: size, ID: int64(job.ID)})
}

func (c *Cluster) treeTotal(root *config.Pool) (total vec) {
	for _, pool := range c.subtree[root.Index] {
		total.add(&c.pool(pool).total, 1)
	}
	return total
}

// drifted reports whether any resource's total is off by more than 1 part in 256. Less is ignored: it
// only tilts how one resource counts against another, and a machine joining a large cluster would
// otherwise reorder every fair-share job.
func drifted(basis, total *vec) bool {
	return slices.ContainsFunc(total.minus(basis).list(), func(a quantity.Amount) bool {
		return max(a.Value, -a.Value) > total.get(a.Name)/256
	})
}

// remeasure updates the totals by which shares are measured, and the orders that rest on them.
func (c *Cluster) remeasure() {
	changed := false
	for _, root := range c.cfg.Pools {
		if root.Parent != nil {
			continue
		}
		if total := c.treeTotal(root); drifted(&c.pool(root.Index).basis, &total) {
			c.editPool(root.Index).basis, changed = total, true
		}
	}
	if !changed || !slices.ContainsFunc(c.fair, func(rules *config.Rules) bool { return c.class(rules.Index).jobs > 0 }) {
		return
	}
	c.agenda.shifted, c.agenda.reshuffled = true, true
	for job := range c.jobs.All() {
		if job.stake == nil {
			continue
		}
		c.listHolder(c.relink(job.ID))
		if job.Cohort != 0 {
			co := c.editCohort(job.Cohort)
			c.listCohort(co, co.urgent)
		}
	}
}
