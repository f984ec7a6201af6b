package systemtest

import (
	"context"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/servertest"
	"github.com/berth/berth/store/pgtest"
	"github.com/stretchr/testify/require"
)

const defaultDataDir = ".local/share/berth/server"

func TestServeRefusesUnsafeOrMistakenFlags(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	for cause, args := range map[string][]string{
		"--public-url":            {"--listen", "127.0.0.1:0", "--public-url", "head1"},
		"write it like 127.0.0.1": {"--listen", "7470"},
		"go together":             {"--tls-cert", "cert.pem"},
		"--tls-cert: open":        {"--tls-cert", "missing.pem", "--tls-key", "missing.key"},
		"minutes or months":       {"--retention", "6m"},
		"--retention: ":           {"--retention", "90"},
		"--log-level must be":     {"--log-level", "loud"},
		"--log-format must be":    {"--log-format", "xml"},
		"at least 1":              {"--max-live-jobs", "0"},
		"--advertise-url must be": {"--listen", "127.0.0.1:0", "--advertise-url", "head1:7470"},
		"database is unavailable": {"--listen", "127.0.0.1:0", "--database-url", "postgres:///berth?host=" + a.home},
	} {
		a.refuses(cause, append([]string{"serve"}, args...)...)
	}
	a.refuses("no Berth database is there", "token", "recover")
	a.refuses("no Berth database is there", "backup", "out.dump")
	if entries, _ := os.ReadDir(a.home); len(entries) > 0 {
		t.Errorf("refused commands left %v", entries)
	}
}

func TestFirstStartAndTokenRecovery(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	server := a.serve()
	a.env = append(a.env, "BERTH_URL="+server.url)
	login, err := user.Current()
	must(t, err)
	if me := a.run("whoami"); me != login.Username+" (admin)" {
		t.Errorf("the CLI is %q", me)
	}
	file := filepath.Join(a.home, defaultDataDir, "admin-token")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the token file is %v, %v", info, err)
	}
	first, err := os.ReadFile(file)
	must(t, err)
	a.refuses("already in use", "serve", "--listen", server.address)
	a.refuses("in use by another berth process", "serve", "--listen", "127.0.0.1:0")

	// A token recovered beside a running server works at once, and the CLI gets it when its own is revoked.
	recovered := server.client(a.run("token", "recover"))
	var tokens []client.Token
	servertest.Eventually(t, "the new token to work", func() bool {
		tokens, err = recovered.Tokens(t.Context())
		return err == nil
	})
	must(t, recovered.DeleteToken(t.Context(), tokens[0].ID))
	servertest.Eventually(t, "the CLI to find it", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second) // one that read the old token would keep trying
		defer cancel()
		return a.command(ctx, "whoami").Run() == nil
	})

	// So does one recovered while it is stopped; and the environment does not bring a revoked one back.
	server.stop()
	third := a.run("token", "recover")
	a.env = append(a.env, "BERTH_ADMIN_TOKEN="+string(first))
	server.start()
	_, err = server.client(third).WhoAmI(t.Context())
	must(t, err)
	if _, err := server.client(string(first)).WhoAmI(t.Context()); client.StatusOf(err) != 401 {
		t.Errorf("the revoked token gets %v", err)
	}
	if text := server.output.String(); strings.Contains(text, "berth_") {
		t.Errorf("a secret was logged:\n%s", text)
	}
}

