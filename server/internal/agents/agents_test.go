package agents_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/server/servertest"
	"github.com/berth/berth/store"
	"github.com/berth/berth/store/pgtest"
)

// peer speaks the protocol by hand, as one machine.
type peer struct {
	*testing.T
	*servertest.Server
	name  string
	agent *client.Client
	beat  client.Heartbeat
}

func start(t *testing.T, configure ...func(*server.Options)) *peer {
	t.Parallel()
	return join(t, servertest.Start(t, configure...), "a")
}

func join(t *testing.T, s *servertest.Server, name string) *peer {
	p := &peer{T: t, Server: s, name: name, agent: s.Agent(name), beat: client.Heartbeat{Instance: "i", Session: "s"}}
	p.join()
	p.orders() // the first only names the leader
	return p
}

func (p *peer) join() {
	size := quantity.List{}.With(quantity.Memory, 1<<40).With(quantity.CPU, 1000_000)
	_, err := p.agent.Join(p.Context(), p.name, client.Join{Instance: p.beat.Instance, Session: p.beat.Session, Resources: size})
	require.NoError(p, err)
}

func (p *peer) orders() client.Orders {
	orders, err := p.agent.Heartbeat(p.Context(), p.name, p.beat)
	require.NoError(p, err)
	p.beat.Leader = orders.Leader
	return orders
}

// run submits a command and takes the order to start it.
func (p *peer) run(processes int) (client.Launch, client.ProcessID) {
	_, err := p.Admin.Submit(p.Context(), client.Request{Command: []string{"true"}, Processes: processes})
	require.NoError(p, err)
	launch := p.orders().Start[0]
	for _, grant := range launch.Processes {
		p.beat.Running = append(p.beat.Running, grant.ID)
	}
	return launch, launch.Processes[0].ID
}

func (p *peer) report(entries ...client.ProcessReport) {
	_, err := p.agent.Report(p.Context(), p.name, client.Report{Processes: entries})
	require.NoError(p, err)
}

func (p *peer) logs(id int64, q client.LogQuery) string {
	var text strings.Builder
	require.NoError(p, p.Admin.Logs(p.Context(), id, q, &text))
	return text.String()
}

func (p *peer) state(id int64) nodepool.State {
	job, err := p.Admin.Job(p.Context(), id)
	require.NoError(p, err)
	return job.State
}

func TestOrdersAreWhatTheAgentLacks(t *testing.T) {
	p := start(t)
	_, err := p.Admin.Submit(t.Context(), client.Request{}) // a plain allocation is no business of the agent's
	require.NoError(t, err)
	_, id := p.run(1)
	require.EqualValues(t, 2, id.Job)

	_, err = p.Admin.Cancel(t.Context(), id.Job)
	require.NoError(t, err)
	orders := p.orders()
	require.Empty(t, orders.Start)
	require.Equal(t, id, orders.Stop[0].ID)
	require.LessOrEqual(t, time.Duration(orders.Stop[0].Grace), 30*time.Second)
	require.Positive(t, orders.Stop[0].Grace)

	p.beat.Running, p.beat.Stopping = nil, p.beat.Running
	p.report(client.ProcessReport{ID: id, Exit: &client.Exit{Code: 143}})
	require.Equal(t, client.Orders{Leader: p.beat.Leader, Drop: []client.ProcessID{id}}, p.orders())
}

func TestHeartbeatsAndRejoiningWriteNothing(t *testing.T) {
	p := start(t, func(o *server.Options) { o.DownAfter = 4 * time.Second })
	var writes atomic.Int64
	p.Loop.Observe(func(commit *loop.Commit) {
		if commit.CommitTime > 0 {
			writes.Add(1)
		}
	})
	for range 5 { // for longer than DownAfter
		p.join()
		require.Equal(t, client.Orders{Leader: p.beat.Leader}, p.orders())
	}
	require.Zero(t, writes.Load())
}

func TestReplacedLeaderGivesNoOrders(t *testing.T) {
	p := start(t)
	now := p.beat.Leader
	p.beat.Leader = client.Leader{Epoch: now.Epoch + 1, Since: now.Since + 1}
	_, err := p.agent.RetryingFor(-1).Heartbeat(t.Context(), p.name, p.beat)
	require.Equal(t, http.StatusServiceUnavailable, client.StatusOf(err))

	p.beat.Leader.Since = now.Since - 1 // a higher epoch of a database that has since been replaced
	require.Equal(t, now, p.orders().Leader)
}

