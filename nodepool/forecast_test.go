package nodepool_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

func runsOf(name string, hours ...int) (runs nodepool.Runs) {
	for _, h := range hours {
		runs = append(runs, nodepool.Run{Name: name, Length: quantity.Duration(time.Duration(h) * time.Hour)})
	}
	return runs
}

// forecastFor returns how long from now a job is likely to start, or "none".
func (s *site) forecastFor(id nodepool.JobID, runs map[string]nodepool.Runs) string {
	facts := factsOf(s.now)
	facts.Runs = func(user string) nodepool.Runs { return runs[user] }
	e := s.now.Explain(s.now.Job(id), facts)
	if e.Estimate.Forecast == nil {
		return "none"
	}
	require.Nil(s.t, e.Estimate.StartBy)
	require.False(s.t, e.Estimate.Promise)
	return quantity.Duration(e.Estimate.Forecast.LikelyStart.Sub(e.At)).String()
}

func TestAForecastGoesByLikeJobs(t *testing.T) {
	s := siteWith(t, "")
	s.add("memory: 8GiB, cpu: 8", "a")
	s.submit(nodepool.Shape{User: "bob"}, "cpu: 8")
	next := s.submit(nodepool.Shape{}, "cpu: 8")
	last := s.submit(nodepool.Shape{}, "cpu: 8")
	runs := map[string]nodepool.Runs{"bob": slices.Concat(runsOf("", 1, 2, 5), runsOf("other", 9, 9, 9, 9))}
	assert.Equal(t, "none", s.forecastFor(next, nil))
	assert.Equal(t, "2h", s.forecastFor(next, runs), "the median of those of its name")
	assert.Equal(t, "none", s.forecastFor(last, runs), "nothing like the job ahead has run")
	runs["ann"] = runsOf("other", 4)
	assert.Equal(t, "6h", s.forecastFor(last, runs))

	s.wait(3 * time.Hour)
	assert.Equal(t, "2h", s.forecastFor(next, runs), "only the 5h run lasted this long")
	s.wait(3 * time.Hour)
	assert.Equal(t, "3h", s.forecastFor(next, runs), "only runs of other names did")
	s.wait(4 * time.Hour)
	assert.Equal(t, "10h", s.forecastFor(next, runs), "none did")
}

func TestAForecastYieldsToTimeLimits(t *testing.T) {
	s := siteWith(t, "")
	s.add("memory: 8GiB, cpu: 8", "a")
	s.submit(lasting(time.Hour), "cpu: 8")
	endless := s.submit(nodepool.Shape{}, "cpu: 8")
	runs := map[string]nodepool.Runs{"ann": runsOf("", 5)}
	assert.Equal(t, "none", s.forecastFor(endless, runs), "it has a start_by")
	assert.Equal(t, "6h", s.forecastFor(s.submit(nodepool.Shape{}, "cpu: 7"), runs))
	assert.Equal(t, "none", s.forecastFor(s.submit(nodepool.Shape{}, "cpu: 9"), runs), "it never fits")
}

func TestAnArrayIsForecastByItsOwnTasks(t *testing.T) {
	s := siteWith(t, "")
	s.add("memory: 8GiB, cpu: 8", "a")
	shape := &nodepool.Shape{User: "ann", Resources: s.amounts("cpu: 8")}
	s.do(func(c *nodepool.Cluster) error {
		_, err := c.Submit([]nodepool.Request{{Shape: shape, Exec: &nodepool.Exec{Command: []string{"work"}}, Batch: &nodepool.Batch{Array: model.Numbered(2)}}})
		return err
	})
	s.wait(time.Hour)
	s.do(func(c *nodepool.Cluster) error {
		c.Exited(1, 1, nodepool.Exit{Used: model.Used{Longest: quantity.Duration(time.Hour)}})
		return nil
	})
	assert.Equal(t, "1h", s.forecastFor(s.submit(nodepool.Shape{}, "cpu: 8"), nil))
}

// BenchmarkForecast goes up to clusters that are about as large as can have one.
func BenchmarkForecast(b *testing.B) {
	for _, machines := range []int{100, 1000} {
		b.Run(fmt.Sprint(machines), func(b *testing.B) { benchmarkForecast(b, machines) })
	}
}

func benchmarkForecast(b *testing.B, machines int) {
	eachCrowdOf(b, machines, func(b *testing.B, s *site, _ string) {
		r, facts, runs := rand.New(rand.NewPCG(2, 2)), factsOf(s.now), map[string]nodepool.Runs{}
		for i := range 200 * 20 {
			user := fmt.Sprint("user", i%200)
			runs[user] = append(runs[user], nodepool.Run{Length: quantity.Duration(time.Duration(1+r.IntN(80_000)) * time.Second)})
		}
		facts.Runs = func(user string) nodepool.Runs { return runs[user] }
		jobs := waitingJobs(s.now)
		var times []time.Duration
		made := 0
		for b.Loop() {
			start := time.Now()
			if s.now.Explain(jobs[r.IntN(len(jobs))], facts).Estimate.Forecast != nil {
				made++
			}
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		b.ReportMetric(float64(made)/float64(len(times)), "forecasts/op")
	})
}
