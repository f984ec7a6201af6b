package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/meter"
	"github.com/berth/berth/store/internal/record"
)

type (
	// Event is one item of the event stream.
	Event = record.Event
	// EventID is a place in it. Ids are consecutive from 1, in commit order.
	EventID = record.EventID
	// Subject says what an event is about.
	Subject = record.Subject
)

// The subjects.
const (
	AboutJob     Subject = "job"
	AboutReason  Subject = "reason" // a cohort's deferral has changed; Job is the first in its line
	AboutMachine Subject = "machine"
	AboutConfig  Subject = "config" // Text is the author
)

// The kinds of event about a machine.
const (
	MachineChanged nodepool.EventKind = "changed"
	MachineRemoved nodepool.EventKind = "removed"
)

// ErrEventsGone refuses a place in the stream that cannot be resumed from without a gap.
var ErrEventsGone = errors.New("the events after that id are not kept")

// eventsPerRow bounds a journal row, and so what a reader must decode to reach one event.
const eventsPerRow = 512

// streamEvents orders an update as causes, then jobs, then reasons, so that someone who follows a
// job knows its cohort before the cohorts' reasons arrive.
func streamEvents(after View, u *Update, last EventID) []Event {
	events := make([]Event, 0, len(u.Configs)+len(u.RemovedMachines)+len(u.Machines)+len(u.Events)+len(u.Reasons))
	add := func(subject Subject, step nodepool.Event) *Event {
		last++
		events = append(events, Event{ID: last, Subject: subject, Event: step})
		return &events[len(events)-1]
	}
	now := after.Now()
	for _, version := range u.Configs {
		add(AboutConfig, nodepool.Event{At: now, Text: version.Author}).ConfigVersion = version.Version
	}
	for _, name := range u.RemovedMachines {
		add(AboutMachine, nodepool.Event{At: now, Kind: MachineRemoved}).Machine = name
	}
	for _, m := range u.Machines {
		event := add(AboutMachine, nodepool.Event{At: now, Kind: MachineChanged})
		event.Machine, event.MachineState = m.Name, m.State(now)
	}

	changed := make(map[nodepool.JobID]*nodepool.Job, len(u.Jobs))
	for _, change := range u.Jobs {
		changed[change.After.ID] = change.After
	}
	type membership struct {
		cohort nodepool.CohortID
		since  nodepool.Time
	}
	deferrals := map[membership]*nodepool.Deferral{}
	for _, step := range u.Events {
		job := changed[step.Job]
		if job == nil {
			job = after.Job(step.Job)
		}
		event := add(AboutJob, step)
		event.User, event.Class = job.User, job.Class
		if job.Cohort != 0 {
			key := membership{job.Cohort, job.JoinedAt}
			if event.Deferral = deferrals[key]; event.Deferral == nil {
				event.Deferral = after.Deferral(job)
				deferrals[key] = event.Deferral
			}
		}
	}

	for _, reason := range u.Reasons {
		event := add(AboutReason, nodepool.Event{Job: reason.First, At: reason.At, Cohort: reason.Cohort, Cause: reason.Cause})
		event.User, event.Class, event.Jobs, event.Deferral = reason.User, reason.Class, reason.Jobs, new(reason.Deferral)
	}
	return events
}

func (tx *transaction) appendJournal(epoch int64, last, next head, events []Event, usage []meter.Change) {
	for more := true; more; {
		var eventsRecord, usageRecord []byte
		run := events[:min(len(events), eventsPerRow)]
		events = events[len(run):]
		if len(run) > 0 {
			eventsRecord = record.Journal.Encode(&tx.out, &run)
		}
		if more = len(events) > 0; !more && len(usage) > 0 {
			usageRecord = record.UsageChanges.Encode(&tx.out, &usage)
		}
		row := head{lastEvent: next.lastEvent - EventID(len(events)), at: next.at}
		// If the row before is missing, an earlier commit has failed. The time is then null, which fails this one too.
		tx.Queue(`
			INSERT INTO journal SELECT $2, (SELECT $3::timestamptz FROM journal WHERE last_event = $9 AND at = $10), $4, $5, $6, $7, $8
			WHERE fence($1)`,
			epoch, int64(row.lastEvent), row.at, int64(next.counters.Job), int64(next.counters.Cohort), next.counters.Place,
			eventsRecord, usageRecord, int64(last.lastEvent), last.at)
		last = row
	}
}

// Events returns some of the events that follow the given one, starting with the very next, which
// the caller must know to have been committed.
func (s *Store) Events(ctx context.Context, after EventID) ([]Event, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	var events []Event
	var last EventID
	var data pgtype.DriverBytes
	in := record.NewReader()
	err := eachRow(ctx, s.pool, `
		SELECT last_event, events FROM journal
		WHERE last_event > $1 AND last_event <= $2 AND events IS NOT NULL ORDER BY last_event, at`,
		[]any{after, after + 2*eventsPerRow}, []any{&last, &data}, func() error {
			var run []Event
			err := record.Journal.Decode(in, data, &run)
			for i, event := range run {
				if event.ID = last - EventID(len(run)-1-i); event.ID > after {
					events = append(events, event)
				}
			}
			return err
		})
	if err != nil {
		return nil, unavailable(err)
	}
	if len(events) == 0 || events[0].ID != after+1 {
		return nil, ErrEventsGone
	}
	return events, nil
}
