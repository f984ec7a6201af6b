package main

import (
	"context"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool"
)

// chainWatch looks up a job's pipeline, where a failure changes nothing in the jobs that are two or more steps down.
type chainWatch struct {
	last  int64 // the job that is really in the way, if that is live
	next  time.Time
	pause time.Duration
}

// broken reports whether a failed dependency keeps a job from going on. It asks less and less often, since an explanation is costly.
func (w *chainWatch) broken(ctx context.Context, c *client.Client, job client.Job, bar *render.TaskBar) bool {
	if len(job.Allocations) > 0 {
		return false
	} else if !waitsAs(job, nodepool.AwaitingDependency) || time.Now().Before(w.next) {
		return waitsAs(job, nodepool.DependencyFailed)
	}
	w.pause = min(w.pause+time.Second, time.Minute)
	w.next = time.Now().Add(w.pause)
	explanation, err := c.Explain(ctx, job.ID)
	if n := len(explanation.Chain); n > 0 && !nodepool.State(explanation.Chain[n-1].State).Ended() {
		w.last = explanation.Chain[n-1].Job
	}
	stuck := explanation.Stuck
	if err != nil || stuck == nil || stuck.Deferral == nil || stuck.Deferral.Code != nodepool.DependencyFailed || stuck.Held > 0 {
		return false // a busy server may refuse to explain, which is no reason to stop waiting
	}
	bar.Erase()
	note("job %d waits for job %d, which cannot start: %s", job.ID, stuck.Job, stuck.Deferral.Message)
	return true
}
