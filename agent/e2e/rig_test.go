// Package e2e tests the berth binary's agent, run and logs commands against a real server.
package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("/tmp", "berth-e2e-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "berth")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	output, err := exec.Command("go", "build", "-race="+strconv.FormatBool(race), "-o", binary, "../../cmd/berth").CombinedOutput()
	if err != nil || os.Chmod(dir, 0o755) != nil {
		panic(fmt.Sprintf("building berth: %v\n%s", err, output))
	}
	m.Run()
}

const configuration = `
nodepools: [{name: default, quantum: 64MiB}]
classes:
  - {name: reserve, policy: RESERVE, nodepool: default, default: true}
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, preempt_grace: 1h}
  - {name: hasty, policy: FIXED_SHARE, nodepool: default, preempt_grace: 1s}
  - {name: normal, policy: FAIR_SHARE, nodepool: default, default: true, preempt_grace: 1h}
  - {name: ramped, policy: FAIR_SHARE, nodepool: default, initialization_cap: 1}
`

// rig is a server and its agents. Under root, jobs run as nobody; otherwise as the developer.
type rig struct {
	*testing.T
	server *servertest.Server // nil if the server is a process
	url    string
	admin  *client.Client
	user   string   // whose jobs the agents can run
	token  string   // that user's
	dir    string   // where jobs start, and may write
	agents string   // the variable with which a command finds this rig's agents, and no others
	env    []string // further variables for its commands
}

func isRoot() bool { return os.Geteuid() == 0 }

func newRig(t *testing.T, configure ...func(*server.Options)) *rig {
	t.Parallel()
	s := servertest.Start(t, configure...)
	r := rigOn(t, s.URL, s.Admin)
	r.server = s
	return r
}

func rigOn(t *testing.T, url string, admin *client.Client) *rig {
	own, err := user.Current()
	require.NoError(t, err)
	r := &rig{T: t, url: url, admin: admin, user: own.Username, dir: openDir(t), agents: "BERTH_RUNTIME_DIR=" + openDir(t)}
	if isRoot() {
		r.user = "ann"
	}
	r.token = r.newToken(r.user, client.RoleUser)
	_, err = admin.PutConfig(t.Context(), []byte(configuration), 0)
	require.NoError(t, err)
	return r
}

// openDir is a temporary directory that every account may use.
func openDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "berth-e2e-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o777))
	dir, err = filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	return dir
}

func (r *rig) newToken(name string, role client.Role) string {
	token, err := r.admin.CreateToken(r.Context(), client.TokenRequest{Name: name, Role: role})
	require.NoError(r, err)
	return token.Secret
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	servertest.Eventually(r, what, holds)
}

// transcript collects what a process prints.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// program is a berth command, which is killed if it outlasts the test.
type program struct {
	*exec.Cmd
	t        *testing.T
	out, log transcript
}

func newProgram(t *testing.T, env []string, args ...string) *program {
	p := &program{Cmd: exec.Command(binary, args...), t: t}
	home := openDir(t)
	p.Env = append([]string{"PATH=/usr/bin:/bin:/usr/sbin", "HOME=" + home, "BERTH_RUNTIME_DIR=" + home, "GORACE=atexit_sleep_ms=0"}, env...)
	p.Stdout, p.Stderr = &p.out, &p.log
	return p
}

func (p *program) start() *program {
	require.NoError(p.t, p.Start())
	p.t.Cleanup(func() {
		p.end(syscall.SIGKILL)
		if strings.Contains(p.log.String(), "DATA RACE") {
			p.t.Fail()
		}
		if p.t.Failed() {
			p.t.Logf("%v:\n%s", p.Args, p.log.String())
		}
	})
	return p
}

// end sends a signal and returns the exit code.
func (p *program) end(signal syscall.Signal) int {
	_ = p.Process.Signal(signal)
	return p.wait()
}

