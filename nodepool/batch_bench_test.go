package nodepool_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// serverBudget is what the server gives each pass.
const serverBudget = 40_000

func batchSite(b *testing.B, machines int) *site {
	specs := make([]nodepool.MachineSpec, machines)
	for i := range specs {
		specs[i] = nodepool.MachineSpec{
			Name: fmt.Sprint("node", i), Agent: &nodepool.Agent{}, Resources: quantity.List{{Name: "memory", Value: gib(64)}, {Name: "cpu", Value: 64_000}},
		}
	}
	s := newSite(b, crowdedDocument)
	s.do(func(c *nodepool.Cluster) error { return c.PutMachines(specs) })
	return s
}

func command(class string, batch *nodepool.Batch) nodepool.Request {
	return nodepool.Request{Shape: &nodepool.Shape{User: "ann", Class: class}, Exec: &nodepool.Exec{Command: []string{"work"}, Retries: new(0)}, Batch: batch}
}

func (s *site) submitAll(requests ...nodepool.Request) (ids []nodepool.JobID) {
	s.do(func(c *nodepool.Cluster) (err error) {
		ids, err = c.Submit(requests)
		return err
	})
	return ids
}

// BenchmarkArraySubmitAndCancel starts 64 tasks, and should cost the same at every size.
func BenchmarkArraySubmitAndCancel(b *testing.B) {
	for _, tasks := range []int{1000, model.MaxTasks} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			empty := batchSite(b, 1)
			b.ReportAllocs()
			for b.Loop() {
				s := empty.copy()
				id := s.submitAll(command("fixed", &nodepool.Batch{Array: model.Numbered(tasks)}))[0]
				s.do(func(c *nodepool.Cluster) error {
					return c.EndTasks(id, model.Numbered(tasks/2), nodepool.EndCancelled, "ann")
				})
				s.do(func(c *nodepool.Cluster) error {
					c.End(id, nodepool.EndCancelled, "ann")
					return nil
				})
			}
		})
	}
}

// BenchmarkMillionTasks ends 128 tasks in each commit, and reports the cost of one in the first and in the last tenth.
func BenchmarkMillionTasks(b *testing.B) {
	const tasks = 1_000_000
	for _, kind := range []struct {
		name, class string
		failing     int32 // of each two tasks
		followed    bool  // by another array, task by task
	}{{"succeeding", "fixed", 0, false}, {"half failing", "fixed", 1, false}, {"half failing, fair", "normal", 1, false}, {"half failing, followed", "fixed", 1, true}} {
		b.Run(kind.name, func(b *testing.B) {
			for b.Loop() {
				s, request := batchSite(b, 4), command(kind.class, &nodepool.Batch{Array: model.Numbered(tasks)})
				request.MaxRunning = 128
				id := s.submitAll(request)[0]
				if kind.followed {
					s.submitAll(command(kind.class, &nodepool.Batch{Array: model.Numbered(tasks), After: []nodepool.Dependency{{Job: id, On: model.OnEach}}}))
				}
				var tenths [10]time.Duration
				for s.now.Job(id) != nil {
					tenth, start := s.now.Job(id).Past().Ended()*10/tasks, time.Now()
					s.do(func(c *nodepool.Cluster) error {
						for job := range s.now.Jobs(0) {
							for _, p := range job.List() {
								c.Exited(job.ID, p.Serial, nodepool.Exit{Code: int(p.Task % 2 * kind.failing)})
							}
						}
						return nil
					})
					tenths[tenth] += time.Since(start)
				}
				b.ReportMetric(float64(tenths[0])/(tasks/10), "first-ns/task")
				b.ReportMetric(float64(tenths[9])/(tasks/10), "last-ns/task")
			}
		})
	}
}

// BenchmarkManyDependants ends a job that 100,000 others wait for. It reports the longest turn, and how long another
// user's job that is submitted just afterwards, in another class, waits for its start.
func BenchmarkManyDependants(b *testing.B) {
	for name, code := range map[string]int{"succeeded": 0, "failed": 1} {
		b.Run(name, func(b *testing.B) {
			waiting := batchSite(b, 16)
			first := waiting.submitAll(command("fixed", nil))[0]
			waiting.submitAll(slices.Repeat([]nodepool.Request{command("normal", &nodepool.Batch{After: []nodepool.Dependency{{Job: first, On: model.OnSuccess}}})}, 100_000)...)
			var longest, wait time.Duration
			for b.Loop() {
				s, began := waiting.copy(), time.Now()
				s.working.SetBudget(serverBudget)
				s.working.Exited(first, 1, nodepool.Exit{Code: code})
				other := command("fixed", nil)
				other.User = "bob"
				ids, _ := s.working.Submit([]nodepool.Request{other})
				for started := false; !s.working.AtRest(); {
					start := time.Now()
					s.do(func(*nodepool.Cluster) error { return nil })
					if longest = max(longest, time.Since(start)); !started && s.now.Job(ids[0]).Count() > 0 {
						started, wait = true, wait+time.Since(began)
					}
				}
			}
			b.ReportMetric(longest.Seconds()*1000, "longest-turn-ms")
			b.ReportMetric(wait.Seconds()*1000/float64(b.N), "other-waits-ms")
		})
	}
}
