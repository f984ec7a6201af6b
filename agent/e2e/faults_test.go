package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
	"github.com/berth/berth/store/pgtest"
)

// downAfter is long enough for a live agent on a loaded machine to be heard.
const downAfter = 4 * time.Second

func soonDown(o *server.Options) { o.DownAfter = downAfter }

func TestAgentRestartLosesNothing(t *testing.T) {
	r := newRig(t)
	a := r.agent("a")
	const script = `echo $$ >>$BERTH_JOB_NAME.pid; echo before; await $BERTH_JOB_NAME; echo after; exit 5`
	during, after := r.submit(client.Request{Name: "during"}, script), r.submit(client.Request{Name: "after"}, script)
	stopped := r.submit(client.Request{Name: "stopped"}, script)
	for _, id := range []int64{during, after, stopped} {
		r.awaitOutput(id, "before")
	}

	a.end(syscall.SIGKILL)
	r.allow("during")
	r.eventually("a job to end while there is no agent", func() bool { return !alive(r.pid("during.pid")) })
	placed, neverStarted := r.submit(client.Request{}, "echo placed"), r.submit(client.Request{}, "touch ran")
	r.cancel(stopped)
	r.cancel(neverStarted)
	require.Len(t, r.job(neverStarted).Allocations, 1)

	a.join()
	r.allow("after")
	for name, id := range map[string]int64{"during": during, "after": after} {
		require.Equal(t, 5, *r.fails(id, "5").ExitCode)
		require.Equal(t, "before\nafter\n", r.logs(id))
		require.Len(t, r.lines(name+".pid"), 1)
	}
	require.Equal(t, "placed\n", r.succeeds(placed))
	r.finished(stopped)
	r.finished(neverStarted)
	require.False(t, alive(r.pid("stopped.pid")))
	require.NoFileExists(t, filepath.Join(r.dir, "ran"))
	r.eventually("the agent to tidy up", func() bool {
		left, err := os.ReadDir(filepath.Join(a.dataDir, "processes"))
		return err == nil && len(left) == 0
	})
}

func TestEachJobRunsOnceThoughAgentsKeepDying(t *testing.T) {
	r := newRig(t)
	agents := []*machine{r.agent("a"), r.agent("b")}
	var ids []int64
	var want []string
	for round := range 4 {
		for range 25 {
			ids = append(ids, r.submit(client.Request{}, `echo $BERTH_JOB_ID >>ran; echo $BERTH_JOB_ID`))
		}
		agents[round%2].end(syscall.SIGKILL)
		agents[round%2].launch()
	}
	for _, id := range ids {
		require.Equal(t, fmt.Sprintln(id), r.succeeds(id))
		want = append(want, fmt.Sprint(id))
	}
	require.ElementsMatch(t, want, r.lines("ran"))
}

func TestSilentAgent(t *testing.T) {
	r := newRig(t, soonDown)
	a := r.agent("a")
	const script = `echo $$ >>$BERTH_JOB_NAME.$BERTH_MACHINE; await end`
	fixed, requeued := r.submit(client.Request{Name: "fixed"}, script), r.submit(client.Request{Name: "requeued", Requeue: true}, script)
	fair := r.submit(client.Request{Name: "fair", Class: "normal"}, script)
	stale := []int{r.pid("fixed.a"), r.pid("requeued.a"), r.pid("fair.a")}
	r.agent("b")

	require.NoError(t, a.Process.Signal(syscall.SIGSTOP))
	r.awaitMachine("a", nodepool.Down)
	r.fails(fixed, `\ba\b.*down`)
	r.pid("requeued.b")
	r.pid("fair.b")
	for _, pid := range stale {
		require.True(t, alive(pid))
	}

	require.NoError(t, a.Process.Signal(syscall.SIGCONT))
	r.awaitMachine("a", nodepool.Online)
	for _, pid := range stale {
		require.False(t, alive(pid), "the machine is online before a stale copy has gone")
	}
	r.allow("end")
	r.succeeds(requeued)
	r.succeeds(fair)
	require.Len(t, append(r.lines("requeued.b"), r.lines("fair.b")...), 2)
}

func TestReservationOutlastsItsMachineBeingDown(t *testing.T) {
	r := newRig(t, soonDown)
	a := r.agent("a")
	reservation, err := r.admin.Submit(t.Context(), client.Request{Class: "reserve"})
	require.NoError(t, err)
	a.end(syscall.SIGKILL)
	r.awaitMachine("a", nodepool.Down)
	require.Len(t, r.job(reservation.ID).Allocations, 1)
	a.join()
	r.awaitMachine("a", nodepool.Online)
	require.Equal(t, nodepool.Running, r.job(reservation.ID).State)
}

