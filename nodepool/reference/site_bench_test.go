package reference

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
)

// site is a large cluster with a random mix of the rules and requests that histories have. Nothing checks it.
type site struct {
	*generator
	cluster  *nodepool.Cluster
	teamwork *line
	topology *topology
	users    int
	longest  time.Duration // of a turn
}

const siteMachines, siteKinds, siteJobs = 3000, 30, 12_000

var siteParts = struct{ processes, user, jobs, members *regexp.Regexp }{
	regexp.MustCompile(`processes=\d+`), regexp.MustCompile(`user=\w+`), regexp.MustCompile(`jobs: \d`), regexp.MustCompile(`users: \[.*?\]`),
}

func newSite(seed uint64) *site {
	kind := profile{machines: siteMachines, alike: 4, teamwork: 50, topology: 25, always: []string{"memory", "fair", "cpus"}, never: []string{"pauses", "lists", "commands"}}
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), profile: kind, features: map[string]bool{}, classes: map[string]map[string]string{}}
	s := &site{generator: g, cluster: nodepool.New(must(config.Resolve(config.Default())), epoch), teamwork: newLine(g, seed), topology: newTopology(g, seed)}
	s.users = pick(g, []int{20, 200, 2000})
	everyone := make([]string, s.users)
	for i := range everyone {
		everyone[i] = fmt.Sprint("u", i)
	}
	var kinds []string
	for _, line := range slices.Concat(s.teamwork.opening(), g.opening()) {
		if words := strings.SplitN(line, " ", 3); words[0] == "machine" && len(kinds) < siteKinds {
			kinds = append(kinds, words[2])
		} else if words[0] == "machine" {
			line = "machine " + words[1] + " " + pick(g, kinds)
		}
		line = siteParts.members.ReplaceAllString(s.amend(line), "users: ["+strings.Join(everyone, ",")+"]")
		s.give(siteParts.jobs.ReplaceAllStringFunc(line, func(string) string { return "jobs: " + g.one("20 200 5000") }))
	}
	return s
}

func (s *site) amend(line string) string { return s.topology.amend(s.teamwork.amend(line)) }

// give lets a command be refused, as some of any history's are.
func (s *site) give(line string) {
	if line != "pass" {
		_ = apply(s.cluster, line)
	}
}

func (s *site) submitOne() {
	line, processes := s.submit(), pick(s.generator, []int{1, 1, 1, 1, 1, 1, 2, 2, 4, 8})
	if s.IntN(100) == 0 {
		processes = 1 + s.IntN(200)
	}
	line = siteParts.processes.ReplaceAllString(line, fmt.Sprint("processes=", processes))
	s.give(s.amend(siteParts.user.ReplaceAllString(line, fmt.Sprint("user=u", s.IntN(s.users)))))
}

// rest lets some time go by, and takes turns of 5 ms, as the server does, until all is decided.
func (s *site) rest(after string) {
	s.cluster.Advance(s.cluster.Now().Add(duration(after)))
	for more := true; more; more = !s.cluster.AtRest() {
		began := time.Now()
		s.cluster.StopWhen(func(int) bool { return time.Since(began) > 5*time.Millisecond })
		s.cluster.Pass()
		s.cluster.Commit()
		s.longest = max(s.longest, time.Since(began))
	}
}

// BenchmarkRandomSites times a release and a submission each second, on sites that are full. -seed and -histories choose them.
func BenchmarkRandomSites(b *testing.B) {
	for seed := *firstSeed; seed < *firstSeed+uint64(max(1, *histories)); seed++ {
		b.Run(fmt.Sprint(seed), func(b *testing.B) {
			s, began := newSite(seed), time.Now()
			for i := range siteJobs {
				if s.submitOne(); (i+1)%siteMachines == 0 {
					s.rest("20s")
				}
			}
			filling := time.Since(began)
			for _, wait := range []string{"1m", "6m", "20m"} { // so that victims go, and holds come
				s.rest(wait)
			}
			s.churn(b, filling, func() nodepool.JobID { return nodepool.JobID(s.IntN(siteJobs)) }, s.submitOne)
		})
	}
}

// churn times the release of the first running job after some id, with a submission.
func (s *site) churn(b *testing.B, filling time.Duration, after func() nodepool.JobID, submit func()) {
	for b.Loop() {
		for job := range s.cluster.Jobs(after()) {
			if job.State == nodepool.Running {
				if s.cluster.End(job.ID, nodepool.EndReleased, job.User); job.Exec != nil {
					for _, p := range job.List() {
						s.cluster.Exited(job.ID, p.Serial, nodepool.Exit{Kind: nodepool.ExitInterrupted})
					}
				}
				break
			}
		}
		submit()
		s.rest("1s")
	}
	b.ReportMetric(filling.Seconds(), "s/filling")
	b.ReportMetric(float64(s.longest.Milliseconds()), "ms/longest-turn")
}
