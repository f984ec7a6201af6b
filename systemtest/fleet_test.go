package systemtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/servertest"
)

const (
	// agentRoom is how many processes of 1GiB fit on an agent's machine.
	agentRoom = 3

	// signIn begins each job's script. It notes the process, and holds one of its machine's seats until it has gone.
	signIn = `echo $BERTH_PROCESS_ID >>started
		for seat in 1 2 3 none; do exec 9>>$BERTH_MACHINE.seat$seat; flock -n 9; [ $? = 1 ] || break; done
		[ $seat != none ] || echo $BERTH_PROCESS_ID >>unseated
		`

	// healthCheck fails while there is a complaint beside it.
	healthCheck = "#!/bin/sh\n[ ! -e complaint ] || ! cat complaint\n"
)

// fleet is real agents, and a user who keeps commands running on them.
type fleet struct {
	*load
	admin    *client.Client
	agents   [2]*agent
	user     string
	records  string // the directory where commands note what they did
	random   *rand.Rand
	sent     int
	commands sync.Map // the name of each that was acknowledged, by id
}

// agent is a `berth agent`. Under root its data directory is a small file system of its own.
type agent struct {
	*account
	name, disk string
	cmd        *exec.Cmd
	output     transcript
}

func isRoot() bool { return os.Geteuid() == 0 }

func (l *load) newFleet() *fleet {
	own, err := user.Current()
	must(l.t, err)
	f := &fleet{load: l, admin: l.client(0, patience), user: own.Username, records: l.openDir(), random: rand.New(rand.NewPCG(l.seed, workers))}
	// A command that reads the lifeline ends when the test does, as one at the gate does.
	lifeline := filepath.Join(f.records, "lifeline")
	must(l.t, syscall.Mkfifo(lifeline, 0o644))
	held, err := os.OpenFile(lifeline, os.O_RDWR, 0)
	must(l.t, err)
	l.t.Cleanup(func() { _, _, _ = os.Remove(lifeline), held.Close(), os.Remove(f.gate()) })
	for i := range f.agents {
		a := &agent{name: fmt.Sprint("agent", i), disk: l.openDir()}
		a.account = newAccount(l.t, "BERTH_URL="+strings.Join(l.urls, ","), "BERTH_TOKEN="+adminToken)
		must(l.t, os.WriteFile(filepath.Join(a.home, "check"), []byte(healthCheck), 0o700))
		if isRoot() {
			must(l.t, exec.Command("mount", "-t", "tmpfs", "-o", "size=16m,mode=755", "none", a.disk).Run())
			l.t.Cleanup(func() { must(l.t, exec.Command("umount", "--lazy", a.disk).Run()) })
			a.env = append(a.env, "BERTH_AGENT_RUN_AS=nobody")
		}
		l.t.Cleanup(func() {
			a.kill()
			if l.t.Failed() || strings.Contains(a.output.String(), "DATA RACE") {
				l.t.Errorf("%s wrote:\n%s", a.name, a.output.String())
			}
		})
		a.start()
		f.agents[i] = a
	}
	return f
}

// openDir is a temporary directory that every account may use.
func (l *load) openDir() string {
	dir := evidenceDir(l.t, "berth-fleet-")
	must(l.t, os.Chmod(dir, 0o777))
	return dir
}

func (a *agent) start() {
	a.cmd = a.command(context.Background(), "agent", "--name", a.name, "--data-dir", filepath.Join(a.disk, "agent"),
		fmt.Sprint("--memory=", agentRoom, "GiB"), "--cpu=8", "--health-check", filepath.Join(a.home, "check"), "--health-every=2s")
	a.cmd.Stdout, a.cmd.Stderr = &a.output, &a.output
	must(a.t, a.cmd.Start())
}

func (a *agent) kill() {
	_ = a.cmd.Process.Kill()
	_ = a.cmd.Wait()
}

// gate is a file that keeps commands from ending while it exists.
func (f *fleet) gate() string { return filepath.Join(f.records, "gate") }

// busyAgent returns an agent with a command that runs until release is called.
func (f *fleet) busyAgent() (busy *agent, release func()) {
	must(f.t, os.WriteFile(f.gate(), nil, 0o644))
	servertest.Eventually(f.t, "a command to run", func() bool {
		time.Sleep(200 * time.Millisecond) // for those that were past the gate to be reported
		for _, busy = range f.agents {
			if slices.ContainsFunc(busy.spools(), func(spool string) bool {
				record, _ := os.ReadFile(filepath.Join(spool, "record"))
				return !strings.Contains(string(record), serviceName)
			}) {
				return true
			}
		}
		return false
	})
	return busy, func() { must(f.t, os.Remove(f.gate())) }
}

func (a *agent) spools() []string {
	stops, _ := filepath.Glob(filepath.Join(a.disk, "agent", "processes", "*", "stop"))
	for i, stop := range stops {
		stops[i] = filepath.Dir(stop)
	}
	return stops
}

// machine is the zero value until the agent has joined.
func (f *fleet) machine(a *agent) client.Machine {
	time.Sleep(easyPace) // it is polled
	machine, err := f.admin.Machine(f.t.Context(), a.name)
	if client.StatusOf(err) != http.StatusNotFound {
		must(f.t, err)
	}
	return machine
}

func (f *fleet) awaitMachine(a *agent, state nodepool.MachineState) {
	f.t.Helper()
	servertest.Eventually(f.t, fmt.Sprint(a.name, " to be ", state), func() bool { return f.machine(a).State == state })
}

// finish waits until every command has ended and every agent has told all that it knows.
func (f *fleet) finish() {
	servertest.Eventually(f.t, "the commands to end", func() bool {
		time.Sleep(easyPace)
		jobs, err := f.admin.AllJobs(f.t.Context(), client.JobQuery{JobFilter: client.JobFilter{User: f.user}})
		must(f.t, err)
		return len(f.agents[0].spools())+len(f.agents[1].spools()) == 0 &&
			!slices.ContainsFunc(jobs, func(job client.Job) bool { return !job.State.Ended() || len(job.Allocations) > 0 })
	})
}

// noted returns the words that processes have written to a file.
func (f *fleet) noted(name string) []string {
	text, _ := os.ReadFile(filepath.Join(f.records, name)) // missing if none has
	return strings.Fields(string(text))
}

// checkProcesses goes by what signIn noted, and so does not take Berth's word.
func (f *fleet) checkProcesses() {
	started := f.noted("started")
	slices.Sort(started)
	for i := 1; i < len(started); i++ {
		if started[i] == started[i-1] {
			f.t.Errorf("process %s was started twice", started[i])
		}
	}
	if unseated := f.noted("unseated"); len(unseated) > 0 {
		f.t.Errorf("processes %v were started on a full machine", unseated)
	}
	f.t.Logf("checked %d processes", len(started))
}
