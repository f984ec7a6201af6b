package systemtest

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/servertest"
)

const (
	adminToken = "the-admin-token-of-the-tests"
	patience   = 3 * time.Minute
)

// program is the berth binary under test.
var program string

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "berth-systemtest-")
	if err == nil {
		err = build(dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// build gives the program the race detector if the tests have it.
func build(dir string) error {
	program = filepath.Join(dir, "berth")
	args := []string{"build", "-buildvcs=false", "-ldflags=-w", "-o", program}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if isLong() {
		overlay, err := steppableClock(dir)
		if err != nil {
			return err
		}
		args = append(args, "-overlay", overlay)
	}
	if output, err := exec.Command("go", append(args, "../cmd/berth")...).CombinedOutput(); err != nil {
		return fmt.Errorf("building berth: %w\n%s", err, output)
	}
	return nil
}

// account is a home directory and an environment to run berth in.
type account struct {
	t    testing.TB
	home string
	env  []string
}

func newAccount(t testing.TB, env ...string) *account {
	home := t.TempDir()
	return &account{t: t, home: home, env: append([]string{
		"HOME=" + home, "TMPDIR=" + home, "BERTH_RUNTIME_DIR=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0",
		"BERTH_POSTGRES_BIN=" + os.Getenv("BERTH_POSTGRES_BIN"),
	}, env...)}
}

func (a *account) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = a.home, a.env
	return cmd
}

// run returns the standard output of a command that must succeed.
func (a *account) run(args ...string) string {
	a.t.Helper()
	var complaint bytes.Buffer
	cmd := a.command(a.t.Context(), args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		a.t.Fatalf("berth %s: %v\n%s", strings.Join(args, " "), err, &complaint)
	}
	return strings.TrimSpace(string(output))
}

// refuses checks that a command fails, and names the cause.
func (a *account) refuses(cause string, args ...string) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), patience)
	defer cancel()
	if output, err := a.command(ctx, args...).CombinedOutput(); err == nil || !strings.Contains(string(output), cause) {
		a.t.Errorf("berth %s: got %v and %q, want a failure with %q", strings.Join(args, " "), err, output, cause)
	}
}

// instance is a `berth serve` that keeps its address through restarts.
type instance struct {
	*account
	address, url string
	args         []string
	http         *http.Client
	output       transcript

	cmd    *exec.Cmd
	exited chan struct{}
}

// newInstance prepares a server without starting it.
func (a *account) newInstance(args ...string) *instance {
	i := &instance{account: a, address: freeAddress(a.t), args: args, http: &http.Client{Transport: &http.Transport{}}}
	i.url = "http://" + i.address
	a.t.Cleanup(func() {
		if i.running() {
			i.signal(syscall.SIGCONT)
			i.stop()
		}
		if text := i.output.String(); strings.Contains(text, "DATA RACE") || strings.Contains(text, "panic") {
			a.t.Errorf("the server at %s raced or panicked", i.address)
		}
		if a.t.Failed() {
			a.t.Logf("the server at %s wrote:\n%s", i.address, i.output.String())
		}
	})
	return i
}

// serve starts a server and waits until it is ready.
func (a *account) serve(args ...string) *instance {
	a.t.Helper()
	i := a.newInstance(args...)
	i.start()
	return i
}

func (i *instance) start() {
	i.t.Helper()
	cmd := i.command(context.Background(), append([]string{"serve", "--listen", i.address, "--log-level", "warn"}, i.args...)...)
	cmd.Stdout, cmd.Stderr = &i.output, &i.output
	must(i.t, cmd.Start())
	exited := make(chan struct{})
	i.cmd, i.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // stop looks at the status
		close(exited)
	}()
	i.awaitReady()
}

func (i *instance) awaitReady() {
	i.t.Helper()
	servertest.Eventually(i.t, i.url+" to be ready", func() bool {
		if !i.running() {
			i.t.Fatalf("the server exited: %s", i.cmd.ProcessState)
		}
		return i.status(http.MethodGet, "/readyz") == http.StatusOK
	})
}

func (i *instance) running() bool {
	select {
	case <-i.exited:
		return false
	default:
		return i.exited != nil
	}
}

func (i *instance) signal(signal syscall.Signal) { must(i.t, i.cmd.Process.Signal(signal)) }

func (i *instance) kill() {
	i.signal(syscall.SIGKILL)
	<-i.exited
}

// stop is Ctrl-C, which must end the server with status 0.
func (i *instance) stop() {
	i.t.Helper()
	i.signal(syscall.SIGINT)
	select {
	case <-i.exited:
	case <-time.After(patience):
		i.signal(syscall.SIGQUIT) // for its stacks
		<-i.exited
	}
	if !i.cmd.ProcessState.Success() {
		i.t.Errorf("the server did not stop cleanly: %s", i.cmd.ProcessState)
	}
}

// status makes one call as the admin, and returns 0 if there is no answer.
func (i *instance) status(method, path string) int {
	ctx, cancel := context.WithTimeout(i.t.Context(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, i.url+path, nil)
	must(i.t, err)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := i.http.Do(request)
	if err != nil {
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func (i *instance) client(token string) *client.Client {
	c, err := client.New(client.Options{URLs: []string{i.url}, Token: token, HTTPClient: i.http, RetryFor: patience})
	must(i.t, err)
	return c
}

var ports struct {
	sync.Mutex
	last int
}

// freeAddress stays below the range that systems give to outgoing connections, so that none takes
// the port while its server restarts.
func freeAddress(t testing.TB) string {
	const first, count = 20000, 10000
	ports.Lock()
	defer ports.Unlock()
	for range count {
		ports.last++
		address := fmt.Sprintf("127.0.0.1:%d", first+(os.Getpid()*97+ports.last)%count)
		if listener, err := net.Listen("tcp", address); err == nil {
			must(t, listener.Close())
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// transcript is a process's output.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// await waits for a channel to deliver or close.
func await[T any](t testing.TB, what string, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}
