package web

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

type tasksPage struct {
	Job      client.Job
	Controls controls
	Map      *taskMap
	Tabs     []tab
	Filters  filters
	Form     *form // says what is wrong with the indices typed
	Tasks    []taskRow
	Pager    pager
}

type taskRow struct{ client.Task }

// Ran is how long its last attempt ran, or has so far.
func (t taskRow) Ran() time.Duration {
	if t.StartedAt == nil || t.State == client.Waiting {
		return 0
	}
	return cmp.Or(t.EndedAt, new(time.Now())).Sub(*t.StartedAt)
}

func (t taskRow) RanFor() string {
	if t.Ran() <= 0 {
		return ""
	}
	return quantity.Rough(t.Ran())
}

func (t taskRow) Peak() string {
	if t.Used == nil {
		return ""
	}
	return rounded(quantity.Memory, int64(t.Used.PeakMemory))
}

// Over reports whether it has ended.
func (t taskRow) Over() bool { return t.State != client.Waiting && t.State.Ended() }

func (t taskRow) Tone() string { return cmp.Or(stateTones[string(t.State)], "warn") }

var taskStateOptions = []option{
	{"", "All"}, {string(client.Waiting), "Waiting"}, {string(nodepool.Running), "Running"},
	{string(nodepool.Succeeded), "Succeeded"}, {string(nodepool.Failed), "Failed"}, {string(nodepool.Cancelled), "Cancelled"},
}

func (s *site) tasks(v *visit) (answer, error) {
	job, err := s.addressedJob(v)
	if err != nil {
		return nil, err
	}
	query := client.TaskQuery{State: client.TaskState(v.filter("state")), Tasks: v.filter("tasks"), Page: client.Page{Limit: pageSize, Cursor: v.query.Get("cursor")}}
	p := tasksPage{
		Job: job, Form: newForm(nil), Controls: controlsOf(v, job, query.Tasks), Tabs: v.tabs("state", string(query.State), taskStateOptions...),
		Filters: v.filters(field{Name: "tasks", Label: "Indices, such as 3-5,8", Type: "search"}, carried("state")),
	}
	list, err := s.ops.Tasks(v.Context(), v.caller, job.ID, query)
	if err == nil {
		p.Map, err = s.taskMap(v, job.ID, query.Tasks)
	}
	for _, task := range list.Tasks {
		p.Tasks = append(p.Tasks, taskRow{task})
	}
	p.Pager = v.cursorPager("list", list.NextCursor)
	return page{Template: "tasks", Title: "Tasks of " + jobTitle(job), Live: true, Data: p}, p.Form.absorb(err, among())
}

type taskPage struct {
	Job      client.Job
	Task     taskRow
	Controls controls
	Used     *consumption
	Output   *outputTail
}

func (s *site) task(v *visit) (answer, error) {
	job, err := s.addressedJob(v)
	if err != nil {
		return nil, err
	}
	number, err := v.numbered("index")
	if err != nil {
		return nil, err
	}
	index := strconv.FormatInt(number, 10)
	list, err := s.ops.Tasks(v.Context(), v.caller, job.ID, client.TaskQuery{Tasks: index})
	if err != nil {
		return nil, err
	} else if len(list.Tasks) == 0 {
		return nil, missing("job %d has no task %s", job.ID, index)
	}
	task := taskRow{list.Tasks[0]}
	p := taskPage{Job: job, Task: task, Controls: controlsOf(v, job, index), Used: consumptionOfTask(job, task)}
	p.Controls.Live = p.Controls.Live && !task.Over()
	p.Controls.Running = p.Controls.Live && task.State == nodepool.Running
	if v.caller.ActsFor(job.User) && job.Runs() {
		p.Output, err = s.outputTail(v, job, index, task.Over())
	}
	return page{Template: "task", Title: fmt.Sprintf("Task %s of %s (%s)", index, jobTitle(job), task.State), Live: true, Data: p}, err
}
