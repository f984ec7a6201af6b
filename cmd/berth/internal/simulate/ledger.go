package simulate

import (
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// ledger follows the scheduler's changes and sums them over time. It counts each task of an array as a job.
type ledger struct {
	now       nodepool.Time
	resources []*meter
	classes   map[string]*account
	cohorts   map[nodepool.CohortID]*cohort
	refusals  map[string]int
	started   map[nodepool.JobID][]bool // by position, so that a wait counts once however often a task starts
	onStart   func(job *nodepool.Job, wait quantity.Duration)

	settled, finished, outOfTime, cancelled int
}

type meter struct {
	resource             string
	capacity, used, peak int64
	hours                float64 // used, integrated over time
}

type account struct {
	jobs, preempted int
	lostHours       float64
	waits           []quantity.Duration
	waiting         map[nodepool.Code]int
	reasonHours     map[nodepool.Code]float64
}

type cohort struct {
	class   *account
	code    nodepool.Code
	members int
}

func hours(d quantity.Duration) float64 { return time.Duration(d).Hours() }

func newLedger(cfg *config.Resolved, machines []nodepool.MachineSpec, onStart func(*nodepool.Job, quantity.Duration)) *ledger {
	l := &ledger{
		now: Start, onStart: onStart, classes: map[string]*account{},
		cohorts: map[nodepool.CohortID]*cohort{}, refusals: map[string]int{}, started: map[nodepool.JobID][]bool{},
	}
	for _, rules := range cfg.Classes {
		l.classes[rules.Name] = &account{
			waiting: map[nodepool.Code]int{}, reasonHours: map[nodepool.Code]float64{},
		}
	}
	for _, machine := range machines {
		for _, a := range withVolumes(machine.Resources, machine.Volumes) {
			meter := l.meter(a.Name)
			meter.capacity = min(meter.capacity+a.Value, quantity.Max)
		}
	}
	return l
}

func withVolumes(resources quantity.List, volumes []nodepool.Volume) quantity.List {
	for _, volume := range volumes {
		resources = resources.With(quantity.Disk, resources.Get(quantity.Disk)+int64(volume.Size))
	}
	return resources
}

func (l *ledger) meter(resource string) *meter {
	for _, m := range l.resources {
		if m.resource == resource {
			return m
		}
	}
	l.resources = append(l.resources, &meter{resource: resource})
	return l.resources[len(l.resources)-1]
}

func (l *ledger) advance(now nodepool.Time) {
	passed := hours(now.Sub(l.now))
	l.now = now
	for _, meter := range l.resources {
		meter.hours += float64(meter.used) * passed
	}
	for _, class := range l.classes {
		for code, jobs := range class.waiting {
			class.reasonHours[code] += float64(jobs) * passed
		}
	}
}

func (l *ledger) refuse(err error, jobs int) {
	l.refusals[err.Error()] += jobs
	l.settled += jobs
}

func (l *ledger) anyWaitsAs(codes ...nodepool.Code) bool {
	for _, class := range l.classes {
		if slices.ContainsFunc(codes, func(code nodepool.Code) bool { return class.waiting[code] > 0 }) {
			return true
		}
	}
	return false
}

// tallyOf counts an array's tasks, or else the job itself, which waits if it wants anything more.
func tallyOf(job *nodepool.Job) (t nodepool.Tally) {
	switch {
	case job.IsArray():
		return job.Tally()
	case job.State == nodepool.Succeeded, job.State == nodepool.Cancelled && job.IsService():
		t.Succeeded = 1
	case job.State.Ended():
		t.Failed = 1
	default:
		t.Waiting = 1
	}
	return t
}

func (l *ledger) record(changes nodepool.Changes) {
	for _, change := range changes.Jobs {
		l.count(change.Before, -1)
		l.count(change.After, 1)
		l.noteProcesses(change.Before, change.After)
	}
	for _, reason := range changes.Reasons {
		if c := l.cohorts[reason.Cohort]; c != nil {
			c.class.waiting[c.code] -= c.members
			c.code = reason.Code
			c.class.waiting[c.code] += c.members
		}
	}
	for _, id := range changes.RemovedCohorts {
		delete(l.cohorts, id)
	}
	for _, meter := range l.resources {
		meter.peak = max(meter.peak, meter.used)
	}
}

// charge adds what a process holds, or with a sign of -1 takes it away.
func (l *ledger) charge(p *nodepool.Process, sign int64) {
	if p != nil && p.Phase != nodepool.Promised {
		for _, a := range withVolumes(p.Resources, p.Volumes) {
			l.meter(a.Name).used += sign * a.Value
		}
	}
}

// count does the same for where a job stands.
func (l *ledger) count(job *nodepool.Job, sign int) {
	if job == nil {
		return
	}
	t := tallyOf(job)
	l.classes[job.Class].jobs += sign * t.Total()
	l.finished, l.outOfTime, l.cancelled = l.finished+sign*t.Succeeded, l.outOfTime+sign*t.Failed, l.cancelled+sign*t.Cancelled
	l.settled += sign * (t.Succeeded + t.Failed + t.Cancelled)
	if job.Cohort == 0 {
		return
	}
	c := l.cohorts[job.Cohort]
	if c == nil {
		c = &cohort{class: l.classes[job.Class]}
		l.cohorts[job.Cohort] = c
	}
	waiting := sign * max(1, t.Waiting) // if all of an array's tasks run, one of them wants more
	c.members += waiting
	c.class.waiting[c.code] += waiting
}

func (l *ledger) noteProcesses(before, job *nodepool.Job) {
	class, started := l.classes[job.Class], l.started[job.ID]
	if started == nil {
		started = make([]bool, max(1, job.StatedBatch().Array.Len()))
		l.started[job.ID] = started
	}
	for was, p := range job.ChangedSince(before) {
		l.charge(was, -1)
		if l.charge(p, 1); p == nil && was.PreemptedBy != 0 {
			class.preempted++
			class.lostHours += hours(l.now.Sub(was.StartedAt))
		} else if p != nil && p.Phase != nodepool.Promised && !started[p.Task] {
			started[p.Task] = true
			class.waits = append(class.waits, l.now.Sub(job.SubmittedAt))
			l.onStart(job, l.now.Sub(job.SubmittedAt))
		}
	}
	if job.Finished() {
		delete(l.started, job.ID)
	}
}
