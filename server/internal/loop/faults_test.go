package loop

import (
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
	"github.com/berth/berth/store/pgtest"
)

// lock holds a table until the returned function is called.
func lock(t *testing.T, url, table string) (unlock func()) {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), "BEGIN; LOCK "+table)
	require.NoError(t, err)
	return func() { require.NoError(t, conn.Close(t.Context())) }
}

func TestAFailedCommitIsForgotten(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	in.do(submit(1, 1))
	pgtest.Exec(t, url, `ALTER TABLE live_jobs ADD CONSTRAINT refuse CHECK (id <> 3)`)
	_, err := in.Do(t.Context(), once(submit(2, 1), "ann", "key", ""))
	require.ErrorIs(t, err, ErrUnavailable)

	s := in.await()
	require.EqualValues(t, 2, s.Lease.Epoch)
	require.Nil(t, s.Cluster.Job(2))
	pgtest.Exec(t, url, `ALTER TABLE live_jobs DROP CONSTRAINT refuse`)
	result := in.do(once(submit(2, 1), "ann", "key", ""))
	require.False(t, result.Replayed)
	require.NotNil(t, result.Job(3))
}

func TestAHungDatabaseIsUnavailableUntilItReturns(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	in.do(submit(1, 1))
	unlock := lock(t, url, "lease")
	_, err := in.Do(t.Context(), submit(1, 1))
	require.ErrorIs(t, err, ErrUnavailable)
	_, err = in.Snapshot()
	require.ErrorIs(t, err, ErrUnavailable)
	unlock()
	require.NotNil(t, in.await().Cluster.Job(1))
}

func TestAStandbyTakesOver(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	first := leader(t, url, Options{AdvertiseURL: "http://first"})
	first.do(submit(1, 1))
	second := start(t, url, Options{AdvertiseURL: "http://second"})
	require.Eventually(t, func() bool { return second.LeaderURL() == "http://first" }, patience, glance)
	require.Empty(t, first.LeaderURL())
	_, err := second.Do(t.Context(), submit(1, 1))
	require.ErrorIs(t, err, ErrUnavailable)

	first.stop()
	require.NotNil(t, second.await().Cluster.Job(1))
	require.Empty(t, second.LeaderURL())
}

func TestALeaderThatFreezesInMidTurnIsRefused(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	first := leader(t, url, Options{AdvertiseURL: "http://first"})
	first.do(addMachine("node", 8))
	entered, wake, refused := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		_, err := first.Do(t.Context(), Command{Apply: func(tx *Tx) error {
			close(entered)
			<-wake
			return submit(2, 4).Apply(tx)
		}})
		refused <- err
	}()
	<-entered

	second := start(t, url, Options{AdvertiseURL: "http://second"})
	require.Eventually(t, func() bool {
		pgtest.Exec(t, url, `UPDATE lease SET expires_at = now() WHERE epoch = 1`)
		_, err := second.Snapshot()
		return err == nil
	}, patience, pollEvery/2)
	require.Equal(t, nodepool.Running, second.do(submit(1, 8)).Job(1).State)
	close(wake)
	require.ErrorIs(t, <-refused, ErrUnavailable)
	require.Eventually(t, func() bool { return first.LeaderURL() == "http://second" }, patience, glance)

	second.stop()
	require.EqualValues(t, 1, first.await().Cluster.Counters().Job)
}

func TestTimeDoesNotGoBackWithTheDatabasesClock(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	leader(t, url, Options{}).stop()
	pgtest.Exec(t, url, `UPDATE journal SET at = at + '1 hour' WHERE last_event > 0`)
	in := leader(t, url, Options{})
	require.Greater(t, in.do(submit(1, 1)).Job(1).SubmittedAt, nodepool.TimeOf(time.Now().Add(50*time.Minute)))
}

func TestRetentionRunsWhenSet(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{Retention: time.Millisecond})
	in.do(submit(2, 1))
	in.do(release(1))
	require.Eventually(t, func() bool {
		_, err := in.store.FinishedJob(t.Context(), 1)
		return errors.Is(err, store.ErrNotFound)
	}, patience, 10*glance)
	history, err := in.store.History(t.Context(), 2)
	require.NoError(t, err)
	require.Equal(t, nodepool.PoolEmpty, history.Spans[0].Deferral.Code)
}
