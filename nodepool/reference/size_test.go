package reference

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
)

// These cases are too large for a script's transcript.

func mustApply(t testing.TB, c *nodepool.Cluster, format string, args ...any) {
	t.Helper()
	require.NoError(t, apply(c, fmt.Sprintf(format, args...)))
}

func TestEachOfManyUsersGetsOneSlot(t *testing.T) {
	t.Parallel()
	for _, elsewhere := range []string{"pass", "machine idle memory=2G cpu=2 label.pool=far"} {
		lines := []string{"pool {name: far, selector: {pool: far}}", "machine n[1-256] memory=2G cpu=2", elsewhere}
		for i := range 512 {
			if lines = append(lines, fmt.Sprintf("submit j%d user=u%[1]d class=normal processes=%d", i, 2-i/256)); i == 255 {
				lines = append(lines, "pass")
			}
		}
		c := nodepool.New(must(config.Resolve(config.Default())), epoch)
		stored := newStore(c)
		commit := func() {
			snapshot, changes := c.Commit()
			require.NoError(t, snapshot.Check())
			stored.save(c.Now(), changes)
		}
		for _, line := range lines {
			if line == "pass" {
				commit()
			} else {
				mustApply(t, c, "%s", line)
			}
		}
		commit()
		c.Advance(c.NextDue())
		commit()
		c.Pass()
		commit()
		for j := range c.Jobs(0) {
			require.Equal(t, [2]int{1, 1}, [2]int{j.Count(), j.In(nodepool.Active).Len()}, j.Name)
		}
		_, rewritten := stored.restore(c.Now()).Commit()
		require.True(t, rewritten.Empty(), "a restart changes %+v", rewritten)
	}
}

func TestOthersAreServedDuringALargeSweep(t *testing.T) {
	t.Parallel()
	const processes, budget = 32_000, 5000
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	mustApply(t, c, "machine n[1-%d] memory=64G cpu=64", processes/64)
	mustApply(t, c, "submit first user=ann class=normal processes=%d", processes)
	c.Commit()
	c.SetBudget(budget)
	mustApply(t, c, "submit second user=bob class=normal processes=%d", processes)
	snapshot, _ := c.Commit()
	require.Equal(t, nodepool.BeingScheduled, snapshot.Reason(snapshot.Job(2)).Code)

	mustApply(t, c, "submit small user=cy")
	snapshot, _ = c.Commit()
	require.Equal(t, 1, snapshot.Job(3).Count(), "it has been promised its room")
	require.False(t, snapshot.AtRest())

	passes := 2
	for ; !c.AtRest(); passes++ {
		c.Pass()
		snapshot, _ = c.Commit()
	}
	require.NoError(t, snapshot.Check())
	require.InDelta(t, processes/2.05, snapshot.Job(2).Count(), 1, "the first keeps the tolerance of 5%")
	require.Less(t, passes*budget, 4*processes, "the work is in proportion to the processes")
}

func TestAStoredJobCanAlwaysBeCancelled(t *testing.T) {
	t.Parallel()
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	stored := newStore(c)
	mustApply(t, c, "pool {name: default, quantum: 1M}")
	mustApply(t, c, "submit j[1-300] class=normal processes=100000 memory=1M cpu=0.001")
	_, changes := c.Commit()
	stored.save(c.Now(), changes)

	c = stored.restore(c.Now())
	c.SetBudget(5000)
	mustApply(t, c, "machine n[1-100] memory=1T cpu=1000")
	snapshot, _ := c.Commit()
	held := 0
	for j := range snapshot.Jobs(0) {
		held += j.Count()
	}
	require.Less(t, held, 5000)
	mustApply(t, c, "cancel j[1-300]")
	snapshot, _ = c.Commit()
	require.Empty(t, slices.Collect(snapshot.Jobs(0)))
}

func TestOthersAreServedWhileManyDependantsAreTold(t *testing.T) {
	t.Parallel()
	const dependants, budget = 5000, 4000
	for _, restart := range []bool{false, true} {
		c := nodepool.New(must(config.Resolve(config.Default())), epoch)
		stored := newStore(c)
		turn := func() (*nodepool.Cluster, int) {
			c.SetBudget(budget)
			c.Pass()
			snapshot, changes := c.Commit()
			stored.save(c.Now(), changes)
			return snapshot, len(changes.Jobs)
		}
		mustApply(t, c, "machine n1 memory=8G cpu=8")
		mustApply(t, c, "submit first + next[1-%d] after=first memory=64G", dependants)
		for turn(); !c.AtRest(); {
			turn()
		}
		mustApply(t, c, "release first")
		mustApply(t, c, "submit other user=bob")
		snapshot, _ := turn()
		require.Equal(t, nodepool.Running, snapshot.Job(dependants+2).State)
		require.NotNil(t, snapshot.Job(dependants+1).Conditions, "the last has yet to be told")

		if restart {
			c = stored.restore(c.Now())
		}
		for !c.AtRest() {
			var changed int
			snapshot, changed = turn()
			require.Less(t, changed, dependants/4)
		}
		require.NoError(t, snapshot.Check())
		for j := range snapshot.Jobs(0) {
			require.Nil(t, j.Conditions, j.Name)
		}
	}
}

func TestARetryThatEndsWhileItTakesOverDependantsFailsThemAll(t *testing.T) {
	t.Parallel()
	const dependants = 2000
	c, finished := nodepool.New(must(config.Resolve(config.Default())), epoch), archive{}
	for _, line := range []string{"machine n1 memory=8G cpu=8", fmt.Sprintf("submit first + next[1-%d] after=first", dependants), "cancel first", "retry first again", "cancel again"} {
		if line == "retry first again" {
			c.SetBudget(100)
		}
		require.NoError(t, finished.apply(c, line))
		_, changes := c.Commit()
		finished.keep(changes)
	}
	require.False(t, c.AtRest())
	c.SetBudget(0)
	c.Pass()
	for j := range c.Jobs(0) {
		require.Equal(t, nodepool.DependencyFailed, c.Reason(j).Code, j.Name)
	}
}

func TestANewConfigurationReachesWaitingJobsInSlices(t *testing.T) {
	t.Parallel()
	const jobs = 1000
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	mustApply(t, c, "machine n[1-10] memory=3G cpu=8")
	mustApply(t, c, "pool {name: default, quantum: 2G}")
	for i := range jobs {
		mustApply(t, c, "submit j%d user=u%d memory=3G", i, i)
	}
	snapshot, _ := c.Commit()
	require.Equal(t, nodepool.NoHostLargeEnough, snapshot.Reason(snapshot.Job(jobs)).Code)

	c.SetBudget(100)
	mustApply(t, c, "pool {name: default, quantum: 1G}")
	snapshot, _ = c.Commit()
	require.Zero(t, snapshot.Job(1).Count(), "nobody is served before all are in line")
	require.Equal(t, nodepool.BeingScheduled, snapshot.Reason(snapshot.Job(jobs)).Code, "its old reason is no longer true")

	mustApply(t, c, "pool {name: default, quantum: 512M}")
	snapshot, _ = c.Commit()
	require.Equal(t, 1, snapshot.Job(1).Count(), "a further change does not put serving off again")

	for !c.AtRest() {
		c.Pass()
		snapshot, _ = c.Commit()
	}
	require.NoError(t, snapshot.Check())
	require.Equal(t, nodepool.HostsBusy, snapshot.Reason(snapshot.Job(jobs)).Code)
}
