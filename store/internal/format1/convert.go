// Package format1 is the migration from format 1, and all that is left of how to read it.
package format1

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/internal/record"
)

// conversion goes through the tables that schema version 4 has set aside.
type conversion struct {
	ctx     context.Context
	tx      pgx.Tx
	out     record.Codec
	cluster *nodepool.Cluster // empty, with the latest configuration and the time of the last commit
	turns   map[[2]string]int64
	lastID  int64 // of a machine
}

// Convert fills the new tables.
func Convert(ctx context.Context, tx pgx.Tx) error {
	var document []byte
	var at time.Time
	err := tx.QueryRow(ctx, `SELECT (SELECT document FROM config_versions ORDER BY version DESC LIMIT 1), max(at) FROM format1_journal`).Scan(&document, &at)
	if err != nil {
		return err
	}
	cfg, err := config.FromStored(document)
	if err != nil {
		return err
	}
	c := &conversion{ctx: ctx, tx: tx, cluster: nodepool.New(cfg, nodepool.TimeOf(at)), turns: map[[2]string]int64{}}
	const job, reason = "id name user_name class state end_kind submitted_at started_at ended_at request status events", "cohort at since code message resource action_by cause"
	for _, t := range []table{
		{"live_jobs", "id, request, status, events", job + " cohort", c.job},
		{"finished_jobs", "id, request, status, events", job, c.job},
		{"process_pages", fmt.Sprintf("job, %d::smallint, page, processes", record.ProcessPage), "job kind page record", recoded(c, 3, (*reader).page, record.Processes)},
		{"job_events", "job, first_event, events", "job first_event events", c.jobEvents},
		{"live_reasons", "cohort, reason", reason, c.reason},
		{"past_reasons", "cohort, reason, until", reason + " until", c.reason},
		{"machines", "machine", "name nodepool state memory millicpu gpu machine", c.machine},
		{"usage_totals", "at, last_event, totals", "at last_event totals", recoded(c, 2, (*reader).totals, record.Totals)},
		{"journal", "last_event, at, last_job, last_cohort, last_place, events, usage", "last_event at last_job last_cohort last_place events usage", c.journal},
	} {
		if err := c.copy(t); err != nil {
			return fmt.Errorf("converting %s: %w", t.name, err)
		}
	}
	return c.finish()
}

// table says how to convert one.
type table struct {
	name, old, new string
	convert        func(row []any) ([]any, error)
}

func (c *conversion) copy(t table) error {
	order := map[string]string{"machines": " ORDER BY name"}[t.name] // which gives them their ids
	if _, err := c.tx.Exec(c.ctx, "DECLARE old NO SCROLL CURSOR FOR SELECT "+t.old+" FROM format1_"+t.name+order); err != nil {
		return err
	}
	into, columns := cmp.Or(map[string]string{"process_pages": "job_pages"}[t.name], t.name), strings.Fields(t.new)
	for count := 200; ; {
		// A request may be a megabyte, so the number of rows in memory follows their size.
		written := c.out.Written
		rows, _ := c.tx.Query(c.ctx, fmt.Sprintf("FETCH %d FROM old", count), pgx.QueryExecModeDescribeExec)
		converted, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) {
			values, err := row.Values()
			if err != nil {
				return nil, err
			} else if values, err = t.convert(values); err != nil {
				return nil, err
			}
			return values[:len(columns)], nil
		})
		if err != nil {
			return err
		} else if len(converted) == 0 {
			_, err := c.tx.Exec(c.ctx, "CLOSE old")
			return err
		} else if _, err := c.tx.CopyFrom(c.ctx, pgx.Identifier{into}, columns, pgx.CopyFromRows(converted)); err != nil {
			return err
		}
		count = min(4000, 1+count*(16<<20)/(1+c.out.Written-written))
	}
}

// recoded converts one column, which may be null.
func recoded[T any](c *conversion, column int, read func(*reader) T, format record.Format[T]) func([]any) ([]any, error) {
	return func(row []any) ([]any, error) {
		data, _ := row[column].([]byte)
		return row, decode(data, func(r *reader) { row[column] = format.Encode(&c.out, new(read(r))) })
	}
}

