package ops

import (
	"cmp"
	"context"
	"fmt"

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
	added := map[string]weight{}
	for i := range stated {
		request, refusal := requestOf(caller, &stated[i])
		if refusal != nil {
			refusal.Item = i
			return nil, refusal
		}
		requests[i] = request
		added[request.User] = added[request.User].plus(weightOf(request), 1)
	}

	// A batch's ids are consecutive, so the first is all that a repeat needs.
	first, result, err := decide(ctx, s, loop.Command{Weight: len(requests)}, func(tx *loop.Tx) (nodepool.JobID, error) {
		for user, more := range added {
			if err := s.quota.check(user, more); err != nil {
				return 0, err
			}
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

// requestOf converts a caller's request. The scheduler checks all else.
func requestOf(caller Caller, r *client.Request) (nodepool.Request, *nodepool.Error) {
	shape := &nodepool.Shape{
		User: cmp.Or(r.User, caller.Name), Class: r.Class, Policy: r.Policy, Processes: r.Processes, Resources: r.Resources,
		Constraints: r.Constraints, Machines: r.Machines, DistinctHosts: r.DistinctHosts, TimeLimit: r.TimeLimit, Ports: r.Ports,
		MaxRunning: r.MaxRunning,
	}
	if r.Paused {
		shape.Paused = nodepool.PausedByOwner
	}
	request := nodepool.Request{Name: r.Name, Shape: shape}
	if !caller.ActsFor(shape.User) {
		message := fmt.Sprintf("only an admin may submit for someone else: leave it out to submit as %s", caller.Name)
		return request, &nodepool.Error{Kind: nodepool.Forbidden, Field: "user", Message: message}
	}
	for _, volume := range r.Volumes {
		shape.Volumes = append(shape.Volumes, volume.Size)
	}
	var driverCommand []string
	if r.Driver != nil {
		shape.Driver, driverCommand = &nodepool.Driver{Resources: r.Driver.Resources}, r.Driver.Command
	}
	if len(r.Command)+len(r.Env)+len(r.Workdir)+len(driverCommand)+len(r.Umask) > 0 || r.Requeue || r.Attached {
		request.SetExec(&nodepool.Exec{
			Command: r.Command, DriverCommand: driverCommand, Env: r.Env, Workdir: r.Workdir, Umask: r.Umask, Attached: r.Attached, Requeue: r.Requeue,
		})
	}
	return request, nil
}
