package nodepool_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// siteWith has one pool, the class fixed with some more keys, and any further lines.
func siteWith(t *testing.T, fixedKeys string, more ...string) *site {
	t.Parallel()
	return newSite(t, "nodepools: [{name: all}]\nclasses:\n- {name: fixed, policy: FIXED_SHARE, nodepool: all, default: true, "+fixedKeys+"}\n"+strings.Join(more, "\n"))
}

const fairClass = "- {name: fair, policy: FAIR_SHARE, nodepool: all}"

func (s *site) amounts(text string) quantity.List {
	var stated struct {
		Resources quantity.List `json:"resources"`
	}
	if err := config.Unmarshal([]byte("resources: {"+text+"}"), &stated); err != nil {
		s.t.Fatal(err)
	}
	return stated.Resources
}

// add adds machines that are alike, each with port 8080, one volume and an agent.
func (s *site) add(resources string, names ...string) {
	for _, name := range names {
		s.do(func(c *nodepool.Cluster) error {
			return c.PutMachines([]nodepool.MachineSpec{{
				Name: name, Resources: s.amounts(resources), Agent: &nodepool.Agent{},
				Ports: []nodepool.PortRange{{First: 8080, Last: 8081}}, Volumes: []nodepool.Volume{{Name: "ssd", Size: 1 << 40}},
			}})
		})
	}
}

func (s *site) submit(shape nodepool.Shape, resources string) (id nodepool.JobID) {
	s.t.Helper()
	if shape.Resources = s.amounts(resources); shape.User == "" {
		shape.User = "ann"
	}
	s.do(func(c *nodepool.Cluster) error {
		ids, err := c.Submit([]nodepool.Request{{Shape: &shape}})
		if err == nil {
			id = ids[0]
		}
		return err
	})
	return id
}

// why explains a job that waits with a code, and checks its remedies.
func (s *site) why(id nodepool.JobID, code nodepool.Code) *nodepool.Explanation {
	s.t.Helper()
	e := s.explain(id)
	if e.Deferral == nil || e.Deferral.Code != code {
		s.t.Fatalf("job %d waits as %+v, want %s", id, e.Deferral, code)
	}
	for _, remedy := range e.Remedies {
		s.checkRemedy(s.now.Job(id), remedy)
	}
	return e
}

// reads compares a value as %v prints it.
func reads(t *testing.T, value any, want string) {
	t.Helper()
	if got := fmt.Sprint(value); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func remedyTexts(e *nodepool.Explanation) string {
	var lines []string
	for _, r := range e.Remedies {
		lines = append(lines, map[bool]string{true: "now: ", false: "later: "}[r.StartsNow]+r.Text)
	}
	return strings.Join(lines, "\n")
}

func offers(t *testing.T, e *nodepool.Explanation, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !slices.Contains(strings.Split(remedyTexts(e), "\n"), line) {
			t.Errorf("no %q among\n%s", line, remedyTexts(e))
		}
	}
}

func blockerIDs(e *nodepool.Explanation) (ids []int64) {
	for _, b := range e.Blockers {
		ids = append(ids, b.Job)
	}
	return ids
}

func lasting(d time.Duration) nodepool.Shape { return nodepool.Shape{TimeLimit: quantity.Duration(d)} }

func TestExplainsFragmentedCPU(t *testing.T) {
	s := siteWith(t, "")
	s.add("memory: 8GiB, cpu: 2", "a", "b", "c", "d")
	for range 4 {
		s.submit(nodepool.Shape{User: "bob"}, "cpu: 1.5")
	}
	e := s.why(s.submit(nodepool.Shape{}, "cpu: 1"), nodepool.HostsBusy)
	reads(t, e.Fragmented, "true")
	reads(t, e.Nearest[0], "{a 0.5 cpu}")
	reads(t, e.Funnel, "{4 [{free_cpu 4 too little free cpu}] 0}")
	reads(t, e.Details, "[Enough is free in total (28GiB memory, 2 cpu), but it is split over 4 machines, with room for 0 of the 1 process needed.]")
	reads(t, blockerIDs(e), "[1]")
	offers(t, e, "now: Ask for 0.5 cpu instead of 1.")
}

