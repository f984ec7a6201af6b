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
	shapes := make([]*model.Shape, len(requests))
	for i := range requests {
		shape, _, err := accept.Request(s.cfg, &requests[i])
		if shapes[i] = &shape; err == nil && requests[i].Batch != nil {
			err = cmp.Or(s.checkAfter(&requests[i], nil, requests[:i]), s.checkRetry(&requests[i], &shape))
		}
		if err != nil {
			err.Item = i
			return nil, err
		}
	}
	if err := s.checkNames(requests); err != nil {
		return nil, err
	}
	s.settle()
	ids := make([]model.JobID, len(requests))
	for i := range requests {
		s.counters.Job++
		job := &model.Job{ID: s.counters.Job, Request: requests[i], State: model.Deferred, SubmittedAt: s.now, QueuedAt: s.now, JoinedAt: s.now, Place: s.nextPlace()}
		job.Shape, ids[i] = shapes[i], job.ID
		s.news(s.shares.ClassOf(s.shares.Admit(job)).Pool)
		if s.jobs.Set(s.owner, int64(job.ID), job); job.Batch != nil {
			s.connect(job)
		}
		s.listService(job, true)
		s.join(job, nil)
	}
	return ids, nil
}

// connect ties a new job to those that it waits for, and to the one of which it is a retry.
func (s *State) connect(job *model.Job) {
	job.Batch = new(*job.Batch)
	job.Batch.After = slices.Clone(job.Batch.After)
	for i := range job.Batch.After {
		if d := &job.Batch.After[i]; d.Job < 0 {
			d.Job += job.ID
		}
	}
	if s.await(job, nil); job.Batch.RetryOf != 0 {
		s.succeed(job)
	}
}

func (s *State) liveJob(id model.JobID) (*model.Job, *model.Error) {
	switch job := s.Job(id); {
	case job == nil && (id < 1 || id > s.counters.Job):
		return nil, model.Refuse(model.NotFound, "", "there is no job %d", id)
	case job == nil || job.State.Ended():
		return nil, model.Refuse(model.Conflict, "", "job %d has ended", id)
	default:
		return job, nil
	}
}
