package main

import (
	"cmp"
	"context"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

// taskWatch counts some of a job's tasks by state.
type taskWatch struct {
	ref   jobRef
	tally nodepool.Tally

	total   int
	cursor  string         // of the first page with a task that has not ended
	settled nodepool.Tally // of the pages before it, which need not be read again
}

func watchTasks(ctx context.Context, c *client.Client, job client.Job, ref jobRef) (*taskWatch, error) {
	if _, err := ref.firstTasks(ctx, c); err != nil {
		return nil, err
	}
	w, all := &taskWatch{ref: ref}, model.Numbered(max(1, job.Processes))
	chosen, err := model.ParseArray(ref.Tasks)
	if job.Array != "" && err == nil {
		all, err = model.ParseArray(job.Array)
	} else if job.Tasks == nil {
		all = model.Numbered(1)
	}
	if err != nil {
		return nil, err
	}
	w.total = all.Subset(all.Positions(chosen)).Len()
	return w, w.read(ctx, c)
}

// read stops at the first page with a task that waits, and takes those after it to be waiting too.
func (w *taskWatch) read(ctx context.Context, c *client.Client) error {
	tally, cursor := w.settled, w.cursor
	for more := true; more && tally.Waiting == 0; more = cursor != "" {
		page, err := c.Tasks(ctx, w.ref.ID, client.TaskQuery{Tasks: w.ref.Tasks, Page: client.Page{Limit: client.MaxPage, Cursor: cursor}})
		if err != nil {
			return err
		}
		counts := map[client.TaskState]*int{
			nodepool.Running: &tally.Running, nodepool.Succeeded: &tally.Succeeded, nodepool.Failed: &tally.Failed, nodepool.Cancelled: &tally.Cancelled,
		}
		for _, task := range page.Tasks {
			*cmp.Or(counts[task.State], &tally.Waiting)++
		}
		if cursor = page.NextCursor; cursor != "" && tally.Waiting+tally.Running == 0 {
			w.settled, w.cursor = tally, cursor
		}
	}
	if cursor != "" {
		tally.Waiting += w.total - tally.Total()
	}
	w.tally = tally
	return nil
}
