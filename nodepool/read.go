package nodepool

import (
	"iter"
	"math"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// Now returns the time last given to Advance.
func (c *Cluster) Now() Time { return c.now }

// Config returns the configuration in force.
func (c *Cluster) Config() *config.Resolved { return c.cfg }

// Counters returns the last value given out of each sequence.
func (c *Cluster) Counters() Counters { return c.counters }

// Job returns a job that is live or still holds a process, or nil.
func (c *Cluster) Job(id JobID) *Job { return c.jobs.Get(int64(id)) }

// Jobs yields the jobs whose ids are above after, rising.
func (c *Cluster) Jobs(after JobID) iter.Seq[*Job] { return c.jobs.Above(int64(after)) }

// JobsBefore yields the jobs whose ids are below before, falling. 0 means all.
func (c *Cluster) JobsBefore(before JobID) iter.Seq[*Job] {
	if before == 0 {
		before = math.MaxInt64
	}
	return c.jobs.Below(int64(before))
}

func (c *Cluster) verdictOf(job *Job) *verdict {
	if co := c.cohort(job.Cohort); co != nil {
		return co.verdict
	}
	return nil
}

// Deferral returns why a job waits, or nil if it wants nothing more.
func (c *Cluster) Deferral(job *Job) *Deferral {
	v := c.verdictOf(job)
	if v == nil {
		return nil
	}
	deferral := v.Deferral
	deferral.Since = max(deferral.Since, job.JoinedAt)
	return &deferral
}

// Code returns the code of a job's deferral, or "".
func (c *Cluster) Code(job *Job) Code {
	if v := c.verdictOf(job); v != nil {
		return v.Code
	}
	return ""
}

// Effective returns what each of a job's workers is charged, or would be, after defaults and
// rounding, and its share order. For a reservation that is waiting, it is the least it accepts.
func (c *Cluster) Effective(job *Job) (each quantity.List, shareOrder int64) {
	if job.Outcome != nil && job.Outcome.Each != nil {
		return job.Outcome.Each, job.Outcome.ShareOrder
	}
	rules := c.cfg.Class(job.Class)
	if rules == nil {
		return job.Resources, 0
	}
	for _, p := range job.Processes {
		if each == nil && p.Index != DriverIndex && p.Phase != Promised {
			each = p.Resources
		}
	}
	if co := c.cohort(job.Cohort); each == nil && co != nil {
		each = co.worker.list
	} else if each == nil {
		each = newNeed(job.Resources, rules).list
	}
	return each, sharesFor(each.Get(quantity.Memory), rules.Pool.Quantum)
}

// Members yields a cohort's jobs in line order.
func (c *Cluster) Members(id CohortID) iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		if co := c.cohort(id); co != nil {
			for job := c.Job(co.first); job != nil && yield(job); job = c.Job(job.next) {
			}
		}
	}
}

// MachineView is a machine with what is on it.
type MachineView struct {
	*Machine
	Nodepool   string
	ShareOrder int64
	FreeShares int64
	HeldFor    JobID
	Processes  []*Process // Promised ones too

	state *machine
}

// Free returns what a new process could have of each resource that the machine declares.
func (v MachineView) Free() quantity.List {
	room := v.state.room()
	free := make(quantity.List, len(v.Resources))
	for i, a := range v.Resources {
		free[i] = quantity.Amount{Name: a.Name, Value: room.get(a.Name)}
	}
	return free
}

func (c *Cluster) viewOf(m *machine) MachineView {
	pool := c.cfg.Pools[m.pool]
	return MachineView{
		Machine: m.record, Nodepool: pool.Name, ShareOrder: m.order, FreeShares: m.room().memory / pool.Quantum,
		HeldFor: m.heldFor, Processes: m.processes, state: m,
	}
}

// Machine returns the named machine.
func (c *Cluster) Machine(name string) (MachineView, bool) {
	m := c.machineNamed(name)
	if m == nil {
		return MachineView{}, false
	}
	return c.viewOf(m), true
}

// Machines yields the machines whose names come after the given one, in order.
func (c *Cluster) Machines(after string) iter.Seq[MachineView] {
	return func(yield func(MachineView) bool) {
		for name, id := range c.machineIDs.From(after) {
			if name != after && !yield(c.viewOf(c.machines.Get(id))) {
				return
			}
		}
	}
}
