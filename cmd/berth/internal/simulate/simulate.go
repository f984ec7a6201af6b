// Package simulate replays a workload on the real scheduler with a simulated clock.
//
// Every machine is online and can run anything. Each process runs for its job's RunsFor and exits 0.
// One that is told to stop uses all of its grace period, and if it was preempted its rerun starts from
// the beginning.
package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// Arrival is one job of a workload.
type Arrival struct {
	At            quantity.Duration // after the start
	RunsFor       quantity.Duration // each process
	InitializesIn quantity.Duration // when each process reports that it has initialised
	Request       nodepool.Request
}

// Scenario is all that a run depends on.
type Scenario struct {
	Config   *config.Resolved
	Machines []nodepool.MachineSpec
	Workload []Arrival
}

var (
	start = nodepool.TimeOf(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))
	// A command makes the scheduler wait for each process's exit, as it does for real work.
	command = &nodepool.Exec{Command: []string{"simulated"}}
)

type run struct {
	cluster  *nodepool.Cluster
	arrivals []Arrival // still to come, by time
	jobs     map[nodepool.JobID]*Arrival
	agenda   agenda
	ledger   *ledger
}

// Run plays the scenario until nothing more can happen. After each step it tells progress how many of
// the workload's jobs have ended or been refused.
func Run(ctx context.Context, s Scenario, progress func(settled int)) (*Report, error) {
	machines := slices.Clone(s.Machines)
	for i := range machines {
		machines[i].Agent = &nodepool.Agent{}
	}
	r := &run{
		cluster:  nodepool.New(s.Config, start),
		arrivals: slices.Clone(s.Workload),
		jobs:     map[nodepool.JobID]*Arrival{},
		agenda:   newAgenda(),
	}
	if err := r.cluster.PutMachines(machines); err != nil {
		return nil, fmt.Errorf("machines: %w", err)
	}
	r.ledger = newLedger(s.Config, machines)
	slices.SortStableFunc(r.arrivals, func(a, b Arrival) int { return cmp.Compare(a.At, b.At) })

	for now := r.next(); now != 0; now = r.next() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if now.Sub(start) > quantity.MaxDuration {
			return nil, fmt.Errorf("the workload takes more than %s of simulated time", quantity.MaxDuration)
		}
		if err := r.step(now); err != nil {
			return nil, err
		}
		progress(r.ledger.settled)
	}
	return r.ledger.report(r.cluster), nil
}

// next returns the time of the next step, or 0 if no job is to come and no process runs.
func (r *run) next() nodepool.Time {
	var times []nodepool.Time
	if len(r.arrivals) > 0 {
		times = append(times, start.Add(r.arrivals[0].At))
	}
	if first, ok := r.agenda.first(r.cluster); ok {
		times = append(times, first.at)
	}
	if len(times) == 0 {
		return 0
	}
	if due := r.cluster.NextDue(); due > r.cluster.Now() {
		times = append(times, due)
	}
	return slices.Min(times)
}

func (r *run) step(now nodepool.Time) error {
	r.cluster.Advance(now)
	r.ledger.advance(now)
	for {
		due, ok := r.agenda.first(r.cluster)
		if !ok || due.at > now {
			break
		}
		r.agenda.drop()
		if err := r.carryOut(due); err != nil {
			return err
		}
	}
	for ; len(r.arrivals) > 0 && start.Add(r.arrivals[0].At) <= now; r.arrivals = r.arrivals[1:] {
		r.submit(&r.arrivals[0])
	}
	r.cluster.Pass()
	_, changes := r.cluster.Commit()
	for _, change := range changes.Jobs {
		r.plan(change)
	}
	r.ledger.record(changes)
	return nil
}

func (r *run) submit(arrival *Arrival) {
	request := arrival.Request
	request.Exec = command
	ids, err := r.cluster.Submit([]nodepool.Request{request})
	if err != nil {
		r.ledger.refuse(err)
		return
	}
	r.jobs[ids[0]] = arrival
}

func (r *run) carryOut(due entry) error {
	switch due.what {
	case initializes:
		return r.cluster.Initialized(due.job, due.serial)
	case stops:
		r.cluster.Exited(due.job, due.serial, nodepool.Exit{Code: 137})
	case finishes:
		r.cluster.Exited(due.job, due.serial, nodepool.Exit{Kind: nodepool.ExitOwn})
		r.finishDriver(due.job)
	}
	return nil
}

// finishDriver ends a job's driver once it has no worker left to coordinate.
func (r *run) finishDriver(id nodepool.JobID) {
	job := r.cluster.Job(id)
	if job != nil && job.DriverProcess() != nil && job.Done().Len() >= job.Processes {
		r.cluster.Exited(id, job.DriverProcess().Serial, nodepool.Exit{})
	}
}

// plan puts on the agenda what a job's newly started and newly stopping processes will do.
func (r *run) plan(change nodepool.JobChange) {
	job, now := change.After, r.cluster.Now()
	arrival := r.jobs[job.ID]
	for was, p := range job.ChangedSince(change.Before) {
		switch {
		case p == nil || was != nil && was.Phase == p.Phase:
		case p.Phase == nodepool.Stopping:
			r.agenda.add(entry{max(p.StopBy, now), stops, job.ID, p.Serial})
		case p.Phase == nodepool.Active && p.Index != nodepool.DriverIndex:
			r.agenda.add(entry{now.Add(arrival.RunsFor), finishes, job.ID, p.Serial})
			if rules := r.cluster.Config().Class(job.Class); rules.InitializationCap > 0 || rules.ExpandByDoubling {
				r.agenda.add(entry{now.Add(arrival.InitializesIn), initializes, job.ID, p.Serial})
			}
		}
	}
}
