package systemtest

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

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
}

// member is a server, and its wire to the database.
type member struct {
	*instance
	wire *wire
}

func newSite(t testing.TB) *site {
	dir, err := os.MkdirTemp("/tmp", "berth-site-") // short, so that the socket stays put through restarts
	must(t, err)
	s := &site{t: t, dir: dir}
	t.Cleanup(func() {
		s.stopDatabase()
		must(t, os.RemoveAll(dir))
	})
	s.startDatabase()
	s.exec(steppableDatabaseClock)
	operator := newAccount(t, "BERTH_ADMIN_TOKEN="+adminToken)
	for i := range s.members {
		w := newWire(t, s.pg.URL())
		s.members[i] = &member{operator.serve("--database-url", w.url, "--down-after", "8s"), w}
	}
	return s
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

// ask returns a query's one value as text, or "" if there is none or the database is away.
func (s *site) ask(sql string) (value string) {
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
	leader, standby = s.members[0], s.members[1]
	leader.awaitReady()
	standby.awaitReady()
	if s.holder() == standby.url {
		return standby, leader
	}
	return leader, standby
}

func (s *site) awaitTakeover(by *member) {
	s.t.Helper()
	servertest.Eventually(s.t, "the standby to take the lease", func() bool { return s.holder() == by.url })
	by.awaitReady()
}
