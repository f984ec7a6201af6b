package store

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/pgtest"
)

func TestSearchingNamesFindsWhatALoopWould(t *testing.T) {
	t.Parallel()
	const count = 300*nameBlock + 20
	r, rng := newRig(t, ""), rand.New(rand.NewPCG(1, 2))
	var finished []*nodepool.Job
	step := func(change func(c *nodepool.Cluster)) {
		for _, change := range r.after(time.Hour, change).Jobs {
			if change.After.Finished() {
				finished = append(finished, change.After)
			}
		}
	}
	// Some jobs end at once, and some after their block has been listed, under a new name.
	var live []nodepool.JobID
	for made := 0; made < count; {
		step(func(c *nodepool.Cluster) {
			for _, id := range live {
				renamed := c.Job(id).Request
				renamed.Name += " Later"
				require.NoError(t, c.Patch(id, renamed))
			}
		})
		step(func(c *nodepool.Cluster) {
			for _, id := range live {
				c.End(id, nodepool.EndCancelled, "ann")
			}
			live = nil
			for range min(count-made, []int{1, 63, 64, 3000}[rng.IntN(4)]) {
				made++
				job := request([]string{"ann", "bob"}[rng.IntN(400)/399], 1)
				job.Name = fmt.Sprint([]string{"Run-", "ÉTÉ \u212a"}[rng.IntN(500)/499], made)
				if made/nameBlock%9 < 4 && made%nameBlock == 0 {
					job.Name += " spaced"
				}
				ids, err := c.Submit([]nodepool.Request{job})
				require.NoError(t, err)
				if rng.IntN(300) == 0 {
					live = append(live, ids[0])
				} else {
					c.End(ids[0], nodepool.EndReleased, "ann")
				}
			}
		})
	}
	slices.SortFunc(finished, func(a, b *nodepool.Job) int { return cmp.Compare(a.ID, b.ID) })

	check := func() {
		for _, f := range []JobFilter{
			{Name: "absent"}, {Name: "n-19219"}, {Name: "77"}, {Name: "later"}, {Name: "été k"}, {Name: "k"}, {Name: "spaced"}, {Name: "1\nrun"},
			{Name: "run", User: "bob"}, {Name: "run", State: nodepool.Cancelled}, {Name: "spaced", User: "bob"}, {Name: "99", Until: 9984},
		} {
			for _, f.Descending = range []bool{false, true} {
				var want []nodepool.JobID
				for _, j := range finished {
					if cmp.Or(f.User, j.User) == j.User && cmp.Or(f.State, j.State) == j.State && strings.Contains(strings.ToLower(j.Name), f.Name) &&
						(f.Until == 0 || j.ID != f.Until && j.ID > f.Until == f.Descending) {
						want = append(want, j.ID)
					}
				}
				if f.Descending {
					slices.Reverse(want)
				}
				require.Equal(t, want, r.pageThrough(f, 130), "%+v", f)
			}
		}
	}
	check()
	require.EqualValues(t, count/nameBlock, r.count(`SELECT count(*) FROM job_names`))

	cutoff := finished[2000].Outcome.At
	require.NoError(t, r.lease.Prune(t.Context(), cutoff+1))
	finished = slices.DeleteFunc(finished, func(j *nodepool.Job) bool { return j.Outcome.At <= cutoff })
	check()
	require.Equal(t, r.count(`SELECT count(DISTINCT id / 64) - 1 FROM finished_jobs`), r.count(`SELECT count(*) FROM job_names`))
}

// BenchmarkSearchingNames has 2,000,000 finished jobs, whose names all differ.
func BenchmarkSearchingNames(b *testing.B) {
	for _, kind := range []struct{ name, sql string }{
		{"short", `'job-' || n`}, {"long", `'nf-ALIGN_(sample_' || md5(n::text) || ')'`},
	} {
		b.Run(kind.name, func(b *testing.B) {
			r := newRig(b, "")
			r.release(0, r.submit(0, request("ann", 1)))
			pgtest.Exec(b, r.url, `
				INSERT INTO finished_jobs SELECT n, `+kind.sql+`, 'user' || n % 50, class, state, end_kind, submitted_at, started_at, ended_at, request, status, events
				FROM finished_jobs, generate_series(2, 2000000) AS n;
				SELECT list_names(0, 2000000); ANALYZE`)
			for _, f := range []JobFilter{
				{Name: "no-such-name"}, {Name: "x"}, {Name: "zq"}, {Name: "1234567"}, {Name: "99999"}, {Name: "1999"}, {Name: "777"}, {Name: "1"},
				{Name: "1999", User: "user7"}, {Name: "1", State: nodepool.Failed}, {Name: "1", User: "nobody"},
			} {
				f.Limit, f.Descending = 101, true
				b.Run(strings.TrimSpace(fmt.Sprint(f.Name, " ", f.User, f.State)), func(b *testing.B) {
					for b.Loop() {
						_, err := r.FinishedJobs(b.Context(), f)
						require.NoError(b, err)
					}
				})
			}
		})
	}
}
