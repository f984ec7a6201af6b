package loop

import (
	"maps"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
)

// linesPerSecond is how many decisions are logged singly. The rest of that second's are counted.
const linesPerSecond = 1000

// decisionLog writes a line for each admission and each change of reason. It writes on a goroutine
// of its own, so that a slow terminal cannot hold up the loop. At debug level it writes everything,
// and the loop waits for it.
type decisionLog struct {
	log     zerolog.Logger
	lines   chan func()
	drained chan struct{}

	since   time.Time
	written int
	omitted map[string]int // by what happened, or by the reason's code
}

func newDecisionLog(log zerolog.Logger) *decisionLog {
	d := &decisionLog{
		log: log, lines: make(chan func(), 2*linesPerSecond), drained: make(chan struct{}), omitted: map[string]int{},
	}
	go func() {
		defer close(d.drained)
		for write := range d.lines {
			write()
		}
	}()
	return d
}

func (d *decisionLog) close() {
	d.summarise()
	close(d.lines)
	select {
	case <-d.drained:
	case <-time.After(time.Second):
	}
}

func (d *decisionLog) record(commit *Commit, events []store.Event) {
	level := max(d.log.GetLevel(), zerolog.GlobalLevel())
	if level <= zerolog.DebugLevel {
		d.trace(commit, events)
		return
	} else if level > zerolog.InfoLevel {
		return
	}
	if time.Since(d.since) >= time.Second {
		d.summarise()
	}
	for i := range events {
		event := &events[i]
		topic := topicOf(event)
		if topic == "" {
			continue
		}
		if d.written < linesPerSecond && len(d.lines) < cap(d.lines) {
			d.written++
			own := *event // so that a queued line does not keep its whole commit
			d.lines <- func() { describe(d.log.Info(), &own) }
		} else {
			d.omitted[topic]++
		}
	}
}

// topicOf says what an event is counted under, or "" if it is only traced.
func topicOf(event *store.Event) string {
	switch {
	case event.Subject == store.AboutReason:
		return string(event.Deferral.Code)
	case event.Subject == store.AboutConfig:
		return "configured"
	case event.Kind == nodepool.EventStarted, event.Kind == nodepool.EventGranted, event.Kind == nodepool.EventPreempted:
		return string(event.Kind)
	}
	return ""
}

func (d *decisionLog) summarise() {
	d.since, d.written = time.Now(), 0
	if len(d.omitted) == 0 || len(d.lines) == cap(d.lines) {
		return
	}
	omitted := d.omitted
	d.omitted = map[string]int{}
	d.lines <- func() {
		line := d.log.Info()
		for _, topic := range slices.Sorted(maps.Keys(omitted)) {
			line.Int(topic, omitted[topic])
		}
		line.Msg("further decisions")
	}
}

func (d *decisionLog) trace(commit *Commit, events []store.Event) {
	if commit.CommitTime == 0 {
		return
	}
	d.log.Debug().Int("commands", commit.Commands).Int("jobs", len(commit.Changes.Jobs)).
		Dur("pass_ms", commit.PassTime).Dur("commit_ms", commit.CommitTime).Msg("committed")
	for _, change := range commit.Changes.Jobs {
		job := change.After
		if change.Before == nil || change.Before.Shape != job.Shape {
			each, order := commit.Cluster.Effective(job)
			d.log.Debug().Int64("job", int64(job.ID)).Str("class", job.Class).Int("processes", job.Processes).
				Stringer("each", each).Int64("share_order", order).Msg("job sized")
		}
		for was, p := range job.ChangedSince(change.Before) {
			if was == nil {
				machine, _ := commit.Cluster.Machine(p.Machine)
				d.log.Debug().Int64("job", int64(job.ID)).Int32("index", p.Index).Str("machine", p.Machine).
					Stringer("charge", p.Resources).Int64("free_shares", machine.FreeShares).Msg("process placed")
			}
		}
	}
	for i := range events {
		if topicOf(&events[i]) != "" {
			describe(d.log.Info(), &events[i])
		} else {
			describe(d.log.Debug(), &events[i])
		}
	}
}

func describe(line *zerolog.Event, event *store.Event) {
	for _, field := range [...]struct{ key, value string }{
		{"user", event.User}, {"class", event.Class}, {"machine", event.Machine}, {"cause", event.Cause},
	} {
		if field.value != "" {
			line.Str(field.key, field.value)
		}
	}
	if event.Deferral != nil {
		line.Str("code", string(event.Deferral.Code)).Str("reason", event.Deferral.Message)
	}
	switch event.Subject {
	case store.AboutJob:
		line.Int64("job", int64(event.Job)).Str("detail", event.Text).Msg("job " + string(event.Kind))
	case store.AboutReason:
		line.Int64("job", int64(event.Job)).Int("jobs", event.Jobs).Msg("waiting")
	case store.AboutMachine:
		line.Str("state", string(event.MachineState)).Msg("machine " + string(event.Kind))
	case store.AboutConfig:
		line.Int64("version", event.ConfigVersion).Str("author", event.Text).Msg("configuration changed")
	}
}
