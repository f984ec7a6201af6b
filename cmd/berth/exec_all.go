package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/fan"
	"github.com/berth/berth/nodepool/model"
)

// execEverywhere runs a command beside each running process. It exits as the first of them, by index, that fails.
func execEverywhere(ctx context.Context, c *client.Client, ref jobRef, e client.Exec) error {
	job, err := c.Job(ctx, ref.ID)
	if err != nil {
		return err
	}
	targets := runningOf(job, ref)
	if len(targets) == 0 {
		return fail(exitConflict, "nothing of job %s is running", ref)
	}
	var screen sync.Mutex
	var running sync.WaitGroup
	exits, failures, labels, inputs := make([]client.EntryExit, len(targets)), make([]error, len(targets)), make([]string, len(targets)), make([]*io.PipeWriter, len(targets))
	for i, target := range targets {
		labels[i] = labelOf(job, target)
		stdout, stderr := &fan.Lines{To: e.Stdout, Turn: &screen, Label: labels[i]}, &fan.Lines{To: e.Stderr, Turn: &screen, Label: labels[i]}
		input, feed := io.Pipe()
		each := e
		each.Task, each.Process, each.Serial = target.Task, target.Index, target.Serial
		each.Stdin, each.Stdout, each.Stderr, inputs[i] = input, stdout, stderr, feed
		running.Go(func() {
			defer func() { _ = input.Close() }()
			exits[i], failures[i] = execPassingSignal(ctx, c, each)
			failures[i] = cmp.Or(failures[i], stdout.Flush(), stderr.Flush())
		})
	}
	go func() {
		err := fan.Out(e.Stdin, inputs)
		for _, input := range inputs {
			_ = input.CloseWithError(err)
		}
	}()
	running.Wait()

	var first error
	for i, label := range labels {
		err := entryVerdict(label+"the command", exits[i], failures[i])
		if _, silent := errors.AsType[exitCode](err); err != nil && !silent {
			err = exitCode(report(ctx, fmt.Errorf("%s%w", label, err)))
		}
		first = cmp.Or(first, err)
	}
	return first
}

// runningOf returns the processes of what a reference names, by task and index.
func runningOf(job client.Job, ref jobRef) []client.Allocation {
	chosen, _ := model.ParseArray(ref.Tasks) // empty for the whole job
	running := slices.DeleteFunc(job.Allocations, func(a client.Allocation) bool {
		_, named := chosen.Position(*cmp.Or(a.Task, &a.Index))
		return a.StopBy != nil || ref.Tasks != "" && !named
	})
	slices.SortFunc(running, func(a, b client.Allocation) int {
		return cmp.Or(cmp.Compare(*cmp.Or(a.Task, new(int32)), *cmp.Or(b.Task, new(int32))), cmp.Compare(a.Index, b.Index))
	})
	return running
}

// labelOf is as in a job's logs.
func labelOf(job client.Job, a client.Allocation) string {
	process := fmt.Sprint(a.Index)
	if a.Driver {
		process = "driver"
	}
	switch {
	case a.Task == nil:
		return "[" + process + "] "
	case job.Processes == 1 && job.Driver == nil:
		return fmt.Sprintf("[%d] ", *a.Task)
	}
	return fmt.Sprintf("[%d.%s] ", *a.Task, process)
}
