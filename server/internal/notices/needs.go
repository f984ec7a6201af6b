package notices

import (
	"context"
	"maps"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/store"
)

const (
	// quietFor is how long a job is not told again of a reason that has gone and come back.
	quietFor = 6 * time.Hour
	// A user gets a burst of notices at once, and then one in each gap. Jobs gather meanwhile.
	burst = 10
	gap   = 5 * time.Minute
	// lookAnyway is for what time alone makes due.
	lookAnyway = 30 * time.Second
	// restFactor keeps the looking to a small share of a processor, however many jobs there are.
	restFactor = 50
)

// watchNeeds stores a notice for the jobs whose reasons have come to need someone.
func (t *term) watchNeeds(ctx context.Context) {
	// An error may hide a notice that was stored after all, so the memory is read again.
	for t.failed(ctx, t.lookForNeeds(ctx)) && rest(ctx, t.Interval) {
	}
}

func (t *term) lookForNeeds(ctx context.Context) error {
	stored, err := t.Store.NoticesOfNeed(ctx)
	if err != nil {
		return err
	}
	told := newMemory(stored)
	var seen store.EventID
	var looked time.Time
	for pause := time.Duration(0); rest(ctx, pause); {
		pause = t.Interval
		snapshot, err := t.Loop.Snapshot()
		if err != nil || snapshot.LastEvent == seen && time.Since(looked) < lookAnyway {
			continue
		}
		seen, looked = snapshot.LastEvent, time.Now()
		due := told.due(snapshot.Cluster)
		pause = max(pause, min(restFactor*time.Since(looked), lookAnyway))
		for _, notice := range due {
			if err := t.lease.AddNotice(ctx, notice); err != nil {
				return err
			}
		}
	}
	return nil
}

type need struct {
	job  nodepool.JobID
	code nodepool.Code
}

// memory is who has been told what. It follows from the stored notices.
type memory struct {
	told   map[need]nodepool.Time
	paidAt map[string]nodepool.Time // when each user will have a whole burst again
}

func newMemory(stored []store.Notice) *memory {
	m := &memory{told: map[need]nodepool.Time{}, paidAt: map[string]nodepool.Time{}}
	for _, notice := range stored {
		m.charge(notice.User, notice.At)
		for _, job := range notice.Jobs {
			m.told[need{job, notice.Deferral.Code}] = notice.At
		}
	}
	return m
}

func (m *memory) charge(user string, at nodepool.Time) {
	m.paidAt[user] = later(max(m.paidAt[user], at), gap)
}

// due returns the notices to send now, and remembers them: one for all of a user's jobs that have one code and address.
func (m *memory) due(cluster *nodepool.Cluster) (notices []store.Notice) {
	now := cluster.Now()
	maps.DeleteFunc(m.told, func(n need, at nodepool.Time) bool { return cluster.Job(n.job) == nil || now >= later(at, keepFor) })
	maps.DeleteFunc(m.paidAt, func(_ string, at nodepool.Time) bool { return at <= now })

	type group struct {
		user, address string
		code          nodepool.Code
		actor         nodepool.Actor
	}
	places := map[group]int{}
	for job := range cluster.Jobs(0) {
		if !job.StatedBatch().Notify.Has(model.AtActionNeeded) {
			continue
		}
		reason := cluster.Reason(job)
		if reason.ActionBy == model.Nobody {
			continue
		} else if at, told := m.told[need{job.ID, reason.Code}]; told && (reason.Since <= at || now < later(at, quietFor)) {
			continue
		}
		key := group{job.User, job.Batch.NotifyTo, reason.Code, reason.ActionBy}
		place, begun := places[key]
		if !begun && m.paidAt[job.User] > later(now, (burst-1)*gap) {
			continue
		} else if !begun {
			m.charge(job.User, now)
			place, places[key] = len(notices), len(notices)
			notices = append(notices, store.Notice{Occasion: model.AtActionNeeded, At: now, User: job.User, Deferral: new(reason)})
		}
		notices[place].Jobs = append(notices[place].Jobs, job.ID)
		m.told[need{job.ID, reason.Code}] = now
	}
	return notices
}

func later(t nodepool.Time, d time.Duration) nodepool.Time {
	return t + nodepool.Time(d.Microseconds())
}
