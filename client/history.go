package client

import (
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

// Timeline returns the spans, and among them the events that say something more, oldest first. A span stands in for the
// event whose text it has, and otherwise follows the events of its first moment, which led to it.
func (h History) Timeline() (line []Moment) {
	spans := h.Spans
	takeSpan := func() { line, spans = append(line, Moment{At: spans[0].From, Span: &spans[0]}), spans[1:] }
	for i, event := range h.Events {
		for len(spans) > 0 && spans[0].From.Before(event.At) {
			takeSpan()
		}
		switch {
		case event.Text == "":
		case len(spans) > 0 && spans[0].From.Equal(event.At) && spans[0].Text == event.Text:
			takeSpan()
		default:
			line = append(line, Moment{At: event.At, Event: &h.Events[i]})
		}
	}
	for len(spans) > 0 {
		takeSpan()
	}
	return line
}
