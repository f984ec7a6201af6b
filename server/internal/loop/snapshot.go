package loop

import (
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/store"
)

// Snapshot is the state after one commit. It never changes.
type Snapshot struct {
	Cluster      *nodepool.Cluster
	Config       *Config
	Tokens       Tokens
	LastEvent    store.EventID
	Lease        *store.Lease
	LeadingSince nodepool.Time

	endings []store.Ending // without the jobs that have been seen to
	queue   *queue
	keys    *keys
	feed    *feed
}

// unfinished reports whether large work is under way.
func (s *Snapshot) unfinished() bool {
	return len(s.endings) > 0 || s.Cluster.Arriving(0) || !s.Cluster.AtRest()
}

// Config is a version of the configuration.
type Config struct {
	Version int64
	At      nodepool.Time
	Author  string
	*config.Resolved

	stored []byte // its Document as JSON
}

// Commit is one turn of the loop.
type Commit struct {
	*Snapshot
	Changes    nodepool.Changes
	Loaded     bool // it is the first of an epoch, so what an observer has derived is out of date
	Commands   int
	PassTime   time.Duration
	CommitTime time.Duration // 0 if there was nothing to write

	departed   map[nodepool.JobID]*nodepool.Job
	superseded chan struct{} // closed once a later one has been published
}

// Job returns a job as this commit left it, also if it has just finished; otherwise nil.
func (c *Commit) Job(id nodepool.JobID) *nodepool.Job {
	if job := c.departed[id]; job != nil {
		return job
	}
	return c.Cluster.Job(id)
}

func departures(changes []nodepool.JobChange) map[nodepool.JobID]*nodepool.Job {
	var departed map[nodepool.JobID]*nodepool.Job
	for _, change := range changes {
		if job := change.After; job.State.Ended() {
			if departed == nil {
				departed = map[nodepool.JobID]*nodepool.Job{}
			}
			departed[job.ID] = job
		}
	}
	return departed
}