func TestOnlyAProcesssOwnMachineReportsIt(t *testing.T) {
	p := start(t)
	_, id := p.run(1)
	other := join(t, p.Server, "b")
	end := client.ProcessReport{ID: id, Output: []byte("forged"), Exit: &client.Exit{}}
	other.report(end)
	for _, c := range []*client.Client{other.agent, p.User("a"), p.Viewer()} {
		_, err := c.Report(t.Context(), "a", client.Report{Processes: []client.ProcessReport{end}})
		require.Equal(t, http.StatusForbidden, client.StatusOf(err))
	}
	end.ID.Granted++
	p.report(end)
	require.Equal(t, nodepool.Running, p.state(id.Job))
	require.Empty(t, p.logs(id.Job, client.LogQuery{}))

	for _, bad := range []client.ProcessReport{{ID: id, Offset: -1}, {ID: id, Exit: &client.Exit{Code: 256}}, {ID: id, Exit: &client.Exit{Cause: "\x00"}}} {
		_, err := p.agent.Report(t.Context(), "a", client.Report{Processes: []client.ProcessReport{bad}})
		require.Equal(t, http.StatusUnprocessableEntity, client.StatusOf(err))
	}
}

func TestOutputIsStoredOnceAndBounded(t *testing.T) {
	p := start(t)
	launch, id := p.run(1024)
	require.EqualValues(t, 64<<10, launch.OutputHead+launch.OutputTail)
	var all bytes.Buffer
	for i := range 30_000 {
		fmt.Fprintf(&all, "%09d\n", i)
	}
	for from := 0; from < all.Len(); from += 4000 { // each overlaps the one before, and is sent twice
		entry := client.ProcessReport{ID: id, File: "/gone", Offset: int64(from), Output: all.Bytes()[from:min(from+5000, all.Len())]}
		p.report(entry, entry)
	}
	only := client.LogQuery{Process: "0"}
	go func() {
		assert.NoError(t, p.agent.SendExcerpt(t.Context(), "a", client.ExcerptReport{Ticket: p.orders().Read[0].Ticket}))
	}()
	var got strings.Builder
	var missing *client.MissingOutput
	require.ErrorAs(t, p.Admin.Logs(t.Context(), id.Job, only, &got), &missing)
	want := all.String()[:9000] + "[berth: output truncated, 232000 bytes left out: " + missing.Why + "]\n" + all.String()[241_000:]
	require.True(t, want == got.String(), "got %d bytes, want %d", got.Len(), len(want))
	require.Contains(t, missing.Why, "/gone does not have them")
	require.Empty(t, p.logs(id.Job, client.LogQuery{Process: "1"}))
	require.Equal(t, "[0] [berth: output truncated, 299990 bytes left out]\n[0] 000029999\n", p.logs(id.Job, client.LogQuery{Tail: 10}))
}

func TestFollowingTextEndsWithTheJob(t *testing.T) {
	p := start(t)
	_, id := p.run(1)
	response, err := p.Admin.Open(t.Context(), client.Call{Method: http.MethodGet, Path: client.Prefix + "/jobs/1/logs?follow=true"})
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(t, "text/plain; charset=utf-8", response.Header.Get("Content-Type"))

	p.report(client.ProcessReport{ID: id, Output: []byte("<b>")})
	first := make([]byte, 3)
	_, err = io.ReadFull(response.Body, first)
	require.NoError(t, err)
	p.report(client.ProcessReport{ID: id, Offset: 3, Output: []byte("last"), Exit: &client.Exit{}})
	rest, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, "<b>last", string(first)+string(rest))
}

func TestRetentionDeletesOutput(t *testing.T) {
	p := start(t)
	_, id := p.run(1)
	p.report(client.ProcessReport{ID: id, Output: []byte("text"), Exit: &client.Exit{}})
	require.Equal(t, "text", p.logs(id.Job, client.LogQuery{}))
	snapshot, err := p.Loop.Snapshot()
	require.NoError(t, err)
	require.NoError(t, snapshot.Lease.Prune(t.Context(), p.Loop.Now()))
	left, err := p.Store.Output(t.Context(), store.OutputFilter{Job: 1}, 0)
	require.NoError(t, err)
	require.Empty(t, left.Chunks)
}

