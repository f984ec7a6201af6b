package simulate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

const hour = quantity.Duration(time.Hour)

func memory(gib int64) quantity.List {
	return quantity.List{{Name: quantity.Memory, Value: gib << 30}, {Name: quantity.CPU, Value: 1000}}
}

func job(at, runsFor quantity.Duration, gib int64, shape nodepool.Shape) Arrival {
	shape.User, shape.Resources = "ann", memory(gib)
	return Arrival{At: at, RunsFor: runsFor, Request: nodepool.Request{Shape: &shape}}
}

// scenario has one machine of 8GiB, and the classes fixed and fair.
func scenario(t *testing.T, fairKeys string, workload ...Arrival) Scenario {
	cfg, err := config.Parse([]byte(`{nodepools: [{name: all}], classes: [{name: fixed, policy: FIXED_SHARE, nodepool: all, default: true},
		{name: fair, policy: FAIR_SHARE, nodepool: all, ` + fairKeys + `}]}`))
	if err != nil {
		t.Fatal(err)
	}
	return Scenario{Config: cfg, Machines: []nodepool.MachineSpec{{Name: "a", Resources: memory(8).With(quantity.CPU, 8000)}}, Workload: workload}
}

func TestRun(t *testing.T) {
	fair := nodepool.Shape{Class: "fair", Processes: 2}
	slowToStart := job(0, 2*hour, 4, fair)
	slowToStart.InitializesIn = hour
	small := job(0, hour, 4, nodepool.Shape{})
	service := job(0, 3*hour, 2, nodepool.Shape{Processes: 2})
	service.Request.Name, service.InitializesIn = "web", hour
	service.Request.SetExec(&nodepool.Exec{Service: new(model.ServiceSpec)})
	for name, c := range map[string]struct {
		Scenario
		want string // span, finished, out of time, refused, unfinished, memory's mean and peak, classes
	}{
		"a queue, listed out of order": {
			scenario(t, "", job(hour, 2*hour, 6, nodepool.Shape{}), job(0, 2*hour, 6, nodepool.Shape{})),
			"4h 2 0 0 0 0.75 0.75 [{fixed 2 2 {30m 0s 1h 1h} 0 0 [{hosts_busy 1}]}]",
		},
		"a preempted process starts over": {
			scenario(t, "preempt_grace: 1h", job(0, 4*hour, 8, nodepool.Shape{Class: "fair"}), job(hour, hour, 8, nodepool.Shape{})),
			"7h 2 0 0 0 1 1 [{fixed 1 1 {1h 1h 1h 1h} 0 0 [{awaiting_preemption 1}]} {fair 1 1 {0s 0s 0s 0s} 1 2 [{hosts_busy 1}]}]",
		},
		"a time limit and its grace": {
			scenario(t, "preempt_grace: 1h", job(0, 9*hour, 4, nodepool.Shape{Class: "fair", TimeLimit: hour})),
			"2h 0 1 0 0 0.5 0.5 [{fair 1 1 {0s 0s 0s 0s} 0 0 []}]",
		},
		"ramping up": {
			scenario(t, "initialization_cap: 1", slowToStart),
			"3h 1 0 0 0 0.67 1 [{fair 1 1 {0s 0s 0s 0s} 0 0 [{ramping_up 1}]}]",
		},
		"a driver ends with its workers": {
			scenario(t, "", job(0, hour, 2, nodepool.Shape{Class: "fair", Processes: 2, Driver: &nodepool.Driver{Resources: memory(4)}})),
			"1h 1 0 0 0 1 1 [{fair 1 1 {0s 0s 0s 0s} 0 0 []}]",
		},
		"an array of gangs, each with a driver": {
			scenario(t, "", arrayOf(3, job(0, hour, 1, nodepool.Shape{Processes: 3, Driver: &nodepool.Driver{Resources: memory(1)}}))),
			"2h 3 0 0 0 0.75 1 [{fixed 3 3 {20m 0s 1h 1h} 0 0 [{hosts_busy 1}]}]",
		},
		"a throttled array": {
			scenario(t, "", arrayOf(4, job(0, hour, 1, nodepool.Shape{MaxRunning: 2}))),
			"2h 4 0 0 0 0.25 0.25 [{fixed 4 4 {30m 0s 1h 1h} 0 0 [{throttled 2}]}]",
		},
		"after a live job, and after one that finished long ago": {
			scenario(t, "", small, after(0, model.OnSuccess, small), after(0, model.OnSuccess, job(3*hour, hour, 4, nodepool.Shape{}))),
			"4h 3 0 0 0 0.38 0.5 [{fixed 3 3 {20m 0s 1h 1h} 0 0 [{awaiting_dependency 1}]}]",
		},
		"after a service is ready": {
			scenario(t, "", service, after(0, model.OnReady, small)),
			"3h30s 2 0 0 0 0.67 1 [{fixed 2 2 {30m 0s 1h 1h} 0 0 [{awaiting_dependency 1}]}]",
		},
		"task by task": {
			scenario(t, "", arrayOf(2, job(0, hour, 4, nodepool.Shape{MaxRunning: 1})), after(0, model.OnEach, arrayOf(2, small))),
			"3h 4 0 0 0 0.67 1 [{fixed 4 4 {1h 1h 2h 2h} 0 0 [{awaiting_dependency 3} {throttled 1}]}]",
		},
		"after a failure that never comes, and after a refused job": {
			scenario(t, "", small, after(0, model.OnFailure, small), job(0, hour, 1, nodepool.Shape{Class: "other"}), after(2, model.OnEnd, small)),
			"1h 1 0 2 1 0.5 0.5 [{fixed 2 1 {0s 0s 0s 0s} 0 0 [{awaiting_dependency 1}]}]",
		},
		"an idle cluster waits for not_before": {
			scenario(t, "", job(0, hour, 4, nodepool.Shape{NotBefore: Start.Add(3 * hour)})),
			"4h 1 0 0 0 0.12 0.5 [{fixed 1 1 {3h 3h 3h 3h} 0 0 [{not_before 3}]}]",
		},
		"jobs that are refused or never fit": {
			scenario(t, "", job(0, hour, 9, nodepool.Shape{}), job(2*hour, hour, 1, nodepool.Shape{Class: "other"})),
			"2h 0 0 1 1 0 0 [{fixed 1 0 {0s 0s 0s 0s} 0 0 [{no_host_large_enough 2}]}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			settled := 0
			r, err := Run(t.Context(), c.Scenario, func(jobs int) { settled = jobs })
			if err != nil {
				t.Fatal(err)
			}
			got := fmt.Sprintf("%v %d %d %d %d %.2g %.2g %v", r.Span, r.Finished, r.OutOfTime, len(r.Refused), len(r.Unfinished), r.Resources[0].Mean, r.Resources[0].Peak, r.Classes)
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			size := 0
			for _, arrival := range c.Workload {
				size += arrival.Size()
			}
			if r.Jobs != size || settled != r.Jobs-len(r.Unfinished) {
				t.Errorf("of %d jobs, %d were reported and %d settled", size, r.Jobs, settled)
			}
		})
	}
}

func arrayOf(tasks int, a Arrival) Arrival {
	a.Request.Batch = &nodepool.Batch{Array: model.Numbered(tasks)}
	return a
}

func after(place int, on nodepool.Trigger, a Arrival) Arrival {
	a.After = append(a.After, Awaited{place, on})
	return a
}

func TestAnArrayCountsAsItsTasksWould(t *testing.T) {
	for name, shape := range map[string]nodepool.Shape{
		"single":       {},
		"gangs":        {Processes: 2},
		"with drivers": {Driver: &nodepool.Driver{Resources: memory(2)}},
		"out of time":  {TimeLimit: hour / 2},
	} {
		t.Run(name, func(t *testing.T) {
			task := job(0, hour, 2, shape)
			apart, err := Run(t.Context(), scenario(t, "", slices.Repeat([]Arrival{task}, 7)...), func(int) {})
			require.NoError(t, err)
			together, err := Run(t.Context(), scenario(t, "", arrayOf(7, task)), func(int) {})
			require.NoError(t, err)
			assert.Equal(t, apart, together)
			assert.Positive(t, together.Classes[0].Wait.Max)
		})
	}
}

func TestRunStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Run(ctx, scenario(t, "", job(0, hour, 1, nodepool.Shape{})), func(int) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}
