package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
)

// The bounds of a Wire.
const (
	// MaxMessage is the largest message, which only one with an Entry comes near.
	MaxMessage = 2 << 20
	// maxPiece is the most data in one message.
	maxPiece = 64 << 10
	// window is how many pieces may be on their way. The receiver always has room for them, so a reader that is
	// slow holds up its writer and never the connection, on which signals and sizes still get through.
	window = 32

	// Each end speaks at every pulse, and gives up after so many in which it has heard nothing. Counting them,
	// and not the time, keeps a process that was itself suspended from blaming the other.
	pulse        = 5 * time.Second
	silentPulses = 12
)

// The first byte of a piece of data is one of these. An empty piece of InputPiece is the end of input.
const (
	InputPiece byte = iota
	OutputPiece
	ErrorPiece
)

// Message is what a Wire carries beside data, as JSON. It has one field, or none as a sign of life.
type Message struct {
	Start   *Entry     `json:"start,omitzero" doc:"The client's first message"`
	Signal  string     `json:"signal,omitzero" doc:"From the client, such as INT"`
	Resize  *Size      `json:"resize,omitzero" doc:"From the client"`
	Started bool       `json:"started,omitzero" doc:"From the agent: the command runs, and may be sent input"`
	Exit    *EntryExit `json:"exit,omitzero" doc:"The agent's last message; the client then closes the connection"`
	Taken   int        `json:"taken,omitzero" doc:"From either: this many more pieces of data may be sent"`
}

// Wire is one end of the WebSocket that the server relays between a client and an agent. Programs use a Session.
type Wire struct {
	conn   *websocket.Conn
	ctx    context.Context //nolint:containedctx // the wire's life
	cancel context.CancelCauseFunc

	credit chan struct{} // has a token for each piece that is on its way
	inbox  chan []byte
	heard  atomic.Bool
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// wire opens a WebSocket, with the retries and refusals of any other call.
func (c *Client) wire(ctx context.Context, path string) (*Wire, error) {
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
	w := &Wire{conn: conn, credit: make(chan struct{}, window), inbox: make(chan []byte, window)}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(w.ctx, func() { _ = conn.CloseNow() })
	go w.keepAlive()
	return w, nil
}

// Break closes the wire, for a reason that its methods then return.
func (w *Wire) Break(why error) { w.cancel(why) }

// Done is closed once the wire is.
func (w *Wire) Done() <-chan struct{} { return w.ctx.Done() }

func (w *Wire) keepAlive() {
	for silent, ticks := 0, time.Tick(pulse); ; {
		select {
		case <-w.Done():
			return
		case <-ticks:
		}
		if silent++; w.heard.Swap(false) {
			silent = 0
		} else if silent == silentPulses {
			w.Break(fmt.Errorf("nothing was heard from the other end for %s", silentPulses*pulse))
		}
		go func() { _ = w.Tell(Message{}) }() // it may be held up, and the count must go on
	}
}

// Tell sends a message.
func (w *Wire) Tell(m Message) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	} else if len(text) > MaxMessage {
		return fmt.Errorf("the command and its environment are over %d bytes; pass large input in a file", MaxMessage)
	}
	return w.conn.Write(context.Background(), websocket.MessageText, text)
}

// Send copies data to the other end, as fast as that takes it, until the source ends. It returns only the source's
// errors: a wire that has failed is for Listen to report.
func (w *Wire) Send(kind byte, source io.Reader) error {
	piece := make([]byte, 1+maxPiece)
	for piece[0] = kind; ; {
		n, err := source.Read(piece[1:])
		if n > 0 && !w.send(piece[:1+n]) {
			return nil
		} else if errors.Is(err, io.EOF) {
			if kind == InputPiece {
				w.send(piece[:1])
			}
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (w *Wire) send(piece []byte) bool {
	select {
	case w.credit <- struct{}{}:
		return w.conn.Write(context.Background(), websocket.MessageBinary, piece) == nil
	case <-w.Done():
		return false
	}
}

// Listen reads the wire until it breaks, and returns why. It queues data for Deliver, and hands each message to
// a function that must not wait.
func (w *Wire) Listen(handle func(Message)) error {
	defer close(w.inbox)
	for buffer := make([]byte, 1+maxPiece+1); w.ctx.Err() == nil; w.heard.Store(true) {
		if err := w.receive(buffer, handle); err != nil {
			if closed, ok := errors.AsType[websocket.CloseError](err); ok && closed.Reason != "" {
				w.Break(errors.New(closed.Reason))
			}
			w.Break(fmt.Errorf("the connection to the server was lost: %w", rootCause(err)))
		}
	}
	return context.Cause(w.ctx)
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func (w *Wire) receive(buffer []byte, handle func(Message)) error {
	kind, message, err := w.conn.Reader(context.Background())
	if err != nil {
		return err
	}
	if kind == websocket.MessageBinary {
		n := 0
		for read := 0; err == nil && n < len(buffer); n += read { // io.ReadFull would take a piece cut short for a whole one
			read, err = message.Read(buffer[n:])
		}
		if err != nil && err != io.EOF { //nolint:errorlint // a connection's end is a wrapped EOF
			return err
		} else if n == 0 || n == len(buffer) || len(w.inbox) == window {
			return errors.New("the other end sent more than the protocol allows")
		}
		w.inbox <- append([]byte(nil), buffer[:n]...)
		return nil
	}
	var m Message
	if err := json.UnmarshalRead(message, &m); err != nil {
		return err
	}
	for range min(m.Taken, len(w.credit)) {
		<-w.credit
	}
	handle(m)
	return nil
}

// Deliver passes on each piece of data, in order, until Listen has returned and none is left, or write fails.
func (w *Wire) Deliver(write func(kind byte, data []byte) error) error {
	taken := 0
	for piece := range w.inbox {
		if err := write(piece[0], piece[1:]); err != nil {
			return err
		}
		if taken++; taken == window/4 {
			_ = w.Tell(Message{Taken: taken}) // Listen finds the same fault
			taken = 0
		}
	}
	return nil
}
