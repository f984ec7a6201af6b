package api

import (
	"cmp"
	"net/http"

	"github.com/berth/berth/server/internal/metrics"
)

func (a *API) metricsRoutes() {
	a.router.Get("/metrics", a.guard(route{Method: http.MethodGet, Path: "/metrics", Cost: pageCost}, func(c *call) error {
		var state metrics.State
		var errs [5]error
		state.Snapshot, errs[0] = a.ops.Snapshot(c.caller)
		state.Classes, errs[1] = a.ops.Classes(c.ctx, c.caller)
		state.Nodepools, errs[2] = a.ops.Nodepools(c.ctx, c.caller)
		state.Deferrals, errs[3] = a.ops.Deferrals(c.ctx, c.caller)
		state.Shares, errs[4] = a.ops.Shares(c.ctx, c.caller)
		if err := cmp.Or(errs[:]...); err != nil {
			return err
		}
		a.metrics.Serve(c.w, c.r, state)
		return nil
	}))
}
