package agents

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store"
)

// How much output the database keeps: a job's, or a task's, is divided among its processes, within these bounds.
const (
	jobOutput          = 64 << 20
	mostProcessOutput  = 8 << 20
	leastProcessOutput = 64 << 10
)

// outputLimits keeps mostly the end, which says how a process failed.
func outputLimits(job *nodepool.Job) (head, tail int64) {
	kept := min(max(jobOutput/int64(job.Processes), leastProcessOutput), mostProcessOutput)
	return kept / 8, kept - kept/8
}

// storeOutput puts output in the database as far as that has room, and otherwise notes which file has it.
// It returns the processes whose files are needed.
func (h *Hub) storeOutput(ctx context.Context, lease *store.Lease, machine string, entries []news) (keep []client.ProcessID, err error) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(n news) bool { return len(n.Output) == 0 && !n.Skipped })
	if len(entries) == 0 {
		return nil, nil
	}
	outputs := make([]store.NewOutput, len(entries))
	for i, n := range entries {
		chunk := store.Chunk{Serial: n.ID.Serial, Task: n.task(), Index: n.index, Stream: int16(n.Stream), Offset: n.Offset, Data: n.Output}
		outputs[i] = store.NewOutput{Job: n.job.ID, User: n.job.User, Chunk: chunk}
		outputs[i].Head, outputs[i].Tail = outputLimits(n.job)
	}
	if err := h.writers.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer h.wakeFollowers(outputs)
	defer h.writers.Release(1)
	overBudget, failure := lease.AppendOutput(ctx, outputs, h.OutputBudget)

	var files []store.OutputFile
	for i, o := range outputs {
		n, size := entries[i], o.Offset+int64(len(o.Data))
		if failure != nil || overBudget[i] || n.Skipped || size > o.Head+o.Tail {
			keep = append(keep, n.ID)
			files = append(files, store.OutputFile{
				Job: o.Job, Serial: o.Serial, Task: o.Task, Index: o.Index, Stream: o.Stream, Size: size, Machine: machine, Path: n.File, Granted: nodepool.Time(n.ID.Granted),
			})
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	if err := lease.NoteOutputFiles(ctx, files); err != nil {
		return nil, err
	}
	for i, o := range outputs {
		if failure != nil {
			h.unstored("database", o, failure)
		} else if overBudget[i] {
			h.unstored("budget", o, fmt.Errorf("the user has all of their %s there: delete some, or raise --max-output", quantity.Size(h.OutputBudget)))
		}
	}
	return keep, nil
}

func (h *Hub) unstored(why string, o store.NewOutput, cause error) {
	h.outputLog.Warn().Err(cause).Str("user", o.User).Int64("job", int64(o.Job)).Msg("the database has no room for output, which stays on its machine")
	if h.Unstored != nil {
		h.Unstored(why, len(o.Data))
	}
}

func (h *Hub) wakeFollowers(outputs []store.NewOutput) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, output := range outputs {
		if f := h.followers[output.Job]; f != nil {
			f.fire()
		}
	}
}

// followers are those who wait for a job's output.
type followers struct {
	signal
	count   int
	ofTasks int // how many of them follow one task
}

// Follow returns a channel that closes when a job next has more output, or changes after it has ended. For the
// follower of one task, any change counts. The caller must call stop.
func (h *Hub) Follow(id nodepool.JobID, oneTask bool) (news <-chan struct{}, stop func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.followers[id]
	if f == nil {
		f = new(followers)
		h.followers[id] = f
	}
	if f.count++; oneTask {
		f.ofTasks++
	}
	return f.wait(), func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if oneTask {
			f.ofTasks--
		}
		if f.count--; f.count == 0 {
			delete(h.followers, id)
		}
	}
}
