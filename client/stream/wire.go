package stream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// Patience is how long an end goes without a connection before it gives up.
	Patience = 10 * time.Minute

	// window is how many frames of data may be on their way. The receiver always has room for them, so a reader that is
	// slow holds up its writer and never the connection, on which signals and sizes still get through.
	window = 32
	// mostKept bounds the bytes that wait for the other end to say that it has heard them. One that says so whenever
	// it takes more leaves about a window's worth. A supervisor's memory counts against no job.
	mostKept = 4 * window * maxData

	// Each end speaks at every pulse, and drops a connection after so many in which it has heard nothing. Counting
	// them, and not the time, keeps a process that was itself suspended from blaming the other.
	pulse        = 5 * time.Second
	silentPulses = 6
)

// Conn is one connection. Each Write must be whole, even beside another, and Close must interrupt all calls.
type Conn = io.ReadWriteCloser

// Rejoin returns a new connection, and how many frames its other end has received. It is told how many this end has.
// Its context ends when it is time to give up.
type Rejoin func(ctx context.Context, received int64) (conn Conn, heard int64, err error)

// Wire is one end of a stream, over one connection after another. It counts frames both ways, and keeps those that
// the other end may not have had, to send them again.
type Wire struct {
	ctx    context.Context //nolint:containedctx // the wire's life
	cancel context.CancelCauseFunc
	rejoin Rejoin
	conn   atomic.Pointer[Conn]

	credit    chan struct{} // has a token for each frame of data that is on its way
	inbox     chan Frame
	received  atomic.Int64
	confirmed atomic.Int64 // how many the other end is known to have received

	writing sync.Mutex
	kept    []Frame
	size    int   // of those, in bytes
	dropped int64 // how many were sent before those
}

// New returns a Wire that lasts until ctx ends, at the latest. The caller must Listen.
func New(ctx context.Context, conn Conn, rejoin Rejoin) *Wire {
	w := &Wire{rejoin: rejoin, credit: make(chan struct{}, window), inbox: make(chan Frame, window)}
	w.conn.Store(&conn)
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	go w.keepAlive()
	return w
}

// Break ends the stream, for a reason that Listen then returns.
func (w *Wire) Break(why error) { w.cancel(why) }

// Done is closed once the stream has ended.
func (w *Wire) Done() <-chan struct{} { return w.ctx.Done() }

// HangUp drops the present connection.
func (w *Wire) HangUp() { _ = (*w.conn.Load()).Close() }

func (w *Wire) keepAlive() {
	var heard int64
	for silent, ticks := 0, time.Tick(pulse); ; {
		select {
		case <-w.Done():
			defer w.HangUp()
			defer time.AfterFunc(time.Second, w.HangUp).Stop()
			_ = Say(*w.conn.Load(), Message{Quit: true}) // it only spares the other end a wait
			return
		case <-ticks:
		}
		if silent++; w.received.Load() != heard {
			silent, heard = 0, w.received.Load()
		} else if silent%silentPulses == 0 {
			w.HangUp()
		}
		go w.Tell(Message{}) // it may be held up, and the count must go on
	}
}

// Tell sends a message.
func (w *Wire) Tell(m Message) {
	m.Heard = w.received.Load()
	f, _ := m.frame() // only one with an Entry could be refused
	w.write(f)
}

// write leaves it to Listen to find that a connection has failed.
func (w *Wire) write(f Frame) {
	w.writing.Lock()
	defer w.writing.Unlock()
	if w.forget(w.confirmed.Load()); w.size > mostKept {
		w.Break(errors.New("the other end does not say what it has heard"))
		return
	}
	w.kept, w.size = append(w.kept, f), w.size+len(f)
	_, _ = (*w.conn.Load()).Write(f)
}

// forget drops what is kept of the first so many frames.
func (w *Wire) forget(count int64) {
	for ; w.dropped < count && len(w.kept) > 0; w.dropped++ {
		w.size -= len(w.kept[0])
		w.kept[0], w.kept = nil, w.kept[1:]
	}
}

// Send copies data to the other end, as fast as that takes it, until the source or the stream ends. It returns only the source's errors.
func (w *Wire) Send(kind Kind, source io.Reader) error {
	for buffer := make([]byte, 512); ; {
		n, err := source.Read(buffer)
		if n > 0 && !w.send(newFrame(kind, buffer[:n])) {
			return nil
		} else if errors.Is(err, io.EOF) {
			if kind == Input {
				w.send(newFrame(kind, nil))
			}
			return nil
		} else if err != nil {
			return err
		} else if n == len(buffer) && n < maxData { // most streams never need more
			buffer = make([]byte, maxData)
		}
	}
}

func (w *Wire) send(f Frame) bool {
	select {
	case w.credit <- struct{}{}:
		w.write(f)
		return true
	case <-w.Done():
		return false
	}
}

// Listen reads the stream until it ends, and returns why. It queues data for Deliver, and hands each message to a
// function that must not wait.
func (w *Wire) Listen(handle func(Message)) error {
	defer close(w.inbox)
	for patience := Patience; ; {
		var m Message
		f, err := ReadFrame(*w.conn.Load())
		switch {
		case err != nil:
			if err = w.reconnect(patience); err != nil {
				w.Break(err)
				w.HangUp()
				return context.Cause(w.ctx)
			}
			patience = Patience
		case w.ctx.Err() != nil:
		case f.kind() < Control && len(w.inbox) < window:
			w.received.Add(1)
			w.inbox <- f
		case f.kind() != Control || json.Unmarshal(f.data(), &m) != nil:
			w.Break(errors.New("the other end sent what the protocol does not allow"))
		case m.Quit:
			w.Break(ErrQuit)
		case m.Wait > 0:
			patience = min(m.Wait, Patience)
		default:
			w.received.Add(1)
			w.confirmed.Store(max(m.Heard, w.confirmed.Load())) // messages may overtake each other on their way to the wire
			for range min(m.Taken, len(w.credit)) {
				<-w.credit
			}
			handle(m)
		}
	}
}

// ErrQuit is why a stream ends that the other end has given up.
var ErrQuit = errors.New("the machine no longer has its command")

// reconnect does not wait for what was missed to be sent again, since the other end is doing the same and needs a reader.
func (w *Wire) reconnect(patience time.Duration) error {
	if w.HangUp(); w.ctx.Err() != nil {
		return w.ctx.Err()
	}
	ctx, cancel := context.WithTimeoutCause(w.ctx, patience, errors.New("the machine could not be reached for "+patience.String()))
	defer cancel()
	conn, heard, err := w.rejoin(ctx, w.received.Load())
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	w.writing.Lock()
	w.conn.Store(&conn)
	if w.forget(heard); w.dropped != heard {
		w.writing.Unlock()
		return errors.New("the two ends disagree on what has been sent")
	}
	go func() {
		defer w.writing.Unlock()
		for _, f := range w.kept {
			_, _ = conn.Write(f)
		}
	}()
	return w.ctx.Err()
}

// Deliver passes on each frame's data, in order, until Listen has returned and none is left, or write fails.
func (w *Wire) Deliver(write func(kind Kind, data []byte) error) error {
	taken := 0
	for f := range w.inbox {
		if err := write(f.kind(), f.data()); err != nil {
			return err
		}
		if taken++; taken == window/4 {
			w.Tell(Message{Taken: taken})
			taken = 0
		}
	}
	return nil
}
