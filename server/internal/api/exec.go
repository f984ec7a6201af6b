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
	"github.com/berth/berth/client/stream"
	"github.com/berth/berth/server/ops"
)

const (
	// execCost lets a user have 4,096 streams.
	execCost = smallCost
	// recheckEvery is how soon a stream ends after its token, its machine or the lease has gone.
	recheckEvery = time.Second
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
		Summary: "Open a WebSocket on which to run a command inside one's own job", Answer: stream.Message{}, Media: "application/json"}, a.exec)
	add(a, route{Method: http.MethodGet, Path: "/machines/{name}/agent/streams/{ticket}", ID: "admit", Tag: "Agents", Urgent: true, Status: http.StatusSwitchingProtocols,
		Summary: "Open the WebSocket that an order to enter a process asks for", Answer: stream.Message{}, Media: "application/json"},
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
	conn.SetReadLimit(-1) // nothing is held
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
		if ctx.Err() != nil || errors.Is(entrance.Closed(), ops.ErrDeposed) { // the client is to come back by the next leader
			return written{}, nil
		}
		gone := client.ClientGone
		if c.r.Header.Get("X-Forwarded-For") != "" {
			gone = client.ClientMaybeGone
		}
		_ = agent.Close(gone, "") // it may have gone first
	}
	return written{}, nil
}

// relay passes messages both ways, unread, until one side has gone or the entrance has closed. The two ends keep
// each other's pace, and a client learns why it was cut off when it tries to come back.
func relay(ctx context.Context, entrance *ops.Entrance, user, agent *websocket.Conn) {
	defer func() { _ = user.CloseNow() }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go pass(agent, user, cancel)
	go pass(user, agent, cancel)
	for ticks := time.Tick(recheckEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if entrance.Closed() != nil {
				return
			}
		}
	}
}

// relayBuffer is held only while a message passes, since most streams are idle.
type relayBuffer [64<<10 + 64]byte

var relayBuffers = sync.Pool{New: func() any { return new(relayBuffer) }}

// pass calls gone when the source has. What the other side cannot take is dropped: the pass that reads from that one finds out.
func pass(to, from *websocket.Conn, gone func()) {
	defer gone()
	for {
		_, message, err := from.Reader(context.Background())
		if err != nil || passMessage(to, message) != nil {
			return
		}
	}
}

// passMessage never passes on bytes that came with an error, as io.Copy would: the library leaves those masked.
func passMessage(to *websocket.Conn, message io.Reader) error {
	buffer := relayBuffers.Get().(*relayBuffer)
	defer relayBuffers.Put(buffer)
	for {
		n, err := message.Read(buffer[:])
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if n > 0 {
			_ = to.Write(context.Background(), websocket.MessageBinary, buffer[:n])
		}
		if err != nil {
			return nil
		}
	}
}
