package store

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/internal/meter"
)

// pageSize is how many processes a page has.
const pageSize = 16

const busyConfig = `
allotment: 100GiB
nodepools: [{name: default}]
classes:
  - {name: reserve, policy: RESERVE, nodepool: default, default: true, reserve_overage: 64GiB}
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, hold_after: 1m}
  - {name: normal, policy: FAIR_SHARE, nodepool: default, default: true, preempt_grace: 2m}
`

// randomCommand does something that users, admins or agents might. Refusals are part of the mix.
func randomCommand(rng *rand.Rand, c *nodepool.Cluster) {
	name := fmt.Sprint("node", rng.IntN(4))
	var job *nodepool.Job
	var process *nodepool.Process
	if jobs := slices.Collect(c.Jobs(0)); len(jobs) > 0 {
		if job = jobs[rng.IntN(len(jobs))]; job.Count() > 0 {
			process = job.List()[rng.IntN(job.Count())]
		}
	}
	switch n := rng.IntN(25); {
	case n < 2:
		spec := machine(name, 32<<rng.IntN(2))
		spec.Agent = &nodepool.Agent{Labels: map[string]string{"os": "linux"}}
		spec.Ports = []nodepool.PortRange{{First: 31000, Last: 31100}}
		spec.Volumes = []nodepool.Volume{{Name: "a", Size: 1 << 40}, {Name: "b", Size: 1 << 41}}
		_ = c.PutMachines([]nodepool.MachineSpec{spec})
	case n < 3:
		at := c.Now().Add(quantity.Duration(rng.IntN(2)) * quantity.Duration(time.Minute))
		c.Attribute(name + " drained by ann")
		_ = c.Drain(name, nodepool.Drain{Reason: "disk", By: "ann", At: at, Until: at.Add(quantity.Duration(5 * time.Minute))})
	case n < 4:
		_ = c.SetDown(name, rng.IntN(4) == 0)
	case n < 5:
		_ = cmp.Or(c.Resume(name, 0), c.RemoveMachine(name))
	case n < 12:
		r := randomRequest(rng)
		if job != nil && rng.IntN(3) == 0 {
			r.Batch = new(*r.StatedBatch())
			r.Batch.After = []nodepool.Dependency{{Job: job.ID, On: model.Triggers[rng.IntN(len(model.Triggers))]}}
			if job.IsArray() {
				r.Batch.Array, r.Batch.After[0].On = job.Batch.Array, model.OnEach
			}
		}
		_, _ = c.Submit([]nodepool.Request{r})
	case job == nil:
	case n < 14:
		first := rng.IntN(9000)
		tasks, _ := model.ParseArray(fmt.Sprintf("%d,%d-%d:700", rng.IntN(3), first+3, first+3000))
		_ = c.EndTasks(job.ID, tasks, nodepool.EndCancelled, "ann")
	case n < 16:
		c.End(job.ID, []nodepool.End{nodepool.EndReleased, nodepool.EndCancelled}[rng.IntN(2)], "ann")
	case n < 17:
		patch := randomRequest(rng)
		patch.User = job.User
		_ = c.Patch(job.ID, patch)
	case process == nil:
	case n < 22:
		c.Exited(job.ID, process.Serial, nodepool.Exit{Code: rng.IntN(4) / 3})
	case n < 23:
		_ = c.Initialized(job.ID, process.Serial)
	case n < 24:
		_ = c.Signal(job.ID, nodepool.Array{}, "USR1", "ann")
	default:
		_ = c.GiveBack(job.ID, process.Serial)
	}
}