func TestNamesNoBlockerWhoseEndingWouldChangeNothing(t *testing.T) {
	s := siteWith(t, "hold_after: 1s", fairClass, "user_limit: {gpu: 2}")
	s.add("memory: 8GiB, cpu: 4, gpu: 4", "a")
	s.submit(nodepool.Shape{}, "cpu: 1, gpu: 1")
	s.submit(nodepool.Shape{}, "cpu: 1, gpu: 2")
	s.wait(2 * time.Second)
	s.submit(nodepool.Shape{User: "bob", Class: "fair", Processes: 3}, "cpu: 1")

	e := s.why(s.submit(nodepool.Shape{}, "cpu: 1, gpu: 1"), nodepool.HostsBusy)
	reads(t, []any{e.Also[0].Code, e.Blockers}, "[held_for_job []]")
	e = s.why(s.submit(nodepool.Shape{User: "cho", Paused: nodepool.PausedByOwner}, "cpu: 4"), nodepool.JobPaused)
	reads(t, []any{e.Blockers, e.Ahead}, "[[] 0]")
	e = s.why(s.submit(nodepool.Shape{User: "cho"}, "cpu: 4"), nodepool.HostsBusy)
	reads(t, blockerIDs(e), "[1]")
}

func TestExplainsWhoHasThePortOrVolume(t *testing.T) {
	s := siteWith(t, "")
	s.add("memory: 64GiB, cpu: 16", "a")
	s.submit(nodepool.Shape{User: "bob", Ports: []int{8080}}, "")
	s.submit(nodepool.Shape{User: "cho", Volumes: []quantity.Size{1 << 30}}, "")

	e := s.why(s.submit(nodepool.Shape{Ports: []int{8080}}, ""), nodepool.HostsBusy)
	reads(t, e.Details, "[Job 1 (bob) has port 8080 on a.]")
	reads(t, []any{e.Fragmented, blockerIDs(e)}, "[false [1]]")
	offers(t, e, "now: Take any free port instead of port 8080.")

	e = s.why(s.submit(nodepool.Shape{Volumes: []quantity.Size{1 << 30}}, ""), nodepool.HostsBusy)
	reads(t, []any{e.Contested, blockerIDs(e)}, "[[{a 0 ssd 2 cho}] [2]]")
}

func TestNamesTheCapThatAFreeVolumeIsTooLargeFor(t *testing.T) {
	s := siteWith(t, "user_limit: {disk: 100GiB}")
	s.add("memory: 64GiB, cpu: 16", "large")
	s.do(func(c *nodepool.Cluster) error {
		return c.PutMachines([]nodepool.MachineSpec{{Name: "small", Resources: s.amounts("memory: 64GiB, cpu: 16"), Volumes: []nodepool.Volume{{Name: "ssd", Size: 50 << 30}}}})
	})
	s.submit(nodepool.Shape{User: "bob", Volumes: []quantity.Size{1 << 30}}, "")

	e := s.why(s.submit(nodepool.Shape{Volumes: []quantity.Size{1 << 30}}, ""), nodepool.HostsBusy)
	reads(t, []any{e.Funnel.Fit, e.Volumes}, "[1 [1GiB]]")
	reads(t, e.Details, "[Job 1 (bob) has the 50GiB volume ssd on small. large has room, but whole machines and volumes are charged at their full size. "+
		"In class fixed, user ann's limit is 100GiB disk, with 0B in use, and this job needs 1TiB there.]")
}

func TestExplainsAnAllotmentAndFullMachinesTogether(t *testing.T) {
	s := siteWith(t, "", "allotment: 40GiB")
	s.add("memory: 60GiB, cpu: 16", "a")
	s.submit(nodepool.Shape{}, "memory: 30GiB")
	s.submit(nodepool.Shape{User: "bob"}, "memory: 30GiB")
	e := s.why(s.submit(nodepool.Shape{}, "memory: 20GiB"), nodepool.AllotmentReached)
	reads(t, []any{len(e.Also), e.Also[0].Code}, "[1 hosts_busy]")
	reads(t, e.Caps, "[{allotment ann memory 40GiB 30GiB 20GiB [{1 ann 30GiB}]}]")
	reads(t, remedyTexts(e), "now: Release ann's running job 1.\nlater: Raise user ann's allotment from 40GiB to 50GiB. The job then waits for room.")
}

