package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/berth/berth/client"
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
		stdout, stderr := &labelled{to: e.Stdout, lock: &screen, label: labels[i]}, &labelled{to: e.Stderr, lock: &screen, label: labels[i]}
		input, feed := io.Pipe()
		each := e
		each.Task, each.Process, each.Stdin, each.Stdout, each.Stderr, inputs[i] = target.Task, target.Index, input, stdout, stderr, feed
		running.Go(func() {
			defer func() { _ = input.Close() }()
			exits[i], failures[i] = execPassingSignal(ctx, c, each)
			failures[i] = cmp.Or(failures[i], stdout.finish(), stderr.finish())
		})
	}
	go broadcast(e.Stdin, inputs)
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

// broadcast goes at the pace of the slowest command that is still running.
func broadcast(source io.Reader, inputs []*io.PipeWriter) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := source.Read(buffer)
		for _, input := range inputs {
			if n > 0 {
				_, _ = input.Write(buffer[:n]) // its command may have ended
			}
			if err != nil {
				_ = input.CloseWithError(err)
			}
		}
		if err != nil {
			return
		}
	}
}

// longestLine is where a line is broken, so that output with no line ends is not held back for ever.
const longestLine = 1 << 20

// labelled writes whole lines, each after a label, to a place that others share.
type labelled struct {
	to      io.Writer
	lock    *sync.Mutex
	label   string
	pending []byte
}

func (l *labelled) Write(data []byte) (int, error) {
	if l.pending = append(l.pending, data...); len(l.pending) >= longestLine && !bytes.ContainsRune(data, '\n') {
		l.pending = append(l.pending, '\n')
	}
	var text []byte
	whole := bytes.LastIndexByte(l.pending, '\n') + 1
	for line := range bytes.Lines(l.pending[:whole]) {
		text = append(append(text, l.label...), line...)
	}
	l.pending = slices.Delete(l.pending, 0, whole)
	l.lock.Lock()
	defer l.lock.Unlock()
	_, err := l.to.Write(text)
	return len(data), err
}

func (l *labelled) finish() (err error) {
	if len(l.pending) > 0 {
		_, err = l.Write([]byte{'\n'})
	}
	return err
}
