package reference

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
)

// The walk pauses at ann's claim. Before it comes to bob, his job ends and puts him ahead of her.
func TestAUserWhoFallsBehindAPausedWalkIsNotForgotten(t *testing.T) {
	t.Parallel()
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	turn := func(lines ...string) *nodepool.Cluster {
		for _, line := range lines {
			mustApply(t, c, "%s", line)
		}
		snapshot, _ := c.Commit()
		return snapshot
	}
	turn("class {name: low, policy: FAIR_SHARE, priority: 1000}", "machine n[1-2] memory=8G cpu=8",
		"submit fixed memory=4G machines=n1", "submit low class=low processes=4 memory=1G machines=n1",
		"submit anns user=ann class=normal memory=1G machines=n2", "submit bobs user=bob class=normal memory=2G machines=n2")
	turn("submit owed user=bob class=normal memory=6G machines=n1")
	const owed = 5

	c.SetBudget(1)
	snapshot := turn("release fixed", "submit hopeless user=ann class=normal memory=8G machines=n2")
	require.False(t, snapshot.AtRest())
	require.Zero(t, snapshot.Job(owed).Count())

	c.SetBudget(0)
	snapshot = turn("release bobs")
	require.NoError(t, snapshot.Check())
	require.Equal(t, 1, snapshot.Job(owed).Count())
}
