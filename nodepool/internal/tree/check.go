package tree

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// Check recomputes every sum, index and reason that the scheduler keeps incrementally, and reports where they differ.
// It is for tests, on a snapshot, and takes time in proportion to the whole cluster.
func (s *State) Check() error {
	if err := cmp.Or(s.fleet.Check(s.now), s.checkJobs()); err != nil {
		return err
	} else if err := s.shares.Check(&s.fleet, &s.jobs); err != nil || !s.AtRest() {
		return err
	} else if s.missed > 0 {
		return fmt.Errorf("%d wake-ups were missed", s.missed)
	}
	for co := range s.line.After(0) {
		if fault := s.misjudged(co); fault != "" {
			return fmt.Errorf("job %d says %s (%s), but %s", co.First, co.Reason.Code, co.Reason.Message, fault)
		}
	}
	return s.line.Check(&s.shares)
}

func (s *State) checkJobs() error {
	fresh := State{books: books{owner: new(cow.Owner), shares: s.shares.Fork()}}
	processes, members := 0, 0
	for job := range s.jobs.All() {
		account, twin := s.shares.Account(job.Shape), model.Job{Request: job.Request, State: job.State}
		twin.Progress = job.Progress
		for t := range job.TasksFrom(0) {
			copied := twin.EditTask(nil, t.Position)
			copied.StartedAt, copied.Progress, copied.Outcome = t.StartedAt, t.Progress, t.Outcome
		}
		for _, p := range job.List() {
			m := s.fleet.Get(p.MachineID)
			o := m.Occupant(p)
			if o == nil || m.Spec.Name != p.Machine || *o != s.occupy(job.UnitOf(p), p, o.Size, account) || !o.Size.Equal(new(amount.Of(p.Resources))) {
				return fmt.Errorf("%s of job %d is not as its machine has it", p.Title(), job.ID)
			}
			twin.Put(nil, p)
			fresh.book(job, m, o, 1)
			processes++
		}
		if !job.State.Ended() {
			fresh.link(job, true)
			fresh.listRetry(job, true)
			if fresh.listService(job, true); job.IsService() && s.Service(job.Name) != job {
				return fmt.Errorf("job %d is not found by its name", job.ID)
			}
		}
		units, theirs := job.Units(), twin.Units()
		for _, u := range units {
			if fresh.setAlarm(u); u.IsTask() {
				twin.File(nil, u.Position)
			}
		}
		alike := func(a, b model.Unit) bool {
			return a.Count() == b.Count() && a.DriverProcess() == b.DriverProcess() && a.Initialized() == b.Initialized() && (a.Parts() == 0 || a.FreeIndex(0) == b.FreeIndex(0))
		}
		switch co := s.line.Get(job.Cohort); {
		case !slices.EqualFunc(append(units, job.Whole(), job.Next()), append(theirs, twin.Whole(), twin.Next()), alike) ||
			job.Next().Position != twin.Next().Position || job.RunningTasks() != twin.RunningTasks() || len(units) != len(twin.Units()):
			return fmt.Errorf("job %d's counts are wrong", job.ID)
		case s.AtRest() && !job.State.Ended() && (job.State == model.Running) != (job.Held() > 0):
			return fmt.Errorf("job %d is %s and holds %d", job.ID, job.State, job.Held())
		case job.Waits() != (co != nil) || co != nil && (co.Account != account || co.Shape != job.Shape || co.Size() > 1 && !job.Fresh()):
			return fmt.Errorf("job %d is in the wrong cohort", job.ID)
		case co != nil:
			members++
		}
	}
	for co := range s.line.After(0) {
		members -= co.Size()
	}
	for m := range s.fleet.All() {
		processes -= len(m.Occupants)
		i := slices.IndexFunc(s.holds, func(h model.Hold) bool { return slices.Contains(h.Machines, m.Spec.Name) })
		if (i >= 0) != (m.Hold != nil) || i >= 0 && !reflect.DeepEqual(m.Hold, s.fenceOf(&s.holds[i], slices.Index(s.holds[i].Machines, m.Spec.Name))) {
			return fmt.Errorf("%s and the holds disagree", m.Spec.Name)
		}
	}
	if processes != 0 || members != 0 || !fresh.timers.Equal(s.timers) || !fresh.stops.Equal(s.stops) || !fresh.promises.Equal(s.promises) || !fresh.dependants.Equal(s.dependants) || !fresh.retries.Equal(s.retries) ||
		fresh.services.names.Len() != s.services.names.Len() {
		return errors.New("the machines, cohorts, timers, promises, dependants, retries or services have entries that no job accounts for")
	}
	return nil
}
