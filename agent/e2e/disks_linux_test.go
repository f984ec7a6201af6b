package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/stretchr/testify/require"
)

// onSmallDisk gives a machine's agent a file system of its own. fill uses up its room, and returns what frees it.
func (m *machine) onSmallDisk() (fill func() (free func())) { return m.onDisk(4 << 20) }

func (m *machine) onDisk(size int) (fill func() (free func())) {
	t, disk := m.rig.T, filepath.Dir(m.dataDir)
	if !isRoot() {
		t.Skip("mounting a file system needs root")
	}
	require.NoError(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "mode=755,size="+strconv.Itoa(size)))
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	return func() func() {
		filler := filepath.Join(disk, "filler")
		require.ErrorIs(t, os.WriteFile(filler, make([]byte, size+1), 0o600), syscall.ENOSPC)
		return func() { require.NoError(t, os.Remove(filler)) }
	}
}

func TestFullSpoolFailsNoJob(t *testing.T) {
	r := newRig(t)
	sick := r.usualMachine("a")
	fill := sick.onSmallDisk()
	sick.join()
	for _, name := range []string{"b", "c", "d"} {
		r.agent(name)
	}
	free := fill()
	for _, id := range r.submitMany(600, client.Request{Command: []string{"true"}}) {
		r.succeeds(id)
	}
	drained := r.machine("a")
	require.Equal(t, nodepool.Drained, drained.State)
	require.Contains(t, drained.Drain.Reason, "no space left")
	pinned := r.submit(client.Request{Machines: []string{"a"}}, "true")
	r.awaitReason(pinned, "a is drained by its agent")

	_, err := r.admin.Resume(t.Context(), "a")
	require.NoError(t, err)
	require.Equal(t, nodepool.Drained, r.machine("a").State, "only the agent can tell that it is well")
	free()
	r.succeeds(pinned)
	require.Empty(t, r.machine("a").Drains)
}

func TestSpoolThatIsFullForAWhileLosesNothing(t *testing.T) {
	r := newRig(t)
	m := r.usualMachine("a")
	fill := m.onSmallDisk()
	m.join()
	chatty := r.submit(client.Request{}, `echo begun; await full; touch writing; seq 100000; await end; echo last`)
	quiet := r.submit(client.Request{}, `echo $$ >pid; await full`)
	r.awaitOutput(chatty, "begun")
	r.pid("pid")
	free := fill()
	r.allow("full")
	r.succeeds(quiet)
	r.eventually("the other to write", func() bool { _, err := os.Stat(filepath.Join(r.dir, "writing")); return err == nil })
	time.Sleep(time.Second)
	free()
	r.allow("end")
	require.True(t, r.succeeds(chatty) == "begun\n"+sequence(100_000)+"last\n")
}

func TestMachineWithoutTheWorkingDirectoryFailsNoJob(t *testing.T) {
	r := newRig(t)
	if !isRoot() {
		t.Skip("hiding a directory from one agent needs root")
	}
	shared := filepath.Join(openDir(t), "project")
	require.NoError(t, os.Mkdir(shared, 0o755))
	blind := r.usualMachine("a")
	blind.wrapper = []string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs none "$0" && exec "$@"`, filepath.Dir(shared)}
	blind.join()
	r.agent("b")
	for _, id := range r.submitMany(1000, client.Request{Command: []string{"printenv", "BERTH_MACHINE"}, Workdir: shared}) {
		require.Equal(t, "b\n", r.succeeds(id))
	}
	require.Equal(t, nodepool.Online, r.machine("a").State)
}

func TestUserWithNoAccountGoesElsewhereOrWaits(t *testing.T) {
	r := newRig(t)
	if !isRoot() {
		t.Skip("running jobs as their users needs root")
	}
	// Like musl's, this getent knows no options. The account exists once the test has allowed it.
	m := r.newMachine("a", "--memory=512MiB")
	m.env = []string{pathWith(t, "getent", `[ $# = 2 ] && [ -e `+r.dir+`/hired ] && echo "$2:x:4242:4242::/:/bin/sh"`)}
	require.NoError(t, os.WriteFile(filepath.Join(strings.Split(m.env[0][len("PATH="):], ":")[0], "id"), []byte("#!/bin/sh\necho 4242\n"), 0o755))
	m.join()
	r.agent("b")
	require.Equal(t, "b\n", r.succeeds(r.submit(client.Request{}, "echo $BERTH_MACHINE")))
	require.Equal(t, []string{r.user}, r.machine("a").NoAccount)

	pinned := r.submit(client.Request{Machines: []string{"a"}}, "id -u")
	require.Equal(t, "admin", *r.awaitReason(pinned, "no ordinary Unix account").ActionBy)
	r.allow("hired")
	require.Equal(t, "4242\n", r.succeeds(pinned))
}

func TestFloodLeavesTheDiskSomeRoom(t *testing.T) {
	r := newRig(t)
	m := r.usualMachine("a")
	m.onDisk(200 << 20)
	m.join()
	flood := r.submit(client.Request{Processes: 4}, `head -c 100000000 /dev/zero; echo $$ >>written; await end`)
	r.eventually("the floods to end", func() bool { return len(r.lines("written")) == 4 })
	require.Equal(t, "other\n", r.succeeds(r.submit(client.Request{}, "echo other")))
	var disk syscall.Statfs_t
	require.NoError(t, syscall.Statfs(m.dataDir, &disk))
	require.Greater(t, disk.Bavail, disk.Blocks/20)
	r.cancel(flood)
}

func TestAccountWithTooManyProcessesDrainsNothing(t *testing.T) {
	r := newRig(t)
	if !isRoot() {
		t.Skip("running jobs as their users needs root")
	}
	const uid = 4243
	m := r.newMachine("a", "--memory=512MiB")
	m.env, m.wrapper = []string{pathWith(t, "getent", fmt.Sprintf(`echo "$2:x:%d:%[1]d::/:/bin/sh"`, uid))}, []string{"prlimit", "--nproc=1"}
	require.NoError(t, os.WriteFile(filepath.Join(strings.Split(m.env[0][len("PATH="):], ":")[0], "id"), []byte("#!/bin/sh\n"), 0o755))
	m.join()
	for range 2 {
		other := exec.CommandContext(t.Context(), "sleep", "600")
		other.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
		require.NoError(t, other.Start())
		t.Cleanup(func() { _ = other.Wait() })
	}
	r.fails(r.submit(client.Request{}, "true"), "as many processes as it may")
	require.NotContains(t, m.log.String(), "drained")
}
