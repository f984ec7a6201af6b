package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
)

// A timeline is a job's life as a bar, and as steps to read.
type timeline struct {
	Length   string
	Segments []segment
	Steps    []step
	Earlier  int // steps left out
}

type segment struct {
	Label, Mark, X, Width string
}

// A step with a Mark is a stretch of the bar; one without happened along the way.
type step struct {
	At                                 time.Time
	Label, Mark, Length, Detail, Cause string
	Other                              int64
}

const (
	// Spans and other events are cut apart, so that many processes ending cannot push out the reasons.
	mostSpans    = 20
	mostEvents   = 12
	mostSegments = 200
)

func timelineOf(history client.History) *timeline {
	var steps []step
	var total time.Duration
	told := map[step]bool{}
	for _, s := range history.Spans {
		steps = append(steps, stepOf(s))
		told[step{At: s.From, Label: s.Text}] = true
		if !s.State.Ended() {
			total += time.Duration(s.Duration)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	t := &timeline{Length: span(total) + " in all"}

	// Spans too short to see are drawn as part of the next, which bounds their number.
	var drawn, reached time.Duration
	for i, s := range history.Spans {
		if s.State.Ended() {
			continue
		}
		if reached += time.Duration(s.Duration); reached-drawn >= total/mostSegments {
			t.Segments = append(t.Segments, segment{steps[i].Label, steps[i].Mark, percent(drawn, total), percent(reached-drawn, total)})
			drawn = reached
		}
	}

	var events []step
	for _, event := range history.Events {
		if event.Text != "" && (event.Other != 0 || !told[step{At: event.At, Label: event.Text}]) {
			events = append(events, step{At: event.At, Label: prose.Clip(event.Text, 400), Cause: event.Cause, Other: event.Other})
		}
	}
	t.Steps = slices.Concat(steps[max(len(steps)-mostSpans, 0):], events[max(len(events)-mostEvents, 0):])
	slices.SortStableFunc(t.Steps, func(a, b step) int { return a.At.Compare(b.At) })
	t.Earlier = len(steps) + len(events) - len(t.Steps)
	return t
}

func stepOf(s client.Span) step {
	one := step{At: s.From, Label: string(s.State), Mark: "free", Length: span(time.Duration(s.Duration)), Detail: s.Text, Cause: s.Cause}
	switch {
	case s.State == nodepool.Failed:
		one.Mark, one.Length = "over", ""
	case s.State.Ended():
		one.Mark, one.Length = "used", ""
	case s.Deferral != nil && s.State == nodepool.Running:
		one.Label, one.Detail = "Running, and wanting more", cmp.Or(s.Text, s.Deferral.Message)
	case s.Deferral != nil:
		one.Label, one.Mark, one.Detail = reasonLabels[s.Deferral.Code], actorOf(s.Deferral.ActionBy).Mark, s.Deferral.Message
	}
	return one
}
