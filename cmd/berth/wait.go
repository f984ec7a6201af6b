package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

type waitFlags struct {
	Until   *string           `enum:"started,ended" placeholder:"WHAT" help:"started or ended. Default: ended for a job with a command, started for a plain allocation."`
	Timeout quantity.Duration `placeholder:"DURATION" help:"Stop waiting after this long; the job stays."`
}

type waitCmd struct {
	IDs []int64 `arg:"" name:"id" help:"The jobs."`
	waitFlags
}

func (cmd *waitCmd) Run(ctx context.Context, g *Globals) error {
	c, err := g.connect()
	if err != nil {
		return err
	}
	jobs := make([]client.Job, len(cmd.IDs))
	for i, id := range cmd.IDs {
		if jobs[i], err = c.Job(ctx, id); err != nil {
			return err
		}
	}
	if err = cmd.awaitAll(ctx, c, jobs); ctx.Err() != nil {
		return ctx.Err()
	}
	return cmp.Or(showJobs(g, jobs, len(jobs) > 1, render.Statuses), err)
}

func started(job client.Job) bool { return job.State != nodepool.Deferred }

func ended(job client.Job) bool { return job.State.Ended() }

// awaitAll waits for each job, and leaves its latest state in the slice.
func (f waitFlags) awaitAll(ctx context.Context, c *client.Client, jobs []client.Job) (outcome error) {
	if f.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(f.Timeout), fail(exitTimeout, "gave up waiting after %s", f.Timeout))
		defer cancel()
	}
	for i, job := range jobs {
		until := started
		if f.Until == nil && (job.Redacted || len(job.Command) > 0) || f.Until != nil && *f.Until == "ended" {
			until = ended
		}
		var err error
		if jobs[i], err = awaitJob(ctx, c, job, until); err != nil {
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return context.Cause(ctx)
			}
			return err
		}
		if state := jobs[i].State; state == nodepool.Failed || state == nodepool.Cancelled {
			outcome = exitCode(exitJobFailed)
		}
	}
	return outcome
}

// awaitJob follows a job until a condition holds, and says on standard error why it waits. It
// returns the latest state that it saw, with an error too.
func awaitJob(ctx context.Context, c *client.Client, job client.Job, until func(client.Job) bool) (client.Job, error) {
	if until(job) {
		return job, nil
	}
	events, err := c.Events(ctx, client.EventQuery{Job: job.ID})
	if err != nil {
		return job, err
	}
	defer events.Close()
	for said := ""; ; {
		latest, err := c.Job(ctx, job.ID)
		if err != nil {
			return job, err
		}
		if job = latest; until(job) {
			return job, nil
		}
		if status := render.Status(job); status != said && (job.Deferral != nil || said != "") {
			note("%s", status)
			said = status
		}
		if _, err := events.Next(); err != nil {
			return job, err
		}
	}
}
