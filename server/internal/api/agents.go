package api

import (
	"context"
	"net/http"

	"github.com/berth/berth/client"
)

const agentMaxBody = 4 << 20

func (a *API) agentRoutes() {
	const tag = "Agents"
	add(a, route{Method: http.MethodPost, Path: "/machines/{name}/agent/token", ID: "enrol", Tag: tag, Status: http.StatusCreated,
		Summary: "Get a new machine its agent token, with a join token"},
		func(c *call, p namePath, request client.Enrolment) (client.Token, error) {
			return a.ops.Enrol(c.ctx, c.caller, p.Name, request)
		})
	add(a, route{Method: http.MethodPut, Path: "/machines/{name}/agent", ID: "join", Tag: tag, Summary: "Join as a machine's agent", Urgent: true},
		func(c *call, p namePath, join client.Join) (client.Machine, error) {
			return a.ops.Join(c.ctx, c.caller, p.Name, join)
		})
	add(a, route{Method: http.MethodPost, Path: "/machines/{name}/agent/heartbeat", ID: "heartbeat", Tag: tag, Urgent: true, MaxBody: agentMaxBody,
		Summary: "List an agent's processes, and wait up to 15 s for orders"},
		func(c *call, p namePath, beat client.Heartbeat) (client.Orders, error) {
			ctx, done := a.untilClosing(c)
			defer done()
			return a.ops.Heartbeat(ctx, c.caller, p.Name, beat)
		})
	add(a, route{Method: http.MethodPost, Path: "/machines/{name}/agent/report", ID: "report", Tag: tag, Urgent: true, MaxBody: agentMaxBody,
		Summary: "Report the machine's health, and processes' output, initialisation and exits"},
		func(c *call, p namePath, report client.Report) (client.Receipt, error) {
			return a.ops.Report(c.ctx, c.caller, p.Name, report)
		})
	add(a, route{Method: http.MethodPost, Path: "/machines/{name}/agent/excerpt", ID: "send-excerpt", Tag: tag, Urgent: true, MaxBody: agentMaxBody,
		Summary: "Answer an order to read part of an output file"},
		func(c *call, p namePath, report client.ExcerptReport) (none, error) {
			return none{}, a.ops.Excerpt(c.ctx, c.caller, p.Name, report)
		})
}

// untilClosing is the context for a call that waits, which must not hold a shutdown up.
func (a *API) untilClosing(c *call) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	stop := context.AfterFunc(a.closing, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
