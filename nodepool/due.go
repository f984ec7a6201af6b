package nodepool

import (
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// The bounds here say which needs might preempt by fair share alone: those that leave the claimant no
// better served than another class, another user, or another of its jobs could stay. They keep a
// pass from trying every waiting job. A bound may be too generous, never too strict.

// upTo widens a bound to the needs that keep a holder within a share.
func upTo(bound *cow.Trait, share int64, use, basis *vec) {
	if share <= 0 {
		return
	}
	room := amountsAt(share, basis)
	room.X, room.Y, room.Z = room.X-use.memory, room.Y-use.cpu, room.Z-use.gpu
	if room.X > 0 && room.Y >= 0 && room.Z >= 0 {
		bound.Widen(&room)
	}
}

func upToWeighted(bound *cow.Trait, share int64, rules *config.Rules, use, basis *vec) {
	if share > 0 {
		upTo(bound, scale(share+1, int64(rules.Weight), 1), use, basis)
	}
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

// dueFromClasses bounds a class's claims on other classes: all of them, and those that can have become good.
func (c *Cluster) dueFromClasses(r *rivalry) (all, fresh cow.Trait) {
	class, peer := c.class(r.rules.Index), besides(&r.richest, r.rules).spare
	all, fresh = roomless, roomless
	if upToWeighted(&all, peer, r.rules, &class.later, c.basis(r.rules)); c.recently(class.poorerIn) {
		return all, all
	}
	upToWeighted(&fresh, min(peer, r.grown), r.rules, &class.later, c.basis(r.rules))
	return all, fresh
}

// dueToClass bounds the claims of all a class's accounts.
func (c *Cluster) dueToClass(l *lane) cow.Trait {
	class := c.class(l.rules.Index)
	all, fresh := c.dueFromClasses(l.rivalry)
	upTo(&all, topSpare(class.richest), &vec{}, c.basis(l.rules))
	if l.open || c.recently(class.richerIn) || c.recently(class.poorerIn) {
		return all
	}
	c.widenToGains(&fresh, l.rivalry, &account{})
	return fresh
}

// widenToGains adds to a bound what an account might clear by fair share on the machines that have
// gained. An account that holds nothing stands for any.
func (c *Cluster) widenToGains(bound *cow.Trait, r *rivalry, a *account) {
	basis, class := c.basis(r.rules), c.class(r.rules.Index)
	shares := [3]int64{c.weighted(r.rules, &class.later), c.share(r.rules, &a.later), 0}
	exposures := c.exposures(r)
	for i := range exposures {
		room, richest := exposures[i].clears(a.id, shares)
		if richest == [3]int64{} {
			continue
		}
		due := roomless
		upToWeighted(&due, richest[0], r.rules, &class.later, basis)
		upTo(&due, richest[1], &a.later, basis)
		upTo(&due, richest[2], &vec{}, basis)
		bound.Widen(new(tighter(room, due)))
	}
}

// dueToAccount bounds the claims of one account: all of them, and those that can have become good.
func (c *Cluster) dueToAccount(q *queue, a *account) (all, fresh cow.Trait) {
	r := q.lane.rivalry
	c.refreshRivals(r)
	basis, richest := c.basis(r.rules), topSpare(c.class(r.rules.Index).richest)
	all, fresh = c.dueFromClasses(r)
	upTo(&all, richest, &a.later, basis)
	q.dueFromOthers, q.topSpare = all, topSpare(a.holders)
	upTo(&all, topSpare(a.holders), &vec{}, basis)
	if q.open || all == roomless || c.recently(a.poorerIn) {
		return all, all
	}
	upTo(&fresh, c.grownSpare(r), &a.later, basis)
	if c.recently(a.richerIn) {
		upTo(&fresh, topSpare(a.holders), &vec{}, basis)
	}
	c.widenToGains(&fresh, r, a)
	return all, fresh
}

// grownSpare returns the greatest spare share among the class's accounts that have grown in this pass.
func (c *Cluster) grownSpare(r *rivalry) (spare int64) {
	if len(c.agenda.richer) > fewHosts || c.agenda.reshuffled {
		return topSpare(c.class(r.rules.Index).richest)
	}
	for _, id := range c.agenda.richer {
		if a := c.accounts.Get(id); a != nil && a.class == r.rules.Index && !a.holders.Empty() {
			spare = max(spare, -a.richKey.A)
		}
	}
	return spare
}

// topSpare returns the greatest spare share in an index of holders.
func topSpare(holders cow.Index) int64 {
	if e := holders.Find(cow.First, cow.Any); e != nil {
		return -e.Key.A
	}
	return 0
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
