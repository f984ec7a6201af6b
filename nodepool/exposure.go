package nodepool

import (
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// exposure is what one class's claims might clear on a machine that has gained. Working it out once
// lets most of the class's waiting jobs be passed over without a search.
type exposure struct {
	m      *machine
	base   vec       // what is free, leaving or outranked
	equals []exposed // the processes that only fair share can take
}

// exposed is a process, with the shares that its holders would keep without it.
type exposed struct {
	*Process
	otherClass                         bool
	classKeeps, accountKeeps, jobKeeps int64
}

// keeps returns the share that would be compared with a claim by the account, and at which level.
func (p *exposed) keeps(account int64) (share int64, level int) {
	switch {
	case p.otherClass:
		return p.classKeeps, 0
	case p.account != account:
		return p.accountKeeps, 1
	}
	return p.jobKeeps, 2
}

// clears returns the most room that a claim by the account could make if it ended up with these shares
// as a class, an account and a job; and, at each level, the greatest share that its victims would keep.
func (e *exposure) clears(account int64, shares [3]int64) (room cow.Trait, richest [3]int64) {
	room = e.base.offering(e.m.tags)
	for i := range e.equals {
		p := &e.equals[i]
		if share, level := p.keeps(account); share > 0 && share >= shares[level] {
			room.X, room.Y, room.Z = room.X+p.occupies.memory, room.Y+p.occupies.cpu, room.Z+p.occupies.gpu
			richest[level] = max(richest[level], share)
		}
	}
	return room, richest
}

// exposures covers the gained machines in a fair-share class's pools. There must be few. Like the
// other bounds they may go stale, and are worked out again when that has let a failure through.
func (c *Cluster) exposures(r *rivalry) []exposure {
	if r.exposures != nil {
		return r.exposures
	}
	r.exposures, r.exposedAt = []exposure{}, c.agenda.moves
	cl := claim{c: c, a: &ask{rules: r.rules}, covered: len(r.rules.Guarantee) > 0}
	ownShare, poorest := c.weighted(r.rules, &c.class(r.rules.Index).later), int64(-1)
	for _, id := range c.agenda.gained {
		m := c.machines.Get(id)
		if m == nil || !m.online || !c.mayUse(r.rules, m) {
			continue
		}
		e := exposure{m: m, base: m.later}
		for _, p := range m.processes {
			if !p.preemptable || p.Phase == Stopping {
				continue
			}
			holder := c.accounts.Get(p.account)
			theirs := c.cfg.Classes[holder.class]
			x := exposed{Process: p, otherClass: theirs != r.rules}
			switch rank := cl.outranks(p, theirs, m); {
			case rank > 0:
				e.base.add(p.occupies, 1)
				continue
			case rank < 0:
				continue
			case x.otherClass:
				x.classKeeps = c.weighted(theirs, new(c.class(holder.class).later.minus(p.charge)))
			default:
				x.accountKeeps = c.share(theirs, new(holder.later.minus(p.charge)))
				x.jobKeeps = c.share(theirs, new(c.jobs.Get(int64(p.Job)).stake.later.minus(p.charge)))
			}
			if !x.otherClass && poorest < 0 {
				poorest = c.poorestShare(r.rules)
			}
			if x.otherClass && x.classKeeps >= ownShare || x.jobKeeps > 0 || x.accountKeeps > 0 && x.accountKeeps >= poorest {
				e.equals = append(e.equals, x)
			}
		}
		if len(e.equals) > 0 || e.base.memory > 0 {
			r.exposures = append(r.exposures, e)
		}
	}
	return r.exposures
}

// poorestShare returns the least share among a class's accounts that wait.
func (c *Cluster) poorestShare(rules *config.Rules) int64 {
	poorest := int64(quantity.Max)
	for e := range c.class(rules.Index).waiting.All() {
		if poorest = min(poorest, c.share(rules, &c.accounts.Get(e.ID).later)); poorest == 0 {
			break
		}
	}
	return poorest
}

// promisingGains yields the gained machines on which the claim might make room.
func (cl *claim) promisingGains(yield func(*machine) bool) {
	c, a := cl.c, cl.a
	if len(c.agenda.gained) > fewHosts {
		return
	}
	if isFair(a.rules) {
		exposures := c.exposures(cl.rivalry)
		for i := range exposures {
			room, _ := exposures[i].clears(a.account, [3]int64{cl.classAfter, cl.accountAfter, cl.jobAfter})
			if room.Meets(&a.probe) && !yield(exposures[i].m) {
				return
			}
		}
		return
	}
	for _, id := range c.agenda.gained {
		if m := c.machines.Get(id); m != nil && new(m.firm.offering(m.tags)).Meets(&a.probe) && !yield(m) {
			return
		}
	}
}
