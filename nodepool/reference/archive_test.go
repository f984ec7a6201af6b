package reference

import (
	"maps"
	"slices"

	"github.com/berth/berth/nodepool"
)

// archive has the jobs that have finished. Of one that retention has removed, only the id and the name are left.
type archive map[nodepool.JobID]*nodepool.Job

func (a archive) keep(changes nodepool.Changes) {
	for _, change := range changes.Jobs {
		if change.After.Finished() {
			a[change.After.ID] = copyJob(change.After)
		}
	}
}

func (a archive) forget(name string) {
	for id, j := range a {
		if j.Name == name {
			a[id] = &nodepool.Job{ID: id, Request: nodepool.Request{Name: name}}
		}
	}
}

// recorded returns a job as a store would load it, or nil.
func (a archive) recorded(id nodepool.JobID) *nodepool.Job {
	if j := a[id]; j != nil && j.Shape != nil {
		return copyJob(j)
	}
	return nil
}

func (a archive) all() (jobs []*nodepool.Job) {
	for _, id := range slices.Sorted(maps.Keys(a)) {
		jobs = append(jobs, a[id])
	}
	return jobs
}

// like is Facts.Like.
func (a archive) like(j *nodepool.Job) []*nodepool.Job {
	return slices.DeleteFunc(a.all(), func(k *nodepool.Job) bool {
		return k.State != nodepool.Succeeded || k.Name != j.Name || k.User != j.User
	})
}

// named returns the latest job of a name, the live ones first, or nil.
func (a archive) named(c *nodepool.Cluster, name string) *nodepool.Job {
	for j := range c.JobsBefore(0) {
		if j.Name == name {
			return j
		}
	}
	for id := c.Counters().Job; id > 0; id-- {
		for _, j := range []*nodepool.Job{c.Job(id), a[id]} {
			if j != nil && j.Name == name {
				return j
			}
		}
	}
	return nil
}

// recall gives a cluster the finished jobs that a request names.
func (a archive) recall(c *nodepool.Cluster, r nodepool.Request) {
	for _, d := range append(slices.Clip(r.After()), nodepool.Dependency{Job: r.StatedBatch().RetryOf}) {
		if j := a.recorded(d.Job); j != nil {
			c.Recall(j)
		}
	}
}
