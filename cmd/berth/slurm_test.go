package main

import (
	"cmp"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/servertest"
)

func TestSlurmScripts(t *testing.T) { eachScript(t, "testdata/slurm", slurmSite) }

// slurmSite has two real agents, node-1 and node-2, each with 4 CPUs, 8GiB and 2 GPUs. BERTH_TOKEN is that of $OWNER,
// whose jobs they can run, $ADMIN an admin's and $BOB another user's.
func slurmSite(t *testing.T, server *servertest.Server) testscript.Params {
	account, err := user.Current()
	require.NoError(t, err)
	name, flags := account.Username, []string{"--memory=8GiB", "--cpu=4", "--gpu=2", "--label=gpu_model=NVIDIA A100-SXM4"}
	if account.Uid == "0" { // commands never run as root
		name, flags = "ann", append(flags, "--run-as=nobody")
	}
	program, err := exec.LookPath("berth")
	require.NoError(t, err)
	require.NoError(t, os.Chmod(filepath.Dir(filepath.Dir(program)), 0o755)) // jobs run it too
	_, err = server.Admin.PutConfig(t.Context(), []byte(`{nodepools: [{name: default, quantum: 16MiB}], classes: [
		{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, default_resources: {memory: 1GiB}, preempt_grace: 5s},
		{name: whole, policy: RESERVE, nodepool: default, preempt_grace: 5s}, {name: spare, policy: FAIR_SHARE, nodepool: default, max_time: 1d}],
		teams: [{name: physics, users: [`+name+`, bob]}, {name: lattice, parent: physics, users: [`+name+`]}]}`), 0)
	require.NoError(t, err)
	startAgent(t, server, "node-1", append(flags, "--label=disk=ssd"))
	startAgent(t, server, "node-2", append(flags, "--label=disk=hdd"))
	params := scriptParams("BERTH_URL="+server.URL, "BERTH_TOKEN="+server.Token(name, client.RoleUser), "OWNER="+name,
		"ADMIN="+server.AdminToken, "BOB="+server.Token("bob", client.RoleUser))
	params.WorkdirRoot = openDir(t)
	setup := params.Setup
	params.Setup = func(e *testscript.Env) error {
		return cmp.Or(os.Chmod(e.WorkDir, 0o777), os.Chmod(e.Getenv("TMPDIR"), 0o777), setup(e))
	}
	return params
}
