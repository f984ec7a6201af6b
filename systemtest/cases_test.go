package systemtest

import (
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func TestKillAfterAcknowledgedSubmissionsLosesNone(t *testing.T) {
	t.Parallel()
	const clients, each = 10, 50
	server := newAccount(t, "BERTH_ADMIN_TOKEN="+adminToken).serve()
	admin := server.client(adminToken)
	var told [clients * each]client.Job
	var submitting sync.WaitGroup
	for c := range clients {
		submitting.Go(func() {
			for i := c * each; i < (c+1)*each; i++ {
				var err error
				if told[i], err = admin.Submit(t.Context(), client.Request{Name: fmt.Sprint("job-", i)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	submitting.Wait()
	server.kill()
	server.start()

	jobs := allJobs(t, admin)
	if len(jobs) != len(told) {
		t.Errorf("%d of %d jobs are there", len(jobs), len(told))
	}
	for _, job := range told {
		if jobs[job.ID].Name != job.Name {
			t.Errorf("%s was job %d, which is now %q", job.Name, job.ID, jobs[job.ID].Name)
		}
	}
	next, err := admin.Submit(t.Context(), client.Request{})
	must(t, err)
	if _, used := jobs[next.ID]; used {
		t.Errorf("id %d was used again", next.ID)
	}
}

func TestLeaderFrozenInMidPassCannotCommit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	leader, standby := s.roles()
	machine := client.MachineSpec{Name: "only", Resources: resources(64, 8)}
	_, err := leader.client(adminToken).PutMachine(t.Context(), machine)
	must(t, err)

	// The leader has given the machine to one job, and freezes before the database hears of it.
	commit := s.catch(unsent)
	once, err := client.New(client.Options{URLs: []string{leader.url}, Token: adminToken, RetryFor: -1, AttemptTimeout: patience})
	must(t, err)
	answered := make(chan error, 1)
	go func() {
		_, err := once.Submit(t.Context(), client.Request{Name: "stale", Resources: machine.Resources})
		answered <- err
	}()
	await(t, "the commit", commit.sprung)
	leader.signal(syscall.SIGSTOP)

	s.awaitTakeover(standby)
	winner, err := standby.client(adminToken).Submit(t.Context(), client.Request{Name: "winner", Resources: machine.Resources})
	must(t, err)

	close(commit.release)
	if verdict := await(t, "the commit's fate", commit.verdict); !strings.Contains(verdict, "no longer holds the lease") {
		t.Errorf("the old leader's commit was not fenced off: %q", verdict)
	}
	leader.signal(syscall.SIGCONT)
	if err := await(t, "the old leader's answer", answered); client.StatusOf(err) != 503 {
		t.Errorf("the old leader's caller got %v", err)
	}
	for _, m := range s.members {
		if jobs := allJobs(t, m.client(adminToken)); len(jobs) != 1 || jobs[winner.ID].Name != "winner" || jobs[winner.ID].State != nodepool.Running {
			t.Errorf("%s shows %+v", m.url, jobs)
		}
	}
}
