// Package audit checks the outcome of a benchmark with arithmetic of its own, so that a fast wrong answer fails.
package audit

import (
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// Job is what the checks need to know of a live job.
type Job struct {
	ID          int64
	Wants       int           // processes
	Each        quantity.List // the charge for one
	Constraints []nodepool.Constraint
	Holds       []Grant
	Code        nodepool.Code
}

// Grant is one process that a job holds.
type Grant struct {
	Machine   string
	Resources quantity.List
	GPUs      []int
	Stopping  bool
}

// Ledger adds up what jobs hold on each machine.
type Ledger struct {
	machines map[string]*machine
	waiting  []Job
	jobs     int
}

type machine struct {
	nodepool.MachineSpec
	used quantity.List
	gpus map[int]int64 // what is used of each device
}

// New starts a ledger for empty machines.
func New(specs []nodepool.MachineSpec) *Ledger {
	l := &Ledger{machines: make(map[string]*machine, len(specs))}
	for _, spec := range specs {
		l.machines[spec.Name] = &machine{MachineSpec: spec, gpus: map[int]int64{}}
	}
	return l
}

// Add enters a job. It fails if the job waits without a reason, holds the wrong thing or overcommits a machine.
func (l *Ledger) Add(job Job) error {
	l.jobs++
	staying := 0
	for _, grant := range job.Holds {
		if !grant.Stopping {
			staying++
		}
	}
	if len(job.Holds) < job.Wants && job.Code == "" || staying == job.Wants && job.Code != "" || staying > job.Wants {
		return fmt.Errorf("job %d holds %d of %d processes, and its deferral is %q", job.ID, len(job.Holds), job.Wants, job.Code)
	}
	for _, grant := range job.Holds {
		m := l.machines[grant.Machine]
		if m == nil || !m.matches(job.Constraints) || !covers(grant.Resources, nil, job.Each) {
			return fmt.Errorf("job %d holds %s on %s, which is not what it asked for", job.ID, grant.Resources, grant.Machine)
		}
		if !covers(m.Resources, m.used, grant.Resources) || !m.takeGPUs(grant) {
			return fmt.Errorf("job %d overcommits %s", job.ID, m.Name)
		}
		for _, amount := range grant.Resources {
			m.used = m.used.With(amount.Name, m.used.Get(amount.Name)+amount.Value)
		}
	}
	if len(job.Holds) == 0 {
		l.waiting = append(l.waiting, job)
	}
	return nil
}

// Expect fails unless exactly so many jobs were added.
func (l *Ledger) Expect(jobs int) error {
	if l.jobs != jobs {
		return fmt.Errorf("%d jobs are live, where %d should be", l.jobs, jobs)
	}
	return nil
}

// Waiting counts the jobs that hold nothing.
func (l *Ledger) Waiting() int { return len(l.waiting) }

// Used returns the part of all machines' capacity for a resource that is held, from 0 to 1.
func (l *Ledger) Used(resource string) float64 {
	var used, capacity float64
	for _, m := range l.machines {
		used += float64(m.used.Get(resource))
		capacity += float64(m.Resources.Get(resource))
	}
	return used / capacity
}

// CheckReasons works out the code of up to sample waiting jobs of one process, and compares.
// It is right only for one pool of online machines with no cap or preemption.
func (l *Ledger) CheckReasons(sample int) error {
	for i := 0; i < len(l.waiting); i += (len(l.waiting) + sample - 1) / sample {
		job := l.waiting[i]
		if job.Wants > 1 || job.Code == nodepool.HeldForJob {
			continue
		}
		truth := nodepool.NoMatchingHost
		for _, m := range l.machines {
			switch {
			case !m.matches(job.Constraints):
			case covers(m.Resources, m.used, job.Each) && m.hasGPUs(job.Each.Get(quantity.GPU)):
				return fmt.Errorf("job %d waits with %s, but fits on %s", job.ID, job.Code, m.Name)
			case covers(m.Resources, nil, job.Each):
				truth = nodepool.HostsBusy
			case truth == nodepool.NoMatchingHost:
				truth = nodepool.NoHostLargeEnough
			}
		}
		if job.Code != truth {
			return fmt.Errorf("job %d waits with %s, but the truth is %s", job.ID, job.Code, truth)
		}
	}
	return nil
}

// takeGPUs reports whether a grant's devices come to its charge, and had that much free.
func (m *machine) takeGPUs(grant Grant) bool {
	wanted := grant.Resources.Get(quantity.GPU)
	each := min(wanted, quantity.WholeGPU)
	for _, index := range grant.GPUs {
		if m.gpus[index] += each; m.gpus[index] > quantity.WholeGPU || int64(index) >= m.Resources.Get(quantity.GPU)/quantity.WholeGPU {
			return false
		}
	}
	return each*int64(len(grant.GPUs)) == wanted
}

func (m *machine) hasGPUs(wanted int64) bool {
	each := min(wanted, quantity.WholeGPU)
	for index := range int(m.Resources.Get(quantity.GPU) / quantity.WholeGPU) {
		if m.gpus[index]+each <= quantity.WholeGPU {
			wanted -= each
		}
	}
	return wanted <= 0
}

func (m *machine) matches(constraints []nodepool.Constraint) bool {
	for _, c := range constraints {
		value, has := m.Labels[c.Label]
		if found := has && (c.Op == nodepool.Exists || slices.Contains(c.Values, value)); found == (c.Op == nodepool.NotIn) {
			return false
		}
	}
	return true
}

func covers(capacity, used, wanted quantity.List) bool {
	for _, amount := range wanted {
		if capacity.Get(amount.Name)-used.Get(amount.Name) < amount.Value {
			return false
		}
	}
	return true
}
