package tree

import (
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// checkRetry refuses a retry that would not do all that is left of the job, since that job's dependants will trust it.
func (s *State) checkRetry(r *model.Request, shape *model.Shape) *model.Error {
	switch old := s.Recalled(r.Batch.RetryOf); {
	case r.Batch.RetryOf == 0:
	case old == nil || !old.Finished():
		return model.Refuse(model.Conflict, "", "job %d has not finished, so it cannot be retried yet", r.Batch.RetryOf)
	case old.State == model.Succeeded:
		return model.Refuse(model.Conflict, "", "job %d has succeeded, so there is nothing to retry: submit it again instead", old.ID)
	case !r.Batch.Array.Equal(old.Again().Batch.Array):
		return model.Refuse(model.Invalid, "array", "cannot be changed in a retry, which runs the tasks that did not succeed: submit a new job for others")
	case old.KeepsDone() && (shape.Policy != old.Policy || shape.Processes != old.Processes || shape.Driver != nil || old.Exec == nil && r.Exec != nil):
		return model.Refuse(model.Invalid, "processes", "job %d has run in part, so its retry must keep its policy and processes, and gain no driver or command", old.ID)
	}
	return nil
}

// succeed has a new retry take the place of the job that it retries.
func (s *State) succeed(retry *model.Job) {
	if old := s.Recalled(retry.Batch.RetryOf); old.KeepsDone() {
		progress := retry.EditProgress()
		progress.Done, progress.Inherited = old.Done(), int32(old.Done().Len())
	}
	s.listRetry(retry, true)
	s.handOver(retry.Batch.RetryOf)
}

// listRetry enters a live job in State.retries, or takes it out, if it is a retry.
func (s *State) listRetry(job *model.Job, in bool) {
	if key := (cow.Key{A: int64(job.StatedBatch().RetryOf), B: int64(job.ID)}); key.A != 0 && in {
		s.retries.Put(s.owner, cow.Member(key, key.B))
	} else if key.A != 0 {
		s.retries.Delete(s.owner, key)
	}
}

// retryOf returns the first live retry of a job, or nil.
func (s *State) retryOf(old model.JobID) *model.Job {
	if e := s.retries.Find(cow.Key{A: int64(old)}, cow.Any); e != nil && e.Key.A == int64(old) {
		return s.Job(model.JobID(e.ID))
	}
	return nil
}

// handOver has whatever waits for a job wait for its live retry instead, if it has one. That goes also for jobs that
// come after the retry: a restart could not tell those from the ones that a pass had yet to reach.
func (s *State) handOver(old model.JobID) {
	if retry := s.retryOf(old); retry != nil {
		s.notify(&s.agenda.ended, retry, old)
	}
}

func (s *State) repoint(job *model.Job, condition int32, retry *model.Job) {
	s.dependants.Delete(s.owner, dependant(job, condition).Key)
	job.Batch = new(*job.Batch)
	job.Batch.After = slices.Clone(job.Batch.After)
	job.Batch.After[condition].Job = retry.ID
	s.dependants.Put(s.owner, dependant(job, condition))
	s.note(job.ID, model.EventChanged, retry.ID, fmt.Sprintf("it now waits for job %d, the retry of job %d", retry.ID, retry.Batch.RetryOf))
	if job.After()[condition].On == model.OnEach {
		s.unblock(job, condition, retry.Batch.Array.Subset(retry.Done().Ranges()))
	}
}
