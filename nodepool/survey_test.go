package nodepool_test

import (
	"slices"
	"testing"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

func surveyOf(s *site) *nodepool.Survey {
	var survey nodepool.Survey
	survey.Update(s.now)
	return &survey
}

func TestEntitlements(t *testing.T) {
	for name, c := range map[string]struct{ heavy, want string }{
		"by weight":       {"weight: 200", "[240GiB 120GiB 30GiB 45GiB 45GiB]"},
		"under a limit":   {"limit: {memory: 60GiB}", "[60GiB 300GiB 30GiB 135GiB 135GiB]"},
		"by priority":     {"priority: 9", "[360GiB 0B 0B 0B 0B]"},
		"guarantee first": {"priority: 11, guarantee: {memory: 90GiB}", "[90GiB 270GiB 30GiB 120GiB 120GiB]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := siteWith(t, "", "- {name: heavy, extends: fair, "+c.heavy+"}", fairClass)
			s.add("memory: 60GiB, cpu: 60", "a", "b", "c", "d", "e", "f")
			s.submit(nodepool.Shape{Class: "heavy", Processes: 30}, "memory: 15GiB")
			s.submit(nodepool.Shape{Class: "fair", Processes: 30, User: "ann"}, "memory: 100GiB") // can never run, so it is due nothing
			for i, user := range []string{"ann", "bob", "cho"} {
				s.submit(nodepool.Shape{Class: "fair", Processes: 2 + 20*i, User: user}, "memory: 15GiB")
			}
			classes := surveyOf(s).Shares().Classes
			var got []string
			for _, share := range slices.Insert(classes[2].Users, 0, classes[1].Share, classes[2].Share) {
				got = append(got, quantity.Size(share.Entitlement.Get("memory")).String())
			}
			reads(t, got, c.want)
		})
	}
}

func TestSummaries(t *testing.T) {
	s := siteWith(t, "guarantee: {memory: 200GiB}")
	s.add("memory: 64GiB, cpu: 8", "a", "b")
	s.submit(nodepool.Shape{Processes: 2}, "memory: 40GiB, cpu: 4")
	s.submit(nodepool.Shape{}, "memory: 30GiB, cpu: 1")
	s.wait(time.Minute)
	s.submit(nodepool.Shape{User: "bob"}, "memory: 30GiB, cpu: 1")
	s.submit(nodepool.Shape{}, "memory: 96GiB, cpu: 1")
	document := s.now.Config().Document
	document.Classes = []config.Class{document.Classes[0]}
	document.Classes[0].Limit = s.amounts("cpu: 5")
	limited, err := config.Resolve(document)
	if err != nil {
		t.Fatal(err)
	}
	s.do(func(c *nodepool.Cluster) error { return c.SetConfig(limited) })

	survey := surveyOf(s)
	groups := survey.Deferrals(s.now.Now()).Groups
	reads(t, []any{len(groups), groups[0].Code, *groups[0].ActionBy}, "[2 no_host_large_enough user]")
	reads(t, []any{groups[1].Code, groups[1].Jobs, groups[1].Resources, groups[1].OldestJob, groups[1].LongestWait}, "[limit_reached 2 60GiB memory, 2 cpu 2 1m]")
	pool := survey.Nodepool("all")
	reads(t, []any{pool.Online, pool.FreeShares, pool.Used, pool.Waiting}, "[2 48 80GiB memory, 8 cpu, 0B disk 3]")
	reads(t, pool.Buckets, "[{24 24GiB 0 2 0} {30 30GiB 0 0 2} {64 64GiB 2 0 0} {96 96GiB 0 0 1}]")
	reads(t, []any{survey.Class("fixed").Over, survey.Class("fixed").Headroom}, "[3 cpu 120GiB memory]")
	reads(t, survey.Shares().Uncovered[0].Text, "nodepool all guarantees 200GiB memory to fixed, but its online machines have 128GiB")
}

func TestAJobWantsNoMoreThanItsMaxRunning(t *testing.T) {
	s := siteWith(t, "")
	s.add("memory: 8GiB, cpu: 1", "a")
	survey := surveyOf(s)
	shape := &nodepool.Shape{User: "ann", MaxRunning: 3, Resources: s.amounts("memory: 1GiB, cpu: 1")}
	s.submitAll(nodepool.Request{Shape: shape, Batch: &nodepool.Batch{Array: model.Numbered(1000)}})
	survey.Update(s.now)
	reads(t, survey.Class("fixed").Wanted, "2GiB memory, 2 cpu")
}

func TestWantedResourcesDoNotOverflow(t *testing.T) {
	s := siteWith(t, "")
	survey, ids := surveyOf(s), []nodepool.JobID{}
	for range 40 {
		ids = append(ids, s.submit(nodepool.Shape{}, "memory: 512PiB"))
	}
	survey.Update(s.now)
	reads(t, survey.Class("fixed").Wanted.Get("memory") == quantity.Max, "true")
	s.do(func(c *nodepool.Cluster) error {
		for _, id := range ids[1:] {
			c.End(id, nodepool.EndCancelled, "")
		}
		return nil
	})
	survey.Update(s.now)
	reads(t, survey.Class("fixed").Wanted, "512PiB memory, 0.1 cpu")
}
