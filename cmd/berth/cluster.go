package main

import (
	"cmp"
	"context"
	"io"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type deferralsCmd struct{}

func (*deferralsCmd) Run(ctx context.Context, g *Globals) error {
	return callAndShow(g, func(c *client.Client) (client.Deferrals, error) { return c.Deferrals(ctx) }, render.Deferrals)
}

type poolsCmd struct {
	Name string `arg:"" optional:"" help:"Show this pool, with its machines by size."`
}

func (cmd *poolsCmd) Run(ctx context.Context, g *Globals) error {
	if cmd.Name != "" {
		return callAndShow(g, func(c *client.Client) (client.Nodepool, error) { return c.Nodepool(ctx, cmd.Name) }, render.Pool)
	}
	return callAndShow(g, func(c *client.Client) (client.NodepoolList, error) { return c.Nodepools(ctx) }, render.Pools)
}

type classesCmd struct {
	Name string `arg:"" optional:"" help:"Show every setting of this class."`
}

func (cmd *classesCmd) Run(ctx context.Context, g *Globals) error {
	if cmd.Name != "" {
		return callAndShow(g, func(c *client.Client) (client.Class, error) { return c.Class(ctx, cmd.Name) }, render.Class)
	}
	return callAndShow(g, func(c *client.Client) (client.ClassList, error) { return c.Classes(ctx) }, render.Classes)
}

type sharesCmd struct{}

func (*sharesCmd) Run(ctx context.Context, g *Globals) error {
	return callAndShow(g, func(c *client.Client) (client.Shares, error) { return c.Shares(ctx) }, render.Shares)
}

type usageCmd struct {
	From *moment           `placeholder:"TIME" help:"A date, a time, or how long ago, such as 7d. Default: 30 days before --to."`
	To   *moment           `placeholder:"TIME" help:"Likewise. Default: now."`
	By   []client.UsageKey `placeholder:"KEY" enum:"team,user,class,day" default:"user,class" help:"Group by any of team, user, class and day (UTC)."`
	CSV  bool              `name:"csv" help:"Print CSV."`
}

func (cmd *usageCmd) Run(ctx context.Context, g *Globals) error {
	text := render.Usage
	var unwritten error
	if cmd.CSV && g.JSON {
		return fail(exitUsage, "--csv and --json are two formats: keep one")
	} else if cmd.CSV {
		text = func(w io.Writer, usage client.Usage) { unwritten = usage.WriteCSV(w) }
	}
	err := callAndShow(g, func(c *client.Client) (client.Usage, error) {
		return c.Usage(ctx, client.Period{From: cmd.From.ago(), To: cmd.To.ago()}, cmd.By...)
	}, text)
	return cmp.Or(err, unwritten)
}
