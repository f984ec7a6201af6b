// Package demo fills a throwaway installation with a sample cluster, and keeps work flowing through it.
//
// Nothing really runs: most jobs are plain allocations, and stand-in agents act out the rest. Each standing example of a
// deferral lives where the flowing work cannot disturb it.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/ops"
)

var (
	//go:embed config.yaml
	configuration []byte
	//go:embed machines.json
	machinesJSON []byte
	//go:embed jobs.json
	jobsJSON []byte
)

const day = 24 * time.Hour

// example is a standing job, and the deferral that it is there to show, if any.
type example struct {
	Shows     nodepool.Code  `json:"shows"`
	Job       client.Request `json:"job"`
	Cancelled bool           `json:"cancelled"`
	Update    jsontext.Value `json:"update"` // a patch of a service, which fails
}

// Demo is a loaded sample.
type Demo struct {
	// Examples has a job for each deferral code.
	Examples map[nodepool.Code]int64

	ops      *ops.Service
	admin    ops.Caller
	standing int64               // the last id of the examples
	ends     map[int64]time.Time // when each flowing job is to be released
}

// Load puts the sample into an empty installation. Its agents work until ctx ends.
func Load(ctx context.Context, service *ops.Service, admin ops.Caller) (*Demo, error) {
	d := &Demo{Examples: map[nodepool.Code]int64{}, ops: service, admin: admin, ends: map[int64]time.Time{}}
	if err := d.load(ctx); err != nil {
		return nil, fmt.Errorf("loading the demo: %w", err)
	}
	return d, nil
}

func (d *Demo) load(ctx context.Context) error {
	var machines []client.MachineSpec
	var examples []example
	if err := errors.Join(json.Unmarshal(machinesJSON, &machines), json.Unmarshal(jobsJSON, &examples)); err != nil {
		return err
	}
	d.standing = int64(len(examples))
	if _, err := d.ops.PutConfig(ctx, d.admin, configuration, 0); err != nil {
		return err
	}
	if _, err := d.ops.PutMachines(ctx, d.admin, machines); err != nil {
		return err
	}
	if err := d.joinStandIns(ctx); err != nil {
		return err
	}
	maintenance := time.Now().Add(6 * day).Truncate(time.Hour)
	for machine, drain := range map[string]client.DrainRequest{
		"gpu-3": {Reason: "replacing a fan"},
		"lab-2": {Reason: "firmware upgrade", At: maintenance, Until: maintenance.Add(4 * time.Hour)},
	} {
		if _, err := d.ops.Drain(ctx, d.admin, machine, drain); err != nil {
			return err
		}
	}
	ids := map[string]int64{}
	// One at a time, since each finds the cluster as those before it have left it.
	for _, e := range examples {
		for i := range e.Job.After {
			e.Job.After[i] = client.Dependency{Job: ids[e.Job.After[i].Name], On: e.Job.After[i].On}
		}
		job, err := d.ops.Submit(ctx, d.admin, e.Job)
		if ids[e.Job.Name] = job.ID; err == nil && e.Cancelled {
			_, err = d.ops.Cancel(ctx, d.admin, job.ID)
		} else if err == nil && e.Job.Service != nil {
			err = d.settle(ctx, job.ID, e)
		} else if err == nil && e.Job.Runs() {
			err = d.runUp(ctx, job.ID, e)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.Job.Name, err)
		}
		if e.Shows != "" {
			d.Examples[e.Shows] = job.ID
		}
		if e.Shows == nodepool.AwaitingPreemption {
			d.ends[job.ID] = time.Now().Add(time.Minute)
		}
	}
	return nil
}
