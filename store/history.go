package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// History is what has happened to a job.
type History struct {
	SubmittedAt nodepool.Time
	Spans       []Span // in order, without gaps; an ended job's last has no length
	Events      []nodepool.Event
}

// Span is a stretch of a job's life with one state and one reason.
type Span struct {
	From, Until nodepool.Time // Until is unset while it lasts
	State       nodepool.State
	Deferral    *nodepool.Deferral // nil if the job wanted nothing more
	Text        string             // how the state began, such as "started on node7"
	Cause       string             // the admin's change that began the span, if one did
}

// History returns the history of a live or finished job.
func (s *Store) History(ctx context.Context, id nodepool.JobID) (*History, error) {
	history := new(History)
	err := s.consistently(ctx, func(ctx context.Context, db querier) error {
		submitted, events, err := jobEvents(ctx, db, id)
		if err != nil {
			return err
		}
		history.SubmittedAt = submitted
		for _, event := range events {
			history.Events = append(history.Events, event.Event)
		}
		reasons, err := reasonsDuring(ctx, db, history.Events)
		history.Spans = spans(history.Events, reasons)
		return err
	})
	if err != nil {
		return nil, err
	}
	return history, nil
}

// CohortAt returns the cohort that a job was in just after an event of the stream, or 0.
func (s *Store) CohortAt(ctx context.Context, id nodepool.JobID, at EventID) (cohort nodepool.CohortID, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	_, events, err := jobEvents(ctx, s.pool, id)
	for _, event := range events {
		if event.ID <= at {
			cohort = event.Cohort
		}
	}
	return cohort, unavailable(err)
}

// jobEvents returns when a job was submitted, and its events in order.
func jobEvents(ctx context.Context, db querier, id nodepool.JobID) (submitted nodepool.Time, events []*Event, err error) {
	var at pgtype.Timestamptz
	var data pgtype.DriverBytes
	in := record.NewReader()
	err = eachRow(ctx, db, `
		SELECT submitted_at, events FROM live_jobs WHERE id = $1
		UNION ALL SELECT submitted_at, events FROM finished_jobs WHERE id = $1
		UNION ALL SELECT NULL, events FROM job_events WHERE job = $1`,
		[]any{id}, []any{&at, &data}, func() error {
			submitted = max(submitted, nodepool.TimeOf(at.Time))
			return record.History.Decode(in, data, &events)
		})
	if err == nil && submitted == 0 {
		err = ErrNotFound
	}
	for _, event := range events {
		event.Job = id
	}
	slices.SortFunc(events, func(a, b *Event) int { return cmp.Compare(a.ID, b.ID) })
	return submitted, events, err
}

// reasonsDuring returns, by cohort and in order, the reasons that applied while the job was a member.
func reasonsDuring(ctx context.Context, db querier, events []nodepool.Event) (map[nodepool.CohortID][]nodepool.ReasonChange, error) {
	type stay struct{ from, until pgtype.Timestamptz }
	stays := map[nodepool.CohortID]stay{} // from first joining to last leaving
	for i, event := range events {
		if event.Cohort == 0 {
			continue
		}
		s, ok := stays[event.Cohort]
		if !ok {
			s.from = pgtype.Timestamptz{Time: timestamp(event.At), Valid: true}
		}
		s.until = pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}
		if i+1 < len(events) {
			s.until = pgtype.Timestamptz{Time: timestamp(events[i+1].At), Valid: true}
		}
		stays[event.Cohort] = s
	}
	if len(stays) == 0 {
		return nil, nil
	}
	var cohorts []int64
	var froms []time.Time
	var untils []pgtype.Timestamptz
	for cohort, s := range stays {
		cohorts, froms, untils = append(cohorts, int64(cohort)), append(froms, s.from.Time), append(untils, s.until)
	}

	reasons := map[nodepool.CohortID][]nodepool.ReasonChange{}
	err := eachReason(ctx, db, `
		SELECT r.* FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[]) AS s(id, joined, gone), LATERAL (
			(SELECT `+reasonFields+` FROM past_reasons WHERE cohort = s.id AND at <= joined ORDER BY at DESC LIMIT 1)
			UNION ALL (SELECT `+reasonFields+` FROM past_reasons WHERE cohort = s.id AND at > joined AND at < gone ORDER BY at)
			UNION ALL (SELECT `+reasonFields+` FROM live_reasons WHERE cohort = s.id LIMIT 1)) AS r
		ORDER BY at`,
		[]any{cohorts, froms, untils}, func(reason nodepool.ReasonChange) { reasons[reason.Cohort] = append(reasons[reason.Cohort], reason) })
	return reasons, err
}

// spans merges a job's events with its cohorts' reasons.
func spans(events []nodepool.Event, reasons map[nodepool.CohortID][]nodepool.ReasonChange) []Span {
	var line timeline
	var next Span
	var again bool // its work was stopped to start anew, which may be in the same pass
	for i, event := range events {
		next.From, next.State, next.Cause = event.At, event.State, cmp.Or(event.Cause, next.Cause)
		switch event.Kind {
		case nodepool.EventStarted, nodepool.EventRequeued, nodepool.EventEnded:
			next.Text, again = event.Text, again || event.Kind == nodepool.EventRequeued
		default:
		}
		until := nodepool.Time(math.MaxInt64)
		if i+1 < len(events) {
			until = events[i+1].At
		}
		if until == event.At {
			continue // the events of one pass begin one span
		}

		changes := reasons[event.Cohort]
		later, _ := slices.BinarySearchFunc(changes, event.At+1, func(r nodepool.ReasonChange, t nodepool.Time) int {
			return cmp.Compare(r.At, t)
		})
		if later > 0 {
			reason := changes[later-1]
			next.Deferral = &reason.Deferral
			if reason.At == event.At {
				next.Cause = cmp.Or(next.Cause, reason.Cause)
			}
		}
		line.add(next, again)
		for _, reason := range changes[later:] {
			if reason.At >= until {
				break
			}
			line.add(Span{From: reason.At, State: event.State, Deferral: &reason.Deferral, Cause: reason.Cause}, false)
		}
		next, again = Span{}, false
	}
	return line
}

type timeline []Span

// add ends the last span and begins the next, unless nothing has changed and it is no fresh start. It takes over next.Deferral.
func (t *timeline) add(next Span, fresh bool) {
	if next.Deferral != nil {
		next.Deferral.Since = next.From // the cohort may have had this reason before the job joined
	}
	if next.State.Ended() {
		next.Until = next.From
	}
	if len(*t) > 0 {
		last := &(*t)[len(*t)-1]
		was, is := last.Deferral, next.Deferral
		if was != nil && is != nil && was.Code == is.Code {
			is.Since = was.Since
		}
		sameReason := was == is || was != nil && is != nil && *was == *is
		if last.State == next.State && sameReason && !fresh {
			return
		}
		last.Until = next.From
	}
	*t = append(*t, next)
}
