package client

import (
	"slices"
	"time"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// History is a job's timeline.
type History struct {
	Job         int64      `json:"job"`
	SubmittedAt time.Time  `json:"submitted_at"`
	Spans       []Span     `json:"spans" doc:"Oldest first"`
	Events      []JobEvent `json:"events" doc:"Oldest first"`
}

// Span is a stretch of a job's life in one state and with one reason.
type Span struct {
	From     time.Time         `json:"from"`
	Until    *time.Time        `json:"until" doc:"Null while it lasts"`
	Duration quantity.Duration `json:"duration"`
	State    model.State       `json:"state"`
	Deferral *Deferral         `json:"deferral"`
	Text     string            `json:"text,omitzero" doc:"What began it, such as: started on node7"`
	Cause    string            `json:"cause,omitzero" doc:"The admin's change behind it"`
}

// JobEvent is one step in a job's life.
type JobEvent struct {
	At    time.Time       `json:"at"`
	Kind  model.EventKind `json:"kind,omitzero"`
	State model.State     `json:"state,omitzero" doc:"The job's, afterwards"`
	Other int64           `json:"other,omitzero" doc:"The other job in a preemption"`
	Text  string          `json:"text,omitzero"`
	Cause string          `json:"cause,omitzero" doc:"The admin's change behind it"`
}

// Moment is one line of a timeline. Either Span or Event is set.
type Moment struct {
	At    time.Time
	Span  *Span
	Event *JobEvent
}

// Timeline returns the spans, and among them the events that say something more, oldest first.
func (h History) Timeline() (line []Moment) {
	type saying struct {
		at   int64
		text string
	}
	said := map[saying]bool{}
	for i, span := range h.Spans {
		line, said[saying{span.From.UnixMicro(), span.Text}] = append(line, Moment{At: span.From, Span: &h.Spans[i]}), true
	}
	for i, event := range h.Events {
		if event.Text != "" && !said[saying{event.At.UnixMicro(), event.Text}] {
			line = append(line, Moment{At: event.At, Event: &h.Events[i]})
		}
	}
	slices.SortStableFunc(line, func(a, b Moment) int { return a.At.Compare(b.At) })
	return line
}
