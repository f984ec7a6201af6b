package main

import (
	"fmt"
	"slices"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// packingSeeds is how many runs the paper takes its means over.
const packingSeeds = 10

func packingRows() []row {
	return []row{{"packing/openb", "the share of GPUs allocated when 130% are asked for, on each of the trace's task lists", packing}}
}

// published has the means of Weng et al. for FGD, by task list.
var published = map[string]float64{"default": 95.39, "gpushare60": 91.40}

func packing(r *run) error {
	if r.OpenB == "" {
		r.say("  not run: give the trace's directory with --openb")
		return nil
	}
	machines, err := load.OpenBMachines(r.OpenB)
	if err != nil {
		return err
	}
	machines = slices.DeleteFunc(machines, func(m nodepool.MachineSpec) bool { return m.Resources.Get(quantity.GPU) == 0 })
	for _, list := range load.OpenBLists(r.OpenB) {
		tasks, err := load.OpenBTasks(r.OpenB, list)
		if err != nil {
			return err
		}
		var sum float64
		for i := range uint64(packingSeeds) {
			allocated, err := r.pack(machines, load.Oversubscribe(load.Random(r.Seed+i), machines, tasks))
			if err != nil {
				return fmt.Errorf("%s: %w", list, err)
			}
			sum += allocated
		}
		figure := report.Amount(list+": GPUs allocated", 100*sum/packingSeeds, report.Percent)
		if fgd, known := published[list]; known {
			figure = figure.AtLeast(fgd).Beside(report.Peer{Name: "FGD", Value: fgd})
		}
		r.record(figure)
	}
	return nil
}

// pack offers tasks one at a time, so that the scheduler cannot look ahead, and withdraws each that does not start.
// It returns the part of the GPUs that is then held.
func (r *run) pack(machines []nodepool.MachineSpec, tasks []nodepool.Request) (float64, error) {
	c, err := r.emptyCore(load.Mixed, machines)
	if err != nil {
		return 0, err
	}
	for i := range tasks {
		ids, err := c.cluster.Submit(tasks[i : i+1])
		if err != nil {
			return 0, err
		}
		if c.cluster.Pass(); c.cluster.Job(ids[0]).State == nodepool.Running {
			c.live++
		} else {
			c.cluster.End(ids[0], nodepool.EndCancelled, tasks[i].User)
		}
	}
	c.pass()
	ledger, err := c.ledger()
	if err != nil {
		return 0, err
	}
	return ledger.Used(quantity.GPU), nil
}
