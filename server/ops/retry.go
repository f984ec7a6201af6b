package ops

import (
	"bytes"
	"cmp"
	"context"
	"net/http"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/auth"
)

// Retry submits what did not succeed of a finished job as a new one, after a merge patch.
func (s *Service) Retry(ctx context.Context, caller Caller, id int64, patch []byte) (client.Job, error) {
	request, old, err := s.retryOf(ctx, caller, id, patch)
	if err != nil {
		return client.Job{}, err
	}
	later, err := s.supersededBy(ctx, old)
	if later != 0 {
		request, _, err = s.retryOf(ctx, caller, int64(later), patch)
	}
	if err != nil {
		return client.Job{}, err
	}
	jobs, err := s.admit(ctx, caller, []nodepool.Request{request})
	if err != nil {
		return client.Job{}, err
	}
	return jobs[0], nil
}

func (s *Service) retryOf(ctx context.Context, caller Caller, id int64, patch []byte) (request nodepool.Request, old *nodepool.Job, err error) {
	snapshot, err := s.Snapshot(caller)
	if err = cmp.Or(require(caller, auth.Submit, "submit jobs"), err); err != nil {
		return request, nil, err
	}
	if old, err = s.findJob(ctx, snapshot.Cluster, nodepool.JobID(id)); err != nil {
		return request, nil, err
	} else if err := requireOwner(caller, old); err != nil {
		return request, nil, err
	} else if !old.Finished() {
		return request, nil, Refuse(http.StatusConflict, "job %d has not finished, so it cannot be retried yet: wait for it, or requeue what is running", id)
	} else if old.State == nodepool.Succeeded {
		return request, nil, Refuse(http.StatusConflict, "job %d has succeeded, so there is nothing to retry: submit it again instead", id)
	}
	if caller, err = s.WithGroups(ctx, caller, old.User); err != nil {
		return request, nil, err
	}
	request = old.Again()
	if request.Groups, _ = caller.GroupsOf(old.User); len(bytes.TrimSpace(patch)) > 0 {
		request, err = patched(caller, request, patch)
	}
	return request, old, err
}

// supersededBy returns the failed retry to which a job's dependants have passed, or 0. That is the one to retry, or the
// work would be done and leave them stuck.
func (s *Service) supersededBy(ctx context.Context, old *nodepool.Job) (nodepool.JobID, error) {
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return 0, err
	}
	cluster := snapshot.Cluster
	var later []nodepool.JobID
	for id := range cluster.Awaited(old.ID) {
		if id == old.ID {
			return 0, nil
		} else if cluster.Job(id) == nil {
			later = append(later, id)
		}
	}
	awaited, err := s.store.FinishedJobsByID(ctx, later)
	if err != nil {
		return 0, err
	}
	for _, last := range awaited {
		first := last
		for first != nil && first.StatedBatch().RetryOf > old.ID {
			first, _ = s.findJob(ctx, cluster, first.StatedBatch().RetryOf) // with no record of it, the retry may go ahead
		}
		if first != nil && first.StatedBatch().RetryOf == old.ID && last.State != nodepool.Succeeded {
			return last.ID, nil
		}
	}
	return 0, nil
}
