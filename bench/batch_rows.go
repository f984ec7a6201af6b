package main

import (
	"cmp"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

const (
	arraySlots  = 32
	arrayRounds = 5
	trueProgram = "/bin/true"
)

func batchRows() []row {
	return []row{
		{"batch/array", "real processes as an array in 32 slots, beside xargs -P 32", arrayThroughput},
		{"batch/huge-array", "accepting and cancelling an array of 1,000,000 tasks", hugeArray},
		{"batch/chain", "1,000 jobs of true, each waiting for the one before", chain},
	}
}

// awaitSuccess returns as soon as a job has finished. Following its output, of which it has none, needs no polling.
func (r *run) awaitSuccess(c *client.Client, id int64) error {
	if err := c.Logs(r.ctx, id, client.LogQuery{Follow: true}, io.Discard); err != nil {
		return err
	}
	job, err := c.Job(r.ctx, id)
	if err == nil && job.State != nodepool.Succeeded {
		err = fmt.Errorf("job %d is %s: %s", id, job.State, job.Cause)
	}
	return err
}

// arrayThroughput takes turns with xargs, so that both meet the same load, and gives the round with the median ratio.
func arrayThroughput(r *run) error {
	server, owner, err := r.startAgents(1, arraySlots)
	if err != nil {
		return err
	}
	type round struct{ xargs, berth time.Duration }
	ratio := func(r round) float64 { return r.xargs.Seconds() / r.berth.Seconds() }
	tasks, rounds := r.scaled(10_000), make([]round, arrayRounds)
	for i := range rounds {
		xargs := exec.CommandContext(r.ctx, "xargs", "-n", "1", "-P", strconv.Itoa(arraySlots), trueProgram)
		xargs.Stdin, xargs.Env = strings.NewReader(strings.Repeat("x\n", tasks)), []string{}
		start := time.Now()
		if err := xargs.Run(); err != nil {
			return err
		}
		rounds[i].xargs, start = time.Since(start), time.Now()
		job, err := server.Client.Submit(r.ctx, client.Request{
			User: owner, Command: []string{trueProgram}, Array: fmt.Sprint("1-", tasks), MaxRunning: arraySlots,
		})
		if err != nil {
			return err
		}
		if err := r.awaitSuccess(server.Client, job.ID); err != nil {
			return err
		}
		rounds[i].berth = time.Since(start)
		if job, err = server.Client.Job(r.ctx, job.ID); err != nil {
			return err
		} else if job.Tasks.Succeeded != tasks {
			return fmt.Errorf("%d of %d tasks succeeded", job.Tasks.Succeeded, tasks)
		}
	}
	slices.SortFunc(rounds, func(a, b round) int { return cmp.Compare(ratio(a), ratio(b)) })
	median := rounds[len(rounds)/2]
	r.record(
		report.Rate("tasks run, with their outcomes stored", tasks, median.berth).Beside(report.Peer{Name: "Slurm 22.05, as an array", Value: 27}),
		report.Rate("xargs -P 32", tasks, median.xargs),
		report.Amount("of the rate of xargs", 100*ratio(median), report.Percent).AtLeast(75),
		report.Amount("of the rate of xargs, worst round", 100*ratio(rounds[0]), report.Percent),
		report.Amount("of the rate of xargs, best round", 100*ratio(rounds[len(rounds)-1]), report.Percent),
	)
	return nil
}

func chain(r *run) error {
	server, owner, err := r.startAgents(1, arraySlots)
	if err != nil {
		return err
	}
	requests := make([]client.Request, min(r.scaled(1000), client.MaxBatch))
	for i := range requests {
		requests[i] = client.Request{Name: strconv.Itoa(i), User: owner, Command: []string{"true"}}
		if i > 0 {
			requests[i].After = []client.Dependency{{Name: strconv.Itoa(i - 1)}}
		}
	}
	start := time.Now()
	jobs, err := server.Client.SubmitBatch(r.ctx, requests)
	if err != nil {
		return err
	}
	if err := r.awaitSuccess(server.Client, jobs[len(jobs)-1].ID); err != nil {
		return err
	}
	r.record(report.Time("a link, the submission included", time.Since(start)/time.Duration(len(jobs))).AtMost(5))
	return expectSucceeded(r.ctx, server.Client, len(jobs))
}

// hugeArray times the array on a busy cluster, and on an idle one, where accepting it also starts as many tasks as one pass may.
func hugeArray(r *run) error {
	indices := fmt.Sprint("1-", r.scaled(1_000_000))
	s, err := r.newSite(load.Mixed, r.scaled(usualMachines))
	if err != nil {
		return err
	}
	if err := s.submitAndCancel("idle cluster, 1,000 at a time", client.Request{Array: indices, MaxRunning: 1000}); err != nil {
		return err
	}
	if _, err := s.submit(s.jobs.Take(r.scaled(usualJobs))); err != nil {
		return err
	}
	large := quantity.List{}.With(quantity.Memory, 64<<30)
	if err := s.submitAndCancel("full cluster", client.Request{Array: indices, Resources: large}); err != nil {
		return err
	}
	return r.waitingArrayMemory(indices, large)
}

func (s *site) submitAndCancel(where string, request client.Request) error {
	var cancels report.Samples
	accepts, err := s.sample(20, func() (time.Duration, error) {
		start := time.Now()
		job, err := s.Client.Submit(s.ctx, request)
		if err != nil {
			return 0, err
		}
		accepted := time.Now()
		if job, err = s.Client.Cancel(s.ctx, job.ID); err == nil && job.Tasks.Cancelled != s.scaled(1_000_000) {
			err = fmt.Errorf("the cancelled array has %+v", *job.Tasks)
		}
		cancels = append(cancels, time.Since(accepted))
		return accepted.Sub(start), err
	})
	if err == nil {
		s.record(report.Time(where+": accepting, median", accepts.Percentile(50)).AtMost(50), report.Time(where+": cancelling, median", cancels.Percentile(50)).AtMost(50))
	}
	return err
}

// waitingArrayMemory measures the scheduler's heap, with enough arrays for one's share to stand out.
func (r *run) waitingArrayMemory(indices string, resources quantity.List) error {
	c, err := r.usualCore(load.Mixed)
	if err != nil {
		return err
	}
	array, err := model.ParseArray(indices)
	if err != nil {
		return err
	}
	const arrays = 100
	var heaps [2]float64 // the first round also frees what filling the cluster left behind
	for round := range heaps {
		requests := make([]nodepool.Request, arrays)
		for i := range requests {
			requests[i] = nodepool.Request{Shape: &nodepool.Shape{User: "sweeper", Resources: resources}, Batch: &nodepool.Batch{Array: array}}
		}
		if err := c.submit(requests); err != nil {
			return err
		}
		c.pass()
		heaps[round] = heapInUse()
	}
	r.record(report.Amount("memory of one that waits", 1000*(heaps[1]-heaps[0])/arrays, report.Kilobytes).AtMost(1000))
	runtime.KeepAlive(c)
	return nil
}
