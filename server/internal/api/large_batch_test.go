package api_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/server/ops"
	"github.com/berth/berth/store/pgtest"
)

func TestALargeBatchIsCheckedWholeAndRepeatedOnce(t *testing.T) {
	s := start(t, func(o *server.Options) { o.MaxLiveJobs = 5000 })
	s.machine("node1", "64GiB")
	ann := s.as("ann", client.RoleUser)
	const whole = `"resources": {"memory": "64GiB"}`
	batch := func(last string) string {
		return `{"jobs": [` + repeated(`{"nice": 5, `+whole+`}`, 2999) + `, ` + last + `]}`
	}
	ann.send("POST", "/jobs/batch", batch(`{"class": "fixd"}`)).want(422).has("errors.0.field", `"jobs[2999].class"`)
	ann.get("/jobs").has("jobs", "[]")

	for range 2 { // the repeat would be over the quota
		ann.send("POST", "/jobs/batch", batch(`{`+whole+`}`), "Idempotency-Key", "k").want(201).
			has("jobs.0.id", "1", "jobs.0.state", `"deferred"`, "jobs.2999.id", "3000", "jobs.2999.state", `"running"`)
	}
	ann.send("POST", "/jobs/batch", batch(`{}`)).want(429).mentions("ann has 3000 live jobs")
	ann.send("POST", "/jobs/cancel", `{"state": "live"}`).has("count", "3000")
	ann.send("POST", "/jobs/batch", batch(`{`+whole+`}`), "Idempotency-Key", "k").want(201).has("jobs.0.id", "1", "jobs.0.state", `"cancelled"`)
	pgtest.Exec(t, s.DatabaseURL, `ALTER TABLE arrivals ADD CONSTRAINT none_is_left CHECK (false)`)
}

// waitingContext tells when a call has begun to wait.
type waitingContext struct {
	context.Context
	waits func()
}

func (c waitingContext) Done() <-chan struct{} {
	c.waits()
	return c.Context.Done()
}

func TestCancellingByFilterTakesAllOfABatchThatIsArriving(t *testing.T) {
	const jobs = 3000
	s := start(t)
	ann := ops.Caller{Name: "ann", Role: client.RoleUser}
	partMade, resume := s.HoldAt(func(commit *loop.Commit) bool { return len(commit.Changes.Arrived) > 0 })
	submitted := make(chan error, 1)
	go func() {
		_, err := s.Ops.SubmitBatch(t.Context(), ann, make([]client.Request, jobs))
		submitted <- err
	}()
	<-partMade
	ended, err := s.Ops.CancelJobs(waitingContext{t.Context(), resume}, ann, client.Selection{JobFilter: client.JobFilter{State: client.Live}})
	require.NoError(t, err)
	require.NoError(t, <-submitted)
	require.Equal(t, jobs, ended.Count)
}
