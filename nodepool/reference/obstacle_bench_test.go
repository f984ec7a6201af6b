package reference

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
)

// BenchmarkObstacles is BenchmarkRandomSites for 10,000 machines with room to spare, from which one thing keeps most of 20,000 jobs.
func BenchmarkObstacles(b *testing.B) {
	const machines, jobs, fixed = "machine n[1-10000] memory=256G cpu=64", 20_000, "class {name: fixed, policy: FIXED_SHARE, default: true, "
	maintenance := []string{machines}
	for i := range 9000 {
		maintenance = append(maintenance, fmt.Sprintf("drain n%d in=2d for=4h", i+1))
	}
	for _, kind := range []struct {
		name, job string
		site      []string
	}{
		{"disk", "disk=60G", []string{machines + " disk=100G"}},
		{"volumes", "volumes=10G", []string{machines + " volumes=100G"}},
		{"a port", "ports=8080", []string{machines + " ports=8000-9000"}},
		{"agents", "command", []string{machines, "machine a[1-1000] memory=256G cpu=64 agent"}},
		{"a constraint", "not_in.zone=old", []string{machines + " label.zone=old", "machine a[1-1000] memory=256G cpu=64"}},
		{"maintenance", "time_limit=3d", maintenance},
		{"a wide hold", "time_limit=3d", []string{
			fixed + "hold_after: 0s}", machines, "submit old[1-1000] memory=256G time_limit=2d", "pass", "submit wide memory=256G processes=9800 user=bob",
		}},
		{"a limit on licences", "licence=1", []string{fixed + "limit: {licence: 5000}}", machines + " licence=4"}},
		{"a hold on a limit", "", []string{
			fixed + "hold_after: 0s, limit: {memory: 1000T}}", machines, "submit old[1-2000] memory=256G", "pass", "submit wide memory=256G processes=3900 user=bob",
		}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(*firstSeed, 0))
			s := &site{cluster: nodepool.New(must(config.Resolve(config.Default())), epoch)}
			for _, line := range append(kind.site, "pass") {
				if line == "pass" {
					s.rest("1s")
				} else {
					mustApply(b, s.cluster, "%s", line)
				}
			}
			submit := func() {
				mustApply(b, s.cluster, "submit j user=u%d memory=%dG %s", random.IntN(200), 1+random.IntN(64), kind.job)
			}
			for range jobs {
				submit()
			}
			began := time.Now()
			s.rest("1s")
			s.churn(b, time.Since(began), func() nodepool.JobID { return nodepool.JobID(random.IntN(1000)) }, submit)
		})
	}
}
