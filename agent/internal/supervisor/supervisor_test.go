package supervisor

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func script(t *testing.T, text string) Spec {
	home := t.TempDir()
	marker := "MARKER=" + home
	return Spec{
		Command: []string{"sh", "-c", text}, Env: []string{"PATH=/usr/bin:/bin", marker}, Marker: marker, Home: home,
		Memory: 1 << 30, Grace: time.Minute, OutputHead: 1 << 10, OutputTail: 1 << 20, OutputBudget: 1 << 30,
	}
}

func newSpool(t testing.TB) Spool {
	spool := Spool(t.TempDir())
	require.NoError(t, os.Mkdir(spool.ProcessesDir(), 0o700))
	return spool
}

func start(t *testing.T, spec Spec) *Process {
	return startNamed(t, &Pool{Spool: newSpool(t)}, "process", spec)
}

func startNamed(t *testing.T, pool *Pool, name string, spec Spec) *Process {
	t.Helper()
	spec.Name = name
	p, err := pool.Start(spec)
	require.NoError(t, err)
	t.Cleanup(func() {
		if names, _ := pool.Spool.Commands(); slices.Contains(names, name) {
			p.Stop(0, Warning{})
			finish(p)
			require.NoError(t, p.Remove(false))
		}
		require.NoError(t, pool.Close())
	})
	return p
}

// finish returns how a command ended, apart from how much it wrote and used.
func finish(p *Process) Exit {
	exit := p.Watch(func() {})
	exit.Written, exit.Used = [streams]int64{}, Used{}
	return exit
}

// attach takes a command over as the next agent would.
func attach(t *testing.T, p *Process) *Process {
	_ = p.work.Close()
	again, err := p.spool.Attach(p.dir)
	require.NoError(t, err)
	require.NotNil(t, again)
	return again
}

