package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

type waitFlags struct {
	Until   *string           `enum:"started,ended" placeholder:"WHAT" help:"started or ended. Default: ready for a service, ended for any other command, started for a plain allocation."`
	Timeout quantity.Duration `placeholder:"DURATION" help:"Stop waiting after this long; the job stays."`
}

type waitCmd struct {
	Jobs []jobRef `arg:"" name:"id" help:"The jobs, or tasks such as 41_3-5."`
	waitFlags
}

func (*waitCmd) Help() string {
	return "It exits with 7 if any fails, is cancelled, or can no longer start because a dependency has failed; or if a service's update halts."
}

func (cmd *waitCmd) Run(ctx context.Context, g *Globals) error {
	c, err := g.connect()
	if err != nil {
		return err
	}
	all := make([]awaited, len(cmd.Jobs))
	for i, ref := range cmd.Jobs {
		if all[i].job, err = c.Job(ctx, ref.ID); err == nil && ref.Tasks != "" {
			all[i].tasks, err = watchTasks(ctx, c, all[i].job, ref)
		}
		if err != nil {
			return err
		}
	}
	if err = cmd.awaitAll(ctx, c, all); ctx.Err() != nil {
		return ctx.Err()
	}
	return cmp.Or(showJobs(g, jobsOf(all), len(all) > 1, func(w io.Writer, list client.JobList) {
		if !slices.ContainsFunc(all, func(a awaited) bool { return a.tasks != nil }) {
			render.Statuses(w, list)
			return
		}
		for _, a := range all {
			render.Line(w, "%s", a.status())
		}
	}), err)
}

// awaited is the latest that has been seen of a job, or of some of its tasks.
type awaited struct {
	job   client.Job
	tasks *taskWatch // nil for the whole job
	chain chainWatch
}

func jobsOf(all []awaited) (jobs []client.Job) {
	for _, a := range all {
		jobs = append(jobs, a.job)
	}
	return jobs
}

func (a *awaited) status() string {
	if a.tasks != nil {
		return render.TasksStatus(a.job.ID, a.tasks.ref.Tasks, a.tasks.tally)
	}
	return render.Status(a.job)
}

// tally is nil for a job that is all one piece.
func (a *awaited) tally() *nodepool.Tally {
	if a.tasks != nil {
		return &a.tasks.tally
	}
	return a.job.Tasks
}

func (a *awaited) started() bool {
	if a.tasks != nil {
		return a.tasks.tally.Waiting == 0
	}
	return a.job.State != nodepool.Deferred
}

func (a *awaited) ended() bool {
	if a.tasks != nil {
		return a.tasks.tally.Waiting+a.tasks.tally.Running == 0
	}
	return a.job.State.Ended()
}

func (a *awaited) failed() bool {
	if a.tasks != nil {
		return a.tasks.tally.Failed+a.tasks.tally.Cancelled > 0
	}
	return a.job.State == nodepool.Failed || a.job.State == nodepool.Cancelled
}

// awaitAll waits for each in turn, and leaves its latest state in the slice.
func (f waitFlags) awaitAll(ctx context.Context, c *client.Client, all []awaited) (outcome error) {
	if f.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(f.Timeout), fail(exitTimeout, "gave up waiting after %s", f.Timeout))
		defer cancel()
	}
	for i := range all {
		a := &all[i]
		arrived := a.started
		var ready, halted bool // once seen, they stand
		if f.Until == nil && a.job.Service != nil {
			arrived = func() bool {
				if ready || halted {
					return true
				} else if service, _ := c.Service(ctx, a.job.Name); service.Job == a.job.ID { // if that fails, it is asked for again
					ready, halted = service.Condition == client.ServiceReady, service.Condition == client.ServiceHalted
				}
				return ready || halted || a.ended()
			}
		} else if f.Until == nil && (a.job.Redacted || runsSomething(a.job.Request)) || f.Until != nil && *f.Until == "ended" {
			arrived = a.ended
		}
		if !arrived() {
			bar := render.NewTaskBar(progressScreen())
			err := a.follow(ctx, c, bar, func() bool { return arrived() || a.chain.broken(ctx, c, a.job, bar) })
			if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return context.Cause(ctx)
			} else if err != nil {
				return err
			}
		}
		if a.failed() || !arrived() || halted {
			outcome = exitCode(exitJobFailed)
		}
	}
	return outcome
}
