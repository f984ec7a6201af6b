package systemtest

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/server/servertest"
	"github.com/berth/berth/store/embedded"
	"github.com/berth/berth/store/pgtest"
)

// steppableDatabaseClock shadows clock_timestamp, through which Berth reads the database's clock.
const steppableDatabaseClock = `
	CREATE SCHEMA faults;
	CREATE TABLE faults.clock AS SELECT interval '0' AS step;
	CREATE FUNCTION faults.clock_timestamp() RETURNS timestamptz LANGUAGE sql
		AS 'SELECT pg_catalog.clock_timestamp() + step FROM faults.clock';
	ALTER DATABASE postgres SET search_path = public, faults, pg_catalog`

// site is two servers on a database of their own.
type site struct {
	t       testing.TB
	dir     string
	pg      *embedded.Postgres
	members [2]*member
	trap    atomic.Pointer[trap]
}

// member is a server, and its wire to the database.
type member struct {
	*instance
	wire *wire
}

func newSite(t testing.TB) *site { return newDistantSite(t, 0) }

// newDistantSite has a database whose answers come late, so that a leader keeps several commits under way.
func newDistantSite(t testing.TB, roundTrip time.Duration) *site {
	s := &site{t: t, dir: evidenceDir(t, "berth-site-")}
	t.Cleanup(s.stopDatabase)
	s.startDatabase()
	s.exec(steppableDatabaseClock)
	operator := newAccount(t, "BERTH_ADMIN_TOKEN="+adminToken)
	for i := range s.members {
		w := newWire(t, s.pg.URL(), &s.trap, roundTrip)
		s.members[i] = &member{operator.serve("--database-url", w.url, "--down-after", "8s"), w}
	}
	return s
}

// evidenceDir is a temporary directory that a failed round of the long run keeps. Its path is short enough for a socket.
func evidenceDir(t testing.TB, prefix string) string {
	dir, err := os.MkdirTemp("/tmp", prefix)
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() && isLong() {
			t.Log("kept", dir)
		} else {
			_ = os.RemoveAll(dir) // a supervisor may still be writing there
		}
	})
	return dir
}

func (s *site) startDatabase() {
	pg, err := embedded.Start(s.t.Context(), embedded.Options{Dir: s.dir})
	must(s.t, err)
	s.pg = pg
}

func (s *site) stopDatabase() {
	if pg := s.pg; pg != nil {
		s.pg = nil
		must(s.t, pg.Close())
	}
}

func (s *site) postmaster() int {
	content, _ := os.ReadFile(filepath.Join(s.dir, "postgres", "postmaster.pid")) // missing during a restart
	line, _, _ := strings.Cut(string(content), "\n")
	pid, _ := strconv.Atoi(line)
	return pid
}

// superuserURL may write even when the database refuses Berth's writes.
func (s *site) superuserURL() string {
	return s.pg.URL() + "&" + url.Values{"default_transaction_read_only": {"off"}}.Encode()
}

func (s *site) exec(statements ...string) {
	s.t.Helper()
	for _, sql := range statements {
		pgtest.Exec(s.t, s.superuserURL(), sql)
	}
}

// refuse fails each transaction that sets off a trigger, and counts them in the sequence faults.refusals.
func (s *site) refuse(trigger string) (allow func()) {
	s.exec(`CREATE SEQUENCE faults.refusals;
		CREATE FUNCTION faults.refuse() RETURNS trigger LANGUAGE plpgsql AS
			$$ BEGIN PERFORM nextval('faults.refusals'); RAISE disk_full; END $$;
		CREATE CONSTRAINT TRIGGER refuse ` + trigger + ` EXECUTE FUNCTION faults.refuse()`)
	return func() { s.exec("DROP FUNCTION faults.refuse CASCADE", "DROP SEQUENCE faults.refusals") }
}

// ask returns a query's one value as text, or "" if there is none or the database is away.
func (s *site) ask(sql string) (value string) {
	time.Sleep(20 * time.Millisecond) // it is polled, and each connection costs the database a process
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.superuserURL())
	if err != nil {
		return ""
	}
	defer func() { _ = conn.Close(ctx) }()
	_ = conn.QueryRow(ctx, "SELECT ("+sql+")::text").Scan(&value)
	return value
}

func (s *site) holder() string { return s.ask("SELECT url FROM lease") }

// roles waits until both servers are ready, and says which is which.
func (s *site) roles() (leader, standby *member) {
	s.t.Helper()
	s.members[0].awaitReady()
	s.members[1].awaitReady()
	return s.byLease()
}

func (s *site) byLease() (leader, standby *member) {
	if s.holder() == s.members[1].url {
		return s.members[1], s.members[0]
	}
	return s.members[0], s.members[1]
}

func (s *site) awaitTakeover(by *member) {
	s.t.Helper()
	servertest.Eventually(s.t, "the standby to take the lease", func() bool { return s.holder() == by.url })
	by.awaitReady()
}

// crashLeader kills the leader, and starts it again once the standby has taken over.
func (s *site) crashLeader() {
	s.t.Helper()
	leader, standby := s.byLease()
	leader.kill()
	s.awaitTakeover(standby)
	leader.start()
}
