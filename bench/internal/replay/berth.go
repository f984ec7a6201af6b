package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/swf"
)

// Berth is a way to play a log on the real scheduler.
type Berth struct {
	Config     *config.Resolved
	OneMachine bool // has all the processors; otherwise each is a machine, and a job has a process on each
	NoLimits   bool // users state no time limits
	// Deferred, if set, is told of each job that does not start as it arrives, by its place in the log.
	Deferred func(place int, explain func() *nodepool.Explanation)
}

var (
	epoch   = nodepool.TimeOf(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))
	command = &nodepool.Exec{Command: []string{"replayed"}}
)

func processors(n int) quantity.List {
	return quantity.List{{Name: quantity.Memory, Value: int64(n) << 30}, {Name: quantity.CPU, Value: int64(n) * 1000}}
}

// split divides n processors among machines or processes.
func (b Berth) split(n int) (count int, each quantity.List) {
	if b.OneMachine {
		return 1, processors(n)
	}
	return n, processors(1)
}

func (b Berth) request(job swf.Job) nodepool.Request {
	shape := &nodepool.Shape{User: cmp.Or(job.User, "unknown")}
	if shape.Processes, shape.Resources = b.split(job.Processors); !b.NoLimits {
		shape.TimeLimit = job.Estimate
	}
	return nodepool.Request{Name: job.Program, Shape: shape, Exec: command}
}

type ending struct {
	at  nodepool.Time
	job nodepool.JobID
}

// Play runs every job of the log to its end, and fails if one never starts or the machine is overfilled.
func (b Berth) Play(ctx context.Context, log *swf.Log) (Waits, error) {
	cluster := nodepool.New(b.Config, epoch)
	count, each := b.split(log.Processors)
	machines := make([]nodepool.MachineSpec, count)
	for i := range machines {
		machines[i] = nodepool.MachineSpec{Name: fmt.Sprintf("node%06d", i), Resources: each, Agent: &nodepool.Agent{}}
	}
	if err := cluster.PutMachines(machines); err != nil {
		return nil, err
	}
	var (
		waits         = make(Waits, len(log.Jobs))
		endings       []ending // by time
		busy, started int
		runs          = map[string]nodepool.Runs{}
		facts         = nodepool.Facts{Runs: func(user string) nodepool.Runs { return runs[user] }}
	)
	// Ids count from 1 in order of submission, so a job is log.Jobs[id-1].
	for next := 0; next < len(log.Jobs) || len(endings) > 0; {
		var times []nodepool.Time
		if next < len(log.Jobs) {
			times = append(times, epoch.Add(log.Jobs[next].Submitted))
		}
		if len(endings) > 0 {
			times = append(times, endings[0].at)
		}
		if due := cluster.NextDue(); due > cluster.Now() {
			times = append(times, due)
		}
		now := slices.Min(times)
		cluster.Advance(now)
		for ; len(endings) > 0 && endings[0].at == now; endings = endings[1:] {
			id := endings[0].job
			for _, process := range cluster.Job(id).List() {
				cluster.Exited(id, process.Serial, nodepool.Exit{Kind: nodepool.ExitOwn})
			}
			busy -= log.Jobs[id-1].Processors
		}
		for ; next < len(log.Jobs) && epoch.Add(log.Jobs[next].Submitted) == now; next++ {
			if _, err := cluster.Submit([]nodepool.Request{b.request(log.Jobs[next])}); err != nil {
				return nil, fmt.Errorf("line %d: %w", log.Jobs[next].Line, err)
			}
		}
		cluster.Pass()
		snapshot, changes := cluster.Commit()
		for _, change := range changes.Jobs {
			if job := change.After; job.Finished() {
				run, _ := nodepool.RunOf(job)
				runs[job.User] = runs[job.User].With(run)
			} else if change.Before == nil && job.State == nodepool.Deferred && b.Deferred != nil {
				b.Deferred(int(job.ID-1), func() *nodepool.Explanation { return snapshot.Explain(job, facts) })
			}
			if change.After.State != nodepool.Running || change.Before != nil && change.Before.State == nodepool.Running {
				continue
			}
			id := change.After.ID
			job := log.Jobs[id-1]
			waits[id-1], busy, started = now.Sub(epoch)-job.Submitted, busy+job.Processors, started+1
			place, _ := slices.BinarySearchFunc(endings, now.Add(job.Run), func(e ending, at nodepool.Time) int { return cmp.Compare(e.at, at) })
			endings = slices.Insert(endings, place, ending{now.Add(job.Run), id})
		}
		if busy > log.Processors {
			return nil, fmt.Errorf("%d of %d processors are in use after %s", busy, log.Processors, now.Sub(epoch))
		} else if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	if started != len(log.Jobs) {
		return nil, fmt.Errorf("%d jobs started, of %d", started, len(log.Jobs))
	}
	return waits, cluster.Check()
}
