package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// viewJob returns a job as the caller may see it. The job need not be in the cluster any more.
func viewJob(cluster *nodepool.Cluster, caller Caller, job *nodepool.Job) client.Job {
	view := client.Job{
		ID:          int64(job.ID),
		State:       job.State,
		Allocations: viewAllocations(job),
		SubmittedAt: job.SubmittedAt.UTC(),
		StartedAt:   optionalTime(job.StartedAt),
	}
	request := job.Request
	if !owns(caller, job) {
		view.Redacted = request.Exec != nil
		request = withoutCommand(request)
	}
	if view.Request = viewRequest(request); view.NotifyTo != "" && !caller.ActsFor(job.User) {
		view.NotifyTo = ""
	}
	view.Effective, view.ShareOrder = cluster.Effective(job)
	if !job.State.Ended() {
		view.Deferral = viewDeferral(cluster.Deferral(job))
	}
	if job.Progress != nil && (job.State != nodepool.Deferred || job.Policy == config.FairShare) { // any other runs again whole
		view.Done = job.Done().Len()
	}
	if outcome := job.Outcome; outcome != nil {
		view.EndedAt, view.End, view.Cause, view.ExitCode = optionalTime(outcome.At), outcome.End, outcome.Cause, outcome.ExitCode
		if view.Redacted && job.State == nodepool.Failed {
			view.Cause = redactedCause(outcome)
		}
	}
	if job.IsArray() || job.Elastic() && job.Exec != nil {
		view.Tasks, view.Failures = new(job.Tally()), viewFailures(job, view.Redacted)
	}
	view.Entries = job.Entries
	view.Used, view.RetryOf = viewUsed(job.Past().Used), int64(job.StatedBatch().RetryOf)
	return view
}

// redactedCause leaves out an agent's account of a failure, which may quote the command.
func redactedCause(outcome *nodepool.Outcome) string {
	switch {
	case outcome.End == nodepool.EndCannotStart:
		return "its command could not start"
	case outcome.ExitCode != nil:
		return fmt.Sprintf("a process ended with code %d", *outcome.ExitCode)
	case outcome.End == nodepool.EndCancelled: // perhaps because of another task's failure
		return "it was cancelled"
	}
	return outcome.Cause
}

func viewUsed(used nodepool.Used) *client.Used {
	if used == (nodepool.Used{}) {
		return nil
	}
	return &client.Used{PeakMemory: quantity.Size(used.PeakMemory), CPUTime: used.CPUTime}
}

func viewJobs(cluster *nodepool.Cluster, caller Caller, jobs []*nodepool.Job) []client.Job {
	views := make([]client.Job, len(jobs))
	for i, job := range jobs {
		views[i] = viewJob(cluster, caller, job)
	}
	return views
}

func viewAllocations(job *nodepool.Job) []client.Allocation {
	allocations := make([]client.Allocation, 0, job.Held())
	for _, phase := range [...]nodepool.Phase{nodepool.Active, nodepool.Stopping} {
		for _, p := range job.In(phase).All() {
			allocation := viewAllocation(p)
			if job.IsArray() {
				allocation.Task = new(job.Batch.Array.Index(p.Task))
			}
			allocations = append(allocations, allocation)
		}
	}
	slices.SortFunc(allocations, func(a, b client.Allocation) int { return cmp.Compare(a.Serial, b.Serial) })
	return allocations
}

func viewAllocation(p *nodepool.Process) client.Allocation {
	return client.Allocation{
		Serial: p.Serial, Index: p.Index, Driver: p.Index == nodepool.DriverIndex,
		Machine: p.Machine, Resources: p.Resources, Ports: orEmpty(p.Ports), Volumes: orEmpty(p.Volumes), GPUs: orEmpty(p.GPUs),
		Whole: p.Whole, Initialized: p.Initialized, StopBy: optionalTime(p.StopBy), PreemptedBy: int64(p.PreemptedBy),
	}
}

// viewDeferral is nil for nil.
func viewDeferral(d *nodepool.Deferral) *client.Deferral {
	if d == nil {
		return nil
	}
	view := &client.Deferral{Code: d.Code, Message: d.Message, Since: d.Since.UTC()}
	if d.Resource != "" {
		view.Resource = new(d.Resource)
	}
	if d.ActionBy != nodepool.Nobody {
		view.ActionBy = new(string(d.ActionBy))
	}
	return view
}

// viewStep returns a step in the life of a job, whole only for one who owns it.
func viewStep(owned bool, event nodepool.Event) client.JobEvent {
	step := client.JobEvent{At: event.At.UTC(), Kind: event.Kind, State: event.State, Other: int64(event.Other), Text: event.Text, Cause: event.Cause}
	if owned {
		return step
	}
	// These may carry an agent's account of a failure, which may quote the command.
	switch {
	case event.Kind == nodepool.EventExited:
		step.Text = "a process has gone"
	case event.Kind == nodepool.EventStopping:
		step.Text = "its processes were told to stop"
	case event.Kind == nodepool.EventEnded && event.State == nodepool.Failed:
		step.Text = "failed"
	}
	return step
}
