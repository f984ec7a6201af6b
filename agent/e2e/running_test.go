package e2e

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/mem"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

func TestJoining(t *testing.T) {
	r := newRig(t)
	_, err := r.admin.PutMachine(t.Context(), client.MachineSpec{
		Name: "a", Resources: resources("memory", "1GiB", "cpu", "1", "licence", "3"), Labels: map[string]string{"rack": "7"}, Ports: []string{"80"},
	})
	require.NoError(t, err)

	m := r.newMachine("a", "--reserve-memory=100MiB", "--resource=fpga=1", "--label=rack=1", "--label=model=A100", "--volume=/mnt/a=1TiB")
	m.env = []string{pathWith(t, "nvidia-smi", listGPUs(2)), "BERTH_URL=http://127.0.0.1:1," + r.url}
	m.join()
	memory, err := mem.VirtualMemory()
	require.NoError(t, err)
	measured := resources("memory", fmt.Sprint(memory.Total>>20-100, "MiB"), "cpu", fmt.Sprint(runtime.NumCPU()), "licence", "3")
	machine := r.machine("a")
	require.Equal(t, measured.With("gpu", 2000).With("fpga", 1), machine.Resources)
	require.Equal(t, map[string]string{"rack": "7", "model": "A100", "gpu_model": "NVIDIA A100-SXM4-80GB", "gpu_memory": "80GiB"}, machine.Labels)
	require.Equal(t, []string{"80"}, machine.Ports)
	require.Equal(t, []nodepool.Volume{{Name: "/mnt/a", Size: 1 << 40}}, machine.Volumes)

	// What the agent no longer states goes, and what the admin stated stays.
	require.Zero(t, m.end(syscall.SIGTERM))
	m.flags, m.env = []string{"--reserve-memory=100MiB", "--gpu=0"}, nil
	m.join()
	machine = r.machine("a")
	require.Zero(t, machine.Resources.Get("gpu")+machine.Resources.Get("fpga"))
	require.EqualValues(t, 3, machine.Resources.Get("licence"))
	require.Empty(t, machine.Volumes)

	wrong := r.newMachine("b")
	wrong.token = m.token
	require.Equal(t, 4, wrong.launch().wait())
	require.Contains(t, wrong.log.String(), "this agent token is for the machine a only")
}

func TestProcessesLearnTheirPlace(t *testing.T) {
	r := newRig(t)
	a := r.agent("a", "--gpu=3", "--port=31000-31001", "--volume=/mnt/a=1GiB")
	r.agent("b", "--gpu=3", "--port=32000-32001", "--volume=/mnt/b=1GiB")

	holder := r.submit(client.Request{Machines: []string{"a"}, Resources: resources("gpu", "1")}, `echo $CUDA_VISIBLE_DEVICES; await end`)
	r.awaitOutput(holder, "0\n")
	a.end(syscall.SIGKILL) // which GPU is taken must outlast the agent
	a.join()

	id := r.submit(client.Request{
		Name: "pair", Processes: 2, DistinctHosts: true, Resources: resources("gpu", "2", "memory", "100MiB"), Ports: []int{0, 0},
		Volumes: []client.VolumeRequest{{Size: 1 << 20}}, Env: map[string]string{"MINE": "x y"},
	}, "env")
	r.succeeds(id)
	var machines, firstPorts []string
	var envs [2]map[string]string
	for i := range envs {
		var text strings.Builder
		require.NoError(t, r.admin.Logs(t.Context(), id, client.LogQuery{Process: fmt.Sprint(i)}, &text))
		require.NotContains(t, text.String(), a.token)
		envs[i] = map[string]string{}
		for line := range strings.Lines(text.String()) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			envs[i][name] = value
		}
		machines, firstPorts = append(machines, envs[i]["BERTH_MACHINE"]), append(firstPorts, envs[i]["BERTH_PORTS"][:5])
	}
	require.ElementsMatch(t, []string{"a", "b"}, machines)
	for i, env := range envs {
		require.Subset(t, env, map[string]string{
			"BERTH_JOB_ID": fmt.Sprint(id), "BERTH_JOB_NAME": "pair", "BERTH_PROCESS_INDEX": fmt.Sprint(i), "BERTH_PROCESS_COUNT": "2",
			"BERTH_PEERS": strings.Join(machines, ","), "BERTH_PEER_PORTS": strings.Join(firstPorts, ","),
			"CUDA_VISIBLE_DEVICES": map[string]string{"a": "1,2", "b": "0,1"}[machines[i]],
			"BERTH_VOLUMES":        "/mnt/" + machines[i], "BERTH_MEMORY_BYTES": fmt.Sprint(128 << 20), "MINE": "x y", "PWD": r.dir,
		})
		require.ElementsMatch(t, map[string][]string{"a": {"31000", "31001"}, "b": {"32000", "32001"}}[machines[i]], strings.Split(env["BERTH_PORTS"], ","))
		require.NotContains(t, env, "BERTH_TOKEN")
		require.NotContains(t, env, "BERTH_URL")
	}
	require.Equal(t, "[]\n", r.succeeds(r.submit(client.Request{}, `echo "[${CUDA_VISIBLE_DEVICES-unset}]"`)))
	require.Equal(t, "$HOME; *\n", r.succeeds(r.submit(client.Request{Command: []string{"echo", "$HOME;", "*"}}, "")))
}

