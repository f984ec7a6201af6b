package api

import (
	"net/http"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
)

func (a *API) explanationRoutes() {
	const tag = "Explanations"
	add(a, route{Method: http.MethodGet, Path: "/jobs/{id}/explanation", ID: "explain-job", Tag: tag, Cost: pageCost,
		Summary: "Say why a job waits, with remedies that were tried on the scheduler"}, onJob(a.ops.Explain))
	add(a, route{Method: http.MethodPost, Path: "/remedies", ID: "apply-remedy", Tag: tag, Summary: "Take all of a remedy's steps or none, and get its job"},
		func(c *call, _ none, steps client.Steps) (client.Job, error) {
			return a.ops.ApplyRemedy(c.ctx, c.caller, steps)
		})
	add(a, route{Method: http.MethodGet, Path: "/deferrals", ID: "get-deferrals", Tag: tag, Summary: "Get the waiting work, summed by class and code", Cost: pageCost},
		func(c *call, _ none, _ none) (client.Deferrals, error) { return a.ops.Deferrals(c.ctx, c.caller) })
	add(a, route{Method: http.MethodGet, Path: "/shares", ID: "get-shares", Tag: tag, Summary: "Get each class's and user's demand, entitlement and use", Cost: pageCost},
		func(c *call, _ none, _ none) (client.Shares, error) { return a.ops.Shares(c.ctx, c.caller) })

	add(a, route{Method: http.MethodPost, Path: "/jobs/plan", ID: "plan-job", Tag: tag, Summary: "Get the decision that submitting would give, and change nothing", Cost: pageCost},
		func(c *call, _ none, request client.Request) (client.JobPlan, error) {
			return a.ops.PlanJob(c.ctx, c.caller, request)
		})
	add(a, route{Method: http.MethodPost, Path: "/config/plan", ID: "plan-config", Tag: tag, Summary: "Get what applying a document would do, and change nothing",
		MaxBody: config.MaxBytes, Document: config.Document{}, Cost: pageCost},
		func(c *call, _ none, document []byte) (client.ConfigPlan, error) {
			return a.ops.PlanConfig(c.ctx, c.caller, document)
		})
	add(a, route{Method: http.MethodPost, Path: "/machines/{name}/drain/plan", ID: "plan-drain", Tag: tag, Summary: "Get what a drain would do, and change nothing", Cost: pageCost},
		func(c *call, p namePath, drain client.DrainRequest) (client.DrainPlan, error) {
			return a.ops.PlanDrain(c.ctx, c.caller, p.Name, drain)
		})
}
