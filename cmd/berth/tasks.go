package main

import (
	"context"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type tasksCmd struct {
	Job   jobRef `arg:"" name:"id" help:"The job, or some of its tasks, such as 41_3-5."`
	State string `placeholder:"STATE" suggest:"waiting,running,succeeded,failed,cancelled" help:"Only tasks in this state: waiting, running, succeeded, failed or cancelled."`
	limitFlag
}

func (cmd *tasksCmd) Run(ctx context.Context, g *Globals) error {
	var list client.TaskList
	defer func() { noteMore(list.NextCursor) }()
	return callAndShow(g, func(c *client.Client) (_ client.TaskList, err error) {
		list.Tasks, list.NextCursor, err = collect(cmd.limitFlag, false, func(page client.Page) ([]client.Task, string, error) {
			part, err := c.Tasks(ctx, cmd.Job.ID, client.TaskQuery{State: client.TaskState(strings.ToLower(cmd.State)), Tasks: cmd.Job.Tasks, Page: page})
			return part.Tasks, part.NextCursor, err
		})
		return list, err
	}, render.Tasks)
}