func randomRequest(rng *rand.Rand) nodepool.Request {
	r := request([]string{"ann", "bob", "cy"}[rng.IntN(3)], 1<<rng.IntN(7))
	n := rng.IntN(10)
	r.Name, r.Team = fmt.Sprint("job ", n), []string{"", "optics", "lasers"}[n%3]
	switch rng.IntN(7) {
	case 0:
		r.Class = "reserve"
	case 1:
		r.Class, r.Processes, r.Resources = "normal", 1+rng.IntN(4*pageSize), resources(2, 100)
	case 2:
		r.Class, r.Processes, r.Driver = "normal", 3, &nodepool.Driver{Resources: resources(1, 100)}
	case 3:
		r.Ports, r.Volumes = []int{0}, []quantity.Size{1 << 39}
	}
	if rng.IntN(2) == 0 {
		r.Exec = &nodepool.Exec{Command: []string{"work"}, Env: map[string]string{"A": "b"}, Requeue: rng.IntN(2) == 0, Retries: new(rng.IntN(2))}
	}
	if rng.IntN(4) == 0 {
		r.Batch, r.MaxRunning = &nodepool.Batch{Array: model.Numbered([]int{3, 10_000}[rng.IntN(2)])}, 1+rng.IntN(2*pageSize)
	}
	if rng.IntN(2) == 0 {
		r.TimeLimit = quantity.Duration(time.Duration(1+rng.IntN(20)) * time.Minute)
	}
	return r
}

// A random history is stored, and all that the store can be asked is compared with the snapshots.
func TestTheDatabaseAgreesWithMemory(t *testing.T) {
	t.Parallel()
	const seeds, steps = 6, 250
	seen := map[string]bool{}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng, r := rand.New(rand.NewPCG(seed, 0)), newRig(t, busyConfig)
			var snapshots []*nodepool.Cluster
			final := map[nodepool.JobID]*nodepool.Job{}
			for step := range steps {
				changes := r.after(time.Duration(1+rng.IntN(30_000_000))*time.Microsecond, func(c *nodepool.Cluster) {
					for range rng.IntN(4) {
						randomCommand(rng, c)
					}
				})
				snapshots = append(snapshots, r.snapshot)
				for _, change := range changes.Jobs {
					final[change.After.ID] = change.After
				}
				if step%3 == 0 {
					checkReload(r, seen)
				}
				if step%60 == 59 {
					_, err := r.lease.saveTotals(t.Context(), r.snapshot.Now())
					require.NoError(t, err)
				}
			}
			checkJobs(r, snapshots, final, 0)
			checkUsage(r, rng, snapshots)
			checkStream(r, 0)

			half := steps / 2
			require.NoError(t, r.lease.Prune(t.Context(), snapshots[half].Now()))
			checkJobs(r, snapshots, final, snapshots[half].Now())
			checkUsage(r, rng, snapshots[half:])
			checkStream(r, slices.IndexFunc(r.events, func(e Event) bool { return e.At >= snapshots[half].Now() }))
			checkReload(r, seen)
		})
	}
	for _, state := range []string{"hold", "drain", "stopping", "promised", "later page", "progress", "retried task", "blocked task", "failed task", "broken condition"} {
		require.True(t, seen[state], "no reload met a %s", state)
	}
}

