package api_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/internal/loop"
)

func TestChangesMadeAtOnceAreAllKept(t *testing.T) {
	const each = 12
	s := start(t)
	job := s.admin.submit(`{"command": ["work"]}`)
	var writers sync.WaitGroup
	for i := range each {
		admin := s.as(fmt.Sprint("admin", i), client.RoleAdmin)
		other := s.as(fmt.Sprint("other", i), client.RoleAdmin)
		writers.Go(func() { s.admin.send("PATCH", job, fmt.Sprintf(`{"env": {"A%d": "1"}}`, i)).want(200) })
		writers.Go(func() { admin.send("PUT", fmt.Sprint("/users/a", i), `{"limit": {"jobs": 1}}`).want(200) })
		writers.Go(func() {
			steps := `{"job": 1, "patch": {"env": {"B%d": "1"}}, "user": {"name": "b%[1]d", "limit": {"jobs": 1}}}`
			other.send("POST", "/remedies", fmt.Sprintf(steps, i)).want(200)
		})
	}
	writers.Wait()
	patched, err := s.Admin.Job(t.Context(), 1)
	require.NoError(t, err)
	assert.Len(t, patched.Env, 2*each)
	users, err := s.Admin.Users(t.Context())
	require.NoError(t, err)
	assert.Len(t, users.Users, 2*each)

	for range 2 { // the repeat finds nothing to delete
		s.admin.send("DELETE", "/users/a0", "", "Idempotency-Key", "once").want(204)
	}
}

func TestARemedyEndsManyJobsInSlices(t *testing.T) {
	const many = 2500
	s := start(t)
	ann := s.User("ann")
	jobs, err := ann.SubmitBatch(t.Context(), make([]client.Request, 1+many))
	require.NoError(t, err)
	steps := client.Steps{Job: jobs[0].ID}
	for _, job := range jobs[1:] {
		steps.Cancel = append(steps.Cancel, job.ID)
	}
	var largest atomic.Int64
	s.Loop.Observe(func(commit *loop.Commit) { largest.Store(max(largest.Load(), int64(len(commit.Changes.Jobs)))) })
	require.NoError(t, ann.ApplyRemedy(t.Context(), client.Remedy{Steps: steps}))
	s.admin.get("/jobs?state=live").has("jobs.*.id", "[1]")
	assert.Less(t, largest.Load(), int64(many))
}
