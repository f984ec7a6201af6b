package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
	"github.com/berth/berth/store/backup"
	"github.com/berth/berth/store/pgtest"
)

// savesAndExits0 is a script that takes SIGTERM well. Each run adds a line to "runs".
const savesAndExits0 = `trap 'echo saved; exit 0' TERM; echo $$ >>runs; echo begun; await end; echo finished`

func TestPreemptedCommandThatExits0RunsAgain(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	id := r.submit(client.Request{Class: "normal", Resources: resources("memory", "1GiB")}, savesAndExits0)
	r.awaitOutput(id, "begun")
	r.succeeds(r.submit(client.Request{}, "true"))
	r.eventually("a second run", func() bool { return len(r.lines("runs")) == 2 })
	r.allow("end")
	require.Regexp(t, `(?s)saved.*finished`, r.succeeds(id))
	require.Equal(t, nodepool.EndCompleted, r.job(id).End)
}

func TestExitBeforeTheSignalKeepsItsResult(t *testing.T) {
	r := newRig(t)
	a := r.agent("a")
	const script = `echo $$ >>$BERTH_JOB_NAME; await end`
	preempted := r.submit(client.Request{Name: "preempted", Class: "normal", Resources: resources("memory", "512MiB")}, script)
	overdue := r.submit(client.Request{Name: "overdue"}, script)
	pids := []int{r.pid("preempted"), r.pid("overdue")}
	a.end(syscall.SIGKILL)
	r.allow("end")
	r.eventually("both to exit", func() bool { return !alive(pids[0]) && !alive(pids[1]) })
	r.submit(client.Request{Resources: resources("memory", "768MiB")}, "true")
	_, err := r.admin.Patch(t.Context(), overdue, []byte(`{"time_limit": "1ms"}`))
	require.NoError(t, err)
	require.NotNil(t, r.job(preempted).Allocations[0].StopBy)
	require.NotNil(t, r.job(overdue).Allocations[0].StopBy)

	a.join()
	r.succeeds(preempted)
	r.succeeds(overdue)
	require.Len(t, r.lines("preempted"), 1)
}

func TestEachWayOfEndingIsNamed(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	limited := client.Request{TimeLimit: quantity.Duration(time.Second)}
	for want, id := range map[nodepool.End]int64{
		nodepool.EndExit:        r.submit(client.Request{}, "exit 139"),
		nodepool.EndSignal:      r.submit(client.Request{}, "kill -SEGV $$"),
		nodepool.EndOutOfMemory: r.submit(client.Request{}, `perl -e '$x = "x"; $x x= 200 << 20; sleep 600'`),
		nodepool.EndTimeLimit:   r.submit(limited, savesAndExits0),
		nodepool.EndCannotStart: r.submit(client.Request{Command: []string{"no-such-program"}}, ""),
	} {
		require.Equal(t, want, r.fails(id, ".").End)
	}
}

func TestSweepLargerThanTheClusterNeedsNobodyAndRunsWhole(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	r.agent("b")
	const processes = 2000
	id := r.submit(client.Request{Class: "normal", Processes: processes}, `await go; echo $BERTH_PROCESS_INDEX >>ran`)
	require.Nil(t, r.awaitReason(id, "at_maximum").ActionBy)
	why, err := r.admin.Explain(t.Context(), id)
	require.NoError(t, err)
	require.Empty(t, why.Remedies)
	apply := r.berth("why", fmt.Sprint(id), "--apply", "1")
	require.NotZero(t, apply.wait())
	r.allow("go")
	r.succeeds(id)
	ran := r.lines("ran")
	require.Len(t, ran, processes)
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(ran))), processes)
}

func TestStartedCommandCannotBeCutShortIntoASuccess(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	id := r.submit(client.Request{Class: "normal", Processes: 4}, `trap 'exit 0' TERM; echo $$ >>runs; await end; echo $BERTH_PROCESS_INDEX >>done`)
	r.eventually("all four to run", func() bool { return len(r.lines("runs")) == 4 })
	lower := r.berth("change", fmt.Sprint(id), "--processes=2")
	require.Equal(t, 5, lower.wait())
	require.Contains(t, lower.log.String(), "max_running")

	require.Zero(t, r.berth("change", fmt.Sprint(id), "--max-running=2").wait())
	r.eventually("two to stop", func() bool { return len(r.job(id).Allocations) == 2 })
	require.Nil(t, r.awaitReason(id, "throttled").ActionBy)
	released := r.submit(client.Request{}, "await never")
	require.Zero(t, r.berth("release", fmt.Sprint(released)).wait())
	require.Equal(t, nodepool.EndCancelled, r.finished(released).End)
	r.allow("end")
	r.succeeds(id)
	require.ElementsMatch(t, []string{"0", "1", "2", "3"}, r.lines("done"))
}

func TestRequeuedGangRunsAgainWhole(t *testing.T) {
	r := newRig(t, soonDown)
	r.agent("a")
	b := r.agent("b")
	id := r.submit(client.Request{Processes: 2, DistinctHosts: true, Requeue: true}, `echo $BERTH_PROCESS_INDEX >>runs; [ $BERTH_MACHINE != b ] || await never`)
	r.eventually("one rank to exit 0", func() bool { return r.job(id).Done == 1 && len(r.lines("runs")) == 2 })
	r.agent("c")
	b.end(syscall.SIGKILL)
	r.succeeds(id)
	require.ElementsMatch(t, []string{"0", "0", "1", "1"}, r.lines("runs"))
}

