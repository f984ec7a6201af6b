package store

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/store/embedded"
	"github.com/berth/berth/store/pgtest"
)

const patience, glance = time.Minute, 10 * time.Millisecond

func open(t testing.TB, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func contend(t testing.TB, s *Store, url string) *Contender {
	c := s.Contend(url)
	t.Cleanup(c.Close)
	return c
}

func take(t testing.TB, c *Contender) *Lease {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(glance) {
		lease, _, err := c.Try(t.Context())
		require.NoError(t, err)
		if lease != nil {
			t.Cleanup(lease.Release)
			return lease
		}
	}
	t.Fatal("the lease never came free")
	return nil
}

// freeze takes the lease as a holder would that then stops, with a write half done.
func freeze(t *testing.T, url string) (holder, writer *pgx.Conn) {
	var err error
	for _, conn := range []**pgx.Conn{&holder, &writer} {
		*conn, err = pgx.Connect(t.Context(), url)
		require.NoError(t, err)
		t.Cleanup(func() { hangUp(*conn) })
	}
	_, err = holder.Exec(t.Context(), `SELECT take_lease('http://frozen', 0, '1 hour')`)
	require.NoError(t, err)
	_, err = writer.Exec(t.Context(), `BEGIN; SELECT fence(1); INSERT INTO machines VALUES ('late', '', '', 0, 0, 0, '')`)
	require.NoError(t, err)
	return holder, writer
}

func TestConcurrentStartsMigrateOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	var starts sync.WaitGroup
	for range 3 {
		starts.Go(func() {
			if s, err := Open(t.Context(), url); assert.NoError(t, err) {
				s.Close()
			}
		})
	}
	starts.Wait()
}

func TestANewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	running := open(t, url)
	pgtest.Exec(t, url, `INSERT INTO berth_migrations (version_id, is_applied) VALUES (9999, true)`)

	_, err := Open(t.Context(), url)
	require.ErrorIs(t, err, ErrNewerSchema)
	require.ErrorContains(t, err, "9999")
	_, _, err = contend(t, running, "").Try(t.Context())
	require.ErrorIs(t, err, ErrNewerSchema)
}

func TestCommitsAreSynchronousWhateverTheDefault(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	pgtest.Exec(t, url, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database()); END $$`)
	s := open(t, url)
	const check = `SELECT 1 / (current_setting('synchronous_commit') = 'on')::integer`
	_, err := s.pool.Exec(t.Context(), check)
	require.NoError(t, err)
	lease := take(t, contend(t, s, ""))
	lease.tx.Queue(check)
	select {
	case <-lease.tx.commit():
	case <-lease.Done():
	}
	require.NoError(t, lease.Err())
}

func TestAStandbyLearnsTheHolderAndFollowsARelease(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	first := take(t, contend(t, open(t, url), "http://first"))
	standby := contend(t, open(t, url), "http://second")
	lease, holder, err := standby.Try(t.Context())
	require.NoError(t, err)
	require.Nil(t, lease)
	require.Equal(t, "http://first", holder)

	first.Release()
	require.False(t, first.Valid())
	pgtest.Exec(t, url, `UPDATE lease SET expires_at = now() + '1 hour'`) // so only the session's end can free it
	second := take(t, standby)
	require.Equal(t, first.Epoch+1, second.Epoch)
	require.True(t, second.Valid())
}

func TestALeaseRenewsItself(t *testing.T) {
	t.Parallel()
	lease := take(t, contend(t, open(t, pgtest.URL(t)), ""))
	first := lease.trustedUntil.Load()
	require.Eventually(t, func() bool { return lease.trustedUntil.Load() > first }, patience, glance)
	require.True(t, lease.Valid())
}

func TestASuccessorEndsAFrozenHoldersSessions(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	successor := contend(t, open(t, url), "")
	holder, writer := freeze(t, url)
	lease, _, err := successor.Try(t.Context())
	require.NoError(t, err)
	require.Nil(t, lease, "its lease has not run out")

	pgtest.Exec(t, url, `UPDATE lease SET expires_at = now()`)
	lease = take(t, successor)
	_, err = writer.Exec(t.Context(), `COMMIT`)
	require.Error(t, err)
	require.Error(t, holder.Ping(t.Context()))
	state, err := lease.Load(t.Context())
	require.NoError(t, err)
	require.Empty(t, state.Machines)
}

func TestARemoteHolderIsWaitedOutAfterTheDatabaseRestarts(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	successor := contend(t, open(t, url), "")
	pgtest.Exec(t, url, `
		UPDATE lease SET epoch = 1, url = 'http://far', same_host = false,
			renewed_at = pg_postmaster_start_time() - interval '1s', expires_at = now() + '1 hour'`)
	lease, holder, err := successor.Try(t.Context())
	require.NoError(t, err)
	require.Nil(t, lease)
	require.Empty(t, holder)

	pgtest.Exec(t, url, `UPDATE lease SET same_host = true`)
	require.EqualValues(t, 2, take(t, successor).Epoch)
}

func TestALeaseEndsWithItsSession(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	lease := take(t, contend(t, open(t, url), ""))
	pgtest.Exec(t, url, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	require.Eventually(t, func() bool { return !lease.Valid() }, patience, glance)
	require.ErrorContains(t, lease.Err(), "the lease was lost")
}

func TestSessionsAndLinks(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, pgtest.URL(t)), t.Context()
	session, link, stale := HashOf("session"), HashOf("link"), HashOf("stale")
	require.NoError(t, s.CreateSession(ctx, session, "a", time.Hour))
	require.NoError(t, s.CreateSignIn(ctx, link, "b", time.Hour))
	require.NoError(t, s.CreateSession(ctx, stale, "c", -time.Second))
	answer := func(id string, err error) string { return fmt.Sprint(id, " ", err) }

	require.Equal(t, "a <nil>", answer(s.Session(ctx, session)))
	require.Equal(t, " not found", answer(s.Session(ctx, stale)))
	require.Equal(t, " not found", answer(s.Session(ctx, link)))
	require.Equal(t, " not found", answer(s.RedeemSignIn(ctx, session)))
	require.Equal(t, "b <nil>", answer(s.RedeemSignIn(ctx, link)))
	require.Equal(t, " not found", answer(s.RedeemSignIn(ctx, link)))
	require.NoError(t, s.DeleteSession(ctx, session))
	require.Equal(t, " not found", answer(s.Session(ctx, session)))
}

func TestOfSeveralHostsOneThatCannotWriteIsPassedOver(t *testing.T) {
	t.Parallel()
	var hosts []string
	for _, settings := range [][]string{{"default_transaction_read_only=on"}, nil} {
		pg, err := embedded.Start(t.Context(), embedded.Options{Dir: t.TempDir(), Settings: settings})
		require.NoError(t, err)
		defer func() { require.NoError(t, pg.Close()) }()
		cfg, err := pgx.ParseConfig(pg.URL())
		require.NoError(t, err)
		if hosts = append(hosts, cfg.Host); settings == nil {
			db, err := Open(t.Context(), fmt.Sprintf("host=%s port=%d user=%s dbname=%s", strings.Join(hosts, ","), cfg.Port, cfg.User, cfg.Database))
			require.NoError(t, err)
			db.Close()
		}
	}
}
