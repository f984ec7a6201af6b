package demo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// A service needs agents, so the sample has stand-ins for two. They run nothing: a service's process is healthy
// at once, unless its environment has crashVariable, and any other command cannot start.
var standIns = []string{"serve-1", "serve-2"}

const (
	crashVariable = "DEMO_CRASH" // what the process prints as it fails
	standInID     = "demo"
	lookEvery     = 5 * time.Millisecond
)

// joinStandIns starts them. They work until ctx ends.
func (d *Demo) joinStandIns(ctx context.Context) error {
	resources := quantity.List{}.With(quantity.Memory, 64*quantity.GiB).With(quantity.CPU, 16_000)
	for _, name := range standIns {
		if _, err := d.ops.Join(ctx, d.admin, name, client.Join{Instance: standInID, Session: standInID, Resources: resources, Ports: []string{"31000-32000"}}); err != nil {
			return err
		}
		go d.standIn(ctx, name)
	}
	return nil
}

func (d *Demo) standIn(ctx context.Context, machine string) {
	beat := client.Heartbeat{Instance: standInID, Session: standInID, Protocol: client.ServiceProtocol}
	for ctx.Err() == nil {
		orders, err := d.ops.Heartbeat(ctx, d.admin, machine, beat)
		report, running := obey(orders, beat.Running)
		if err == nil {
			_, err = d.ops.Report(ctx, d.admin, machine, report)
		}
		if err != nil { // the next heartbeat gets the same orders
			time.Sleep(time.Second)
			continue
		}
		beat.Leader, beat.Running = orders.Leader, running
	}
}

// obey returns what a stand-in reports after some orders, and the processes that it then has.
func obey(orders client.Orders, had []client.ProcessID) (report client.Report, running []client.ProcessID) {
	running = slices.DeleteFunc(slices.Clone(had), func(id client.ProcessID) bool { return slices.Contains(orders.Drop, id) })
	for _, stop := range orders.Stop {
		report.Processes = append(report.Processes, client.ProcessReport{ID: stop.ID, Exit: &client.Exit{Kind: nodepool.ExitInterrupted}})
	}
	for _, launch := range orders.Start {
		for _, grant := range launch.Processes {
			news := client.ProcessReport{ID: grant.ID}
			switch last, crashes := launch.Env[crashVariable]; {
			case launch.Check == nil:
				news.Exit = &client.Exit{Kind: nodepool.ExitCannotStart, Code: 126, Cause: "could not start: the demo's machines run nothing"}
			case crashes:
				news.Output, news.Exit = []byte(last+"\n"), &client.Exit{Kind: nodepool.ExitOwn, Code: 1}
			default:
				news.Initialized = true
			}
			report.Processes, running = append(report.Processes, news), append(running, grant.ID)
		}
	}
	return report, running
}

// settle waits for an example's service to be ready, and with an update, for that to halt.
func (d *Demo) settle(ctx context.Context, job int64, e example) error {
	if err := d.await(ctx, e.Job.Name, client.ServiceReady); err != nil || e.Update == nil {
		return err
	} else if _, err := d.ops.Patch(ctx, d.admin, job, e.Update); err != nil {
		return err
	}
	return d.await(ctx, e.Job.Name, client.ServiceHalted)
}

func (d *Demo) await(ctx context.Context, name string, wanted client.Condition) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; ; time.Sleep(lookEvery) {
		if service, err := d.ops.Service(ctx, d.admin, name); err != nil || service.Condition == wanted {
			return err
		} else if ctx.Err() != nil {
			return fmt.Errorf("it is %s, and not %s: %w", service.Condition, wanted, ctx.Err())
		}
	}
}
