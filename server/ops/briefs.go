package ops

import (
	"context"
	"iter"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// Brief is so little of a job that a page can look at very many.
type Brief struct {
	ID, RetryOf int64
	Name, User  string
	State       nodepool.State
	Paused      bool
	Needs       string // as a WaitingQuery has it; empty if the job has no deferral
}

// Brief returns that of a live or finished job.
func (s *Service) Brief(ctx context.Context, caller Caller, id int64) (Brief, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return Brief{}, err
	}
	job, err := s.findJob(ctx, snapshot.Cluster, nodepool.JobID(id))
	if err != nil {
		return Brief{}, err
	}
	return briefOf(snapshot.Cluster, snapshot.Cluster.Stuck(), job), nil
}

// Briefs yields the live and finished jobs that pass a filter, newest first. An error is the last that it yields.
func (s *Service) Briefs(ctx context.Context, caller Caller, filter client.JobFilter) iter.Seq2[Brief, error] {
	return func(yield func(Brief, error) bool) {
		snapshot, err := s.Snapshot(caller)
		if err != nil {
			yield(Brief{}, err)
			return
		}
		cluster, stuck := snapshot.Cluster, snapshot.Cluster.Stuck()
		q := client.JobQuery{JobFilter: filter, Descending: true, Page: client.Page{Limit: client.MaxPage}}
		for more := true; more; more = q.Cursor != "" {
			var jobs []*nodepool.Job
			if jobs, q.Cursor, err = s.pageOfJobs(ctx, cluster, q); err != nil {
				yield(Brief{}, err)
				return
			}
			for _, job := range jobs {
				if !yield(briefOf(cluster, stuck, job), nil) {
					return
				}
			}
		}
	}
}

func briefOf(cluster *nodepool.Cluster, stuck *nodepool.Stuck, job *nodepool.Job) Brief {
	brief := Brief{
		ID: int64(job.ID), RetryOf: int64(job.StatedBatch().RetryOf), Name: job.Name, User: job.User,
		State: job.State, Paused: job.Paused != nodepool.NotPaused,
	}
	if job.Cohort != 0 && !job.State.Ended() {
		brief.Needs = whoMustAct(cluster, stuck, job)
	}
	return brief
}
