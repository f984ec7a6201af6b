package api

import (
	"context"
	"net/http"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

type namePath struct {
	Name string `path:"name"`
}

func (a *API) machineRoutes() {
	const tag = "Machines"
	add(a, route{Method: http.MethodGet, Path: "/machines", ID: "list-machines", Tag: tag, Summary: "List machines, in order of name", Cost: pageCost},
		func(c *call, q client.MachineQuery, _ none) (client.MachineList, error) {
			return a.ops.Machines(c.ctx, c.caller, q)
		})
	add(a, route{Method: http.MethodPost, Path: "/machines/batch", ID: "put-machines", Tag: tag, Summary: "Add or replace up to 10,000 machines, all or none", MaxBody: batchMaxBody},
		func(c *call, _ none, batch client.MachineBatch) (client.MachineList, error) {
			machines, err := a.ops.PutMachines(c.ctx, c.caller, batch.Machines)
			return client.MachineList{Machines: machines}, err
		})
	add(a, route{Method: http.MethodGet, Path: "/machines/{name}", ID: "get-machine", Tag: tag, Summary: "Get a machine"}, onName(a.ops.Machine))
	add(a, route{Method: http.MethodPut, Path: "/machines/{name}", ID: "put-machine", Tag: tag, Summary: "Add or replace a machine"},
		func(c *call, p namePath, spec client.MachineSpec) (client.Machine, error) {
			if err := takeName(&spec.Name, p.Name); err != nil {
				return client.Machine{}, err
			}
			return a.ops.PutMachine(c.ctx, c.caller, spec)
		})
	add(a, route{Method: http.MethodDelete, Path: "/machines/{name}", ID: "delete-machine", Tag: tag, Summary: "Remove a machine that has no work"},
		func(c *call, p namePath, _ none) (none, error) {
			return none{}, a.ops.DeleteMachine(c.ctx, c.caller, p.Name)
		})
	add(a, route{Method: http.MethodPut, Path: "/machines/{name}/login", ID: "mark-login", Tag: tag, Summary: "Let a machine's agent vouch for the people logged in to it"},
		func(c *call, p namePath, _ none) (client.Machine, error) {
			return a.ops.SetLogin(c.ctx, c.caller, p.Name, true)
		})
	add(a, route{Method: http.MethodDelete, Path: "/machines/{name}/login", ID: "unmark-login", Tag: tag, Summary: "Stop that, with the streams and sessions that rest on it", Urgent: true},
		func(c *call, p namePath, _ none) (client.Machine, error) {
			return a.ops.SetLogin(c.ctx, c.caller, p.Name, false)
		})
	add(a, route{Method: http.MethodPost, Path: "/machines/{name}/drain", ID: "drain-machine", Tag: tag, Summary: "Add a drain, which stops new placements now or later, or replace one"},
		func(c *call, p namePath, drain client.DrainRequest) (client.Machine, error) {
			return a.ops.Drain(c.ctx, c.caller, p.Name, drain)
		})
	add(a, route{Method: http.MethodPost, Path: "/machines/{name}/resume", ID: "resume-machine", Tag: tag, Summary: "End one drain, or all that admins set"},
		func(c *call, p namePath, drain client.DrainRequest) (client.Machine, error) {
			return a.ops.Resume(c.ctx, c.caller, p.Name, drain.ID)
		})
}

// onName is the handler for an operation that needs only a name.
func onName[A any](operation func(context.Context, ops.Caller, string) (A, error)) func(*call, namePath, none) (A, error) {
	return func(c *call, p namePath, _ none) (A, error) { return operation(c.ctx, c.caller, p.Name) }
}

// takeName gives a body the name in its path.
func takeName(inBody *string, inPath string) error {
	if *inBody != "" && *inBody != inPath {
		return ops.Invalid("name", "is %.80q, but the path says %.80q: make them agree, or leave it out", *inBody, inPath)
	}
	*inBody = inPath
	return nil
}