func (c *conversion) journal(row []any) ([]any, error) {
	if _, err := recoded(c, 5, (*reader).journal, record.Journal)(row); err != nil {
		return nil, err
	}
	return recoded(c, 6, (*reader).usage, record.UsageChanges)(row)
}

func (c *conversion) history(data []byte) ([]byte, error) {
	var events []*record.Event
	err := decode(data, func(r *reader) { events = append(events, r.jobEvent()) })
	return record.History.Encode(&c.out, &events), err
}

func (c *conversion) jobEvents(row []any) (_ []any, err error) {
	row[2], err = c.history(row[2].([]byte))
	return row, err
}

func (c *conversion) job(row []any) ([]any, error) {
	job := &nodepool.Job{ID: nodepool.JobID(row[0].(int64))}
	events, err := c.history(row[3].([]byte))
	err = cmp.Or(err, decode(row[1].([]byte), func(r *reader) { job.Request = r.request() }), decode(row[2].([]byte), func(r *reader) { r.status(job) }))
	if err != nil {
		return nil, fmt.Errorf("job %d: %w", job.ID, err)
	}
	var end *string
	var ended *time.Time
	var cohort *int64
	if job.Cohort != 0 {
		cohort = new(int64(job.Cohort))
	}
	if o := job.Outcome; o != nil {
		end, ended = new(string(o.End)), o.At.Optional()
		o.Each, o.ShareOrder = c.cluster.Effective(job) // what it showed on the day of the upgrade
	}
	if key := [2]string{job.Class, job.User}; job.Elastic() && !job.Finished() {
		c.turns[key] = min(cmp.Or(c.turns[key], job.Place), job.Place)
	}
	return []any{
		row[0], record.Text(job.Name), record.Text(job.User), job.Class, string(job.State), end, job.SubmittedAt.UTC(), job.StartedAt.Optional(), ended,
		record.Request.Encode(&c.out, &job.Request), record.Status.Encode(&c.out, job), events, cohort,
	}, nil
}

func (c *conversion) reason(row []any) ([]any, error) {
	var r nodepool.ReasonChange
	err := decode(row[1].([]byte), func(in *reader) { r = in.reason() })
	return append([]any{row[0], r.At.UTC(), r.Since.UTC(), string(r.Code), record.Text(r.Message), r.Resource, string(r.ActionBy), record.Text(r.Cause)}, row[2:]...), err
}

func (c *conversion) machine(row []any) ([]any, error) {
	var m nodepool.Machine
	err := decode(row[0].([]byte), func(r *reader) { m = r.machine() })
	c.lastID++
	m.ID = c.lastID
	return []any{
		m.Name, c.cluster.Config().PoolOf(m.Name, m.Labels).Name, string(m.State(c.cluster.Now())),
		m.Resources.Get(quantity.Memory), m.Resources.Get(quantity.CPU), m.Resources.Get(quantity.GPU) / quantity.WholeGPU, record.Machine.Encode(&c.out, &m),
	}, err
}

// finish converts the holds, and fills the tables that are new.
func (c *conversion) finish() error {
	var b pgx.Batch
	var holds []byte
	err := c.tx.QueryRow(c.ctx, `SELECT (SELECT holds FROM format1_holds)`).Scan(&holds)
	err = cmp.Or(err, decode(holds, func(r *reader) {
		b.Queue(`UPDATE precedence SET holds = $1`, record.Holds.Encode(&c.out, new(r.holds())))
	}))
	if err != nil {
		return fmt.Errorf("converting holds: %w", err)
	}
	for key, since := range c.turns {
		b.Queue(`INSERT INTO turns VALUES ($1, '', $2, 0, $3)`, key[0], key[1], since)
	}
	for _, pool := range c.cluster.Config().Pools {
		b.Queue(`INSERT INTO nodepools VALUES ($1, nullif($2, ''), $3)`, pool.Name, cmp.Or(pool.Parent, new(config.Pool)).Name, pool.Quantum)
	}
	return c.tx.SendBatch(c.ctx, &b).Close()
}
