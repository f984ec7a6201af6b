package main

import (
	"context"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type whyCmd struct {
	ID    int64 `arg:"" help:"The job."`
	Apply *int  `placeholder:"N" help:"Apply remedy number N."`
	consent
}

func (cmd *whyCmd) Run(ctx context.Context, g *Globals) error {
	if cmd.Apply == nil {
		return callAndShow(g, func(c *client.Client) (client.Explanation, error) { return c.Explain(ctx, cmd.ID) }, render.Why)
	}
	return callAndShow(g, func(c *client.Client) (client.Job, error) {
		if err := cmd.apply(ctx, c, *cmd.Apply); err != nil {
			return client.Job{}, err
		}
		return c.Job(ctx, cmd.ID)
	}, render.StatusLine)
}

// apply shows the remedy before it sends it, since the list is worked out afresh and may have
// changed since it was read.
func (cmd *whyCmd) apply(ctx context.Context, c *client.Client, n int) error {
	explanation, err := c.Explain(ctx, cmd.ID)
	if err != nil {
		return err
	}
	if explanation.Deferral == nil {
		return fail(exitConflict, "job %d is %s and waits for nothing, so there is no remedy to apply", cmd.ID, explanation.State)
	}
	if n < 1 || n > len(explanation.Remedies) {
		return fail(exitNotFound, "there is no remedy %d: job %d has %d now, and 'berth why %[2]d' lists them", n, cmd.ID, len(explanation.Remedies))
	}
	remedy := explanation.Remedies[n-1]
	note("Remedy %d: %s", n, remedy.Text)
	if remedy.Destructive && !cmd.Yes && !cmd.asks() {
		return fail(exitUsage, "that ends running jobs: add --yes to go ahead")
	}
	if err := cmd.confirm(ctx, "Apply it?"); err != nil {
		return err
	}
	return c.ApplyRemedy(ctx, remedy)
}