func TestSilenceDoesNotCountWhileConnectionsAreRefused(t *testing.T) {
	const downAfter = time.Second
	t.Parallel()
	s := servertest.Start(t, func(o *server.Options) { o.DownAfter, o.MaxConnections = downAfter, 2 })
	agent := s.Agent("a")
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	dial() // with the client's own, that is all there may be
	require.NoError(t, dial().Close())
	size := quantity.List{}.With(quantity.Memory, 1<<30).With(quantity.CPU, 1000)
	_, err := agent.Join(t.Context(), "a", client.Join{Instance: "i", Session: "s", Resources: size})
	require.NoError(t, err)
	down := func() bool {
		snapshot, err := s.Loop.Snapshot()
		require.NoError(t, err)
		machine, _ := snapshot.Cluster.Machine("a")
		return machine.Down
	}
	for range 10 {
		require.NoError(t, dial().Close())
		time.Sleep(downAfter / 5)
	}
	require.False(t, down())
	servertest.Eventually(t, "the machine to be down once the refusals have ended", down)
}

func TestAgentWithASuspendedTokenIsNotSilent(t *testing.T) {
	short := func(o *server.Options) { o.DownAfter = time.Second }
	p := start(t, short)
	_, id := p.run(1)
	token, err := p.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "a", Role: client.RoleAgent})
	require.NoError(t, err)
	join(t, p.Server, "silent")
	p.Stop()
	pgtest.Exec(t, p.DatabaseURL, `UPDATE tokens SET suspended = true WHERE role = 'agent'; UPDATE lease SET expires_at = 'epoch'`)

	s := servertest.Start(t, short, func(o *server.Options) { o.DatabaseURL = p.DatabaseURL })
	servertest.Eventually(t, "the other machine to be down", func() bool {
		_, err := s.Client(token.Secret).Heartbeat(t.Context(), "a", p.beat)
		require.ErrorContains(t, err, "suspended")
		machine, err := s.Admin.Machine(t.Context(), "silent")
		return err == nil && machine.State == nodepool.Down
	})
	job, err := s.Admin.Job(t.Context(), id.Job)
	require.NoError(t, err)
	require.Equal(t, nodepool.Running, job.State)
}

func TestWorkThatASilentAgentNeverHeardOfWaitsAgain(t *testing.T) {
	p := start(t, func(o *server.Options) { o.DownAfter = time.Second })
	_, given := p.run(1)
	unheard, err := p.Admin.Submit(t.Context(), client.Request{Command: []string{"true"}})
	require.NoError(t, err)
	servertest.Eventually(t, "the first job to be lost", func() bool { return p.state(given.Job) == nodepool.Failed })
	require.Equal(t, nodepool.Deferred, p.state(unheard.ID))
}

// The agent comes back between the commit that gave it work and the one, already decided, that takes that back.
func TestWorkThatIsBeingTakenBackIsNotStarted(t *testing.T) {
	p := start(t, func(o *server.Options) { o.DownAfter, o.Interval = time.Second, time.Hour })
	alive, fallSilent := context.WithCancel(t.Context())
	defer fallSilent()
	go func() {
		for beat := p.beat; alive.Err() == nil; {
			_, _ = p.agent.Heartbeat(alive, p.name, beat)
		}
	}()
	_, err := p.Admin.Drain(t.Context(), p.name, client.DrainRequest{})
	require.NoError(t, err)
	job, err := p.Admin.Submit(t.Context(), client.Request{Command: []string{"true"}})
	require.NoError(t, err)

	resume := p.Hold()
	granted, _ := p.HoldAt(func(commit *loop.Commit) bool { return commit.Job(nodepool.JobID(job.ID)).State == nodepool.Running })
	p.Ahead(func(tx *loop.Tx) { assert.NoError(t, tx.Resume(p.name, 0)) })
	fallSilent()
	servertest.Eventually(t, "the command that takes the machine down", func() bool { return p.Loop.Queued() > 0 })
	p.Ahead(func(tx *loop.Tx) {
		machine, _ := tx.Machine(p.name)
		assert.True(t, machine.Down)
	})
	resume()
	<-granted
	require.Empty(t, p.orders().Start)
}
