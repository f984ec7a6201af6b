package loop

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/store"
	"github.com/berth/berth/store/pgtest"
)

func (in *instance) stream(query EventQuery) *Stream {
	in.t.Helper()
	s, err := in.Events(in.t.Context(), query)
	require.NoError(in.t, err)
	return s
}

// catchUp reads until the stream has passed the last commit.
func (in *instance) catchUp(s *Stream) (events []store.Event) {
	in.t.Helper()
	ctx, cancel := context.WithTimeout(in.t.Context(), patience)
	defer cancel()
	for last := in.await().LastEvent; s.Position() < last; {
		more, err := s.Next(ctx)
		require.NoError(in.t, err)
		events = append(events, more...)
	}
	return events
}

func TestTheStreamHasNoGapsAcrossSlowReadsAndRestarts(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	prompt, slow := in.stream(EventQuery{}), in.stream(EventQuery{})
	start := prompt.Position()
	var live []store.Event
	for _, command := range []Command{addMachine("node", 8), submit(recentEvents/2, 1), pauseFixed(true), submit(recentEvents, 1), release(1)} {
		in.do(command)
		live = append(live, in.catchUp(prompt)...)
	}
	subjects := map[store.Subject]bool{}
	for i, event := range live {
		require.Equal(t, start+store.EventID(i)+1, event.ID)
		subjects[event.Subject] = true
	}
	require.Len(t, subjects, 4)
	require.Equal(t, live, in.catchUp(slow))

	in.stop()
	_, err := prompt.Next(t.Context())
	require.ErrorIs(t, err, ErrUnavailable)
	in = leader(t, url, Options{})
	in.do(release(2))
	resumed := in.catchUp(in.stream(EventQuery{After: &live[len(live)-10].ID}))
	require.Equal(t, live[len(live)-9:], resumed[:9])
	require.Equal(t, prompt.Position()+1, resumed[9].ID)
}

func TestAWaitingStreamIsWoken(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	s := in.stream(EventQuery{})
	ctx, cancel := context.WithTimeout(t.Context(), glance)
	defer cancel()
	_, err := s.Next(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	go func() { _, _ = in.Do(t.Context(), addMachine("node", 8)) }()
	events, err := s.Next(t.Context())
	require.NoError(t, err)
	require.Equal(t, "node", events[0].Machine)
}

func TestAWatcherOfOneJobFollowsItsReasons(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	in.do(addMachine("node", 8))
	in.do(submit(1, 8))
	early := in.stream(EventQuery{Job: 2})
	submitted := in.do(submit(1, 8)).LastEvent
	late := in.stream(EventQuery{Job: 2})
	for _, command := range []Command{submit(1, 64), pauseFixed(true), pauseFixed(false), release(1), release(2)} {
		in.do(command)
	}
	lines := func(s *Stream) (lines []string) {
		for _, event := range in.catchUp(s) {
			require.EqualValues(t, 2, event.Job)
			if event.Deferral != nil {
				lines = append(lines, fmt.Sprint(event.Deferral.Code))
			} else {
				lines = append(lines, fmt.Sprint(event.State))
			}
		}
		return lines
	}
	want := []string{"hosts_busy", "class_paused", "hosts_busy", "running", "succeeded"}
	require.Equal(t, want, lines(early))
	require.Equal(t, want[1:], lines(late))
	require.Equal(t, want[1:], lines(in.stream(EventQuery{Job: 2, After: &submitted})))
}

func TestALostResumePointIsReported(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	in.do(submit(1, 1))
	last := in.do(release(1))
	require.NoError(t, last.Lease.Prune(t.Context(), in.Now()))
	in.stop()
	in = leader(t, url, Options{})
	for _, after := range []store.EventID{0, -1, last.LastEvent + 1} {
		_, err := in.Events(t.Context(), EventQuery{After: &after})
		require.ErrorIs(t, err, store.ErrEventsGone)
	}
	in.stream(EventQuery{After: &last.LastEvent})
}
