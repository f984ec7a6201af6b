package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func credentialOf(t *testing.T, name string) *syscall.Credential {
	account, err := user.Lookup(name)
	require.NoError(t, err)
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

var accountsMade atomic.Int64

// ordinaryAccount returns the developer's or, under root, one that lasts as long as the test.
func ordinaryAccount(r *rig) string {
	if !isRoot() {
		return r.user
	}
	if runtime.GOOS == "darwin" {
		return os.Getenv("SUDO_USER")
	}
	name := fmt.Sprint("berth-test-", os.Getpid(), "-", accountsMade.Add(1))
	output, err := exec.Command("useradd", "--no-create-home", "--groups", "users", name).CombinedOutput()
	require.NoError(r, err, "%s", output)
	r.Cleanup(func() { require.NoError(r, exec.Command("userdel", "--force", name).Run()) })
	return name
}

func TestProcessHasOnlyItsUsersRights(t *testing.T) {
	r := newRig(t)
	r.user = ordinaryAccount(r)
	r.newMachine("a").join()
	want, err := exec.Command("id", r.user).Output()
	require.NoError(t, err)
	if !isRoot() { // groups given at login may differ from those on record
		want, err = exec.Command("id").Output()
		require.NoError(t, err)
	}
	require.Equal(t, string(want)+r.user+"\n", r.succeeds(r.submit(client.Request{}, `id; echo $USER >/dev/stderr`)))

	// Root could enter this directory, and would find the program in it first.
	closed := filepath.Join(r.dir, "closed")
	require.NoError(t, os.Mkdir(closed, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(closed, "true"), []byte("#!/bin/sh\nexit 1\n"), 0o755))
	require.NoError(t, os.Chmod(closed, 0))
	t.Cleanup(func() { _ = os.Chmod(closed, 0o700) })
	r.fails(r.submit(client.Request{Workdir: closed}, "true"), "working directory .*closed: permission denied")
	r.succeeds(r.submit(client.Request{Command: []string{"true"}, Env: map[string]string{"PATH": closed + ":/usr/bin:/bin"}}, ""))

	for name, cause := range map[string]string{
		"daemon": "system account", "nobody": "system account", "0": "no account named 0", "no-such-user": "no account named",
	} {
		if name == r.user {
			continue
		}
		id := r.submit(client.Request{User: name}, "touch ran")
		if isRoot() {
			r.awaitReason(id, "no ordinary Unix account")
			require.Contains(t, r.history(id), cause)
		} else {
			require.Equal(t, nodepool.NoMatchingHost, r.job(id).Deferral.Code)
		}
	}
	require.Contains(t, r.job(r.submit(client.Request{User: "root"}, "touch ran")).Deferral.Message, "never run as root")
	require.NoFileExists(t, filepath.Join(r.dir, "ran"))
}

func TestAgentWithoutRootRunsOnlyItsOwnUsersJobs(t *testing.T) {
	r := newRig(t)
	m := r.newMachine("a")
	if isRoot() {
		r.user, m.account = "nobody", credentialOf(t, "nobody")
	}
	m.join()
	require.Equal(t, r.user, strings.TrimSpace(r.succeeds(r.submit(client.Request{}, "id -un"))))
	require.Equal(t, nodepool.NoMatchingHost, r.job(r.submit(client.Request{User: "bob"}, "true")).Deferral.Code)
}

func TestRunAsItsOwnAccountChangesNothingForAnAgentWithoutRoot(t *testing.T) {
	r := newRig(t)
	r.user = ordinaryAccount(r)
	m := r.newMachine("a", "--run-as="+r.user)
	if isRoot() {
		m.account = credentialOf(t, r.user)
	}
	m.join()
	_, err := r.admin.SetLogin(t.Context(), "a", true)
	require.NoError(t, err)
	person := newProgram(t, []string{r.agents}, "whoami")
	person.SysProcAttr = &syscall.SysProcAttr{Credential: m.account}
	code := person.start().wait()
	r.succeeds(r.submit(client.Request{}, "true"))
	require.Zero(t, code)
}

func TestRunAsRootIsRefused(t *testing.T) {
	m := newRig(t).newMachine("a", "--run-as=root").launch()
	require.Equal(t, 1, m.wait())
	require.Contains(t, m.log.String(), "--run-as")
}
