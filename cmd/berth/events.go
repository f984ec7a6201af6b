package main

import (
	"context"
	"os"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type eventsCmd struct {
	Job   jobRef `placeholder:"ID" help:"Only this job's events."`
	After *int64 `placeholder:"ID" help:"Begin after this event; 0 is from the start. Default: from now."`
	Count uint   `placeholder:"N" help:"Stop after this many."`
}

func (cmd *eventsCmd) Run(ctx context.Context, g *Globals) error {
	id, err := cmd.Job.whole("events are of whole jobs; 'berth tasks' shows tasks")
	if err != nil {
		return err
	}
	c, err := g.connect()
	if err != nil {
		return err
	}
	events, err := c.Events(ctx, client.EventQuery{Job: id, After: cmd.After})
	if err != nil {
		return err
	}
	defer events.Close()
	for n := uint(0); cmd.Count == 0 || n < cmd.Count; n++ {
		event, err := events.Next()
		if err != nil {
			return err
		}
		if !g.JSON {
			render.Event(os.Stdout, event)
		} else if err := render.JSONLine(os.Stdout, event); err != nil {
			return err
		}
	}
	return nil
}
