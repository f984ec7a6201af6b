package loop

import (
	"cmp"
	"context"
	"errors"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
)

// EventQuery chooses part of the event stream.
type EventQuery struct {
	After *store.EventID // nil starts from now
	// Job, if set, leaves only that job's events, and the changes of its reason as events about it.
	Job nodepool.JobID
}

// Stream reads events in order and without gaps. It is for one goroutine, and holds nothing that
// needs closing. Nothing waits for its reader: drop one that is slow by a deadline on its writes.
type Stream struct {
	store    *store.Store
	lease    *store.Lease
	feed     *feed
	position store.EventID
	pending  [][]store.Event // fetched, and after position

	job      nodepool.JobID
	cohort   nodepool.CohortID  // the job's, at position
	deferral *nodepool.Deferral // the last that was passed on
}

// Events opens a stream. It gives store.ErrEventsGone if it cannot start where it is asked to.
func (l *Loop) Events(ctx context.Context, query EventQuery) (*Stream, error) {
	now, err := l.Snapshot()
	if err != nil {
		return nil, err
	}
	s := &Stream{store: l.options.Store, lease: now.Lease, feed: now.feed, position: now.LastEvent, job: query.Job}
	if query.After == nil || *query.After == now.LastEvent {
		if job := now.Cluster.Job(s.job); job != nil {
			s.cohort = job.Cohort
		}
		return s, nil
	}

	if s.position = *query.After; s.position < 0 || s.position > now.LastEvent {
		return nil, store.ErrEventsGone
	}
	if s.job != 0 {
		if s.cohort, err = s.store.CohortAt(ctx, s.job, s.position); err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	if err := s.fetch(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Position returns the id of the last event that the stream has passed on or passed over.
func (s *Stream) Position() store.EventID { return s.position }

// Next waits for events. It may be called again after the context's error. It gives ErrUnavailable
// when leadership ends, and store.ErrEventsGone if retention overtakes the reader.
func (s *Stream) Next(ctx context.Context) ([]store.Event, error) {
	const most = 1024
	var events []store.Event
	for len(events) == 0 {
		if err := s.fetch(ctx); err != nil {
			return nil, err
		}
		for len(s.pending) > 0 && len(events) < most {
			run := s.pending[0]
			n := min(len(run), most)
			if s.pending[0] = run[n:]; n == len(run) {
				s.pending = s.pending[1:]
			}
			s.position = run[n-1].ID
			events = s.choose(events, run[:n])
		}
	}
	s.pending = nil // the rest is fetched again, so that a stalled reader pins no memory
	return events, nil
}

func (s *Stream) fetch(ctx context.Context) error {
	for len(s.pending) == 0 {
		if !s.lease.Valid() {
			return ErrUnavailable
		}
		var wake <-chan struct{}
		if s.pending, wake = s.feed.after(s.position); wake != nil {
			select {
			case <-wake:
			case <-s.lease.Done():
			case <-ctx.Done():
				s.feed.leave(wake)
				return ctx.Err()
			}
		} else if s.pending == nil {
			run, err := s.store.Events(ctx, s.position)
			if err != nil {
				return cmp.Or(ctx.Err(), err)
			}
			s.pending = [][]store.Event{run}
		}
	}
	return nil
}

// choose appends the events of a run that the query asks for.
func (s *Stream) choose(chosen, run []store.Event) []store.Event {
	if s.job == 0 {
		return append(chosen, run...)
	}
	for i := range run {
		switch event := &run[i]; {
		case event.Subject == store.AboutJob && event.Job == s.job:
			s.cohort, s.deferral = event.Cohort, event.Deferral
			chosen = append(chosen, *event)
		case event.Subject == store.AboutReason && event.Cohort == s.cohort && !sameReason(s.deferral, event.Deferral):
			s.deferral = event.Deferral
			own := *event
			own.Job = s.job
			chosen = append(chosen, own)
		}
	}
	return chosen
}

func sameReason(a, b *nodepool.Deferral) bool {
	return a != nil && a.Code == b.Code && a.Message == b.Message
}
