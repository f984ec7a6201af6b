package tree

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// Commit returns a snapshot, and what has changed since the last one. If commands have been given
// since the last pass it runs one, so that no snapshot has a waiting job without a reason.
func (s *State) Commit() (*State, model.Changes) {
	if s.agenda.due && !s.agenda.cut {
		s.Pass()
	}
	if s.agenda.cut {
		if s.agenda.compared != s.agenda.moves {
			s.line.CompareCaps(&s.shares, &s.capped.shares) // Reason doubts the rest by their trees, but caps span those
		}
		for _, co := range s.line.Since(&s.concluded.line) {
			if co != nil && co.Reason.Code == "" {
				s.line.Tell(co.ID, s.beingScheduled(co))
			}
		}
		s.conclude()
	}
	changes := s.changes
	changes.Results = slices.SortedStableFunc(slices.Values(changes.Results), func(a, b model.Result) int {
		return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Position, b.Position))
	})
	if changes.Counters = s.counters; s.concluded != s.committed {
		s.diff(s.committed, &changes)
	}
	s.changes, s.finished, s.rewritten = model.Changes{}, cow.Table[model.Job]{}, 0
	s.reopened, s.recalled = s.finished, s.finished
	s.committed, s.capped, s.agenda.firstEvent = s.concluded, s.concluded, 0
	snapshot := *s
	snapshot.snapshot, s.agenda = true, s.agenda.carriedOn()
	s.freeze()
	return &snapshot, changes
}

func (s *State) diff(was *books, changes *model.Changes) {
	changes.Jobs = slices.Grow(changes.Jobs, max(0, s.jobs.Len()-was.jobs.Len()))
	for before, after := range cow.Differences(&was.jobs, &s.jobs) {
		if after != nil {
			changes.Jobs = append(changes.Jobs, model.JobChange{Before: before, After: after})
		}
	}
	for job := range s.finished.All() {
		if before := cmp.Or(was.jobs.Get(int64(job.ID)), s.reopened.Get(int64(job.ID))); before != job {
			changes.Jobs = append(changes.Jobs, model.JobChange{Before: before, After: job})
		}
	}
	for before, after := range s.fleet.Since(&was.fleet) {
		if before != nil && (after == nil || after.Host != before.Host) && s.fleet.Named(before.Spec.Name) == nil {
			changes.RemovedMachines = append(changes.RemovedMachines, before.Spec.Name)
		}
		if after != nil && (before == nil || before.Record != after.Record) {
			changes.Machines = append(changes.Machines, after.Record)
		} else if after != nil && was.cfg.Pools[before.Pool].Name != s.cfg.Pools[after.Pool].Name {
			changes.MovedMachines = append(changes.MovedMachines, after.Record)
		}
	}
	changes.Turns, changes.RemovedTurns = s.shares.Turns(&was.shares)
	changes.Uses, changes.RemovedUses = s.shares.Uses(&was.shares)
	if changes.HoldsChanged = !reflect.DeepEqual(was.holds, s.holds); changes.HoldsChanged {
		changes.Holds = s.holds
	}
	if changes.BoutsChanged = !slices.Equal(was.bouts, s.bouts); changes.BoutsChanged {
		changes.Bouts = s.bouts
	}
	if changes.VoidedChanged = !slices.Equal(was.voided, s.voided); changes.VoidedChanged {
		changes.Voided = s.voided
	}
	if was.cfg != s.cfg {
		changes.Config = s.cfg
	}
}

