package ops

import (
	"context"
	"iter"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// EventStream follows events for one caller. It needs no closing.
type EventStream struct {
	service *Service
	caller  Caller
	stream  *loop.Stream
}

// Events opens a stream of changes.
func (s *Service) Events(ctx context.Context, caller Caller, q client.EventQuery) (*EventStream, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, err
	}
	query := loop.EventQuery{Job: nodepool.JobID(q.Job)}
	if q.Job != 0 && !snapshot.Cluster.WasGiven(query.Job) {
		return nil, noJob(snapshot.Cluster, query.Job)
	}
	if q.After != nil {
		if *q.After < 0 {
			return nil, Invalid("Last-Event-ID", "must be the id of an event, or 0 for all")
		}
		query.After = new(store.EventID(*q.After))
	}
	stream, err := s.loop.Events(ctx, query)
	if err != nil {
		return nil, err
	}
	return &EventStream{service: s, caller: caller, stream: stream}, nil
}

// Position returns the id of the last event that the stream has passed.
func (e *EventStream) Position() int64 { return int64(e.stream.Position()) }

// Next waits for events. After the context's deadline it may be called again. It fails once the
// caller's token has been revoked, so nothing committed after that gets through.
func (e *EventStream) Next(ctx context.Context) (iter.Seq[client.Event], error) {
	events, err := e.stream.Next(ctx)
	if revoked := e.service.requireUnrevoked(e.caller); revoked != nil {
		return nil, revoked
	}
	return func(yield func(client.Event) bool) {
		for i := 0; i < len(events) && yield(viewEvent(e.caller, &events[i])); i++ {
		}
	}, err
}

func viewEvent(caller Caller, event *store.Event) client.Event {
	return client.Event{
		ID: int64(event.ID), Subject: string(event.Subject), JobEvent: viewStep(caller.Owns(int64(event.Job), event.User), event.Event),
		Job: int64(event.Job), Jobs: event.Jobs, User: event.User, Class: event.Class, Deferral: viewDeferral(event.Deferral),
		Machine: event.Machine, MachineState: event.MachineState, ConfigVersion: event.ConfigVersion,
	}
}
