package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/prose"
)

// selection is the jobs that a command is for.
type selection struct {
	IDs []int64 `arg:"" name:"id" optional:"" help:"The jobs, unless a filter chooses them."`
	filterFlags
	All bool `help:"Every live job that you may change: for an admin, everyone's."`
	consent
}

type releaseCmd struct{ selection }

func (*releaseCmd) Help() string {
	return "A job with a command has not run to its end, so releasing it cancels it."
}

func (cmd *releaseCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.end(ctx, g, "Release", "released", (*client.Client).ReleaseJobs)
}

type cancelCmd struct{ selection }

func (cmd *cancelCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.end(ctx, g, "Cancel", "cancelled", (*client.Client).CancelJobs)
}

func (s *selection) end(ctx context.Context, g *Globals, verb, done string, call func(*client.Client, context.Context, client.Selection) (client.Ended, error)) error {
	return callAndShow(g, func(c *client.Client) (client.Ended, error) {
		chosen, err := s.choose(ctx, c, verb)
		if err != nil {
			return client.Ended{}, err
		}
		return call(c, ctx, chosen)
	}, func(w io.Writer, ended client.Ended) {
		render.Ended(w, done, ended, len(slices.Compact(slices.Sorted(slices.Values(s.IDs)))))
	})
}

// Validate is called by kong.
func (s *selection) Validate() error {
	if filtered := s.All || s.filterFlags != (filterFlags{}); filtered == (len(s.IDs) > 0) {
		return errors.New("give either job ids, or a filter such as --mine, --class or --all")
	}
	return nil
}

func (s *selection) choose(ctx context.Context, c *client.Client, verb string) (client.Selection, error) {
	if len(s.IDs) > 0 {
		return client.Selection{IDs: s.IDs}, nil
	}
	filter, err := s.filter(ctx, c)
	if filter.State = cmp.Or(filter.State, client.Live); err == nil && s.asks() {
		err = s.confirmFilter(ctx, c, verb, filter)
	}
	return client.Selection{JobFilter: filter}, err
}

// ownOnly narrows a filter to the caller's jobs, unless they are an admin.
func ownOnly(ctx context.Context, c *client.Client, filter client.JobFilter) (client.JobFilter, error) {
	me, err := c.WhoAmI(ctx)
	if me.Role != client.RoleAdmin {
		filter.User = cmp.Or(filter.User, me.Name)
	}
	return filter, err
}

// confirmFilter shows the first of the jobs that a filter would end, and asks.
func (s *selection) confirmFilter(ctx context.Context, c *client.Client, verb string, filter client.JobFilter) error {
	filter, err := ownOnly(ctx, c, filter)
	if err != nil {
		return err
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
