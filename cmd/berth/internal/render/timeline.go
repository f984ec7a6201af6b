package render

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
)

// timeline leaves out the middle of a long one, if it is to be brief.
func timeline(w io.Writer, history client.History, brief bool) {
	const atEachEnd = 5
	t := section(w, "Timeline", "FROM", "FOR", "WHAT")
	line := history.Timeline()
	for i, moment := range line {
		if left := len(line) - 2*atEachEnd; brief && left > 1 && atEachEnd <= i && i < atEachEnd+left {
			if i == atEachEnd {
				t.Row("…", " ", number(left)+" more, which --json lists")
			}
			continue
		}
		span := moment.Span
		if span == nil {
			t.Row(Time(moment.At), "", withCause(moment.Event.Text, moment.Event.Cause))
			continue
		}
		text := cmp.Or(span.Text, when(span.Deferral == nil, string(span.State)))
		if span.Deferral != nil {
			text = phrase("; ", text, strings.ReplaceAll(string(span.Deferral.Code), "_", " ")+": "+span.Deferral.Message)
		}
		t.Row(Time(moment.At), when(!span.State.Ended(), quantity.Rough(time.Duration(span.Duration))+when(span.Until == nil, " so far")), withCause(text, span.Cause))
	}
	t.Flush()
}

func withCause(text, cause string) string { return text + when(cause != "", " (after "+cause+")") }

// Event prints one event of the stream.
func Event(w io.Writer, event client.Event) {
	subject, text := "job "+number(event.Job), event.Text
	switch event.Subject {
	case client.AboutMachine:
		subject, text = "machine "+event.Machine, cmp.Or(text, string(event.MachineState))
	case client.AboutConfig:
		subject, text = "configuration", phrase(" by ", "version "+number(event.ConfigVersion), text)
	case client.AboutReason:
		subject += when(event.Jobs > 1, " and "+number(event.Jobs-1)+" like it")
		text = cmp.Or(text, "new reason")
	}
	if event.Deferral != nil {
		text = phrase("; ", text, "waiting: "+reason(event.Deferral))
	}
	Line(w, "%d  %s  %s: %s", event.ID, Time(event.At), subject, withCause(cmp.Or(text, string(event.Kind)), event.Cause))
}
