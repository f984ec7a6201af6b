package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// withUmask gives a request the caller's, or the one that they have stated for jobs.
func withUmask(r client.Request) client.Request {
	umask := syscall.Umask(0o077) // it can be read only by setting it
	syscall.Umask(umask)
	r.Umask = cmp.Or(os.Getenv("SLURM_UMASK"), fmt.Sprintf("%03o", umask))
	return r
}

func (c *command) warn(notes []string) {
	for _, note := range notes {
		c.say("warning: %s", note)
	}
}

// stuck reports whether a job will not start by waiting, for a reason that its owner did not choose.
func stuck(d *client.Deferral) bool {
	return d != nil && d.ActionBy != nil && d.Code != model.JobPaused
}

func (c *command) warnIfStuck(job client.Job) {
	if stuck(job.Deferral) {
		c.say("warning: this will not start by waiting: %s. 'berth why %d' shows what would start it", job.Deferral.Message, job.ID)
	}
}

// plan is --test-only.
func (c *command) plan(request client.Request) error {
	plan, err := c.api.PlanJob(c.ctx, request)
	if err != nil {
		return err
	} else if stuck(plan.Deferral) {
		return fmt.Errorf("allocation failure: %s", plan.Deferral.Message)
	}
	start, where := time.Now(), "on nodes "+hostlist.Compress(prose.Each(plan.Allocations, func(a client.Allocation) string { return a.Machine }))
	if plan.State == model.Deferred {
		if start, where = startOf(plan.Explanation), "("+plan.Deferral.Message+")"; start.IsZero() {
			c.say("Job to start at a time that is not known %s in partition %s", where, request.Class)
			return nil
		}
	}
	c.say("Job 0 to start at %s using %d processors %s in partition %s", moment(start, ""),
		max(1, request.Resources.Get(quantity.CPU)/1000)*int64(request.Processes), where, request.Class)
	return nil
}

// startOf returns when a waiting job is expected to start, or the zero time.
func startOf(why *client.Explanation) time.Time {
	if why == nil {
		return time.Time{}
	} else if why.Estimate.StartBy != nil {
		return *why.Estimate.StartBy
	}
	return cmp.Or(why.Estimate.Forecast, new(client.Forecast)).LikelyStart
}

// await reads a job again at each of its events, until done says so. Jobs outlast an outage, so this does too.
func await(ctx context.Context, api *client.Client, job client.Job, done func(client.Job) bool) (client.Job, error) {
	if done(job) {
		return job, nil
	}
	api = api.RetryingFor(365 * 24 * time.Hour)
	events, err := api.Events(ctx, client.EventQuery{Job: job.ID})
	if err != nil {
		return job, err
	}
	defer events.Close()
	for {
		latest, err := api.Job(ctx, job.ID)
		if err != nil {
			return job, err
		} else if job = latest; done(job) {
			return job, nil
		}
		for news := false; !news; { // an array's failures may be many
			event, err := events.Next()
			if err != nil {
				return job, err
			}
			news = job.Array == "" || event.State.Ended()
		}
	}
}