// conclude writes the history of what has been decided since it was last called.
func (s *State) conclude() {
	s.shares.Refresh()
	s.line.Refresh(&s.shares, nil)
	s.noteEvictions()
	s.changes.Events = slices.Grow(s.changes.Events, max(0, s.jobs.Len()-s.concluded.jobs.Len()))
	for before, job := range cow.Differences(&s.concluded.jobs, &s.jobs) {
		if job != nil {
			s.noteGrants(before, job)
		}
	}
	for _, id := range drain(&s.agenda.newHolds) {
		if h := s.HoldOf(id); h != nil && h.ForCap {
			s.note(id, model.EventHeld, 0, "its part of the cap is held for it")
		} else if h != nil && h.Machines != nil {
			s.note(id, model.EventHeld, 0, "machines are held for it: "+prose.List(h.Machines, "and"))
		}
	}
	s.hush()
	for i := s.agenda.firstEvent; i < len(s.changes.Events); i++ {
		e := &s.changes.Events[i]
		job := s.Job(e.Job)
		e.State, e.Cohort, e.Cause = job.State, job.Cohort, s.agenda.cause
	}
	s.changes.Reasons = slices.Grow(s.changes.Reasons, max(0, s.line.Len()-s.concluded.line.Len()))
	for before, co := range s.line.Since(&s.concluded.line) {
		if co == nil && before.Reason.Code != "" {
			s.changes.RemovedCohorts = append(s.changes.RemovedCohorts, before.ID)
		} else if co != nil && (before == nil || before.Reason != co.Reason) {
			s.changes.Reasons = append(s.changes.Reasons, model.ReasonChange{
				Cohort: co.ID, At: s.now, Deferral: co.Reason, Cause: s.agenda.cause, Class: co.Shape.Class, User: co.Shape.User, First: co.First, Jobs: co.Size(),
			})
		}
	}
	s.concluded, s.agenda.firstEvent = s.freeze(), len(s.changes.Events)
}

func (s *State) noteGrants(before, job *model.Job) {
	var buffer [8]string
	var last *model.Process
	hosts, count, more := buffer[:0], 0, job.IsArray() && before != nil && before.State == model.Running
	for was, p := range job.ChangedSince(before) {
		if more {
			break // an array's further tasks are in its results
		}
		if p != nil && p.Phase == model.Active && (was == nil || was.Phase == model.Promised) {
			if count++; last == nil || last.MachineID != p.MachineID {
				hosts = append(hosts, p.Machine)
			}
			last = p
		}
	}
	switch started := count == job.Held() && (job.StartedAt == s.now || job.IsArray()); {
	case started && count == 1:
		s.note(job.ID, model.EventStarted, 0, s.fleet.Get(last.MachineID).Started)
	case started && count > 0:
		s.note(job.ID, model.EventStarted, 0, "started on "+hostList(hosts))
	case count > 0:
		s.note(job.ID, model.EventGranted, 0, "got "+prose.Count(count, "more process")+", on "+hostList(hosts))
	case more && job.Cohort == 0 && before.Cohort != 0 && !job.State.Ended():
		s.note(job.ID, model.EventGranted, 0, "none of its tasks waits any more")
	case job.Cohort != 0 && (before == nil || job.Cohort != before.Cohort):
		s.note(job.ID, model.EventDeferred, 0, "")
	}
}

func hostList(hosts []string) string { return prose.List(fleet.Distinct(hosts), "and") }

// noteEvictions tells both sides, once for each pair of jobs.
func (s *State) noteEvictions() {
	type pair struct{ beneficiary, victim model.JobID }
	var pairs []pair
	hosts, stopBy, seen := map[pair][]string{}, map[pair]model.Time{}, map[[2]int64]bool{}
	// One that was let off may be listed twice, and then the later stands.
	for _, p := range slices.Backward(s.agenda.evicted) {
		id, key := [2]int64{int64(p.Job), int64(p.Serial)}, pair{p.PreemptedBy, p.Job}
		if now := s.Job(p.Job).Process(p.Serial); !seen[id] && (now == nil || now == p) {
			if hosts[key], stopBy[key] = append(hosts[key], p.Machine), p.StopBy; len(hosts[key]) == 1 {
				pairs = append(pairs, key)
			}
		}
		seen[id] = true
	}
	for _, key := range slices.Backward(pairs) {
		what := prose.Count(len(hosts[key]), "process") + " on " + hostList(hosts[key])
		if key.beneficiary == 0 {
			s.note(key.victim, model.EventPreempted, 0, fmt.Sprintf("its class is over its limit, so it loses %s, to be gone by %s", what, stopBy[key]))
			continue
		}
		s.note(key.victim, model.EventPreempted, key.beneficiary, fmt.Sprintf("job %d preempted %s, to be gone by %s", key.beneficiary, what, stopBy[key]))
		s.note(key.beneficiary, model.EventPreempting, key.victim, fmt.Sprintf("preempted job %d's %s", key.victim, what))
	}
	s.agenda.evicted = nil
}