func TestRaisesACapPastTheJobsAhead(t *testing.T) {
	s := siteWith(t, "limit: {memory: 50GiB}")
	s.add("memory: 600GiB, cpu: 16", "a")
	for range 3 {
		s.submit(nodepool.Shape{}, "memory: 20GiB")
	}
	e := s.why(s.submit(nodepool.Shape{}, "memory: 20GiB"), nodepool.LimitReached)
	reads(t, e.Ahead, "1")
	// Releasing one job would only start the job that is ahead.
	reads(t, remedyTexts(e), "now: Ask for 10GiB memory instead of 20GiB.\nnow: Raise class fixed's limit on memory from 50GiB to 80GiB.")
}

func TestExplainsAPlannedDrain(t *testing.T) {
	const day = 24 * time.Hour
	s := siteWith(t, "")
	s.add("memory: 64GiB, cpu: 16", "a")
	start := s.now.Now()
	s.do(func(c *nodepool.Cluster) error {
		return c.Drain("a", nodepool.Drain{Reason: "firmware", At: start.Add(quantity.Duration(6 * day)), Until: start.Add(quantity.Duration(7 * day))})
	})
	id := s.submit(lasting(10*day), "")
	e := s.why(id, nodepool.MaintenanceAhead)
	reads(t, e.Maintenance.LongestTimeLimit, "6d")
	reads(t, e.Estimate.StartBy, "2030-01-08 00:00:00 +0000 UTC")
	offers(t, e, "now: Set a time limit of 5d23h50m, so that the job ends before the drain.", "now: Call off the planned drain of a.")

	s.wait(5 * time.Minute) // time to read it
	s.checkRemedy(s.now.Job(id), e.Remedies[0])
}

func TestExplainsTheDriverShare(t *testing.T) {
	t.Parallel()
	s := newSite(t, "nodepools: [{name: all, quantum: 512MiB}]\nclasses: [{name: fair, policy: FAIR_SHARE, nodepool: all, limit: {memory: 6GiB}}]")
	s.add("memory: 64GiB, cpu: 16", "a")
	driven := func(memory string) nodepool.Shape {
		return nodepool.Shape{Class: "fair", Driver: &nodepool.Driver{Resources: s.amounts("memory: " + memory)}}
	}
	s.submit(driven("1536MiB"), "")
	e := s.why(s.submit(driven("2048MiB"), ""), nodepool.DriverShareReached)
	reads(t, e.Caps, "[{driver_share fair memory 3GiB 1536MiB 2GiB [{1 ann 1536MiB}]}]")
	offers(t, e, "now: Ask for 1536MiB memory for the driver instead of 2GiB.", "now: Raise class fair's max_driver_share from 0.5 to 0.59.")
}

func TestExplainsHeadroom(t *testing.T) {
	s := siteWith(t, "", "- {name: kept, extends: fixed, guarantee: {memory: 40GiB}, users: [bob]}")
	s.add("memory: 100GiB, cpu: 16", "a")
	s.submit(nodepool.Shape{User: "cho"}, "memory: 60GiB")
	e := s.why(s.submit(nodepool.Shape{}, "memory: 10GiB"), nodepool.GuaranteeHeadroom)
	reads(t, []any{e.Caps, blockerIDs(e)}, "[[{guarantee_headroom kept memory 40GiB 40GiB 10GiB []}] [1]]")
	reads(t, remedyTexts(e), "now: Lower class kept's guarantee of memory from 40GiB to 30GiB.")
}

func TestExplainsAHold(t *testing.T) {
	s := siteWith(t, "hold_after: 5m")
	s.add("memory: 8GiB, cpu: 8", "a")
	s.submit(lasting(time.Hour), "cpu: 4")
	large := s.submit(lasting(time.Hour), "cpu: 8")
	s.wait(10 * time.Minute)
	reads(t, s.why(large, nodepool.HostsBusy).Estimate.Promise, "true")

	e := s.why(s.submit(lasting(2*time.Hour), "cpu: 1"), nodepool.HeldForJob)
	reads(t, []any{e.Hold.Job, e.Hold.StartBy, e.Ahead}, "[2 2030-01-01 01:00:00 +0000 UTC 1]")
	reads(t, []any{e.Estimate.StartBy, e.Estimate.Promise}, "[2030-01-01 02:00:00 +0000 UTC false]")
	offers(t, e, "now: Set a time limit of 44m, so that the job ends before what is held is needed.")
}

