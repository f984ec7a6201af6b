package nodepool_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// site is a cluster that is driven as the server drives it, with a commit after each command.
type site struct {
	t       testing.TB
	working *nodepool.Cluster
	now     *nodepool.Cluster
}

func parsed(t testing.TB, document string) *config.Resolved {
	t.Helper()
	cfg, err := config.Parse([]byte(document))
	if err != nil {
		t.Fatal(err, "\n", document)
	}
	return cfg
}

func newSite(t testing.TB, document string) *site {
	s := &site{t: t, working: nodepool.New(parsed(t, document), nodepool.TimeOf(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))}
	s.now, _ = s.working.Commit()
	return s
}

func (s *site) copy() *site { return &site{s.t, s.now.Fork(), s.now} }

func (s *site) try(command func(*nodepool.Cluster) error) error {
	err := command(s.working)
	s.working.Pass()
	s.now, _ = s.working.Commit()
	return err
}

func (s *site) do(command func(*nodepool.Cluster) error) {
	s.t.Helper()
	if err := s.try(command); err != nil {
		s.t.Fatal(err)
	}
}

// wait lets time pass. Commands that were told to stop go when their grace ends.
func (s *site) wait(d time.Duration) {
	s.do(func(c *nodepool.Cluster) error {
		c.Advance(c.Now().Add(quantity.Duration(d)))
		for job := range s.now.Jobs(0) {
			for _, p := range job.List() {
				if job.Exec != nil && p.Phase == nodepool.Stopping && p.StopBy <= c.Now() {
					c.Exited(job.ID, p.Serial, nodepool.Exit{Code: 143})
				}
			}
		}
		return nil
	})
}

func factsOf(c *nodepool.Cluster) nodepool.Facts {
	var survey nodepool.Survey
	return nodepool.Facts{Standing: func(class, user string) *report.Standing {
		survey.Update(c)
		return survey.Standing(class, user)
	}}
}

func (s *site) explain(id nodepool.JobID) *nodepool.Explanation {
	return s.now.Explain(s.now.Job(id), factsOf(s.now))
}

// checkRemedy carries a remedy out on a copy, and holds it to its outcome and its actor.
func (s *site) checkRemedy(job *nodepool.Job, remedy nodepool.Remedy) {
	s.t.Helper()
	after := s.copy()
	for _, id := range slices.Concat(remedy.Release, remedy.Cancel) {
		if user := s.now.Job(id).User; user != job.User {
			s.t.Fatalf("%q ends a job of %s for %s", remedy.Text, user, job.User)
		}
	}
	after.do(func(c *nodepool.Cluster) error {
		_, err := c.Apply(&remedy.Steps, cmp.Or(c.Job(job.ID), new(nodepool.Job)).ID, "")
		return err
	})
	byAdmin := after.now.Config() != s.now.Config() || !slices.EqualFunc(slices.Collect(s.now.Machines("")), slices.Collect(after.now.Machines("")),
		func(a, b nodepool.MachineView) bool { return a.Machine == b.Machine })

	deferral := after.now.Deferral(after.now.Job(job.ID))
	if remedy.StartsNow != gotMore(after.now, job) || !remedy.StartsNow && deferral.ActionBy != nodepool.Nobody {
		s.t.Fatalf("job %d, after %q (starts now: %v): %+v", job.ID, remedy.Text, remedy.StartsNow, deferral)
	}
	if byAdmin != (remedy.ActionBy == nodepool.Admin) {
		s.t.Fatalf("%q is marked for %s", remedy.Text, remedy.ActionBy)
	}
}

// randomSite makes small, crowded clusters in which every code occurs.
type randomSite struct {
	*site
	*rand.Rand
}

func oneOf[T any](r *randomSite, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r *randomSite) oneIn(n int) bool { return r.IntN(n) == 0 }

func (r *randomSite) document() string {
	var text strings.Builder
	maybe := func(n int, format string, args ...any) {
		if r.oneIn(n) {
			fmt.Fprintf(&text, format, args...)
		}
	}
	maybe(3, "allotment: %dGiB\n", 8+r.IntN(40))
	fmt.Fprintf(&text, "nodepools: [{name: top, quantum: %dGiB}, {name: sub, parent: top, hosts: [m2, m4]}]\nclasses:\n", oneOf(r, 1, 1, 3))
	for _, class := range []string{
		"reserve, policy: RESERVE, nodepool: top", "fixed, policy: FIXED_SHARE, nodepool: top", "inner, policy: FIXED_SHARE, nodepool: sub",
		"fair, policy: FAIR_SHARE, nodepool: top", "rival, policy: FAIR_SHARE, weight: 200, nodepool: " + oneOf(r, "top", "sub"),
	} {
		text.WriteString("- {name: " + class)
		maybe(4, ", limit: {%s}", oneOf(r, "memory: 20GiB", "cpu: 4", "gpu: 1, memory: 40GiB", "disk: 150GiB"))
		maybe(7, ", guarantee: {%s}", oneOf(r, "memory: 12GiB", "cpu: 3"))
		maybe(14, ", paused: true")
		maybe(10, ", users: [ann, bob]")
		if strings.Contains(class, "FAIR") {
			maybe(6, ", initialization_cap: 1")
			maybe(2, ", max_driver_share: %v", oneOf(r, 0.05, 0.1))
		}
		text.WriteString("}\n")
	}
	return text.String()
}

