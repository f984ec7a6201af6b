package reference

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
)

// stepsOfLastPass runs a script, in which a line with %d stands for so many, and returns the work of its last pass.
func stepsOfLastPass(t *testing.T, many int, script string) (steps int) {
	t.Helper()
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	c.StopWhen(func(spent int) bool { steps = spent; return false })
	const last = "\nsubmit vast user=zed memory=9T\npass" // it is judged last, so the pass then tells of all its steps
	for line := range strings.SplitSeq(script+last, "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "pass":
			steps = 0
			snapshot, _ := c.Commit()
			require.NoError(t, snapshot.Check())
		case strings.Contains(line, "%d"):
			for i := range many {
				mustApply(t, c, "%s", strings.ReplaceAll(line, "%d", fmt.Sprint(i)))
			}
		default:
			mustApply(t, c, "%s", line)
		}
	}
	return steps
}

func TestJobsThatAChangeCannotHelpAreLeftAsleep(t *testing.T) {
	t.Parallel()
	const waiting = 200
	for name, backlog := range map[string]string{
		"with drivers":                    "submit j%d user=u%d memory=32G driver=8G",
		"reservations under an allotment": "allotment 1T\n submit j%d user=u%d class=reserve memory=64G",
		"whose drivers have no room":      "submit j%d user=u%d driver=8G class=normal",
		"whose volumes are all in use":    "submit scratch volumes=1G\n pass\n submit j%d user=u%d class=normal volumes=1G",
	} {
		steps := stepsOfLastPass(t, waiting, `machine n memory=64G cpu=64 volumes=1G
			submit filler user=bob memory=60G
			submit small user=cy
			pass
			`+backlog+`
			pass
			release small`)
		assert.Less(t, steps, waiting/10, name)
	}
}

func TestJobsAtALimitOnJobsAreNotTriedWhenRoomComesFree(t *testing.T) {
	t.Parallel()
	const waiting = 200
	steps := stepsOfLastPass(t, waiting, `set {user_limit: {jobs: 1}}
		machine n memory=64G cpu=64
		submit first class=normal
		submit small user=cy
		pass
		submit j%d class=normal time_limit=1%dm
		pass
		release small`)
	assert.Less(t, steps, waiting/10)
}

func TestJobsAtTheirClassLimitAreNotTriedAgainstWhatCannotBeSpared(t *testing.T) {
	t.Parallel()
	const waiting = 200
	steps := stepsOfLastPass(t, waiting, `class {name: normal, policy: FAIR_SHARE, default: true, limit: {memory: 2G}}
		machine n memory=64G cpu=64 licence=2
		submit licensed[1-2] class=normal licence=1
		submit small user=cy
		pass
		submit j%d class=normal time_limit=1%dm
		pass
		release small`)
	assert.Less(t, steps, waiting/10)
}

func TestAClaimThatFewMachinesSuitReadsFewProcesses(t *testing.T) {
	t.Parallel()
	const machines = 1000
	steps := stepsOfLastPass(t, machines, `machine rare memory=1G cpu=4 label.model=A
		submit first user=cy class=normal
		pass
		machine n%d memory=1G cpu=4
		submit j%d user=bob class=normal
		pass
		submit job in.model=A`)
	assert.Less(t, steps, machines/4)
}

func TestPreemptionUnderALimitOnUsersDoesNotGoBackOverTheLine(t *testing.T) {
	t.Parallel()
	const users, processes = 200, 800
	steps := stepsOfLastPass(t, users, `set {user_limit: {jobs: 9}}
		machine n%d memory=4G cpu=4
		submit hog user=hog class=normal processes=800
		pass
		submit stuck%d user=early%d class=normal memory=4G machines=n0 cpu=4 ports=80
		machine n0 memory=4G cpu=4 ports=80
		drain n0 in=1m
		submit j%d user=late%d class=normal`)
	assert.Less(t, steps, 5*users*processes, "each job that is stuck looks through the processes only a few times")
}

func TestAClaimWhoseDriverHasNoRoomTakesFewVictimsToFindOut(t *testing.T) {
	t.Parallel()
	const machines = 200
	steps := stepsOfLastPass(t, machines, `machine n%d memory=4G cpu=4
		machine large[1-2] memory=64G cpu=4
		submit fixed[1-2] user=cy memory=60G
		submit hog user=bob class=normal processes=808
		pass
		machine large3 memory=64G cpu=4
		submit little user=dee class=normal memory=64G
		pass
		submit job class=normal driver=8G`)
	assert.Less(t, steps, 50*machines)
}

