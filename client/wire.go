package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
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
	// pieceHeader is a piece's kind and its length, without which one that a connection's end had cut short could pass for whole.
	pieceHeader = 1 + 4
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

// Message is what a Wire carries beside data, as JSON. One that says nothing else is a sign of life.
type Message struct {
	Start   *Entry     `json:"start,omitzero" doc:"The client's first message"`
	Signal  string     `json:"signal,omitzero" doc:"From the client, such as INT"`
	Resize  *Size      `json:"resize,omitzero" doc:"From the client"`
	Started bool       `json:"started,omitzero" doc:"From the agent: the command runs, and may be sent input"`
	Exit    *EntryExit `json:"exit,omitzero" doc:"The agent's last message; the client then closes the connection"`
	Taken   int        `json:"taken,omitzero" doc:"From either: this many more pieces of data may be sent"`
	Heard   int64      `json:"heard,omitzero" doc:"From either: how many messages it has received"`
	Key     string     `json:"key,omitzero" doc:"With start, random text by which to come back. With heard, each end's first message on a new connection, which is not counted"`
	Quit    bool       `json:"quit,omitzero" doc:"From either: it will not come back"`
}

// Wire is one end of the WebSocket that the server relays between a client and an agent. Programs use a Session.
type Wire struct {
	line
	ctx    context.Context //nolint:containedctx // the wire's life
	cancel context.CancelCauseFunc

	credit chan struct{} // has a token for each piece that is on its way
	inbox  chan []byte

	rejoin    rejoin // nil unless it is to outlast a connection
	comebacks chan comeback
}

func newWire(ctx context.Context, conn *websocket.Conn) *Wire {
	w := &Wire{credit: make(chan struct{}, window), inbox: make(chan []byte, window), comebacks: make(chan comeback)}
	w.conn.Store(conn)
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(w.ctx, func() {
		if w.lasts.Load() {
			briefly, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			_ = say(briefly, w.conn.Load(), Message{Quit: true}) // it only spares the other end a wait
		}
		w.hangUp()
	})
	go w.keepAlive()
	return w
}

// last must come before Listen.
func (w *Wire) last(by rejoin) {
	w.rejoin = by
	w.lasts.Store(true)
}

// Break closes the wire, for a reason that its methods then return.
func (w *Wire) Break(why error) { w.cancel(why) }

// Done is closed once the wire is.
func (w *Wire) Done() <-chan struct{} { return w.ctx.Done() }

func (w *Wire) keepAlive() {
	var heard int64
	for silent, ticks := 0, time.Tick(pulse); ; {
		select {
		case <-w.Done():
			return
		case <-ticks:
		}
		if silent++; w.received.Load() != heard {
			silent, heard = 0, w.received.Load()
		} else if silent%silentPulses == 0 && w.lasts.Load() {
			w.hangUp()
		} else if silent%silentPulses == 0 {
			w.Break(fmt.Errorf("nothing was heard from the other end for %s", silentPulses*pulse))
		}
		go func() { _ = w.Tell(Message{}) }() // it may be held up, and the count must go on
	}
}

// Tell sends a message.
func (w *Wire) Tell(m Message) error {
	m.Heard = w.received.Load()
	text, err := json.Marshal(m)
	if err != nil {
		return err
	} else if len(text) > MaxMessage {
		return fmt.Errorf("the command and its environment are over %d bytes; pass large input in a file", MaxMessage)
	}
	return w.write(websocket.MessageText, text)
}

// Send copies data to the other end, as fast as that takes it, until the source ends. It returns only the source's
// errors: a wire that has failed is for Listen to report.
func (w *Wire) Send(kind byte, source io.Reader) error {
	piece := make([]byte, pieceHeader+maxPiece)
	for piece[0] = kind; ; {
		n, err := source.Read(piece[pieceHeader:])
		if n > 0 && !w.send(piece[:pieceHeader+n]) {
			return nil
		} else if errors.Is(err, io.EOF) {
			if kind == InputPiece {
				w.send(piece[:pieceHeader])
			}
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (w *Wire) send(piece []byte) bool {
	binary.BigEndian.PutUint32(piece[1:], uint32(len(piece)-pieceHeader))
	select {
	case w.credit <- struct{}{}:
		return w.write(websocket.MessageBinary, piece) == nil
	case <-w.Done():
		return false
	}
}

// Listen reads the wire until it breaks, and returns why. It queues data for Deliver, and hands each message to
// a function that must not wait.
func (w *Wire) Listen(handle func(Message)) error {
	defer close(w.inbox)
	defer w.hangUp()
	for buffer := new(bytes.Buffer); ; {
		piece, m, err := w.read(buffer)
		switch {
		case err == nil:
			w.receive(piece, m, handle)
			continue
		case w.rejoin != nil && w.ctx.Err() == nil:
			err = w.reconnect(err)
		default:
			err = whyLost(err)
		}
		if err != nil {
			w.Break(err)
			return context.Cause(w.ctx)
		}
	}
}

// read returns the next piece of data, or else message.
func (w *Wire) read(buffer *bytes.Buffer) (piece []byte, m Message, err error) {
	kind, message, err := w.conn.Load().Reader(context.Background())
	if buffer.Reset(); err == nil {
		_, err = buffer.ReadFrom(message)
	}
	switch data := buffer.Bytes(); {
	case err != nil:
	case kind == websocket.MessageText:
		err = json.Unmarshal(data, &m)
	case len(data) < pieceHeader || int(binary.BigEndian.Uint32(data[1:])) != len(data)-pieceHeader:
		err = io.ErrUnexpectedEOF
	default:
		piece = bytes.Clone(data)
	}
	return piece, m, err
}

func (w *Wire) reconnect(lost error) error {
	w.hangUp()
	conn, heard, err := w.rejoin(w, lost)
	if err != nil {
		return err
	}
	return cmp.Or(w.resume(conn, heard), w.ctx.Err())
}

func whyLost(err error) error {
	if closed, ok := errors.AsType[websocket.CloseError](err); ok && closed.Reason != "" {
		return errors.New(closed.Reason)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("the connection to the server was lost: %w", err)
}

func (w *Wire) receive(piece []byte, m Message, handle func(Message)) {
	switch w.received.Add(1); {
	case w.ctx.Err() != nil:
	case piece != nil && (len(piece) > pieceHeader+maxPiece || len(w.inbox) == window):
		w.Break(errors.New("the other end sent more than the protocol allows"))
	case piece != nil:
		w.inbox <- piece
	case m.Quit:
		w.Break(errors.New("the machine's agent is stopping"))
	default:
		w.confirmed.Store(m.Heard)
		for range min(m.Taken, len(w.credit)) {
			<-w.credit
		}
		handle(m)
	}
}

// Deliver passes on each piece of data, in order, until Listen has returned and none is left, or write fails.
func (w *Wire) Deliver(write func(kind byte, data []byte) error) error {
	taken := 0
	for piece := range w.inbox {
		if err := write(piece[0], piece[pieceHeader:]); err != nil {
			return err
		}
		if taken++; taken == window/4 {
			_ = w.Tell(Message{Taken: taken}) // Listen finds the same fault
			taken = 0
		}
	}
	return nil
}
