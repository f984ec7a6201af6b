package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

const lookEvery = 5 * time.Millisecond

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

// runUp waits for an example's command to end, or if it is there to show a deferral, for that.
func (d *Demo) runUp(ctx context.Context, id int64, e example) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(lookEvery) {
		job, err := d.ops.Job(ctx, d.admin, id)
		switch {
		case err != nil, job.State.Ended() && len(job.Allocations) == 0:
			return err
		case job.Deferral == nil || job.Deferral.Code != e.Shows:
		case e.Shows == nodepool.Throttled && job.Tasks.Succeeded+job.Tasks.Failed >= headStart, len(job.Allocations) == 0:
			return nil
		}
	}
	return ctx.Err()
}
