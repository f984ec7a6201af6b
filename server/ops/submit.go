package ops

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
)

// Submit submits a job, and returns it already decided.
func (s *Service) Submit(ctx context.Context, caller Caller, request client.Request) (client.Job, error) {
	jobs, err := s.submit(ctx, caller, []client.Request{request})
	if err != nil {
		return client.Job{}, err
	}
	return jobs[0], nil
}

// SubmitBatch submits all of the jobs or none, and returns them in order.
func (s *Service) SubmitBatch(ctx context.Context, caller Caller, requests []client.Request) ([]client.Job, error) {
	jobs, err := s.submit(ctx, caller, requests)
	return jobs, inBatch("jobs", err)
}

func (s *Service) submit(ctx context.Context, caller Caller, stated []client.Request) ([]client.Job, error) {
	if err := cmp.Or(require(caller, auth.Submit, "submit jobs"), checkBatch("jobs", len(stated))); err != nil {
		return nil, err
	}
	if len(stated) == 0 {
		return nil, Invalid("jobs", "give at least one request")
	}
	requests := make([]nodepool.Request, len(stated))
	batch := entriesOf(stated)
	for i := range stated {
		batch.own = i
		request, refusal := requestOf(caller, &stated[i], batch)
		if refusal != nil {
			refusal.Item = i
			return nil, refusal
		}
		requests[i] = request
	}
	return s.admit(ctx, caller, requests)
}

// Retry submits what did not succeed of a finished job as a new one, after a merge patch.
func (s *Service) Retry(ctx context.Context, caller Caller, id int64, patch []byte) (client.Job, error) {
	request, old, err := s.retryOf(ctx, caller, id, patch)
	if err != nil {
		return client.Job{}, err
	} else if err := s.refuseSuperseded(ctx, old); err != nil {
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

// refuseSuperseded refuses to retry a job whose dependants have passed to a retry that has failed too.
// They would not come back, so the work would be done and leave them stuck.
func (s *Service) refuseSuperseded(ctx context.Context, old *nodepool.Job) error {
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return err
	}
	cluster := snapshot.Cluster
	dependants := map[nodepool.JobID]nodepool.JobID{} // one for each job that is waited for
	for job := range cluster.Jobs(old.ID) {
		if len(job.After()) > 0 && job.Cohort != 0 && cluster.Reason(job).Code == nodepool.DependencyFailed {
			for _, d := range job.After() {
				dependants[d.Job] = cmp.Or(dependants[d.Job], job.ID)
			}
		}
	}
	if dependants[old.ID] != 0 {
		return nil
	}
	later := slices.DeleteFunc(slices.Sorted(maps.Keys(dependants)), func(id nodepool.JobID) bool { return id < old.ID })
	if len(later) == 0 {
		return nil
	}
	awaited, err := s.store.FinishedJobsByID(ctx, later)
	if err != nil {
		return err
	}
	for _, last := range awaited {
		first := last
		for first != nil && first.StatedBatch().RetryOf > old.ID {
			first, _ = s.findJob(ctx, cluster, first.StatedBatch().RetryOf) // with no record of it, the retry may go ahead
		}
		if first != nil && first.StatedBatch().RetryOf == old.ID && last.State != nodepool.Succeeded {
			return Refuse(http.StatusConflict, "job %d has been retried as job %d, for which job %d now waits: retry job %[2]d instead", old.ID, last.ID, dependants[last.ID])
		}
	}
	return nil
}

// admit submits requests that the caller may make.
func (s *Service) admit(ctx context.Context, caller Caller, requests []nodepool.Request) ([]client.Job, error) {
	added := map[string]weight{}
	for _, request := range requests {
		added[request.User] = added[request.User].plus(weightOf(request), 1)
	}
	caller, err := s.WithGroups(ctx, caller, slices.Collect(maps.Keys(added))...)
	if err != nil {
		return nil, err
	}
	for _, request := range requests {
		request.Groups, _ = caller.GroupsOf(request.User)
	}
	known, err := s.recollect(ctx, requests...)
	if err != nil {
		return nil, err
	}

	// A batch's ids are consecutive, so the first is all that a repeat needs.
	first, result, err := decide(ctx, s, loop.Command{Weight: len(requests)}, func(tx *loop.Tx) (nodepool.JobID, error) {
		for user, more := range added {
			if err := s.quota.check(user, more); err != nil {
				return 0, err
			}
		}
		if err := cmp.Or(requireGroups(tx, caller), known.recall(tx, requests...)); err != nil {
			return 0, err
		}
		ids, err := tx.Submit(requests)
		if err != nil {
			return 0, err
		}
		for user, more := range added {
			s.quota.grant(user, more)
		}
		return ids[0], nil
	})
	if err != nil {
		return nil, err
	}
	jobs, err := s.jobsAfter(ctx, result.Commit, first, len(requests))
	if err != nil {
		return nil, err
	}
	return viewJobs(result.Cluster, caller, jobs), nil
}

// jobsAfter returns count jobs from first on, as a commit left them.
func (s *Service) jobsAfter(ctx context.Context, commit *loop.Commit, first nodepool.JobID, count int) ([]*nodepool.Job, error) {
	jobs := make([]*nodepool.Job, count)
	var gone []nodepool.JobID
	for i := range jobs {
		id := first + nodepool.JobID(i)
		if jobs[i] = commit.Job(id); jobs[i] == nil {
			gone = append(gone, id)
		}
	}
	if len(gone) == 0 {
		return jobs, nil
	}
	finished, err := s.store.FinishedJobsByID(ctx, gone)
	if err != nil {
		return nil, err
	}
	if len(finished) < len(gone) {
		return nil, noJob(commit.Cluster, gone[0])
	}
	for _, job := range finished {
		jobs[job.ID-first] = job
	}
	return jobs, nil
}
