package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/servertest"
)

func asAdmin(t *testing.T, server *servertest.Server, args ...string) *exec.Cmd {
	cmd := exec.Command("berth", args...)
	cmd.Env = []string{"BERTH_URL=" + server.URL, "BERTH_TOKEN=" + server.AdminToken, "BERTH_RUNTIME_DIR=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// agreeAfter runs a command on a terminal, does something while its question stands, and answers yes.
func agreeAfter(t *testing.T, cmd *exec.Cmd, meanwhile func()) (code int, output string) {
	terminal, err := pty.Start(cmd)
	require.NoError(t, err)
	defer func() { _ = terminal.Close() }()
	screen := bufio.NewReader(terminal)
	for read := ""; !strings.HasSuffix(read, "[y/N]"); {
		read, err = screen.ReadString(']')
		require.NoError(t, err, read)
	}
	meanwhile()
	_, err = terminal.WriteString("y\n")
	require.NoError(t, err)
	rest, _ := io.ReadAll(screen) // on Linux a terminal ends with an error
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode(), string(rest)
}

func TestAYesCoversOnlyTheJobsThatWereShownAndStillMatch(t *testing.T) {
	t.Parallel()
	for _, verb := range []string{"cancel", "pause"} {
		server := servertest.Start(t)
		_, err := server.Admin.SubmitBatch(t.Context(), []client.Request{{Name: "old"}, {Name: "old"}})
		require.NoError(t, err)
		code, output := agreeAfter(t, asAdmin(t, server, verb, "--name", "old"), func() {
			_, err := server.Admin.Submit(t.Context(), client.Request{Name: "old too"})
			require.NoError(t, err)
			_, err = server.Admin.Patch(t.Context(), 1, []byte(`{"name": "kept"}`))
			require.NoError(t, err)
		})
		require.Zero(t, code, output)
		for id, touched := range map[int64]bool{1: false, 2: true, 3: false} {
			job, err := server.Admin.Job(t.Context(), id)
			require.NoError(t, err)
			assert.Equal(t, touched, job.Paused || job.State.Ended(), "%s, job %d", verb, id)
		}
	}
}

func TestAYesCoversOnlyTheConfigurationThatWasPlannedAgainst(t *testing.T) {
	t.Parallel()
	server, file := servertest.Start(t), t.TempDir()+"/mine.yaml"
	require.NoError(t, os.WriteFile(file, []byte("nodepools: [{name: mine}]"), 0o600))
	code, output := agreeAfter(t, asAdmin(t, server, "config", "apply", file), func() {
		_, err := server.Admin.PutConfig(t.Context(), []byte("nodepools: [{name: theirs}]"), 0)
		require.NoError(t, err)
	})
	assert.Equal(t, exitConflict, code)
	assert.Contains(t, output, "someone else changed the configuration")
	present, err := server.Admin.Config(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "theirs", present.Nodepools[0].Name)
}

func TestAPauseByFilterGoesOnPastAJobThatHasJustEnded(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	_, err := server.Admin.SubmitBatch(t.Context(), make([]client.Request, 2))
	require.NoError(t, err)
	target, err := url.Parse(server.URL)
	require.NoError(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		if r.SetURL(target); r.In.Method == http.MethodPatch {
			_, err := server.Admin.Cancel(t.Context(), 1)
			assert.NoError(t, err)
		}
	}})
	defer proxy.Close()
	output, err := asAdmin(t, server, "pause", "--all", "--url", proxy.URL).CombinedOutput()
	require.NoError(t, err, string(output))
	job, err := server.Admin.Job(t.Context(), 2)
	require.NoError(t, err)
	assert.True(t, job.Paused)
}
