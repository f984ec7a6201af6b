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
	require.NoError(t, os.Mkdir(first.processDir(client.ProcessID{Job: 1, Serial: 2, Granted: 3}), 0o700))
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