func gib(n int) int64 { return int64(n) << 30 }

func (r *randomSite) machine(i int) nodepool.MachineSpec {
	spec := nodepool.MachineSpec{
		Name:      fmt.Sprint("m", i),
		Resources: quantity.List{{Name: "memory", Value: gib(oneOf(r, 8, 16, 16, 32))}, {Name: "cpu", Value: oneOf[int64](r, 4000, 8000)}},
		Labels:    map[string]string{"zone": oneOf(r, "a", "b")},
	}
	if r.oneIn(2) {
		spec.Resources = spec.Resources.With("gpu", 2000)
	}
	if !r.oneIn(4) {
		spec.Ports, spec.Agent = []nodepool.PortRange{{First: 80, Last: 82}}, &nodepool.Agent{}
	}
	if r.oneIn(2) {
		spec.Volumes = []nodepool.Volume{{Name: "small", Size: 100 << 30}, {Name: "large", Size: 200 << 30}}
	}
	return spec
}

func (r *randomSite) request() nodepool.Request {
	s := &nodepool.Shape{
		User: oneOf(r, "ann", "bob", "cho"), Class: oneOf(r, "reserve", "fixed", "fixed", "fixed", "inner", "fair", "fair", "rival"),
		Processes: oneOf(r, 1, 1, 1, 2, 3, 6), DistinctHosts: r.oneIn(8), TimeLimit: quantity.Duration(oneOf(r, 0, 10*time.Minute, time.Hour)),
		Resources: quantity.List{{Name: "memory", Value: gib(oneOf(r, 2, 4, 4, 8, 8, 16, 16, 32, 40))}, {Name: "cpu", Value: oneOf[int64](r, 500, 1000, 3000)}},
	}
	request := nodepool.Request{Shape: s}
	for _, feature := range []func(){
		func() { s.Resources = s.Resources.With("gpu", oneOf[int64](r, 300, 600, 1000, 2000)) },
		func() {
			s.Constraints = []nodepool.Constraint{{Label: "zone", Op: oneOf(r, nodepool.In, nodepool.NotIn), Values: []string{oneOf(r, "a", "b", "c")}}}
		},
		func() { s.Together = oneOf(r, "zone", "zone", "zone", "row") },
		func() { s.Machines = []string{oneOf(r, "m0", "m1", "m11")} },
		func() { s.Ports = oneOf(r, []int{80}, []int{0, 0}, []int{80, 0}, []int{99}) },
		func() { s.Volumes = []quantity.Size{oneOf[quantity.Size](r, 50<<30, 150<<30)} },
		func() {
			s.Driver = &nodepool.Driver{Resources: quantity.List{{Name: "memory", Value: gib(oneOf(r, 1, 3))}}}
		},
		func() { request.Exec = &nodepool.Exec{Command: []string{"work"}} },
		func() {
			request.Batch, s.MaxRunning = &nodepool.Batch{Array: model.Numbered(oneOf(r, 2, 5))}, oneOf(r, 0, 0, 1)
		},
		func() {
			if r.oneIn(2) {
				s.NotBefore = r.now.Now().Add(quantity.Duration(20 * time.Minute))
			}
		},
	} {
		if r.oneIn(7) {
			feature()
		}
	}
	return request
}

// act does one random thing. Refusals are part of the history.
func (r *randomSite) act() {
	jobs, name := slices.Collect(r.now.Jobs(0)), fmt.Sprint("m", r.IntN(6))
	in := func(minutes int) nodepool.Time {
		return r.now.Now().Add(quantity.Duration(time.Duration(minutes) * time.Minute))
	}
	roll := r.IntN(40)
	if roll < 4 {
		r.wait(oneOf(r, 30*time.Second, 6*time.Minute))
		return
	}
	_ = r.try(func(c *nodepool.Cluster) error {
		switch {
		case roll < 7 && len(jobs) > 0:
			c.End(oneOf(r, jobs...).ID, nodepool.EndCancelled, "")
			return nil
		case roll == 7:
			return c.Drain(name, nodepool.Drain{At: in(oneOf(r, 0, 30, 30)), Until: oneOf(r, 0, in(90))})
		case roll == 8 && r.oneIn(2):
			return c.SetDown(name, true)
		case roll == 9 && r.oneIn(2):
			return c.SetConfig(parsed(r.t, r.document()))
		}
		_, err := c.Submit(slices.Repeat([]nodepool.Request{r.request()}, oneOf(r, 1, 1, 1, 3)))
		return err
	})
}
