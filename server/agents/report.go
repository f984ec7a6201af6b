package agents

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/loop"
	"github.com/berth/berth/store"
)

// How much output is kept: a job's is divided among its processes, within these bounds.
const (
	jobOutput          = 64 << 20
	mostProcessOutput  = 8 << 20
	leastProcessOutput = 64 << 10
)

// outputLimits keeps mostly the end, which says how a process failed.
func outputLimits(job *nodepool.Job) (head, tail int64) {
	kept := min(max(jobOutput/int64(job.Shape.Processes), leastProcessOutput), mostProcessOutput)
	return kept / 8, kept - kept/8
}

// Report stores output, and then commits exits. It ignores processes that are not, or no longer, the machine's.
func (h *Hub) Report(ctx context.Context, name string, report client.Report) error {
	snapshot, err := h.loop.Snapshot()
	if err != nil {
		return err
	}
	var outputs []store.NewOutput
	var changes []client.ProcessReport
	for _, entry := range report.Processes {
		job, p := findProcess(snapshot.Cluster, name, entry.ID)
		if p == nil {
			continue
		}
		if len(entry.Output) > 0 {
			output := store.NewOutput{Job: job.ID, Chunk: store.Chunk{Serial: p.Serial, Index: p.Index, Offset: entry.Offset, Data: entry.Output}}
			output.Head, output.Tail = outputLimits(job)
			outputs = append(outputs, output)
		}
		if entry.Exit != nil || entry.Initialized && !p.Initialized {
			changes = append(changes, entry)
		}
	}
	if err := h.storeOutput(ctx, snapshot.Lease, outputs); err != nil || len(changes) == 0 {
		return err
	}
	_, err = h.loop.Do(ctx, loop.Command{Urgent: true, Weight: len(changes), Apply: func(tx *loop.Tx) error {
		for _, entry := range changes {
			job := nodepool.JobID(entry.ID.Job)
			if entry.Initialized {
				_ = tx.Initialized(job, entry.ID.Serial) // refused only if it no longer matters
			}
			if entry.Exit != nil {
				tx.Exited(job, entry.ID.Serial, nodepool.Exit(*entry.Exit))
			}
		}
		return nil
	}})
	return err
}

func findProcess(cluster *nodepool.Cluster, machine string, id client.ProcessID) (*nodepool.Job, *nodepool.Process) {
	job := cluster.Job(nodepool.JobID(id.Job))
	if job == nil || job.Exec == nil {
		return nil, nil
	}
	i, found := slices.BinarySearchFunc(job.Processes, id.Serial, func(p *nodepool.Process, serial int32) int { return cmp.Compare(p.Serial, serial) })
	if !found || job.Processes[i].Machine != machine || job.Processes[i].Phase == nodepool.Promised || idOf(job.Processes[i]) != id {
		return nil, nil
	}
	return job, job.Processes[i]
}

func (h *Hub) storeOutput(ctx context.Context, lease *store.Lease, outputs []store.NewOutput) error {
	if len(outputs) == 0 {
		return nil
	}
	if err := h.writers.Acquire(ctx, 1); err != nil {
		return err
	}
	err := lease.AppendOutput(ctx, outputs)
	h.writers.Release(1)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, output := range outputs {
		if f := h.followers[output.Job]; f != nil {
			f.fire()
		}
	}
	return err
}

// followers are those who wait for a job's output.
type followers struct {
	signal
	count int
}

// Follow returns a channel that closes when a job next has more output, or changes after it has ended.
// The caller must call stop.
func (h *Hub) Follow(id nodepool.JobID) (news <-chan struct{}, stop func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.followers[id]
	if f == nil {
		f = new(followers)
		h.followers[id] = f
	}
	f.count++
	return f.wait(), func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if f.count--; f.count == 0 {
			delete(h.followers, id)
		}
	}
}
