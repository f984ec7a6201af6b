package agents_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
)

func TestDevicesThatAnOldAgentChoseAreNotGivenAgain(t *testing.T) {
	p := start(t)
	join := client.Join{Instance: p.beat.Instance, Session: p.beat.Session}
	join.Resources = quantity.List{}.With(quantity.Memory, 1<<40).With(quantity.CPU, 8000).With(quantity.GPU, 3*quantity.WholeGPU)
	run := func(gpus int64) client.Launch {
		_, err := p.agent.Join(t.Context(), p.name, join)
		require.NoError(t, err)
		_, err = p.Admin.Submit(t.Context(), client.Request{Command: []string{"true"}, Resources: quantity.List{}.With(quantity.GPU, gpus)})
		require.NoError(t, err)
		launch := p.orders().Start[0]
		p.beat.Running = append(p.beat.Running, launch.Processes[0].ID)
		return launch
	}
	old := run(quantity.WholeGPU).Processes[0]
	require.Equal(t, []int{0}, old.GPUs)

	join.HeldGPUs = []client.HeldGPUs{{ID: old.ID, GPUs: []int{1}}}
	require.Equal(t, []int{0}, run(quantity.WholeGPU).Processes[0].GPUs)
	job, err := p.Admin.Job(t.Context(), old.ID.Job)
	require.NoError(t, err)
	require.Equal(t, []int{1}, job.Allocations[0].GPUs)

	part := run(500)
	require.Contains(t, part.Command[0], "newer berth agent")
	require.Zero(t, part.Processes[0].Resources.Get(quantity.GPU), "an old agent could not read a fraction")
}
