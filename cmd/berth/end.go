package main

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type releaseCmd struct{ selection }

func (*releaseCmd) Help() string {
	return "A job with a command has not run to its end, so releasing it cancels it. 41_3-5 releases only those tasks of job 41."
}

func (cmd *releaseCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.end(ctx, g, "Release", "released", (*client.Client).ReleaseJobs, (*client.Client).ReleaseTasks)
}

type cancelCmd struct{ selection }

func (*cancelCmd) Help() string {
	return "41_3-5 cancels only those tasks of job 41, and the rest go on."
}

func (cmd *cancelCmd) Run(ctx context.Context, g *Globals) error {
	return cmd.end(ctx, g, "Cancel", "cancelled", (*client.Client).CancelJobs, (*client.Client).CancelTasks)
}

type (
	jobsEnder  func(*client.Client, context.Context, client.Selection) (client.Ended, error)
	tasksEnder func(*client.Client, context.Context, int64, string) (client.Job, error)
)

// end ends the whole jobs in one step, and then each list of tasks. After a refusal it shows what was done before it.
func (s *selection) end(ctx context.Context, g *Globals, verb, done string, endJobs jobsEnder, endTasks tasksEnder) error {
	c, err := g.connect()
	if err != nil {
		return err
	}
	chosen, err := s.choose(ctx, c, verb)
	if err != nil {
		return err
	}
	type answer struct {
		client.Ended
		Jobs []client.Job `json:"jobs,omitempty"` // of which tasks were named
	}
	var a answer
	partial := slices.DeleteFunc(slices.Clone(s.Jobs), func(ref jobRef) bool { return ref.Tasks == "" })
	live := make([]bool, len(partial))
	for i, ref := range partial { // so that a task that does not exist is refused before anything has ended
		list, err := ref.firstTasks(ctx, c)
		if err != nil {
			return err
		}
		live[i] = list.NextCursor != "" || slices.ContainsFunc(list.Tasks, func(t client.Task) bool { return t.End == "" })
	}
	wholes := len(s.Jobs) == 0 || len(chosen.IDs) > 0
	if len(chosen.IDs) > 0 || chosen.JobFilter != (client.JobFilter{}) {
		if a.Ended, err = endJobs(c, ctx, chosen); err != nil {
			return err
		}
	}
	for i := 0; err == nil && i < len(partial); i++ {
		var job client.Job
		if job, err = endTasks(c, ctx, partial[i].ID, partial[i].Tasks); err == nil {
			a.Jobs = append(a.Jobs, job)
		}
	}
	if !wholes && len(a.Jobs) == 0 {
		return err
	}
	return cmp.Or(err, show(g, a, func(w io.Writer, a answer) {
		if wholes {
			render.Ended(w, done, a.Ended, len(slices.Compact(slices.Sorted(slices.Values(chosen.IDs)))))
		}
		for i, job := range a.Jobs {
			if subject := render.Subject(job.ID, partial[i].Tasks); live[i] {
				render.Line(w, "%s what was left of %s", done, subject)
			} else {
				render.Line(w, "%s had already ended", subject)
			}
			render.Line(w, "%s", render.Status(job))
		}
	}))
}
