package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/coder/websocket"

	"github.com/berth/berth/client/stream"
)

// How the server closes an agent's WebSocket when it has seen the client go. Any other end may be the server's own.
const (
	ClientGone      websocket.StatusCode = 4000
	ClientMaybeGone websocket.StatusCode = 4001 // it may have been only a standby or a proxy in between
)

// socket is a WebSocket's binary messages as one run of bytes.
type socket struct {
	io.ReadWriter
	conn *websocket.Conn
}

func (s socket) Close() error { return s.conn.CloseNow() }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// dial opens a WebSocket, with the retries and refusals of any other call.
func (c *Client) dial(ctx context.Context, path string) (stream.Conn, error) {
	var refusal error
	handshake := roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := c.Open(ctx, Call{Method: http.MethodGet, Path: Prefix + path, Header: r.Header, Timeout: heldTimeout})
		if refusal = err; err != nil {
			return nil, err
		}
		body := response.Body.(*watchedBody)
		if conn, upgraded := body.ReadCloser.(io.Writer); upgraded {
			response.Body = struct {
				io.ReadCloser
				io.Writer
			}{body, conn}
		}
		return response, nil
	})
	conn, _, err := websocket.Dial(ctx, c.URL(), &websocket.DialOptions{HTTPClient: &http.Client{Transport: handshake}}) //nolint:bodyclose // it is the connection
	if refusal != nil {
		return nil, refusal
	} else if err != nil {
		return nil, err
	}
	return socket{websocket.NetConn(context.Background(), conn, websocket.MessageBinary), conn}, nil
}

// EnterOrder says that a client is waiting to enter a process.
type EnterOrder struct {
	Ticket string    `json:"ticket"`
	ID     ProcessID `json:"id"`
	Own    bool      `json:"own,omitzero" doc:"To start its own command"`
	Resume bool      `json:"resume,omitzero" doc:"To come back to an earlier stream, and start nothing"`
	Hold   *Launch   `json:"hold,omitzero" doc:"For a plain allocation: the idle process to start, unless it is running"`
}

// Admit opens the agent's connection to the client that an order is for.
func (c *Client) Admit(ctx context.Context, machine, ticket string) (stream.Conn, error) {
	return c.dial(ctx, machinePath(machine)+"/agent/streams/"+url.PathEscape(ticket))
}
