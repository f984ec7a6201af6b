package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/render"
	"github.com/berth/berth/nodepool/prose"
)

// selection is the jobs to release or cancel.
type selection struct {
	IDs []int64 `arg:"" name:"id" optional:"" help:"The jobs, unless a filter chooses them."`
	filterFlags
	All bool `help:"Every live job that you may end: for an admin, everyone's."`
	consent
}

type releaseCmd struct{ selection }

func (cmd *releaseCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.end(ctx, g, "Release", "released", (*client.Client).ReleaseJobs)
}

type cancelCmd struct{ selection }

func (cmd *cancelCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.end(ctx, g, "Cancel", "cancelled", (*client.Client).CancelJobs)
}

func (s *selection) end(ctx context.Context, g *Globals, verb, done string, call func(*client.Client, context.Context, client.Selection) (client.Ended, error)) error {
	if filtered := s.All || s.filterFlags != (filterFlags{}); filtered == (len(s.IDs) > 0) {
		return fail(exitUsage, "give either job ids, or a filter such as --mine, --class or --all")
	}
	return callAndShow(g, func(c *client.Client) (client.Ended, error) {
		if len(s.IDs) > 0 {
			return call(c, ctx, client.Selection{IDs: s.IDs})
		}
		filter, err := s.filter(ctx, c)
		if err != nil {
			return client.Ended{}, err
		}
		filter.State = cmp.Or(filter.State, client.Live)
		if s.asks() {
			if err := s.confirmFilter(ctx, c, verb, filter); err != nil {
				return client.Ended{}, err
			}
		}
		return call(c, ctx, client.Selection{JobFilter: filter})
	}, func(w io.Writer, ended client.Ended) {
		render.Ended(w, done, ended, len(slices.Compact(slices.Sorted(slices.Values(s.IDs)))))
	})
}

// confirmFilter shows the first of the jobs that a filter would end, and asks.
func (s *selection) confirmFilter(ctx context.Context, c *client.Client, verb string, filter client.JobFilter) error {
	me, err := c.WhoAmI(ctx)
	if err != nil {
		return err
	}
	if me.Role != client.RoleAdmin {
		filter.User = cmp.Or(filter.User, me.Name)
	}
	first, err := c.Jobs(ctx, client.JobQuery{JobFilter: filter, Page: client.Page{Limit: 20}})
	if err != nil || len(first.Jobs) == 0 {
		return err
	}
	render.Jobs(os.Stderr, first)
	if first.NextCursor != "" {
		return s.confirm(ctx, verb+" these, and all the others that match?")
	}
	return s.confirm(ctx, verb+" "+prose.Count(len(first.Jobs), "job")+"?")
}
