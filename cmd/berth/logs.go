package main

import (
	"context"
	"io"
	"os"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/render"
	"github.com/berth/berth/nodepool/quantity"
)

type logsCmd struct {
	ID      int64         `arg:"" help:"The job."`
	Follow  bool          `short:"f" help:"Keep printing until the job has finished."`
	Process string        `short:"p" placeholder:"INDEX" help:"Only the process with this index, or the driver."`
	Tail    quantity.Size `placeholder:"SIZE" help:"Only the last so much, such as 4KiB."`
}

func (cmd *logsCmd) Run(ctx context.Context, g *Globals) error {
	c, err := g.connect()
	if err != nil {
		return err
	}
	return printLogs(ctx, c, cmd.ID, client.LogQuery{Follow: cmd.Follow, Process: cmd.Process, Tail: int64(cmd.Tail)})
}

// printLogs gives a pipe or a file the job's own bytes, and a terminal only those that are harmless.
func printLogs(ctx context.Context, c *client.Client, id int64, q client.LogQuery) error {
	var out io.Writer = os.Stdout
	if isTerminal(os.Stdout) {
		terminal := render.NewOutput(os.Stdout)
		defer terminal.Close()
		out = terminal
	}
	return c.Logs(ctx, id, q, out)
}
