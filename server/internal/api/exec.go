package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

const (
	// execCost lets a user have 4,096 streams.
	execCost = smallCost
	// recheckEvery is how soon a stream ends after its token, its machine or the lease has gone.
	recheckEvery = time.Second
	// maxCloseReason is what a WebSocket allows.
	maxCloseReason = 123
)

type execParams struct {
	ID int64 `path:"id"`
	client.ExecQuery
}

type streamPath struct {
	Name   string `path:"name"`
	Ticket string `path:"ticket"`
}

func (a *API) execRoutes() {
	add(a, route{Method: http.MethodGet, Path: "/jobs/{id}/exec", ID: "exec", Tag: "Jobs", Urgent: true, Status: http.StatusSwitchingProtocols,
		Summary: "Open a WebSocket on which to run a command inside one's own job", Answer: client.Message{}, Media: "application/json"}, a.exec)
	add(a, route{Method: http.MethodGet, Path: "/machines/{name}/agent/streams/{ticket}", ID: "admit", Tag: "Agents", Urgent: true, Status: http.StatusSwitchingProtocols,
		Summary: "Open the WebSocket that an order to enter a process asks for", Answer: client.Message{}, Media: "application/json"},
		func(c *call, p streamPath, _ none) (written, error) {
			err := a.ops.Admit(c.caller, p.Name, p.Ticket, c.upgrade)
			if errors.Is(err, errAnswered) {
				err = nil
			}
			return written{}, err
		})
}

var errAnswered = errors.New("the handshake has been refused")

// upgrade returns a WebSocket, or errAnswered.
func (c *call) upgrade() (*websocket.Conn, error) {
	conn, err := websocket.Accept(c.w, c.r, nil)
	if err != nil {
		return nil, errAnswered
	}
	conn.SetReadLimit(client.MaxMessage)
	return conn, nil
}

// exec upgrades the client last, so that every refusal is an ordinary answer.
func (a *API) exec(c *call, p execParams, _ none) (written, error) {
	entrance, err := a.ops.Entrance(c.ctx, c.caller, p.ID, p.ExecQuery)
	if err != nil {
		return written{}, err
	} else if !strings.EqualFold(c.r.Header.Get("Upgrade"), "websocket") {
		return written{}, ops.Refuse(http.StatusBadRequest, "this route is a WebSocket, and the request is not for one: a proxy on the way must pass the Upgrade header on")
	} else if err := a.limits.streams.charge(c, execCost); err != nil {
		return written{}, err
	}
	ctx, done := a.untilClosing(c)
	defer done()
	agent, err := entrance.Open(ctx)
	if err != nil {
		return written{}, err
	}
	defer func() { _ = agent.CloseNow() }()
	if user, err := c.upgrade(); err == nil {
		relay(ctx, entrance, user, agent)
	}
	return written{}, nil
}

// relay passes messages both ways, unread, until one side has gone. The two ends keep each other's pace.
func relay(ctx context.Context, entrance *ops.Entrance, user, agent *websocket.Conn) {
	defer func() { _ = user.CloseNow() }()
	userGone, agentGone := make(chan struct{}), make(chan struct{})
	go pass(agent, user, userGone)
	go pass(user, agent, agentGone)
	var why error
	defer func() {
		// The agent then knows that the server is not away, and so how long to wait for a client that may come back.
		if ctx.Err() == nil && !errors.Is(entrance.Closed(), ops.ErrDeposed) {
			_ = agent.Close(websocket.StatusNormalClosure, "")
		}
	}()
	for ticks := time.Tick(recheckEvery); why == nil; {
		select {
		case <-userGone:
			return
		case <-agentGone:
			why = errors.New("the connection between the server and the machine's agent was lost")
		case <-ctx.Done():
			why = errors.New("the server is stopping")
		case <-ticks:
			why = entrance.Closed()
		}
	}
	reason := why.Error()
	_ = user.Close(websocket.StatusGoingAway, strings.ToValidUTF8(reason[:min(len(reason), maxCloseReason)], ""))
}

// relayBuffer is held only while a message passes, since most streams are idle.
type relayBuffer [32 << 10]byte

var relayBuffers = sync.Pool{New: func() any { return new(relayBuffer) }}

// pass closes gone when the source has. What the other side cannot take is dropped: the pass that reads from that one finds out.
func pass(to, from *websocket.Conn, gone chan<- struct{}) {
	defer close(gone)
	for {
		kind, message, err := from.Reader(context.Background())
		if err != nil {
			return
		}
		buffer := relayBuffers.Get().(*relayBuffer)
		if copied, err := to.Writer(context.Background(), kind); err == nil {
			if _, err = io.CopyBuffer(copied, message, buffer[:]); err == nil { // a message that was cut short is never finished
				_ = copied.Close()
			}
		}
		relayBuffers.Put(buffer)
		if _, err := io.Copy(io.Discard, message); err != nil {
			return
		}
	}
}
