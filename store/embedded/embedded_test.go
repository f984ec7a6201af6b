package embedded

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// childVariable makes the test binary a program that runs a database until its input closes.
const childVariable = "EMBEDDED_TEST_DIR"

func TestMain(m *testing.M) {
	dir := os.Getenv(childVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	pg, err := Start(context.Background(), Options{Dir: dir})
	if err != nil {
		panic(err)
	}
	fmt.Println(pg.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = pg.Close()
}

func start(t *testing.T, dir string) *Postgres {
	t.Helper()
	pg, err := Start(t.Context(), Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return pg
}

func stop(t *testing.T, pg *Postgres) {
	t.Helper()
	if err := pg.Close(); err != nil {
		t.Error(err)
	}
}

// query runs statements and returns the first value of the last one.
func query(ctx context.Context, url, sql string) (string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func expect(t *testing.T, url, sql, want string) {
	t.Helper()
	if got, err := query(t.Context(), url, sql); err != nil || got != want {
		t.Fatalf("%s: got %q, %v; want %q", sql, got, err, want)
	}
}

const (
	writeNote = "CREATE TABLE notes AS SELECT 'kept' AS note; SELECT note FROM notes"
	readNote  = "SELECT note FROM notes"
)

func TestKeepsDataInAnyDirectory(t *testing.T) {
	for name, path := range map[string]string{
		"existing": "",
		"awkward":  "my data/é & co+1%",
		"long":     "a,b/" + strings.Repeat("deep", 40),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			private := t.TempDir()
			if err := os.Chmod(private, 0o700); err != nil {
				t.Fatal(err)
			}
			dir := filepath.Join(private, path)
			pg := start(t, dir)
			expect(t, pg.URL(), writeNote, "kept")
			stop(t, pg)

			pg = start(t, dir)
			defer stop(t, pg)
			expect(t, pg.URL(), readNote, "kept")
			if info, err := os.Stat(private); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("the directory above is no longer private: %v, %v", info, err)
			}
		})
	}
}

func TestFilesCannotWeakenDurability(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	pg := start(t, dir)
	expect(t, pg.URL(), "SHOW shared_buffers", "256MB")
	stop(t, pg)
	weak := "fsync=off\nsynchronous_commit=off\nlisten_addresses='127.0.0.1'\nshared_buffers=32MB\n"
	if err := os.WriteFile(filepath.Join(dir, clusterName, "postgresql.conf"), []byte(weak), 0o600); err != nil {
		t.Fatal(err)
	}
	pg = start(t, dir)
	defer stop(t, pg)
	for setting, want := range map[string]string{"fsync": "on", "synchronous_commit": "on", "listen_addresses": "", "shared_buffers": "32MB"} {
		expect(t, pg.URL(), "SHOW "+setting, want)
	}
}

func TestSecondProgramIsRefusedButMayAttach(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if _, err := Attach(t.Context(), Options{Dir: dir}); !errors.Is(err, ErrNoDatabase) {
		t.Fatalf("attaching to an empty directory: %v", err)
	}
	pg := start(t, dir)
	defer stop(t, pg)
	if _, err := Start(t.Context(), Options{Dir: dir}); !errors.Is(err, ErrLocked) {
		t.Fatalf("second start: %v", err)
	}
	guest, err := Attach(t.Context(), Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, guest.URL(), writeNote, "kept")
	stop(t, guest)
	expect(t, pg.URL(), readNote, "kept")
}

func TestRestartsAKilledDatabase(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	pg := start(t, dir)
	defer stop(t, pg)
	expect(t, pg.URL(), writeNote, "kept")
	c := cluster{dir: filepath.Join(dir, clusterName)}
	killed, ours := c.lastPostmaster()
	if !ours {
		t.Fatal("no postmaster is recorded")
	}
	if err := syscall.Kill(killed, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(pollInterval) {
		note, err := query(t.Context(), pg.URL(), readNote)
		if pid, _ := c.lastPostmaster(); note == "kept" && pid != killed {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the database did not come back: %v", err)
		}
	}
}

func TestSurvivesKillOfItsProgram(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), childVariable+"="+dir)
	child.Stderr = os.Stderr
	_, inErr := child.StdinPipe()
	output, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		t.Fatal(err)
	}
	url, _ := bufio.NewReader(output).ReadString('\n')
	expect(t, strings.TrimSpace(url), writeNote, "kept")
	_ = child.Process.Kill()
	_ = child.Wait()

	pg := start(t, dir)
	defer stop(t, pg)
	expect(t, pg.URL(), readNote, "kept")
}

func TestReplacesWhatAnEarlierRunLeft(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c, err := openCluster(t.Context(), dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	sock, err := findSocket(c.dir)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = sock.close() }()
	orphan, err := c.launch(t.Context(), sock)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, sock.url(), writeNote, "kept")
	pidPath := filepath.Join(c.dir, pidFile)
	recorded, err := os.ReadFile(pidPath)
	if err != nil {
		t.Fatal(err)
	}

	pg := start(t, dir)
	<-orphan.done
	expect(t, pg.URL(), readNote, "kept")
	stop(t, pg)

	// After a power cut the pid file is still there, and its id belongs to another process.
	bystander := exec.Command("sleep", "300")
	bystander.SysProcAttr = &syscall.SysProcAttr{Credential: c.account}
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(recorded), "\n")
	if err := os.WriteFile(pidPath, []byte(strconv.Itoa(bystander.Process.Pid)+"\n"+rest), 0o644); err != nil {
		t.Error(err)
	}
	pg = start(t, dir)
	expect(t, pg.URL(), readNote, "kept")
	stop(t, pg)
	_ = bystander.Process.Kill()
	if err := bystander.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("the bystander did not last until the test killed it: %v", err)
	}
}

func TestLeavesWhatItCannotOpen(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, content, want string }{
		{"PG_VERSION", "99\n", "needs PostgreSQL 99"},
		{"PG_VERSION", "junk", `holds "junk"`},
		{"thesis.txt", "years of work", "PG_VERSION"},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, clusterName, c.file)
		if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(c.content), 0o600)); err != nil {
			t.Fatal(err)
		}
		if _, err := Start(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s holding %q: got %v, want %q", c.file, c.content, err, c.want)
		}
		if content, _ := os.ReadFile(path); string(content) != c.content {
			t.Errorf("%s now holds %q", c.file, content)
		}
	}
}
