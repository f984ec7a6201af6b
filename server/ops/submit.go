package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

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

// admit submits requests that the caller may make.
func (s *Service) admit(ctx context.Context, caller Caller, requests []nodepool.Request) ([]client.Job, error) {
	began, added := time.Now(), map[string]weight{}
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
	accept := s.acceptAtOnce
	if loop.Large(requests) {
		accept = s.acceptInParts
	}
	accepted, err := accept(ctx, submission{caller, requests, added})
	if err != nil {
		return nil, err
	}
	commit, err := s.loop.Await(ctx, accepted.Commit, func(now *loop.Snapshot) bool { return !now.Cluster.Arriving(accepted.first) })
	if err != nil {
		return nil, err
	}
	commit = s.decided(ctx, began, commit, accepted.first, requests)
	jobs, err := s.jobsAfter(ctx, commit, accepted.first, len(requests))
	if err != nil {
		return nil, err
	}
	if loop.Large(requests) {
		s.Answering().Take()
		defer s.Answering().Return()
	}
	views := viewJobs(commit.Cluster, caller, jobs)
	for i := range views {
		s.warn(&views[i])
	}
	return views, nil
}

// How long a submission may take in all, if its answer waits for a pass that takes several turns.
const patience, patiencePerProcess, mostPatience = 50 * time.Millisecond, time.Millisecond, 5 * time.Second

// decided returns a commit in which none of the jobs of some requests, from first on, is still being scheduled, if one comes soon.
func (s *Service) decided(ctx context.Context, began time.Time, commit *loop.Commit, first nodepool.JobID, requests []nodepool.Request) *loop.Commit {
	if commit.Cluster.AtRest() {
		return commit
	}
	wait := patience
	for i := 0; i < len(requests) && wait < mostPatience; i++ {
		wait += time.Duration(weightOf(requests[i]).processes) * patiencePerProcess
	}
	ctx, cancel := context.WithDeadline(ctx, began.Add(min(wait, mostPatience)))
	defer cancel()
	end := first + nodepool.JobID(len(requests))
	// They have been committed, so a wait that fails only leaves the answer less complete.
	commit, _ = s.loop.Await(ctx, commit, func(now *loop.Snapshot) bool {
		for ; first < end && !now.Cluster.AtRest(); first++ {
			if job := now.Cluster.Job(first); job != nil && now.Cluster.Reason(job).Code == nodepool.BeingScheduled {
				return false
			}
		}
		return true
	})
	return commit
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