func TestRequeueCoversAQuickRebootAndAShutdown(t *testing.T) {
	for signal, cause := range map[syscall.Signal]string{syscall.SIGKILL: "was lost", syscall.SIGTERM: "shutdown"} {
		t.Run(cause, func(t *testing.T) {
			r := newRig(t)
			a := r.agent("a")
			requeued := r.submit(client.Request{Requeue: true}, savesAndExits0)
			r.awaitOutput(requeued, "begun")
			once := r.submit(client.Request{}, savesAndExits0)
			r.awaitOutput(once, "begun")

			a.end(signal)
			for _, text := range r.lines("runs") {
				pid, _ := strconv.Atoi(text)
				supervisor := supervisorOf(t, pid)
				require.NoError(t, syscall.Kill(supervisor, signal))
				_ = syscall.Kill(pid, signal) // it dies with a supervisor that is killed
			}
			a.join()
			require.Equal(t, nodepool.EndMachineLost, r.fails(once, cause).End)
			r.eventually("a second run", func() bool { return len(r.lines("runs")) == 3 })
			r.allow("end")
			require.Contains(t, r.succeeds(requeued), "finished")
		})
	}
}

func TestLateAgentsExitsAndOutputAreTaken(t *testing.T) {
	r := newRig(t, soonDown)
	a := r.agent("a")
	const script = `echo $$ >>$BERTH_JOB_NAME; await end; echo result; exit `
	given := r.submit(client.Request{Name: "given-up"}, script+"0")
	failing := r.submit(client.Request{Name: "failing"}, script+"3")
	requeued := r.submit(client.Request{Name: "requeued", Requeue: true}, script+"0")
	fair := r.submit(client.Request{Name: "fair", Class: "normal"}, script+"0")
	names := []string{"given-up", "failing", "requeued", "fair"}
	for _, name := range names {
		r.pid(name)
	}
	a.end(syscall.SIGKILL)
	r.allow("end")
	require.Equal(t, nodepool.EndMachineLost, r.fails(given, "down").End)
	r.server.Restart()

	a.join()
	r.awaitMachine("a", nodepool.Online)
	for _, id := range []int64{given, requeued, fair} {
		require.Equal(t, "result\n", r.succeeds(id))
	}
	require.Equal(t, nodepool.EndExit, r.fails(failing, "code 3").End)
	for _, name := range names {
		require.Len(t, r.lines(name), 1, name)
	}
	require.Regexp(t, `(?s)went down.*reported late`, r.history(given))
}

func TestRestoreRerunsNothing(t *testing.T) {
	r := newRig(t)
	a := r.agent("a")
	const script = `echo $$ >>$BERTH_JOB_NAME; await $BERTH_JOB_NAME.end`
	half := resources("memory", "512MiB")
	ended, lasting := r.submit(client.Request{Name: "ended", Resources: half, Requeue: true}, script), r.submit(client.Request{Name: "lasting", Resources: half}, script)
	waiting := r.submit(client.Request{Name: "waiting", Resources: half}, script)
	r.pid("ended")
	r.pid("lasting")
	file, url := filepath.Join(t.TempDir(), "backup"), pgtest.URL(t)
	require.NoError(t, backup.Save(t.Context(), r.server.DatabaseURL, file))
	r.allow("ended.end")
	r.allow("waiting.end")
	r.succeeds(waiting)
	r.eventually("the agent to forget both", func() bool {
		left, _ := os.ReadDir(filepath.Join(a.dataDir, "processes"))
		return len(left) == 1
	})
	a.end(syscall.SIGKILL)

	require.NoError(t, backup.Restore(t.Context(), url, file, backup.RestoreOptions{KeepTokens: true}))
	restored := servertest.Start(t, func(o *server.Options) { o.DatabaseURL = url })
	r.url, r.admin = restored.URL, restored.Admin
	a.join()
	for _, id := range []int64{ended, waiting} {
		require.Equal(t, "user", *r.awaitReason(id, "job_paused: the database was restored").ActionBy)
	}
	r.allow("lasting.end")
	r.succeeds(lasting)
	for _, name := range []string{"ended", "lasting", "waiting"} {
		require.Len(t, r.lines(name), 1, name)
	}
	require.Zero(t, r.berth("resume", "--code=job_paused").wait())
	r.succeeds(ended)
	r.succeeds(waiting)
}

func TestCommandInheritsTheCallersSurroundings(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	const script = `echo $PWD $PATH $LANG $LC_TIME $TZ $(umask) "[$BERTH_TOKEN$OTHER]"`
	for _, verb := range []string{"submit --wait", "run"} {
		p := newProgram(t, []string{"BERTH_URL=" + r.url, "BERTH_TOKEN=" + r.token, "LANG=de_DE.UTF-8", "LC_TIME=C", "TZ=Asia/Tokyo", "OTHER=1"})
		p.Path, p.Args, p.Dir = "/bin/sh", []string{"sh", "-c", `umask 077; exec $0 ` + verb + ` -- sh -c "$1"`, binary, script}, r.dir
		require.Zero(t, p.start().wait())
	}
	for id := range int64(2) {
		require.Equal(t, r.dir+" /usr/bin:/bin:/usr/sbin de_DE.UTF-8 C Asia/Tokyo 0077 []\n", r.succeeds(id+1))
	}
	for variable, cause := range map[string]string{"CUDA_VISIBLE_DEVICES=0": "is set by Berth", "BERTH_TOKEN": "would store your token"} {
		refused := r.berth("submit", "--env", variable, "--", "true")
		require.NotZero(t, refused.wait())
		require.Contains(t, refused.log.String(), cause)
	}
}
