package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/servertest"
)

func TestWaitDrawsTheArrayThatIsInTheWay(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), servertest.Start(t).Admin
	resources, err := quantity.ParseList([]string{"memory=64GiB", "cpu=8"})
	require.NoError(t, err)
	_, err = c.PutMachines(ctx, []client.MachineSpec{{Name: "node1", Resources: resources}})
	require.NoError(t, err)
	jobs, err := c.SubmitBatch(ctx, []client.Request{{Name: "sweep", Array: "0-9", MaxRunning: 2}, {After: []client.Dependency{{Name: "sweep"}}}})
	require.NoError(t, err)
	_, err = c.ReleaseTasks(ctx, jobs[0].ID, "0-4")
	require.NoError(t, err)

	for _, job := range jobs {
		var screen strings.Builder
		a, bar := awaited{job: job}, render.NewTaskBar(render.Screen{Writer: &screen})
		require.NoError(t, a.follow(ctx, c, bar, func() bool { return a.chain.broken(ctx, c, a.job, bar) || screen.Len() > 0 }))
		assert.Regexp(t, `job 1 \[={10} {10}\] 5/10, 2 running, \S+ left\r\x1b\[K$`, screen.String())
	}
}