func TestTwoAgentsOfOneName(t *testing.T) {
	r := newRig(t, soonDown)
	first := r.agent("a")
	id := r.submit(client.Request{Requeue: true}, `echo $$ >>pids; await end`)
	stale := r.pid("pids")

	twin := *first
	require.Equal(t, 1, twin.launch().wait())
	require.Contains(t, twin.log.String(), "another agent is using it")

	clone := r.usualMachine("a")
	identity, err := os.ReadFile(filepath.Join(first.dataDir, "agent.json"))
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(clone.dataDir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(clone.dataDir, "agent.json"), identity, 0o600))
	clone.launch().awaitLog("a copy of this one's data directory")
	clone.end(syscall.SIGKILL)

	second := r.usualMachine("a").launch()
	second.awaitLog("another agent is connected as a")
	require.Len(t, r.lines("pids"), 1)

	// Once the first has been silent for long enough, the second takes its place.
	first.end(syscall.SIGKILL)
	r.eventually("the job to run again", func() bool { return len(r.lines("pids")) == 2 })
	require.Contains(t, r.history(id), "down")
	first.launch()
	r.eventually("the first to kill its stale copy", func() bool { return !alive(stale) })
	r.allow("end")
	r.succeeds(id)
}

func TestAnotherDatabasesJobOfTheSameIDIsNotTheRunningOne(t *testing.T) {
	old := newRig(t)
	old.server.Restart() // so that its epoch is the higher
	a := old.agent("a")
	id := old.submit(client.Request{}, `echo $$ >pid; echo old; sleep 600`)
	stale := old.pid("pid")
	a.end(syscall.SIGKILL)

	s := servertest.Start(t)
	r := rigOn(t, s.URL, s.Admin)
	require.Equal(t, id, r.submit(client.Request{}, fmt.Sprintf("kill -0 %d 2>/dev/null || echo new", stale)))
	a.rig, a.token = r, r.newToken("a", client.RoleAgent)
	a.join()
	require.Equal(t, "new\n", r.succeeds(id))
	require.False(t, alive(stale))
}

func TestOutputSurvivesAFailover(t *testing.T) {
	r := newRig(t)
	standby := r.server.Standby()
	r.url += "," + standby.URL
	r.agent("a")
	run := r.berth("run", "--", "sh", "-c", `echo before; until [ -e end ]; do sleep 0.05; done; echo after`)
	r.eventually("the first line", func() bool { return run.out.String() == "before\n" })
	r.server.Stop()
	r.allow("end")
	require.Zero(t, run.wait())
	r.admin = standby.Admin
	require.Equal(t, "before\nafter\n", run.out.String())
	require.Equal(t, "before\nafter\n", r.logs(1))
}

// rigOnProcess has a server that can be killed, and then started again with serve.
func rigOnProcess(t *testing.T, downAfter string) (r *rig, first *program, serve func() *program) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())
	env := []string{"BERTH_DATABASE_URL=" + pgtest.URL(t), "BERTH_ADMIN_TOKEN=the-first-admin-token", "BERTH_DATA_DIR=" + t.TempDir()}
	serve = func() *program {
		p := newProgram(t, env, "serve", "--listen", address, "--down-after", downAfter).start()
		p.awaitLog(`"listening"`)
		return p
	}
	first = serve()
	admin, err := client.New(client.Options{URLs: []string{"http://" + address}, Token: "the-first-admin-token"})
	require.NoError(t, err)
	return rigOn(t, "http://"+address, admin), first, serve
}

func TestKilledServerKillsNothing(t *testing.T) {
	t.Parallel()
	r, first, serve := rigOnProcess(t, downAfter.String())
	r.agent("a")
	r.agent("b")
	run := r.berth("run", "-n2", "--distinct-hosts", "--", "sh", "-c",
		`echo $$ >>pids; echo before; until [ -e $BERTH_MACHINE ]; do sleep 0.05; done; echo after`)
	r.eventually("both processes to print", func() bool { return strings.Count(run.out.String(), "before") == 2 })

	first.end(syscall.SIGKILL)
	r.allow("a")
	time.Sleep(downAfter + time.Second) // the outage must be longer than the silence that marks a machine down
	second := serve()
	r.eventually("the exit in the outage to be reported", func() bool { return r.job(1).Done == 1 })
	r.allow("b")
	require.Zero(t, run.wait(), run.log.String())
	require.ElementsMatch(t, []string{"[0] before", "[1] before", "[0] after", "[1] after"}, strings.Split(strings.TrimSpace(run.out.String()), "\n"))
	require.Len(t, r.lines("pids"), 2)
	require.NotContains(t, second.log.String(), "machines are down")
}

func TestMoveToAnotherDirectoryKeepsTheAdminToken(t *testing.T) {
	t.Parallel()
	old, next, from := openDir(t), filepath.Join(openDir(t), "next"), "--database-url="+pgtest.URL(t)
	serve := newProgram(t, nil, "serve", "--listen=127.0.0.1:0", "--data-dir", old, from).start()
	serve.awaitLog(`"listening"`)
	require.Zero(t, serve.end(syscall.SIGTERM))
	require.Zero(t, newProgram(t, nil, "move", "--to", next, "--data-dir", old, from).start().wait())
	secret, err := os.ReadFile(filepath.Join(old, "admin-token"))
	require.NoError(t, err)
	carried, err := os.ReadFile(filepath.Join(next, "admin-token"))
	require.NoError(t, err)
	require.Equal(t, secret, carried)
}
