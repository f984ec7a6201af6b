package reference

import (
	"maps"
	"slices"

	"github.com/berth/berth/nodepool"
)

// store keeps what Changes say, and nothing else.
type store struct {
	nodepool.Stored
	jobs     map[nodepool.JobID]*nodepool.Job
	finished archive
	machines map[string]*nodepool.Machine
	turns    map[[3]string]nodepool.Turn
	uses     map[[3]string]nodepool.PastUse
}

func newStore(c *nodepool.Cluster) *store {
	return &store{
		Stored: nodepool.Stored{Config: c.Config(), Reasons: map[nodepool.CohortID]nodepool.Deferral{}},
		jobs:   map[nodepool.JobID]*nodepool.Job{}, finished: archive{}, machines: map[string]*nodepool.Machine{},
		turns: map[[3]string]nodepool.Turn{}, uses: map[[3]string]nodepool.PastUse{},
	}
}

func (s *store) save(now nodepool.Time, changes nodepool.Changes) {
	if changes.Empty() {
		return
	}
	s.finished.keep(changes)
	for _, change := range changes.Jobs {
		if j := change.After; j.Finished() {
			delete(s.jobs, j.ID)
		} else {
			s.jobs[j.ID] = copyJob(j)
		}
	}
	for _, m := range changes.Machines {
		s.machines[m.Name] = new(*m)
	}
	for _, name := range changes.RemovedMachines {
		delete(s.machines, name)
	}
	for _, reason := range changes.Reasons {
		s.Reasons[reason.Cohort] = reason.Deferral
	}
	for _, id := range changes.RemovedCohorts {
		delete(s.Reasons, id)
	}
	if changes.Config != nil {
		s.Config = changes.Config
	}
	if changes.HoldsChanged {
		s.Holds = changes.Holds
	}
	if changes.BoutsChanged {
		s.Bouts = changes.Bouts
	}
	if changes.VoidedChanged {
		s.Voided = changes.Voided
	}
	for _, turn := range changes.RemovedTurns {
		delete(s.turns, [3]string{turn.Class, turn.Team, turn.User})
	}
	for _, turn := range changes.Turns {
		s.turns[[3]string{turn.Class, turn.Team, turn.User}] = turn
	}
	for _, use := range changes.RemovedUses {
		delete(s.uses, [3]string{use.Nodepool, use.Team, use.User})
	}
	for _, use := range changes.Uses {
		s.uses[[3]string{use.Nodepool, use.Team, use.User}] = use
	}
	s.At, s.Counters = now, changes.Counters
}

func (s *store) restore(now nodepool.Time) *nodepool.Cluster {
	stored := s.Stored
	stored.Machines, stored.Turns = slices.Collect(maps.Values(s.machines)), slices.Collect(maps.Values(s.turns))
	stored.Uses = slices.Collect(maps.Values(s.uses))
	for _, j := range s.jobs {
		stored.Jobs = append(stored.Jobs, copyJob(j))
		for _, d := range j.Unmet {
			if other := s.finished.recorded(d.Job); other != nil {
				stored.Awaited = append(stored.Awaited, other)
			}
		}
	}
	return must(nodepool.Restore(stored, now))
}
