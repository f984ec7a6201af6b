package main

import (
	"context"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type changeCmd struct {
	Job jobRef `arg:"" name:"id" help:"The job."`
	patchFlags
}

func (*changeCmd) Help() string {
	return "A waiting job may change anything. A running job may change its name, time limit, --nice, --retries, --notify, --max-running and --max-failures; " +
		"in a fair-share class, its processes; and if it is an array, the resources, constraints, machines, --after and --not-before of the tasks to come."
}

func (cmd *changeCmd) Run(ctx context.Context, g *Globals) error {
	id, err := cmd.Job.whole("all of a job's tasks share its request")
	if err != nil {
		return err
	}
	d, err := cmd.draft(ctx)
	if err != nil {
		return err
	}
	patch, err := cmd.patch(d.Request)
	if err != nil {
		return err
	} else if string(patch) == "{}" {
		return fail(exitUsage, "say what to change, such as --memory 8GiB, --processes 4 or --unset time_limit")
	}
	return callAndShow(g, func(c *client.Client) (client.Job, error) {
		job, err := c.Patch(ctx, id, patch)
		noteWarnings(job)
		return job, err
	}, render.StatusLine)
}