func TestDriver(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	id := r.submit(client.Request{Class: "normal", Driver: &client.Driver{Command: []string{"sh", "-c", `echo leading; until [ -e end ]; do sleep 0.05; done`}}},
		`echo following $BERTH_DRIVER; await end`)
	r.awaitOutput(id, "[driver] leading\n")
	r.awaitOutput(id, "[0] following a\n")
	r.allow("end")
	r.succeeds(id)
}

func TestCommandWaitsForAnAgent(t *testing.T) {
	r := newRig(t)
	_, err := r.admin.PutMachine(t.Context(), client.MachineSpec{Name: "bare", Resources: resources("memory", "1GiB", "cpu", "1")})
	require.NoError(t, err)
	run := r.berth("run", "--", "sh", "-c", "echo $BERTH_MACHINE $PWD; echo oops >&2; exit 42")
	run.awaitLog("no_matching_host")
	require.Contains(t, run.log.String(), "agent")
	r.agent("a")
	require.Equal(t, 42, run.wait())
	require.Equal(t, "a "+r.dir+"\n", run.out.String())
	require.Contains(t, run.log.String(), "oops\n")
}

func TestRun(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	quiet := r.berth("run", "--", "true")
	require.Zero(t, quiet.wait())
	require.Empty(t, quiet.out.String()+quiet.log.String())

	missing := r.berth("run", "--", "no-such-program")
	require.Equal(t, 127, missing.wait())
	require.Contains(t, missing.log.String(), "could not start: no-such-program: executable file not found")

	piped := newProgram(t, []string{"BERTH_URL=" + r.url, "BERTH_TOKEN=" + r.token}, "run", "--workdir=/", "--", "yes")
	piped.Stdout = nil
	pipe, err := piped.StdoutPipe()
	require.NoError(t, err)
	piped.start()
	require.NoError(t, pipe.Close())
	require.Equal(t, 141, piped.wait())
	require.Contains(t, piped.log.String(), "was cancelled")

	interrupted := r.berth("run", "--", "sh", "-c", `trap 'echo tidied; exit' TERM; echo $BERTH_JOB_ID >id; echo ready; sleep 600 & wait`)
	r.eventually("output while it runs", func() bool { return interrupted.out.String() == "ready\n" })
	require.Equal(t, 130, interrupted.end(syscall.SIGINT))
	require.Equal(t, "ready\ntidied\n", interrupted.out.String())
	require.Equal(t, nodepool.Cancelled, r.finished(int64(r.pid("id"))).State)
}

