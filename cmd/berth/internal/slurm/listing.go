package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

var errNoSuchJob = errors.New("Invalid job id specified") //nolint:staticcheck // Slurm's words

// listing chooses entries. A list that is empty leaves out none.
type listing struct {
	filter                              client.JobFilter // what the server can do of it
	refs                                []option.Ref
	users, classes, teams, names, nodes []string
	states                              []state
	expand                              bool   // each waiting task is an entry
	columns                             string // of the table of jobs; empty for all

	known int // how many jobs the server has given
}

// listingOf reads the filters that several commands have, under these names.
func (c *command) listingOf(options stated, ids []string) (l *listing, err error) {
	l = &listing{users: options.list("user"), classes: options.list("partition"), teams: options.list("account")}
	for _, names := range options["name"] { // which may have spaces
		l.names = append(l.names, splitAtCommas(names)...)
	}
	if _, err := c.connect(); err != nil {
		return nil, err
	} else if options.has("me") {
		me, err := c.me()
		if l.users = append(l.users, me); err != nil {
			return nil, err
		}
	}
	if options.has("nodelist") {
		if l.nodes, err = hostlist.Expand(options.last("nodelist")); err != nil {
			return nil, err
		}
	}
	if l.refs, err = parseRefs(ids); err == nil {
		l.states, err = parseStates(options.list("states"))
	}
	return l, err
}

// parseRefs reads lists of ids, whose commas may also be within brackets.
func parseRefs(lists []string) (refs []option.Ref, _ error) {
	for _, list := range lists {
		for _, id := range splitAtCommas(list) {
			ref, err := option.ParseRef(id)
			if refs = append(refs, ref); err != nil {
				return nil, err
			}
		}
	}
	return refs, nil
}

func among[T comparable](list []T, item T) bool { return len(list) == 0 || slices.Contains(list, item) }

// rows calls a function with each job that has any of the entries, and with the tasks that are named, or "" for all.
func (c *command) rows(l *listing, each func(row *client.JobRow, tasks []string) error) error {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // little is kept, so collecting often would only cost time
	q := client.TableQuery{JobQuery: client.JobQuery{JobFilter: l.filter}, Columns: l.columns}
	if len(l.users) == 1 {
		q.User = l.users[0]
	}
	if len(l.classes) == 1 {
		q.Class = l.classes[0]
	}
	tasks, all := map[int64][]string{}, []string{""}
	for _, ref := range l.refs {
		if ref.Tasks == "" {
			tasks[ref.Job] = all
		} else if !slices.Contains(tasks[ref.Job], "") && !slices.Contains(tasks[ref.Job], ref.Tasks) {
			tasks[ref.Job] = append(tasks[ref.Job], ref.Tasks)
		}
	}
	visit := func(row *client.JobRow) error {
		if l.known++; !among(l.users, row.User) || !among(l.classes, row.Class) || !among(l.teams, row.Team) || !among(l.names, row.Name) {
			return nil
		} else if named := tasks[row.ID]; named != nil {
			return each(row, named)
		}
		return each(row, all)
	}
	if len(tasks) == 0 {
		return c.api.EachJobRow(c.ctx, q, visit)
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(tasks)), client.MaxPage) {
		q.IDs = prose.Join(ids, ",", func(id int64) string { return strconv.FormatInt(id, 10) })
		if err := c.api.EachJobRow(c.ctx, q, visit); err != nil {
			return err
		}
	}
	return nil
}

// entries calls a function with each, by job. It is valid until the next.
func (c *command) entries(l *listing, each func(*entry)) error {
	var job client.Job
	var failure error
	e := &entry{now: time.Now()}
	e.whole = func() *client.Job {
		if job.ID != e.ID && failure == nil {
			job, failure = c.api.Job(c.ctx, e.ID)
		}
		return &job
	}
	offer := func() {
		onNode := len(l.nodes) == 0 || slices.ContainsFunc(e.Machines, func(name string) bool { return slices.Contains(l.nodes, name) })
		if onNode && among(l.states, e.state()) {
			each(e)
		}
	}
	return c.rows(l, func(row *client.JobRow, named []string) (err error) {
		if e.JobRow, e.tasks, e.index = *row, "", -1; row.Array == "" && named[0] == "" {
			offer()
		}
		for i := 0; row.Array != "" && err == nil && i < len(named); i++ {
			err = c.arrayEntries(l, row, named[i], e, offer)
		}
		return cmp.Or(err, failure)
	})
}