func TestExplainsFairShareAndPreemption(t *testing.T) {
	s := siteWith(t, "", fairClass)
	s.add("memory: 60GiB, cpu: 60", "a")
	s.submit(nodepool.Shape{Class: "fair", Processes: 2, User: "bob"}, "memory: 15GiB")
	e := s.why(s.submit(nodepool.Shape{Class: "fair", Processes: 4}, "memory: 15GiB"), nodepool.FairShareReached)
	reads(t, e.Details[1], "Within it, user ann holds 30GiB memory, 0.2 cpu, and is due 30GiB memory, 0.2 cpu.")
	reads(t, e.Details[2], "Fair share preempts only a holder who would keep as much as this job's would get, and 5% more than this job's has now, "+
		"both overall and in the resources at stake. Free room goes to whoever is furthest behind.")

	e = s.why(s.submit(nodepool.Shape{User: "cho"}, "memory: 15GiB"), nodepool.AwaitingPreemption)
	reads(t, []any{len(e.Victims), e.Estimate.StartBy, len(e.Remedies)}, "[1 2030-01-01 00:00:30 +0000 UTC 0]")
}

func TestSaysWhyAStartCannotBeEstimated(t *testing.T) {
	s := siteWith(t, "")
	s.add("memory: 8GiB, cpu: 8", "a")
	s.submit(lasting(time.Hour), "cpu: 8")
	endless := s.submit(nodepool.Shape{}, "cpu: 8")
	reads(t, s.why(endless, nodepool.HostsBusy).Estimate.StartBy, "2030-01-01 01:00:00 +0000 UTC")
	reads(t, s.why(s.submit(nodepool.Shape{}, "cpu: 7"), nodepool.HostsBusy).Estimate, "{<nil> work that is in its way, or ahead of it in line, has no time limit false <nil>}")
}

func TestJoinsFixesThatNeedEachOther(t *testing.T) {
	s := siteWith(t, "paused: true")
	s.add("memory: 64GiB, cpu: 16", "a")
	e := s.why(s.submit(nodepool.Shape{}, "memory: 96GiB"), nodepool.NoHostLargeEnough)
	reads(t, []any{e.Also[0].Code, e.Nearest, e.Blockers}, "[class_paused [{a 32GiB memory}] []]")
	offers(t, e, "now: Ask for 64GiB memory instead of 96GiB, and unpause class fixed.")
}

func TestOffersToDoWithoutAResourceOnlyIfNoneCanBeHad(t *testing.T) {
	s := siteWith(t, "")
	s.add("memory: 64GiB, cpu: 16, gpu: 1", "a")
	s.submit(nodepool.Shape{User: "bob"}, "gpu: 1")
	if texts := remedyTexts(s.why(s.submit(nodepool.Shape{}, "gpu: 1"), nodepool.HostsBusy)); strings.Contains(texts, "0 gpu") {
		t.Errorf("a job that waits for a GPU is offered\n%s", texts)
	}
	offers(t, s.why(s.submit(nodepool.Shape{}, "licence: 1"), nodepool.NoHostLargeEnough), "now: Ask for 0 licence instead of 1.")
}

func TestShrinksSeveralResourcesWhenNoOneIsEnough(t *testing.T) {
	s := siteWith(t, "")
	s.add("memory: 64GiB, cpu: 16", "a")
	offers(t, s.why(s.submit(nodepool.Shape{}, "memory: 96GiB, cpu: 32"), nodepool.NoHostLargeEnough),
		"now: Ask for 64GiB memory instead of 96GiB and 16 cpu instead of 32.")
}

func TestDoesNotShrinkARequestAfterAddingAMachineForIt(t *testing.T) {
	s := siteWith(t, "limit: {memory: 80GiB}")
	s.add("memory: 64GiB, cpu: 16", "a")
	e := s.why(s.submit(nodepool.Shape{}, "memory: 96GiB"), nodepool.NoHostLargeEnough)
	if texts := remedyTexts(e); !strings.Contains(texts, "Add 1 machine") || strings.Contains(texts, "and ask for") {
		t.Errorf("the remedies are\n%s", texts)
	}
}