func TestDemoLeavesRealDataAlone(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "BERTH_ADMIN_TOKEN="+adminToken)
	dir := filepath.Join(a.home, "data")
	external := pgtest.URL(t)
	kept := a.serve("--data-dir", dir)
	before, err := os.ReadDir(dir)
	must(t, err)

	demo := a.serve("--demo", "--data-dir", dir, "--database-url", external)
	if jobs := allJobs(t, demo.client(adminToken)); len(jobs) < 20 {
		t.Errorf("the demo is ready with %d jobs", len(jobs))
	}
	servertest.Eventually(t, "the demo to say what to try", func() bool { return strings.Contains(demo.output.String(), " why ") })
	if strings.Contains(demo.output.String(), "signin") {
		t.Error("a sign-in link was written to something other than a terminal")
	}
	// What a killed demo leaves, the next one clears away.
	demo.kill()
	servertest.Eventually(t, "the killed demo's database to stop", func() bool {
		running, _ := filepath.Glob(filepath.Join(dir, "*", "postgres", "postmaster.pid"))
		return len(running) == 0
	})
	demo.start()
	demo.stop()

	if jobs := allJobs(t, kept.client(adminToken)); len(jobs) != 0 {
		t.Errorf("the real server has %d jobs", len(jobs))
	}
	pgtest.Exec(t, external, "DROP SCHEMA public RESTRICT") // fails unless it is empty
	if after, _ := os.ReadDir(dir); len(after) != len(before) {
		t.Errorf("the data directory went from %v to %v", before, after)
	}
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "BERTH_ADMIN_TOKEN="+adminToken)
	original := a.serve()
	admin := original.client(adminToken)
	_, err := admin.PutMachines(t.Context(), loadMachines)
	must(t, err)
	submitted, err := admin.SubmitBatch(t.Context(), []client.Request{{Name: "ends"}, {Name: "runs"}, {Name: "waits", Resources: resources(512, 1)}})
	must(t, err)
	_, err = admin.Release(t.Context(), submitted[0].ID)
	must(t, err)
	want := allJobs(t, admin)
	revoked, err := admin.CreateToken(t.Context(), client.TokenRequest{Name: "ann", Role: client.RoleUser})
	must(t, err)

	a.run("backup", "running.dump")
	a.refuses("already exists", "backup", "running.dump")
	a.refuses("in use by another berth process", "restore", "running.dump")
	must(t, admin.DeleteToken(t.Context(), revoked.ID))
	later, err := admin.Submit(t.Context(), client.Request{})
	must(t, err)
	original.stop()
	a.run("backup", "stopped.dump")
	a.refuses("not empty", "restore", "running.dump")
	if info, err := os.Stat(filepath.Join(a.home, "running.dump")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v, %v", info, err)
	}

	whole, err := os.ReadFile(filepath.Join(a.home, "stopped.dump"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(a.home, "cut.dump"), whole[:len(whole)-200], 0o600))
	must(t, os.WriteFile(filepath.Join(a.home, "notes.txt"), []byte("not a backup\n"), 0o600))
	external := pgtest.URL(t)
	a.refuses("no Berth data", "backup", "--database-url", external, "empty.dump")
	a.refuses("is not a backup of Berth", "restore", "--database-url", external, "notes.txt")
	a.refuses("is cut short", "restore", "--database-url", external, "cut.dump") // and leaves it empty for the next

	for _, place := range [][]string{{"--data-dir", "restored"}, {"--database-url", external, "--data-dir", "elsewhere"}} {
		a.run(append([]string{"restore", "running.dump"}, place...)...)
		lines := strings.Fields(a.run(append([]string{"token", "recover"}, place...)...))
		restored := a.serve(place...)
		for _, secret := range []string{revoked.Secret, adminToken} {
			_, err := restored.client(secret).WhoAmI(t.Context())
			require.ErrorContains(t, err, "suspended")
		}
		admin := restored.client(lines[len(lines)-1])
		got := allJobs(t, admin)
		require.Len(t, got, len(want))
		require.Equal(t, []client.Job{want[1], want[2]}, []client.Job{got[1], got[2]})
		require.True(t, got[3].Paused)
		next, err := admin.Submit(t.Context(), client.Request{})
		must(t, err)
		require.Greater(t, next.ID, later.ID)
		_, err = admin.Events(t.Context(), client.EventQuery{After: new(int64(1000))})
		require.Equal(t, http.StatusGone, client.StatusOf(err), "an event id of the lost time was given out again")

		must(t, admin.ReinstateTokens(t.Context(), []string{revoked.ID}))
		_, err = restored.client(revoked.Secret).WhoAmI(t.Context())
		must(t, err)
	}
}

func TestMoveLosesNothingAndClosesTheOldDatabase(t *testing.T) {
	t.Parallel()
	a, external := newAccount(t, "BERTH_ADMIN_TOKEN="+adminToken), pgtest.URL(t)
	original := a.serve()
	admin := original.client(adminToken)
	_, err := admin.PutMachines(t.Context(), loadMachines)
	must(t, err)
	_, err = admin.SubmitBatch(t.Context(), []client.Request{{Name: "runs"}, {Name: "waits", Resources: resources(512, 1)}})
	must(t, err)
	want := allJobs(t, admin)
	a.refuses("stop it", "move", "--to", external)
	original.stop()
	a.run("move", "--to", external)
	for _, command := range [][]string{{"serve", "--listen", freeAddress(t)}, {"backup", "stale.dump"}, {"token", "recover"}, {"move", "--to", "third"}} {
		a.refuses("has moved to the database", command...)
	}

	moved := a.serve("--database-url", external)
	admin = moved.client(adminToken)
	require.Equal(t, want, allJobs(t, admin))
	next, err := admin.Submit(t.Context(), client.Request{})
	must(t, err)
	require.Equal(t, int64(3), next.ID)
}

func TestEmbeddedDatabaseIsNotUsedAfterAnExternalOne(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "BERTH_ADMIN_TOKEN="+adminToken)
	a.serve().stop()
	a.serve("--database-url", pgtest.URL(t)).stop()
	a.refuses("out of date", "serve", "--listen", freeAddress(t))
	a.refuses("out of date", "backup", "stale.dump")
}
