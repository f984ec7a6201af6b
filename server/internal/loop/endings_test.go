package loop

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/pgtest"
)

func TestAMassEndingGoesInSlicesAndOutlivesItsLeader(t *testing.T) {
	t.Parallel()
	const jobs, running = 5 * sliceWeight, 3 * sliceWeight / 2
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	in.do(addMachine("node", running))
	in.do(submit(jobs, 1))
	ids := make([]nodepool.JobID, jobs)
	for i := range ids {
		ids[i] = nodepool.JobID(i + 1)
	}

	// The leader loses its lease as soon as the first slice has been stored.
	in.Observe(func(commit *Commit) {
		if commit.Lease.Epoch == 1 && len(commit.endings) > 0 && len(commit.Changes.Jobs) > 0 {
			commit.Lease.Release()
		}
	})
	result, err := in.Do(t.Context(), Command{Apply: func(tx *Tx) error {
		tx.EndAll(ids, nodepool.EndCancelled, "ann")
		return nil
	}})
	require.NoError(t, err)
	require.False(t, result.Ended(ids))
	require.Eventually(t, func() bool { return in.await().Lease.Epoch == 2 }, patience, glance)
	commit, err := in.Await(t.Context(), &Commit{Snapshot: in.await()}, func(s *Snapshot) bool { return s.Ended(ids) })
	require.NoError(t, err)
	require.Empty(t, commit.endings)
	finished, err := in.store.FinishedJobsByID(t.Context(), ids)
	require.NoError(t, err)
	require.Len(t, finished, jobs)
	for _, job := range finished {
		require.Equal(t, "cancelled by ann", job.Outcome.Cause)
		require.Equal(t, job.ID <= running, job.StartedAt != 0, "job %d: one that waited must not start in the room of another", job.ID)
	}

	in.stop()
	require.Empty(t, leader(t, url, Options{}).await().endings)
}

func TestARepeatedMassEndingIsKeptOnce(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	in.do(submit(3*sliceWeight, 1))
	var ids []nodepool.JobID
	for job := range in.await().Cluster.Jobs(0) {
		ids = append(ids, job.ID)
	}
	var kept int
	result := in.do(Command{Apply: func(tx *Tx) error {
		for _, some := range [][]nodepool.JobID{ids[1:], ids[1:], ids} {
			tx.EndAll(some, nodepool.EndCancelled, "ann")
		}
		for _, e := range tx.endings {
			kept += len(e.Jobs)
		}
		return nil
	}})
	require.Equal(t, len(ids)-1, kept)
	commit, err := in.Await(t.Context(), result.Commit, func(s *Snapshot) bool { return s.Ended(ids) })
	require.NoError(t, err)
	require.Empty(t, slices.Collect(commit.Cluster.Jobs(0)))
}
