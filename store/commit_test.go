package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/pgtest"
)

func TestAnOldEpochCannotWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	pgtest.Exec(t, r.url, `UPDATE lease SET epoch = epoch + 1`)

	var b pgx.Batch
	b.Queue(`INSERT INTO machines VALUES ('late', '', '', 0, 0, 0, '')`)
	require.ErrorIs(t, r.lease.write(t.Context(), &b), ErrUnavailable)

	require.NoError(t, r.cluster.PutMachines([]nodepool.MachineSpec{machine("late", 1)}))
	r.cluster.Pass()
	snapshot, changes := r.cluster.Commit()
	_, err := r.lease.Commit(&Update{After: snapshot, Changes: changes}).Wait()
	require.ErrorIs(t, err, ErrUnavailable)
	require.False(t, r.lease.Valid())
	require.Zero(t, r.count(`SELECT count(*) FROM machines`))
}

func TestAnOldEpochCannotDeleteWhatItsSuccessorHasStaged(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	pgtest.Exec(t, r.url, `UPDATE lease SET epoch = epoch + 1; INSERT INTO arrivals VALUES ('new', 0, NULL, NULL, false, '{}', '{}')`)
	_, err := r.lease.Load(t.Context())
	require.EqualValues(t, 1, r.count(`SELECT count(*) FROM arrivals`))
	require.Error(t, err)
}

func TestALargeCommitSpansJournalRows(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.addMachine(time.Second, "node", 1000)
	r.submit(time.Second, slices.Repeat([]nodepool.Request{request("ann", 1)}, 3*eventsPerRow)...)
	checkStream(r, 0)
	events, err := r.Events(t.Context(), eventsPerRow+7)
	require.NoError(t, err)
	require.Equal(t, r.events[eventsPerRow+7], events[0])

	usage, err := r.Usage(t.Context(), 0, r.cluster.Now()+3600e6, Grouping{})
	require.NoError(t, err)
	require.EqualValues(t, 3*eventsPerRow, usage.Accounts[0].Submitted)
	require.InDelta(t, 1000, usage.Accounts[0].Resources[0].Hours(), 0)
	require.InDelta(t, 500, usage.Accounts[0].Resources[1].Hours(), 0)
	require.InDelta(t, (3*eventsPerRow-1000)*3600, usage.Accounts[0].WaitingSeconds, 0)
}

func TestACommitSentInPartsIsAllOrNone(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	pgtest.Exec(t, r.url, `ALTER TABLE live_jobs ADD CONSTRAINT refuse CHECK (id <> 6000)`)
	_, err := r.cluster.Submit(slices.Repeat([]nodepool.Request{request("ann", 1)}, 10_000))
	require.NoError(t, err)
	r.cluster.Pass()
	snapshot, changes := r.cluster.Commit()
	_, err = r.lease.Commit(&Update{After: snapshot, Changes: changes}).Wait()
	require.ErrorContains(t, err, "refuse")
	r.lease.Release()

	state, err := take(t, r.contender).Load(t.Context())
	require.NoError(t, err)
	require.Empty(t, state.Jobs)
	require.Zero(t, state.LastEvent)
}

func TestCommitsThatWereSentAfterOneThatFailsFailToo(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	send := func() *Pending {
		r.cluster.Advance(r.cluster.Now() + 1)
		_, err := r.cluster.Submit([]nodepool.Request{request("ann", 1)})
		require.NoError(t, err)
		snapshot, changes := r.cluster.Commit()
		return r.lease.Commit(&Update{After: snapshot, Changes: changes})
	}
	_, err := send().Wait() // prepares the statements
	require.NoError(t, err)
	pgtest.Exec(t, r.url, `ALTER TABLE live_jobs ADD CONSTRAINT refuse CHECK (id <> 3)`)
	blocker, err := r.pool.Begin(t.Context())
	require.NoError(t, err)
	_, err = blocker.Exec(t.Context(), `LOCK live_jobs`)
	require.NoError(t, err)
	_, _, last := send(), send(), send()
	require.NoError(t, blocker.Rollback(t.Context()))
	_, err = last.Wait()
	require.ErrorContains(t, err, "refuse")
	r.lease.Release()

	state, err := take(t, r.contender).Load(t.Context())
	require.NoError(t, err)
	require.Len(t, state.Jobs, 2)
}