func (p *program) wait() int {
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

func (p *program) awaitLog(text string) {
	p.t.Helper()
	servertest.Eventually(p.t, p.Args[1]+" to say "+text, func() bool { return strings.Contains(p.log.String(), text) })
}

// berth starts a command as the rig's user.
func (r *rig) berth(args ...string) *program {
	p := newProgram(r.T, []string{"BERTH_URL=" + r.url, "BERTH_TOKEN=" + r.token}, args...)
	p.Dir = r.dir
	return p.start()
}

// machine is what it takes to start an agent, again and again.
type machine struct {
	*program
	rig                  *rig
	name, token, dataDir string
	flags, env           []string
	wrapper              []string // a command that runs the agent
	account              *syscall.Credential
}

func (r *rig) newMachine(name string, flags ...string) *machine {
	m := &machine{rig: r, name: name, token: r.newToken(name, client.RoleAgent), dataDir: filepath.Join(openDir(r.T), "agent"), flags: flags}
	// Supervisors outlive their agent by design.
	r.Cleanup(func() {
		spool := supervisor.Spool(m.dataDir)
		dirs, _ := spool.Supervisors()
		for _, dir := range dirs {
			if p, _ := spool.Attach(dir); p != nil {
				p.Stop(0, supervisor.Warning{})
			}
		}
	})
	return m
}

// usualMachine has 1GiB and can run the rig's user's jobs.
func (r *rig) usualMachine(name string, flags ...string) *machine {
	flags = append(flags, "--memory=1GiB", "--cpu=4")
	if isRoot() {
		flags = append(flags, "--run-as=nobody")
	}
	return r.newMachine(name, flags...)
}

func (r *rig) agent(name string, flags ...string) *machine {
	return r.usualMachine(name, flags...).join()
}

func (m *machine) launch() *machine {
	env := append([]string{"BERTH_URL=" + m.rig.url, "BERTH_TOKEN=" + m.token, m.rig.agents}, m.env...)
	m.program = newProgram(m.rig.T, env, append([]string{"agent", "--name", m.name, "--data-dir", m.dataDir}, m.flags...)...)
	if len(m.wrapper) > 0 {
		wrapped := exec.Command(m.wrapper[0], slices.Concat(m.wrapper[1:], m.Args)...)
		m.Path, m.Args = wrapped.Path, wrapped.Args
	}
	m.SysProcAttr = &syscall.SysProcAttr{Credential: m.account}
	m.start()
	return m
}

func (m *machine) join() *machine {
	m.launch().awaitLog(`"joined"`)
	return m
}

func (r *rig) machine(name string) client.Machine {
	machine, err := r.admin.Machine(r.Context(), name)
	require.NoError(r, err)
	return machine
}

func (r *rig) awaitMachine(name string, state nodepool.MachineState) {
	r.Helper()
	r.eventually(name+" to be "+string(state), func() bool { return r.machine(name).State == state })
}

func resources(pairs ...string) (list quantity.List) {
	for pair := range slices.Chunk(pairs, 2) {
		value, err := quantity.Parse(pair[0], pair[1])
		if err != nil {
			panic(err)
		}
		list = list.With(pair[0], value)
	}
	return list
}

// submit runs a shell script. In it, "await NAME" waits until the test has called allow with that name.
func (r *rig) submit(request client.Request, script string) int64 {
	if request.User == "" {
		request.User = r.user
	}
	if request.Workdir == "" {
		request.Workdir = r.dir
	}
	if script != "" {
		request.Command = []string{"sh", "-c", `await() { until [ -e "$1" ]; do sleep 0.05; done; }; ` + script}
	}
	job, err := r.admin.Submit(r.Context(), request)
	require.NoError(r, err)
	return job.ID
}

func (r *rig) allow(name string) {
	require.NoError(r, os.WriteFile(filepath.Join(r.dir, name), nil, 0o644))
}

// lines returns those that jobs have written to a file.
func (r *rig) lines(name string) []string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name))
	return strings.Fields(string(text))
}

// pid waits for a job to write a process id to a file.
func (r *rig) pid(name string) int {
	r.Helper()
	r.eventually("a process id in "+name, func() bool { return len(r.lines(name)) > 0 })
	pid, err := strconv.Atoi(r.lines(name)[0])
	require.NoError(r, err)
	return pid
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func (r *rig) job(id int64) client.Job {
	job, err := r.admin.Job(r.Context(), id)
	require.NoError(r, err)
	return job
}

func (r *rig) cancel(id int64) {
	_, err := r.admin.Cancel(r.Context(), id)
	require.NoError(r, err)
}

// finished waits until a job has ended and holds nothing.
func (r *rig) finished(id int64) (job client.Job) {
	r.Helper()
	r.eventually(fmt.Sprint("job ", id, " to finish"), func() bool {
		job = r.job(id)
		return job.State.Ended() && len(job.Allocations) == 0
	})
	return job
}

func (r *rig) logs(id int64) string {
	var text strings.Builder
	require.NoError(r, r.admin.Logs(r.Context(), id, client.LogQuery{}, &text))
	return text.String()
}

func (r *rig) awaitOutput(id int64, text string) {
	r.Helper()
	r.eventually(fmt.Sprintf("job %d to print %q", id, text), func() bool { return strings.Contains(r.logs(id), text) })
}

// succeeds returns the output of a job that must succeed.
func (r *rig) succeeds(id int64) string {
	r.Helper()
	job := r.finished(id)
	require.Equal(r, nodepool.Succeeded, job.State, "%s\n%s", job.Cause, r.logs(id))
	return r.logs(id)
}

func (r *rig) fails(id int64, cause string) client.Job {
	r.Helper()
	job := r.finished(id)
	require.Equal(r, nodepool.Failed, job.State, job.Cause)
	require.Regexp(r, cause, job.Cause)
	return job
}

func (r *rig) history(id int64) (text string) {
	history, err := r.admin.History(r.Context(), id)
	require.NoError(r, err)
	for _, event := range history.Events {
		text += string(event.Kind) + ": " + event.Text + "\n"
	}
	return text
}

func (r *rig) awaitReason(id int64, text string) *client.Deferral {
	r.Helper()
	var d *client.Deferral
	r.eventually(fmt.Sprintf("job %d to wait because of %q", id, text), func() bool {
		d = r.job(id).Deferral
		return d != nil && strings.Contains(string(d.Code)+": "+d.Message, text)
	})
	return d
}

// pathWith returns a PATH for an agent on which one program is a shell script.
func pathWith(t *testing.T, name, script string) string {
	dir := openDir(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	return "PATH=" + dir + ":/usr/bin:/bin"
}

// listGPUs stands in for nvidia-smi's answer to the agent's query.
func listGPUs(count int) string {
	return fmt.Sprintf(`for i in $(seq 0 %d); do echo "$i, GPU-$i$i$i$i, NVIDIA A100-SXM4-80GB, 81920"; done`, count-1)
}

// supervisorOf returns the process id of the supervisor of a job's shell.
func supervisorOf(t *testing.T, pid int) int {
	parent, err := (&process.Process{Pid: int32(pid)}).Ppid()
	require.NoError(t, err)
	return int(parent)
}
