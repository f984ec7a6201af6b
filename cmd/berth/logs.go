package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/quantity"
)

type logsCmd struct {
	Job     jobRef        `arg:"" name:"id" help:"The job, or tasks such as 41_7 or 41_3-5."`
	Follow  bool          `short:"f" xor:"follow" help:"Keep printing until the job has finished."`
	Process string        `short:"p" placeholder:"INDEX" help:"Only the process with this index, or the driver."`
	Tail    quantity.Size `placeholder:"SIZE" help:"Only the last so much, such as 4KiB."`
	Delete  bool          `xor:"follow" help:"Delete a finished job's output from the database, to make room in your budget."`
}

func (cmd *logsCmd) Run(ctx context.Context, g *Globals) error {
	c, err := g.connect()
	if err != nil {
		return err
	}
	if cmd.Delete {
		if cmd.Process != "" || cmd.Tail > 0 {
			return fail(exitUsage, "--delete deletes all of a job's output, so it takes no --process or --tail")
		}
		id, err := cmd.Job.whole("--delete deletes all of a job's output")
		if err != nil {
			return err
		}
		return c.DeleteOutput(ctx, id)
	}
	q := client.LogQuery{Follow: cmd.Follow, Process: cmd.Process, Task: cmd.Job.Tasks, Tail: int64(cmd.Tail)}
	if !strings.ContainsAny(q.Task, ",-") {
		return printLogs(ctx, c, cmd.Job.ID, q, false)
	}
	return printEachTask(ctx, c, cmd.Job, q)
}

// printEachTask prints tasks' output one after another, each under a heading. A gap in one does not keep back the rest.
func printEachTask(ctx context.Context, c *client.Client, ref jobRef, q client.LogQuery) (missing error) {
	for page, err := ref.firstTasks(ctx, c); ; page, err = c.Tasks(ctx, ref.ID, client.TaskQuery{Tasks: ref.Tasks, Page: client.Page{Cursor: page.NextCursor}}) {
		if err != nil {
			return err
		}
		for _, task := range page.Tasks {
			q.Task = strconv.Itoa(int(task.Index))
			render.Line(os.Stdout, "==> %s <==", jobRef{ref.ID, q.Task})
			err := printLogs(ctx, c, ref.ID, q, false)
			if _, incomplete := errors.AsType[*client.MissingOutput](err); err != nil && !incomplete {
				return err
			}
			missing = cmp.Or(missing, err)
		}
		if page.NextCursor == "" {
			return missing
		}
	}
}

func printLogs(ctx context.Context, c *client.Client, id int64, q client.LogQuery, apart bool) error {
	stdout, finish := screened(os.Stdout)
	defer finish()
	var stderr io.Writer
	if apart {
		stderr, finish = screened(os.Stderr)
		defer finish()
	}
	return c.LogsApart(ctx, id, q, stdout, stderr)
}
