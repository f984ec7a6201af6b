package nodepool

import (
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// appendRecapped adds the cohorts whose reason a change in the use of a cap has made untrue. Only a
// job that fits under the cap before or after can be one, so a deep backlog at its cap costs nothing.
// A pass may label more than once, so "before" then becomes the present use.
func (c *Cluster) appendRecapped(doubtful []CohortID) []CohortID {
	c.refreshAccounts()
	for _, id := range c.agenda.capUsers {
		if user := c.users.Get(id); user != nil {
			bound := boundless
			if user.allotment != uncapped {
				bound.X = user.allotment - min(user.charged, user.chargedBefore)
			}
			for _, account := range user.accounts {
				doubtful = c.appendMisjudged(doubtful, account, bound)
			}
			c.editUser(id).chargedBefore = user.charged
		}
	}
	for _, index := range c.agenda.capped {
		bound := c.limitBound(index)
		for e := range c.class(index).waiting.Search(cow.First, flip(bound)) {
			doubtful = c.appendMisjudged(doubtful, e.ID, bound)
		}
		c.editClass(index).usedBefore = c.class(index).used()
	}
	return doubtful
}

// limitBound looks at the first resource whose limit binds any waiting job: a job that lacks it both
// before and after has the same reason, whatever has become of the others.
func (c *Cluster) limitBound(index int) cow.Trait {
	class, bound := c.class(index), boundless
	if class.driversIn == c.passes {
		return bound
	}
	used := class.used()
	for _, limit := range c.cfg.Classes[index].Limit {
		now, before := used.get(limit.Name), class.usedBefore.get(limit.Name)
		if limit.Value-max(now, before) >= class.largest.get(limit.Name) {
			continue
		}
		switch left := limit.Value - min(now, before); limit.Name {
		case quantity.Memory:
			bound.X = left
		case quantity.CPU:
			bound.Y = left
		case quantity.GPU:
			bound.Z = left
		}
		break
	}
	return bound
}

func (c *Cluster) appendMisjudged(doubtful []CohortID, account int64, bound cow.Trait) []CohortID {
	for e := range c.accounts.Get(account).waiting.Search(cow.First, flip(bound)) {
		co := c.cohort(CohortID(e.ID))
		if co.dirtyIn == c.passes {
			continue
		}
		a := c.askOf(co)
		b := a.bill(co.standing.charge(&a))
		now, was := c.overCap(&a, &b, withHoldings), &co.verdict.reason
		if now.code != "" && now != *was || now.code == "" && was.code == was.about {
			doubtful = append(doubtful, co.id)
		}
	}
	return doubtful
}

// noteCapUse is called before a process is booked or unbooked, to keep what the caps counted when the pass began.
func (c *Cluster) noteCapUse(p *Process) {
	a := c.accounts.Get(p.account)
	if user := c.users.Get(a.user); !p.preemptable && user.allotment != uncapped && user.cappedIn != c.passes {
		user = c.editUser(user.id)
		user.cappedIn, user.chargedBefore = c.passes, user.charged
		c.agenda.capUsers = append(c.agenda.capUsers, user.id)
	}
	if len(c.cfg.Classes[a.class].Limit) == 0 && p.Index != DriverIndex {
		return
	}
	class := c.editClass(a.class)
	if p.Index == DriverIndex {
		class.driversIn = c.passes
	}
	if class.cappedIn != c.passes {
		class.cappedIn, class.usedBefore = c.passes, class.used()
		c.agenda.capped = append(c.agenda.capped, a.class)
	}
}

// noteBill keeps the largest that any of a limited class's waiting jobs asks.
func (c *Cluster) noteBill(co *cohort) {
	if len(c.cfg.Classes[co.class].Limit) == 0 {
		return
	}
	a := c.askOf(co)
	if b := a.bill(co.standing.charge(&a)); !c.class(co.class).largest.covers(&b.all) {
		class := c.editClass(co.class)
		class.largest = class.largest.combine(&b.all, most)
	}
}