func TestACommitBehindALargeOneHasAsLongAsThat(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.submit(time.Second, slices.Repeat([]nodepool.Request{request("ann", 1)}, 64)...) // prepares the statements
	r.cluster.Advance(r.cluster.Now() + 1)
	_, err := r.cluster.Submit(slices.Repeat([]nodepool.Request{request("ann", 1)}, 64))
	require.NoError(t, err)
	snapshot, changes := r.cluster.Commit()
	blocker, err := r.pool.Begin(t.Context())
	require.NoError(t, err)
	_, err = blocker.Exec(t.Context(), `LOCK live_jobs`)
	require.NoError(t, err)
	large := r.lease.Commit(&Update{After: snapshot, Changes: changes})
	due := r.lease.due
	small := r.lease.Commit(new(Update))
	require.NoError(t, blocker.Rollback(t.Context()))
	require.False(t, r.lease.due.Before(due))
	for _, pending := range []*Pending{large, small} {
		_, err = pending.Wait()
		require.NoError(t, err)
	}
}

// rewritten sums a column's size over the rows that the last commit wrote.
func (r *rig) rewritten(table, size string) int64 {
	return r.count(fmt.Sprintf(`
		SELECT coalesce(sum(%s), 0) FROM %s
		WHERE xmin = (SELECT xmin FROM journal ORDER BY last_event DESC, at DESC LIMIT 1)`, size, table))
}

func TestOneExitOfALargeJobWritesLittle(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	spec, large := machine("node", 5000), request("ann", 1)
	spec.Agent = &nodepool.Agent{}
	large.Processes, large.Exec = 5000, &nodepool.Exec{Command: []string{"work"}}
	r.after(time.Second, func(c *nodepool.Cluster) { require.NoError(t, c.PutMachines([]nodepool.MachineSpec{spec})) })
	id := r.submit(time.Second, large)
	exit := func(first, last int32) {
		r.after(time.Second, func(c *nodepool.Cluster) {
			for serial := first; serial <= last; serial++ {
				c.Exited(id, serial, nodepool.Exit{})
			}
		})
	}
	exit(1, 2500)
	exit(4000, 4000)
	require.EqualValues(t, 1, r.rewritten("job_pages", "1"))
	require.Less(t, r.rewritten("job_pages", "length(record)")+r.rewritten("live_jobs", "length(status || events)"), int64(2000))
	checkReload(r, map[string]bool{})

	exit(2501, 5000)
	require.Zero(t, r.count(`SELECT count(*) FROM job_pages`))
	job, err := r.FinishedJob(t.Context(), id)
	require.NoError(t, err)
	require.Equal(t, nodepool.Succeeded, job.State)
}

