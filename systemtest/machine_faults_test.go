package systemtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/servertest"
)

var machineFaults = []fault{
	{"fill an agent's disk", func(s *site, l *load, _, _ *member) {
		if !isRoot() {
			s.t.Log("left out: mounting a file system needs root")
			return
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

var failHealthCheck = fault{"fail a machine's health check", func(s *site, l *load, _, _ *member) {
	const reason = "the fan has stopped"
	t, f := s.t, l.fleet
	sick, release := f.busyAgent()
	awaitDrains := func(reasons ...string) {
		servertest.Eventually(t, fmt.Sprintf("%s to have the drains %q", sick.name, reasons), func() bool {
			return slices.EqualFunc(f.machine(sick).Drains, reasons, func(d client.Drain, reason string) bool { return d.Reason == reason })
		})
	}
	complaint := filepath.Join(sick.home, "complaint")
	must(t, os.WriteFile(complaint, []byte(reason), 0o600))
	awaitDrains(reason)
	release()
	probe := f.probe(client.Request{Command: []string{"true"}, Machines: []string{sick.name}})

	s.crashLeader()
	sick.kill()
	sick.start()
	l.advance(100)
	_, err := f.admin.Drain(t.Context(), sick.name, client.DrainRequest{Reason: "repair"})
	must(t, err)
	awaitDrains(reason, "repair")
	must(t, os.Remove(complaint))
	awaitDrains("repair")
	job, err := f.admin.Job(t.Context(), probe)
	if must(t, err); job.State != nodepool.Deferred {
		t.Errorf("job %d, which needs the drained %s, is %s", probe, sick.name, job.State)
	}
	_, err = f.admin.Resume(t.Context(), sick.name)
	must(t, err)
	f.expect(probe, nodepool.Succeeded)
}}

var failWorkOnOneMachine = fault{"fail some work on one machine", func(s *site, l *load, _, _ *member) {
	t, f := s.t, l.fleet
	bad, good := f.agents[0], f.agents[1]
	run := func(tasks string, want nodepool.State, machines ...string) {
		script := signIn + "[ $BERTH_MACHINE != " + bad.name + " ]"
		f.expect(f.probe(client.Request{Script: script, Array: tasks, Machines: machines}), want)
	}
	// A leader that reloads begins its count again.
	servertest.Eventually(t, bad.name+" to shun the work", func() bool {
		run("0", nodepool.Succeeded, good.name)
		run("1-8", nodepool.Failed, bad.name)
		return len(f.machine(bad).Shuns) > 0
	})
	s.crashLeader()
	run("1-12", nodepool.Succeeded)
	if m := f.machine(bad); len(m.Shuns) != 1 || len(m.Drains) > 0 {
		t.Errorf("after a failover %s has the shuns %+v and the drains %+v", bad.name, m.Shuns, m.Drains)
	}
}}

// probe submits work that goes ahead of the load's. Its caller checks the outcome.
func (f *fleet) probe(request client.Request) int64 {
	request.Name, request.Class, request.Requeue = "probe", "probe", true
	job, err := f.submit(f.t.Context(), request)
	must(f.t, err)
	return job.ID
}

func (f *fleet) expect(id int64, want nodepool.State) {
	f.t.Helper()
	servertest.Eventually(f.t, fmt.Sprintf("job %d to end", id), func() bool {
		f.pause(easyPace)
		job, err := f.admin.Job(f.t.Context(), id)
		if must(f.t, err); job.State.Ended() && job.State != want {
			f.t.Errorf("job %d is %s, not %s: %s", id, job.State, want, job.Cause)
		}
		return job.State.Ended()
	})
}
