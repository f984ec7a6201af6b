package notices

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store"
)

// site has no machines, so every job waits for an admin unless something else comes first.
type site struct {
	*testing.T
	cluster *nodepool.Cluster
	memory  *memory
	stored  []store.Notice
}

func newSite(t *testing.T) *site {
	t.Parallel()
	cfg, err := config.Resolve(config.Default())
	require.NoError(t, err)
	return &site{T: t, cluster: nodepool.New(cfg, nodepool.TimeOf(time.Now())), memory: newMemory(nil)}
}

func asking(user, address string) nodepool.Request {
	need, _ := model.OccasionsOf([]model.Occasion{model.AtActionNeeded})
	return nodepool.Request{Shape: &nodepool.Shape{User: user}, Batch: &nodepool.Batch{Notify: need, NotifyTo: address}}
}

func (s *site) submit(requests ...nodepool.Request) []nodepool.JobID {
	ids, err := s.cluster.Submit(requests)
	require.NoError(s, err)
	return ids
}

// after lets time pass and returns the jobs of each notice. A new leader must decide the same.
func (s *site) after(d time.Duration) (jobs [][]nodepool.JobID) {
	s.cluster.Advance(later(s.cluster.Now(), d))
	s.cluster.Pass()
	snapshot, _ := s.cluster.Commit()
	due := s.memory.due(snapshot)
	require.Equal(s, due, newMemory(s.stored).due(snapshot))
	s.stored = append(s.stored, due...)
	for _, notice := range due {
		jobs = append(jobs, notice.Jobs)
	}
	return jobs
}

func TestLikeNeedsShareANotice(t *testing.T) {
	s := newSite(t)
	s.submit(nodepool.Request{Shape: &nodepool.Shape{User: "ann"}}) // first in the cohort, and asks for nothing
	requests := slices.Repeat([]nodepool.Request{asking("ann", "")}, 5000)
	for i := range 100 {
		requests[i].Shape = &nodepool.Shape{User: "ann", TimeLimit: quantity.Duration(time.Duration(i) * time.Minute)}
	}
	anns, bobs := s.submit(requests...), s.submit(asking("bob", ""))
	require.Equal(t, [][]nodepool.JobID{anns, bobs}, s.after(time.Second))
	require.Empty(t, s.after(time.Hour))

	late := s.submit(asking("ann", "")) // its cohort's reason does not change
	require.Equal(t, [][]nodepool.JobID{late}, s.after(time.Second))
	require.Empty(t, s.after(keepFor-2*time.Hour))
	require.Equal(t, [][]nodepool.JobID{append(anns, late...), bobs}, s.after(2*time.Hour), "a weekly reminder")
}

func TestAFlappingReasonIsToldSeldom(t *testing.T) {
	s := newSite(t)
	s.submit(asking("ann", ""))
	told := 0
	for range 13 * 6 {
		told += len(s.after(5 * time.Minute))
		require.NoError(t, s.cluster.PutMachines([]model.MachineSpec{{Name: "small", Resources: quantity.List{}.With(quantity.Memory, 1).With(quantity.CPU, 1000)}}))
		told += len(s.after(5 * time.Minute))
		require.NoError(t, s.cluster.RemoveMachine("small"))
	}
	require.Equal(t, 2*3, told, "each of two reasons, at the start and after 6 and 12 hours")
}

func TestJobsGatherOnceAUsersBurstIsSpent(t *testing.T) {
	s := newSite(t)
	for i := range burst + 2 {
		s.submit(asking("ann", fmt.Sprint("address", i)))
	}
	require.Len(t, s.after(time.Second), burst)
	more, bobs := s.submit(asking("ann", fmt.Sprint("address", burst))), s.submit(asking("bob", ""))
	require.Equal(t, [][]nodepool.JobID{bobs}, s.after(time.Second))
	require.Equal(t, [][]nodepool.JobID{{burst + 1, more[0]}}, s.after(gap))
	require.Equal(t, [][]nodepool.JobID{{burst + 2}}, s.after(gap))
}
