package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/accept"
	"github.com/berth/berth/nodepool/model"
)

// Submit accepts all the requests, in order, or none. Each must name its user. A dependency on a job of -1 is on the
// request before it, and so on. Finished jobs that they name must have been given to Recall.
func (s *State) Submit(requests []model.Request) ([]model.JobID, error) {
	accepted, err := s.accept(requests)
	if err != nil {
		return nil, err
	}
	s.settle()
	ids := make([]model.JobID, len(accepted))
	for i, request := range accepted {
		s.counters.Job++
		ids[i] = s.counters.Job
		s.admit(ids[i], request, s.now)
	}
	return ids, nil
}

// accept checks some requests, and returns them with their defaults filled in.
func (s *State) accept(requests []model.Request) ([]model.Request, *model.Error) {
	accepted := slices.Clone(requests)
	for i := range requests {
		shape, _, err := accept.Request(s.cfg, &requests[i])
		if accepted[i].Shape = &shape; err == nil && requests[i].Batch != nil {
			err = cmp.Or(s.checkAfter(&requests[i], nil, requests[:i]), s.checkRetry(&requests[i], &shape))
		}
		if err != nil {
			err.Item = i
			return nil, err
		}
	}
	return accepted, s.checkNames(requests)
}

// admit makes a job of a request that has been accepted.
func (s *State) admit(id model.JobID, request model.Request, submitted model.Time) {
	job := &model.Job{ID: id, Request: request, State: model.Deferred, SubmittedAt: submitted, QueuedAt: s.now, JoinedAt: s.now, Place: s.nextPlace()}
	s.news(s.shares.ClassOf(s.shares.Admit(job)).Pool)
	if s.jobs.Set(s.owner, int64(id), job); job.Batch != nil {
		s.connect(job)
	}
	s.listService(job, true)
	s.join(job, nil)
}

// namedBy returns the job that a dependency of a batch's entry is on, given that entry's id.
func namedBy(d model.Dependency, own model.JobID) model.JobID {
	if d.Job < 0 {
		return own + d.Job
	}
	return d.Job
}

// connect ties a new job to those that it waits for, and to the one of which it is a retry.
func (s *State) connect(job *model.Job) {
	job.Batch = new(*job.Batch)
	job.Batch.After = slices.Clone(job.Batch.After)
	for i, d := range job.Batch.After {
		job.Batch.After[i].Job = namedBy(d, job.ID)
	}
	if s.await(job, nil); job.Batch.RetryOf != 0 {
		s.succeed(job)
	}
}

func (s *State) liveJob(id model.JobID) (*model.Job, *model.Error) {
	switch job := s.Job(id); {
	case job == nil && !s.WasGiven(id):
		return nil, model.Refuse(model.NotFound, "", "there is no job %d", id)
	case job == nil || job.State.Ended():
		return nil, model.Refuse(model.Conflict, "", "job %d has ended", id)
	default:
		return job, nil
	}
}
