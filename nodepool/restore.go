package nodepool

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// Restore rebuilds a cluster from what was stored. Its first pass derives the same reasons again,
// and so changes only what has fallen due since.
func Restore(s Stored, now Time) (*Cluster, error) {
	c := New(s.Config, now)
	c.command()
	c.counters = s.Counters
	for _, record := range slices.SortedFunc(slices.Values(s.Machines), func(a, b *Machine) int { return cmp.Compare(a.Name, b.Name) }) {
		c.addMachine(record)
	}
	c.remeasure()
	slices.SortFunc(s.Jobs, func(a, b *Job) int { return cmp.Compare(a.Place, b.Place) })
	sizes := map[*quantity.Amount]*vec{}
	for _, job := range s.Jobs {
		if err := c.restoreJob(job, sizes); err != nil {
			return nil, fmt.Errorf("job %d: %w", job.ID, err)
		}
		if job.Cohort != 0 {
			c.restoreMember(job, s.Reasons)
		}
		c.settle(job)
	}
	for _, h := range s.Holds {
		c.resumeHold(h)
	}
	c.changes, c.changedMachines = Changes{}, nil
	// A new owner makes the first edit of each job show as a change.
	c.owner = new(cow.Owner)
	return c, nil
}

// restoreJob books a job's processes. Those that share a resource list share its vec.
func (c *Cluster) restoreJob(job *Job, sizes map[*quantity.Amount]*vec) error {
	rules := c.cfg.Class(job.Class)
	if rules == nil {
		return fmt.Errorf("its class, %s, is not in the configuration", job.Class)
	}
	processes := job.Processes
	job.jobLinks, job.Processes = jobLinks{owner: c.owner, account: c.accountFor(rules, job.User)}, processes[:0]
	c.jobs.Set(c.owner, int64(job.ID), job)
	c.countJob(job, 1)
	for _, p := range processes {
		m := c.machineNamed(p.Machine)
		if m == nil || len(p.Resources) == 0 {
			return fmt.Errorf("its process on %s has no machine or no charge", p.Machine)
		}
		size := sizes[&p.Resources[0]]
		if size == nil {
			size = new(vecOf(p.Resources))
			sizes[&p.Resources[0]] = size
		}
		c.link(p, job, m, size)
		c.swap(job, nil, p)
	}
	if job.LastGrant != 0 {
		a, class := c.editAccount(job.account), c.editClass(rules.Index)
		a.lastGrant, class.lastGrant = max(a.lastGrant, job.LastGrant), max(class.lastGrant, job.LastGrant)
	}
	return nil
}

func (c *Cluster) restoreMember(job *Job, reasons map[CohortID]Deferral) {
	if c.cohort(job.Cohort) == nil {
		co := c.addCohort(job.Cohort, job, newDemand(job.Shape, job.Exec != nil, c.rulesOf(job.account)))
		if deferral, ok := reasons[co.id]; ok {
			co.verdict = &verdict{Deferral: deferral}
		}
		key := string(shapeKey(nil, job.Shape, job.Program()))
		if _, taken := c.cohortIDs.Get(key); !taken && len(job.Processes) == 0 && job.Progress == nil {
			co.key = key
			c.cohortIDs.Set(c.owner, key, co.id)
		}
	}
	c.insertMember(job.Cohort, job)
}
