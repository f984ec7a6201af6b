package main

import (
	"cmp"
	"context"

	"github.com/berth/berth/client"
)

type retryCmd struct {
	Job jobRef `arg:"" name:"id" help:"The job, which must have finished."`
	patchFlags
	followFlags
}

func (*retryCmd) Help() string {
	return "It submits a new job with only the tasks that did not succeed, and any flags change its request. " +
		"Jobs that wait for the old one then wait for the new. Example:\n\n\tberth retry 41 --memory 8GiB"
}

func (cmd *retryCmd) Run(ctx context.Context, g *Globals) error {
	id, err := cmd.Job.whole("a retry runs every task that did not succeed, since the jobs that wait for it rely on that")
	if err := cmp.Or(err, cmd.check()); err != nil {
		return err
	}
	d, err := cmd.draft(ctx)
	if err != nil {
		return err
	}
	if d.script != nil && cmd.Array == nil {
		d.Array = "" // a mended script still lists all the indices
	}
	patch, err := cmd.patch(d)
	if err != nil {
		return err
	}
	c, err := g.connect()
	if err != nil {
		return err
	}
	job, err := c.Retry(ctx, id, patch)
	if err != nil {
		return err
	}
	return cmd.follow(ctx, g, c, []client.Job{job}, false)
}