func TestAWideGangTakesItsVictimsInPartsAndKeepsTheirRoom(t *testing.T) {
	t.Parallel()
	const machines, each, spared = 200, 32, 3
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	mustApply(t, c, "machine n[1-%d] memory=%dG cpu=64", machines, each)
	mustApply(t, c, "submit hog user=bob class=normal processes=%d", machines*each)
	c.Commit()
	mustApply(t, c, "submit gang class=fixed processes=%d", machines*each-spared)
	c.SetBudget(1)
	var snapshot *nodepool.Cluster
	for snapshot == nil || snapshot.Job(1).In(nodepool.Stopping).Len() == 0 {
		c.Pass()
		snapshot, _ = c.Commit()
		require.False(t, c.AtRest())
	}
	hog, gang := snapshot.Job(1), snapshot.Job(2)
	require.Less(t, hog.In(nodepool.Stopping).Len(), machines*each/2)
	require.Equal(t, nodepool.BeingScheduled, snapshot.Reason(gang).Code)

	mustApply(t, c, "submit late user=cy class=fixed nice=-1 processes=%d", spared+1) // it would leave the gang too little
	c.SetBudget(0)
	snapshot, _ = c.Commit()
	require.NoError(t, snapshot.Check())
	assert.Equal(t, machines*each-spared, snapshot.Job(2).In(nodepool.Promised).Len())
	assert.Equal(t, spared, snapshot.Job(1).In(nodepool.Active).Len())
	assert.Equal(t, nodepool.HostsBusy, snapshot.Reason(snapshot.Job(3)).Code)
}

func TestAWideGangSparesAVictimThatALaterPartMakesNeedless(t *testing.T) {
	t.Parallel()
	const machines = 2100
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	mustApply(t, c, "class {name: low, policy: FAIR_SHARE, priority: 50}")
	mustApply(t, c, "machine n[1-%d] memory=5G cpu=64", machines)
	mustApply(t, c, "submit large class=normal memory=3G processes=%d distinct_hosts", machines)
	c.Commit()
	mustApply(t, c, "submit small class=low memory=1G processes=%d distinct_hosts", machines)
	c.Commit()
	mustApply(t, c, "submit gang user=bob class=fixed memory=2G processes=%d", 2*machines)
	for c.SetBudget(1); !c.AtRest(); c.Commit() {
		c.Pass()
	}
	assert.Equal(t, 2*machines, c.Job(3).In(nodepool.Promised).Len())
	assert.Equal(t, machines, c.Job(1).In(nodepool.Stopping).Len())
	assert.Zero(t, c.Job(2).In(nodepool.Stopping).Len())
}

func TestAWalkOfNewJobsThatFailCanStop(t *testing.T) {
	t.Parallel()
	const waiting, budget = 200, 20
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	mustApply(t, c, "machine n[1-2] memory=64G cpu=64")
	c.Commit()
	mustApply(t, c, "submit first")
	for i := range waiting {
		mustApply(t, c, "submit j%d user=u%d processes=3 distinct_hosts", i, i)
	}
	mustApply(t, c, "submit last user=zed")
	most := 0
	c.StopWhen(func(spent int) bool { most = max(most, spent); return spent >= budget })
	for !c.AtRest() {
		c.Pass()
	}
	snapshot, _ := c.Commit()
	require.NoError(t, snapshot.Check())
	assert.Equal(t, nodepool.Running, snapshot.Job(waiting+2).State)
	assert.Less(t, most, 2*budget)
}

// pricedOut has just been given some jobs for which the only free volume is too large for their limit.
func pricedOut(t *testing.T, waiting int) *nodepool.Cluster {
	t.Helper()
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	mustApply(t, c, "class {name: fixed, policy: FIXED_SHARE, default: true, user_limit: {disk: 50G}}")
	mustApply(t, c, "machine cheap memory=64G cpu=64 volumes=20G")
	mustApply(t, c, "machine dear memory=64G cpu=64 volumes=200G")
	mustApply(t, c, "submit first volumes=10G")
	c.Commit()
	for i := range waiting {
		mustApply(t, c, "submit j%d user=u%d volumes=10G", i, i)
	}
	return c
}

func TestAWalkGetsPastJobsThatFailOnPriceWhileCommandsCome(t *testing.T) {
	t.Parallel()
	const waiting, budget = 40, 20
	c := pricedOut(t, waiting)
	c.Commit()
	mustApply(t, c, "submit last user=zed")
	c.SetBudget(budget)
	for range waiting {
		mustApply(t, c, "submit later user=bob not_before=1h")
		c.Commit()
	}
	assert.Equal(t, nodepool.Running, c.Job(waiting+2).State)
}

func TestAWalkOfNewJobsThatFailOnPriceCanStop(t *testing.T) {
	t.Parallel()
	const waiting, budget = 400, 20
	c := pricedOut(t, waiting)
	most := 0
	c.StopWhen(func(spent int) bool { most = max(most, spent); return spent >= budget })
	for !c.AtRest() {
		c.Pass()
	}
	assert.Less(t, most, 2*budget)
}

func TestGuaranteedClaimsThatLeaveNothingOverDoNotGoBackOverTheLine(t *testing.T) {
	t.Parallel()
	const claims = 200
	steps := stepsOfLastPass(t, claims, `set {queue_order: fifo}
		class {name: g, policy: FIXED_SHARE, guarantee: {memory: 4T}}
		machine n%d memory=4G cpu=4
		machine spare memory=8T cpu=4
		submit pin user=cy class=g memory=1G cpu=4 machines=spare
		submit hog%d user=hog class=normal memory=4G machines=n%d
		pass
		submit stuck%d user=early%d class=g memory=4G processes=2 machines=n%d,spare
		pass
		submit j%d user=late class=g memory=4G`)
	assert.Less(t, steps, claims*claims/4)
}