// checkReload compares what is loaded with the last snapshot, and then carries on from it.
func checkReload(r *rig, seen map[string]bool) {
	t, s := r.t, r.snapshot
	state, err := r.lease.Load(t.Context())
	require.NoError(t, err)
	var machines []*nodepool.Machine
	for m := range s.Machines("") {
		machines = append(machines, m.Machine)
	}
	require.Equal(t, dump(machines), dump(state.Machines))
	require.Equal(t, dump(s.Holds()), dump(state.Holds))
	require.Equal(t, dump(s.Bouts()), dump(state.Bouts))
	require.ElementsMatch(t, s.Uses(), state.Uses)
	require.Equal(t, s.Counters().Job, state.Counters.Job)
	checkReports(r)
	require.Len(t, state.Jobs, len(slices.Collect(s.Jobs(0))))
	cohorts := map[nodepool.CohortID]bool{}
	for _, job := range state.Jobs {
		for _, p := range job.List() {
			m, _ := s.Machine(p.Machine)
			p.MachineID = m.ID // as Restore does
		}
		require.Equal(t, dump(s.Job(job.ID)), dump(job))
		if job.Cohort != 0 {
			cohorts[job.Cohort] = true
			stored := state.Reasons[job.Cohort]
			stored.Since = max(stored.Since, job.JoinedAt)
			require.Equal(t, s.Deferral(s.Job(job.ID)), &stored)
		}
	}
	require.Len(t, state.Reasons, len(cohorts))
	require.Zero(t, r.count(`SELECT count(*) FROM task_results WHERE job NOT IN (SELECT id FROM report.jobs)`))
	r.restore(state)

	note := func(state string, met bool) { seen[state] = seen[state] || met }
	note("hold", len(r.snapshot.Holds()) > 0)
	for m := range r.snapshot.Machines("") {
		note("drain", len(m.Drains) > 0)
	}
	for job := range r.snapshot.Jobs(0) {
		note("progress", job.Progress != nil)
		note("blocked task", job.BlockedBy(0).Len() > 0)
		note("failed task", job.IsArray() && job.Tally().Failed > 0)
		note("broken condition", job.Awaits().Broken)
		for task := range job.TasksFrom(0) {
			note("retried task", len(task.Past().Failures) > 0)
		}
		for _, p := range job.List() {
			note("stopping", p.Phase == nodepool.Stopping)
			note("promised", p.Phase == nodepool.Promised)
			note("later page", p.Serial >= pageSize)
		}
	}
}

// checkReports compares the views with the last snapshot.
func checkReports(r *rig) {
	var want []string
	for m := range r.snapshot.Machines("") {
		want = append(want, fmt.Sprint(m.Name, " ", m.Nodepool, " ", m.ShareOrder, " ", m.State(r.snapshot.Now())))
	}
	for job := range r.snapshot.Jobs(0) {
		want = append(want, fmt.Sprint(job.ID, " ", job.Name, " ", job.User, " ", job.Class, " ", reasonText(job.State, r.snapshot.Deferral(job)), " ", job.StartedAt != 0))
	}
	rows, _ := r.pool.Query(r.t.Context(), `
		SELECT concat_ws(' ', name, nodepool, share_order, state) FROM report.machines UNION ALL
		SELECT concat_ws(' ', id, name, user_name, class, state, code, message, (started_at IS NOT NULL)::text) FROM report.jobs
		WHERE id NOT IN (SELECT id FROM finished_jobs)`)
	got, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(r.t, err)
	require.ElementsMatch(r.t, want, got)
}

// checkJobs compares finished jobs, and each job's spans at the time of every snapshot.
func checkJobs(r *rig, snapshots []*nodepool.Cluster, final map[nodepool.JobID]*nodepool.Job, cutoff nodepool.Time) {
	t := r.t
	for id, last := range final {
		finished, err := r.FinishedJob(t.Context(), id)
		history, historyErr := r.History(t.Context(), id)
		if r.snapshot.Job(id) != nil {
			require.ErrorIs(t, err, ErrNotFound)
		} else if last.Outcome.At < cutoff {
			require.ErrorIs(t, err, ErrNotFound)
			require.ErrorIs(t, historyErr, ErrNotFound)
			continue
		} else {
			require.NoError(t, err)
			require.Equal(t, dump(last), dump(finished))
			stored, err := r.Results(t.Context(), id, slices.Collect(maps.Keys(r.results[id])))
			require.NoError(t, err)
			require.Len(t, stored, len(r.results[id]))
			for position, result := range stored {
				require.Equal(t, dump(r.results[id][position]), dump(result))
			}
			require.EqualValues(t, 1, r.count(fmt.Sprintf(`SELECT count(*) FROM report.jobs WHERE id = %d AND state = '%s' AND end_kind = '%s' AND ended_at = '%s'`,
				id, last.State, last.Outcome.End, last.Outcome.At.UTC().Format(time.RFC3339Nano))))
		}
		require.NoError(t, historyErr)

		var events []nodepool.Event
		for _, event := range r.events {
			if event.Subject == AboutJob && event.Job == id {
				events = append(events, event.Event)
			}
		}
		require.Equal(t, events, history.Events)
		spans := history.Spans
		require.Equal(t, last.SubmittedAt, spans[0].From)
		require.Equal(t, last.State, spans[len(spans)-1].State)
		for _, s := range snapshots {
			for len(spans) > 1 && spans[1].From <= s.Now() {
				require.Equal(t, spans[0].Until, spans[1].From)
				spans = spans[1:]
			}
			if job := s.Job(id); job != nil {
				if want, got := reasonText(job.State, s.Deferral(job)), reasonText(spans[0].State, spans[0].Deferral); want != got {
					t.Fatalf("job %d at %d was %q, but its history says %q: %s", id, s.Now(), want, got, dump(history))
				}
			}
		}
	}
}

