package systemtest

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/servertest"
)

// fault does harm while the load runs, and undoes only its own part: Berth must do the rest.
type fault struct {
	name   string
	inject func(s *site, l *load, leader, standby *member)
}

var serverFaults = []fault{
	{"freeze the leader", func(s *site, l *load, leader, standby *member) {
		leader.signal(syscall.SIGSTOP)
		s.awaitTakeover(standby)
		l.advance(30)
		leader.signal(syscall.SIGCONT)
	}},
	{"freeze the leader in mid-transaction", func(s *site, l *load, _, _ *member) {
		commit := s.catch(uncommitted)
		await(s.t, "a commit", commit.sprung)
		leader, standby := s.byLease()
		leader.signal(syscall.SIGSTOP)
		servertest.Eventually(s.t, "the transaction to hold its locks", func() bool {
			return s.ask(`SELECT count(*) > 0 FROM pg_locks WHERE relation = 'journal'::regclass AND mode = 'RowExclusiveLock'`) == "true"
		})
		s.awaitTakeover(standby)
		l.advance(30)
		close(commit.release)
		leader.signal(syscall.SIGCONT)
		if verdict := await(s.t, "the old commit's fate", commit.verdict); !strings.Contains(verdict, "terminating connection") {
			s.t.Errorf("the frozen leader's session was not ended: %q", verdict)
		}
	}},
	{"hang the database", func(s *site, _ *load, leader, standby *member) {
		leader.wire.flow.Lock()
		defer leader.wire.flow.Unlock()
		standby.wire.flow.Lock()
		defer standby.wire.flow.Unlock()
		s.expectUnavailable()
	}},
	{"cut the leader off from the database", func(s *site, l *load, leader, standby *member) {
		leader.wire.flow.Lock()
		defer leader.wire.flow.Unlock()
		s.awaitTakeover(standby)
		l.advance(30)
		if status := leader.status(http.MethodGet, client.Prefix+"/jobs?state=live"); status != http.StatusServiceUnavailable {
			s.t.Errorf("the deposed leader answered a read with %d", status)
		}
	}},
	{"kill the leader", func(s *site, l *load, leader, standby *member) {
		leader.kill()
		s.awaitTakeover(standby)
		l.advance(30)
		leader.start()
	}},
	{"stop the leader", func(s *site, l *load, leader, standby *member) {
		leader.stop()
		s.awaitTakeover(standby)
		l.advance(30)
		leader.start()
	}},
	{"kill both servers", func(_ *site, _ *load, leader, standby *member) {
		standby.kill()
		leader.kill()
		leader.start()
		standby.start()
	}},
	{"kill the agents", func(_ *site, l *load, _, _ *member) {
		for range 3 {
			for _, a := range l.fleet.agents {
				a.kill()
				a.start()
			}
			l.advance(100)
		}
	}},
	{"lose the answer to a commit", func(s *site, l *load, _, _ *member) {
		for range 3 {
			commit := s.catch(unanswered)
			if verdict := await(s.t, "a commit", commit.verdict); verdict != "" {
				s.t.Errorf("the commit was refused, so no answer was lost: %q", verdict)
			}
			l.advance(20)
		}
	}},
	{"restart the database", func(s *site, _ *load, _, _ *member) {
		s.stopDatabase()
		s.expectUnavailable()
		s.startDatabase()
	}},
	{"kill the database", func(s *site, _ *load, _, _ *member) {
		killed := s.postmaster()
		if killed <= 1 {
			s.t.Fatal("the database has no process id")
		}
		must(s.t, syscall.Kill(-killed, syscall.SIGKILL))
		servertest.Eventually(s.t, "a new postmaster", func() bool { return s.postmaster() != killed && s.holder() != "" })
	}},
	{"make the database read-only", func(s *site, _ *load, _, _ *member) {
		s.exec("ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()")
		s.expectUnavailable()
		s.exec("ALTER SYSTEM RESET default_transaction_read_only", "SELECT pg_reload_conf()")
	}},
	{"refuse commits as a full disk does", func(s *site, _ *load, _, _ *member) {
		allow := s.refuse("AFTER INSERT ON journal INITIALLY DEFERRED FOR EACH ROW")
		servertest.Eventually(s.t, "several commits to be refused", func() bool {
			return s.ask("SELECT last_value >= 4 FROM faults.refusals") == "true"
		})
		allow()
	}},
	{"step the database's clock", func(s *site, l *load, _, _ *member) {
		for _, step := range []string{"1 hour", "-2 hours"} {
			s.exec("UPDATE faults.clock SET step = step + interval '" + step + "'")
			servertest.Eventually(s.t, "the lease to be renewed by the new time", func() bool {
				return s.ask("SELECT abs(extract(epoch FROM renewed_at - clock_timestamp())) < 600 FROM lease") == "true"
			})
			l.advance(30)
		}
	}},
}

// expectUnavailable checks that both servers stay alive, and say that they cannot serve.
func (s *site) expectUnavailable() {
	s.t.Helper()
	for _, m := range s.members {
		servertest.Eventually(s.t, "/readyz to fail", func() bool { return m.status(http.MethodGet, "/readyz") == http.StatusServiceUnavailable })
	}
	for _, m := range s.members {
		for _, call := range []struct {
			method, path string
			want         int
		}{
			{http.MethodGet, "/healthz", http.StatusOK},
			{http.MethodGet, client.Prefix + "/jobs", http.StatusServiceUnavailable},
			{http.MethodPost, client.Prefix + "/machines/m1/resume", http.StatusServiceUnavailable},
		} {
			if status := m.status(call.method, call.path); status != call.want {
				s.t.Errorf("with the database away, %s %s answered %d", call.method, call.path, status)
			}
		}
	}
}

func (f fault) apply(s *site, l *load) {
	leader, standby := s.roles()
	l.harmed = l.harmed || slices.ContainsFunc(slices.Concat(machineFaults, []fault{failHealthCheck}), func(m fault) bool { return m.name == f.name })
	f.inject(s, l, leader, standby)
	s.roles()
	l.advance(60)
}

func TestFaults(t *testing.T) {
	t.Parallel()
	if isLong() {
		runRounds(t)
		return
	}
	// They mostly wait for leases to run out, so more run at once than t.Parallel would allow.
	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, 4)
	for _, f := range slices.Concat(serverFaults, machineFaults) {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(f.name, func(t *testing.T) {
				s := newSite(t)
				l := startLoad(s, *seed, briskPace)
				l.advance(2 * workers * jobsPerWorker)
				f.apply(s, l)
				l.check(s)
			})
		})
	}
}

// BenchmarkFailover times from a leader's loss until a standby has acknowledged a write.
func BenchmarkFailover(b *testing.B) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGSTOP} {
		b.Run(signal.String(), func(b *testing.B) {
			s := newSite(b)
			_, err := s.members[0].client(adminToken).PutMachines(b.Context(), loadMachines)
			must(b, err)
			for b.Loop() {
				b.StopTimer()
				leader, standby := s.roles()
				b.StartTimer()
				leader.signal(signal)
				servertest.Eventually(b, "the standby to lead", func() bool {
					return standby.status(http.MethodPost, client.Prefix+"/machines/m1/resume") == http.StatusOK && s.holder() == standby.url
				})
				b.StopTimer()
				_ = leader.cmd.Process.Kill() // it may have gone already
				<-leader.exited
				leader.start()
				b.StartTimer()
			}
		})
	}
}
