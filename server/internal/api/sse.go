package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

const (
	// streamStall is how long a consumer may take over one write before it is dropped.
	streamStall = 15 * time.Second
	// streamPause lets events gather, so that a busy cluster does not cost each stream a write for each commit.
	streamPause = 20 * time.Millisecond
	// streamPoll is how often a quiet stream looks whether its token has been revoked.
	streamPoll = time.Second
	// streamPiece is about the most that is encoded in one turn, and held while it is written.
	streamPiece = 32 << 10
)

// fanOut is shared by the streams of all events. They take turns, since a thousand runnable
// goroutines would starve the scheduler's, and each event is encoded once for all that keep up.
type fanOut struct {
	turns  chan struct{}
	recent [8192]atomic.Pointer[frame] // by id
}

// frame is an event as it is sent. Only its text depends on who receives it.
type frame struct {
	id   int64
	text string
	data []byte
}

func newFanOut() *fanOut {
	return &fanOut{turns: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/4))}
}

func encodeEvent(event client.Event) []byte {
	data, _ := json.Marshal(&event, encoding) // it has nothing that can fail to encode
	return fmt.Appendf(nil, "id: %d\ndata: %s\n\n", event.ID, data)
}

func (f *fanOut) encode(event client.Event) []byte {
	slot := &f.recent[event.ID%int64(len(f.recent))]
	known := slot.Load()
	if known == nil || known.id != event.ID || known.text != event.Text {
		known = &frame{event.ID, event.Text, encodeEvent(event)}
		slot.Store(known)
	}
	return known.data
}

// pieces encodes events, and holds a turn except while it yields.
func (f *fanOut) pieces(events iter.Seq[client.Event]) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var piece []byte
		f.turns <- struct{}{}
		for event := range events {
			if len(piece) >= streamPiece {
				<-f.turns
				if !yield(piece) {
					return
				}
				piece = piece[:0]
				f.turns <- struct{}{}
			}
			piece = append(piece, f.encode(event)...)
		}
		<-f.turns
		yield(piece)
	}
}

// eachAlone encodes the events of a stream that follows one job, which are few and its own.
func eachAlone(events iter.Seq[client.Event]) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for event := range events {
			if !yield(encodeEvent(event)) {
				return
			}
		}
	}
}

// sendEvents returns when the stream cannot go on. Whatever the cause, the consumer comes back with
// Last-Event-ID, and is then told if something is wrong.
func sendEvents(ctx context.Context, w http.ResponseWriter, stream *ops.EventStream, encode func(iter.Seq[client.Event]) iter.Seq[[]byte]) {
	var sent time.Time
	send := func(data []byte) bool {
		sent = time.Now()
		_, err := writeNow(w, data)
		return err == nil
	}
	for ctx.Err() == nil {
		if time.Since(sent) >= client.KeepAlive-streamPoll && !send([]byte(": keep-alive\n\n")) {
			return
		}
		poll, cancel := context.WithTimeout(ctx, streamPoll)
		events, err := stream.Next(poll)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			continue
		}
		if err != nil {
			return
		}
		count := 0
		for piece := range encode(events) {
			if count++; !send(piece) {
				return
			}
		}
		if count == 1 { // it has caught up
			time.Sleep(streamPause)
		}
	}
}

// writeNow sends part of a stream at once, and fails if the reader stalls.
func writeNow(w http.ResponseWriter, data []byte) (int, error) {
	connection := http.NewResponseController(w)
	deadline := connection.SetWriteDeadline(time.Now().Add(streamStall))
	n, err := w.Write(data)
	// Over HTTP/2 a deadline left standing would end a stream that is only quiet.
	return n, cmp.Or(deadline, err, connection.Flush(), connection.SetWriteDeadline(time.Time{}))
}
