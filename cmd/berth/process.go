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
	Job    int64 `arg:"" help:"The job."`
	Serial int32 `arg:"" help:"The process, by the serial number that 'berth job' shows."`
}

type initializedCmd struct{ processArgs }

func (cmd *initializedCmd) Run(ctx context.Context, g *Globals) error {
	return callAndShow(g, func(c *client.Client) (client.Job, error) { return c.Initialized(ctx, cmd.Job, cmd.Serial) }, render.StatusLine)
}

type giveBackCmd struct{ processArgs }

func (cmd *giveBackCmd) Run(ctx context.Context, g *Globals) error {
	return callAndShow(g, func(c *client.Client) (client.Job, error) { return c.GiveBack(ctx, cmd.Job, cmd.Serial) }, render.StatusLine)
}
