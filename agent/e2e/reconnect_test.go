package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// flaky returns a way to the server that cuts each connection after some hundreds of KiB, and counts the cuts.
func (r *rig) flaky(cuts *atomic.Int64) string {
	target, err := url.Parse(r.url)
	require.NoError(r, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r, err)
	r.Cleanup(func() { _ = listener.Close() })
	carry := func(to, from net.Conn, limit int64) {
		if _, err := io.CopyN(to, from, limit); err == nil {
			cuts.Add(1)
		}
		_, _ = to.Close(), from.Close()
	}
	go func() {
		for random := rand.New(rand.NewPCG(1, 2)); ; {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target.Host)
			if err != nil {
				_ = near.Close()
				continue
			}
			go carry(near, far, 100<<10+random.Int64N(900<<10))
			go carry(far, near, 100<<10+random.Int64N(900<<10))
		}
	}()
	return "http://" + listener.Addr().String()
}

func TestAStreamLosesNoByteWithItsConnections(t *testing.T) {
	r := newRig(t)
	var cuts atomic.Int64
	r.url = r.server.Standby().URL // a client that reaches the leader itself must be back within a second
	r.url = r.flaky(&cuts)
	r.agent("node")
	id, data := r.idle(client.Request{}), noise(8<<20)
	p := r.fed(bytes.NewReader(data), "exec", fmt.Sprint(id), "--", "sh", "-c", "cat; exit 3")
	require.Equal(t, 3, p.wait())
	assert.True(t, string(data) == p.out.String(), "the data has changed")
	assert.Greater(t, cuts.Load(), int64(8))
	assert.EqualValues(t, 1, r.job(id).Entries)
}

func TestAStreamOutlastsItsServerAndItsAgent(t *testing.T) {
	r := newRig(t)
	standby := r.server.Standby()
	r.url += "," + standby.URL
	node, data := r.agent("node"), noise(12<<20)
	var programs []*program
	for _, args := range [][]string{{"exec", fmt.Sprint(r.idle(client.Request{}))}, {"run", "--stdin"}} {
		const script = `echo $$ >$0; for gate in one two; do head -c 4000000; until [ -e $gate ]; do sleep 0.05; done; done; cat`
		programs = append(programs, r.fed(bytes.NewReader(data), append(args, "--", "sh", "-c", script, args[0])...))
		r.pid(args[0])
	}
	r.server.Stop()
	r.server, r.admin = standby, standby.Admin
	r.allow("one")
	r.eventually("the stream to go on", func() bool { return len(programs[0].out.String()) > 5_000_000 })
	node.end(syscall.SIGKILL)
	r.allow("two")
	programs[0].awaitLog("trying again")
	node.join()
	for _, p := range programs {
		assert.Equal(t, 0, p.wait())
		assert.True(t, string(data) == p.out.String(), "%s changed the data", p.Args[1])
	}
}

func TestABrokenStreamLeavesNothingBehind(t *testing.T) {
	r := newRig(t)
	r.agent("node")
	id := r.idle(client.Request{})
	// It has a child, a daemon and an orphan with no environment, and must not take the break for the end of its input.
	const script = `sleep 1000 & echo $! >>$0; (setsid sleep 1000 & echo $! >>$0); (env -i sleep 1000 & echo $! >>$0); echo $$ >>$0; cat; echo 1 >finished`
	for _, how := range []string{"killed", "revoked"} {
		for _, args := range [][]string{{"exec", fmt.Sprint(id)}, {"run", "--stdin"}} {
			token, err := r.admin.CreateToken(t.Context(), client.TokenRequest{Name: r.user, Role: client.RoleUser})
			require.NoError(t, err)
			r.token = token.Secret
			pids := how + "-" + args[0]
			p := r.fed(openInput(t), append(args, "--", "sh", "-c", script, pids)...)
			r.eventually("all of "+pids+" to start", func() bool { return len(r.lines(pids)) == 4 })
			if how == "killed" {
				p.end(syscall.SIGKILL)
			} else {
				require.NoError(t, r.admin.DeleteToken(t.Context(), token.ID))
				assert.NotEqual(t, 0, p.wait())
				assert.Contains(t, p.log.String(), "token")
			}
			for _, pid := range r.lines(pids) {
				r.eventually("all of "+pids+" to be killed", func() bool { return !alive(atoi(t, pid)) })
			}
		}
	}
	assert.Empty(t, r.lines("finished"))
	r.fails(id+1, "the stream of its input broke")
	r.fails(id+2, "the stream of its input broke")
	assert.Equal(t, nodepool.Running, r.job(id).State)

	r.token = r.newToken(r.user, client.RoleUser)
	p := r.berth("exec", fmt.Sprint(id), "--", "sh", "-c", "echo $$ >orphan; exec sleep 1000")
	require.NoError(t, syscall.Kill(supervisorOf(t, r.pid("orphan")), syscall.SIGKILL))
	assert.Equal(t, 6, p.wait())
	assert.Contains(t, p.log.String(), "the stream broke")
}
