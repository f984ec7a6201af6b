package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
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

func TestAStreamThatReconnectsLosesNoByte(t *testing.T) {
	r := newRig(t)
	var cuts atomic.Int64
	r.url = r.flaky(&cuts)
	r.agent("node")
	id, data := r.idle(client.Request{}), noise(8<<20)
	p := r.fed(bytes.NewReader(data), "exec", fmt.Sprint(id), "--reconnect", "--", "sh", "-c", "cat; exit 3")
	require.Equal(t, 3, p.wait())
	assert.True(t, string(data) == p.out.String(), "the data has changed")
	assert.Greater(t, cuts.Load(), int64(8))
	assert.EqualValues(t, 1, r.job(id).Entries)
}

func TestAStreamThatReconnectsOutlastsAFailoverButNotItsEnds(t *testing.T) {
	r := newRig(t)
	standby := r.server.Standby()
	r.url += "," + standby.URL
	node := r.agent("node")
	id := r.idle(client.Request{})
	const script = `echo $$ >$0; echo before; until [ -e end ]; do sleep 0.05; done; cat`
	execed := r.fed(strings.NewReader("after\n"), "exec", fmt.Sprint(id), "--reconnect", "--", "sh", "-c", script, "execed")
	ran := r.fed(strings.NewReader("after\n"), "run", "--stdin", "--reconnect", "--", "sh", "-c", script, "ran")
	killed := r.berth("exec", fmt.Sprint(id), "--reconnect", "--", "sh", "-c", "echo $$ >killed; exec sleep 1000")
	r.pid("execed")
	r.pid("ran")
	r.pid("killed")
	killed.end(syscall.SIGKILL)
	r.eventually("the command of a client that has died to be killed", func() bool { return !alive(r.pid("killed")) })

	r.server.Stop()
	r.server, r.admin = standby, standby.Admin
	r.allow("end")
	for _, p := range []*program{execed, ran} {
		assert.Equal(t, 0, p.wait())
		assert.Equal(t, "before\nafter\n", p.out.String())
	}

	for _, name := range []string{"cancelled", "orphaned"} {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		session, err := r.owner().Reconnecting().Exec(ctx, client.Exec{Job: id, Entry: shell("echo $$ >" + name + "; exec sleep 1000")})
		require.NoError(t, err)
		if r.pid(name); name == "cancelled" {
			cancel()
		} else {
			node.end(syscall.SIGKILL)
			node.join()
		}
		_, err = session.Wait()
		assert.True(t, errors.As(err, new(*client.BrokenStream)), err)
		r.eventually("the "+name+" command to be killed", func() bool { return !alive(r.pid(name)) })
	}
}
