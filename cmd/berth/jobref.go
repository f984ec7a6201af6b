package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// jobRef is a job, or some of its tasks: 41, 41_7 or 41_3-5. Every argument that names a job is one,
// since kong would read 41_7 as the integer 417.
type jobRef struct {
	ID    int64
	Tasks string // indices; empty for the whole job
}

func (r *jobRef) UnmarshalText(text []byte) error {
	id, tasks, some := strings.Cut(strings.TrimSpace(string(text)), "_")
	number, err := strconv.ParseUint(id, 10, 63)
	if err != nil {
		return fmt.Errorf("%s is not a job: write its id, like 41, or name tasks, like 41_7 or 41_3-5", prose.Quote(string(text)))
	}
	if *r = (jobRef{ID: int64(number)}); some {
		indices, err := model.ParseArray(strings.TrimSuffix(strings.TrimPrefix(tasks, "["), "]"))
		if err != nil {
			return fmt.Errorf("the list of tasks in %s %w", prose.Quote(string(text)), err)
		}
		r.Tasks = indices.String()
	}
	return nil
}

func (r jobRef) String() string {
	return strings.TrimSuffix(strconv.FormatInt(r.ID, 10)+"_"+r.Tasks, "_")
}

// whole returns the id for a command that can do nothing with tasks, for the given reason.
func (r jobRef) whole(reason string) (int64, error) {
	if r.Tasks != "" {
		return 0, fail(exitUsage, "%s names only some of job %d, but %s", r, r.ID, reason)
	}
	return r.ID, nil
}

// firstTasks returns the first screenful of the tasks that it names.
func (r jobRef) firstTasks(ctx context.Context, c *client.Client) (client.TaskList, error) {
	list, err := c.Tasks(ctx, r.ID, client.TaskQuery{Tasks: r.Tasks, Page: client.Page{Limit: screenful}})
	if err == nil && len(list.Tasks) == 0 {
		err = fail(exitNotFound, "job %d has no %s", r.ID, render.TaskNames(r.Tasks))
	}
	return list, err
}
