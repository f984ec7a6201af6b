package tree

import (
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// mostFollowers is how many arrays may wait for one task by task, since each of its tasks tells them all.
const mostFollowers = 256

// checkAfter refuses dependencies that could never be told of. was is the job before a patch, or nil; earlier has the
// requests before this one in its batch, to which a negative job refers.
func (s *State) checkAfter(r *model.Request, was *model.Job, earlier []model.Request) *model.Error {
	known, followed := standings(was), map[model.JobID]bool{}
	var own []model.JobID // by which others may wait for it
	if old := r.StatedBatch().RetryOf; old != 0 {
		own = append(own, old)
	}
	if was != nil {
		own = append(own, was.ID)
	}
	for i, d := range r.After() {
		refuse := func(format string, args ...any) *model.Error {
			return model.Refuse(model.Invalid, fmt.Sprintf("after[%d]", i), format, args...)
		}
		other := s.Recalled(d.Job)
		if d.Job < -model.JobID(len(earlier)) {
			return refuse("names no earlier entry of its batch: a job can wait only for one that was submitted before it")
		} else if d.Job < 0 {
			other = &model.Job{Request: earlier[len(earlier)+int(d.Job)]}
		}
		switch _, had := known[d]; {
		case had && (d.On != model.OnEach || r.Batch.Array.Equal(was.Batch.Array)):
		case other == nil && d.Job > 0 && !s.WasGiven(d.Job):
			return refuse("there is no job %d: a job can wait only for one that was submitted before it", d.Job)
		case other == nil && d.On != model.OnEnd:
			return refuse("there is no record of how job %d ended, since it is past the retention time: leave this out", d.Job)
		case other == nil:
		case d.On == model.OnReady && !other.IsService():
			return refuse("ready is for a service, and the job that it names is not one: use start")
		case d.On == model.OnSuccess && other.IsService():
			return refuse("the job that it names is a service, which never succeeds: wait for it to be ready")
		case d.On == model.OnEach && !other.IsArray():
			return refuse("each is for two arrays, and the job that it names is not one: use success")
		case d.On == model.OnEach && lacksTasks(other, r):
			return refuse("each pairs tasks by index, and this array has indices that the other, %s, lacks", prose.Clip(other.Batch.Array.String(), 80))
		case d.On == model.OnEach && len(s.dependantsOf(cow.Key{A: int64(d.Job)}, onEach, mostFollowers)) == mostFollowers:
			return refuse("%d arrays wait for job %d task by task, which is the most: use success", mostFollowers, d.Job)
		case len(own) > 0 && s.leadsTo(d.Job, own, followed):
			return refuse("job %d is this job or waits for it, so neither could ever start", d.Job)
		}
	}
	return nil
}

// lacksTasks reports whether an array has too few indices for a request to follow it task by task. A retry never has,
// since it leaves out only those that have succeeded.
func lacksTasks(array *model.Job, follower *model.Request) bool {
	return array.Batch.RetryOf == 0 && !array.Batch.Array.Covers(follower.Batch.Array)
}

// leadsTo reports whether a job is one of some others, or waits for one however indirectly.
func (s *State) leadsTo(from model.JobID, to []model.JobID, followed map[model.JobID]bool) bool {
	for next := []model.JobID{from}; len(next) > 0; next = next[1:] {
		if slices.Contains(to, next[0]) {
			return true
		} else if retry := s.retryOf(next[0]); retry != nil {
			next = append(next, retry.ID)
		} else if job := s.jobs.Get(int64(next[0])); job != nil && !followed[job.ID] && !job.State.Ended() {
			followed[job.ID] = true
			for _, d := range job.Unmet {
				next = append(next, d.Job)
			}
		}
	}
	return false
}
