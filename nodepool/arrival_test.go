package nodepool_test

import (
	"cmp"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

func noRecords([]nodepool.JobID) error { return nil }

// expect accepts a batch in parts of some weight, on a site whose passes may be put off as the server's are.
func (s *site) expect(weight int, requests ...nodepool.Request) (first nodepool.JobID, err error) {
	parts, err := s.now.Fork().Divide(requests, weight)
	if err != nil {
		return 0, err
	}
	s.working.StopWhen(func(int) bool { return false })
	s.do(func(c *nodepool.Cluster) (err error) { first, err = c.Expect(parts); return err })
	return first, nil
}

func (s *site) arrive(failure string) {
	s.do(func(c *nodepool.Cluster) error { return c.Arrive(noRecords, failure) })
}

func after(job nodepool.JobID, on model.Trigger) *nodepool.Batch {
	return &nodepool.Batch{After: []nodepool.Dependency{{Job: job, On: on}}}
}

func plainAndService() (plain, service nodepool.Request) {
	plain = nodepool.Request{Shape: &nodepool.Shape{User: "ann"}}
	service = plain
	service.Name, service.Exec = "web", &nodepool.Exec{Command: []string{"serve"}, Service: &model.ServiceSpec{}}
	return plain, service
}

func TestOneUsersBatchIsDecidedInPartsAsItIsWhole(t *testing.T) {
	t.Parallel()
	const document = `
nodepools: [{name: all}]
classes:
- {name: urgent, policy: FIXED_SHARE, nodepool: all, priority: 1}
- {name: fixed, policy: FIXED_SHARE, nodepool: all, priority: 5}
- {name: fair, policy: FAIR_SHARE, nodepool: all, priority: 5}
- {name: late, policy: FIXED_SHARE, nodepool: all, priority: 9}`
	for seed := range uint64(100) {
		r := &randomSite{newSite(t, document), rand.New(rand.NewPCG(seed, 0))}
		r.add("memory: 32GiB, cpu: 32", "m0", "m1", "m2", "m3")
		requests := make([]nodepool.Request, 10+r.IntN(40))
		for i := range requests {
			requests[i].Shape = &nodepool.Shape{
				User: "ann", Class: oneOf(r, "urgent", "fixed", "fair", "fair", "late"), Nice: oneOf(r, 0, 0, 5), Processes: oneOf(r, 1, 1, 3),
				Resources: quantity.List{{Name: "memory", Value: gib(oneOf(r, 1, 2, 4, 8))}},
			}
			if i > 0 && r.oneIn(6) {
				requests[i].Class, requests[i].Batch = "fixed", after(-nodepool.JobID(1+r.IntN(i)), model.OnSuccess)
			}
		}
		whole := r.copy()
		whole.submitAll(requests...)
		_, err := r.expect(1+r.IntN(8), requests...)
		require.NoError(t, err)
		for r.now.Arriving(0) {
			r.arrive("")
		}
		require.NoError(t, r.now.Check(), "seed %d", seed)
		for job := range whole.now.Jobs(0) {
			parted := r.now.Job(job.ID)
			require.Equal(t, decision(whole.now, job), decision(r.now, parted), "seed %d, job %d", seed, job.ID)
			require.Equal(t, job.Count(), parted.Count(), "seed %d, job %d: nothing is handed out and taken back", seed, job.ID)
		}
	}
}

func TestWhatABatchReliesOnIsKeptUntilItHasArrived(t *testing.T) {
	s := siteWith(t, "")
	plain, service := plainAndService()
	first, err := s.expect(1, plain, service)
	require.NoError(t, err)

	submit := func(request nodepool.Request) error {
		return s.try(func(c *nodepool.Cluster) error { _, err := c.Submit([]nodepool.Request{request}); return err })
	}
	early := plain
	early.Batch = after(first, model.OnEnd)
	require.ErrorContains(t, submit(early), "there is no job 1")
	require.ErrorContains(t, submit(service), "web is the name of a service")
	require.ErrorContains(t, s.try(func(c *nodepool.Cluster) error {
		return c.SetConfig(parsed(t, "nodepools: [{name: all}]\nclasses:\n"+fairClass))
	}), "class fixed cannot be removed")

	require.NoError(t, submit(plain))
	require.NotNil(t, s.now.Job(first+2), "the batch's ids are kept for it")
	s.arrive("")
	require.NoError(t, submit(early))
	require.Equal(t, s.now.Job(first).SubmittedAt, s.now.Now())
}

func TestAJobThatCannotArriveAsAskedIsCancelledWithTheCause(t *testing.T) {
	s := siteWith(t, "")
	plain := nodepool.Request{Shape: &nodepool.Shape{User: "ann"}}
	dependant := plain
	dependant.Batch = after(-1, model.OnSuccess)
	first, err := s.expect(1, plain, dependant)
	require.NoError(t, err)
	for i, failure := range []string{"it failed", ""} {
		require.NoError(t, s.working.Arrive(noRecords, failure))
		_, changes := s.working.Commit()
		job := changes.Jobs[0].After
		require.Equal(t, first+nodepool.JobID(i), job.ID)
		require.Equal(t, nodepool.Cancelled, job.State)
		require.Contains(t, job.Outcome.Cause, cmp.Or(failure, "no record of how job 1 ended"))
	}
}

func TestAServiceCanBePatchedBeforeTheRestOfItsBatchHasArrived(t *testing.T) {
	s := siteWith(t, "")
	plain, service := plainAndService()
	first, err := s.expect(1, service, plain)
	require.NoError(t, err)
	s.arrive("")
	s.do(func(c *nodepool.Cluster) error { return c.Patch(first, c.Job(first).Request) })
}

func TestAnArrayDoesNotArriveToFollowTasksThatAPatchHasRemoved(t *testing.T) {
	s := siteWith(t, "")
	ten, err := model.ParseArray("1-10")
	require.NoError(t, err)
	five, err := model.ParseArray("1-5")
	require.NoError(t, err)
	leader := nodepool.Request{Shape: &nodepool.Shape{User: "ann"}, Batch: &nodepool.Batch{Array: ten}}
	follower := leader
	follower.Batch = after(-1, model.OnEach)
	follower.Batch.Array = ten
	first, err := s.expect(1, leader, follower)
	require.NoError(t, err)
	s.arrive("")
	patched := s.now.Job(first).Request
	patched.Batch = &nodepool.Batch{Array: five}
	s.do(func(c *nodepool.Cluster) error { return c.Patch(first, patched) })

	require.NoError(t, s.working.Arrive(noRecords, ""))
	job := s.working.Job(first + 1)
	require.Equal(t, nodepool.Cancelled, job.State, "tasks 6-10 would start with nothing before them")
	require.Contains(t, job.Outcome.Cause, "the array of job 1 was changed")
}
