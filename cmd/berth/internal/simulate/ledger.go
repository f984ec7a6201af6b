package simulate

import (
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// ledger follows the scheduler's changes and sums them over time.
type ledger struct {
	now       nodepool.Time
	resources map[string]*meter
	classes   map[string]*account
	cohorts   map[nodepool.CohortID]*cohort
	refusals  map[string]int

	settled, finished, outOfTime int
}

type meter struct {
	capacity, used, peak int64
	hours                float64 // used, integrated over time
}

type account struct {
	jobs, preempted int
	lostHours       float64
	started         map[nodepool.JobID]bool // so that a requeued job's wait counts once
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

func newLedger(cfg *config.Resolved, machines []nodepool.MachineSpec) *ledger {
	l := &ledger{
		now: start, resources: map[string]*meter{}, classes: map[string]*account{},
		cohorts: map[nodepool.CohortID]*cohort{}, refusals: map[string]int{},
	}
	for _, rules := range cfg.Classes {
		l.classes[rules.Name] = &account{
			started: map[nodepool.JobID]bool{}, waiting: map[nodepool.Code]int{}, reasonHours: map[nodepool.Code]float64{},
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
	if l.resources[resource] == nil {
		l.resources[resource] = &meter{}
	}
	return l.resources[resource]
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

func (l *ledger) refuse(err error) {
	l.refusals[err.Error()]++
	l.settled++
}

func (l *ledger) record(changes nodepool.Changes) {
	for _, change := range changes.Jobs {
		l.count(change.Before, -1)
		l.count(change.After, 1)
		l.noteProgress(change.Before, change.After)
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

// count does the same for a job that waits.
func (l *ledger) count(job *nodepool.Job, sign int) {
	if job == nil || job.Cohort == 0 {
		return
	}
	c := l.cohorts[job.Cohort]
	if c == nil {
		c = &cohort{class: l.classes[job.Class]}
		l.cohorts[job.Cohort] = c
	}
	c.members += sign
	c.class.waiting[c.code] += sign
}

func (l *ledger) noteProgress(before, job *nodepool.Job) {
	class := l.classes[job.Class]
	if before == nil {
		class.jobs++
	}
	if job.StartedAt != 0 && !class.started[job.ID] {
		class.started[job.ID] = true
		class.waits = append(class.waits, job.StartedAt.Sub(job.SubmittedAt))
	}
	for was, p := range job.ChangedSince(before) {
		l.charge(was, -1)
		if l.charge(p, 1); p == nil && was.PreemptedBy != 0 {
			class.preempted++
			class.lostHours += hours(l.now.Sub(was.StartedAt))
		}
	}
	if job.State.Ended() && (before == nil || !before.State.Ended()) {
		l.settled++
		if job.State == nodepool.Succeeded {
			l.finished++
		} else {
			l.outOfTime++
		}
	}
}
