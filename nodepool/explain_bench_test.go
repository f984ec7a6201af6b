package nodepool_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

const crowdedDocument = `
nodepools: [{name: default}]
classes:
- {name: reserve, policy: RESERVE, nodepool: default, default: true}
- {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}
- {name: normal, policy: FAIR_SHARE, nodepool: default, default: true}
`

// crowds are clusters of 10,000 machines and 100,000 jobs of 200 users, with every request different.
var crowds = []struct {
	name, document string
	vary           func(*rand.Rand, *nodepool.Shape)
}{
	{"busy", crowdedDocument, func(*rand.Rand, *nodepool.Shape) {}},
	{"timed", crowdedDocument, func(r *rand.Rand, s *nodepool.Shape) {
		s.TimeLimit = quantity.Duration(time.Hour + time.Duration(r.IntN(80_000))*time.Second)
	}},
	{"allotted", crowdedDocument + "allotment: 8TiB", func(*rand.Rand, *nodepool.Shape) {}},
	{"limited", strings.Replace(crowdedDocument, "FIXED_SHARE", "FIXED_SHARE, limit: {memory: 1500TiB}", 1), func(*rand.Rand, *nodepool.Shape) {}},
	{"fair", crowdedDocument, func(r *rand.Rand, s *nodepool.Shape) {
		if r.IntN(5) > 0 {
			s.Class, s.Processes = "normal", 1+r.IntN(20)
		}
	}},
	{"awkward", crowdedDocument, func(r *rand.Rand, s *nodepool.Shape) {
		switch r.IntN(100) {
		case 0:
			s.Resources = s.Resources.With("memory", gib(600+r.IntN(100)))
		case 1:
			s.Class, s.Resources = "reserve", s.Resources.With("memory", gib(64+r.IntN(100)))
		case 2:
			s.Processes = 2 + r.IntN(200)
		case 3, 4, 5:
			s.Constraints = []nodepool.Constraint{{Label: "rack", Op: nodepool.In, Values: []string{fmt.Sprint(r.IntN(260))}}}
		}
	}},
}

func eachCrowd(b *testing.B, run func(b *testing.B, s *site, document string)) {
	eachCrowdOf(b, 10_000, run)
}

func eachCrowdOf(b *testing.B, size int, run func(b *testing.B, s *site, document string)) {
	for _, crowd := range crowds {
		b.Run(crowd.name, func(b *testing.B) {
			r := rand.New(rand.NewPCG(1, 1))
			machines, requests := make([]nodepool.MachineSpec, size), make([]nodepool.Request, 10*size)
			for i := range machines {
				machines[i] = nodepool.MachineSpec{
					Name: fmt.Sprint("node", i), Labels: map[string]string{"rack": fmt.Sprint(i / 40)},
					Resources: quantity.List{{Name: "memory", Value: gib(64 << (i % 4))}, {Name: "cpu", Value: 64_000}},
				}
			}
			for i := range requests {
				requests[i].Shape = &nodepool.Shape{
					User:      fmt.Sprint("user", r.IntN(200)),
					Resources: quantity.List{{Name: "memory", Value: gib(1 + r.IntN(64))}, {Name: "cpu", Value: 1 + r.Int64N(2000)}},
				}
				crowd.vary(r, requests[i].Shape)
			}
			s := newSite(b, crowd.document)
			s.do(func(c *nodepool.Cluster) error { return c.PutMachines(machines) })
			s.do(func(c *nodepool.Cluster) error {
				_, err := c.Submit(requests)
				return err
			})
			s.wait(6 * time.Minute)
			run(b, s, crowd.document)
		})
	}
}

// BenchmarkExplain takes the codes in turn, so that rare ones weigh as much as common ones.
func BenchmarkExplain(b *testing.B) {
	eachCrowd(b, func(b *testing.B, s *site, _ string) {
		byCode := make([][]*nodepool.Job, len(nodepool.Codes))
		for _, job := range waitingJobs(s.now) {
			row := slices.Index(nodepool.Codes, s.now.Reason(job).Code)
			byCode[row] = append(byCode[row], job)
		}
		byCode = slices.DeleteFunc(byCode, func(jobs []*nodepool.Job) bool { return jobs == nil })
		r, facts := rand.New(rand.NewPCG(2, 2)), factsOf(s.now)
		var times []time.Duration
		remedies := 0
		for b.Loop() {
			jobs := byCode[len(times)%len(byCode)]
			start := time.Now()
			remedies += len(s.now.Explain(jobs[r.IntN(len(jobs))], facts).Remedies)
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		b.ReportMetric(float64(remedies)/float64(len(times)), "remedies/op")
	})
}

// BenchmarkPlanConfig changes the quantum, which changes every machine's order and every waiting job's.
func BenchmarkPlanConfig(b *testing.B) {
	eachCrowd(b, func(b *testing.B, s *site, document string) {
		cfg := parsed(b, strings.Replace(document, "{name: default}", "{name: default, quantum: 2GiB}", 1))
		for b.Loop() {
			if _, err := s.now.Plan(func(c *nodepool.Cluster) error { return c.SetConfig(cfg) }); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkSurveyAfresh(b *testing.B) {
	eachCrowd(b, func(b *testing.B, s *site, _ string) {
		for b.Loop() {
			var survey nodepool.Survey
			survey.Update(s.now)
			summaries(&survey, s.now)
		}
	})
}

// BenchmarkSurveyFollowing is every summary, read after 100 more submissions.
func BenchmarkSurveyFollowing(b *testing.B) {
	eachCrowd(b, func(b *testing.B, s *site, _ string) {
		snapshots := []*nodepool.Cluster{s.now, nil}
		for job := range s.now.JobsBefore(101) {
			s.do(func(c *nodepool.Cluster) error {
				_, err := c.Submit([]nodepool.Request{job.Request})
				return err
			})
		}
		snapshots[1] = s.now
		var survey nodepool.Survey
		survey.Update(s.now)
		for b.Loop() {
			survey.Update(snapshots[0])
			summaries(&survey, snapshots[0])
			slices.Reverse(snapshots)
		}
	})
}
