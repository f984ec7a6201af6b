package render

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
)

// timeline prints a job's spans, and between them the events that began none.
func timeline(w io.Writer, history client.History) {
	type entry struct {
		at           time.Time
		length, text string
	}
	type mark struct {
		at   int64
		text string
	}
	var entries []entry
	told := map[mark]bool{}
	for _, span := range history.Spans {
		told[mark{span.From.UnixMicro(), span.Text}] = true
		text := cmp.Or(span.Text, when(span.Deferral == nil, string(span.State)))
		if span.Deferral != nil {
			text = phrase("; ", text, strings.ReplaceAll(string(span.Deferral.Code), "_", " ")+": "+span.Deferral.Message)
		}
		length := when(!span.State.Ended(), rough(time.Duration(span.Duration))+when(span.Until == nil, " so far"))
		entries = append(entries, entry{span.From, length, withCause(text, span.Cause)})
	}
	for _, event := range history.Events {
		if event.Text != "" && !told[mark{event.At.UnixMicro(), event.Text}] {
			entries = append(entries, entry{event.At, "", withCause(event.Text, event.Cause)})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.at.Compare(b.at) })
	t := section(w, "Timeline", "FROM", "FOR", "WHAT")
	for _, e := range entries {
		t.Row(Time(e.at), e.length, e.text)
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
