package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/report"
)

// Explanation says why a job waits and what would start it, as things stand when it is asked for.
// For a job that wants nothing, Deferral is null and only the figures of the request are filled in.
type Explanation struct {
	Job      int64          `json:"job,omitzero" doc:"Absent in a dry run"`
	State    nodepool.State `json:"state"`
	Deferral *Deferral      `json:"deferral"`
	Also     []Deferral     `json:"also" doc:"Every other reason that applies"`
	Findings
	Remedies []Remedy `json:"remedies" doc:"Most practical first"`
}

// The parts of an Explanation, as the scheduler gives them.
type (
	Findings    = report.Findings
	Funnel      = report.Funnel
	Stage       = report.Stage
	Miss        = report.Miss
	Cap         = report.Cap
	Holder      = report.Holder
	Contested   = report.Contested
	Standing    = report.Standing
	Hold        = report.Hold
	Maintenance = report.Maintenance
	Preemption  = report.Preemption
	Blocker     = report.Blocker
	Estimate    = report.Estimate
)

// The outcomes of a Remedy.
const (
	StartsNow       = "starts_now"
	BecomesPossible = "becomes_possible"
)

// Remedy is a change that was tried on the scheduler, with the requests that make it.
type Remedy struct {
	Kind        string          `json:"kind"`
	Text        string          `json:"text"`
	ActionBy    string          `json:"action_by" enum:"user,admin" doc:"user: the job's owner, or an admin, may send the requests"`
	Outcome     string          `json:"outcome" enum:"starts_now,becomes_possible"`
	Destructive bool            `json:"destructive" doc:"It ends running jobs"`
	Requests    []RemedyRequest `json:"requests" doc:"To be sent in order"`
}

// RemedyRequest is one call of the API.
type RemedyRequest struct {
	Method  string          `json:"method"`
	Path    string          `json:"path"`
	Body    json.RawMessage `json:"body,omitzero"`
	IfMatch string          `json:"if_match,omitzero" doc:"Send as the If-Match header, so that a configuration changed since is not overwritten"`
}

// Explain says why a job waits and what would start it.
func (c *Client) Explain(ctx context.Context, id int64) (Explanation, error) {
	return fetch[Explanation](ctx, c, http.MethodGet, jobPath(id)+"/explanation", nil)
}

// ApplyRemedy sends a remedy's requests in order, and stops at the first that is refused.
func (c *Client) ApplyRemedy(ctx context.Context, remedy Remedy) error {
	for i, request := range remedy.Requests {
		call := Call{Method: request.Method, Path: request.Path}
		if len(request.Body) > 0 {
			call.Body = []byte(request.Body)
		}
		if request.IfMatch != "" {
			call.Header = http.Header{"If-Match": {request.IfMatch}}
		}
		if err := c.Call(ctx, call, nil); err != nil && i > 0 {
			return fmt.Errorf("%d of the remedy's %d steps were done, and then: %w", i, len(remedy.Requests), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
