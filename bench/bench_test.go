package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestRowsPassTheirChecks runs a row of each kind on a tiny cluster. It judges no timing.
func TestRowsPassTheirChecks(t *testing.T) {
	rows := []string{"core/*", "packing/*", "service/submit", "service/openb", "tour/small", "commands/*", "wide/gpu-scarce"}
	var out strings.Builder
	err := bench(t.Context(), options{Rows: rows, Seed: 1, Scale: 0.004, OpenB: smallTrace(t)}, &out)
	require.NoError(t, err, out.String())
	assert.Regexp(t, `GPUs allocated +100 %`, out.String())
	assert.Contains(t, out.String(), "huge never fits")
}

func smallTrace(t *testing.T) string {
	dir := t.TempDir()
	tasks := "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\nhuge,1000,999999,1,1000,\n"
	for i := range 5 {
		tasks += fmt.Sprintf("task%d,1000,1024,1,500,T4|V100\n", i)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "openb_pod_list_gpuspec33.csv"), []byte(tasks), 0o600))
	machines := "sn,cpu_milli,memory_mib,gpu,model\nplain,32000,65536,0,\nwith-gpus,32000,65536,4,T4\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "openb_node_list_all_node.csv"), []byte(machines), 0o600))
	return dir
}

func TestALogIsReplayed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.swf")
	require.NoError(t, os.WriteFile(path, []byte(`; MaxProcs: 4
2 10 -1 50 3 -1 -1 3 60 -1 1 2 2 -1 -1 -1 -1 -1
1 0 -1 500 4 -1 -1 4 100 -1 1 1 1 -1 -1 -1 -1 -1
3 20 -1 50 5 -1 -1 5 60 -1 1 2 2 -1 -1 -1 -1 -1
`), 0o600))
	var out strings.Builder
	require.NoError(t, bench(t.Context(), options{Rows: []string{"log/*"}, Scale: 1, SWF: path}, &out), out.String())
	assert.Len(t, regexp.MustCompile(`longest wait +90 s`).FindAllString(out.String(), -1), 6, out.String())
	assert.Contains(t, out.String(), "no forecast was made") // nothing had finished
}

func TestSlurmOutputIsRead(t *testing.T) {
	figures, err := parseSlurm([]byte(`{"peer": "slurm 22.05.8", "submit_rest": {"per_s": 500, "p50_ms": 60},
		"allocate": {"per_s": 480}, "latency_alloc": {"p50_ms": 3.5}, "squeue": {"p50_ms": 1600}, "srun": {"p50_ms": 31}}`))
	require.NoError(t, err)
	assert.Equal(t, []float64{500, 480, 3.5, 1600, 31}, []float64{figures.submit.Value, figures.allocate.Value, figures.latency.Value, figures.squeue.Value, figures.srun.Value})
	assert.True(t, figures.submit.SameRun)

	_, err = parseSlurm([]byte(`{"peer": "slurm 22.05.8"}`))
	require.Error(t, err)
}
