package nodepool_test

import (
	"errors"
	"testing"

	"github.com/berth/berth/nodepool"
)

func TestRefusesNegativeProcessesForARunningJob(t *testing.T) {
	s := siteWith(t, "", "- {name: normal, policy: FAIR_SHARE, nodepool: all}")
	s.add("memory: 64GiB, cpu: 16", "a")
	job := s.now.Job(s.submit(nodepool.Shape{Class: "normal", Processes: 4}, "memory: 1GiB"))

	shape := *job.Shape
	shape.Processes = -2
	fork := s.now.Fork()
	refusal, ok := errors.AsType[*nodepool.Error](fork.Patch(job.ID, nodepool.Request{Shape: &shape}))
	if held := len(fork.Job(job.ID).List()); !ok || refusal.Field != "processes" || held != 4 {
		t.Errorf("the refusal is %v, and the job holds %d of its 4 processes", refusal, held)
	}
}
