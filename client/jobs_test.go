package client_test

import (
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/servertest"
)

func TestAllJobsJoinsThePagesInOrder(t *testing.T) {
	t.Parallel()
	c, _ := lossyClient(servertest.Start(t))
	must(c.SubmitBatch(t.Context(), make([]client.Request, 25)))

	jobs := must(c.AllJobs(t.Context(), client.JobQuery{Page: client.Page{Limit: 4}}))
	if len(jobs) != 25 {
		t.Fatalf("%d jobs, want 25", len(jobs))
	}
	for i, job := range jobs {
		if job.ID != int64(i+1) {
			t.Errorf("job %d is at position %d", job.ID, i)
		}
	}
}
