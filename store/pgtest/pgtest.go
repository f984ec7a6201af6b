// Package pgtest gives each test a fresh, empty PostgreSQL database.
//
// The databases of one test binary share a server: the one at
// BERTH_TEST_DATABASE_URL if that is set, else an embedded one if PostgreSQL is
// installed, else a Docker container. BERTH_TEST_DOCKER=1 asks for the
// container. No TestMain is needed, and a server that was started is removed
// when the binary ends, however it ends.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/store/embedded"
)

const (
	urlVariable    = "BERTH_TEST_DATABASE_URL"
	dockerVariable = "BERTH_TEST_DOCKER"

	patience = 3 * time.Minute
)

var (
	// No test cuts the power, so flushing would only slow them. Benchmarks must pay for it.
	testServer      = sync.OnceValues(func() (string, error) { return startServer("fsync=off", "max_connections=500") })
	benchmarkServer = sync.OnceValues(func() (string, error) { return startServer() })
)

// URL creates a database, which is dropped when the test ends, and returns its
// connection string. It is safe in parallel tests.
func URL(t testing.TB) string {
	t.Helper()
	server := testServer
	if _, ok := t.(*testing.B); ok {
		server = benchmarkServer
	}
	serverURL, err := server()
	if err != nil {
		t.Fatalf("starting PostgreSQL for tests: %v", err)
	}
	return createDatabase(t, serverURL)
}

func startServer(settings ...string) (string, error) {
	if serverURL := os.Getenv(urlVariable); serverURL != "" {
		return serverURL, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if os.Getenv(dockerVariable) == "" && embedded.Installed(ctx) {
		return startEmbedded(ctx, settings)
	}
	return startContainer(ctx, settings)
}

func createDatabase(t testing.TB, serverURL string) string {
	t.Helper()
	u, err := url.Parse(serverURL)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
		t.Fatalf("%s must be a postgres:// URL", urlVariable)
	}
	name := "berth_test_" + strings.ToLower(rand.Text())
	Exec(t, serverURL, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8'")
	t.Cleanup(func() { Exec(t, serverURL, "DROP DATABASE "+name+" WITH (FORCE)") })
	u.Path = "/" + name
	return u.String()
}

// Exec runs SQL on a connection of its own, and fails the test on an error.
func Exec(t testing.TB, databaseURL, sql string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, sql); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}
