package client

import (
	"context"
	"net/http"
	"time"

	"github.com/berth/berth/nodepool/model"
)

// JobPlan is the decision that submitting a request now would give.
type JobPlan struct {
	State       model.State  `json:"state"`
	Allocations []Allocation `json:"allocations"`
	Deferral    *Deferral    `json:"deferral"`
	Explanation *Explanation `json:"explanation" doc:"Its remedies submit the changed request, since there is no job yet"`
	Preempts    []int64      `json:"preempts" doc:"The jobs that would lose processes to it"`
}

// Impact is what a change would do to live jobs.
type Impact struct {
	Starts            []int64 `json:"starts"`
	Preempts          []int64 `json:"preempts" doc:"Jobs that would lose processes"`
	BecomesImpossible []int64 `json:"becomes_impossible" doc:"Jobs for which waiting would no longer be enough"`
	BecomesPossible   []int64 `json:"becomes_possible" doc:"Jobs that would still wait, but need nobody to act any more"`
}

// ConfigPlan is what applying a document would do.
type ConfigPlan struct {
	Version  int64          `json:"version" doc:"The version that the document was compared with"`
	Changes  []ConfigChange `json:"changes"`
	Machines []PoolMachines `json:"machines" doc:"The machines that would move, and those that would stay in a nodepool that is changed"`
	Impact
}

// PoolMachines is the machines that a nodepool would have from one nodepool.
type PoolMachines struct {
	Nodepool string   `json:"nodepool"`
	From     string   `json:"from" doc:"Where they are now; the same nodepool for those that stay"`
	Machines []string `json:"machines" doc:"Empty for a changed nodepool that would have none at all"`
}

// DrainPlan is what draining a machine would do.
type DrainPlan struct {
	At      time.Time `json:"at" doc:"When it would begin: now, if the time asked for has passed"`
	Running []int64   `json:"running" doc:"The jobs on the machine whose time limits let them be there then"`
	Moves   []int64   `json:"moves" doc:"Those of them that are services, whose processes would be moved"`
	Blocks  []int64   `json:"blocks" doc:"Other waiting jobs that cannot run without the machine, and may not start before then"`
	Impact
}

// PlanJob returns the decision that submitting the request now would give, and changes nothing.
func (c *Client) PlanJob(ctx context.Context, request Request) (JobPlan, error) {
	return fetch[JobPlan](ctx, c, http.MethodPost, "/jobs/plan", request)
}

// PlanConfig returns what applying a document in YAML or JSON would do, and changes nothing.
func (c *Client) PlanConfig(ctx context.Context, document []byte) (ConfigPlan, error) {
	return fetch[ConfigPlan](ctx, c, http.MethodPost, "/config/plan", document)
}

// PlanDrain returns what draining a machine would do, and changes nothing.
func (c *Client) PlanDrain(ctx context.Context, name string, drain DrainRequest) (DrainPlan, error) {
	return fetch[DrainPlan](ctx, c, http.MethodPost, machinePath(name)+"/drain/plan", drain)
}
