// Package simulate replays a workload on the real scheduler with a simulated clock.
//
// Every machine is online and can run anything. Each process runs for its job's RunsFor and exits 0.
// One that is told to stop uses all of its grace period, and if it was preempted its rerun starts from
// the beginning.
package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/swf"
)

// Arrival is one job of a workload.
type Arrival struct {
	At            quantity.Duration // after the start
	RunsFor       quantity.Duration // each process
	InitializesIn quantity.Duration // when each process reports that it has initialised
	Request       nodepool.Request  // with no dependencies
	After         []Awaited
}

// Awaited is a dependency on a job that comes earlier in the workload, and arrives no later.
type Awaited struct {
	Arrival int // its place in Scenario.Workload
	On      nodepool.Trigger
}

// Size returns how many jobs the arrival counts for in a Report: an array counts for its tasks.
func (a *Arrival) Size() int { return max(1, a.Request.StatedBatch().Array.Len()) }

// Scenario is all that a run depends on.
type Scenario struct {
	Config   *config.Resolved
	Machines []nodepool.MachineSpec
	Workload []Arrival
	Each     bool // fill Report.Each
}

// Start is the time at which every run begins.
var Start = nodepool.TimeOf(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))

// A command makes the scheduler wait for each process's exit, as it does for real work.
var command = &nodepool.Exec{Command: []string{"simulated"}}

type run struct {
	cluster  *nodepool.Cluster
	workload []Arrival
	arrivals []int                  // the places in workload of those still to come, by time
	places   map[nodepool.JobID]int // of the jobs that were accepted
	// awaited has each job that another depends on, as last seen, by its place; nil until it is accepted.
	awaited map[int]*nodepool.Job
	agenda  agenda
	ledger  *ledger

	each      []JobReport
	slowdowns float64 // summed over the tasks that have started
	starts    int
}

// Run plays the scenario until nothing more can happen. After each step it tells progress how many of
// the workload's jobs have ended or been refused.
func Run(ctx context.Context, s Scenario, progress func(settled int)) (*Report, error) {
	machines, agent := slices.Clone(s.Machines), new(nodepool.Agent)
	for i := range machines {
		machines[i].Agent = agent
	}
	r := &run{
		cluster:  nodepool.New(s.Config, Start),
		workload: s.Workload,
		places:   map[nodepool.JobID]int{},
		awaited:  map[int]*nodepool.Job{},
		agenda:   newAgenda(),
		each:     make([]JobReport, len(s.Workload)),
	}
	if err := r.cluster.PutMachines(machines); err != nil {
		return nil, fmt.Errorf("machines: %w", err)
	}
	r.ledger = newLedger(s.Config, machines, r.noteStart)
	for place := range s.Workload {
		r.arrivals = append(r.arrivals, place)
		for _, after := range s.Workload[place].After {
			r.awaited[after.Arrival] = nil
		}
	}
	slices.SortStableFunc(r.arrivals, func(a, b int) int { return cmp.Compare(s.Workload[a].At, s.Workload[b].At) })

	for now := r.next(); now != 0; now = r.next() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if now.Sub(Start) > quantity.MaxDuration {
			return nil, fmt.Errorf("the workload takes more than %s of simulated time", quantity.MaxDuration)
		}
		if err := r.step(now); err != nil {
			return nil, err
		}
		progress(r.ledger.settled)
	}
	report := r.ledger.report(r.cluster)
	if report.Slowdown = r.slowdowns / float64(max(1, r.starts)); s.Each {
		report.Each = r.each
	}
	return report, nil
}

// noteStart takes the first start of a job, or of one of its tasks.
func (r *run) noteStart(job *nodepool.Job, wait quantity.Duration) {
	place := r.places[job.ID]
	length := min(r.workload[place].RunsFor, cmp.Or(job.TimeLimit, quantity.MaxDuration))
	r.slowdowns, r.starts = r.slowdowns+swf.BoundedSlowdown(wait, length), r.starts+1
	r.each[place].Wait = cmp.Or(r.each[place].Wait, &wait)
}

// next returns the time of the next step, or 0 if no job is to come, no process runs and no job waits for a time.
func (r *run) next() nodepool.Time {
	var times []nodepool.Time
	if len(r.arrivals) > 0 {
		times = append(times, Start.Add(r.workload[r.arrivals[0]].At))
	}
	if first, ok := r.agenda.first(r.cluster); ok {
		times = append(times, first.at)
	}
	if due := r.cluster.NextDue(); due > r.cluster.Now() && (len(times) > 0 || r.ledger.anyWaitsAs(nodepool.NotBefore, nodepool.RampingUp)) {
		times = append(times, due)
	}
	if len(times) == 0 {
		return 0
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
		for p := range due.processes(r.cluster) {
			if err := r.carryOut(due.what, p); err != nil {
				return err
			}
		}
	}
	for ; len(r.arrivals) > 0 && Start.Add(r.workload[r.arrivals[0]].At) <= now; r.arrivals = r.arrivals[1:] {
		r.submit(r.arrivals[0])
	}
	r.cluster.Pass()
	_, changes := r.cluster.Commit()
	for _, change := range changes.Jobs {
		r.plan(change)
		r.remember(change.After)
	}
	r.ledger.record(changes)
	return nil
}

