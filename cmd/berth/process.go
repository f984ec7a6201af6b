package main

import (
	"context"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type processCmd struct {
	Initialized initializedCmd `cmd:"" aliases:"initialised" help:"Report that a process is ready, so that its job may grow."`
	GiveBack    giveBackCmd    `cmd:"" help:"Return one process of a fair-share plain allocation."`
}

type processArgs struct {
	Job    jobRef `arg:"" help:"The job."`
	Serial int32  `arg:"" help:"The process, by the serial number that 'berth job' shows."`
}

func (a processArgs) report(ctx context.Context, g *Globals, call func(*client.Client, context.Context, int64, int32) (client.Job, error)) error {
	id, err := a.Job.whole("a serial number already names one process of the whole job")
	if err != nil {
		return err
	}
	return callAndShow(g, func(c *client.Client) (client.Job, error) { return call(c, ctx, id, a.Serial) }, render.StatusLine)
}

type initializedCmd struct{ processArgs }

func (cmd *initializedCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.report(ctx, g, (*client.Client).Initialized)
}

type giveBackCmd struct{ processArgs }

func (cmd *giveBackCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.report(ctx, g, (*client.Client).GiveBack)
}
