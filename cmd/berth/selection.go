package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/prose"
)

// selection is the jobs that a command is for.
type selection struct {
	Jobs []jobRef `arg:"" name:"id" optional:"" help:"The jobs, unless a filter chooses them."`
	filterFlags
	All bool `help:"Every live job that you may change: for an admin, everyone's."`
	consent
}

// Validate is called by kong.
func (s *selection) Validate() error {
	if filtered := s.All || s.filterFlags != (filterFlags{}); filtered == (len(s.Jobs) > 0) {
		return errors.New("give either job ids, or a filter such as --mine, --class or --all")
	}
	return nil
}

// ownOnly narrows a filter to the caller's jobs, unless they are an admin.
func ownOnly(ctx context.Context, c *client.Client, filter client.JobFilter) (client.JobFilter, error) {
	me, err := c.WhoAmI(ctx)
	if me.Role != client.RoleAdmin {
		filter.User = cmp.Or(filter.User, me.Name)
	}
	return filter, err
}

// choose returns the jobs that are chosen whole, by ids or else by a filter. With neither, there are none.
func (s *selection) choose(ctx context.Context, c *client.Client, verb string) (chosen client.Selection, _ error) {
	for _, ref := range s.Jobs {
		if ref.Tasks == "" {
			chosen.IDs = append(chosen.IDs, ref.ID)
		}
	}
	if len(s.Jobs) > 0 {
		return chosen, nil
	}
	filter, err := s.filter(ctx, c)
	if filter.State = cmp.Or(filter.State, client.Live); err != nil || !s.asks() {
		return client.Selection{JobFilter: filter}, err
	}
	return s.confirmFilter(ctx, c, verb, filter)
}

// confirmFilter shows the first of the jobs that a filter matches, and asks. If those were all, the answer is for
// them alone, and only for as long as they match: the question may have stood for hours.
func (s *selection) confirmFilter(ctx context.Context, c *client.Client, verb string, filter client.JobFilter) (chosen client.Selection, _ error) {
	own, err := ownOnly(ctx, c, filter)
	if err != nil {
		return chosen, err
	}
	q := client.TableQuery{JobQuery: client.JobQuery{JobFilter: own, Page: client.Page{Limit: 20}}}
	shown, next, err := c.JobRows(ctx, q)
	if err != nil || len(shown) == 0 {
		return chosen, err
	}
	table := render.NewJobTable()
	for i := range shown {
		table.Add(&shown[i])
	}
	table.Print(os.Stderr)
	if next != "" {
		return client.Selection{JobFilter: filter}, s.confirm(ctx, verb+" these, and all the others that match?")
	} else if err := s.confirm(ctx, verb+" "+prose.Count(len(shown), "job")+"?"); err != nil {
		return chosen, err
	}
	q.IDs = prose.Join(shown, ",", func(row client.JobRow) string { return strconv.FormatInt(row.ID, 10) })
	matching, _, err := c.JobRows(ctx, q)
	for _, row := range matching {
		chosen.IDs = append(chosen.IDs, row.ID)
	}
	return chosen, err
}
