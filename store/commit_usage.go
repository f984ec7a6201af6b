package store

import (
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/internal/meter"
)

// usageSteps works out what a commit adds to the meters.
type usageSteps struct {
	changes []meter.Change
	earlier []int             // for each, the one before it of its account, from 1
	last    map[meter.Key]int // likewise, each account's last

	// Processes that are charged alike, as a wide job's are, and are not yet among the changes.
	job   *nodepool.Job
	each  quantity.List
	count int64
}

// of returns a list that is valid until the next call.
func (u *usageSteps) of(jobs []nodepool.JobChange) []meter.Change {
	*u = usageSteps{changes: u.changes[:0], earlier: u.earlier[:0], last: map[meter.Key]int{}}
	for _, change := range jobs {
		before, after := change.Before, change.After
		if before == nil {
			u.step(after, meter.Submitted, 1)
		} else if before.State == nodepool.Deferred {
			u.step(before, meter.Waiting, -1)
		}
		if after.State == nodepool.Deferred {
			u.step(after, meter.Waiting, 1)
		}
		if before != nil && meter.KeyOf(before) != meter.KeyOf(after) {
			// What it still holds, such as processes that are stopping, moves with it.
			for _, p := range before.List() {
				u.hold(before, p, -1)
			}
			before = nil
		}
		for was, is := range after.ChangedSince(before) {
			u.hold(before, was, -1)
			u.hold(after, is, 1)
		}
	}
	u.flush()
	return slices.DeleteFunc(u.changes, func(c meter.Change) bool { return c.By == 0 })
}

func (u *usageSteps) step(job *nodepool.Job, name string, by int64) {
	key := meter.KeyOf(job)
	last := u.last[key]
	for i := last; i > 0; i = u.earlier[i-1] {
		if c := &u.changes[i-1]; c.Name == name && max(c.By, -c.By) <= quantity.Max {
			c.By += by
			return
		}
	}
	u.changes, u.earlier = append(u.changes, meter.Change{Gauge: meter.Gauge{Key: key, Name: name}, By: by}), append(u.earlier, last)
	u.last[key] = len(u.changes)
}

func (u *usageSteps) hold(job *nodepool.Job, p *nodepool.Process, sign int64) {
	if p == nil || p.Phase == nodepool.Promised {
		return
	} else if u.job == nil || job.Shape != u.job.Shape || !slices.Equal(p.Resources, u.each) {
		u.flush()
		u.job, u.each = job, p.Resources
	}
	u.count += sign
	for _, volume := range p.Volumes {
		u.step(job, quantity.Disk, sign*int64(volume.Size))
	}
}

func (u *usageSteps) flush() {
	for _, amount := range u.each {
		u.step(u.job, amount.Name, u.count*amount.Value)
	}
	u.job, u.each, u.count = nil, nil, 0
}
