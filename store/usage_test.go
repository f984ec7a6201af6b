package store

import (
	"fmt"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
)

func TestUsageByDayAndTeam(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	inTeam := func(user, team string, gib int64) nodepool.Request {
		job := request(user, gib)
		job.Team = team
		return job
	}
	r.addMachine(time.Hour, "node1", 8)
	first := r.submit(11*time.Hour, inTeam("ann", "optics", 8)) // at noon on the first day
	moved := r.submit(6*time.Hour, inTeam("bob", "optics", 2))
	r.after(12*time.Hour, func(c *nodepool.Cluster) { require.NoError(t, c.Patch(moved, inTeam("bob", "lasers", 2))) })
	r.release(6*time.Hour, first) // at noon on the second
	busy := r.submit(time.Hour, slices.Repeat([]nodepool.Request{request("cy", 100)}, 200)...)
	r.after(time.Hour, func(c *nodepool.Cluster) {
		for i := range nodepool.JobID(200) {
			c.End(busy+i, nodepool.EndCancelled, "cy")
		}
	})
	r.release(64*time.Hour, moved) // at 06:00 on the fifth
	assert.EqualValues(t, 1, r.count(`SELECT count(*) FROM report.jobs WHERE team = 'lasers'`))

	report := func(by Grouping) (rows []string) {
		usage, err := r.Usage(t.Context(), 0, r.cluster.Now()+3*day, by)
		require.NoError(t, err)
		for _, a := range usage.Accounts {
			rows = append(rows, fmt.Sprintf("%s %s%s: %d jobs, waited %g, held %g", a.Day.UTC().Format("02"), a.Team, a.User, a.Submitted,
				a.WaitingSeconds/3600, append(a.Resources, ResourceUsage{UnitMicroseconds: new(big.Int)})[0].Hours()))
		}
		return rows
	}
	daily := []string{
		"01 optics: 2 jobs, waited 6, held 96",
		"02 : 200 jobs, waited 200, held 0",
		"02 lasers: 0 jobs, waited 6, held 24",
		"02 optics: 0 jobs, waited 6, held 96",
		"03 lasers: 0 jobs, waited 0, held 48",
		"04 lasers: 0 jobs, waited 0, held 48",
		"05 lasers: 0 jobs, waited 0, held 12",
	}
	assert.Equal(t, daily, report(Grouping{Team: true, Day: true}))
	assert.Equal(t, []string{"01 ann: 1 jobs, waited 0, held 192", "01 bob: 1 jobs, waited 18, held 132", "01 cy: 200 jobs, waited 200, held 0"}, report(Grouping{User: true}))

	// Totals are saved once after a busy day, and change no answer.
	for days, want := range []int64{1, 1, 2, 2, 2} {
		require.NoError(t, r.lease.sumUsage(t.Context(), nodepool.TimeOf(time.Date(2020, 1, 1+days, 23, 0, 0, 0, time.UTC))))
		assert.Equal(t, want, r.count(`SELECT count(*) FROM usage_totals`), days)
	}
	assert.Equal(t, daily, report(Grouping{Team: true, Day: true}))
}

// BenchmarkAYearByDay has 1,000 users in 100 teams, who run 2,000 jobs a day.
func BenchmarkAYearByDay(b *testing.B) {
	r := newRig(b, "")
	r.addMachine(time.Minute, "node1", 1000)
	const commitsADay, batch = 20, 100
	for commit := range 365 * commitsADay {
		r.after(24*time.Hour/commitsADay, func(c *nodepool.Cluster) {
			for _, job := range slices.Collect(c.Jobs(0)) {
				c.End(job.ID, nodepool.EndReleased, "ann")
			}
			for i := range batch {
				user := (commit*batch + i) % 1000
				job := request(fmt.Sprint("user", user), 1)
				job.Team = fmt.Sprint("team", user/10)
				_, err := c.Submit([]nodepool.Request{job})
				require.NoError(b, err)
			}
		})
		r.events = nil
		require.NoError(b, r.lease.sumUsage(b.Context(), r.cluster.Now()))
	}
	for b.Loop() {
		usage, err := r.Usage(b.Context(), 0, r.cluster.Now(), Grouping{Team: true, Day: true})
		require.NoError(b, err)
		require.GreaterOrEqual(b, len(usage.Accounts), 365*100)
	}
}
