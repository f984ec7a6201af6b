package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rs/zerolog"
	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
	"github.com/berth/berth/store/pgtest"
	"github.com/stretchr/testify/require"
)

func sequence(count int) string {
	var text []byte
	for i := range count {
		text = append(strconv.AppendInt(text, int64(i+1), 10), '\n')
	}
	return string(text)
}

func TestRunDeliversEveryByteWithItsStreamsApart(t *testing.T) {
	r := newRig(t)
	r.agent("a", "--output-budget=1MiB") // so that the command has to wait for its follower
	run := r.berth("run", "--", "sh", "-c", "seq 5000000; seq 1500000 >&2")
	require.Zero(t, run.wait())
	require.True(t, run.out.String() == sequence(5_000_000), "%d bytes", len(run.out.String()))
	require.True(t, run.log.String() == sequence(1_500_000), "%d bytes", len(run.log.String()))
}

func TestLogsNameTheFileThatTheyCannotFetch(t *testing.T) {
	r := newRig(t)
	a := r.agent("a")
	id := r.submit(client.Request{}, "seq 2000000")
	r.finished(id)
	a.end(syscall.SIGTERM)
	logs := r.berth("logs", fmt.Sprint(id))
	require.Equal(t, 1, logs.wait())
	file := regexp.MustCompile(`it is in a:(\S+),`).FindStringSubmatch(logs.log.String())
	require.NotNil(t, file, logs.log.String())
	whole, err := os.ReadFile(file[1])
	require.NoError(t, err)
	require.True(t, string(whole) == sequence(2_000_000))
	require.True(t, strings.HasSuffix(logs.out.String(), "2000000\n"))

	a.join()
	r.eventually("the agent to be connected", func() bool { return r.admin.Logs(t.Context(), id, client.LogQuery{}, io.Discard) == nil })
	require.True(t, r.logs(id) == sequence(2_000_000))
}

func (r *rig) metrics() string {
	response, err := r.admin.Open(r.Context(), client.Call{Method: http.MethodGet, Path: "/metrics"})
	require.NoError(r, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	require.NoError(r, err)
	return string(text)
}

func TestExitsGetThroughWhenTheDatabaseHasNoRoomForOutput(t *testing.T) {
	var log transcript
	r := newRig(t, func(o *server.Options) { o.Log = zerolog.New(&log) })
	r.agent("a")
	pgtest.Exec(t, r.server.DatabaseURL, `
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
		CREATE TRIGGER refuse BEFORE INSERT ON job_output FOR EACH ROW EXECUTE FUNCTION refuse()`)
	require.Equal(t, "result\n", r.succeeds(r.submit(client.Request{}, "echo result")))
	require.Regexp(t, `disk_full.*no room for output`, log.String())
	require.Contains(t, r.metrics(), `berth_output_unstored_bytes_total{why="database"} 7`)
}

func TestOutputPastAUsersBudgetStaysOnTheMachine(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.MaxOutput = 100_000 })
	r.agent("a")
	inDatabase := func(id int64) (size int) {
		require.True(t, r.succeeds(id) == sequence(13_000))
		page, err := r.admin.Output(t.Context(), id, client.OutputQuery{})
		require.NoError(t, err)
		for _, chunk := range page.Chunks {
			size += len(chunk.Data)
		}
		return size
	}
	whole, first := len(sequence(13_000)), r.submit(client.Request{}, "seq 13000")
	require.Equal(t, whole, inDatabase(first))
	second := r.submit(client.Request{}, "seq 13000")
	require.Less(t, inDatabase(second), whole)
	require.NotContains(t, r.metrics(), `berth_output_unstored_bytes_total{why="budget"} 0`)

	for _, id := range []int64{first, second} {
		require.Zero(t, r.berth("logs", "--delete", fmt.Sprint(id)).wait())
		require.Empty(t, r.logs(id))
	}
	require.Equal(t, whole, inDatabase(r.submit(client.Request{}, "seq 13000")))
}

func TestRestartedAgentKeepsWhatTheDatabaseLacks(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.MaxOutput = 1000 })
	a := r.agent("a")
	id := r.submit(client.Request{}, "seq 1000; await more; echo last; await end")
	r.awaitOutput(id, "1000")
	r.allow("more")
	r.awaitOutput(id, "last")
	a.end(syscall.SIGTERM)
	a.join()
	r.allow("end")
	r.finished(id)
	r.eventually("the agent to forget it", func() bool {
		links, _ := filepath.Glob(filepath.Join(a.dataDir, "*.record"))
		return len(links) == 0
	})
	require.True(t, r.logs(id) == sequence(1000)+"last\n")
}

func TestRunThatKeepsUpDoesNotHoldItsCommandUp(t *testing.T) {
	r := newRig(t)
	r.agent("a", "--output-budget=1MiB")
	run := r.berth("run", "--policy=fair_share", "-n64", "--", "sh", "-c", // so many that each has small files
		`[ $BERTH_PROCESS_INDEX != 0 ] || for i in $(seq 60); do head -c 100000 /dev/zero; sleep 0.15; done`)
	r.eventually("all of the output", func() bool { return strings.Count(run.out.String(), "\x00") == 6_000_000 })
	require.Zero(t, run.wait())
}
