package ops

import (
	"cmp"
	"net/http"
	"slices"
	"sync"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/internal/loop"
)

// The defaults of Options.MaxLiveJobs and Options.MaxLiveProcesses.
const (
	DefaultMaxLiveJobs      = 500_000
	DefaultMaxLiveProcesses = 2_000_000
)

// The text that a user's live jobs may have in all: this much for each job that they may have, and
// never less than the floor.
const (
	textPerJob = 1 << 10
	textFloor  = 64 << 20
)

// quota keeps one user from filling the server's memory, with many jobs or with large ones.
type quota struct {
	maxJobs, maxProcesses int

	mu       sync.Mutex        // dry runs read what the loop writes
	weights  map[string]weight // of each user's live jobs and expected requests, as of the last commit
	granted  map[string]weight // to commands since
	grants   []grant           // those, in order
	expected map[nodepool.PartID][]nodepool.Request
}

type grant struct {
	turn nodepool.Time
	user string
	weight
}

// weight is what some requests may cost in memory.
type weight struct {
	jobs, processes int
	text            int64
}

// weightOf counts the processes that could run at once. A number out of range is the scheduler's to refuse.
func weightOf(r nodepool.Request) weight {
	processes := min(max(r.Processes, 1), nodepool.MaxProcesses)
	if r.IsArray() {
		tasks := r.Batch.Array.Len()
		processes = min(processes*min(tasks, cmp.Or(max(0, r.MaxRunning), tasks)), nodepool.MaxProcesses)
	} else if r.MaxRunning > 0 {
		processes = min(processes, r.MaxRunning)
	}
	return weight{1, processes, r.TextSize()}
}

func (w weight) plus(other weight, sign int) weight {
	return weight{w.jobs + sign*other.jobs, w.processes + sign*other.processes, w.text + int64(sign)*other.text}
}

// check refuses growth that would take a user past a limit.
func (q *quota) check(user string, more weight) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	has := q.weights[user].plus(q.granted[user], 1)
	switch textLimit := max(int64(q.maxJobs)*textPerJob, textFloor); {
	case more.jobs > 0 && has.jobs+more.jobs > q.maxJobs:
		return Refuse(http.StatusTooManyRequests,
			"%s has %d live jobs and may have %d, so %d more cannot be taken: let some end, cancel some, or ask an admin to raise --max-live-jobs",
			user, has.jobs, q.maxJobs, more.jobs)
	case more.processes > 0 && has.processes+more.processes > q.maxProcesses:
		return Refuse(http.StatusTooManyRequests,
			"%s's live jobs ask for %d processes at once and may ask for %d, so %d more cannot be taken: set max_running, let some end, or ask an admin to raise --max-live-processes",
			user, has.processes, q.maxProcesses, more.processes)
	case more.text > 0 && has.text+more.text > textLimit:
		return Refuse(http.StatusTooManyRequests,
			"the commands, environments and constraints of %s's live jobs would pass %s in all: let some end, make them smaller, or ask an admin to raise --max-live-jobs",
			user, quantity.Size(textLimit))
	}
	return nil
}

// grant counts what a command has added, so that others see it before it has been committed.
func (q *quota) grant(tx *loop.Tx, user string, more weight) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.granted[user], q.grants = q.granted[user].plus(more, 1), append(q.grants, grant{tx.Now(), user, more})
}

func (q *quota) observe(commit *loop.Commit) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if commit.Loaded || q.weights == nil {
		q.weights, q.granted, q.grants, q.expected = map[string]weight{}, map[string]weight{}, nil, map[nodepool.PartID][]nodepool.Request{}
		for job := range commit.Cluster.Jobs(0) {
			q.countJob(job, +1)
		}
	} else {
		q.follow(commit)
	}
	for part, requests := range commit.Cluster.Expected {
		if q.expected[part] == nil {
			q.expected[part] = requests
			q.count(+1, requests...)
		}
	}
}

func (q *quota) follow(commit *loop.Commit) {
	clear(q.granted)
	q.grants = slices.DeleteFunc(q.grants, func(g grant) bool { return g.turn <= commit.Cluster.Now() })
	for _, g := range q.grants {
		q.granted[g.user] = q.granted[g.user].plus(g.weight, 1)
	}
	for _, part := range commit.Changes.Arrived {
		q.count(-1, q.expected[part]...)
		delete(q.expected, part)
	}
	for _, change := range commit.Changes.Jobs {
		if before, after := change.Before, change.After; before == nil || before.Request != after.Request || after.State.Ended() {
			q.countJob(before, -1)
			q.countJob(after, +1)
		}
	}
}

func (q *quota) countJob(job *nodepool.Job, sign int) {
	if job != nil && !job.State.Ended() {
		q.count(sign, job.Request)
	}
}

func (q *quota) count(sign int, requests ...nodepool.Request) {
	for _, r := range requests {
		if sum := q.weights[r.User].plus(weightOf(r), sign); sum.jobs == 0 {
			delete(q.weights, r.User)
		} else {
			q.weights[r.User] = sum
		}
	}
}
