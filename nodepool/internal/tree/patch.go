package tree

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/accept"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Patch replaces a job's request, as far as accept.Patch allows. The request is the job's own with the changes made.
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
	if followers := s.dependantsOf(cow.Key{A: int64(id)}, onEach, 1); err == nil && followers != nil && slices.Contains(changed, "array") {
		err = model.Refuse(model.Conflict, "array", "cannot be changed while job %d waits for job %d task by task", followers[0].B, id)
	}
	rewired := slices.Contains(changed, "after") || slices.Contains(changed, "array")
	if err == nil && rewired {
		err = s.checkAfter(&request, job, nil)
	}
	if err == nil {
		err = s.checkName(&request, id)
	}
	if err != nil {
		return err
	} else if len(changed) == 0 {
		s.resumeUpdate(id)
		return nil
	}
	job = s.command(id)
	text, was := "changed "+prose.List(changed, "and"), *job
	reshaped := rewired || !bytes.Equal(place.Key(nil, was.Shape, was.Program()), place.Key(nil, request.Shape, request.Program()))
	if reshaped {
		s.withdraw(id)
		s.settle()
		job = s.edit(id)
	} else {
		request.Shape = job.Shape
	}
	if reshaped && job.Cohort != 0 && job.State != model.Running {
		s.leave(job)
	}
	units := job.Units()
	for i, u := range units {
		units[i] = s.unit(job, u.Position)
	}
	if rewired {
		s.link(job, false)
	}
	if job.Request = request; slices.Contains(changed, "array") {
		job.Task = model.Task{} // it has not begun
	}
	if rewired {
		s.await(job, &was)
	}
	for _, u := range units {
		if u.Progress != nil && !reflect.DeepEqual(was.Exec, u.Exec) {
			u.EditProgress().Misses = nil // it is other work now
		}
		if u.Past().Warned && warningAt(u) > s.now {
			u.EditProgress().Warned = false
		}
	}
	switch {
	case !reshaped:
	case job.State == model.Running:
		if job.Cohort != 0 && !job.IsService() {
			s.setHold(id, nil) // it was for other work
			s.line.Redemand(job.Cohort, place.NewDemand(job.Shape, job.Program(), s.rulesOf(job)))
		}
		s.retime(job.Whole())
		s.trim(job)
	default:
		if was.Class != job.Class || enlarges(job.Shape, was.Shape, s.rulesOf(job)) {
			job.Place, job.QueuedAt, text = s.nextPlace(), s.now, text+", which sent it to the back of the line"
		}
		s.shares.Refresh()
		s.news(s.shares.ClassOf(s.shares.Admit(job)).Pool)
		s.shares.Dismiss(was.Shape)
	}
	if s.note(id, model.EventChanged, 0, text); job.IsService() {
		s.update(job, &was)
	}
	s.endIfDecided(job.Whole(), "")
	return nil
}

// trim stops the highest-numbered workers of a fair-share job that has more than it now wants, or its last tasks.
func (s *State) trim(job *model.Job) {
	if !job.Elastic() {
		return
	}
	if job.IsArray() {
		running := slices.DeleteFunc(job.Units(), func(u model.Unit) bool { return u.In(model.Active).Len() == 0 || u.Verdict() != nil })
		for _, u := range running[min(len(running), cmp.Or(job.MaxRunning, len(running))):] {
			s.windDown(u, model.Outcome{End: again})
		}
		return
	}
	workers := slices.DeleteFunc(job.List(model.Active), func(p *model.Process) bool { return !p.Preemptable })
	slices.SortFunc(workers, func(a, b *model.Process) int { return cmp.Compare(b.Index, a.Index) })
	wanted, _ := job.Whole().Remaining()
	if job.MaxRunning > 0 {
		wanted = min(wanted, job.MaxRunning)
	}
	for _, p := range workers[:max(0, len(workers)-wanted)] {
		s.stop(job.Whole(), p)
	}
}

// enlarges reports whether a shape asks for more than another in any way.
func enlarges(shape, was *model.Shape, rules *config.Rules) bool {
	d, old := place.NewDemand(shape, "", rules), place.NewDemand(was, "", rules)
	var volumes []model.Volume
	for _, size := range was.Volumes {
		volumes = append(volumes, model.Volume{Size: size})
	}
	return shape.Processes > was.Processes || !old.Worker.Size.Covers(&d.Worker.Size) || len(shape.Ports) > len(was.Ports) || fleet.ArrangeVolumes(volumes, shape.Volumes, 1) == 0 ||
		was.TimeLimit != 0 && (shape.TimeLimit == 0 || shape.TimeLimit > was.TimeLimit) ||
		d.Driver != nil && (old.Driver == nil || !old.Driver.Size.Covers(&d.Driver.Size))
}

// checkExtension refuses a longer time limit that would undo the terms on which a running job was let in.
func (s *State) checkExtension(job *model.Job, limit quantity.Duration) *model.Error {
	for _, p := range job.List(model.Active, model.Stopping) {
		m, u := s.fleet.Get(p.MachineID), job.UnitOf(p)
		was, now, grace := u.Deadline(0), u.StartedAt.Add(limit), s.rulesOf(job).PreemptGrace
		if limit == 0 {
			now = model.Never
		}
		if drain := m.Record.NextDrain(); drain != nil && !p.Preemptable && drain.At > s.now && was <= drain.At && now > drain.At {
			return model.Refuse(model.Conflict, "time_limit", "would run into the drain of %s planned for %s; use at most %s", p.Machine, drain.At, drain.At.Sub(u.StartedAt).Truncate(time.Second))
		}
		if h := m.Hold; h != nil && h.Job != job.ID && m.Occupant(p).Ends <= h.RoomAt && now > max(was, h.RoomAt.Add(-grace)) {
			latest := max(was, h.RoomAt.Add(-grace))
			return model.Refuse(model.Conflict, "time_limit", "would delay job %d, for which %s is held; it must end by %s, so use at most %s",
				h.Job, p.Machine, latest, latest.Sub(u.StartedAt).Truncate(time.Second))
		}
	}
	return nil
}
