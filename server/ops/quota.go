package ops

import (
	"net/http"
	"sync"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/loop"
)

// DefaultMaxLiveJobs is the default of Options.MaxLiveJobs.
const DefaultMaxLiveJobs = 500_000

// The text that a user's live jobs may have in all: this much for each job that they may have, and
// never less than the floor.
const (
	textPerJob = 1 << 10
	textFloor  = 64 << 20
)

// quota keeps one user from filling the server's memory, with many jobs or with large ones.
type quota struct {
	maxJobs int

	mu   sync.Mutex       // dry runs read what the loop writes
	text map[string]int64 // of each user's live jobs, as of the last commit
}

// growth is what a command adds for one user.
type growth struct {
	jobs int
	text int64
}

func (q *quota) check(cluster *nodepool.Cluster, user string, more growth) error {
	if live := cluster.LiveJobs(user); more.jobs > 0 && live+more.jobs > q.maxJobs {
		return Refuse(http.StatusTooManyRequests,
			"%s has %d live jobs and may have %d, so %d more cannot be taken: let some end, cancel some, or ask an admin to raise --max-live-jobs",
			user, live, q.maxJobs, more.jobs)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if limit := max(int64(q.maxJobs)*textPerJob, textFloor); more.text > 0 && q.text[user]+more.text > limit {
		return Refuse(http.StatusTooManyRequests,
			"the commands, environments and constraints of %s's live jobs would pass %s in all: let some end, make them smaller, or ask an admin to raise --max-live-jobs",
			user, quantity.Size(limit))
	}
	return nil
}

func (q *quota) observe(commit *loop.Commit) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if commit.Loaded || q.text == nil {
		q.text = map[string]int64{}
		for job := range commit.Cluster.Jobs(0) {
			q.count(job, +1)
		}
		return
	}
	for _, change := range commit.Changes.Jobs {
		q.count(change.Before, -1)
		q.count(change.After, +1)
	}
}

func (q *quota) count(job *nodepool.Job, sign int64) {
	if job == nil || job.State.Ended() {
		return
	}
	if size := job.TextSize(); size > 0 {
		if q.text[job.User] += sign * size; q.text[job.User] == 0 {
			delete(q.text, job.User)
		}
	}
}
