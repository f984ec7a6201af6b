package server_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"

	"github.com/go-json-experiment/json"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
	"github.com/berth/berth/store"
	"github.com/berth/berth/store/embedded"
	"github.com/berth/berth/store/pgtest"
)

var newDump = flag.String("new-dump", "", "add testdata/dumps/`NAME`.sql and NAME.json, in today's schema and formats")

// witness is what the release that wrote a dump said of it. Answers are plain JSON, as any client saw them.
type witness struct {
	Token, Session         string
	Promised               int64 // the last job, which waits for its victims to go
	Staged                 bool  // it has a batch of one job, like the last, that has not been accepted
	EventsAfter, LastEvent int64
	Events                 any
	Answers                map[string]any // by path
}

func getJSON(t *testing.T, c *client.Client, path string) (value any) {
	t.Helper()
	require.NoError(t, c.Do(t.Context(), http.MethodGet, client.Prefix+path, nil, &value), path)
	return value
}

func (w *witness) events(t *testing.T, c *client.Client) (value any) {
	stream, err := c.Events(t.Context(), client.EventQuery{After: new(w.EventsAfter)})
	require.NoError(t, err)
	defer stream.Close()
	events := make([]client.Event, w.LastEvent-w.EventsAfter)
	for i := range events {
		events[i], err = stream.Next()
		require.NoError(t, err)
	}
	text, err := json.Marshal(events)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}

// requireKept allows a later release to add fields, but not to drop or change one. It may reword
// a live job's reason and who must act on it, which then begins a new span of its history.
func requireKept(t *testing.T, where string, was, now any) {
	t.Helper()
	switch was := was.(type) {
	case map[string]any:
		require.IsType(t, was, now, where)
		if _, isSpan := was["duration"]; isSpan && was["until"] == nil {
			delete(was, "duration")
			delete(was, "until")
		} else if strings.HasPrefix(where, "/jobs.") {
			delete(was, "message")
			delete(was, "action_by")
		}
		delete(was, "last_used_at") // this test is a use
		for key, value := range was {
			requireKept(t, where+"."+key, value, now.(map[string]any)[key])
		}
	case []any:
		if spans, ok := now.([]any); ok && strings.HasSuffix(where, ".spans") {
			now = spans[:min(len(spans), len(was))]
		}
		require.Len(t, now, len(was), where)
		for i, value := range was {
			requireKept(t, fmt.Sprintf("%s[%d]", where, i), value, now.([]any)[i])
		}
	default:
		require.Equal(t, was, now, where)
	}
}

// unportable matches what pg_dump writes that is not SQL to every supported PostgreSQL, and blank lines.
var unportable = regexp.MustCompile(`(?m)^(--.*|\\.*|SET transaction_timeout .*)?\n`)

