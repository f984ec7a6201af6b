package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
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
	if len(history.Spans) == 0 {
		return nil
	}
	var total, drawn, reached time.Duration
	lasting := slices.DeleteFunc(slices.Clone(history.Spans), func(s client.Span) bool { return s.State.Ended() })
	for _, s := range lasting {
		total += time.Duration(s.Duration)
	}
	t := &timeline{Length: quantity.Rough(total) + " in all"}
	// Spans too short to see are drawn as part of the next, which bounds their number.
	for _, s := range lasting {
		if reached += time.Duration(s.Duration); reached-drawn >= total/mostSegments {
			one := stepOf(s)
			t.Segments, drawn = append(t.Segments, segment{one.Label, one.Mark, percent(drawn, total), percent(reached-drawn, total)}), reached
		}
	}

	spans, events := 0, 0
	for _, moment := range slices.Backward(history.Timeline()) {
		switch e := moment.Event; {
		case e == nil && spans < mostSpans:
			t.Steps, spans = append(t.Steps, stepOf(*moment.Span)), spans+1
		case e != nil && events < mostEvents:
			t.Steps, events = append(t.Steps, step{At: e.At, Label: prose.Clip(e.Text, 400), Cause: e.Cause, Other: e.Other}), events+1
		default:
			t.Earlier++
		}
	}
	slices.Reverse(t.Steps)
	return t
}

func stepOf(s client.Span) step {
	one := step{At: s.From, Label: string(s.State), Mark: "free", Length: quantity.Rough(time.Duration(s.Duration)), Detail: s.Text, Cause: s.Cause}
	switch {
	case s.State == nodepool.Failed:
		one.Mark, one.Length = "over", ""
	case s.State.Ended():
		one.Mark, one.Length = "used", ""
	case s.Deferral != nil && s.State == nodepool.Running:
		one.Label, one.Detail = "Running, and wanting more", cmp.Or(s.Text, s.Deferral.Message)
	case s.Deferral != nil:
		one.Label, one.Mark, one.Detail = reasonLabel(string(s.Deferral.Code)), actorOf(s.Deferral.ActionBy).Mark, s.Deferral.Message
	}
	return one
}
