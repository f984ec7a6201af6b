package nodepool_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// rack adds machines of 8GiB, whose label rack is the first letter of their names.
func (s *site) rack(names ...string) {
	for _, name := range names {
		s.do(func(c *nodepool.Cluster) error {
			return c.PutMachines([]nodepool.MachineSpec{{Name: name, Resources: s.amounts("memory: 8GiB, cpu: 8"), Labels: map[string]string{"rack": name[:1]}}})
		})
	}
}

func (s *site) machinesOf(id nodepool.JobID) string {
	return strings.Join(slices.Sorted(slices.Values(prose.Each(s.now.Job(id).List(), func(p *nodepool.Process) string { return p.Machine }))), " ")
}

const wholeMachine = "memory: 8GiB"

func TestATogetherJobAndItsDriverTakeARackThatHoldsThemAll(t *testing.T) {
	s := siteWith(t, "")
	s.rack("a1", "b1", "a2", "b2", "b3")
	s.add("memory: 64GiB, cpu: 8", "unlabelled")
	id := s.submit(nodepool.Shape{Processes: 2, Together: "rack", Driver: new(nodepool.Driver)}, wholeMachine)
	require.Equal(t, "b1 b2 b3", s.machinesOf(id))
}

func TestTogetherSaysWhyNoRackWillDo(t *testing.T) {
	s := siteWith(t, "")
	s.rack("a1", "a2", "b1", "b2", "b3")

	c := s.copy()
	e := c.why(c.submit(nodepool.Shape{Together: "row"}, ""), nodepool.NoMatchingHost)
	require.Equal(t, "no hosts in class fixed have the label row, by which the job is to be kept together", e.Deferral.Message)
	reads(t, e.Funnel.Stages, "[{together 5 without the label row}]")
	offers(t, e, "now: Do not keep the processes within one row.")

	c = s.copy()
	e = c.why(c.submit(nodepool.Shape{Processes: 4, Together: "rack"}, wholeMachine), nodepool.PoolTooSmall)
	require.Contains(t, e.Deferral.Message, "the largest, rack=b, could hold only 3 even when empty")
	offers(t, e, "now: Ask for 3 processes instead of 4.", "now: Do not keep the processes within one rack.")
	require.Contains(t, remedyTexts(e), "now: Add 1 machine with 8GiB memory and 1 cpu to nodepool all and rack=b")

	s.submit(nodepool.Shape{User: "bob", Machines: []string{"a1"}}, "")
	blocker := s.submit(nodepool.Shape{User: "bob", Machines: []string{"b1"}}, "")
	e = s.why(s.submit(nodepool.Shape{Processes: 3, Together: "rack"}, wholeMachine), nodepool.HostsBusy)
	require.Contains(t, e.Deferral.Message, "within one rack")
	require.True(t, e.Fragmented)
	require.Contains(t, e.Details, "The processes must share one rack. The most room is in rack=b, for 2 of the 3.")
	require.Len(t, e.Blockers, 1)
	require.EqualValues(t, blocker, e.Blockers[0].Job)
}

func TestAFairShareJobStartsWhereItCanGrowMostAndStaysThere(t *testing.T) {
	s := siteWith(t, "", fairClass)
	s.rack("a1", "b1", "b2", "c1")
	id := s.submit(nodepool.Shape{Class: "fair", Processes: 4, Together: "rack"}, wholeMachine)
	require.Equal(t, "b1 b2", s.machinesOf(id))
	require.Contains(t, s.why(id, nodepool.AtMaximum).Deferral.Message, "its hosts with rack=b could hold")
	s.rack("b3")
	require.Equal(t, "b1 b2 b3", s.machinesOf(id))
}

func TestTogetherPreemptsInTheRackWithFewestVictims(t *testing.T) {
	s := siteWith(t, "", fairClass)
	s.rack("a1", "a2", "b1", "b2", "c1")
	s.submit(nodepool.Shape{Class: "fair", User: "bob", Processes: 3, Machines: []string{"a1", "a2", "b1"}}, wholeMachine)
	id := s.submit(nodepool.Shape{Processes: 2, Together: "rack"}, wholeMachine)
	require.Equal(t, "b1 b2", s.machinesOf(id))
	require.Len(t, s.why(id, nodepool.AwaitingPreemption).Victims, 1)
}

func TestTogetherHoldsTheRackThatIsFreeSoonest(t *testing.T) {
	s := siteWith(t, "hold_after: 0s")
	s.rack("a1", "a2", "b1", "b2")
	for machine, limit := range map[string]time.Duration{"a1": time.Hour, "a2": 9 * time.Hour, "b1": 2 * time.Hour, "b2": 3 * time.Hour} {
		s.submit(nodepool.Shape{Machines: []string{machine}, TimeLimit: quantity.Duration(limit)}, wholeMachine)
	}
	id := s.submit(nodepool.Shape{Processes: 2, Together: "rack"}, wholeMachine)
	require.Equal(t, []string{"b1", "b2"}, s.now.HoldOf(id).Machines)
	s.wait(3 * time.Hour)
	require.Equal(t, "b1 b2", s.machinesOf(id))
}
