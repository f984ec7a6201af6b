package main

import (
	"cmp"
	"context"
	"io"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type submitCmd struct {
	requestSources
	DryRun bool `xor:"wait,quiet" help:"Show what would be decided, and submit nothing."`
	followFlags
	commandArgs
}

func (*submitCmd) Help() string {
	return "A command starts in the present directory, with the present PATH, locale, time zone and umask. " +
		"With no command the job is a plain allocation, held until it is released. Examples:\n\n" +
		"\tberth submit --memory 28GiB --processes 2\n" +
		"\tberth submit --gpu 1 --constraint model=A100 --time-limit 2h -- python3 train.py\n" +
		"\tberth submit --array 0-999%50 -o 'logs/%a.out' --script sweep.sh -- input.csv\n" +
		"\tberth submit --after 41 -- ./merge\n" +
		"\tberth submit --file jobs.yaml"
}

func (cmd *submitCmd) Run(ctx context.Context, g *Globals) error {
	if cmd.DryRun {
		request, err := cmd.request(ctx, cmd.commandArgs)
		if err != nil {
			return err
		}
		return callAndShow(g, func(c *client.Client) (client.JobPlan, error) { return c.PlanJob(ctx, request) }, render.JobPlan)
	}
	if err := cmd.check(); err != nil {
		return err
	}
	requests, batch, err := cmd.requests(ctx, cmd.commandArgs)
	if err != nil {
		return err
	}
	c, err := g.connect()
	if err != nil {
		return err
	}
	jobs := make([]client.Job, 1)
	if batch {
		jobs, err = c.SubmitBatch(ctx, requests)
	} else {
		jobs[0], err = c.Submit(ctx, requests[0])
	}
	if err != nil {
		return err
	}
	return cmd.follow(ctx, g, c, jobs, batch)
}

// followFlags say what to do once jobs have been submitted.
type followFlags struct {
	Wait bool `short:"w" xor:"wait" help:"Then wait, as 'berth wait' does."`
	waitFlags
	Quiet bool `short:"q" xor:"quiet" help:"Print only the id."`
}

func (f *followFlags) check() error {
	if !f.Wait && f.waitFlags != (waitFlags{}) {
		return fail(exitUsage, "--until and --timeout go with --wait; to limit how long the job runs, use --time-limit")
	}
	return nil
}

func (f *followFlags) follow(ctx context.Context, g *Globals, c *client.Client, jobs []client.Job, batch bool) (err error) {
	noteWarnings(jobs...)
	if f.Wait {
		if len(jobs) == 1 {
			note("submitted job %d", jobs[0].ID)
		} else {
			note("submitted jobs %d to %d", jobs[0].ID, jobs[len(jobs)-1].ID)
		}
		all := make([]awaited, len(jobs))
		for i, job := range jobs {
			all[i].job = job
		}
		err = f.awaitAll(ctx, c, all)
		jobs = jobsOf(all)
	}
	text := render.Statuses
	if f.Quiet {
		text = render.JobIDs
	}
	return cmp.Or(showJobs(g, jobs, batch, text), err)
}

// noteWarnings tells of what the server has accepted and will not do, once however many jobs it bears on.
func noteWarnings(jobs ...client.Job) {
	told := map[string]bool{}
	for _, job := range jobs {
		for _, warning := range job.Warnings {
			if !told[warning] {
				told[warning] = true
				note("warning: %s", warning)
			}
		}
	}
}

// showJobs prints one job's JSON, or a list's, as the API would.
func showJobs(g *Globals, jobs []client.Job, asList bool, text func(io.Writer, client.JobList)) error {
	if g.JSON && !asList {
		return show(g, jobs[0], nil)
	}
	return show(g, client.JobList{Jobs: jobs}, text)
}
