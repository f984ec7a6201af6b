package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// CursorHeader, on a page of the table of jobs, has the cursor of the next. The last page has none.
const CursorHeader = "Berth-Next-Cursor"

// JobRow is what a list shows of a job. Rows travel as CSV, which costs a fraction of a Job's JSON to write and read.
type JobRow struct {
	ID                      int64
	Name, User, Team, Class string
	State                   model.State
	Processes               int // that it, or each of its tasks, asks for
	Held                    int // workers, over all its tasks
	Stopping                int // those of them that have been told to stop
	Each                    quantity.List
	TimeLimit               quantity.Duration
	Nice, MaxRunning        int
	Array                   string
	Waiting                 string      // the indices of an array's tasks that wait, spelt as Array is
	Tasks                   model.Tally // zero unless Job.Tasks is set
	Machines                []string    // that it holds, or last held

	Code              model.Code // of its deferral, as are the next two
	Resource, Message string

	SubmittedAt, StartedAt, EndedAt time.Time // zero until they happen
	End                             model.End
	Cause                           string
	ExitCode                        *int
	Used                            Used
}

// TableQuery asks for a page of the table of jobs.
type TableQuery struct {
	JobQuery
	IDs     string `query:"ids" doc:"Only these jobs: up to 1,000 ids, with commas between. One that is unknown has no row"`
	Columns string `query:"columns" doc:"Only these columns and id, with commas between. Fewer come sooner"`
}

// JobColumns returns the names of the table's columns, in order.
func JobColumns() (names []string) {
	for _, c := range jobColumns {
		names = append(names, c.name)
	}
	return names
}

// Wants reports whether the query asks for a column.
func (q TableQuery) Wants(column string) bool {
	return q.Columns == "" || column == "id" || slices.Contains(strings.Split(q.Columns, ","), column)
}

// jobColumn writes and reads one cell of a row. What is unset has an empty cell, which is not read.
type jobColumn struct {
	name  string
	write func(*JobRow) string
	read  func(*JobRow, string) error
}

func column[T any](name string, field func(*JobRow) *T, spell func(T) string, parse func(string) (T, error)) jobColumn {
	return jobColumn{name, func(r *JobRow) string { return spell(*field(r)) }, func(r *JobRow, cell string) (err error) {
		*field(r), err = parse(cell)
		return err
	}}
}

// textColumn is inert, and doubles a leading apostrophe so that this can be undone.
func textColumn[T ~string](name string, field func(*JobRow) *T) jobColumn {
	return column(name, field, func(text T) string {
		if strings.HasPrefix(string(text), "'") {
			return "'" + string(text)
		}
		return inert(string(text))
	}, func(cell string) (T, error) { return T(strings.TrimPrefix(cell, "'")), nil })
}

func countColumn(name string, field func(*JobRow) *int) jobColumn {
	return column(name, field, unlessZero(strconv.Itoa), strconv.Atoi)
}

func timeColumn(name string, field func(*JobRow) *time.Time) jobColumn {
	return column(name, field, stamp, func(cell string) (time.Time, error) { return time.Parse(time.RFC3339, cell) })
}

func unlessZero[T comparable](spell func(T) string) func(T) string {
	return func(value T) string {
		var zero T
		if value == zero {
			return ""
		}
		return spell(value)
	}
}

// spellPairs writes such as "memory=28GiB cpu=0.5".
func spellPairs(amounts quantity.List) string {
	text := make([]byte, 0, 96)
	for _, a := range amounts {
		text = append(append(append(append(text, ' '), a.Name...), '='), quantity.Format(a.Name, a.Value)...)
	}
	return string(text[min(1, len(text)):])
}

