package main

import (
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/nodepool"
)

// The usual size of a cluster, before scaling.
const (
	usualMachines = 10_000
	usualJobs     = 100_000
)

func coreRows() []row {
	rows := []row{
		{"core/first-pass", "10,000 machines and 100,000 mixed jobs, in memory", firstPass},
		{"core/idle", "a pass with nothing to do, 40,000 waiting", idlePass},
		{"core/fork", "a fork of that cluster with one trial submission", forkTrial},
		{"core/distinct", "release a job and start its successor, every request different", passes(load.Distinct, 1000, 10)},
		{"core/fair-share", "80% fair share, 1 to 20 processes, 200 users", passes(load.FairShare, 400, 20)},
	}
	for _, workload := range append(slices.Clip(load.Awkward), load.GPUParts, load.Racks) {
		rows = append(rows, row{"core/" + workload.Name, "first pass, idle pass and churn", passes(workload, 1000, 5)})
	}
	return append(rows, row{"core/ten-times", "100,000 machines and 1,000,000 jobs, against a tenth of that", tenTimes})
}

func (r *run) usualCore(workload load.Workload) (*core, error) {
	return r.newCore(workload, r.scaled(usualMachines), r.scaled(usualJobs))
}

func firstPass(r *run) error {
	c, err := r.usualCore(load.Mixed)
	if err != nil {
		return err
	}
	ledger, err := c.ledger()
	if err != nil {
		return err
	}
	r.record(
		report.Time("taking the jobs in", c.submitTime),
		report.Time("first pass and commit", c.passTime).AtMost(250).Beside(report.Peer{Name: "DUCC at a 15GiB quantum", Value: 86_000}),
		report.Rate("jobs placed, taking in included", c.live-ledger.Waiting(), c.submitTime+c.passTime).Beside(report.Peer{Name: "Armada's placement on 1,000 machines", Value: 22_000}),
	)
	return r.checkLedger(ledger, load.Mixed)
}

func idlePass(r *run) error {
	c, err := r.usualCore(load.Mixed)
	if err != nil {
		return err
	}
	for {
		ledger, err := c.ledger()
		if err != nil {
			return err
		}
		missing := r.scaled(40_000) - ledger.Waiting()
		if missing <= 0 {
			break
		}
		if err := c.submit(c.jobs.Take(missing + missing/10)); err != nil {
			return err
		}
		c.pass()
	}
	samples, err := c.idle()
	if err != nil {
		return err
	}
	r.record(report.Time("idle pass, p99", samples.Percentile(99)).AtMost(1).Beside(report.Peer{Name: "DUCC", Value: 2900}))
	return c.check(load.Mixed)
}

func forkTrial(r *run) error {
	c, err := r.usualCore(load.Mixed)
	if err != nil {
		return err
	}
	samples, err := r.sample(2000, func() (took time.Duration, err error) {
		var fork *nodepool.Cluster
		var ids []nodepool.JobID
		request := c.jobs.Take(1)
		took = r.timed("fork", func() {
			fork = c.snapshot.Fork()
			ids, err = fork.Submit(request)
			fork.Pass()
		})
		if err != nil {
			return 0, err
		}
		if job := fork.Job(ids[0]); (job.State == nodepool.Running) == (fork.Reason(job).Code != "") {
			return 0, errors.New("the trial job was not decided")
		}
		return took, nil
	})
	if err != nil {
		return err
	}
	r.recordTail("fork, submit and pass", samples, 1)
	return c.check(load.Mixed)
}

// passes makes a row that times each kind of pass on a workload. The targets are in ms.
func passes(workload load.Workload, firstTarget, changeTarget float64) func(*run) error {
	return func(r *run) error {
		c, err := r.usualCore(workload)
		if err != nil {
			return err
		}
		first := report.Time("first pass and commit", c.passTime).AtMost(firstTarget)
		if workload.Name == load.FairShare.Name {
			first = first.Beside(report.Peer{Name: "DUCC", Value: 54_000})
		}
		r.record(report.Time("taking the jobs in", c.submitTime), first)
		idle, err := c.idle()
		if err != nil {
			return err
		}
		r.record(report.Time("idle pass, p99", idle.Percentile(99)).AtMost(1))
		releases, arrivals, err := c.churn()
		if err != nil {
			return err
		}
		r.recordTail("one job ends", releases, changeTarget)
		r.recordTail("one job arrives", arrivals, changeTarget)
		return c.check(workload)
	}
}

var sizes = [2]struct {
	name  string
	times int
}{{"usual size", 1}, {"ten times", 10}}

// growth compares a figure at the two sizes.
func growth(name string, values [2]float64) report.Figure {
	return report.Amount("growth in "+name, values[1]/values[0], report.Times).AtMost(12)
}

func tenTimes(r *run) error {
	var took, heap [2]float64
	for i, size := range sizes {
		before := heapInUse()
		c, err := r.newCore(load.Mixed, size.times*r.scaled(usualMachines), size.times*r.scaled(usualJobs))
		if err != nil {
			return err
		}
		took[i], heap[i] = (c.submitTime + c.passTime).Seconds(), heapInUse()-before
		r.record(report.Time(size.name+": jobs taken in and first pass", c.submitTime+c.passTime), report.Amount(size.name+": heap", heap[i], report.Megabytes))
		releases, _, err := c.churn()
		if err != nil {
			return err
		}
		r.recordTail(size.name+": one job ends", releases, 10)
		if err := c.check(load.Mixed); err != nil {
			return err
		}
	}
	r.record(growth("time", took), growth("memory", heap))
	return nil
}