func TestAChangeOfReasonIsOneRowAndShowsInEveryHistory(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.addMachine(time.Second, "node7", 64)
	blocker := r.submit(time.Second, request("bob", 64))
	first := r.submit(time.Second, slices.Repeat([]nodepool.Request{request("ann", 64)}, 500)...)
	r.after(time.Minute, func(c *nodepool.Cluster) {
		c.Attribute("node7 drained by root")
		require.NoError(t, c.Drain("node7", nodepool.Drain{}))
	})
	require.EqualValues(t, 1, r.rewritten("live_reasons", "1"))
	require.Zero(t, r.rewritten("live_jobs", "1"))
	r.release(time.Hour, blocker)
	r.after(time.Hour, func(c *nodepool.Cluster) { require.NoError(t, c.Resume("node7", 0)) })
	r.release(time.Second, first)

	lines := func(id nodepool.JobID) (lines []string) {
		history, err := r.History(t.Context(), id)
		require.NoError(t, err)
		for _, span := range history.Spans {
			what := span.Text
			if span.Deferral != nil {
				what = string(span.Deferral.Code)
			}
			lines = append(lines, fmt.Sprintf("%s %s %s [%s]", time.Duration(max(span.Until.Sub(span.From), 0)), span.State, what, span.Cause))
		}
		return lines
	}
	require.Equal(t, []string{
		"1m0s deferred hosts_busy []",
		"2h0m0s deferred hosts_unavailable [node7 drained by root]",
		"1s running started on node7 []",
		"0s succeeded released by ann []",
	}, lines(first))
	require.Equal(t, lines(first)[:2], lines(first + 499)[:2])
}

func TestFinishedJobsAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	var all []*nodepool.Job
	changes := r.after(time.Second, func(c *nodepool.Cluster) {
		for i := range 60 {
			job := request([]string{"ann", "bob"}[i%2], 1)
			job.Class, job.Name = []string{"fixed", "reserve", "fixed"}[i%3], fmt.Sprint("Train_", i)
			ids, err := c.Submit([]nodepool.Request{job})
			require.NoError(t, err)
			c.End(ids[0], []nodepool.End{nodepool.EndReleased, nodepool.EndCancelled}[i%5/3], "ann")
		}
	})
	for _, change := range changes.Jobs {
		all = append(all, change.After)
	}
	slices.SortFunc(all, func(a, b *nodepool.Job) int { return int(a.ID - b.ID) })

	for _, f := range []JobFilter{
		{}, {User: "ann"}, {Class: "reserve"}, {State: nodepool.Cancelled}, {Name: "tRAIN_1"}, {Name: "%"},
		{User: "bob", Class: "fixed", State: nodepool.Succeeded}, {State: nodepool.Running}, {User: "a\x00\xff"},
	} {
		for _, f.Descending = range []bool{false, true} {
			var want []nodepool.JobID
			for _, j := range all {
				if cmp.Or(f.User, j.User) == j.User && cmp.Or(f.Class, j.Class) == j.Class && cmp.Or(f.State, j.State) == j.State &&
					strings.Contains(strings.ToLower(j.Name), strings.ToLower(f.Name)) {
					want = append(want, j.ID)
				}
			}
			if f.Descending {
				slices.Reverse(want)
			}
			require.Equal(t, want, r.pageThrough(f, 7), "%+v", f)
		}
	}
	jobs, err := r.FinishedJobsByID(t.Context(), []nodepool.JobID{9, 1000, 2})
	require.NoError(t, err)
	require.Equal(t, dump([]*nodepool.Job{all[1], all[8]}), dump(jobs))
}

func TestRetentionEmptiesTheTablesButKeepsTheCounters(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	var ids []nodepool.JobID
	first := r.submit(time.Second, slices.Repeat([]nodepool.Request{request("ann", 1)}, 2*sweepRows+1)...)
	for job := range r.snapshot.Jobs(0) {
		ids = append(ids, job.ID)
	}
	r.addMachine(time.Second, "node", 8)
	r.release(time.Second, ids...)
	ended := r.cluster.Now()

	require.NoError(t, r.lease.Prune(t.Context(), ended+1))
	require.NoError(t, r.lease.Prune(t.Context(), ended-5e6), "a longer retention time follows a shorter one")
	for _, table := range []string{"finished_jobs", "job_events", "past_reasons", "live_reasons"} {
		require.Zero(t, r.count(`SELECT count(*) FROM `+table), table)
	}
	require.EqualValues(t, 1, r.count(`SELECT count(DISTINCT at) FROM journal`))
	usage, err := r.Usage(t.Context(), 0, ended+100, Grouping{})
	require.NoError(t, err)
	require.Equal(t, &Usage{From: ended + 1, To: ended + 100}, usage)

	checkReload(r, map[string]bool{})
	require.Equal(t, first+nodepool.JobID(len(ids)), r.submit(time.Second, request("ann", 1)))
}

