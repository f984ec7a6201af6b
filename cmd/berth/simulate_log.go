package main

import (
	"cmp"

	"github.com/berth/berth/cmd/berth/internal/simulate"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/swf"
)

func cpus(n int) quantity.List { return quantity.List{{Name: quantity.CPU, Value: int64(n) * 1000}} }

// spread gives a log's job a process for each processor, so that it runs on machines of any size.
func spread(processors int) nodepool.Shape {
	return nodepool.Shape{Processes: processors, Resources: cpus(1)}
}

// ownMachine returns a machine with all of a log's processors, and the shape of a job on it. Memory goes with
// processors in whole quanta, so it never decides anything.
func ownMachine(log *swf.Log, configs []*config.Resolved) (nodepool.MachineSpec, func(processors int) nodepool.Shape) {
	var quantum int64
	for _, cfg := range configs {
		for _, pool := range cfg.Pools {
			quantum = max(quantum, pool.Quantum)
		}
	}
	size := func(processors int) quantity.List {
		return cpus(processors).With(quantity.Memory, min(int64(processors), quantity.Max/4/quantum)*quantum)
	}
	return nodepool.MachineSpec{Name: "machine", Resources: size(log.Processors)},
		func(processors int) nodepool.Shape { return nodepool.Shape{Resources: size(processors)} }
}

func workloadOf(log *swf.Log, shapeOf func(processors int) nodepool.Shape) *workload {
	w := &workload{size: len(log.Jobs)}
	for _, job := range log.Jobs {
		shape := shapeOf(job.Processors)
		if shape.User, shape.TimeLimit = cmp.Or(job.User, simulatedUser), job.Estimate; job.Group != "" {
			shape.Groups = []string{job.Group}
		}
		w.arrivals = append(w.arrivals, simulate.Arrival{At: job.Submitted, RunsFor: job.Run, Request: nodepool.Request{Name: job.Program, Shape: &shape}})
	}
	return w
}
