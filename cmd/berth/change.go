package main

import (
	"cmp"
	"context"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/model"
)

type changeCmd struct {
	Job      jobRef `arg:"" name:"id" help:"The job."`
	RollBack bool   `help:"Give up a service's update, and return to the version before it."`
	patchFlags
}

func (*changeCmd) Help() string {
	return "A waiting job may change anything. A running job may change its name, time limit, --nice, --retries, --notify, --max-running and --max-failures; " +
		"in a fair-share class, its processes; and if it is an array, the resources, constraints, machines, --after and --not-before of the tasks to come. " +
		"A service may change its processes, and is updated one process at a time if its command, environment, resources or check change."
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
	if cmd.RollBack {
		d.Service = new(*cmp.Or(d.Service, new(model.ServiceSpec)))
		d.Service.RollBack = true
	}
	patch, err := cmd.patch(d)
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
