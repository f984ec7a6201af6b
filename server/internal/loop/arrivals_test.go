package loop

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/store"
	"github.com/berth/berth/store/pgtest"
)

func TestALargeBatchGoesInPartsAndOutlivesItsLeader(t *testing.T) {
	t.Parallel()
	const jobs = 6 * sliceWeight
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	in.do(addMachine("node", jobs+64))
	requests := make([]nodepool.Request, jobs)
	for i := range requests {
		requests[i] = nodepool.Request{Name: fmt.Sprintf("job-%d.", i+1), Shape: &nodepool.Shape{User: "ann", Resources: resources(1)}}
	}
	requests[jobs-1].Batch = &nodepool.Batch{After: []nodepool.Dependency{{Job: 1 - jobs, On: model.OnSuccess}}}
	stage := func() *Batch {
		batch, err := in.await().Divide(requests, nil)
		require.NoError(t, err)
		require.NoError(t, batch.Stage(t.Context()))
		return batch
	}
	accepted, abandoned := stage(), stage()

	// The leader loses its lease as soon as the first part has been stored, and its first job released.
	in.Observe(func(commit *Commit) {
		if commit.Lease.Epoch == 1 && len(commit.Changes.Arrived) > 0 {
			commit.Lease.Release()
		}
	})
	_, _ = in.Do(t.Context(), Command{Apply: func(tx *Tx) error {
		if _, err := tx.Accept(accepted); err != nil {
			return err
		} else if err := tx.Arrive(tx.Fetch, ""); err != nil {
			return err
		}
		return cmp.Or(release(1).Apply(tx), submit(64, 1).Apply(tx))
	}})
	require.Eventually(t, func() bool { return in.await().Lease.Epoch == 2 }, patience, glance)
	_, err := in.Do(t.Context(), Command{Apply: func(tx *Tx) error { _, err := tx.Accept(abandoned); return err }})
	require.ErrorIs(t, err, ErrStale)

	commit, err := in.Await(t.Context(), &Commit{Snapshot: in.await()}, func(s *Snapshot) bool { return !s.Cluster.Arriving(1) && s.Cluster.AtRest() })
	require.NoError(t, err)
	require.NoError(t, commit.Cluster.Check())
	require.EqualValues(t, jobs+64, commit.Cluster.Counters().Job)
	for id := nodepool.JobID(2); id <= jobs; id++ {
		require.Equal(t, requests[id-1].Name, commit.Cluster.Job(id).Name)
	}
	require.Equal(t, nodepool.Running, commit.Cluster.Job(jobs).State, "it learns how the first has ended")

	in.do(release(jobs / 2))
	found, err := in.store.FinishedJobs(t.Context(), store.JobFilter{Name: requests[jobs/2-1].Name, Limit: 10})
	require.NoError(t, err)
	require.Len(t, found, 1, "names are listed only once their jobs have arrived")
	pgtest.Exec(t, url, `ALTER TABLE arrivals ADD CONSTRAINT none_is_left CHECK (false)`)
}

func TestABatchThatWasArrivingInABackupIsPausedWhole(t *testing.T) {
	t.Parallel()
	const jobs = 2 * sliceWeight
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	in.do(addMachine("node", jobs))
	request := nodepool.Request{Shape: &nodepool.Shape{User: "ann", Resources: resources(1)}}
	batch, err := in.await().Divide(slices.Repeat([]nodepool.Request{request}, jobs), nil)
	require.NoError(t, err)
	require.NoError(t, batch.Stage(t.Context()))
	in.stop()
	pgtest.Exec(t, url, fmt.Sprintf(`UPDATE arrivals SET first_job = 1, at = now(); UPDATE journal SET last_job = %d; UPDATE lease SET restored_from = now()`, jobs))

	in = leader(t, url, Options{})
	commit, err := in.Await(t.Context(), &Commit{Snapshot: in.await()}, func(s *Snapshot) bool { return !s.unfinished() })
	require.NoError(t, err)
	for id := range nodepool.JobID(jobs) {
		require.Equal(t, nodepool.JobPaused, commit.Cluster.Reason(commit.Cluster.Job(id+1)).Code)
	}
}
