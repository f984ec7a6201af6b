package agents

import (
	"cmp"
	"context"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/internal/loop"
)

// news is an entry of a report, with the process that it is about.
type news struct {
	client.ProcessReport
	job             *nodepool.Job
	position, index int32
	late            bool // the process was given up when its machine went down
}

// task returns the index of the process's task, or nil if its job is no array.
func (n *news) task() *int32 {
	if !n.job.IsArray() {
		return nil
	}
	return new(n.job.Batch.Array.Index(n.position))
}

// Report stores output, and then commits exits. Of processes that the machine never had, or that have
// been reported already, it takes nothing.
func (h *Hub) Report(ctx context.Context, name string, report client.Report) (receipt client.Receipt, err error) {
	snapshot, err := h.Loop.Snapshot()
	if err != nil {
		return receipt, err
	}
	var missing []nodepool.JobID
	for _, entry := range report.Processes {
		if id := nodepool.JobID(entry.ID.Job); snapshot.Cluster.Job(id) == nil {
			missing = append(missing, id)
		}
	}
	finished := make(map[nodepool.JobID]*nodepool.Job)
	if len(missing) > 0 {
		h.late.Lock()
		defer h.late.Unlock()
		jobs, err := h.Store.FinishedJobsByID(ctx, missing)
		if err != nil {
			return receipt, err
		}
		for _, job := range jobs {
			finished[job.ID] = job
		}
	}

	var known, changes []news
	for _, entry := range report.Processes {
		id := nodepool.JobID(entry.ID.Job)
		n, ok := identify(cmp.Or(snapshot.Cluster.Job(id), finished[id]), name, entry)
		if !ok {
			if entry.File != "" {
				receipt.Keep = append(receipt.Keep, entry.ID)
			}
			continue
		}
		if known = append(known, n); entry.Exit != nil || entry.Initialized || entry.Unhealthy != "" {
			changes = append(changes, n)
		}
	}
	keep, err := h.storeOutput(ctx, snapshot.Lease, name, known)
	if receipt.Keep = append(receipt.Keep, keep...); err != nil || len(changes) == 0 && report.Health == nil {
		return receipt, err
	}
	h.trimOutput(ctx, snapshot.Lease, changes)
	return receipt, h.commit(ctx, name, report.Health, changes, finished)
}

func identify(job *nodepool.Job, machine string, entry client.ProcessReport) (news, bool) {
	if job == nil || job.Exec == nil {
		return news{}, false
	}
	if lost := job.FindLost(entry.ID.Serial); lost != nil {
		return news{entry, job, lost.Task, lost.Index, true}, lost.Machine == machine && int64(lost.StartedAt) == entry.ID.Granted
	}
	p := job.Process(entry.ID.Serial)
	if p == nil {
		return news{}, false
	}
	return news{entry, job, p.Task, p.Index, false}, p.Machine == machine && p.Phase != nodepool.Promised && p.StartedAt == nodepool.Time(entry.ID.Granted)
}

func (h *Hub) commit(ctx context.Context, machine string, health *nodepool.Health, changes []news, finished map[nodepool.JobID]*nodepool.Job) error {
	var again bool
	_, err := h.Loop.Do(ctx, loop.Command{Urgent: true, Weight: len(changes), Apply: func(tx *loop.Tx) error {
		if again = false; health != nil {
			h.setHealth(tx, machine, *health)
		}
		for _, n := range changes {
			if job := finished[n.job.ID]; job != nil {
				tx.Reopen(job)
			} else if tx.Job(n.job.ID) == nil {
				again = true // it has just finished, perhaps by losing this very process
				continue
			}
			if n.Initialized {
				_ = tx.Initialized(n.job.ID, n.ID.Serial) // refused only if it no longer matters
			}
			if n.Unhealthy != "" {
				tx.Unhealthy(n.job.ID, n.ID.Serial, n.Unhealthy)
			}
			if n.Exit != nil {
				exit := exitOf(n.Exit)
				if !n.late {
					exit.RunsElsewhere = h.noteExit(tx, n.job.Work(), machine, nodepool.Time(n.ID.Granted), exit)
				}
				tx.Exited(n.job.ID, n.ID.Serial, exit)
			}
		}
		return nil
	}})
	if err == nil && again {
		return loop.ErrUnavailable
	}
	return err
}

func exitOf(e *client.Exit) nodepool.Exit {
	const microsecond = quantity.Duration(time.Microsecond)
	return nodepool.Exit{Kind: e.Kind, Code: e.Code, Cause: e.Cause, Used: nodepool.Used{
		PeakMemory: e.PeakMemory, CPUTime: quantity.Duration(e.CPUTime) * microsecond, Longest: quantity.Duration(e.RunTime) * microsecond,
	}}
}

func (h *Hub) setHealth(tx *loop.Tx, name string, health nodepool.Health) {
	machine, found := tx.Machine(name)
	if !found || machine.Agent == nil || tx.SetHealth(name, health) != nil {
		return // it has been removed, and the agent is about to hear so
	}
	if was := machine.Health().Fault; health.Fault != "" && health.Fault != was {
		h.Log.Warn().Str("machine", name).Str("fault", health.Fault).Msg("machine is drained by its agent")
	} else if health.Fault == "" && was != "" {
		h.Log.Info().Str("machine", name).Msg("machine is well again")
	}
}
