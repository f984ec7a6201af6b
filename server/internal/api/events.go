package api

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/berth/berth/client"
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
	encode := a.fanOut.pieces
	if p.Job != 0 {
		encode = eachAlone
	}
	sendEvents(ctx, c.w, stream, encode)
	return written{}, nil
}
