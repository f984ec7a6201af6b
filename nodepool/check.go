package nodepool

import (
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// Check recomputes the sums, indexes and reasons that the scheduler keeps incrementally, and reports
// where they differ. It is for tests, after a pass, and takes time in proportion to the whole cluster.
func (c *Cluster) Check() error {
	var faults []error
	expect := func(holds bool, format string, args ...any) {
		if !holds && len(faults) < 10 {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	c.checkFleet(expect)
	c.checkAccounts(expect)
	c.checkCohorts(expect)
	return errors.Join(faults...)
}

type expectation func(holds bool, format string, args ...any)

func (c *Cluster) checkFleet(expect expectation) {
	firmFree, listed := make([]vec, len(c.cfg.Pools)), 0
	for m := range c.machines.All() {
		name := m.spec.Name
		fresh := machine{spare: m.capacity, later: m.capacity, firm: m.capacity}
		var ports []int
		var volumes []Volume
		for _, p := range m.processes {
			fresh.tally(p, 1)
			job := c.Job(p.Job)
			expect(job != nil && slices.Contains(job.Processes, p), "%s has a process that job %d has not", name, p.Job)
			if p.Phase != Promised {
				expect(!overlap(ports, p.Ports) && !shareVolume(volumes, p.Volumes), "a port or volume of %s is granted twice", name)
				ports, volumes = append(ports, p.Ports...), append(volumes, p.Volumes...)
			}
		}
		expect(fresh.spare.equal(&m.spare) && fresh.later.equal(&m.later) && fresh.firm.equal(&m.firm) &&
			fresh.stopping == m.stopping && fresh.timed == m.timed && fresh.yielding == m.yielding, "%s's sums are wrong", name)
		h := c.pool(m.pool).hold
		expect(m.heldFor == 0 && (h == nil || !slices.Contains(h.hosts, m.id)) || h != nil && h.Job == m.heldFor && slices.Contains(h.hosts, m.id),
			"%s and its pool's hold disagree", name)
		var l listing
		c.listingOf(m, &l)
		firmFree[m.pool].add(&l.firmFree, 1)
		for i, want := range l.entries {
			if want.Tags != 0 {
				listed++
				e := c.pool(m.pool).index[i].Find(want.Key, cow.Any)
				expect(e != nil && *e == want, "%s is wrong in index %d", name, i)
			}
		}
	}
	for i, pool := range c.cfg.Pools {
		expect(firmFree[i].equal(&c.pool(i).firmFree), "pool %s's free room is wrong", pool.Name)
		for _, index := range c.pool(i).index {
			for range index.All() {
				listed--
			}
		}
	}
	expect(listed == 0, "the indexes have %d machines too many", -listed)
}

func (c *Cluster) checkAccounts(expect expectation) {
	classes, charged := make([]classState, len(c.cfg.Classes)), map[int64]int64{}
	for job := range c.jobs.All() {
		a := c.accounts.Get(job.account)
		class := &classes[a.class]
		class.jobs++
		for _, p := range job.Processes {
			expect(slices.Contains(c.machines.Get(p.host).processes, p), "job %d has a process that %s has not", job.ID, p.Machine)
			if p.Phase != Promised {
				class.held.add(p.charge, 1)
			}
			if p.Phase != Stopping {
				class.later.add(p.charge, 1)
			}
			if !p.preemptable {
				charged[a.user] += p.charge.memory
			}
		}
		expect(job.waits() == (c.Code(job) != ""), "job %d: waits is %v but its code is %q", job.ID, job.waits(), c.Code(job))
		expect(job.State.Ended() || (job.State == Running) == (job.held > 0), "job %d is %s and holds %d", job.ID, job.State, job.held)
	}
	for i, want := range classes {
		class := c.class(i)
		expect(class.jobs == want.jobs && class.held.equal(&want.held) && class.later.equal(&want.later), "class %s's sums are wrong", c.cfg.Classes[i].Name)
	}
	for u := range c.users.All() {
		expect(u.charged == charged[u.id], "user %s's sums are wrong", u.name)
	}
}

func (c *Cluster) checkCohorts(expect expectation) {
	for co := range c.cohorts.All() {
		members := slices.Collect(c.Members(co.id))
		expect(len(members) == co.size && slices.IsSortedFunc(members, func(a, b *Job) int { return int(a.Place - b.Place) }),
			"cohort %d's members are wrong", co.id)
		e := c.accounts.Get(co.account).waiting.Find(co.lineKey, cow.Any)
		expect(e != nil && e.ID == int64(co.id) && !co.urgent, "cohort %d is not in line", co.id)
		a := c.askOf(co)
		r, _ := c.judge(co, c.assess(&a))
		// Any drain or hold that is in the way may be the one named.
		named := r.code == MaintenanceAhead || r.code == HeldForJob
		expect(r.code != "" && r.code == co.verdict.Code && r.actor() == co.verdict.ActionBy && (named || r.sentence(&a) == co.verdict.Message),
			"job %d says %s (%s), but judged afresh it is %q", co.first, co.verdict.Code, co.verdict.Message, r.code)
	}
}
