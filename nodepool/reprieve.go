package nodepool

import (
	"cmp"
	"slices"
)

// reprieve lets off the victims of this pass whose room nobody needs after all: a later victim made
// room enough for two, or the beneficiary lost its promise or found free room. Nobody has been told
// yet, so this costs no work. It reports whether it let any off.
func (c *Cluster) reprieve() bool {
	before := len(c.agenda.evictions)
	c.agenda.evictions = slices.DeleteFunc(c.agenda.evictions, c.letOff)
	return len(c.agenda.evictions) < before
}

func (c *Cluster) letOff(victim *Process) bool {
	m := c.machines.Get(victim.host)
	if !slices.Contains(m.processes, victim) {
		return false
	}
	// A job that is promised room on the machine which it is leaving may as well stay. Nor does it
	// leave for a lower claim that was promised what the beneficiary turned out not to need.
	var replacement *Process
	var void []*Process
	room, use := m.later, c.class(c.accounts.Get(victim.account).class).later
	for _, p := range m.processes {
		switch {
		case p.Phase != Promised:
			continue
		case replacement == nil && p.Job == victim.Job && p.charge.equal(victim.charge):
			replacement, use = p, use.minus(p.charge)
		case p.grantedIn == c.passes && c.yieldsTo(p, victim, m):
			void = append(void, p)
		default:
			continue
		}
		room.add(p.occupies, 1)
	}
	if replacement == nil && new(m.later.usable()).covers(victim.occupies) && len(victim.Ports)+len(victim.Volumes) == 0 {
		void = nil
	}
	clashes := func(p *Process) bool {
		return p != replacement && p.Phase == Promised && !slices.Contains(void, p) && (overlap(p.Ports, victim.Ports) || shareVolume(p.Volumes, victim.Volumes))
	}
	if !new(room.usable()).covers(victim.occupies) || slices.ContainsFunc(m.processes, clashes) {
		return false
	}
	if fit, _ := shrink(1, victim.charge, c.rulesOf(victim.account).Limit, &use); fit == 0 {
		return false
	}
	for _, p := range void {
		c.withdraw(p.Job)
	}
	job := c.editJob(victim.Job)
	if replacement != nil {
		c.swap(job, replacement, nil)
	}
	c.revise(job, victim, func(p *Process) { p.Phase, p.StopBy, p.PreemptedBy = Active, 0, 0 })
	c.settle(job)
	return true
}

// yieldsTo reports whether a promise has a lower claim on a machine than a victim, whatever the shares.
func (c *Cluster) yieldsTo(promise, victim *Process, m *machine) bool {
	mine, theirs := c.rulesOf(promise.account), c.rulesOf(victim.account)
	myPool, theirPool := m.pool == mine.Pool.Index, m.pool == theirs.Pool.Index
	return (len(mine.Guarantee) == 0 || !myPool) && !c.circling(c.jobs.Get(int64(victim.Job))) &&
		cmp.Or(compareBools(myPool, theirPool), compareLevels(theirs, mine)) < 0
}

// creditEvictions names the job that gets a victim's room, where the one that took it has since lost it.
func (c *Cluster) creditEvictions() {
	fresh := func(p *Process) bool { return p.grantedIn == c.passes }
	promised := func(p *Process) bool { return fresh(p) && p.Phase == Promised }
	for i, victim := range c.agenda.evictions {
		m := c.machines.Get(victim.host)
		heir := slices.IndexFunc(m.processes, func(p *Process) bool { return promised(p) && p.Job != victim.Job })
		if heir < 0 || !slices.Contains(m.processes, victim) ||
			slices.ContainsFunc(m.processes, func(p *Process) bool { return fresh(p) && p.Job == victim.PreemptedBy }) {
			continue
		}
		// It may have been taken for room under its class's limit, rather than on its machine.
		if taker := c.jobs.Get(int64(victim.PreemptedBy)); taker.Class == c.rulesOf(victim.account).Name &&
			len(c.rulesOf(victim.account).Limit) > 0 && slices.ContainsFunc(taker.Processes, promised) {
			continue
		}
		heirID := m.processes[heir].Job
		c.agenda.evictions[i] = c.revise(c.editJob(victim.Job), victim, func(p *Process) { p.PreemptedBy = heirID })
	}
}
