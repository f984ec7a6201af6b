package ops

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store"
)

// History returns a job's timeline.
func (s *Service) History(ctx context.Context, caller Caller, id int64) (client.History, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.History{}, err
	}
	job, err := s.findJob(ctx, snapshot.Cluster, nodepool.JobID(id))
	if err != nil {
		return client.History{}, err
	}
	stored, err := s.store.History(ctx, job.ID)
	if errors.Is(err, store.ErrNotFound) {
		err = noJob(snapshot.Cluster, job.ID)
	}
	if err != nil {
		return client.History{}, err
	}

	history := client.History{
		Job: id, SubmittedAt: stored.SubmittedAt.UTC(),
		Spans: make([]client.Span, len(stored.Spans)), Events: make([]client.JobEvent, len(stored.Events)),
	}
	shown := map[string]string{} // a span repeats the text of the event that began it
	for i, event := range stored.Events {
		history.Events[i] = viewStep(owns(caller, job), event)
		if job.Exec == nil {
			history.Events[i].Text = event.Text
		}
		shown[event.Text] = history.Events[i].Text
	}
	now := s.loop.Now()
	for i, span := range stored.Spans {
		length := time.Duration(max(cmp.Or(span.Until, now), span.From).Sub(span.From))
		history.Spans[i] = client.Span{
			From: span.From.UTC(), Until: optionalTime(span.Until), Duration: quantity.Duration(length.Round(time.Millisecond)),
			State: span.State, Deferral: viewDeferral(span.Deferral), Text: cmp.Or(shown[span.Text], span.Text), Cause: span.Cause,
		}
	}
	return history, nil
}
