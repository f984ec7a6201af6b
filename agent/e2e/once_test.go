package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func TestEachTaskRunsOnceThoughAgentsAndServerKeepDying(t *testing.T) {
	t.Parallel()
	r, first, serve := rigOnProcess(t, "1m")
	agents := []*machine{r.agent("a"), r.agent("b")}
	const tasks, rounds = 1500, 12
	id := r.submit(client.Request{Array: "1-1500"}, `echo $BERTH_ARRAY_INDEX >>ran; echo $BERTH_ARRAY_INDEX`)
	for round := range rounds {
		r.eventually("more tasks to run", func() bool { return len(r.lines("ran")) > round*tasks/rounds })
		if round%4 == 3 {
			first.end(syscall.SIGKILL)
			first = serve()
			continue
		}
		agents[round%2].end(syscall.SIGKILL)
		agents[round%2].launch()
	}
	printed := linesOf(r.succeeds(id))
	require.ElementsMatch(t, strings.Fields(sequence(tasks)), r.lines("ran"))
	require.Len(t, printed, tasks)
	for _, line := range printed {
		task, said, _ := strings.Cut(line, " ")
		require.Equal(t, "["+said+"]", task)
	}
}

// A crash of the machine can take a record with it, since none is flushed.
func TestCrashThatTakesARecordStartsNothingTwice(t *testing.T) {
	r := newRig(t)
	a := r.agent("a")
	id := r.submit(client.Request{}, `echo $$ >>runs; await never`)
	pid := r.pid("runs")
	a.end(syscall.SIGKILL)
	require.NoError(t, syscall.Kill(supervisorOf(t, pid), syscall.SIGKILL))
	_ = syscall.Kill(pid, syscall.SIGKILL) // on Linux it dies with its supervisor
	records, err := filepath.Glob(filepath.Join(a.dataDir, "*.record"))
	require.NoError(t, err)
	for _, record := range records {
		require.NoError(t, os.Truncate(record, 0))
	}
	watermark := filepath.Join(a.dataDir, "watermark")
	marks, err := os.ReadFile(watermark)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(watermark, regexp.MustCompile(`"boot":"[^"]*"`).ReplaceAll(marks, []byte(`"boot":"earlier"`)), 0o600))

	a.join()
	require.Equal(t, nodepool.EndMachineLost, r.fails(id, "was lost").End)
	require.Len(t, r.lines("runs"), 1)
	r.succeeds(r.submit(client.Request{Requeue: true}, "true"))
}
