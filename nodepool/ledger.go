package nodepool

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// processLinks is what the scheduler derives for a process.
type processLinks struct {
	ends        Time  // by when it will have gone, or never
	grantedIn   int64 // the pass that made it Active
	host        int64
	account     int64
	occupies    *vec // on its machine
	charge      *vec // against caps and shares
	preemptable bool
}

// everything is what a reservation occupies, however its machine may grow.
var everything = vec{memory: quantity.Max}

// link fills in a new process's links. size is p.Resources, which many processes may share.
func (c *Cluster) link(p *Process, job *Job, m *machine, size *vec) {
	p.processLinks = processLinks{
		host: m.id, account: job.account, occupies: size, charge: size,
		preemptable: job.Policy == config.FairShare && p.Index != DriverIndex,
	}
	if p.Whole {
		p.occupies = &everything
	}
	if len(p.Volumes) > 0 {
		charge := withVolumes(*size, p.Volumes)
		p.charge = &charge
	}
	p.ends = c.endOf(p, job)
}

func (c *Cluster) endOf(p *Process, job *Job) Time {
	switch {
	case p.Phase == Stopping:
		return p.StopBy
	case job.TimeLimit == 0:
		return never
	}
	deadline := cmp.Or(job.StartedAt, p.StartedAt).Add(job.TimeLimit)
	if job.Exec != nil {
		return deadline.Add(c.rulesOf(job.account).PreemptGrace)
	}
	return deadline
}

// swap is the only way in which processes change: it adds one (old is nil), removes one (fresh is
// nil) or replaces one, keeping every sum and index right. The job must be edited, and then settled.
func (c *Cluster) swap(job *Job, old, fresh *Process) {
	c.breathe()
	either := cmp.Or(old, fresh)
	c.noteCapUse(either)
	m := c.editMachine(either.host)
	var before, after listing
	c.listingOf(m, &before)
	switch old {
	case nil:
		i := len(job.Processes)
		if fresh.Serial < job.Serials {
			i, _ = job.find(fresh.Serial)
		}
		job.Processes, m.processes = slices.Insert(job.Processes, i, fresh), append(m.processes, fresh)
	default:
		i, _ := job.find(old.Serial)
		job.Processes, m.processes = replace(job.Processes, i, fresh), replace(m.processes, slices.Index(m.processes, old), fresh)
		c.book(job, m, old, -1)
	}
	if fresh != nil {
		c.book(job, m, fresh, 1)
	}
	c.listingOf(m, &after)
	c.relist(m.pool, &before, &after)

	if c.agenda.moves++; fresh == nil {
		c.agenda.vacated = append(c.agenda.vacated, m.id)
	}
	lessened := old != nil && (fresh == nil || fresh.Phase == Stopping)
	if lessened {
		c.gain(m)
		c.noteDeparture(m, old)
		if old.leavesUnasked() {
			c.wakeExpectant()
		}
	} else {
		c.narrow(m)
	}
	if job.stake != nil && (old == nil || lessened && old.Phase != Stopping) {
		c.noteShift(job.account, old == nil)
	}
	c.noteCaps(either, lessened)
}

func replace(processes []*Process, i int, with *Process) []*Process {
	if with == nil {
		return slices.Delete(processes, i, i+1)
	}
	processes[i] = with
	return processes
}

// book counts a process into every sum, or out of them if sign is -1.
func (c *Cluster) book(job *Job, m *machine, p *Process, sign int64) {
	m.tally(p, sign)
	job.tally(p, sign)
	if p.preemptable {
		job.stake.pools |= poolTag(m.pool)
	}
	a := c.accounts.Get(p.account)
	class := c.editClass(a.class)
	if p.Phase != Promised {
		class.held.add(p.charge, sign)
	}
	if p.Index == DriverIndex {
		class.drivers.add(p.charge, sign)
	}
	if !p.preemptable {
		c.editUser(a.user).charged += sign * p.charge.memory
	}
	if p.Phase == Stopping {
		return
	}
	class.later.add(p.charge, sign)
	if p.preemptable {
		class.yielding += int(sign)
	} else {
		class.firm.add(p.charge, sign)
	}
	if job.Policy == config.FairShare {
		c.editAccount(a.id).later.add(p.charge, sign)
		job.stake.later.add(p.charge, sign)
	}
}

