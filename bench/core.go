package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/berth/berth/bench/internal/audit"
	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// core drives the scheduler in memory as the server's loop does: commands, a pass, a commit.
type core struct {
	*run
	cluster  *nodepool.Cluster
	snapshot *nodepool.Cluster
	machines []nodepool.MachineSpec
	jobs     *load.Jobs
	random   *rand.Rand
	live     int

	submitTime, passTime time.Duration // of the first jobs
}

// emptyCore makes a cluster of some machines.
func (r *run) emptyCore(workload load.Workload, machines []nodepool.MachineSpec) (*core, error) {
	cfg, err := config.Parse([]byte(workload.Config))
	if err != nil {
		return nil, err
	}
	c := &core{
		run: r, cluster: nodepool.New(cfg, nodepool.TimeOf(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))),
		machines: machines, jobs: workload.Jobs(r.Seed), random: load.Random(r.Seed),
	}
	if err := c.cluster.PutMachines(c.machines); err != nil {
		return nil, err
	}
	c.pass()
	return c, nil
}

// newCore makes a cluster, submits the jobs and runs the first pass.
func (r *run) newCore(workload load.Workload, machines, jobs int) (*core, error) {
	c, err := r.emptyCore(workload, workload.Machines(machines))
	if err != nil {
		return nil, err
	}
	requests := c.jobs.Take(jobs)
	runtime.GC()
	if c.submitTime = r.timed("submit", func() { err = c.submit(requests) }); err != nil {
		return nil, err
	}
	c.passTime = r.timed("first", func() { c.pass() })
	return c, nil
}

func (c *core) submit(requests []nodepool.Request) error {
	const batch = 10_000
	for i := 0; i < len(requests); i += batch {
		if _, err := c.cluster.Submit(requests[i:min(i+batch, len(requests))]); err != nil {
			return err
		}
	}
	c.live += len(requests)
	return nil
}

func (c *core) pass() (changes nodepool.Changes) {
	c.cluster.Advance(c.cluster.Now().Add(quantity.Duration(time.Millisecond)))
	c.cluster.Pass()
	c.snapshot, changes = c.cluster.Commit()
	return changes
}

// pick returns a job in the given state, at random.
func (c *core) pick(state nodepool.State) (*nodepool.Job, error) {
	last := c.snapshot.Counters().Job
	for range 100_000 {
		if job := c.snapshot.Job(1 + nodepool.JobID(c.random.Int64N(int64(last)))); job != nil && job.State == state {
			return job, nil
		}
	}
	return nil, fmt.Errorf("no job is %s", state)
}

// idle times passes that have nothing to do, and fails if one has anything to store.
func (c *core) idle() (report.Samples, error) {
	return c.sample(1000, func() (time.Duration, error) {
		var changes nodepool.Changes
		took := c.timed("idle", func() { changes = c.pass() })
		if !changes.Empty() {
			return 0, fmt.Errorf("an idle pass changed %d jobs and %d reasons", len(changes.Jobs), len(changes.Reasons))
		}
		return took, nil
	})
}

// churn times, in turn, the release of a running job and the arrival of a new one, each with its
// pass and commit, so that the backlog stays as deep as it was.
func (c *core) churn() (releases, arrivals report.Samples, err error) {
	granted, preempted := 0, 0
	arrivals, err = c.sample(2000, func() (time.Duration, error) {
		job, err := c.pick(nodepool.Running)
		if err != nil {
			return 0, err
		}
		var changes nodepool.Changes
		releases = append(releases, c.timed("release", func() {
			c.cluster.End(job.ID, nodepool.EndReleased, job.User)
			changes = c.pass()
		}))
		c.live--
		granted, preempted = granted+countEvents(&changes, nodepool.EventStarted, nodepool.EventGranted), preempted+countEvents(&changes, nodepool.EventPreempted)
		next := c.jobs.Take(1)
		took := c.timed("arrive", func() {
			err = c.submit(next)
			changes = c.pass()
		})
		preempted += countEvents(&changes, nodepool.EventPreempted)
		return took, err
	})
	if err == nil && granted == 0 && len(releases) >= 100 {
		err = errors.New("no release started a successor")
	}
	if preempted > 0 {
		c.record(report.Amount("preemptions in 100 endings and arrivals", 100*float64(preempted)/float64(len(releases)), report.Jobs))
	}
	return releases, arrivals, err
}

func countEvents(changes *nodepool.Changes, kinds ...nodepool.EventKind) (count int) {
	for _, event := range changes.Events {
		if slices.Contains(kinds, event.Kind) {
			count++
		}
	}
	return count
}

// ledger checks the cluster's own invariants, and audits it from outside.
func (c *core) ledger() (*audit.Ledger, error) {
	ledger := audit.New(c.machines)
	for job := range c.snapshot.Jobs(0) {
		each, _ := c.snapshot.Effective(job)
		entry := audit.Job{ID: int64(job.ID), Wants: job.Processes, Each: each, Constraints: job.Constraints, Code: c.snapshot.Reason(job).Code}
		for _, process := range job.List() {
			if process.Phase != nodepool.Promised {
				entry.Holds = append(entry.Holds, audit.Grant{Machine: process.Machine, Resources: process.Resources, GPUs: process.GPUs, Stopping: process.Phase == nodepool.Stopping})
			}
		}
		if err := ledger.Add(entry); err != nil {
			return nil, err
		}
	}
	return ledger, cmp.Or(ledger.Expect(c.live), c.snapshot.Check())
}

func (c *core) check(workload load.Workload) error {
	ledger, err := c.ledger()
	if err != nil {
		return err
	}
	return c.checkLedger(ledger, workload)
}

// checkLedger checks the reasons too, where the workload is plain enough for that.
func (r *run) checkLedger(ledger *audit.Ledger, workload load.Workload) error {
	r.record(report.Amount("checked: waiting", float64(ledger.Waiting()), report.Jobs))
	if slices.Contains([]string{load.FairShare.Name, load.ManyClasses.Name, load.Teams.Name, load.Held.Name, load.Policies.Name}, workload.Name) {
		return nil
	}
	return ledger.CheckReasons(200)
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