// writeDump populates a database, and writes it and its witness beside each other.
func writeDump(t *testing.T, base string) {
	s := servertest.Start(t, func(o *server.Options) { o.DownAfter = time.Hour })
	w := populate(t, s)
	w.Staged = true
	text, err := json.Marshal(w, jsontext.WithIndent(" "), json.Deterministic(true))
	require.NoError(t, err)
	s.Stop()
	pgtest.Exec(t, s.DatabaseURL, `UPDATE lease SET url = '', expires_at = 'epoch'`)
	pgtest.Exec(t, s.DatabaseURL, `INSERT INTO endings SELECT 1, array_agg(id), 'cancelled', 'ann' FROM finished_jobs`) // as if its last slice were still to come
	pgtest.Exec(t, s.DatabaseURL, `UPDATE precedence SET voided = (SELECT array_agg(id) FROM finished_jobs)`)           // likewise
	pgtest.Exec(t, s.DatabaseURL, `INSERT INTO arrivals SELECT 'staged', 0, NULL, NULL, false, '{0}', ARRAY[request] FROM live_jobs ORDER BY id DESC LIMIT 1`)

	conn, err := pgx.Connect(t.Context(), s.DatabaseURL)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	program, err := embedded.Tool(t.Context(), "pg_dump")
	require.NoError(t, err)
	sql, err := exec.CommandContext(t.Context(), program, "--inserts", "--no-owner", "--no-privileges", "--dbname", s.DatabaseURL).Output()
	require.NoError(t, err)

	rows, _ := conn.Query(t.Context(), `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	for _, table := range tables {
		require.True(t, strings.Contains(string(sql), "INSERT INTO public."+table+" "), "populate leaves %s empty", table)
	}
	require.NoError(t, os.WriteFile(base+".sql", unportable.ReplaceAll(sql, nil), 0o600))
	require.NoError(t, os.WriteFile(base+".json", append(text, '\n'), 0o600))
}

// Every later release must open each dump, so none is ever rewritten.
func TestDumpsOpenWhole(t *testing.T) {
	if *newDump != "" {
		base := filepath.Join("testdata", "dumps", *newDump)
		require.NoFileExists(t, base+".sql")
		writeDump(t, base)
	}
	dumps, err := filepath.Glob("testdata/dumps/*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, dump := range dumps {
		base := strings.TrimSuffix(dump, ".sql")
		t.Run(filepath.Base(base), func(t *testing.T) { openDump(t, base, loadDump(t, base)) })
	}
}

func TestAMigrationThatIsKilledChangesNothing(t *testing.T) {
	const base = "testdata/dumps/format1"
	ctx, url := t.Context(), loadDump(t, base)
	conn, err := pgx.Connect(ctx, url)
	require.NoError(t, err)
	defer func() { _ = conn.Close(ctx) }()
	// The migration converts every row, drops the old tables, and then has to wait for this name.
	_, err = conn.Exec(ctx, `BEGIN; CREATE TABLE finished_jobs_by_end ()`)
	require.NoError(t, err)
	opened := make(chan error)
	go func() {
		_, err := store.Open(ctx, url)
		opened <- err
	}()
	servertest.Eventually(t, "the migration to wait", func() (killed bool) {
		require.NoError(t, conn.QueryRow(ctx, `
			SELECT count(pg_terminate_backend(pid)) > 0 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))`).Scan(&killed))
		return killed
	})
	require.ErrorContains(t, <-opened, "making schema version 5")
	_, err = conn.Exec(ctx, `ROLLBACK`)
	require.NoError(t, err)

	var version int
	require.NoError(t, conn.QueryRow(ctx, `SELECT max(version_id) FROM berth_migrations`).Scan(&version))
	require.Equal(t, 2, version)
	openDump(t, base, url)
}

func BenchmarkMigratingTwoMillionFinishedJobs(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		url := loadDump(b, "testdata/dumps/format1")
		pgtest.Exec(b, url, `
			INSERT INTO public.finished_jobs SELECT 1000 + 4 * n + rank, ended_at, state, user_name, class, name, request, status, events
			FROM generate_series(1, 500000) AS n, (SELECT *, row_number() OVER () AS rank FROM public.finished_jobs LIMIT 4) AS kinds`)
		b.StartTimer()
		s, err := store.Open(b.Context(), url)
		require.NoError(b, err)
		s.Close()
	}
}

// loadDump returns the URL of a new database.
func loadDump(t testing.TB, base string) string {
	sql, err := os.ReadFile(base + ".sql")
	require.NoError(t, err)
	url := pgtest.URL(t)
	pgtest.Exec(t, url, string(sql))
	return url
}

func openDump(t *testing.T, base, url string) {
	ctx := t.Context()
	text, err := os.ReadFile(base + ".json")
	require.NoError(t, err)
	var w witness
	require.NoError(t, json.Unmarshal(text, &w))

	pgtest.Exec(t, url, `UPDATE idempotency_keys SET at = now(); UPDATE sessions SET expires_at = now() + '1 day'`)
	migrated, err := store.Open(ctx, url)
	require.NoError(t, err)
	migrated.Close()
	pgtest.Exec(t, url, `CREATE TABLE staged AS TABLE arrivals`) // kept for later, since its job would change the answers
	s := servertest.Start(t, func(o *server.Options) { o.DatabaseURL, o.DownAfter = url, time.Hour })
	ann := s.Client(w.Token)
	own, err := s.Ops.Authenticate(s.AdminToken)
	require.NoError(t, err)
	require.NoError(t, ann.DeleteToken(ctx, own.TokenID))

	for path, was := range w.Answers {
		requireKept(t, path, was, getJSON(t, ann, path))
	}
	requireKept(t, "events", w.Events, w.events(t, ann))
	caller, err := s.Ops.Session(ctx, w.Session)
	require.NoError(t, err)
	require.Equal(t, "ann", caller.Name)

	// It goes on from there: a repeat makes no job, no id is reused, and the promise is kept.
	var repeated client.Job
	require.NoError(t, ann.Call(ctx, keyedSubmission, &repeated))
	require.Less(t, repeated.ID, w.Promised)
	next, err := ann.Submit(ctx, client.Request{})
	require.NoError(t, err)
	require.Equal(t, w.Promised+1, next.ID)

	snapshot, err := s.Loop.Snapshot()
	require.NoError(t, err)
	require.NoError(t, snapshot.Cluster.Check())
	node, _ := snapshot.Cluster.Machine("node1")
	require.True(t, slices.ContainsFunc(node.Processes(), func(p *nodepool.Process) bool { return slices.Equal(p.GPUs, []int{0}) }), "what was charged for a GPU has one")
	var exits client.Report
	for _, p := range snapshot.Cluster.Job(nodepool.JobID(w.Promised - 1)).List() {
		if p.Phase == nodepool.Stopping {
			id := client.ProcessID{Job: int64(p.Job), Serial: p.Serial, Granted: int64(p.StartedAt)}
			exits.Processes = append(exits.Processes, client.ProcessReport{ID: id, Exit: &client.Exit{Code: 143}})
		}
	}
	agent, err := ann.CreateToken(ctx, client.TokenRequest{Name: "run-1", Role: client.RoleAgent})
	require.NoError(t, err)
	_, err = s.Client(agent.Secret).Report(ctx, "run-1", exits)
	require.NoError(t, err)
	promised, err := ann.Job(ctx, w.Promised)
	require.NoError(t, err)
	require.Equal(t, nodepool.Running, promised.State)

	if w.Staged {
		s.Stop()
		pgtest.Exec(t, url, fmt.Sprintf(`
			UPDATE staged SET first_job = %d, at = now(); INSERT INTO arrivals TABLE staged; UPDATE journal SET last_job = %[1]d`, next.ID+1))
		s.Restart()
		servertest.Eventually(t, "a copy of the last job to arrive", func() bool {
			arrived, err := ann.Job(ctx, next.ID+1)
			return err == nil && assert.Equal(t, promised.Request, arrived.Request)
		})
	}
}