func output(t *testing.T, p *Process) string {
	t.Helper()
	var all []byte
	for from := int64(0); ; {
		offset, data, err := p.NextOutput(0, from, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		if len(data) == 0 {
			return string(all)
		}
		all, from = append(all, data...), offset+int64(len(data))
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// printedPID waits for the command to print a process id as its first line.
func printedPID(t *testing.T, p *Process) int {
	t.Helper()
	eventually(t, "it prints a line", func() bool { return strings.Contains(output(t, p), "\n") })
	line, _, _ := strings.Cut(output(t, p), "\n")
	pid, err := strconv.Atoi(line)
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func exists(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestOutputAndExitCode(t *testing.T) {
	p := start(t, script(t, "echo out; echo err >&2; echo named >/dev/stderr; exit 3"))
	if exit, got := finish(p), output(t, p); exit != (Exit{Code: 3}) || got != "out\nerr\nnamed\n" {
		t.Errorf("got %+v and %q", exit, got)
	}
}

func TestCommandInheritsNothing(t *testing.T) {
	t.Setenv("BERTH_TOKEN", "secret")
	p := start(t, script(t, `env; for fd in 3 4 5 6 7 8 9; do (: >&$fd) 2>/dev/null && echo "open $fd"; done; cat`))
	finish(p)
	if got := output(t, p); strings.Contains(got, "secret") || strings.Contains(got, "open ") || !strings.Contains(got, p.Marker) {
		t.Errorf("it saw:\n%s", got)
	}
}

func TestCannotStart(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"plain": 0o644, "orphan": 0o755} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/no/such/shell\n"), mode); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		program, workdir, want string
		code                   int
	}{
		{"no-such-program", "", "no-such-program: executable file not found in $PATH (/usr/bin:/bin)", NotFound},
		{"./plain", dir, "./plain: permission denied", CannotStart},
		{"./orphan", dir, "./orphan: its interpreter is missing: no such file or directory", NotFound},
		{"true", "/no/such/dir", "working directory /no/such/dir: no such file or directory", NotFound},
	} {
		spec := script(t, "")
		spec.Command, spec.Workdir = []string{c.program}, c.workdir
		if got, want := finish(start(t, spec)), (Exit{Code: c.code, StartError: c.want}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestStopGivesGraceAndThenKills(t *testing.T) {
	p := start(t, script(t, `trap 'echo term' TERM; echo $$; while :; do sleep 0.05; done`))
	pid := printedPID(t, p)
	p.Stop(time.Hour, Warning{})
	eventually(t, "it has had SIGTERM", func() bool { return strings.Contains(output(t, p), "term\n") })
	if !exists(pid) {
		t.Fatal("it was killed within its grace period")
	}
	p.Stop(time.Millisecond, Warning{})
	if exit := finish(p); exit != (Exit{Code: 137, Signaled: true, Interrupted: true}) {
		t.Errorf("got %+v", exit)
	}
}

func TestDaemonGoesWithTheCommand(t *testing.T) {
	spec := script(t, `mkfifo ready; (env -i perl -MPOSIX -e 'setsid; $SIG{TERM} = "IGNORE"; print "$$\n"; close STDOUT; sleep 600' >ready &); cat ready`)
	spec.Grace = 50 * time.Millisecond
	p := start(t, spec)
	if exit, daemon := finish(p), printedPID(t, p); exit != (Exit{}) || exists(daemon) {
		t.Errorf("got %+v; the daemon is alive: %v", exit, exists(daemon))
	}
}

func TestMemoryOfTheWholeTreeCounts(t *testing.T) {
	spec := script(t, `for i in 1 2 3; do perl -e '$x = "x"; $x x= 30 << 20; sleep 600' & done; wait`)
	spec.Memory = 64 << 20
	if exit := finish(start(t, spec)); exit.Code != 137 || exit.MemoryUsed <= spec.Memory {
		t.Errorf("got %+v", exit)
	}
}

func TestAttachFindsWhatAnEarlierAgentLeft(t *testing.T) {
	spec := script(t, `echo $$; until [ -e go ]; do sleep 0.02; done; exit 7`)
	first := start(t, spec)
	printedPID(t, first)
	for _, when := range []string{"running", "ended"} {
		p := attach(t, first)
		if err := os.WriteFile(filepath.Join(spec.Home, "go"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if exit := finish(p); exit != (Exit{Code: 7}) || p.Marker != spec.Marker {
			t.Errorf("%s: got %+v", when, exit)
		}
	}
}

func TestAttachDropsWhatNeverStarted(t *testing.T) {
	for _, record := range []string{"", `{"command":["tr`, `{"command":["true"]}` + "\n", `{"name":"new"}` + "\n" + `{"name":"old","exit":{"code":0}}` + "\n"} {
		spool := newSpool(t)
		dir := spool.supervisorDir("process")
		require.NoError(t, os.Mkdir(dir, 0o700))
		if err := os.WriteFile(filepath.Join(dir, recordFile), []byte(record), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := spool.Attach("process")
		if _, statErr := os.Stat(dir); p != nil || err != nil || statErr == nil {
			t.Errorf("%q: got %v, %v; the directory is left: %v", record, p, err, statErr == nil)
		}
	}
}

func TestKilledSupervisorLeavesNothing(t *testing.T) {
	p := start(t, script(t, `perl -e '$| = 1; print "$$\n"; sleep 600' & wait`))
	child := printedPID(t, p)
	if err := syscall.Kill(p.pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if exit := finish(p); !exit.Lost {
		t.Errorf("got %+v", exit)
	}
	if left, _ := marked(p.marks); len(left) > 0 {
		t.Errorf("%v are left; its child was %d", left, child)
	}
}

func TestInitialized(t *testing.T) {
	spec := script(t, `echo $$; until [ -e go ]; do sleep 0.02; done; echo >fifo; echo >fifo; sleep 600`)
	spec.Initialized = filepath.Join(spec.Home, "fifo")
	p := start(t, spec)
	if printedPID(t, p); p.Status().Initialized {
		t.Fatal("initialised before it said so")
	}
	if err := os.WriteFile(filepath.Join(spec.Home, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it is initialised", func() bool { return p.Status().Initialized })
}

func TestStopThatComesAfterTheExitChangesNothing(t *testing.T) {
	// The child keeps the supervisor alive, and says when it has been signalled for outliving the command.
	p := start(t, script(t, `(trap 'echo outlived' TERM; touch ready; while :; do sleep 0.02; done) 2>/dev/null & until [ -e ready ]; do sleep 0.02; done`))
	eventually(t, "the command has ended", func() bool { return strings.Contains(output(t, p), "outlived") })
	p.Stop(0, Warning{})
	require.Equal(t, Exit{}, finish(p))
}

func TestDeletingTheDirectoryCannotHideThatItRan(t *testing.T) {
	p := start(t, script(t, `exit 4`))
	finish(p)
	require.NoError(t, os.RemoveAll(p.spool.ProcessesDir()))
	require.Equal(t, Exit{Code: 4}, finish(attach(t, p)))
}

func BenchmarkShortCommand(b *testing.B) {
	pool := &Pool{Spool: newSpool(b)}
	defer func() { require.NoError(b, pool.Close()) }()
	for b.Loop() {
		p, err := pool.Start(Spec{Name: "process", Command: []string{"true"}, Env: []string{"PATH=/usr/bin:/bin"}, Home: "/", Memory: 1 << 30})
		require.NoError(b, err)
		require.Equal(b, Exit{}, finish(p))
		require.NoError(b, p.Remove(false))
	}
}

func TestShutdownMarkInterruptsWhatRunsAndStartsNothing(t *testing.T) {
	spec := script(t, `touch stopping`)
	spec.ShutdownMark = filepath.Join(spec.Home, "stopping")
	require.Equal(t, Exit{Interrupted: true, Shutdown: true}, finish(start(t, spec)))
	require.Equal(t, Exit{Code: CannotStart, StartError: "the machine is shutting down", Fault: true}, finish(start(t, spec)))
}

func TestShutdownAtOnceIsNoSuccess(t *testing.T) {
	exit := finish(start(t, script(t, `kill $PPID; sleep 0.1`)))
	require.True(t, exit.Lost || exit.Shutdown, "%+v", exit)
}
