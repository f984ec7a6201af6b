package ops

import (
	"context"
	"sync"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// runsRecalled is how many finished jobs a new leader reads for forecasts.
const runsRecalled = 20_000

// recentRuns has each user's latest runs in memory, since one forecast may ask for those of thousands.
type recentRuns struct {
	recalling sync.Mutex

	mu       sync.RWMutex
	byUser   map[string]nodepool.Runs
	recalled bool // it has those from before this leader's term
}

func (r *recentRuns) observe(commit *loop.Commit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if commit.Loaded || r.byUser == nil {
		r.byUser, r.recalled = map[string]nodepool.Runs{}, false
	}
	for _, change := range commit.Changes.Jobs {
		if job := change.After; job.Finished() {
			if run, ran := nodepool.RunOf(job); ran {
				r.byUser[job.User] = r.byUser[job.User].With(run)
			}
		}
	}
}

// recall reads the stored runs, the first time in a term that they are wanted.
func (r *recentRuns) recall(ctx context.Context, db *store.Store) error {
	r.recalling.Lock()
	defer r.recalling.Unlock()
	r.mu.RLock()
	done := r.recalled
	r.mu.RUnlock()
	if done {
		return nil
	}
	stored, err := db.LatestRuns(ctx, runsRecalled)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for user, runs := range r.byUser {
		for _, run := range runs {
			stored[user] = stored[user].With(run)
		}
	}
	r.byUser, r.recalled = stored, true
	return nil
}

func (r *recentRuns) of(user string) nodepool.Runs {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byUser[user]
}