// noteCaps puts on the agenda the waiting jobs that a change in use may affect other than through room.
func (c *Cluster) noteCaps(p *Process, lessened bool) {
	a := c.accounts.Get(p.account)
	rules := c.cfg.Classes[a.class]
	if user := c.users.Get(a.user); lessened && !p.preemptable && user.allotment != uncapped {
		for _, id := range user.accounts {
			if other := c.accounts.Get(id); other.wantsFirm && !other.waiting.Empty() {
				c.openAccount(id)
			}
		}
	}
	if lessened && (len(rules.Limit) > 0 || p.Index == DriverIndex || len(rules.Guarantee) > 0) {
		c.openClass(rules.Index)
	}
	// Headroom grows when non-preemptable work leaves a pool, and work that goes past its class's
	// guarantee stops being protected by it.
	pool := c.machines.Get(p.host).pool
	moreHeadroom := lessened && !p.preemptable && len(c.guaranteed[pool]) > 0
	exposed := !lessened && isFair(rules) && len(rules.Guarantee) > 0 && !covered(rules, &c.class(rules.Index).later, p.charge)
	if moreHeadroom || exposed {
		c.openPool(pool)
	}
}

// openPool opens the classes whose own pool this is.
func (c *Cluster) openPool(pool int) {
	c.agenda.gains++
	if c.pool(pool).openIn != c.rounds {
		c.editPool(pool).openIn = c.rounds
		c.agenda.opened, c.agenda.shifted = true, true
	}
}

// grant creates the processes for some seats, Active or Promised.
func (c *Cluster) grant(job *Job, a *ask, seats []seat, phase Phase) {
	v := nowView
	if phase == Promised {
		v = laterView
	} else {
		c.begin(job)
	}
	c.releaseHold(job)
	indices := job.freeIndices(a.workers)
	for _, taken := range seats {
		n, s := taken.need, c.spaceOf(c.machines.Get(taken.host), v)
		var ports [][]int
		var volumes [][]Volume
		if len(n.ports) > 0 {
			ports = s.drawPorts(n.ports, taken.count)
		}
		if len(n.volumes) > 0 {
			volumes = s.drawVolumes(n.volumes, taken.count)
		}
		size, list := &n.size, n.list
		if n.whole {
			size, list = &s.capacity, s.capacity.list()
		}
		for i := range taken.count {
			job.Serials++
			p := &Process{
				Job: job.ID, Serial: job.Serials, Index: DriverIndex, Machine: s.spec.Name,
				Resources: list, Whole: n.whole, Phase: phase, StartedAt: c.now,
			}
			if n != a.driver {
				if p.Index = indices.next(); n.borrows && job.Progress != nil && len(job.Progress.Misses) > 0 {
					p.Index = job.indexFor(p.Machine)
				}
			}
			if ports != nil {
				p.Ports = ports[i]
			}
			if volumes != nil {
				p.Volumes = volumes[i]
			}
			c.link(p, job, s.machine, size)
			p.grantedIn = c.passes
			c.swap(job, nil, p)
		}
	}
	if isFair(a.rules) {
		job.LastGrant = c.nextPlace()
		c.editAccount(job.account).lastGrant, c.editClass(a.rules.Index).lastGrant = job.LastGrant, job.LastGrant
	}
	c.settle(job)
}

// begin starts a job's time limit, if it has not started, and so fixes when its promised processes end.
func (c *Cluster) begin(job *Job) {
	if job.StartedAt != 0 {
		return
	}
	if job.Progress != nil && job.Policy != config.FairShare {
		job.startOver()
	}
	if job.State, job.StartedAt = Running, c.now; job.TimeLimit != 0 && job.Policy == config.FairShare {
		for _, p := range job.Processes {
			c.revise(job, p, func(*Process) {})
		}
	}
}

// revise replaces a process with a changed copy.
func (c *Cluster) revise(job *Job, old *Process, change func(*Process)) *Process {
	fresh := *old
	change(&fresh)
	fresh.ends = c.endOf(&fresh, job)
	c.swap(job, old, &fresh)
	return &fresh
}
