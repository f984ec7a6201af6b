package load

import (
	"fmt"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// WireJobs gives a workload's requests in the API's form.
func WireJobs(requests []nodepool.Request) []client.Request {
	wire := make([]client.Request, len(requests))
	for i, r := range requests {
		wire[i] = client.Request{
			Name: r.Name, User: r.User, Class: r.Class, Processes: r.Processes,
			Resources: r.Resources, Constraints: r.Constraints, TimeLimit: r.TimeLimit, Ports: r.Ports,
		}
		if r.Exec != nil {
			wire[i].Command, wire[i].Env = r.Exec.Command, r.Exec.Env
		}
	}
	return wire
}

// WireMachines gives a workload's machines in the API's form.
func WireMachines(specs []nodepool.MachineSpec) []client.MachineSpec {
	wire := make([]client.MachineSpec, len(specs))
	for i, spec := range specs {
		wire[i] = client.MachineSpec{Name: spec.Name, Resources: spec.Resources, Labels: spec.Labels}
		for _, ports := range spec.Ports {
			wire[i].Ports = append(wire[i].Ports, fmt.Sprintf("%d-%d", ports.First, ports.Last))
		}
	}
	return wire
}
