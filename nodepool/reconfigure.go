package nodepool

import (
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
)

// SetConfig replaces the configuration. It ends no work, and refuses to remove a class that has any
// or to change such a class's policy.
func (c *Cluster) SetConfig(cfg *config.Resolved) error {
	for _, old := range c.cfg.Classes {
		rules := cfg.Class(old.Name)
		if c.class(old.Index).jobs == 0 || rules != nil && rules.Policy == old.Policy {
			continue
		}
		var jobs []JobID
		for job := range c.jobs.All() {
			if job.Class == old.Name && (!job.State.Ended() || len(job.Processes) > 0) {
				jobs = append(jobs, job.ID)
			}
		}
		change := "removed or made abstract"
		if rules != nil {
			change = "given another policy"
		}
		if len(jobs) > 0 {
			return refuse(Conflict, "classes", "class %s cannot be %s while it has live work: %s; pause it and wait, or end that work", old.Name, change, jobList(jobs))
		}
	}
	if c.agenda.stirred {
		cause := c.agenda.cause
		c.agenda.cause = ""
		c.Pass() // so that no job which has ended still refers to its class
		c.agenda.cause = cause
	}
	c.command()
	for _, id := range c.promisedJobs() {
		c.withdraw(id)
	}
	if c.sameFrame(cfg) {
		c.retune(cfg)
	} else {
		c.rebuild(cfg)
	}
	c.changes.Config, c.holdsDue, c.agenda.shifted, c.agenda.reshuffled = cfg, 0, true, true
	return nil
}

// sameFrame reports whether a configuration leaves every machine in its pool, every job in its place
// in line and every need as it is.
func (c *Cluster) sameFrame(cfg *config.Resolved) bool {
	return reflect.DeepEqual(c.cfg.Document.Nodepools, cfg.Document.Nodepools) &&
		slices.EqualFunc(c.cfg.Classes, cfg.Classes, func(a, b *config.Rules) bool {
			return a.Name == b.Name && a.Policy == b.Policy && a.Pool.Index == b.Pool.Index && a.Priority == b.Priority &&
				a.ReserveOverage == b.ReserveOverage && slices.Equal(a.DefaultResources, b.DefaultResources) && slices.Equal(a.Guarantee, b.Guarantee)
		})
}

// retune is the cheap way to change caps and the like: it visits only the jobs that they bear on.
func (c *Cluster) retune(cfg *config.Resolved) {
	old := c.cfg
	c.layout = newLayout(cfg)
	c.refreshAccounts()
	var accounts []int64
	for i, rules := range cfg.Classes {
		was := *old.Classes[i]
		if was.Pool = rules.Pool; !reflect.DeepEqual(&was, rules) {
			for e := range c.class(i).waiting.All() {
				accounts = append(accounts, e.ID)
			}
			if holder := c.class(i).richest.Find(cow.First, cow.Any); holder != nil {
				c.editAccount(holder.ID) // so that the class's share is weighted afresh
			}
		}
	}
	for _, id := range c.reallot() {
		accounts = append(accounts, c.users.Get(id).accounts...)
	}
	slices.Sort(accounts)
	var cohorts []CohortID
	for _, id := range slices.Compact(accounts) {
		c.openAccount(id)
		for e := range c.accounts.Get(id).waiting.All() {
			cohorts = append(cohorts, CohortID(e.ID))
		}
	}
	for _, id := range cohorts {
		c.restand(id)
	}
	c.agenda.relabel = append(c.agenda.relabel, cohorts...)
}

// reallot updates the users' allotments, and returns the users for whom they changed.
func (c *Cluster) reallot() (changed []int64) {
	for u := range c.users.All() {
		if allotment := c.allotmentOf(u.name); allotment != u.allotment {
			c.editUser(u.id).allotment, changed = allotment, append(changed, u.id)
		}
	}
	return changed
}

// rebuild derives everything that depends on the configuration afresh.
func (c *Cluster) rebuild(cfg *config.Resolved) {
	c.refreshAccounts()
	old, oldClasses, holds := c.layout, c.classes, c.dropHolds()
	c.layout, c.pools, c.classes, c.drainTimers = newLayout(cfg), cow.Table[poolState]{}, cow.Table[classState]{}, cow.Index{}
	c.agenda.pools, c.agenda.capped = nil, nil
	for i := range cfg.Pools {
		c.pools.Set(c.owner, int64(i), &poolState{owner: c.owner})
	}
	for i, rules := range cfg.Classes {
		var class classState
		if old != nil && old.cfg.Class(rules.Name) != nil {
			class = *oldClasses.Get(int64(old.cfg.Class(rules.Name).Index))
		}
		class.owner, class.cappedIn = c.owner, 0
		c.classes.Set(c.owner, int64(i), &class)
	}
	for a := range c.accounts.All() {
		c.editAccount(a.id).class = cfg.Class(old.cfg.Classes[a.class].Name).Index
	}
	c.reallot()
	for m := range c.machines.All() {
		m = c.editMachine(m.id)
		m.host = newHost(m.id, m.spec, cfg)
		c.mount(m)
	}
	c.refleet()
	for co := range c.cohorts.All() {
		co = c.editCohort(co.id)
		co.class, co.standing, co.verdict, co.busyKey, co.noHoldEra = c.accounts.Get(co.account).class, nil, co.verdict.outdated(), cow.Key{}, 0
		co.demand, co.urgent = newDemand(co.shape, co.command, cfg.Classes[co.class]), false
		c.file(co, "", 0)
		c.stirCohort(co.id)
	}
	for _, h := range holds {
		c.resumeHold(h)
	}
}

func (c *Cluster) dropHolds() []Hold {
	holds := c.Holds()
	for _, h := range holds {
		c.setHold(c.cfg.Pool(h.Nodepool).Index, nil)
	}
	return holds
}

// resumeHold takes up a hold made earlier, if its job and machines are still in its pool.
func (c *Cluster) resumeHold(stored Hold) {
	job := c.jobs.Get(int64(stored.Job))
	if job == nil || job.Cohort == 0 {
		return
	}
	rules := c.rulesOf(job.account)
	h := &hold{Hold: stored, place: linePlace(rules, job), passedOver: linePlace(rules, job), passedOverAt: stored.ProgressAt}
	for _, name := range stored.Machines {
		m := c.machineNamed(name)
		if m == nil || m.pool != rules.Pool.Index || rules.Pool.Name != stored.Nodepool {
			return
		}
		h.hosts = append(h.hosts, m.id)
	}
	slices.Sort(h.hosts)
	c.setHold(rules.Pool.Index, h)
}
