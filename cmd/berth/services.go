package main

import (
	"context"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type servicesCmd struct {
	Name      string `arg:"" optional:"" help:"Show this service, with its processes, its update and its crashes."`
	Endpoints bool   `help:"Print only where its healthy processes are, as MACHINE:PORT, one to a line."`
	limitFlag
}

func (*servicesCmd) Help() string {
	return "A service is a job that is kept running. Examples:\n\n" +
		"\tberth submit --service --name web -n 3 --port 0 --health-http /healthz -- ./server\n" +
		"\tberth change 41 -n 5                 # scale it\n" +
		"\tberth change 41 -- ./server --v2     # update it, one process at a time\n" +
		"\tberth change 41 --roll-back          # give that update up\n" +
		"\tberth submit --after 41:ready -- ./client"
}

func (cmd *servicesCmd) Run(ctx context.Context, g *Globals) error {
	if cmd.Name != "" {
		text := render.Service
		if cmd.Endpoints {
			text = render.Endpoints
		}
		return callAndShow(g, func(c *client.Client) (client.Service, error) { return c.Service(ctx, strings.TrimSpace(cmd.Name)) }, text)
	} else if cmd.Endpoints {
		return fail(exitUsage, "--endpoints needs the name of a service")
	}
	var list client.ServiceList
	defer func() { noteMore(list.NextCursor) }()
	return callAndShow(g, func(c *client.Client) (_ client.ServiceList, err error) {
		list.Services, list.NextCursor, err = collect(cmd.limitFlag, false, func(page client.Page) ([]client.Service, string, error) {
			part, err := c.Services(ctx, page)
			return part.Services, part.NextCursor, err
		})
		return list, err
	}, render.Services)
}