func TestReceiptsLastADay(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	var receipts []Receipt
	for _, age := range []time.Duration{26 * time.Hour, 24 * time.Hour} {
		r.cluster.Advance(r.Now() - nodepool.Time(age.Microseconds()))
		r.after(0, nil)
		receipts = append(receipts, Receipt{ReceiptKey("ann", age.String()), HashOf("body"), []byte("memo")})
		_, err := r.lease.Commit(&Update{After: r.snapshot, Receipts: receipts[len(receipts)-1:]}).Wait()
		require.NoError(t, err)
	}
	require.NoError(t, r.lease.Expire(t.Context()))
	kept, err := r.lease.Recall([]Hash{receipts[0].Key, receipts[1].Key})
	require.NoError(t, err)
	require.Equal(t, map[Hash]Receipt{receipts[1].Key: receipts[1]}, kept)
}

func TestATaskThatEndsRewritesLittleOfAFragmentedArray(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	spec, sweep := machine("node", 64), request("ann", 1)
	spec.Agent = &nodepool.Agent{}
	sweep.Batch, sweep.Exec = &nodepool.Batch{Array: model.Numbered(1_000_000)}, &nodepool.Exec{Command: []string{"work"}}
	r.after(time.Second, func(c *nodepool.Cluster) { require.NoError(t, c.PutMachines([]nodepool.MachineSpec{spec})) })
	id := r.submit(time.Second, sweep)
	scattered, err := model.ParseArray("5000-999999:50")
	require.NoError(t, err)
	r.after(time.Second, func(c *nodepool.Cluster) { require.NoError(t, c.EndTasks(id, scattered, nodepool.EndCancelled, "ann")) })
	require.Zero(t, r.count(`SELECT count(*) FROM task_results`), "tasks that never began have no row")

	r.after(time.Second, func(c *nodepool.Cluster) { c.Exited(id, 20, nodepool.Exit{}) })
	require.Less(t, r.rewritten("job_pages", "length(record)")+r.rewritten("live_jobs", "length(status || events)"), int64(3000))
	checkReload(r, map[string]bool{})
}

func TestASuccessorWithdrawsThePromisesThatANewQuantumHasVoided(t *testing.T) {
	t.Parallel()
	const document = "nodepools: [{name: default, quantum: %s}]\nclasses: [{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}, " +
		"{name: normal, policy: FAIR_SHARE, nodepool: default, default: true}]"
	r := newRig(t, fmt.Sprintf(document, "1GiB"))
	r.addMachine(0, "node", 16)
	victim := request("bob", 16)
	victim.Class = "normal"
	r.submit(time.Second, victim)
	first := r.submit(time.Second, request("ann", 3), request("ann", 3), request("ann", 3))
	sizes := func(phase nodepool.Phase) (gibs []int64) {
		for job := range r.snapshot.Jobs(first - 1) {
			for _, p := range job.List(phase) {
				gibs = append(gibs, p.Resources.Get(quantity.Memory)>>30)
			}
		}
		return gibs
	}
	load := func() *State {
		state, err := r.lease.Load(t.Context())
		require.NoError(t, err)
		return state
	}

	r.after(time.Second, func(c *nodepool.Cluster) {
		cfg, err := config.Parse(fmt.Appendf(nil, document, "4GiB"))
		require.NoError(t, err)
		require.NoError(t, c.SetConfig(cfg))
		c.SetBudget(1)
	})
	require.Equal(t, []int64{3, 3}, sizes(nodepool.Promised), "one slice has been stored")

	r.restore(load())
	r.after(time.Minute, nil)
	require.Equal(t, []int64{4, 4, 4}, sizes(nodepool.Active))
	require.Empty(t, load().Voided)
}
