package main

import (
	"context"
	"io"
	"os"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/quantity"
)

type logsCmd struct {
	ID      int64         `arg:"" help:"The job."`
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
		return c.DeleteOutput(ctx, cmd.ID)
	}
	return printLogs(ctx, c, cmd.ID, client.LogQuery{Follow: cmd.Follow, Process: cmd.Process, Tail: int64(cmd.Tail)}, false)
}

// printLogs gives a pipe or a file the job's own bytes, and a terminal only those that are harmless.
func printLogs(ctx context.Context, c *client.Client, id int64, q client.LogQuery, apart bool) error {
	outputs := []io.Writer{os.Stdout, nil}
	if apart {
		outputs[1] = os.Stderr
	}
	for i, output := range outputs {
		if file, ok := output.(*os.File); ok && isTerminal(file) {
			terminal := render.NewOutput(file)
			defer terminal.Close()
			outputs[i] = terminal
		}
	}
	return c.LogsApart(ctx, id, q, outputs[0], outputs[1])
}
