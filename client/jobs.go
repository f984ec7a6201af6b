package client

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"
)

// Submit submits a job, and returns it already decided.
func (c *Client) Submit(ctx context.Context, request Request) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, "/jobs", request)
}

// SubmitBatch submits all of the jobs or none, and returns them in order.
func (c *Client) SubmitBatch(ctx context.Context, requests []Request) ([]Job, error) {
	list, err := fetch[JobList](ctx, c, http.MethodPost, "/jobs/batch", JobBatch{requests})
	return list.Jobs, err
}

// Job returns a live or finished job.
func (c *Client) Job(ctx context.Context, id int64) (Job, error) {
	return fetch[Job](ctx, c, http.MethodGet, jobPath(id), nil)
}

// Jobs returns a page of jobs.
func (c *Client) Jobs(ctx context.Context, q JobQuery) (JobList, error) {
	return fetch[JobList](ctx, c, http.MethodGet, q.path(), nil)
}

func (q JobQuery) path() string { return "/jobs" + query(q.parameters()...) }

func (q JobQuery) parameters() []string {
	return []string{"state", string(q.State), "class", q.Class, "user", q.User, "code", string(q.Code), "name", q.Name,
		"end", string(q.End), "since", stamp(q.Since), "until", stamp(q.Until),
		"descending", text(q.Descending), "limit", text(q.Limit), "cursor", q.Cursor}
}

// AllJobs returns every job from the query's cursor on. It decodes each page while it fetches the next.
func (c *Client) AllJobs(ctx context.Context, q JobQuery) ([]Job, error) {
	type page struct {
		Jobs       jsontext.Value `json:"jobs"`
		NextCursor string         `json:"next_cursor"`
	}
	var pages [][]Job
	var decoding errgroup.Group
	decoding.SetLimit(1) // which also keeps the pages in order
	q.Limit = cmp.Or(q.Limit, MaxPage)
	for more := true; more; more = q.Cursor != "" {
		raw, err := fetch[page](ctx, c, http.MethodGet, q.path(), nil)
		if err != nil {
			return nil, err
		}
		q.Cursor = raw.NextCursor
		decoding.Go(func() error {
			pages = append(pages, make([]Job, 0, q.Limit))
			return json.Unmarshal(raw.Jobs, &pages[len(pages)-1])
		})
	}
	err := decoding.Wait()
	return slices.Concat(pages...), err
}

// Patch applies a JSON merge patch to a job's request.
func (c *Client) Patch(ctx context.Context, id int64, patch []byte) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPatch, jobPath(id), patch)
}

// Release ends a plain allocation as succeeded, or a command as cancelled. Repeating it is harmless.
func (c *Client) Release(ctx context.Context, id int64) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, jobPath(id)+"/release", nil)
}

// Cancel ends a job as cancelled. Repeating it is harmless.
func (c *Client) Cancel(ctx context.Context, id int64) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, jobPath(id)+"/cancel", nil)
}

// ReleaseJobs releases many jobs in one step.
func (c *Client) ReleaseJobs(ctx context.Context, jobs Selection) (Ended, error) {
	return fetch[Ended](ctx, c, http.MethodPost, "/jobs/release", jobs)
}

// CancelJobs cancels many jobs in one step.
func (c *Client) CancelJobs(ctx context.Context, jobs Selection) (Ended, error) {
	return fetch[Ended](ctx, c, http.MethodPost, "/jobs/cancel", jobs)
}

// Initialized reports that a process is ready, which lets its job grow past initialization_cap.
func (c *Client) Initialized(ctx context.Context, id int64, serial int32) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, fmt.Sprintf("%s/processes/%d/initialized", jobPath(id), serial), nil)
}

// GiveBack returns one process of a fair-share plain allocation.
func (c *Client) GiveBack(ctx context.Context, id int64, serial int32) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, fmt.Sprintf("%s/processes/%d/release", jobPath(id), serial), nil)
}

// History returns a job's timeline.
func (c *Client) History(ctx context.Context, id int64) (History, error) {
	return fetch[History](ctx, c, http.MethodGet, jobPath(id)+"/history", nil)
}

func jobPath(id int64) string { return "/jobs/" + strconv.FormatInt(id, 10) }

// query makes a query string of the name and value pairs that have a value.
func query(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

// text spells a value for query; the zero value is left out.
func text[T int | int64 | bool](value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprint(value)
}

// stamp is text for a time.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}
