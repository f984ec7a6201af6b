package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

type jobPath struct {
	ID int64 `path:"id"`
}

type tasksQuery struct {
	jobPath
	client.TaskQuery
}

type processPath struct {
	ID     int64 `path:"id"`
	Serial int32 `path:"serial" doc:"From the job's allocations"`
}

func (a *API) jobRoutes() {
	const tag = "Jobs"
	add(a, route{Method: http.MethodPost, Path: "/jobs", ID: "submit-job", Tag: tag, Summary: "Submit a job, and get it already decided", Status: http.StatusCreated},
		func(c *call, _ none, request client.Request) (client.Job, error) {
			return c.created(a.ops.Submit(c.ctx, c.caller, request))
		})
	add(a, route{Method: http.MethodPost, Path: "/jobs/batch", ID: "submit-jobs", Tag: tag, Summary: "Submit up to 10,000 jobs, all or none", Status: http.StatusCreated, MaxBody: batchMaxBody},
		func(c *call, _ none, batch client.JobBatch) (client.JobList, error) {
			jobs, err := a.ops.SubmitBatch(c.ctx, c.caller, batch.Jobs)
			return client.JobList{Jobs: jobs}, err
		})
	add(a, route{Method: http.MethodGet, Path: "/jobs", ID: "list-jobs", Tag: tag, Summary: "List live and finished jobs, in order of id", Cost: pageCost},
		func(c *call, q client.JobQuery, _ none) (client.JobList, error) {
			return a.ops.Jobs(c.ctx, c.caller, q)
		})
	add(a, route{Method: http.MethodGet, Path: "/jobs/table", ID: "tabulate-jobs", Tag: tag, Cost: pageCost, Media: "text/csv",
		Summary: "List jobs as rows of CSV, with the next page's cursor in the header " + client.CursorHeader}, a.jobTable)
	add(a, route{Method: http.MethodGet, Path: "/jobs/{id}", ID: "get-job", Tag: tag, Summary: "Get a job"}, onJob(a.ops.Job))
	add(a, route{Method: http.MethodPatch, Path: "/jobs/{id}", ID: "patch-job", Tag: tag, Document: client.Request{},
		Summary: "Change a deferred job's request, or what can be changed of a running job's"},
		func(c *call, p jobPath, patch []byte) (client.Job, error) {
			return a.ops.Patch(c.ctx, c.caller, p.ID, patch)
		})
	add(a, route{Method: http.MethodGet, Path: "/jobs/{id}/history", ID: "get-job-history", Tag: tag, Summary: "Get a job's timeline", Cost: pageCost}, onJob(a.ops.History))
	add(a, route{Method: http.MethodGet, Path: "/jobs/{id}/tasks", ID: "list-tasks", Tag: tag, Summary: "List a job's tasks, in order of index", Cost: pageCost},
		func(c *call, q tasksQuery, _ none) (client.TaskList, error) {
			return a.ops.Tasks(c.ctx, c.caller, q.ID, q.TaskQuery)
		})

	add(a, route{Method: http.MethodPost, Path: "/jobs/{id}/release", ID: "release-job", Tag: tag, Summary: "End a plain allocation as succeeded, or a command as cancelled", Urgent: true}, onTasks(a.ops.ReleaseTasks))
	add(a, route{Method: http.MethodPost, Path: "/jobs/{id}/cancel", ID: "cancel-job", Tag: tag, Summary: "End a job, or some of its tasks, as cancelled", Urgent: true}, onTasks(a.ops.CancelTasks))
	add(a, route{Method: http.MethodPost, Path: "/jobs/{id}/requeue", ID: "requeue-job", Tag: tag, Summary: "Stop a job, or some of its tasks, and have that wait again", Urgent: true}, onTasks(a.ops.Requeue))
	add(a, route{Method: http.MethodPost, Path: "/jobs/{id}/signal", ID: "signal-job", Tag: tag, Summary: "Send a signal to a job's running commands", Urgent: true}, onTasks(a.ops.Signal))
	add(a, route{Method: http.MethodPost, Path: "/jobs/{id}/retry", ID: "retry-job", Tag: tag, Status: http.StatusCreated, Document: client.Request{},
		Summary: "Submit what did not succeed of a finished job as a new one, with any merge patch"},
		func(c *call, p jobPath, patch []byte) (client.Job, error) {
			return c.created(a.ops.Retry(c.ctx, c.caller, p.ID, patch))
		})
	add(a, route{Method: http.MethodPost, Path: "/jobs/release", ID: "release-jobs", Tag: tag, Summary: "Release jobs, by ids or a filter", Urgent: true}, onSelection(a.ops.ReleaseJobs))
	add(a, route{Method: http.MethodPost, Path: "/jobs/cancel", ID: "cancel-jobs", Tag: tag, Summary: "Cancel jobs, by ids or a filter", Urgent: true}, onSelection(a.ops.CancelJobs))

	add(a, route{Method: http.MethodPost, Path: "/jobs/{id}/processes/{serial}/initialized", ID: "report-initialized", Tag: tag, Summary: "Report that a process is ready"},
		func(c *call, p processPath, _ none) (client.Job, error) {
			return a.ops.Initialized(c.ctx, c.caller, p.ID, p.Serial)
		})
	add(a, route{Method: http.MethodPost, Path: "/jobs/{id}/processes/{serial}/release", ID: "give-back-process", Tag: tag, Urgent: true,
		Summary: "Give back one process of a fair-share plain allocation"},
		func(c *call, p processPath, _ none) (client.Job, error) {
			return a.ops.GiveBack(c.ctx, c.caller, p.ID, p.Serial)
		})

	add(a, route{Method: http.MethodGet, Path: "/usage", ID: "get-usage", Tag: tag, Cost: pageCost, Answer: client.Usage{}, Media: "application/json text/csv",
		Summary: "Get resource-hours and waiting time by team, user, class or day, as CSV if Accept asks for that"}, a.usage)
}