func (r *run) submit(place int) {
	request, err := r.requestOf(&r.workload[place])
	var ids []nodepool.JobID
	if err == nil {
		ids, err = r.cluster.Submit([]nodepool.Request{request})
	}
	if err != nil {
		r.ledger.refuse(err, r.workload[place].Size())
		return
	}
	r.places[ids[0]] = place
	r.remember(r.cluster.Job(ids[0]))
}

// requestOf also reminds the cluster of the finished jobs that the request names.
func (r *run) requestOf(arrival *Arrival) (nodepool.Request, error) {
	request := arrival.Request
	request.Exec = command
	if stated := arrival.Request.StatedExec(); stated != nil && stated.Retries != nil {
		request.Exec = &nodepool.Exec{Command: command.Command, Retries: stated.Retries}
	} else if stated != nil && stated.Service != nil {
		request.Exec = &nodepool.Exec{Command: command.Command, Service: stated.Service}
	}
	if len(arrival.After) > 0 {
		request.Batch = new(*request.StatedBatch())
	}
	for _, after := range arrival.After {
		other := r.awaited[after.Arrival]
		if other == nil {
			return request, errors.New("after: the job that it waits for was refused")
		} else if other.Finished() {
			r.cluster.Recall(other)
		}
		request.Batch.After = append(request.Batch.After, nodepool.Dependency{Job: other.ID, On: after.On})
	}
	return request, nil
}

// remember keeps a job that another will name, since the cluster forgets it once it has finished.
func (r *run) remember(job *nodepool.Job) {
	if _, named := r.awaited[r.places[job.ID]]; named {
		r.awaited[r.places[job.ID]] = job
	}
}

func (r *run) carryOut(what happening, p *nodepool.Process) error {
	switch what {
	case initializes:
		return r.cluster.Initialized(p.Job, p.Serial)
	case stops:
		r.cluster.Exited(p.Job, p.Serial, nodepool.Exit{Code: 137})
	case finishes:
		if r.cluster.Job(p.Job).IsService() { // it has had its time, which is that of its first process
			r.cluster.End(p.Job, nodepool.EndCancelled, "the workload")
			return nil
		}
		if p.Preemptable {
			r.cluster.Exited(p.Job, p.Serial, nodepool.Exit{Kind: nodepool.ExitOwn})
		} else {
			r.cluster.Completed(p)
		}
		r.finishDriver(p)
	}
	return nil
}

// finishDriver ends the driver of a worker that has gone, once it has none left to coordinate.
func (r *run) finishDriver(worker *nodepool.Process) {
	job := r.cluster.Job(worker.Job)
	if job == nil || job.Driver == nil {
		return
	}
	if task := job.UnitOf(worker).Task; task != nil && task.DriverProcess() != nil && task.Done().Len() >= job.Processes {
		r.cluster.Exited(job.ID, task.DriverProcess().Serial, nodepool.Exit{})
	}
}

// plan puts on the agenda what a job's newly started and newly stopping processes will do.
func (r *run) plan(change nodepool.JobChange) {
	job, now := change.After, r.cluster.Now()
	arrival, rules := &r.workload[r.places[job.ID]], r.cluster.Config().Class(job.Class)
	var latest [stops + 1]entry // of each kind, which the next process may join
	add := func(at nodepool.Time, what happening, serial int32) {
		if e := &latest[what]; e.at == at && e.last+1 == serial {
			e.last = serial
		} else {
			r.agenda.add(*e)
			*e = entry{at, what, job.ID, serial, serial}
		}
	}
	for was, p := range job.ChangedSince(change.Before) {
		switch {
		case p == nil || was != nil && was.Phase == p.Phase:
		case p.Phase == nodepool.Stopping:
			add(max(p.StopBy, now), stops, p.Serial)
		case p.Phase == nodepool.Active && p.Index != nodepool.DriverIndex:
			add(now.Add(arrival.RunsFor), finishes, p.Serial)
			if rules.InitializationCap > 0 || rules.ExpandByDoubling || job.IsService() {
				add(now.Add(arrival.InitializesIn), initializes, p.Serial)
			}
		}
	}
	for _, e := range latest {
		r.agenda.add(e)
	}
}
