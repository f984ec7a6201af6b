package client

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/coder/websocket"
)

// How long a stream that is to last waits for a new connection.
const (
	// ReconnectFor is while the server is away.
	ReconnectFor = 10 * time.Minute
	// clientComeback is when the server is there and the client has gone, perhaps only with the standby that it used.
	clientComeback = 15 * time.Second
)

// Reconnecting returns a client like c, whose Sessions outlast a restart or failover of the server, or a lost
// connection, for up to ReconnectFor and with no byte lost. If the client dies their commands are killed only after 15 s.
func (c *Client) Reconnecting() *Client {
	other := c.RetryingFor(c.retryFor)
	other.reconnects = true
	return other
}

// rejoin returns a new connection for a Wire, and how many messages the other end has received.
type rejoin func(w *Wire, lost error) (conn *websocket.Conn, heard int64, err error)

// redialling is the client's rejoin.
func (c *Client) redialling(path, key string) rejoin {
	return func(w *Wire, _ error) (*websocket.Conn, int64, error) {
		ctx, cancel := context.WithTimeoutCause(w.ctx, ReconnectFor, errors.New("the server could not be reached again"))
		defer cancel()
		for patient := c.RetryingFor(ReconnectFor); ctx.Err() == nil; time.Sleep(firstPause) {
			conn, err := patient.dial(ctx, path)
			if err != nil && ctx.Err() == nil {
				return nil, 0, err
			} else if err != nil {
				break
			}
			_ = say(ctx, conn, Message{Key: key, Heard: w.received.Load()}) // the answer tells
			answer, err := hear(ctx, conn)
			if err == nil && answer.Key == key {
				return conn, answer.Heard, nil
			} else if _ = conn.CloseNow(); err == nil {
				return nil, 0, errors.New("the machine's agent has restarted, or has given up waiting")
			}
		}
		return nil, 0, context.Cause(ctx)
	}
}

// comeback is a client's new connection to a Wire that an agent already has.
type comeback struct {
	conn  *websocket.Conn
	hello Message
}

// awaitingClient is the agent's rejoin.
func awaitingClient(w *Wire, lost error) (*websocket.Conn, int64, error) {
	patience := ReconnectFor
	if websocket.CloseStatus(lost) == websocket.StatusNormalClosure {
		patience = clientComeback
	}
	select {
	case back := <-w.comebacks:
		_ = say(w.ctx, back.conn, Message{Key: back.hello.Key, Heard: w.received.Load()}) // the next read tells
		return back.conn, back.hello.Heard, nil
	case <-time.After(patience):
	case <-w.Done():
	}
	return nil, 0, lost
}

// lastingKey names a stream that an agent has admitted. Only one who may enter the process can come back to it.
type lastingKey struct {
	process ProcessID
	key     string
}

// Admit opens the agent's end of the stream that an order is for, and returns what the client asks to run. If the
// client has come back to an earlier stream, that goes on, and there is no new one.
func (c *Client) Admit(ctx context.Context, machine string, order EnterOrder) (*Wire, *Entry, error) {
	conn, err := c.dial(ctx, machinePath(machine)+"/agent/streams/"+url.PathEscape(order.Ticket))
	if err != nil {
		return nil, nil, err
	}
	first, err := hear(ctx, conn)
	key := lastingKey{order.ID, first.Key}
	if err == nil && first.Start != nil && !order.Resume { // or it would be missing from the job's history
		w := newWire(ctx, conn)
		if w.received.Add(1); first.Key != "" {
			w.last(awaitingClient)
			c.admitted.Store(key, w)
			context.AfterFunc(w.ctx, func() { c.admitted.Delete(key) })
		}
		return w, first.Start, nil
	}
	if earlier, found := c.admitted.Load(key); found {
		w := earlier.(*Wire)
		w.hangUp() // it may not know yet
		select {
		case w.comebacks <- comeback{conn, first}:
			return nil, nil, nil
		case <-w.Done():
		}
	}
	_ = say(ctx, conn, Message{Quit: true})
	_ = conn.Close(websocket.StatusGoingAway, "")
	return nil, nil, nil
}