func TestRoomIsReusedOnlyWhenTheTreeHasGone(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	all := resources("memory", "1GiB")
	for name, c := range map[string]struct {
		class string
		stop  func(id int64)
	}{"cancelled": {"fixed", r.cancel}, "preempted": {"normal", func(int64) {}}} {
		// The child has a session of its own, is an orphan, and takes its time over SIGTERM.
		first := r.submit(client.Request{Class: c.class, Resources: all, Env: map[string]string{"N": name}},
			`(perl -MPOSIX -e 'setsid; $| = 1; $SIG{TERM} = sub { print "term\n" }; sleep 1; open F, ">$ENV{N}.pid"; print F "$$\n"; close F;
				select undef, undef, undef, 0.05 until -e $ENV{N}' & sleep 1); sleep 600`)
		daemon := r.pid(name + ".pid")
		second := r.submit(client.Request{Resources: all}, fmt.Sprintf("! kill -0 %d", daemon))
		c.stop(first)
		r.awaitOutput(first, "term\n")
		require.Equal(t, nodepool.Deferred, r.job(second).State, name)
		r.allow(name)
		r.succeeds(second)
		r.cancel(first)
		r.finished(first)
	}
}

func TestTimeLimitKillsWhatIgnoresSIGTERM(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	id := r.submit(client.Request{Class: "hasty"}, `trap "" TERM; sleep 600 & echo $! >pid; wait`)
	child := r.pid("pid")
	_, err := r.admin.Patch(t.Context(), id, fmt.Appendf(nil, `{"time_limit": %q}`, quantity.Duration(time.Second)))
	require.NoError(t, err)
	r.fails(id, "time")
	require.False(t, alive(child))
}

func TestOneFailureStopsTheRest(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	r.agent("b")
	id := r.submit(client.Request{Processes: 2, DistinctHosts: true}, `[ $BERTH_PROCESS_INDEX = 0 ] && { await pid; exit 3; }; echo $$ >pid; sleep 600`)
	require.Equal(t, 3, *r.fails(id, "3").ExitCode)
	require.False(t, alive(r.pid("pid")))
}

func TestKilledForMemory(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	id := r.submit(client.Request{Resources: resources("memory", "64MiB")}, `perl -e '$x = "x"; $x x= 200 << 20; sleep 600'`)
	const figures = `killed for memory: it used (\d+MiB, over|all of) its limit of 64MiB`
	require.Equal(t, 137, *r.fails(id, figures).ExitCode)
	require.Regexp(t, figures, r.history(id))
}

func TestInitializationLiftsTheCap(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	id := r.submit(client.Request{Class: "ramped", Processes: 2}, `echo up; await warm; echo >"$BERTH_INITIALIZED"; await end`)
	r.awaitOutput(id, "[0] up")
	require.Equal(t, nodepool.RampingUp, r.job(id).Deferral.Code)
	r.allow("warm")
	r.awaitOutput(id, "[1] up")
	r.allow("end")
	r.succeeds(id)
}

func TestOutputIsBoundedAndPrivate(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	id := r.submit(client.Request{}, `echo first; yes 0123456789abcde | head -c 20000000; echo last`)
	require.True(t, r.succeeds(id) == "first\n"+strings.Repeat("0123456789abcde\n", 20_000_000/16)+"last\n")
	stored := 0
	for page := (client.Output{}); !page.Done; {
		var err error
		page, err = r.admin.Output(t.Context(), id, client.OutputQuery{After: page.Cursor})
		require.NoError(t, err)
		for _, chunk := range page.Chunks {
			stored += len(chunk.Data)
		}
	}
	require.InDelta(t, 8<<20, stored, 200<<10)

	end := r.berth("logs", "--tail=5B", fmt.Sprint(id))
	require.Zero(t, end.wait())
	require.Equal(t, "[berth: output truncated, 20000006 bytes left out]\nlast\n", end.out.String())

	r.token = r.newToken("someone-else", client.RoleUser)
	refused := r.berth("logs", fmt.Sprint(id))
	require.Equal(t, 4, refused.wait())
	require.Empty(t, refused.out.String())
}

func TestProcessesShareAGPUAndAreToldTheirPart(t *testing.T) {
	r := newRig(t)
	r.agent("a", "--gpu=2")
	const tell = `echo $CUDA_VISIBLE_DEVICES $BERTH_GPU_FRACTION; await end`
	for _, c := range [][2]string{{"0.5", "0 0.5\n"}, {"1", "1 1\n"}, {"0.25", "0 0.25\n"}} {
		r.awaitOutput(r.submit(client.Request{Resources: resources("gpu", c[0])}, tell), c[1])
	}
}