func reasonText(state nodepool.State, d *nodepool.Deferral) string {
	if d == nil {
		return string(state)
	}
	return fmt.Sprint(state, " ", d.Code, " ", d.Message)
}

// checkUsage adds up what each snapshot holds for as long as it lasts, over random periods.
func checkUsage(r *rig, rng *rand.Rand, snapshots []*nodepool.Cluster) {
	first, last := snapshots[0].Now(), snapshots[len(snapshots)-1].Now()+60e6
	for range 5 {
		from := first + nodepool.Time(rng.Int64N(int64(last-first)))
		to := from + nodepool.Time(rng.Int64N(int64(last-from)))
		sums := map[meter.Gauge]*big.Int{}
		for i, s := range snapshots {
			until := last
			if i+1 < len(snapshots) {
				until = snapshots[i+1].Now()
			}
			length := big.NewInt(int64(min(until, to) - max(s.Now(), from)))
			for job := range s.Jobs(0) {
				add := func(name string, amount int64) {
					if g := (meter.Gauge{Key: meter.Key{User: job.User, Class: job.Class, Team: job.Team}, Name: name}); length.Sign() > 0 && amount > 0 {
						product := new(big.Int).Mul(length, big.NewInt(amount))
						sums[g] = product.Add(product, cmp.Or(sums[g], new(big.Int)))
					}
				}
				if job.State == nodepool.Deferred {
					add(meter.Waiting, 1)
				}
				for _, p := range job.List() {
					if p.Phase == nodepool.Promised {
						continue
					}
					for _, amount := range p.Resources {
						add(amount.Name, amount.Value)
					}
					for _, volume := range p.Volumes {
						add(quantity.Disk, int64(volume.Size))
					}
				}
			}
		}
		want, got := map[meter.Gauge]string{}, map[meter.Gauge]string{}
		for g, sum := range sums {
			want[g] = sum.String()
		}
		usage, err := r.Usage(r.t.Context(), from, to, Grouping{User: true, Class: true, Team: true})
		require.NoError(r.t, err)
		for _, account := range usage.Accounts {
			if account.WaitingSeconds != 0 {
				got[meter.Gauge{Key: account.Key, Name: meter.Waiting}] = fmt.Sprintf("%.0f", account.WaitingSeconds*1e6)
			}
			for _, resource := range account.Resources {
				got[meter.Gauge{Key: account.Key, Name: resource.Name}] = resource.UnitMicroseconds.String()
			}
		}
		require.Equal(r.t, want, got)
	}
}

// checkStream reads the stream back, of which the first few events should be gone.
func checkStream(r *rig, gone int) {
	if gone > 0 {
		_, err := r.Events(r.t.Context(), EventID(gone-1))
		require.ErrorIs(r.t, err, ErrEventsGone)
	}
	for next := gone; next < len(r.events); {
		events, err := r.Events(r.t.Context(), EventID(next))
		require.NoError(r.t, err)
		require.Equal(r.t, r.events[next:next+len(events)], events)
		next += len(events)
	}
}
