package main

import (
	"context"
	"fmt"
	"io"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type pauseCmd struct{ selection }

func (cmd *pauseCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.setPaused(ctx, g, "Pause", true)
}

type resumeCmd struct{ selection }

func (cmd *resumeCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.setPaused(ctx, g, "Resume", false)
}

// setPaused patches each job in turn, and stops at the first refusal.
func (s *selection) setPaused(ctx context.Context, g *Globals, verb string, paused bool) error {
	for _, ref := range s.Jobs {
		if _, err := ref.whole("only a whole job can be paused or resumed"); err != nil {
			return err
		}
	}
	return callAndShow(g, func(c *client.Client) (list client.JobList, _ error) {
		chosen, err := s.choose(ctx, c, verb)
		if err != nil {
			return list, err
		}
		if len(s.Jobs) == 0 {
			if chosen.IDs, err = ownMatches(ctx, c, chosen, !paused); err != nil {
				return list, err
			}
		}
		for _, id := range chosen.IDs {
			job, err := c.Patch(ctx, id, fmt.Appendf(nil, `{"paused": %t}`, paused))
			if err == nil {
				list.Jobs = append(list.Jobs, job)
			} else if len(s.Jobs) > 0 || !hasEnded(ctx, c, id) { // one that has ended meanwhile no longer matches
				return list, err
			}
		}
		return list, nil
	}, func(w io.Writer, list client.JobList) {
		if render.Statuses(w, list); len(list.Jobs) == 0 {
			render.Line(w, "no job that matches needs it")
		}
	})
}

// ownMatches lists the live jobs that a selection covers for the caller, of those that are or are not paused.
func ownMatches(ctx context.Context, c *client.Client, chosen client.Selection, paused bool) (ids []int64, _ error) {
	var jobs []client.Job
	for _, id := range chosen.IDs {
		job, err := c.Job(ctx, id)
		if jobs = append(jobs, job); err != nil {
			return nil, err
		}
	}
	if chosen.JobFilter != (client.JobFilter{}) {
		filter, err := ownOnly(ctx, c, chosen.JobFilter)
		if err != nil {
			return nil, err
		} else if jobs, err = c.AllJobs(ctx, client.JobQuery{JobFilter: filter}); err != nil {
			return nil, err
		}
	}
	for _, job := range jobs {
		if job.Paused == paused && !job.State.Ended() {
			ids = append(ids, job.ID)
		}
	}
	return ids, nil
}
