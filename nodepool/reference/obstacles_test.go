package reference

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
)

// obstacle is a site with room to spare or to take, from which one thing keeps most jobs of some kind.
type obstacle struct {
	name, job string
	site      []string
}

// obstacles takes a number of machines that is a multiple of 50.
func obstacles(n int) []obstacle {
	const size, fixed = " memory=256G cpu=64", "class {name: fixed, policy: FIXED_SHARE, default: true, "
	machines, few := fmt.Sprintf("machine n[1-%d]"+size, n), fmt.Sprintf("machine a[1-%d]"+size, n/10)
	maintenance := []string{machines}
	for i := range n * 9 / 10 {
		maintenance = append(maintenance, fmt.Sprintf("drain n%d in=2d for=4h", i+1))
	}
	var racks []string
	for i := range max(10, n/40) {
		racks = append(racks, fmt.Sprintf("machine r%dn[1-%d]"+size+" label.rack=r%d", i, min(n/10, 40), i))
	}
	sweep := fmt.Sprintf("submit sweep[1-10] class=normal user=bob memory=32G processes=%d", n)
	return []obstacle{
		{"racks to clear", "together=rack processes=8", append(racks, sweep, "pass")},
		{"dear volumes to clear", "volumes=10G", []string{fixed + "user_limit: {disk: 150G}}", machines + " volumes=200G", few + " volumes=20G", sweep, "pass"}},
		{"disk", "disk=60G", []string{machines + " disk=100G"}},
		{"licences", "licence=3", []string{machines + " licence=4"}},
		{"disk beside spare licences", "disk=60G", []string{machines + " disk=100G licence=4"}},
		{"volumes", "volumes=10G", []string{machines + " volumes=100G"}},
		{"dear volumes", "volumes=10G", []string{fixed + "user_limit: {disk: 150G}}", machines + " volumes=200G", few + " volumes=20G"}},
		{"dear machines", "class=reserve", []string{
			"class {name: reserve, policy: RESERVE, user_limit: {gpu: 1}}", fmt.Sprintf("machine n[1-%d] memory=64G cpu=64 gpu=4", n), fmt.Sprintf("machine a[1-%d] memory=64G cpu=64", n/10),
		}},
		{"a port", "ports=8080", []string{machines + " ports=8000-9000"}},
		{"agents", "command", []string{machines, few + " agent"}},
		{"a constraint", "not_in.zone=old", []string{machines + " label.zone=old", few}},
		{"maintenance", "time_limit=3d", maintenance},
		{"a wide hold", "time_limit=3d", []string{
			fixed + "hold_after: 0s}", machines, fmt.Sprintf("submit old[1-%d] memory=256G time_limit=2d", n/10), "pass",
			fmt.Sprintf("submit wide memory=256G processes=%d user=bob", n*49/50),
		}},
		{"a limit on licences", "licence=1", []string{fmt.Sprintf(fixed+"limit: {licence: %d}}", n/2), machines + " licence=4"}},
		{"a hold on a limit", "", []string{
			fmt.Sprintf(fixed+"hold_after: 0s, limit: {memory: %dT}}", n/10), machines, fmt.Sprintf("submit old[1-%d] memory=256G", n/5), "pass",
			fmt.Sprintf("submit wide memory=256G processes=%d user=bob", n*39/100),
		}},
	}
}

// TestObstacles has enough searches fail for pools to make twins of their indexes, which few random histories do.
func TestObstacles(t *testing.T) {
	t.Parallel()
	const machines, jobs = 50, 100
	for _, kind := range obstacles(machines) {
		random, lines := rand.New(rand.NewPCG(*firstSeed, 0)), slices.Clone(kind.site)
		for i := range jobs {
			lines = append(lines, fmt.Sprintf("submit j%d user=u%d memory=%dG %s", i, random.IntN(5), 1+random.IntN(64), kind.job))
			if i >= jobs*3/4 && i%10 == 0 {
				lines = append(lines, "pass", fmt.Sprint("cancel j", i-jobs*3/4))
			}
		}
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			assert.Nil(t, newWorld().run(append(lines, "pass", "finish")...))
		})
	}
}

// BenchmarkObstacles is BenchmarkRandomSites for 10,000 machines and 20,000 jobs.
func BenchmarkObstacles(b *testing.B) {
	const jobs = 20_000
	for _, kind := range obstacles(10_000) {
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
