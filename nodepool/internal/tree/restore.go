package tree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/model"
)

// Restore rebuilds a scheduler from what was stored. Its first pass derives the same reasons again,
// and so changes only what has fallen due since.
func Restore(stored model.Stored, now model.Time) (*State, error) {
	s := New(stored.Config, min(stored.At, now))
	s.counters = stored.Counters
	for _, a := range stored.Arrivals {
		s.arrivals = append(s.arrivals, arrivalOf(a))
	}
	for _, record := range stored.Machines {
		s.fleet.Put(record, s.now)
	}
	s.shares.Measure(&s.fleet)
	slices.SortFunc(stored.Jobs, func(a, b *model.Job) int { return cmp.Compare(a.Place, b.Place) })
	if err := s.fleet.AllTogether(func() error { return s.restoreJobs(&stored) }); err != nil {
		return nil, err
	}
	var moved []model.JobID
	for _, job := range stored.Jobs {
		cohort := job.Cohort
		if job.Cohort = 0; job.Waits() && s.line.Get(cohort) == nil {
			s.join(job, &queue.Cohort{ID: cohort, Reason: stored.Reasons[cohort]})
		} else if job.Waits() {
			s.join(job, nil)
		}
		if job.Cohort != cohort {
			moved = append(moved, job.ID) // another release grouped it otherwise
		}
	}
	for _, turn := range stored.Turns {
		s.shares.Restore(turn)
	}
	for _, use := range stored.Uses {
		s.shares.RestoreUse(use)
	}
	s.resumeHolds(stored.Holds)
	s.bouts, s.voided = stored.Bouts, stored.Voided
	s.committed = s.freeze()
	s.judged, s.capped, s.concluded = s.committed, s.committed, s.committed

	for _, id := range moved {
		s.note(id, model.EventDeferred, 0, "")
		s.edit(id)
	}
	for _, record := range stored.Machines {
		if slices.ContainsFunc(s.fleet.Get(record.ID).Occupants, lacksGPUs) {
			s.dealGPUs(record.ID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(stored.Reasons)) {
		if s.line.Get(id) == nil {
			s.changes.RemovedCohorts = append(s.changes.RemovedCohorts, id)
		}
	}
	// A pass may have been cut short among some job's dependants.
	for _, job := range slices.Concat(stored.Awaited, stored.Jobs) {
		if slices.ContainsFunc(s.dependantsOf(cow.Key{A: int64(job.ID)}, onWhole|onEach, -1), func(key cow.Key) bool { return s.behind(key, job) }) {
			s.notify(&s.agenda.ended, job, job.ID)
		}
		s.handOver(job.StatedBatch().RetryOf)
	}
	s.agenda.due = true
	s.Advance(now)
	return s, nil
}

func (s *State) restoreJobs(stored *model.Stored) error {
	machines := make(map[string]int64, len(stored.Machines))
	for _, record := range stored.Machines {
		machines[record.Name] = record.ID
	}
	for _, job := range stored.Jobs {
		if err := s.restoreJob(job, machines); err != nil {
			return fmt.Errorf("job %d: %w", job.ID, err)
		}
	}
	return nil
}

// restoreJob books a job's processes, given the machines' ids by name.
func (s *State) restoreJob(job *model.Job, machines map[string]int64) error {
	if s.rulesOf(job) == nil {
		return fmt.Errorf("its class, %s, is not in the configuration", job.Class)
	} else if job.InTeam && s.cfg.Team(job.Team) == nil {
		return fmt.Errorf("its team, %s, is not in the configuration", job.Team)
	}
	account := s.shares.Admit(job)
	s.jobs.Set(s.owner, int64(job.ID), job)
	if job.Whole().Parts() > 0 {
		job.GatherTaken(s.owner)
	}
	for _, u := range job.Units() {
		s.setAlarm(u)
		if u.IsTask() {
			s.noteIfEmpty(u)
			job.File(s.owner, u.Position)
		}
	}
	if s.noteIfEmpty(job.Whole()); !job.State.Ended() {
		s.link(job, true)
		s.listRetry(job, true)
		s.listService(job, true)
	}
	var begun model.Indices // an array's tasks that have been counted
	for i, p := range job.List() {
		m := s.fleet.Get(machines[p.Machine])
		if m == nil || len(p.Resources) == 0 {
			return fmt.Errorf("its process on %s has no machine or no charge", p.Machine)
		}
		p.MachineID = m.ID
		o := s.occupy(job.UnitOf(p), p, amount.Of(p.Resources).Shared(), account)
		if s.shares.Charge(&o, 1, i == 0 || job.IsArray() && !begun.Has(p.Task)); job.IsArray() {
			begun.Add(nil, p.Task, p.Task)
		}
		if s.book(job, s.fleet.Swap(nil, &o), &o, 1); p.Phase == model.Promised {
			s.agenda.vacated = append(s.agenda.vacated, m.ID)
		}
	}
	return nil
}
