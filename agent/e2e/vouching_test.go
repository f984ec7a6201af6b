package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
)

// calling is a request whose script can run berth.
func calling() client.Request {
	return client.Request{Env: map[string]string{"PATH": strings.TrimSuffix(binary, "/berth") + ":/usr/bin:/bin:" + os.Getenv("PATH"), "GORACE": "atexit_sleep_ms=0"}}
}

// keepVoucher asks the agent as a program in any language would.
const keepVoucher = `python3 -c 'import os, socket
s = socket.socket(socket.AF_UNIX)
s.connect(os.environ["BERTH_AGENT_SOCKET"])
s.send(b"GET /access HTTP/1.0\r\n\r\n")
print(s.makefile().readlines()[-1])' >access.new && chmod a+r access.new && mv access.new access; `

// keptVoucher returns a client with what keepVoucher got.
func (r *rig) keptVoucher() *client.Client {
	r.eventually("a voucher", func() bool { return len(r.lines("access")) > 0 })
	var access client.Access
	require.NoError(r, json.Unmarshal([]byte(r.lines("access")[0]), &access))
	c, err := client.New(client.Options{URLs: access.URLs, Token: access.Token})
	require.NoError(r, err)
	return c
}

func TestJobCallsAsItsUserUntilItEnds(t *testing.T) {
	r := newRig(t)
	r.user = ordinaryAccount(r)
	m := r.newMachine("a", "--memory=1GiB", "--cpu=4").join()
	id := r.submit(calling(), keepVoucher+`env; await away; berth whoami; berth run --memory 64MiB -- echo nested; berth token list; echo over; trap '' TERM; await never`)
	held := r.keptVoucher()

	m.end(syscall.SIGKILL)
	me, err := held.WhoAmI(t.Context())
	require.NoError(t, err, "a voucher needs no agent")
	require.Equal(t, client.Identity{Name: r.user, Role: client.RoleUser, VouchedBy: "a"}, me)
	r.allow("away")
	m.join()
	r.awaitOutput(id, "over\n")
	require.Regexp(t, `(?s)\n`+r.user+` \(user.*nested\n.*may not manage tokens`, r.logs(id))
	require.NotContains(t, r.logs(id), "berthv_")

	r.cancel(id)
	_, err = held.WhoAmI(t.Context())
	require.Equal(t, http.StatusUnauthorized, client.StatusOf(err))
	require.ErrorContains(t, err, "ended with its job")
}

func TestSharedAccountCoversOnlyItsOwnJob(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	other := r.submit(client.Request{}, `echo $BERTH_PROCESS_ID >other; await never`)
	id := r.submit(calling(), fmt.Sprintf(`await other; export BERTH_PROCESS_ID=$(cat other)
		berth exec $BERTH_JOB_ID -- berth whoami
		for call in "signal $BERTH_JOB_ID CONT" "logs $BERTH_JOB_ID" "logs %[1]d" "exec %[1]d -- true" "submit --memory 64MiB" "cancel %[1]d"; do
			berth $call 2>&1 >/dev/null | grep -c -e "covers job $BERTH_JOB_ID only" -e "only its owner"
		done; true`, other))
	// Without root, every job is the agent's own user's.
	require.Equal(t, r.user+" (user)\n"+map[bool]string{true: "0\n0\n1\n1\n1\n1\n", false: "0\n0\n0\n0\n0\n0\n"}[isRoot()], r.succeeds(id))
	require.Equal(t, !isRoot(), r.job(other).State.Ended())
}