var jobColumns = []jobColumn{
	column("id", func(r *JobRow) *int64 { return &r.ID }, func(id int64) string { return strconv.FormatInt(id, 10) },
		func(cell string) (int64, error) { return strconv.ParseInt(cell, 10, 64) }),
	textColumn("name", func(r *JobRow) *string { return &r.Name }),
	textColumn("user", func(r *JobRow) *string { return &r.User }),
	textColumn("team", func(r *JobRow) *string { return &r.Team }),
	textColumn("class", func(r *JobRow) *string { return &r.Class }),
	textColumn("state", func(r *JobRow) *model.State { return &r.State }),
	countColumn("processes", func(r *JobRow) *int { return &r.Processes }),
	countColumn("held", func(r *JobRow) *int { return &r.Held }),
	countColumn("stopping", func(r *JobRow) *int { return &r.Stopping }),
	column("each", func(r *JobRow) *quantity.List { return &r.Each }, spellPairs,
		func(cell string) (quantity.List, error) { return quantity.ParseList(strings.Fields(cell)) }),
	column("time_limit", func(r *JobRow) *quantity.Duration { return &r.TimeLimit }, unlessZero(quantity.Duration.String), quantity.ParseDuration),
	countColumn("nice", func(r *JobRow) *int { return &r.Nice }),
	countColumn("max_running", func(r *JobRow) *int { return &r.MaxRunning }),
	textColumn("array", func(r *JobRow) *string { return &r.Array }),
	textColumn("waiting_indices", func(r *JobRow) *string { return &r.Waiting }),
	countColumn("tasks_waiting", func(r *JobRow) *int { return &r.Tasks.Waiting }),
	countColumn("tasks_running", func(r *JobRow) *int { return &r.Tasks.Running }),
	countColumn("tasks_succeeded", func(r *JobRow) *int { return &r.Tasks.Succeeded }),
	countColumn("tasks_failed", func(r *JobRow) *int { return &r.Tasks.Failed }),
	countColumn("tasks_cancelled", func(r *JobRow) *int { return &r.Tasks.Cancelled }),
	column("machines", func(r *JobRow) *[]string { return &r.Machines }, func(names []string) string { return inert(strings.Join(names, " ")) },
		func(cell string) ([]string, error) { return strings.Fields(strings.TrimPrefix(cell, "'")), nil }),
	textColumn("code", func(r *JobRow) *model.Code { return &r.Code }),
	textColumn("resource", func(r *JobRow) *string { return &r.Resource }),
	textColumn("message", func(r *JobRow) *string { return &r.Message }),
	timeColumn("submitted_at", func(r *JobRow) *time.Time { return &r.SubmittedAt }),
	timeColumn("started_at", func(r *JobRow) *time.Time { return &r.StartedAt }),
	timeColumn("ended_at", func(r *JobRow) *time.Time { return &r.EndedAt }),
	textColumn("end", func(r *JobRow) *model.End { return &r.End }),
	textColumn("cause", func(r *JobRow) *string { return &r.Cause }),
	column("exit_code", func(r *JobRow) **int { return &r.ExitCode }, unlessZero(func(code *int) string { return strconv.Itoa(*code) }),
		func(cell string) (*int, error) {
			code, err := strconv.Atoi(cell)
			return &code, err
		}),
	column("peak_memory", func(r *JobRow) *quantity.Size { return &r.Used.PeakMemory }, unlessZero(quantity.Size.String), quantity.ParseSize),
	column("cpu_time", func(r *JobRow) *quantity.Duration { return &r.Used.CPUTime }, unlessZero(quantity.Duration.String), quantity.ParseDuration),
}

// WriteRows writes a header and the rows as CSV, with the columns that the query asks for.
func (q TableQuery) WriteRows(w io.Writer, rows iter.Seq[*JobRow]) error {
	out := csv.NewWriter(w)
	var columns []jobColumn
	var cells []string
	for _, c := range jobColumns {
		if q.Wants(c.name) {
			columns, cells = append(columns, c), append(cells, c.name)
		}
	}
	_ = out.Write(cells) // the writer keeps its first error
	for row := range rows {
		for i, c := range columns {
			cells[i] = c.write(row)
		}
		_ = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

// readJobRows goes by the header, so that a later server may add columns.
func readJobRows(page []byte) ([]JobRow, error) {
	in := csv.NewReader(bytes.NewReader(page))
	in.ReuseRecord = true
	header, err := in.Read()
	if err != nil || header[0] != "id" {
		return nil, errors.New("it is no table of jobs")
	}
	readers := make([]func(*JobRow, string) error, len(header))
	for _, c := range jobColumns {
		if i := slices.Index(header, c.name); i >= 0 {
			readers[i] = c.read
		}
	}
	rows := make([]JobRow, 0, bytes.Count(page, []byte("\n")))
	for {
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		rows = append(rows, JobRow{})
		for i := 0; err == nil && i < len(cells); i++ {
			if cells[i] != "" && readers[i] != nil {
				err = readers[i](&rows[len(rows)-1], cells[i])
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

// JobRows returns a page of the table of jobs, and the cursor of the next, which is empty at the end.
func (c *Client) JobRows(ctx context.Context, q TableQuery) (rows []JobRow, next string, err error) {
	page, next, err := c.tablePage(ctx, q)
	if err == nil {
		rows, err = c.rowsOf(page)
	}
	return rows, next, err
}

// EachJobRow calls a function with every row from the query's cursor on. It fetches the next page meanwhile.
func (c *Client) EachJobRow(ctx context.Context, q TableQuery, each func(*JobRow) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	q.Limit = cmp.Or(q.Limit, MaxPage)
	pages := make(chan []byte, 4)
	var failure error // set before pages is closed
	go func() {
		defer close(pages)
		for more := true; more; more = q.Cursor != "" {
			var page []byte
			if page, q.Cursor, failure = c.tablePage(ctx, q); failure != nil {
				return
			}
			select {
			case pages <- page:
			case <-ctx.Done(): // the next call fails
			}
		}
		failure = ctx.Err()
	}()
	for page := range pages {
		rows, err := c.rowsOf(page)
		for i := 0; err == nil && i < len(rows); i++ {
			err = each(&rows[i])
		}
		if err != nil {
			return err
		}
	}
	return failure
}

func (c *Client) rowsOf(page []byte) ([]JobRow, error) {
	rows, err := readJobRows(page)
	if err != nil {
		return nil, c.garbled(err)
	}
	return rows, nil
}

func (c *Client) tablePage(ctx context.Context, q TableQuery) (page []byte, next string, err error) {
	path := Prefix + "/jobs/table" + query(append(q.parameters(), "ids", q.IDs, "columns", q.Columns)...)
	err = c.exchange(ctx, Call{Method: http.MethodGet, Path: path}, func(response *http.Response) error {
		defer func() { _ = response.Body.Close() }()
		body := bytes.NewBuffer(make([]byte, 0, max(0, min(response.ContentLength, 1<<20))+bytes.MinRead))
		_, err := body.ReadFrom(response.Body)
		page, next = body.Bytes(), response.Header.Get(CursorHeader)
		return err
	})
	return page, next, err
}
