package client

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/report"
)

// Explanation says why a job waits and what would start it, as things stand when it is asked for.
// For a job that wants nothing, Deferral is null and only the figures of the request are filled in.
type Explanation struct {
	Job      int64       `json:"job,omitzero" doc:"Absent in a dry run"`
	State    model.State `json:"state"`
	Deferral *Deferral   `json:"deferral"`
	Also     []Deferral  `json:"also" doc:"Every other reason that applies"`
	Findings
	Stuck    *Explanation `json:"stuck,omitzero" doc:"That of the job at the end of chain, if it waits too"`
	Remedies []Remedy     `json:"remedies" doc:"Most practical first"`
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
	Forecast    = report.Forecast
	Party       = report.Party
	Link        = report.Link
	Evidence    = report.Evidence
)

// The outcomes of a Remedy.
const (
	StartsNow       = "starts_now"
	BecomesPossible = "becomes_possible"
)

// Remedy is a change that was tried on the scheduler, with the steps that make it.
type Remedy struct {
	Kind        string          `json:"kind"`
	Text        string          `json:"text"`
	ActionBy    string          `json:"action_by" enum:"user,admin" doc:"user: the job's owner, or an admin, may apply it"`
	Outcome     string          `json:"outcome" enum:"starts_now,becomes_possible"`
	Destructive bool            `json:"destructive" doc:"It ends running jobs"`
	Evidence    *Evidence       `json:"evidence,omitzero" doc:"Present if it rests on measured use"`
	Steps       Steps           `json:"steps"`
	Requests    []RemedyRequest `json:"requests" doc:"One call that takes the steps, ready to send"`
}

// Steps are commands that take effect together or not at all.
type Steps struct {
	Job    int64          `json:"job,omitzero" doc:"The job that they are for, unless they submit it"`
	Patch  jsontext.Value `json:"patch,omitzero" doc:"A merge patch of its request"`
	Submit *Request       `json:"submit,omitzero"`

	Retry      int64          `json:"retry,omitzero" doc:"A finished job to retry"`
	RetryPatch jsontext.Value `json:"retry_patch,omitzero" doc:"A merge patch of that retry's request"`

	ConfigVersion int64            `json:"config_version,omitzero" doc:"The configuration is changed only if this is still its version"`
	Nodepool      *config.Nodepool `json:"nodepool,omitzero"`
	Classes       []config.Class   `json:"classes,omitempty"`
	Teams         []config.Team    `json:"teams,omitempty"`
	User          *config.User     `json:"user,omitzero"`

	Resume   []string      `json:"resume,omitempty" doc:"Machines whose drains are to end"`
	Machines []MachineSpec `json:"machines,omitempty"`
	Release  []int64       `json:"release,omitempty" doc:"Jobs to release"`
	Cancel   []int64       `json:"cancel,omitempty" doc:"Jobs to cancel"`
}

// RemedyRequest is one call of the API.
type RemedyRequest struct {
	Method  string         `json:"method"`
	Path    string         `json:"path"`
	Body    jsontext.Value `json:"body,omitzero"`
	IfMatch string         `json:"if_match,omitzero" doc:"Send as the If-Match header, so that a configuration changed since is not overwritten"`
}

// Explain says why a job waits and what would start it.
func (c *Client) Explain(ctx context.Context, id int64) (Explanation, error) {
	return fetch[Explanation](ctx, c, http.MethodGet, jobPath(id)+"/explanation", nil)
}

// ApplyRemedy takes all of a remedy's steps, or none.
func (c *Client) ApplyRemedy(ctx context.Context, remedy Remedy) error {
	return c.Do(ctx, http.MethodPost, Prefix+"/remedies", remedy.Steps, nil)
}
