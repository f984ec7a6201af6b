package main

import (
	"context"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type whyCmd struct {
	Job   jobRef `arg:"" name:"id" help:"The job, or tasks such as 41_7."`
	Apply *int   `placeholder:"N" help:"Apply remedy number N."`
	consent
}

func (cmd *whyCmd) Run(ctx context.Context, g *Globals) error {
	if cmd.Apply == nil && cmd.Job.Tasks != "" {
		return callAndShow(g, func(c *client.Client) (render.TaskExplanation, error) { return cmd.explainTasks(ctx, c) }, render.WhyTasks)
	} else if cmd.Apply == nil {
		return callAndShow(g, func(c *client.Client) (client.Explanation, error) { return c.Explain(ctx, cmd.Job.ID) }, render.Why)
	}
	if _, err := cmd.Job.whole("a remedy changes the whole job"); err != nil {
		return err
	}
	return callAndShow(g, func(c *client.Client) (client.Job, error) {
		if err := cmd.apply(ctx, c, *cmd.Apply); err != nil {
			return client.Job{}, err
		}
		return c.Job(ctx, cmd.Job.ID)
	}, render.StatusLine)
}

func (cmd *whyCmd) explainTasks(ctx context.Context, c *client.Client) (e render.TaskExplanation, err error) {
	if e.TaskList, err = cmd.Job.firstTasks(ctx, c); err == nil {
		e.Explanation, err = c.Explain(ctx, cmd.Job.ID)
	}
	return e, err
}

// apply shows the remedy before it sends it, since the list is worked out afresh and may have
// changed since it was read.
func (cmd *whyCmd) apply(ctx context.Context, c *client.Client, n int) error {
	explanation, err := c.Explain(ctx, cmd.Job.ID)
	if err != nil {
		return err
	}
	if explanation.Deferral == nil {
		return fail(exitConflict, "job %d is %s and waits for nothing, so there is no remedy to apply", cmd.Job.ID, explanation.State)
	}
	if n < 1 || n > len(explanation.Remedies) {
		return fail(exitNotFound, "there is no remedy %d: job %d has %d now, and 'berth why %[2]d' lists them", n, cmd.Job.ID, len(explanation.Remedies))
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
