package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/servertest"
)

// TestAgentScripts is TestClientScripts with two real agents, node-1 and node-2, of 1GiB each in shares
// of 16MiB. BERTH_TOKEN is a user's whose jobs they can run, and $EXAMPLES is the directory of that name.
func TestAgentScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	require.NoError(t, err)
	account, err := user.Current()
	require.NoError(t, err)
	name, flags := account.Username, []string{"--memory=1GiB", "--cpu=16"}
	if account.Uid == "0" { // commands never run as root
		name, flags = "ann", append(flags, "--run-as=nobody")
	}
	eachScript(t, "testdata/agents", func(t *testing.T, server *servertest.Server) testscript.Params {
		_, err := server.Admin.PutConfig(t.Context(), []byte(`{nodepools: [{name: default, quantum: 16MiB}],
			classes: [{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}]}`), 0)
		require.NoError(t, err)
		startAgent(t, server, "node-1", flags)
		startAgent(t, server, "node-2", flags)
		params := scriptParams("BERTH_URL="+server.URL, "BERTH_TOKEN="+server.Token(name, client.RoleUser), "EXAMPLES="+examples)
		params.WorkdirRoot = openDir(t)
		setup := params.Setup
		params.Setup = func(e *testscript.Env) error { return cmp.Or(os.Chmod(e.WorkDir, 0o777), setup(e)) }
		return params
	})
}

// openDir is a temporary directory that every account may enter.
func openDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "berth-test-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))
	return dir
}

func startAgent(t *testing.T, server *servertest.Server, name string, flags []string) {
	agent := exec.Command("berth", append([]string{"agent", "--name", name, "--data-dir", filepath.Join(openDir(t), "agent"), "--log-level=warn"}, flags...)...)
	agent.Env = []string{
		"PATH=/usr/bin:/bin", "BERTH_URL=" + server.URL, "BERTH_TOKEN=" + server.Token(name, client.RoleAgent),
		"BERTH_RUNTIME_DIR=" + openDir(t), "GORACE=atexit_sleep_ms=0",
	}
	agent.Stderr = t.Output()
	require.NoError(t, agent.Start())
	t.Cleanup(func() {
		// Processes outlive their agent, so those of a script that failed halfway are ended first.
		_, err := server.Admin.CancelJobs(context.Background(), client.Selection{JobFilter: client.JobFilter{State: client.Live}})
		assert.NoError(t, err)
		servertest.Eventually(t, name+" to be idle", func() bool {
			machine, err := server.Admin.Machine(context.Background(), name)
			return err != nil || len(machine.Jobs) == 0
		})
		_ = agent.Process.Signal(syscall.SIGTERM)
		_ = agent.Wait()
	})
	servertest.Eventually(t, name+" to join", func() bool {
		machine, err := server.Admin.Machine(t.Context(), name)
		return err == nil && machine.State == nodepool.Online
	})
}
