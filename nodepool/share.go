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
	for _, p := range slices.Backward(job.Processes) {
		if p.preemptable && p.Phase != Stopping {
			size := flip(p.occupies.offering(plainTag))
			job.stake.key = cow.Key{A: -c.spareShare(c.rulesOf(job.account), job.stake.later, size), B: -job.LastGrant, C: int64(job.ID)}
			holders.Insert(c.owner, cow.Entry{Key: job.stake.key, Trait: size, ID: int64(job.ID)})
			return
		}
	}
}

// remeasure updates the totals by which shares are measured, and the orders that rest on them.
func (c *Cluster) remeasure() {
	changed := false
	for _, root := range c.cfg.Pools {
		if root.Parent != nil {
			continue
		}
		var total vec
		for _, pool := range c.subtree[root.Index] {
			total.add(&c.pool(pool).total, 1)
		}
		if !total.equal(&c.pool(root.Index).basis) {
			c.editPool(root.Index).basis, changed = total, true
		}
	}
	if !changed || !slices.ContainsFunc(c.fair, func(rules *config.Rules) bool { return c.class(rules.Index).jobs > 0 }) {
		return
	}
	c.agenda.shifted = true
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

// dueByShare bounds the needs for which an account might preempt by fair share alone: those that
// leave it no better served than another class, another user, or another of its jobs could stay.
func (c *Cluster) dueByShare(r *rivalry, a *account) cow.Trait {
	c.refreshAccounts()
	basis, class := c.basis(r.rules), c.class(r.rules.Index)
	bound := roomless
	upTo := func(share int64, use *vec) {
		if share > 0 {
			room := amountsAt(share, basis)
			room.X, room.Y, room.Z = room.X-use.memory, room.Y-use.cpu, room.Z-use.gpu
			if room.X > 0 && room.Y >= 0 && room.Z >= 0 {
				bound.Widen(&room)
			}
		}
	}
	if peer := c.richestPeer(r); peer > 0 {
		upTo(scale(peer+1, int64(r.rules.Weight), 1), &class.later)
	}
	upTo(topSpare(class.richest), &a.later)
	upTo(topSpare(a.holders), &vec{})
	return bound
}

// amountsAt returns amounts above which a holder's share is more than the given one.
func amountsAt(share int64, basis *vec) cow.Trait {
	part := func(total int64) int64 {
		if total == 0 {
			return quantity.Max
		}
		return scale(total, share+1, 1<<shareBits)
	}
	return cow.Trait{X: part(basis.memory), Y: part(basis.cpu), Z: part(basis.gpu), Tags: allTags}
}

// topSpare returns the greatest spare share in an index of holders.
func topSpare(holders cow.Index) int64 {
	if e := holders.Find(cow.First, cow.Any); e != nil {
		return -e.Key.A
	}
	return 0
}

// richestPeer returns the greatest weighted spare share among other classes of the same priority.
func (c *Cluster) richestPeer(r *rivalry) int64 {
	if r.peerAt != c.agenda.moves {
		r.peerAt, r.peer = c.agenda.moves, 0
		for _, rules := range r.classes {
			if rules != r.rules && rules.Priority == r.rules.Priority {
				r.peer = max(r.peer, c.classSpare(rules))
			}
		}
	}
	return r.peer
}

func (c *Cluster) classSpare(rules *config.Rules) int64 {
	class := c.class(rules.Index)
	if class.richest.Empty() {
		return 0
	}
	return c.spareShare(rules, class.later, class.richest.Summary()) / int64(rules.Weight)
}

// slack bounds the processes that a holder could lose and keep a share. It can say something only
// when one resource alone gives the holder that share.
func slack(use *vec, share int64, basis *vec) cow.Trait {
	floor := amountsAt(share-2, basis)
	over := cow.Trait{X: use.memory - floor.X, Y: use.cpu - floor.Y, Z: use.gpu - floor.Z}
	bound := boundless
	switch {
	case len(use.rest) > 0 || share < 2:
	case over.Y < 0 && over.Z < 0:
		bound.X = over.X
	case over.X < 0 && over.Z < 0:
		bound.Y = over.Y
	case over.X < 0 && over.Y < 0:
		bound.Z = over.Z
	}
	return bound
}
