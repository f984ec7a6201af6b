package api

import (
	"net/http"

	"github.com/berth/berth/client"
)

func (a *API) serviceRoutes() {
	const tag = "Services"
	add(a, route{Method: http.MethodGet, Path: "/services", ID: "list-services", Tag: tag, Summary: "List live services with their endpoints", Cost: pageCost},
		func(c *call, page client.Page, _ none) (client.ServiceList, error) {
			return a.ops.Services(c.ctx, c.caller, page)
		})
	add(a, route{Method: http.MethodGet, Path: "/services/{name}", ID: "get-service", Tag: tag, Summary: "Get a service's endpoints, its update and its crashes"}, onName(a.ops.Service))
}
