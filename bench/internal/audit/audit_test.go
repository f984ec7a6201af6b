package audit

import (
	"cmp"
	"strings"
	"testing"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

func TestWrongOutcomesAreCaught(t *testing.T) {
	gpus := func(n int64) quantity.List { return quantity.List{{Name: quantity.GPU, Value: n * quantity.WholeGPU}} }
	onlyA100 := []nodepool.Constraint{{Label: "model", Op: nodepool.In, Values: []string{"A100"}}}
	for _, test := range []struct {
		job  Job
		want string
	}{
		{Job{Each: gpus(2), Code: nodepool.HostsBusy}, ""},
		{Job{Each: gpus(5), Code: nodepool.NoHostLargeEnough}, ""},
		{Job{Each: gpus(2)}, `deferral is ""`},
		{Job{Each: gpus(2), Holds: []Grant{{Machine: "node1", Resources: gpus(2)}}}, "overcommits"},
		{Job{Each: gpus(2), Holds: []Grant{{Machine: "node1", Resources: gpus(1)}}}, "not what it asked for"},
		{Job{Each: gpus(1), Holds: []Grant{{Machine: "node1", Resources: gpus(1)}}, Constraints: onlyA100}, "not what it asked for"},
		{Job{Each: gpus(1), Holds: []Grant{{Machine: "node1", Resources: gpus(1), GPUs: []int{2}}}}, "overcommits"},
		{Job{Each: gpus(1), Code: nodepool.HostsBusy}, "fits on node1"},
		{Job{Each: gpus(2), Code: nodepool.NoHostLargeEnough}, "the truth is hosts_busy"},
		{Job{Each: gpus(1), Code: nodepool.HostsBusy, Constraints: onlyA100}, "the truth is no_matching_host"},
	} {
		ledger := New([]nodepool.MachineSpec{{Name: "node1", Resources: gpus(4)}})
		test.job.Wants = 1
		err := cmp.Or(
			ledger.Add(Job{Wants: 1, Each: gpus(3), Holds: []Grant{{Machine: "node1", Resources: gpus(3), GPUs: []int{0, 1, 2}}}}),
			ledger.Add(test.job), ledger.CheckReasons(10), ledger.Expect(2))
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v, want %q", test.job, err, test.want)
		}
	}
}
