package demo

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// Commands need agents, so the sample has stand-ins for some: by machine, the fault that each reports, if any.
var standIns = map[string]string{
	"serve-1": "", "serve-2": "", "batch-1": "", "batch-2": "", "batch-3": "the spool's disk is full",
}

const (
	standInID = "demo"
	actEvery  = time.Second // how often a process that is being acted out writes
)

// A standIn is an agent that runs nothing, and reports what programs.go makes up.
type standIn struct {
	*Demo
	machine string
	leader  client.Leader
	parts   map[client.ProcessID]*part
}

// joinStandIns starts them. They work until ctx ends.
func (d *Demo) joinStandIns(ctx context.Context) error {
	resources := quantity.List{}.With(quantity.Memory, 64*quantity.GiB).With(quantity.CPU, 16_000)
	for _, name := range slices.Sorted(maps.Keys(standIns)) {
		join := client.Join{Instance: standInID, Session: standInID, Resources: resources, Ports: []string{"31000-32000"}, Health: nodepool.Health{Fault: standIns[name]}}
		if _, err := d.ops.Join(ctx, d.admin, name, join); err != nil {
			return err
		}
		go func() {
			for a := (standIn{Demo: d, machine: name, parts: map[client.ProcessID]*part{}}); ctx.Err() == nil; {
				if a.turn(ctx) != nil { // the next turn says the same again
					time.Sleep(time.Second)
				}
			}
		}()
	}
	return nil
}

// turn waits a while for orders, and then reports what is new.
func (a *standIn) turn(ctx context.Context) error {
	beat := client.Heartbeat{Instance: standInID, Session: standInID, Leader: a.leader, Protocol: client.AgentProtocol, Running: slices.Collect(maps.Keys(a.parts))}
	for id, p := range a.parts {
		beat.Signalled = append(beat.Signalled, client.Signalled{ID: id, Count: p.signals})
	}
	held, cancel := context.WithTimeout(ctx, actEvery)
	defer cancel()
	if orders, err := a.ops.Heartbeat(held, a.admin, a.machine, beat); err == nil {
		a.obey(orders)
	} else if held.Err() == nil {
		return err
	}

	var report client.Report
	for id, p := range a.parts {
		if p.act(time.Now()); len(p.unsent) > 0 || p.exit != nil || p.healthy {
			report.Processes = append(report.Processes, client.ProcessReport{ID: id, Offset: p.sent, Output: p.unsent, Exit: p.exit, Initialized: p.healthy})
		}
	}
	if report.Processes == nil {
		return nil
	} else if _, err := a.ops.Report(ctx, a.admin, a.machine, report); err != nil {
		return err
	}
	for id, p := range a.parts {
		if p.sent, p.unsent, p.healthy = p.sent+int64(len(p.unsent)), nil, false; p.exit != nil {
			delete(a.parts, id)
		}
	}
	return nil
}

func (a *standIn) obey(orders client.Orders) {
	a.leader = orders.Leader
	for _, id := range orders.Drop {
		delete(a.parts, id)
	}
	for _, signal := range orders.Signal {
		a.parts[signal.ID].signals = signal.Number
		a.parts[signal.ID].say("\ncaught SIG%s\n", signal.Name)
	}
	for _, stop := range orders.Stop {
		if a.parts[stop.ID] == nil {
			a.parts[stop.ID] = new(part)
		}
		a.parts[stop.ID].exit = &client.Exit{Kind: nodepool.ExitInterrupted}
	}
	for _, launch := range orders.Start {
		for _, grant := range launch.Processes {
			a.parts[grant.ID] = cast(launch, grant, grant.ID.Job <= a.standing)
		}
	}
}
