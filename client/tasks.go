package client

import (
	"context"
	"net/http"
	"time"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Used is what agents have measured.
type Used struct {
	PeakMemory quantity.Size     `json:"peak_memory" doc:"The most of any one process, with all that it started"`
	CPUTime    quantity.Duration `json:"cpu_time" doc:"Of all processes and attempts"`
}

// Failure is the tasks of a job that have ended in one way, other than success.
type Failure struct {
	End      model.End `json:"end"`
	Count    int       `json:"count"`
	Tasks    string    `json:"tasks" doc:"Their indices, spelt as an array is: at most the first 1,000 ranges"`
	Cause    string    `json:"cause" doc:"Of the first"`
	ExitCode *int      `json:"exit_code,omitzero" doc:"Of the first"`
	Used     *Used     `json:"used,omitzero"`
}

// Task is one index of an array, or one process of a FAIR_SHARE job. Any other job is its own task 0.
type Task struct {
	Index     int32      `json:"index"`
	State     TaskState  `json:"state" enum:"waiting,running,succeeded,failed,cancelled"`
	End       model.End  `json:"end,omitzero"`
	Cause     string     `json:"cause,omitzero"`
	ExitCode  *int       `json:"exit_code"`
	Attempts  int32      `json:"attempts" doc:"How often it has been started"`
	Machines  []string   `json:"machines" doc:"Of its last attempt"`
	StartedAt *time.Time `json:"started_at" doc:"Of its last attempt"`
	EndedAt   *time.Time `json:"ended_at"`
	Used      *Used      `json:"used"`
}

// TaskState is a job's, but for Waiting in place of deferred.
type TaskState = model.State

// Waiting is the state of a task that has not ended and holds nothing.
const Waiting TaskState = "waiting"

// TaskQuery asks for a page of a job's tasks, by rising index.
type TaskQuery struct {
	State TaskState `query:"state" doc:"waiting, running, succeeded, failed or cancelled"`
	Tasks string    `query:"tasks" doc:"Only these indices, such as 3-5"`
	Page
}

// TaskList is a page of tasks.
type TaskList struct {
	Tasks      []Task `json:"tasks"`
	NextCursor string `json:"next_cursor,omitzero" doc:"Absent at the end"`
}

// TaskChoice says which of a job's tasks a command is for.
type TaskChoice struct {
	Tasks *string `json:"tasks,omitzero" doc:"Indices, such as 3-5. Unset: the whole job"`
}

// choice takes "" for the whole job.
func choice(tasks string) TaskChoice {
	if tasks == "" {
		return TaskChoice{}
	}
	return TaskChoice{&tasks}
}

// SignalRequest asks for a signal to be sent to running commands.
type SignalRequest struct {
	TaskChoice
	Signal string `json:"signal" doc:"Such as USR1"`
}

// Tasks returns a page of a job's tasks.
func (c *Client) Tasks(ctx context.Context, id int64, q TaskQuery) (TaskList, error) {
	return fetch[TaskList](ctx, c, http.MethodGet,
		jobPath(id)+"/tasks"+query("state", string(q.State), "tasks", q.Tasks, "limit", text(q.Limit), "cursor", q.Cursor), nil)
}

// CancelTasks cancels some of a job's tasks, such as 3-5. The rest go on.
func (c *Client) CancelTasks(ctx context.Context, id int64, tasks string) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, jobPath(id)+"/cancel", TaskChoice{&tasks})
}

// ReleaseTasks is CancelTasks, but ends those of a plain allocation as succeeded.
func (c *Client) ReleaseTasks(ctx context.Context, id int64, tasks string) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, jobPath(id)+"/release", TaskChoice{&tasks})
}

// Signal sends a signal, such as USR1, to some of a job's running tasks, or with "" to all.
func (c *Client) Signal(ctx context.Context, id int64, tasks, signal string) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, jobPath(id)+"/signal", SignalRequest{choice(tasks), signal})
}

// Requeue stops some of a job's running tasks, or with "" all, and has them wait again in their place in line.
func (c *Client) Requeue(ctx context.Context, id int64, tasks string) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, jobPath(id)+"/requeue", choice(tasks))
}

// Retry submits what did not succeed of a finished job as a new job, changed by a merge patch unless that is nil.
// Jobs that wait for the old one then wait for the new.
func (c *Client) Retry(ctx context.Context, id int64, patch []byte) (Job, error) {
	if patch == nil {
		patch = []byte("{}")
	}
	return fetch[Job](ctx, c, http.MethodPost, jobPath(id)+"/retry", patch)
}
