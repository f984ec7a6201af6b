package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// notesSignals is a script that prints the signals that it gets, and ends with SIGTERM.
const notesSignals = `for s in USR1 USR2 HUP; do trap "echo $s" $s; done; trap 'echo TERM; exit 0' TERM; echo ready; await end 2>/dev/null`

func (r *rig) signal(id int64, tasks, name string) {
	_, err := r.admin.Signal(r.Context(), id, tasks, name)
	require.NoError(r, err)
}

func TestEachSignalArrivesOnce(t *testing.T) {
	r := newRig(t)
	standby := r.server.Standby()
	r.url += "," + standby.URL
	a := r.agent("a")
	id := r.submit(client.Request{Array: "1-2"}, notesSignals)
	r.awaitOutput(id, "[1] ready")
	r.awaitOutput(id, "[2] ready")
	r.signal(id, "2", "USR1")
	r.awaitOutput(id, "USR1")

	a.end(syscall.SIGKILL)
	r.signal(id, "2", "USR2")
	a.join()
	r.awaitOutput(id, "USR2")

	r.server.Stop()
	r.admin = standby.Admin
	r.signal(id, "", "HUP")
	r.awaitOutput(id, "[1] HUP")
	r.awaitOutput(id, "[2] HUP")
	r.allow("end")
	r.succeeds(id)
	require.Equal(t, "ready\nHUP\n", r.logsOf(id, client.LogQuery{Task: "1"}))
	require.Equal(t, "ready\nUSR1\nUSR2\nHUP\n", r.logsOf(id, client.LogQuery{Task: "2"}))
}

func TestWarningComesBeforeTheTimeLimit(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	id := r.submit(client.Request{Warning: &nodepool.Warning{Signal: "USR2", Before: quantity.Duration(time.Hour)}}, notesSignals)
	r.awaitOutput(id, "ready")
	_, err := r.admin.Patch(t.Context(), id, []byte(`{"time_limit": "6s"}`))
	require.NoError(t, err)
	require.Equal(t, nodepool.EndTimeLimit, r.fails(id, ".").End)
	require.Equal(t, "ready\nUSR2\nTERM\n", r.logs(id))
}

func TestWarningComesFirstInAPreemptionOnly(t *testing.T) {
	r := newRig(t)
	a := r.agent("a")
	warning := &nodepool.Warning{Signal: "USR2", Before: quantity.Duration(3 * time.Second)}
	id := r.submit(client.Request{Class: "normal", Resources: resources("memory", "1GiB"), Warning: warning}, notesSignals)
	r.awaitOutput(id, "ready")
	urgent := r.submit(client.Request{}, "true")
	r.awaitOutput(id, "USR2")
	a.end(syscall.SIGKILL) // its successor is ordered to stop the process too
	a.join()
	r.succeeds(urgent)
	r.awaitOutput(id, "TERM\nready\n")
	r.cancel(id)
	r.finished(id)
	require.Equal(t, "ready\nUSR2\nTERM\nready\nTERM\n", r.logs(id))
}
