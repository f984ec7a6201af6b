package explain

import (
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
)

// Stuck finds who must act for the jobs of one snapshot, through any jobs that they wait for. It visits each job once,
// and is not safe for concurrent use.
type Stuck struct {
	state *tree.State
	known map[model.JobID]halt
}

// A halt is the nearest job on a pipeline that needs someone to act, as chain finds it.
type halt struct {
	actor    model.Actor
	distance int
}

// NewStuck returns a Stuck for a snapshot.
func NewStuck(s *tree.State) *Stuck { return &Stuck{s, map[model.JobID]halt{}} }

// Behind returns who must act on the job that one is stuck behind, or Nobody if it waits for no such job.
func (s *Stuck) Behind(job *model.Job) model.Actor {
	if len(job.After()) == 0 || s.state.Reason(job).Code != model.AwaitingDependency {
		return model.Nobody
	}
	return s.nearest(job).actor
}

func (s *Stuck) nearest(job *model.Job) (found halt) {
	if reason := s.state.Reason(job); reason.ActionBy != model.Nobody {
		return halt{actor: reason.ActionBy}
	} else if reason.Code != model.AwaitingDependency {
		return found
	}
	if found, known := s.known[job.ID]; known {
		return found
	}
	s.known[job.ID] = found
	for _, d := range job.Unmet {
		if other := s.state.Job(d.Job); other != nil {
			if o := s.nearest(other); o.actor != model.Nobody && (found.actor == model.Nobody || o.distance+1 < found.distance) {
				found = halt{o.actor, o.distance + 1}
			}
		}
	}
	s.known[job.ID] = found
	return found
}