// onJob is the handler for an operation that needs only a job's id.
func onJob[A any](operation func(context.Context, ops.Caller, int64) (A, error)) func(*call, jobPath, none) (A, error) {
	return func(c *call, p jobPath, _ none) (A, error) { return operation(c.ctx, c.caller, p.ID) }
}

// onTasks is the handler for one whose body chooses tasks.
func onTasks[B any](operation func(context.Context, ops.Caller, int64, B) (client.Job, error)) func(*call, jobPath, B) (client.Job, error) {
	return func(c *call, p jobPath, body B) (client.Job, error) { return operation(c.ctx, c.caller, p.ID, body) }
}

func (c *call) created(job client.Job, err error) (client.Job, error) {
	if err == nil {
		c.w.Header()["Location"] = []string{client.Prefix + "/jobs/" + strconv.FormatInt(job.ID, 10)}
	}
	return job, err
}

// onSelection takes the filter from the query, as a list does, or from the body.
func onSelection(end func(context.Context, ops.Caller, client.Selection) (client.Ended, error)) func(*call, client.JobFilter, client.Selection) (client.Ended, error) {
	return func(c *call, inQuery client.JobFilter, selection client.Selection) (client.Ended, error) {
		// An empty value, as from an unset shell variable, would widen what is ended.
		for name, values := range c.r.URL.Query() {
			if values[0] == "" {
				return client.Ended{}, ops.Invalid(name, "is empty: give a value, or leave it out")
			}
		}
		if inQuery != (client.JobFilter{}) {
			if selection.JobFilter != (client.JobFilter{}) {
				return client.Ended{}, ops.Invalid("", "give the filter in the query or in the body, not in both")
			}
			selection.JobFilter = inQuery
		}
		return end(c.ctx, c.caller, selection)
	}
}
