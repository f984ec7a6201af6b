package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// submitMany submits like jobs at once.
func (r *rig) submitMany(count int, request client.Request) (ids []int64) {
	request.User, request.Workdir = r.user, cmp.Or(request.Workdir, r.dir)
	jobs, err := r.admin.SubmitBatch(r.Context(), slices.Repeat([]client.Request{request}, count))
	require.NoError(r, err)
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

func TestRetryGoesToAnotherMachine(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	r.agent("b")
	r.succeeds(r.submit(client.Request{Class: "normal"}, `echo $BERTH_MACHINE >>tries; [ $(sort -u tries | wc -l) = 2 ]`))
	require.ElementsMatch(t, []string{"a", "b"}, r.lines("tries"))
}

func TestMachineThatKeepsFailingWorkGetsNoMoreOfIt(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	r.agent("b")
	failed := 0
	for _, id := range r.submitMany(300, client.Request{Command: []string{"sh", "-c", `[ $BERTH_MACHINE = b ]`}}) {
		if r.finished(id).State == nodepool.Failed {
			failed++
		}
	}
	require.LessOrEqual(t, failed, 8+16, "the streak that shows it, and one for each slot")
	sick := r.machine("a")
	require.Equal(t, nodepool.Online, sick.State)
	require.Len(t, sick.Shuns, 1)
	require.Equal(t, "sh", sick.Shuns[0].Program)
	require.Contains(t, r.metrics(), `berth_sick_machines{nodepool="default",why="shun"} 1`)
	seen, err := r.server.Viewer().Machine(t.Context(), "a")
	require.NoError(t, err)
	require.Empty(t, seen.Shuns[0].Program)

	// Other work still runs there, and so does this if nowhere else will do.
	r.succeeds(r.submit(client.Request{Processes: 2, DistinctHosts: true, Command: []string{"true"}}, ""))
	r.succeeds(r.submit(client.Request{Machines: []string{"a"}}, "true"))
	require.Empty(t, r.machine("a").Shuns, "a success there lifts it")
}

func TestBadCommandTakesNoMachineOutOfUse(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	r.agent("b")
	for _, command := range []string{"false", "no-such-program"} {
		for _, id := range r.submitMany(100, client.Request{Command: []string{command}}) {
			r.fails(id, ".")
		}
	}
	for _, name := range []string{"a", "b"} {
		require.Equal(t, nodepool.Online, r.machine(name).State)
		require.Empty(t, r.machine(name).Shuns)
	}
}

func TestJobWhoseSpoolIsDeletedIsStopped(t *testing.T) {
	r := newRig(t)
	a := r.agent("a")
	id := r.submit(client.Request{}, `echo $$ >pid; await never`)
	pid := r.pid("pid")
	require.NoError(t, os.RemoveAll(a.dataDir))
	require.Equal(t, nodepool.EndMachineLost, r.fails(id, "spool was deleted").End)
	require.False(t, alive(pid))
	require.Equal(t, "again\n", r.succeeds(r.submit(client.Request{}, "echo again")))
	require.Less(t, strings.Count(a.log.String(), "\n"), 20)
}

func TestPortThatAnotherProgramHasIsNotGiven(t *testing.T) {
	r := newRig(t)
	first, second := listenOnTwoPorts(t)
	top := second.Addr().(*net.TCPAddr).Port
	require.NoError(t, errors.Join(first.Close(), second.Close()))
	r.agent("a", fmt.Sprintf("--port=%d-%d", top-1, top))
	stranger, err := net.Listen("tcp", second.Addr().String())
	require.NoError(t, err)
	defer func() { _ = stranger.Close() }()
	require.Equal(t, fmt.Sprintln(top-1), r.succeeds(r.submit(client.Request{Ports: []int{0}}, "echo $BERTH_PORTS")))

	byNumber := r.submit(client.Request{Ports: []int{top}}, "true")
	r.awaitReason(byNumber, "programs outside Berth")
	require.NoError(t, stranger.Close())
	r.succeeds(byNumber)
}

// listenOnTwoPorts finds neighbours below the range from which connections get their own.
func listenOnTwoPorts(t *testing.T) (first, second net.Listener) {
	for port := 21_000; port < 22_000; port += 2 {
		first, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			continue
		}
		if second, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port+1)); err == nil {
			return first, second
		}
		require.NoError(t, first.Close())
	}
	t.Fatal("no two ports are free")
	return nil, nil
}

func TestAgentOffersOnlyTheGPUsThatItMaySee(t *testing.T) {
	r := newRig(t)
	m := r.usualMachine("a")
	m.env = []string{pathWith(t, "nvidia-smi", listGPUs(4)), "CUDA_VISIBLE_DEVICES=2,3"}
	m.join()
	machine := r.machine("a")
	require.Equal(t, int64(2000), machine.Resources.Get("gpu"))
	require.Equal(t, nodepool.GPU{Index: 3, Model: "NVIDIA A100-SXM4-80GB", Memory: 80 << 30}, machine.GPUs[1])
	wanted := []nodepool.Constraint{{Label: "gpu_model", Op: nodepool.In, Values: []string{"NVIDIA A100-SXM4-80GB"}}}
	r.succeeds(r.submit(client.Request{Processes: 2, Resources: resources("gpu", "1"), Constraints: wanted}, "echo $CUDA_VISIBLE_DEVICES >>gpus; until [ $(wc -l <gpus) = 2 ]; do sleep 0.05; done"))
	require.ElementsMatch(t, []string{"2", "3"}, r.lines("gpus"))
}

func TestErrorOfNvidiaSmiIsShownAndOffersNoGPU(t *testing.T) {
	r := newRig(t)
	const sentence = "Failed to initialize NVML: Driver/library version mismatch"
	for name, code := range map[string]string{"a": "0", "b": "18"} {
		m := r.usualMachine(name)
		m.env = []string{pathWith(t, "nvidia-smi", "echo '"+sentence+"'; exit "+code)}
		m.join()
		require.Zero(t, r.machine(name).Resources.Get("gpu"))
		show := r.berth("machines", "show", name)
		require.Zero(t, show.wait())
		require.Contains(t, show.out.String(), sentence)
	}
}
