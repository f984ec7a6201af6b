package ops

import (
	"context"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
)

// recollection is the finished jobs that some requests name, read off the loop. A nil one has no record.
type recollection map[nodepool.JobID]*nodepool.Job

// departed returns the jobs that some requests name and that have left a cluster.
func departed(cluster *nodepool.Cluster, requests []nodepool.Request) (ids []nodepool.JobID) {
	add := func(id nodepool.JobID) {
		if cluster.WasGiven(id) && cluster.Job(id) == nil {
			ids = append(ids, id)
		}
	}
	for i := range requests {
		if batch := requests[i].Batch; batch != nil {
			add(batch.RetryOf)
			for _, d := range batch.After {
				add(d.Job)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (s *Service) recollect(ctx context.Context, requests ...nodepool.Request) (recollection, error) {
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return nil, err
	}
	ids := departed(snapshot.Cluster, requests)
	if len(ids) == 0 {
		return nil, nil
	}
	known := make(recollection, len(ids))
	for _, id := range ids {
		known[id] = nil
	}
	jobs, err := s.store.FinishedJobsByID(ctx, ids)
	for _, job := range jobs {
		known[job.ID] = job
	}
	return known, err
}

// recall lets a command name the finished jobs of some requests. It reads those that have finished
// since, and those whose outcome a late exit may have corrected.
func (known recollection) recall(tx *loop.Tx, requests ...nodepool.Request) error {
	var missing []nodepool.JobID
	for _, id := range departed(tx.Cluster, requests) {
		switch job, asked := known[id]; {
		case !asked, job != nil && job.Outcome.End == nodepool.EndMachineLost:
			missing = append(missing, id)
		case job != nil:
			tx.Recall(job)
		}
	}
	if missing == nil {
		return nil
	}
	return tx.Fetch(missing)
}