// arrayEntries offers those of an array's tasks that have begun, and then those that wait.
func (c *command) arrayEntries(l *listing, row *client.JobRow, named string, e *entry, offer func()) error {
	wanted := func(states ...state) bool {
		return slices.ContainsFunc(states, func(s state) bool { return among(l.states, s) })
	}
	// The row is older than the pages of tasks. So a task may have moved on, but only to a state that is asked for later.
	seen := model.Indices{}
	for _, of := range []struct {
		state  client.TaskState
		listed bool
	}{
		{model.Running, row.Tasks.Running > 0 && wanted(running, completing)},
		{model.Succeeded, row.Tasks.Running+row.Tasks.Succeeded > 0 && wanted(completed)},
		{model.Failed, row.Tasks.Running+row.Tasks.Failed > 0 && wanted(failed, timeout, outOfMemory, nodeFail)},
		{model.Cancelled, row.Tasks.Running+row.Tasks.Cancelled > 0 && wanted(cancelled)},
	} {
		for q, more := (client.TaskQuery{State: of.state, Tasks: named, Page: client.Page{Limit: client.MaxPage}}), of.listed; more; more = q.Cursor != "" {
			page, err := c.api.Tasks(c.ctx, row.ID, q)
			if q.Cursor = page.NextCursor; err != nil {
				return err
			}
			for _, t := range page.Tasks {
				if !seen.Has(t.Index) {
					seen.Add(nil, t.Index, t.Index)
					e.setTask(row, t)
					offer()
				}
			}
		}
	}
	if row.Waiting == "" || !wanted(pending) {
		return nil
	}
	waiting, err := within(row.Waiting, named)
	for index := range seen.All {
		if position, found := waiting.Position(index); found {
			waiting = waiting.Subset(func(yield func(int32, int32) bool) {
				_ = (position == 0 || yield(0, position-1)) && (int(position)+1 == waiting.Len() || yield(position+1, int32(waiting.Len())-1))
			})
		}
	}
	e.setTask(row, client.Task{State: model.Deferred})
	if !l.expand && waiting.Len() > 1 {
		e.index, e.tasks = -1, waiting.String()
		offer()
		return nil
	}
	for position := range int32(waiting.Len()) {
		e.index = waiting.Index(position)
		e.tasks = fmt.Sprint(e.index)
		offer()
	}
	return err
}

// within returns those of some indices that are among others, where "" is all.
func within(indices, others string) (model.Array, error) {
	array, err := model.ParseArray(indices)
	if err != nil || others == "" {
		return array, err
	}
	chosen, err := model.ParseArray(others)
	return array.Subset(array.Positions(chosen)), err
}

func (e *entry) setTask(row *client.JobRow, t client.Task) {
	e.JobRow, e.index, e.tasks = *row, t.Index, fmt.Sprint(t.Index)
	e.State, e.End, e.Cause, e.ExitCode, e.Machines, e.Stopping = t.State, t.End, t.Cause, t.ExitCode, t.Machines, 0
	e.StartedAt, e.EndedAt, e.Used = *cmp.Or(t.StartedAt, new(time.Time)), *cmp.Or(t.EndedAt, new(time.Time)), *cmp.Or(t.Used, new(client.Used))
}

// splitAtCommas leaves those within brackets.
func splitAtCommas(list string) []string {
	depth := 0
	return slices.Collect(strings.FieldsFuncSeq(list, func(r rune) bool {
		depth += map[rune]int{'[': 1, ']': -1}[r]
		return r == ',' && depth == 0
	}))
}
