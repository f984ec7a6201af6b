package systemtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/servertest"
)

const (
	liveCommands = 5

	// script notes in the file $0 what really happened. Told to stop, it exits 0 with its work undone.
	script = `trap 'exit 0' TERM; echo start$BERTH_PROCESS_INDEX >>$0; sleep $1 & wait
		until [ ! -e $2 ]; do sleep 0.1; done; echo end$BERTH_PROCESS_INDEX >>$0; echo said$BERTH_PROCESS_INDEX`
)

// fleet is real agents, and a user who keeps commands running on them.
type fleet struct {
	*load
	admin   *client.Client
	agents  [2]*agent
	user    string
	records string // the directory where commands note what they did
	random  *rand.Rand
	sent    int
	live    []int64
}

// agent is a `berth agent`. Under root its data directory is a small file system of its own.
type agent struct {
	*account
	name, disk string
	cmd        *exec.Cmd
	output     transcript
}

func isRoot() bool { return os.Geteuid() == 0 }

func (l *load) newFleet(seed uint64) *fleet {
	own, err := user.Current()
	must(l.t, err)
	f := &fleet{load: l, admin: l.client(0, patience), user: own.Username, records: l.openDir(), random: rand.New(rand.NewPCG(seed, workers))}
	for i := range f.agents {
		a := &agent{name: fmt.Sprint("agent", i), disk: l.openDir()}
		a.account = newAccount(l.t, "BERTH_URL="+strings.Join(l.urls, ","), "BERTH_TOKEN="+adminToken)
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
	dir, err := os.MkdirTemp("/tmp", "berth-fleet-")
	must(l.t, err)
	l.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(l.t, os.Chmod(dir, 0o777))
	return dir
}

func (a *agent) start() {
	a.cmd = a.command(context.Background(), "agent", "--name", a.name, "--data-dir", filepath.Join(a.disk, "agent"), "--memory=3GiB", "--cpu=8")
	a.cmd.Stdout, a.cmd.Stderr = &a.output, &a.output
	must(a.t, a.cmd.Start())
}

func (a *agent) kill() {
	_ = a.cmd.Process.Kill()
	_ = a.cmd.Wait()
}

// step submits a command if there is room for one: a fair-share job, or a gang that may preempt it.
func (f *fleet) step(ctx context.Context) (err error) {
	f.live = slices.DeleteFunc(f.live, func(id int64) bool {
		job, failure := f.admin.Job(ctx, id)
		err = errors.Join(err, failure)
		return job.State.Ended()
	})
	if err != nil || len(f.live) >= liveCommands {
		return err
	}
	f.sent++
	name := fmt.Sprint("command-", f.sent)
	request := client.Request{
		Name: name, User: f.user, Workdir: f.records, Class: "shared", Processes: 1 + f.random.IntN(3), Resources: resources(1, 1),
		Command: []string{"sh", "-c", script, name, fmt.Sprint(f.random.Float32() / 2), f.gate()},
	}
	if f.random.IntN(2) == 0 {
		request.Class, request.Requeue = "gang", f.random.IntN(2) == 0
	}
	job, err := f.admin.Submit(ctx, request)
	f.live = append(f.live, job.ID)
	return err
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

func (f *fleet) awaitMachine(a *agent, state nodepool.MachineState) {
	f.t.Helper()
	servertest.Eventually(f.t, fmt.Sprint(a.name, " to be ", state), func() bool {
		machine, err := f.admin.Machine(f.t.Context(), a.name)
		return err == nil && machine.State == state
	})
}

// finish waits until every command has ended and every agent has told all that it knows.
func (f *fleet) finish() {
	servertest.Eventually(f.t, "the commands to end", func() bool {
		for _, job := range allJobs(f.t, f.admin) {
			if job.Command != nil && (!job.State.Ended() || len(job.Allocations) > 0) {
				return false
			}
		}
		return len(f.agents[0].spools())+len(f.agents[1].spools()) == 0
	})
}

// checkCommands compares each command's outcome with what its processes noted, and takes it out of jobs.
func (f *fleet) checkCommands(admin *client.Client, jobs map[int64]client.Job) {
	t, succeeded := f.t, 0
	for id, job := range jobs {
		if job.Command == nil {
			continue
		}
		delete(jobs, id)
		record, _ := os.ReadFile(filepath.Join(f.records, job.Name)) // missing if nothing started
		runsAgain := job.Requeue || job.Class == "shared"
		if job.State != nodepool.Succeeded {
			if runsAgain || job.End != nodepool.EndMachineLost {
				t.Errorf("job %d, which does nothing wrong, is %s: %s", id, job.State, job.Cause)
			}
			continue
		}
		succeeded++
		var output strings.Builder
		must(t, admin.Logs(t.Context(), id, client.LogQuery{}, &output))
		for index := range job.Processes {
			count := func(text, word string) int { return strings.Count(text, fmt.Sprint(word, index, "\n")) }
			switch {
			case count(string(record), "end") == 0:
				t.Errorf("job %d succeeded, but its process %d never ran to its end: %q", id, index, record)
			case count(string(record), "start") > 1 && !runsAgain:
				t.Errorf("job %d may not run twice, but its process %d did: %q", id, index, record)
			case count(output.String(), "said") == 0:
				t.Errorf("job %d lacks the output of its process %d: %q", id, index, &output)
			}
		}
	}
	if succeeded == 0 {
		t.Error("no command succeeded")
	}
	t.Logf("%d of %d commands succeeded", succeeded, f.sent)
}

var machineFaults = []fault{
	{"fill an agent's disk", func(s *site, l *load, _, _ *member) {
		if !isRoot() {
			s.t.Skip("mounting a file system needs root")
		}
		sick, release := l.fleet.busyAgent()
		filler := filepath.Join(sick.disk, "filler")
		if err := os.WriteFile(filler, make([]byte, 17<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			s.t.Fatalf("the disk did not fill: %v", err)
		}
		release()
		l.advance(400)
		must(s.t, os.Remove(filler))
		l.fleet.awaitMachine(sick, nodepool.Online)
	}},
	{"delete an agent's spools", func(s *site, l *load, _, _ *member) {
		robbed, release := l.fleet.busyAgent()
		defer release()
		for _, spool := range robbed.spools() {
			_ = os.RemoveAll(spool) // its supervisor may be writing there
		}
		l.advance(100)
	}},
	{"bring an agent back late", func(_ *site, l *load, _, _ *member) {
		late, release := l.fleet.busyAgent()
		late.kill()
		release()
		l.fleet.awaitMachine(late, nodepool.Down)
		l.advance(30)
		late.start()
		l.fleet.awaitMachine(late, nodepool.Online)
	}},
}
