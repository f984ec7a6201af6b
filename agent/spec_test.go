package agent

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func TestPeerVariables(t *testing.T) {
	require.Equal(t,
		map[string]string{"BERTH_PEERS": "a,,c", "BERTH_PEER_PORTS": "1,,3", "BERTH_DRIVER": "d", "BERTH_DRIVER_PORTS": ""},
		peerVariables([]client.Peer{
			{Index: 2, Machine: "c", Ports: []int{3, 4}}, {Index: nodepool.DriverIndex, Machine: "d"}, {Index: 0, Machine: "a", Ports: []int{1, 2}},
		}))
	require.Empty(t, peerVariables([]client.Peer{{Machine: strings.Repeat("x", 128<<10)}}))
}

func TestHostfileKeepsThePlacesOfPeersThatHaveEnded(t *testing.T) {
	a := &agent{desk: new(desk), accounts: &accounts{onlyUser: "ann"}}
	grant := client.Grant{Index: 2, Master: client.Master{Machine: "a", Port: 20000}}
	peers := []client.Peer{{Index: nodepool.DriverIndex, Machine: "b"}, {Index: 2, Machine: "b"}, {Index: 0, Machine: "a"}}
	spec, err := a.specOf(newLaunch(&client.Launch{User: "ann", Count: 4, Peers: peers, Processes: []client.Grant{grant}}, "b"), grant)
	require.NoError(t, err)
	require.Equal(t, "a\n\nb\n\n", spec.Hosts)
	require.Subset(t, spec.Env, []string{"RANK=2", "LOCAL_RANK=0", "LOCAL_WORLD_SIZE=1"})
}

func TestMoreCPUWeighsMore(t *testing.T) {
	for _, c := range []struct {
		milliCPU     int64
		weight, nice int
	}{{0, 1, 19}, {100, 1, 19}, {1000, 10, 10}, {5000, 50, 3}, {10_000, 100, 0}, {1 << 40, 10_000, 0}} {
		require.Equal(t, c.weight, weightOf(c.milliCPU), c)
		require.Equal(t, c.nice, niceOf(c.milliCPU, 10_000), c)
	}
}

func TestFirstPersonalUID(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "login.defs"), 500
	if runtime.GOOS == "darwin" {
		want = 501
	}
	require.NoError(t, os.WriteFile(path, []byte("#UID_MIN 1\nSYS_UID_MIN 101\n  UID_MIN\t\t 500\r\n"), 0o600))
	require.Equal(t, want, firstPersonalUID(path))
}

func TestDataDirKeepsItsMachinesWork(t *testing.T) {
	path := t.TempDir()
	first, err := openDataDir(path, "a")
	require.NoError(t, err)
	require.NoError(t, first.follow(client.Leader{Epoch: 3, Since: 9}))
	require.NoError(t, os.Mkdir(filepath.Join(first.ProcessesDir(), "1-2-3"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(first.ProcessesDir(), "1-2-3", "record"), []byte("{}\n"), 0o600))
	first.close()

	_, err = openDataDir(path, "b")
	require.ErrorContains(t, err, `holds the work of machine "a"`)
	again, err := openDataDir(path, "a")
	require.NoError(t, err)
	require.Equal(t, first.identity, again.identity)
	again.close()

	require.NoError(t, os.Chmod(path, 0o777))
	_, err = openDataDir(path, "a")
	require.ErrorContains(t, err, "may write to it")
}

func TestVisibleDevicesAreReadAsCUDADoes(t *testing.T) {
	all, err := parseDevices([]byte("0, GPU-aa11, NVIDIA H100 80GB HBM3, 81559\r\n1, GPU-ab22, NVIDIA H100 80GB HBM3, 81559\n3, GPU-c333, NVIDIA GB10, [N/A]\n"))
	require.NoError(t, err)
	require.Equal(t, nodepool.GPU{Index: 1, Model: "NVIDIA H100 80GB HBM3", Memory: 81559 << 20}, all[1].GPU)
	for visible, want := range map[string][]int{
		"": nil, "-1": nil, "3, 0": {3, 0}, "1,2,0": {1}, "GPU-c,GPU-ab": {3, 1}, "GPU-a": nil, "0,0": {0}, "MIG-1234": nil,
	} {
		var got []int
		for _, d := range visibleDevices(all, visible, false) {
			got = append(got, d.Index)
		}
		require.Equal(t, want, got, visible)
	}
}

func TestAgentSetsJustTheVariablesThatJobsMayNot(t *testing.T) {
	a := &agent{desk: new(desk), accounts: &accounts{onlyUser: "ann"}}
	peers := []client.Peer{{Index: nodepool.DriverIndex}, {Ports: []int{1}}}
	stated := make(map[string]string)
	plain, err := a.specOf(newLaunch(&client.Launch{User: "ann", Array: true, Peers: peers}, "node"), client.Grant{})
	require.NoError(t, err)
	for _, variable := range plain.Env {
		name, _, _ := strings.Cut(variable, "=")
		stated[name] = "stated"
	}
	spec, err := a.specOf(newLaunch(&client.Launch{User: "ann", Array: true, Peers: peers, Env: stated}, "node"), client.Grant{})
	require.NoError(t, err)
	var overridden []string
	for _, variable := range spec.Env {
		if name, value, _ := strings.Cut(variable, "="); value != "stated" {
			overridden = append(overridden, name)
		}
	}
	require.ElementsMatch(t, nodepool.OwnVariables, overridden)
}
