package supervisor

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func script(t *testing.T, text string) Spec {
	home := t.TempDir()
	marker := "MARKER=" + home
	return Spec{
		Command: []string{"sh", "-c", text}, Env: []string{"PATH=/usr/bin:/bin", marker}, Marker: marker, Home: home,
		Memory: 1 << 30, Grace: time.Minute, OutputHead: 1 << 10, OutputTail: 1 << 20,
	}
}

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	p, err := Start(filepath.Join(t.TempDir(), "process"), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := os.Stat(p.dir); err != nil {
			return
		}
		_ = p.Stop(0)
		finish(p)
		if err := p.Remove(); err != nil {
			t.Error(err)
		}
	})
	return p
}

func finish(p *Process) Exit { return *p.Watch(func() {}).Exit }

func output(t *testing.T, p *Process) string {
	t.Helper()
	var all []byte
	for from := int64(0); ; {
		offset, data, err := p.Output(from, 1<<20)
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
	if err := p.Stop(time.Hour); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it has had SIGTERM", func() bool { return strings.Contains(output(t, p), "term\n") })
	if !exists(pid) {
		t.Fatal("it was killed within its grace period")
	}
	if err := p.Stop(time.Millisecond); err != nil {
		t.Fatal(err)
	}
	if exit := finish(p); exit != (Exit{Code: 137}) {
		t.Errorf("got %+v", exit)
	}
	if err := p.Stop(0); err != nil {
		t.Errorf("stopping what has ended: %v", err)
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
		p, err := Attach(first.dir)
		if err != nil || p == nil {
			t.Fatalf("%s: got %v, %v", when, p, err)
		}
		if err := os.WriteFile(filepath.Join(spec.Home, "go"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if exit := finish(p); exit != (Exit{Code: 7}) || p.Marker != spec.Marker {
			t.Errorf("%s: got %+v", when, exit)
		}
	}
}

func TestAttachDropsWhatNeverStarted(t *testing.T) {
	for _, record := range []string{"", `{"command":["tr`, `{"command":["true"]}` + "\n"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, recordFile), []byte(record), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := Attach(dir)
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
	if left, _ := marked(p.Marker); len(left) > 0 {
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

// The byte at each offset is a function of the offset, so a reader that races the ring can check all that it gets.
type pattern struct{ offset, end int64 }

func patternAt(offset int64) byte { return byte(offset % 251) }

func (p *pattern) Read(buffer []byte) (int, error) {
	if p.offset == p.end {
		return 0, os.ErrClosed
	}
	buffer = buffer[:min(int64(len(buffer)), 1+p.offset*7%maxWrite, p.end-p.offset)]
	for i := range buffer {
		buffer[i] = patternAt(p.offset)
		p.offset++
	}
	return len(buffer), nil
}

func TestOutputKeepsHeadAndTail(t *testing.T) {
	const total = 20 << 20
	p := &Process{Spec: Spec{OutputHead: 1000, OutputTail: 100_000}, dir: t.TempDir()}
	written := make(chan error, 1)
	go func() { written <- keepOutput(p.path(outputFile), &p.Spec, &pattern{end: total}, func() {}) }()
	for from := int64(0); from < total; {
		offset, data, err := p.Output(from, 30_000)
		if err != nil {
			t.Fatal(err)
		}
		for i, b := range data {
			if b != patternAt(offset+int64(i)) {
				t.Fatalf("wrong byte at %d", offset+int64(i))
			}
		}
		from = offset + int64(len(data))
	}
	if err := <-written; err != nil {
		t.Fatal(err)
	}
	var want bytes.Buffer
	_, _ = want.ReadFrom(&pattern{end: 1000})
	_, _ = want.ReadFrom(&pattern{offset: total - 100_000, end: total})
	if got := output(t, p); got != want.String() {
		t.Errorf("kept %d bytes, want the first 1000 and the last 100000", len(got))
	}
	if info, err := os.Stat(p.path(outputFile)); err != nil || info.Size() > 200_000 {
		t.Errorf("the file is unbounded: %v, %v", info, err)
	}
}

func BenchmarkShortCommand(b *testing.B) {
	dir := filepath.Join(b.TempDir(), "process")
	for b.Loop() {
		p, err := Start(dir, Spec{Command: []string{"true"}, Env: []string{"PATH=/usr/bin:/bin"}, Home: "/", Memory: 1 << 30})
		if err != nil {
			b.Fatal(err)
		}
		if exit := finish(p); exit != (Exit{}) || p.Remove() != nil {
			b.Fatal(exit)
		}
	}
}
