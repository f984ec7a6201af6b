package simulate

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// Report is what happened in a run. Each task of an array counts as a job.
type Report struct {
	Span       quantity.Duration `json:"span"` // from the start until the last thing that happened
	Jobs       int               `json:"jobs"`
	Finished   int               `json:"finished"`
	OutOfTime  int               `json:"out_of_time"`
	Cancelled  int               `json:"cancelled"` // by their array's max_failures
	Refused    []Tally           `json:"refused"`
	Unfinished []Tally           `json:"unfinished"` // still waiting when nothing else was left to happen
	Resources  []ResourceUse     `json:"resources"`
	Classes    []ClassReport     `json:"classes"`
	Slowdown   float64           `json:"mean_bounded_slowdown"` // over the jobs that started; 0 if none did
	Each       []JobReport       `json:"each,omitzero"`         // in the workload's order, an array as one
}

// JobReport is how one job fared.
type JobReport struct {
	Wait *quantity.Duration `json:"wait"` // until its first start; nil if it had none
}

// Tally counts the jobs that share a message.
type Tally struct {
	Jobs    int    `json:"jobs"`
	Message string `json:"message"`
}

// ResourceUse is how much of one resource was charged, as fractions of its capacity.
type ResourceUse struct {
	Resource string  `json:"resource"`
	Capacity string  `json:"capacity"`
	Mean     float64 `json:"mean"`
	Peak     float64 `json:"peak"`
}

// ClassReport is how one class's jobs fared.
type ClassReport struct {
	Class     string       `json:"class"`
	Jobs      int          `json:"jobs"`
	Started   int          `json:"started"`
	Wait      Waits        `json:"wait"`
	Preempted int          `json:"preempted_processes"`
	LostHours float64      `json:"lost_process_hours"` // how long those processes had run
	Reasons   []ReasonTime `json:"reasons"`
}

// Waits describes the times from submission to first start, over the jobs that started.
type Waits struct {
	Mean   quantity.Duration `json:"mean"`
	Median quantity.Duration `json:"median"`
	P95    quantity.Duration `json:"p95"`
	Max    quantity.Duration `json:"max"`
}

// ReasonTime is the time spent under one code, summed over jobs.
type ReasonTime struct {
	Code  nodepool.Code `json:"code"`
	Hours float64       `json:"job_hours"`
}

func (l *ledger) report(cluster *nodepool.Cluster) *Report {
	unfinished := map[string]int{}
	for job := range cluster.Jobs(0) {
		if deferral := cluster.Deferral(job); deferral != nil {
			unfinished[deferral.Message] += max(1, tallyOf(job).Waiting)
		}
	}
	r := &Report{
		Span: l.now.Sub(Start), Finished: l.finished, OutOfTime: l.outOfTime, Cancelled: l.cancelled,
		Refused: tallies(l.refusals), Unfinished: tallies(unfinished),
		Resources: []ResourceUse{}, Classes: []ClassReport{},
	}
	for _, refusal := range r.Refused {
		r.Jobs += refusal.Jobs
	}
	slices.SortFunc(l.resources, func(a, b *meter) int { return quantity.CompareNames(a.resource, b.resource) })
	for _, meter := range l.resources {
		if meter.capacity == 0 {
			continue
		}
		use := ResourceUse{Resource: meter.resource, Capacity: quantity.Format(meter.resource, meter.capacity), Peak: float64(meter.peak) / float64(meter.capacity)}
		if r.Span > 0 {
			use.Mean = meter.hours / float64(meter.capacity) / hours(r.Span)
		}
		r.Resources = append(r.Resources, use)
	}
	for _, rules := range cluster.Config().Classes {
		if class := l.classes[rules.Name]; class.jobs > 0 {
			r.Jobs += class.jobs
			r.Classes = append(r.Classes, class.report(rules.Name))
		}
	}
	return r
}

func (a *account) report(name string) ClassReport {
	r := ClassReport{
		Class: name, Jobs: a.jobs, Started: len(a.waits), Wait: describe(a.waits),
		Preempted: a.preempted, LostHours: a.lostHours, Reasons: []ReasonTime{},
	}
	for _, code := range nodepool.Codes {
		if spent := a.reasonHours[code]; spent > 0 {
			r.Reasons = append(r.Reasons, ReasonTime{code, spent})
		}
	}
	return r
}

// describe gives nearest-rank percentiles, and the mean to the second.
func describe(waits []quantity.Duration) Waits {
	if len(waits) == 0 {
		return Waits{}
	}
	slices.Sort(waits)
	var sum float64
	for _, wait := range waits {
		sum += float64(wait)
	}
	percentile := func(p int) quantity.Duration { return waits[(len(waits)*p+99)/100-1] }
	mean := time.Duration(sum / float64(len(waits))).Round(time.Second)
	return Waits{quantity.Duration(mean), percentile(50), percentile(95), percentile(100)}
}

func tallies(counts map[string]int) []Tally {
	list := make([]Tally, 0, len(counts))
	for message, jobs := range counts {
		list = append(list, Tally{jobs, message})
	}
	slices.SortFunc(list, func(a, b Tally) int { return cmp.Or(b.Jobs-a.Jobs, cmp.Compare(a.Message, b.Message)) })
	return list
}
