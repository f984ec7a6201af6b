package ops

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
)

// Release ends a plain allocation as succeeded, or a command as cancelled. If it has ended already, it is returned as it is.
func (s *Service) Release(ctx context.Context, caller Caller, id int64) (client.Job, error) {
	return s.endJob(ctx, caller, id, nodepool.EndReleased)
}

// Cancel ends a job as cancelled. If it has ended already, it is returned as it is.
func (s *Service) Cancel(ctx context.Context, caller Caller, id int64) (client.Job, error) {
	return s.endJob(ctx, caller, id, nodepool.EndCancelled)
}

func (s *Service) endJob(ctx context.Context, caller Caller, id int64, how nodepool.End) (client.Job, error) {
	job, _, err := s.withJob(ctx, caller, id, true, func(tx *loop.Tx, job *nodepool.Job) error {
		tx.End(job.ID, how, caller.Name)
		return nil
	})
	return job, err
}

// ReleaseJobs releases the selected jobs, all or none.
func (s *Service) ReleaseJobs(ctx context.Context, caller Caller, jobs client.Selection) (client.Ended, error) {
	return s.endJobs(ctx, caller, jobs, nodepool.EndReleased)
}

// CancelJobs cancels the selected jobs, all or none.
func (s *Service) CancelJobs(ctx context.Context, caller Caller, jobs client.Selection) (client.Ended, error) {
	return s.endJobs(ctx, caller, jobs, nodepool.EndCancelled)
}

func (s *Service) endJobs(ctx context.Context, caller Caller, selection client.Selection, how nodepool.End) (client.Ended, error) {
	if err := require(caller, auth.Submit, "change jobs"); err != nil {
		return client.Ended{}, err
	}
	choose, err := s.chooserOf(ctx, caller, selection)
	if err != nil {
		return client.Ended{}, err
	}
	ids, result, err := decide(ctx, s, caller, loop.Command{Urgent: true, Weight: len(selection.IDs)}, func(tx *loop.Tx) ([]nodepool.JobID, error) {
		ids, err := choose(tx.Cluster)
		tx.EndAll(ids, how, caller.Name)
		return ids, err
	})
	if err == nil {
		_, err = s.loop.Await(ctx, result.Commit, func(s *loop.Snapshot) bool { return s.Ended(ids) })
	}
	return client.Ended{Count: len(ids), IDs: viewIDs(ids)}, err
}

// A chooser returns the live jobs that are selected, by rising id, or none and an error.
type chooser func(*nodepool.Cluster) ([]nodepool.JobID, error)

func (s *Service) chooserOf(ctx context.Context, caller Caller, selection client.Selection) (chooser, error) {
	filtered := selection.JobFilter != client.JobFilter{}
	switch {
	case filtered && selection.IDs != nil:
		return nil, Invalid("ids", "give ids or a filter, not both")
	case filtered:
		return s.chooseByFilter(ctx, caller, selection.JobFilter)
	case selection.IDs == nil:
		return nil, Invalid("ids", `say which jobs: give ids, or a filter by state, class, user, code or name; for all, give {"state": "live"}`)
	}
	return chooseByID(caller, selection.IDs), checkBatch("ids", len(selection.IDs))
}

func chooseByID(caller Caller, stated []int64) chooser {
	stated = slices.Compact(slices.Sorted(slices.Values(stated)))
	return func(cluster *nodepool.Cluster) ([]nodepool.JobID, error) {
		ids := make([]nodepool.JobID, 0, len(stated))
		for _, id := range stated {
			job := cluster.Job(nodepool.JobID(id))
			if job == nil {
				if !cluster.WasGiven(nodepool.JobID(id)) {
					return nil, noJob(cluster, nodepool.JobID(id))
				}
				continue
			}
			if err := requireOwner(caller, job); err != nil {
				return nil, err
			}
			if !job.State.Ended() {
				ids = append(ids, job.ID)
			}
		}
		return ids, nil
	}
}

// chooseByFilter searches beside the loop, which has only to check what was found. It waits for the batches that
// have been accepted and leaves out later ones, so that it never finds half of one.
func (s *Service) chooseByFilter(ctx context.Context, caller Caller, filter client.JobFilter) (chooser, error) {
	if err := requireWholeUser(caller); err != nil {
		return nil, err
	} else if !caller.IsAdmin() {
		if filter.User = cmp.Or(filter.User, caller.Name); filter.User != caller.Name {
			return nil, Refuse(http.StatusForbidden, "only an admin may end the jobs of %s", prose.Quote(filter.User))
		}
	}
	matches, filterErr := matcherOf(filter)
	snapshot, err := s.loop.Snapshot()
	if err := cmp.Or(filterErr, err); err != nil {
		return nil, err
	}
	last := snapshot.Cluster.Counters().Job
	whole, err := s.loop.Await(ctx, &loop.Commit{Snapshot: snapshot}, func(now *loop.Snapshot) bool { return !now.Cluster.ArrivingFor(filter.User, last) })
	if err != nil {
		return nil, err
	}
	chosen := func(cluster *nodepool.Cluster, job *nodepool.Job) bool {
		return job != nil && !job.State.Ended() && matches(cluster, job)
	}
	var found []nodepool.JobID
	for job := range whole.Cluster.Jobs(0) {
		if job.ID <= last && chosen(whole.Cluster, job) {
			found = append(found, job.ID)
		}
	}
	return func(cluster *nodepool.Cluster) (ids []nodepool.JobID, _ error) {
		for _, id := range found {
			if chosen(cluster, cluster.Job(id)) {
				ids = append(ids, id)
			}
		}
		return ids, nil
	}, nil
}
