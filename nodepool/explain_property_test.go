package nodepool_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

var moreSites = flag.Int("sites", 1, "multiplies the number of random clusters that are explained")

// eachRandomSite plays seeded histories that use every feature, and calls check at points along each.
func eachRandomSite(t *testing.T, seeds int, check func(*randomSite)) {
	t.Parallel()
	for seed := range uint64(seeds * *moreSites) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := &randomSite{Rand: rand.New(rand.NewPCG(seed, 3))}
			r.site = newSite(t, r.document())
			for i := range 1 + r.IntN(6) {
				r.do(func(c *nodepool.Cluster) error { return c.PutMachines([]nodepool.MachineSpec{r.machine(i)}) })
			}
			for step := range 36 {
				if r.act(); step%12 == 11 {
					check(r)
				}
			}
		})
	}
}

func waitingJobs(c *nodepool.Cluster) (jobs []*nodepool.Job) {
	for job := range c.Jobs(0) {
		if c.Deferral(job) != nil {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func gotMore(c *nodepool.Cluster, was *nodepool.Job) bool {
	job := c.Job(was.ID)
	if job != nil && job.IsArray() && slices.ContainsFunc(job.List(nodepool.Active), func(p *nodepool.Process) bool { return was.In(nodepool.Active).Get(int64(p.Serial)) == nil }) {
		return true // a task may have taken another's room
	}
	return job != nil && job.State == nodepool.Running && (job.In(nodepool.Active).Len() > was.In(nodepool.Active).Len() || c.Deferral(job) == nil)
}

func TestFunnelCountsEachMachineOnce(t *testing.T) {
	eachRandomSite(t, 40, func(r *randomSite) {
		for _, job := range waitingJobs(r.now) {
			e, rules := r.explain(job.ID), r.now.Config().Class(job.Class)
			usable := 0
			for m := range r.now.Machines("") {
				if m.Nodepool == rules.Pool.Name || rules.Policy == config.FairShare && rules.Pool.Parent == nil {
					usable++
				}
			}
			counted := e.Funnel.Fit
			for _, stage := range e.Funnel.Stages {
				counted += stage.Excluded
			}
			if counted != usable || e.Funnel.Machines != usable {
				r.t.Fatalf("job %d may use %d machines; its funnel is %+v", job.ID, usable, e.Funnel)
			}
			row := slices.Index(nodepool.Codes, e.Deferral.Code)
			if single := job.Processes == 1 && job.Driver == nil; single && e.Funnel.Fit > 0 &&
				(row < 4 || e.Deferral.Code == nodepool.MaintenanceAhead || e.Deferral.Code == nodepool.HostsUnavailable) {
				r.t.Fatalf("job %d waits as %s, but its funnel is %+v", job.ID, e.Deferral.Code, e.Funnel)
			}
			for _, also := range e.Also {
				if also.Message == e.Deferral.Message {
					r.t.Fatalf("job %d has its deferral among its other reasons: %s", job.ID, also.Message)
				}
			}
		}
	})
}

// startsAfterEnding reports whether the job gets room that it did not have to preempt for.
func startsAfterEnding(s *site, job *nodepool.Job, ended []nodepool.JobID) bool {
	return gotMore(afterEnding(s, job, ended), job)
}

// afterEnding ends some jobs, with every other waiting job held back.
func afterEnding(s *site, job *nodepool.Job, ended []nodepool.JobID) *nodepool.Cluster {
	fork := s.now.Fork()
	for other := range s.now.Jobs(0) {
		switch {
		case other.ID == job.ID:
		case other.State != nodepool.Running || slices.Contains(ended, other.ID):
			fork.End(other.ID, nodepool.EndCancelled, "")
			for _, p := range other.List() {
				fork.Exited(other.ID, p.Serial, nodepool.Exit{Code: 1})
			}
		}
	}
	after, _ := fork.Commit()
	return after
}

func TestEndingTheBlockersMakesRoomAndNoneIsSpare(t *testing.T) {
	checked := 0
	t.Cleanup(func() {
		if checked < 200 {
			t.Errorf("only %d jobs had blockers to check", checked)
		}
	})
	eachRandomSite(t, 100, func(r *randomSite) {
		// A running job that wants more would take the room too, and cannot be set aside without ending it.
		for _, job := range waitingJobs(r.now) {
			if job.State == nodepool.Running {
				r.do(func(c *nodepool.Cluster) error {
					request, shape := job.Request, *job.Shape
					if request.Shape = &shape; job.IsArray() {
						shape.Paused = nodepool.PausedByOwner
					} else if job.Exec == nil {
						shape.Processes = max(1, r.explain(job.ID).Held)
					} else {
						shape.MaxRunning = max(1, r.explain(job.ID).Held)
					}
					return c.Patch(job.ID, request)
				})
			}
		}
		waiting := waitingJobs(r.now)
		if slices.ContainsFunc(waiting, func(job *nodepool.Job) bool { return job.State == nodepool.Running }) {
			return
		}
		for _, job := range waiting {
			e := r.explain(job.ID)
			var ids []nodepool.JobID
			for _, blocker := range e.Blockers {
				ids = append(ids, nodepool.JobID(blocker.Job))
			}
			if slices.Index(nodepool.Codes, e.Deferral.Code) <= slices.Index(nodepool.Codes, nodepool.HostsUnavailable) {
				if len(ids) > 0 {
					r.t.Fatalf("job %d waits as %s, but has blockers %v", job.ID, e.Deferral.Code, ids)
				}
				continue
			}
			if job.Progress != nil || len(job.List()) > 0 {
				continue // a back-off or a promise has its own say
			}
			if len(ids) == 0 {
				var all []nodepool.JobID
				for other := range r.now.Jobs(0) {
					all = append(all, other.ID)
				}
				if !startsAfterEnding(r.site, job, nil) && startsAfterEnding(r.site, job, all) {
					r.t.Fatalf("job %d has no blockers, though only endings would start it: %s", job.ID, e.Deferral.Message)
				}
				continue
			}
			checked++
			if afterEnding(r.site, job, ids).Job(job.ID).Count() == 0 { // it may have to preempt as well
				r.t.Fatalf("ending %v does not start job %d: %s", ids, job.ID, e.Deferral.Message)
			}
			for i := range ids {
				if startsAfterEnding(r.site, job, slices.Delete(slices.Clone(ids), i, i+1)) {
					r.t.Fatalf("of the blockers %v of job %d, %d is spare: %s", ids, job.ID, ids[i], e.Deferral.Message)
				}
			}
		}
	})
}

func TestEveryRemedyHasItsOutcome(t *testing.T) {
	kinds, stuck, unhelped := map[string]int{}, 0, 0
	t.Cleanup(func() {
		if len(kinds) < 17 || unhelped*10 > stuck {
			t.Errorf("%d of %d jobs that needed someone to act had no remedy; those seen were %v", unhelped, stuck, kinds)
		}
	})
	eachRandomSite(t, 60, func(r *randomSite) {
		for _, job := range waitingJobs(r.now) {
			e := r.explain(job.ID)
			if e.Deferral.ActionBy != nodepool.Nobody && job.Exec == nil {
				if stuck++; len(e.Remedies) == 0 {
					unhelped++
					r.t.Logf("no remedy for: %s", e.Deferral.Message)
				}
			}
			for _, remedy := range e.Remedies {
				kinds[remedy.Kind]++
				r.checkRemedy(job, remedy)
			}
		}
	})
}

func TestDryRunEqualsSubmitting(t *testing.T) {
	eachRandomSite(t, 30, func(r *randomSite) {
		for range 4 {
			request := r.request()
			plan, planErr := r.now.PlanJob(request)
			if planErr == nil {
				for _, remedy := range plan.Explain(factsOf(plan.After)).Remedies {
					r.checkRemedy(plan.Job, remedy)
				}
			}
			before := r.now
			var ids []nodepool.JobID
			err := r.try(func(c *nodepool.Cluster) (err error) {
				ids, err = c.Submit([]nodepool.Request{request})
				return err
			})
			if !reflect.DeepEqual(err, planErr) {
				r.t.Fatalf("the plan's refusal is %v, and the submission's %v", planErr, err)
			} else if err != nil {
				continue
			}
			job := r.now.Job(ids[0])
			if got, want := decision(plan.After, plan.Job), decision(r.now, job); got != want {
				r.t.Fatalf("planned %s\ngot %s", got, want)
			}
			if want := losers(before, r.now); !slices.Equal(plan.Preempts, want) {
				r.t.Fatalf("planned to preempt %v, and preempted %v", plan.Preempts, want)
			}
		}
	})
}

func decision(c *nodepool.Cluster, job *nodepool.Job) string {
	text := fmt.Sprint(job.State, c.Deferral(job))
	for _, p := range job.List() {
		text += fmt.Sprint(p.Machine, p.Phase, p.Resources, p.Ports, p.Volumes)
	}
	return text
}

// losers returns the jobs with a process that was active and has been taken.
func losers(before, after *nodepool.Cluster) (ids []nodepool.JobID) {
	for was := range before.Jobs(0) {
		if slices.ContainsFunc(was.List(), func(p *nodepool.Process) bool {
			return p.Phase == nodepool.Active && !slices.ContainsFunc(after.Job(was.ID).List(), func(now *nodepool.Process) bool {
				return now.Serial == p.Serial && now.Phase == nodepool.Active
			})
		}) {
			ids = append(ids, was.ID)
		}
	}
	return ids
}

func TestConfigurationPlanEqualsApplying(t *testing.T) {
	eachRandomSite(t, 100, func(r *randomSite) {
		cfg, before := parsed(r.t, r.document()), r.now
		apply := func(c *nodepool.Cluster) error { return c.SetConfig(cfg) }
		impact, planErr := before.Plan(apply)
		if err := r.try(apply); !reflect.DeepEqual(err, planErr) {
			r.t.Fatalf("the plan's refusal is %v, and the change's %v", planErr, err)
		}
		want := nodepool.Impact{Preempts: losers(before, r.now)}
		for was := range before.Jobs(0) {
			job := r.now.Job(was.ID)
			old, fresh := before.Deferral(was), r.now.Deferral(job)
			switch wasStuck := old != nil && old.ActionBy != nodepool.Nobody; {
			case was.State == nodepool.Deferred && job.State == nodepool.Running:
				want.Starts = append(want.Starts, job.ID)
			case fresh != nil && fresh.ActionBy != nodepool.Nobody && !wasStuck:
				want.BecomesImpossible = append(want.BecomesImpossible, job.ID)
			case fresh != nil && fresh.ActionBy == nodepool.Nobody && wasStuck:
				want.BecomesPossible = append(want.BecomesPossible, job.ID)
			}
		}
		if fmt.Sprint(impact) != fmt.Sprint(want) {
			r.t.Fatalf("planned %+v\ngot %+v", impact, want)
		}
	})
}

func TestEstimateHoldsWhenJobsUseTheirLimits(t *testing.T) {
	eachRandomSite(t, 30, func(r *randomSite) {
		for _, job := range waitingJobs(r.now) {
			estimate := r.explain(job.ID).Estimate
			if estimate.Basis == "" {
				r.t.Fatalf("job %d's estimate has no basis", job.ID)
			}
			if estimate.StartBy == nil || estimate.Promise {
				continue
			}
			later, served := r.copy(), false
			for !served && later.now.Now() < nodepool.TimeOf(*estimate.StartBy) {
				later.wait(30 * time.Second) // every duration in these histories is a multiple of it
				served = gotMore(later.now, job) || later.now.Job(job.ID).StartedAt > job.StartedAt
			}
			if !served {
				r.t.Fatalf("job %d was to start by %s, but then: %+v", job.ID, estimate.StartBy, later.now.Deferral(later.now.Job(job.ID)))
			}
		}
	})
}

func TestSurveyFollowsSnapshots(t *testing.T) {
	var followed nodepool.Survey
	eachRandomSite(t, 30, func(r *randomSite) {
		for range 6 {
			r.act()
			var fresh nodepool.Survey
			fresh.Update(r.now)
			followed.Update(r.now)
			if got, want := summaries(&followed, r.now), summaries(&fresh, r.now); !reflect.DeepEqual(got, want) {
				r.t.Fatalf("followed %+v\nafresh %+v", got, want)
			}
			jobs, used := map[string]int{}, map[string]int64{}
			for job := range r.now.Jobs(0) {
				if d := r.now.Deferral(job); d != nil {
					jobs[job.Class+string(d.Code)]++
				}
				for _, p := range job.List() {
					if p.Phase != nodepool.Promised {
						used[job.Class] += p.Resources.Get(quantity.Memory)
					}
				}
			}
			for _, group := range followed.Deferrals(r.now.Now()).Groups {
				jobs[group.Class+group.Code] -= group.Jobs
			}
			for _, class := range followed.Shares().Classes {
				used[class.Name] -= class.Use.Get(quantity.Memory)
			}
			for group, count := range jobs {
				if count != 0 {
					r.t.Fatalf("the group %s is out by %d jobs", group, count)
				}
			}
			for class, bytes := range used {
				if bytes != 0 {
					r.t.Fatalf("class %s's use is out by %d bytes", class, bytes)
				}
			}
		}
	})
}

func summaries(s *nodepool.Survey, c *nodepool.Cluster) []any {
	all := []any{s.Deferrals(c.Now()), s.Shares()}
	for _, pool := range c.Config().Pools {
		all = append(all, s.Nodepool(pool.Name))
	}
	for _, class := range c.Config().Classes {
		all = append(all, s.Class(class.Name))
	}
	return all
}
