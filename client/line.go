package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
)

// line is the WebSocket under a Wire, or one after another. It counts messages both ways, and if it is to last keeps
// those that the other end may not have had, to send them again on the next connection.
type line struct {
	conn      atomic.Pointer[websocket.Conn]
	lasts     atomic.Bool
	received  atomic.Int64
	confirmed atomic.Int64 // how many the other end is known to have received

	writing sync.Mutex
	kept    []keptMessage
	dropped int64 // how many were sent before those
}

type keptMessage struct {
	kind websocket.MessageType
	data []byte
}

// write fails only if the message is lost for good.
func (l *line) write(kind websocket.MessageType, data []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if !l.lasts.Load() {
		l.dropped++
		return l.conn.Load().Write(context.Background(), kind, data)
	}
	l.forget(l.confirmed.Load())
	l.kept = append(l.kept, keptMessage{kind, append([]byte(nil), data...)})
	_ = l.conn.Load().Write(context.Background(), kind, data) // the reader finds the same fault
	return nil
}

// forget drops what is kept of the first so many messages.
func (l *line) forget(count int64) {
	for ; l.dropped < count && len(l.kept) > 0; l.dropped++ {
		l.kept[0], l.kept = keptMessage{}, l.kept[1:]
	}
}

// resume goes on with a new connection, whose other end has received so many messages. It does not wait for the
// rest to be sent again, since that end is doing the same and needs a reader.
func (l *line) resume(conn *websocket.Conn, heard int64) error {
	l.writing.Lock()
	l.conn.Store(conn)
	if l.forget(heard); l.dropped != heard {
		l.writing.Unlock()
		return errors.New("the two ends disagree on what has been sent")
	}
	go func() {
		defer l.writing.Unlock()
		for _, m := range l.kept {
			_ = conn.Write(context.Background(), m.kind, m.data) // the reader finds the same fault
		}
	}()
	return nil
}

func (l *line) hangUp() { _ = l.conn.Load().CloseNow() }

// say sends a message that is not counted.
func say(ctx context.Context, conn *websocket.Conn, m Message) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return conn.Write(ctx, websocket.MessageText, text)
}

// hear reads the first message on a connection.
func hear(ctx context.Context, conn *websocket.Conn) (m Message, err error) {
	ctx, cancel := context.WithTimeout(ctx, silentPulses*pulse)
	defer cancel()
	_, text, err := conn.Read(ctx)
	if err != nil {
		return m, err
	}
	return m, json.Unmarshal(text, &m)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// dial opens a WebSocket, with the retries and refusals of any other call.
func (c *Client) dial(ctx context.Context, path string) (*websocket.Conn, error) {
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
	conn.SetReadLimit(MaxMessage)
	return conn, nil
}
