package store

import (
	"context"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// reasonRows is some rows of live_reasons or past_reasons, by column.
type reasonRows struct {
	cohorts                                    []int64
	times, since                               []time.Time
	codes, messages, resources, actors, causes []string
}

const reasonColumns = `unnest($1::bigint[]), unnest($2::timestamptz[]), unnest($3::timestamptz[]),
	unnest($4::text[]), unnest($5::text[]), unnest($6::text[]), unnest($7::text[]), unnest($8::text[])`

func (r *reasonRows) add(reason *nodepool.ReasonChange) {
	r.cohorts, r.times, r.since = append(r.cohorts, int64(reason.Cohort)), append(r.times, timestamp(reason.At)), append(r.since, timestamp(reason.Since))
	r.codes, r.messages, r.resources = append(r.codes, string(reason.Code)), append(r.messages, record.Text(reason.Message)), append(r.resources, reason.Resource)
	r.actors, r.causes = append(r.actors, string(reason.ActionBy)), append(r.causes, record.Text(reason.Cause))
}

func (r *reasonRows) queue(tx *transaction, sql string, more ...any) {
	if len(r.cohorts) > 0 {
		tx.Queue(sql, append([]any{r.cohorts, r.times, r.since, r.codes, r.messages, r.resources, r.actors, r.causes}, more...)...)
	}
}

// reasonFields is what eachReason reads.
const reasonFields = `cohort, at, since, code, message, resource, action_by, cause`

func eachReason(ctx context.Context, db querier, sql string, args []any, visit func(nodepool.ReasonChange)) error {
	var cohort int64
	var at, since time.Time
	var code, message, resource, actor, cause string
	return eachRow(ctx, db, sql, args, []any{&cohort, &at, &since, &code, &message, &resource, &actor, &cause}, func() error {
		visit(nodepool.ReasonChange{Cohort: nodepool.CohortID(cohort), At: nodepool.TimeOf(at), Cause: cause, Deferral: nodepool.Deferral{
			Code: nodepool.Code(code), Message: message, Resource: resource, ActionBy: nodepool.Actor(actor), Since: nodepool.TimeOf(since),
		}})
		return nil
	})
}

// putReasons keeps each cohort's latest reason live, and retires the others. Cohorts after
// lastStored are new, so they have no row to retire.
func (tx *transaction) putReasons(changes *nodepool.Changes, lastStored nodepool.CohortID) {
	if len(changes.Reasons)+len(changes.RemovedCohorts) == 0 {
		return
	}
	var retired []int64
	var live, past reasonRows
	replacedAt := make(map[nodepool.CohortID]nodepool.Time, len(changes.Reasons))
	retire := func(cohort nodepool.CohortID) {
		if cohort <= lastStored {
			retired = append(retired, int64(cohort))
		}
	}
	for _, cohort := range changes.RemovedCohorts {
		replacedAt[cohort] = 0
		retire(cohort)
	}
	for i := len(changes.Reasons) - 1; i >= 0; i-- {
		reason, rows := &changes.Reasons[i], &past
		if at, replaced := replacedAt[reason.Cohort]; !replaced {
			rows = &live
			retire(reason.Cohort)
		} else if at == reason.At {
			continue // it lasted no time
		}
		replacedAt[reason.Cohort] = reason.At
		rows.add(reason)
	}

	if len(retired) > 0 {
		tx.Queue(`
			WITH old AS (DELETE FROM live_reasons WHERE cohort = ANY($1) RETURNING *)
			INSERT INTO past_reasons SELECT *, $2 FROM old`, retired, tx.at)
	}
	past.queue(tx, `INSERT INTO past_reasons SELECT `+reasonColumns+`, $9`, tx.at)
	live.queue(tx, `INSERT INTO live_reasons SELECT `+reasonColumns)
}
