package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

const (
	// streamStall is how long a consumer may take over one run of events before it is dropped.
	streamStall = 15 * time.Second
	// streamPause lets events gather, so that a busy cluster does not cost each stream a write for each commit.
	streamPause = 20 * time.Millisecond
	// streamPoll is how often a quiet stream looks whether its token has been revoked.
	streamPoll = time.Second
)

type eventParams struct {
	client.EventQuery
	LastEventID *int64 `header:"Last-Event-ID" doc:"Begin after this id. It takes the place of after"`
}

func (a *API) eventRoutes() {
	// Streams have a budget of their own, so as not to shut out requests.
	add(a, route{Method: http.MethodGet, Path: "/events", ID: "follow-events", Tag: "Events", Urgent: true, Answer: client.Event{}, Media: "text/event-stream",
		Summary: "Follow changes as server-sent events, each with an Event as its data"}, a.followEvents)
}

func (a *API) followEvents(c *call, p eventParams, _ none) (written, error) {
	cost := int64(streamCost)
	if p.Job != 0 {
		cost = smallCost
	}
	if err := a.limits.streams.charge(c, cost); err != nil {
		return written{}, err
	}
	p.After = cmp.Or(p.LastEventID, p.After)
	stream, err := a.ops.Events(c.ctx, c.caller, p.EventQuery)
	if err != nil {
		return written{}, err
	}

	header := c.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("X-Accel-Buffering", "no") // or nginx would hold events back
	header.Set(client.PositionHeader, strconv.FormatInt(stream.Position(), 10))
	if c.r.Method == http.MethodHead {
		return written{}, nil
	}
	ctx, done := a.untilClosing(c)
	defer done()
	// However it ends, the consumer comes back with Last-Event-ID and is then told what is wrong.
	_ = sendEvents(ctx, c.w, stream)
	return written{}, nil
}

func sendEvents(ctx context.Context, w http.ResponseWriter, stream *ops.EventStream) error {
	connection := http.NewResponseController(w)
	var sent time.Time
	send := func(write func() error) error {
		sent = time.Now()
		return cmp.Or(connection.SetWriteDeadline(sent.Add(streamStall)), write(), connection.Flush())
	}
	for ctx.Err() == nil {
		if time.Since(sent) >= client.KeepAlive-streamPoll {
			if err := send(func() error { _, err := io.WriteString(w, ": keep-alive\n\n"); return err }); err != nil {
				return err
			}
		}
		poll, cancel := context.WithTimeout(ctx, streamPoll)
		events, err := stream.Next(poll)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			continue
		}
		if err != nil {
			return err
		}
		err = send(func() error {
			for event := range events {
				_, before := fmt.Fprintf(w, "id: %d\ndata: ", event.ID)
				data := json.MarshalWrite(w, &event, encoding)
				if _, after := io.WriteString(w, "\n\n"); cmp.Or(before, data, after) != nil {
					return cmp.Or(before, data, after)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		time.Sleep(streamPause - time.Since(sent))
	}
	return ctx.Err()
}
