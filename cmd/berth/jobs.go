package main

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool"
)

// filterFlags choose jobs. They are pointers so that an empty shell variable is refused, where it
// would otherwise widen a cancel to everyone's jobs.
type filterFlags struct {
	State *string `placeholder:"STATE" suggest:"deferred,running,succeeded,failed,cancelled" help:"Only jobs in this state: deferred, running, succeeded, failed or cancelled."`
	Class *string `placeholder:"CLASS" help:"Only jobs of this class."`
	User  *string `xor:"user" placeholder:"USER" help:"Only this user's jobs."`
	Mine  bool    `xor:"user" help:"Only your own jobs."`
	Code  *string `placeholder:"CODE" help:"Only jobs that wait with this code, such as hosts_busy."`
	Name  *string `placeholder:"TEXT" help:"Only jobs with this text in their name."`
}

func (f filterFlags) filter(ctx context.Context, c *client.Client) (filter client.JobFilter, err error) {
	value := func(flag string, stated *string) string {
		if stated == nil {
			return ""
		}
		if *stated == "" {
			err = fail(exitUsage, "--%s is empty: give it a value, or leave it out", flag)
		}
		return *stated
	}
	filter = client.JobFilter{
		State: nodepool.State(strings.ToLower(value("state", f.State))), Code: nodepool.Code(strings.ToLower(value("code", f.Code))),
		Class: value("class", f.Class), User: value("user", f.User), Name: value("name", f.Name),
	}
	if err != nil || !f.Mine {
		return filter, err
	}
	me, err := c.WhoAmI(ctx)
	filter.User = me.Name
	return filter, err
}

type jobsCmd struct {
	filterFlags
	All   bool    `short:"a" help:"Finished jobs too, newest first."`
	Since *moment `placeholder:"TIME" help:"Only jobs that had not ended by this time, such as 2d or 2030-06-01. Implies --all, as do the next two."`
	Until *moment `placeholder:"TIME" help:"Only jobs that had been submitted by this time."`
	End   string  `placeholder:"HOW" suggest:"completed,released,cancelled,exit,signal,out_of_memory,time_limit,machine_lost,cannot_start" help:"Only jobs that ended this way, such as out_of_memory or time_limit."`
	limitFlag
	Quiet bool `short:"q" xor:"form" help:"Print only the ids."`
	CSV   bool `name:"csv" xor:"form" help:"Print CSV, with more columns."`
}

func (cmd *jobsCmd) Run(ctx context.Context, g *Globals) error {
	var next string
	defer func() { noteMore(next) }()
	if g.JSON {
		return callAndShow(g, func(c *client.Client) (list client.JobList, err error) {
			list, err = cmd.whole(ctx, c)
			next = list.NextCursor
			return list, err
		}, nil)
	}
	add, flush := cmd.form() // rows are taken as they come, so the answer is only the cursor
	return callAndShow(g, func(c *client.Client) (_ string, err error) {
		next, err = cmd.eachRow(ctx, c, add)
		return next, err
	}, func(w io.Writer, _ string) { flush(w) })
}

// form returns how to take each row, and how to print them all.
func (cmd *jobsCmd) form() (add func(*client.JobRow), flush func(io.Writer)) {
	switch {
	case cmd.Quiet:
		var ids []byte
		return func(row *client.JobRow) { ids = append(strconv.AppendInt(ids, row.ID, 10), '\n') }, func(w io.Writer) { _, _ = w.Write(ids) }
	case cmd.CSV:
		var rows []*client.JobRow
		return func(row *client.JobRow) { rows = append(rows, row) }, func(w io.Writer) { _ = client.TableQuery{}.WriteRows(w, slices.Values(rows)) }
	}
	table := render.NewJobTable()
	return table.Add, table.Print
}

// columns are those of the table of jobs that the form shows.
func (cmd *jobsCmd) columns() string {
	if cmd.Quiet {
		return "id"
	} else if cmd.CSV {
		return ""
	}
	return "name,user,class,state,processes,held,each,array,tasks_waiting,tasks_running,tasks_succeeded,tasks_failed,tasks_cancelled,machines,code,message,submitted_at,cause"
}

func (cmd *jobsCmd) query(ctx context.Context, c *client.Client) (client.JobQuery, error) {
	filter, err := cmd.filter(ctx, c)
	filter.Since, filter.Until = cmd.Since.ago(), cmd.Until.ago()
	filter.End = nodepool.End(strings.ReplaceAll(strings.ToLower(cmd.End), "-", "_"))
	if filter.State == "" && !cmd.All && cmd.Since == nil && cmd.Until == nil && cmd.End == "" {
		filter.State = client.Live
	}
	return client.JobQuery{JobFilter: filter, Descending: filter.State != client.Live && filter.State.Ended()}, err
}

func (cmd *jobsCmd) whole(ctx context.Context, c *client.Client) (list client.JobList, _ error) {
	q, err := cmd.query(ctx, c)
	if err != nil {
		return list, err
	} else if cmd.limit(q.Descending) == unlimited {
		list.Jobs, err = c.AllJobs(ctx, q)
		return list, err
	}
	list.Jobs, list.NextCursor, err = collect(cmd.limitFlag, q.Descending, func(page client.Page) ([]client.Job, string, error) {
		q.Page = page
		part, err := c.Jobs(ctx, q)
		return part.Jobs, part.NextCursor, err
	})
	return list, err
}

func (cmd *jobsCmd) eachRow(ctx context.Context, c *client.Client, add func(*client.JobRow)) (next string, _ error) {
	q, err := cmd.query(ctx, c)
	if err != nil {
		return "", err
	} else if cmd.limit(q.Descending) == unlimited {
		return "", c.EachJobRow(ctx, client.TableQuery{JobQuery: q, Columns: cmd.columns()}, func(row *client.JobRow) error {
			add(row)
			return nil
		})
	}
	rows, next, err := collect(cmd.limitFlag, q.Descending, func(page client.Page) ([]client.JobRow, string, error) {
		q.Page = page
		return c.JobRows(ctx, client.TableQuery{JobQuery: q})
	})
	for i := range rows {
		add(&rows[i])
	}
	return next, err
}

type jobCmd struct {
	Job jobRef `arg:"" name:"id" help:"The job, or tasks such as 41_7."`
}

func (cmd *jobCmd) Run(ctx context.Context, g *Globals) error {
	if cmd.Job.Tasks != "" {
		return callAndShow(g, func(c *client.Client) (client.TaskList, error) { return cmd.Job.firstTasks(ctx, c) },
			func(w io.Writer, list client.TaskList) { render.SomeTasks(w, cmd.Job.ID, list) })
	}
	type answer struct {
		client.Job
		History client.History `json:"history"`
	}
	return callAndShow(g, func(c *client.Client) (a answer, err error) {
		if a.Job, err = c.Job(ctx, cmd.Job.ID); err == nil {
			a.History, err = c.History(ctx, cmd.Job.ID)
		}
		return a, err
	}, func(w io.Writer, a answer) { render.Job(w, a.Job, a.History) })
}
