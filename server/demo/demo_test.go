package demo

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/servertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T) (*servertest.Server, *Demo) {
	s := servertest.Start(t)
	admin, err := s.Ops.Authenticate(s.AdminToken)
	must(t, err)
	d, err := Load(t.Context(), s.Ops, admin)
	must(t, err)
	return s, d
}

func TestShowsEveryDeferralWhileWorkFlows(t *testing.T) {
	t.Parallel()
	s, d := load(t)
	for _, code := range slices.DeleteFunc(slices.Clone(nodepool.Codes), func(code nodepool.Code) bool { return code == nodepool.BeingScheduled }) {
		if d.Examples[code] == 0 {
			t.Errorf("nothing shows %s", code)
		}
	}
	var examples []example
	must(t, json.Unmarshal(jobsJSON, &examples))
	check := func(settled bool) {
		t.Helper()
		for i, e := range examples {
			job, err := s.Admin.Job(t.Context(), int64(i+1))
			must(t, err)
			var got nodepool.Code
			if job.Deferral != nil {
				got = job.Deferral.Code
			}
			// The contended pool's jobs win and lose processes as work comes and goes.
			contended := job.Class == "production" || job.Class == "research" || job.Class == "urgent"
			if got != e.Shows && (!contended || settled && e.Shows != "") {
				t.Errorf("%s is %s with %+v, and should show %q", job.Name, job.State, job.Deferral, e.Shows)
			}
		}
	}
	check(true)

	random, now := rand.New(rand.NewPCG(1, 1)), time.Now()
	for n := range 200 {
		now = now.Add(arrivalEvery)
		must(t, d.step(t.Context(), now, kinds[n%len(kinds)], random))
	}
	check(false)
	finished, err := s.Admin.Jobs(t.Context(), client.JobQuery{JobFilter: client.JobFilter{State: nodepool.Succeeded}})
	must(t, err)
	if len(finished.Jobs) < 50 || len(d.ends) > 50 {
		t.Errorf("%d jobs have finished and %d are flowing", len(finished.Jobs), len(d.ends))
	}
}

// The welcome text tells a visitor to apply this job's first remedy.
func TestTheSuggestedRemedyStartsItsJob(t *testing.T) {
	t.Parallel()
	s, d := load(t)
	explanation, err := s.Admin.Explain(t.Context(), d.Examples[nodepool.NoHostLargeEnough])
	must(t, err)
	if len(explanation.Remedies) == 0 || explanation.Remedies[0].Outcome != "starts_now" {
		t.Errorf("the remedies are %+v", explanation.Remedies)
	}
}
