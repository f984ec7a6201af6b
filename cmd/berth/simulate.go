package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/cmd/berth/internal/simulate"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/ops"
)

type simulateCmd struct {
	Workload inputFile   `arg:"" help:"The jobs, with when they arrive and how long they run, or a log in Standard Workload Format; - is standard input."`
	Machines inputFile   `placeholder:"FILE" help:"The machines, as for 'berth machines import'. Unset, a log gets one with all of its processors."`
	Config   []inputFile `placeholder:"FILE" sep:"none" help:"The configuration; repeat it to compare several. Unset: that of a new installation."`
	Each     bool        `help:"Also give each job's wait, in the workload's order."`
}

func (*simulateCmd) Help() string {
	return "It needs no server. A workload is job requests, each with runs_for and perhaps at, count and every:\n\n" +
		"\tjobs:\n" +
		"\t  - {user: ann, resources: {memory: 24GiB}, runs_for: 25m, count: 100, every: 2m}\n" +
		"\t  - {user: bob, class: normal, processes: 40, runs_for: 20m, at: 1h}\n" +
		"\t  - {name: sweep, array: 0-999, max_running: 50, runs_for: 5m}\n" +
		"\t  - {name: merge, after: [{name: sweep}], runs_for: 10m}"
}

func (cmd *simulateCmd) Run(ctx context.Context, g *Globals) error {
	manageMemory(ctx)
	machines, machinesErr := cmd.readMachines(ctx)
	source, workloadErr := readSource(ctx, cmd.Workload)
	var workload *workload
	if workloadErr == nil && source.log == nil {
		workload, workloadErr = parseWorkload(ctx, cmd.Workload, source.document)
	}
	configs, configErr := cmd.readConfigs(ctx)
	if err := errors.Join(machinesErr, workloadErr, configErr); err != nil {
		return err
	}
	if log := source.log; log != nil {
		shapeOf := spread
		if machines == nil {
			machines = make([]nodepool.MachineSpec, 1)
			machines[0], shapeOf = ownMachine(log, configs)
		}
		if workload = workloadOf(log, shapeOf); log.NeverRan > 0 {
			note("left out %s that never ran", prose.Count(log.NeverRan, "job"))
		}
	} else if machines == nil {
		return fail(exitUsage, "give --machines FILE: only a log in Standard Workload Format brings its own")
	}
	answer := render.Simulation{Runs: make([]render.SimulationRun, len(configs))}
	for i, cfg := range configs {
		name := "default"
		if len(cmd.Config) > 0 {
			name = string(cmd.Config[i])
		}
		bar := io.Discard
		if isTerminal(os.Stderr) {
			bar = os.Stderr
		}
		progress := render.NewProgress(bar, name, workload.size)
		report, err := simulate.Run(ctx, simulate.Scenario{Config: cfg, Machines: machines, Workload: workload.arrivals, Each: cmd.Each}, progress.Show)
		progress.Erase()
		if refusal, ok := errors.AsType[*nodepool.Error](err); ok {
			return cmp.Or(cmd.Machines, cmd.Workload).blame(fmt.Errorf("machines[%d].%w", refusal.Item, refusal))
		} else if err != nil {
			return err
		}
		answer.Runs[i] = render.SimulationRun{Config: name, Report: *report}
	}
	return show(g, answer, render.Simulations)
}

func (cmd *simulateCmd) readConfigs(ctx context.Context) (configs []*config.Resolved, _ error) {
	if len(cmd.Config) == 0 {
		cfg, err := config.Resolve(config.Default())
		return []*config.Resolved{cfg}, err
	}
	for _, file := range cmd.Config {
		_, cfg, err := documentArg{file}.load(ctx)
		if err != nil {
			return nil, err
		}
		configs = append(configs, cfg)
	}
	return configs, nil
}

func (cmd *simulateCmd) readMachines(ctx context.Context) (specs []nodepool.MachineSpec, _ error) {
	if cmd.Machines == "" {
		return nil, nil
	}
	machines, err := readMachines(ctx, cmd.Machines)
	if err != nil {
		return nil, err
	}
	for i, stated := range machines {
		spec, refusal := ops.SpecOf(stated)
		if refusal != nil {
			return nil, cmd.Machines.blame(fmt.Errorf("machines[%d].%w", i, refusal))
		}
		specs = append(specs, spec)
	}
	return specs, nil
}
