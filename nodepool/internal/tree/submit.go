package tree

import (
	"bytes"
	"reflect"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/accept"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Submit accepts all the requests, in order, or none. Each must name its user.
func (s *State) Submit(requests []model.Request) ([]model.JobID, error) {
	shapes := make([]*model.Shape, len(requests))
	for i := range requests {
		shape, _, err := accept.Request(s.cfg, &requests[i])
		if shapes[i] = &shape; err != nil {
			err.Item = i
			return nil, err
		}
	}
	s.settle()
	ids := make([]model.JobID, len(requests))
	for i := range requests {
		s.counters.Job++
		job := &model.Job{ID: s.counters.Job, Request: requests[i], State: model.Deferred, SubmittedAt: s.now, QueuedAt: s.now, JoinedAt: s.now, Place: s.nextPlace()}
		job.Shape, ids[i] = shapes[i], job.ID
		s.news(s.shares.ClassOf(s.shares.Admit(job)).Pool)
		s.jobs.Set(s.owner, int64(job.ID), job)
		s.join(job, nil)
	}
	return ids, nil
}

func (s *State) liveJob(id model.JobID) (*model.Job, *model.Error) {
	switch job := s.Job(id); {
	case job == nil && (id < 1 || id > s.counters.Job):
		return nil, model.Refuse(model.NotFound, "", "there is no job %d", id)
	case job == nil || job.State.Ended():
		return nil, model.Refuse(model.Conflict, "", "job %d has ended", id)
	default:
		return job, nil
	}
}

// Patch replaces a deferred job's request, or a running job's name, time limit, pause and, if it is
// elastic, numbers of processes. The request is the job's own with the changes made.
func (s *State) Patch(id model.JobID, request model.Request) error {
	s.settle()
	job, err := s.liveJob(id)
	var changed []string
	if err == nil {
		changed, err = accept.Patch(s.cfg, job, &request)
	}
	if err == nil && slices.Contains(changed, "time_limit") {
		err = s.checkExtension(job, request.TimeLimit)
	}
	if err != nil {
		return err
	} else if len(changed) == 0 {
		return nil
	}
	job = s.command(id)
	text, was := "changed "+prose.List(changed, "and"), job.Request
	if job.Progress != nil && !reflect.DeepEqual(job.Exec, request.Exec) {
		job.EditProgress().Misses = nil // it is other work now
	}
	switch {
	case bytes.Equal(place.Key(nil, was.Shape, was.Program()), place.Key(nil, request.Shape, request.Program())):
		job.Request, job.Shape = request, was.Shape
	case job.State == model.Running:
		s.withdraw(id)
		if job.Request = request; job.Cohort != 0 {
			s.line.Redemand(job.Cohort, place.NewDemand(job.Shape, job.Program(), s.rulesOf(job)))
		}
		s.retime(job)
		s.trim(job)
	default:
		s.withdraw(id)
		if job.Cohort != 0 {
			s.leave(job)
		}
		if job.Request = request; was.Class != job.Class || enlarges(job.Shape, was.Shape, s.rulesOf(job)) {
			job.Place, job.QueuedAt, text = s.nextPlace(), s.now, text+", which sent it to the back of the line"
		}
		s.shares.Refresh()
		s.news(s.shares.ClassOf(s.shares.Admit(job)).Pool)
		s.shares.Dismiss(was.Shape)
	}
	s.note(id, model.EventChanged, 0, text)
	s.endIfDone(job)
	return nil
}

// enlarges reports whether a shape asks for more than another in any way.
func enlarges(shape, was *model.Shape, rules *config.Rules) bool {
	d, old := place.NewDemand(shape, "", rules), place.NewDemand(was, "", rules)
	var volumes []model.Volume
	for _, size := range was.Volumes {
		volumes = append(volumes, model.Volume{Size: size})
	}
	picked, _ := fleet.PickVolumes(volumes, shape.Volumes)
	return shape.Processes > was.Processes || !old.Worker.Size.Covers(&d.Worker.Size) || len(shape.Ports) > len(was.Ports) || len(picked) < len(shape.Volumes) ||
		was.TimeLimit != 0 && (shape.TimeLimit == 0 || shape.TimeLimit > was.TimeLimit) ||
		d.Driver != nil && (old.Driver == nil || !old.Driver.Size.Covers(&d.Driver.Size))
}

// checkExtension refuses a longer time limit that would undo the terms on which a running job was let in.
func (s *State) checkExtension(job *model.Job, limit quantity.Duration) *model.Error {
	was, now, grace := job.Deadline(0), job.StartedAt.Add(limit), s.rulesOf(job).PreemptGrace
	if limit == 0 {
		now = model.Never
	}
	for _, p := range job.List(model.Active, model.Stopping) {
		m := s.fleet.Get(p.MachineID)
		if drain := m.Record.NextDrain(); drain != nil && !p.Preemptable && drain.At > s.now && was <= drain.At && now > drain.At {
			return model.Refuse(model.Conflict, "time_limit", "would run into the drain of %s planned for %s; use at most %s", p.Machine, drain.At, drain.At.Sub(job.StartedAt).Truncate(time.Second))
		}
		if h := m.Hold; h != nil && h.Place.Less(s.placeOf(job)) && was.Add(grace) <= h.RoomAt && now.Add(grace) > h.RoomAt {
			return model.Refuse(model.Conflict, "time_limit", "would delay job %d, for which %s is held; use at most %s", h.Job, p.Machine, (h.RoomAt.Sub(job.StartedAt) - grace).Truncate(time.Second))
		}
	}
	return nil
}
