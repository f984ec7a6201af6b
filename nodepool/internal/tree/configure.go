package tree

import (
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// SetConfig replaces the configuration. It refuses to remove a class or a team that has work, or to change such a class's policy.
// It ends no work, but a fair-share class that is left over its limit is preempted down to it.
func (s *State) SetConfig(cfg *config.Resolved) error {
	s.settle()
	for _, old := range s.cfg.Classes {
		rules := cfg.Class(old.Name)
		if s.shares.ClassFor(old).Jobs == 0 || rules != nil && rules.Policy == old.Policy {
			continue
		}
		jobs := s.jobsWhere(func(job *model.Job) bool { return job.Class == old.Name })
		change := "removed or made abstract"
		if rules != nil {
			change = "given another policy"
		}
		return model.Refuse(model.Conflict, "classes", "class %s cannot be %s while it has live work: %s; pause it and wait, or end that work", old.Name, change, prose.Jobs(jobs))
	}
	if slices.ContainsFunc(s.cfg.Teams, func(team *config.TeamRules) bool { return cfg.Team(team.Name) == nil }) {
		for _, team := range slices.Sorted(maps.Keys(s.shares.TeamsInUse())) {
			if cfg.Team(team) == nil {
				return model.Refuse(model.Conflict, "teams", "team %s cannot be removed while it has live work: %s; take its users out and wait, or move or end that work",
					team, prose.Jobs(s.jobsWhere(func(job *model.Job) bool { return job.SharingTeam() == team })))
			}
		}
	}
	if err := s.checkExpected(cfg); err != nil {
		return err
	}
	s.configure(cfg)
	return nil
}

func (s *State) jobsWhere(chosen func(*model.Job) bool) (ids []model.JobID) {
	for job := range s.jobs.All() {
		if chosen(job) {
			ids = append(ids, job.ID)
		}
	}
	return ids
}

// configure visits only the work that the change bears on, which for a change to the pools is all.
func (s *State) configure(cfg *config.Resolved) {
	was, holds := s.freeze(), s.holds
	for _, h := range holds {
		s.setHold(h.Job, nil)
	}
	s.cfg = cfg
	repooled, changed := s.fleet.Configure(cfg, s.now), map[share.ID]bool{}
	ruled, regrouped := s.shares.Configure(cfg, &s.fleet, &s.jobs, s.now)
	for _, id := range ruled {
		changed[id] = true
		s.news(s.shares.ClassOf(id).Pool)
	}
	if regrouped {
		s.line.Reorder(cfg.QueueOrder)
		s.bouts = nil
		s.line.EndBout()
	}
	remeasured := s.shares.Measure(&s.fleet)
	s.stages, s.agenda.progress, s.agenda.overLimit, s.holding.due = stagesOf(s.shares.Levels()), nil, nil, 0
	s.bouts = without(s.bouts, func(b model.Bout) bool { return cfg.Pool(b.Nodepool) == nil })
	s.stir(cfg.Pools[0])
	s.holding.forget()
	s.gain(anywhere)
	regraced, resized := false, map[share.ID]bool{}
	for _, rules := range cfg.Classes {
		class := s.shares.ClassFor(rules)
		if s.line.Reconsider(class.ID); class.Fair() && len(class.Limit) > 0 {
			s.agenda.overLimit = append(s.agenda.overLimit, class.ID)
		}
		if old := was.shares.Class(class.ID); old != nil {
			repooled, regraced = repooled || old.Pool.Name != rules.Pool.Name, regraced || old.PreemptGrace != rules.PreemptGrace
			resized[class.ID] = old.Pool.Quantum != rules.Pool.Quantum || old.ReserveOverage != rules.ReserveOverage || !slices.Equal(old.DefaultResources, rules.DefaultResources)
		}
	}
	if was.cfg == nil {
		return
	}
	for m := range s.fleet.All() {
		for i := 0; repooled && m.Yielding > 0 && i < len(m.Occupants); i++ {
			s.shares.Retag(&m.Occupants[i], m.Pool)
		}
	}
	for job := range s.jobs.All() {
		if !regraced {
			break
		} else if job.Exec != nil && job.TimeLimit != 0 {
			s.retime(job.Whole())
		}
	}
	// What guarantees leave of a pool is a cap on all its other classes.
	all := repooled || regrouped || !maps.EqualFunc(guarantees(was.cfg), guarantees(cfg), slices.Equal)
	behind := len(s.agenda.unstirred) > 0
	for co := range s.line.After(0) {
		class := s.shares.Get(co.Account).Class
		if resized[class] {
			s.line.Redemand(co.ID, s.demandOf(s.Job(co.First)))
		}
		if all || changed[class] || changed[co.Account] || slices.Contains(remeasured, class) {
			s.agenda.unstirred = append(s.agenda.unstirred, co.ID)
		}
	}
	for behind { // or a stream of changes could keep anyone from being served
		behind = s.restir()
	}
	for _, e := range slices.Collect(s.promisedJobs) {
		if co := s.line.Get(s.Job(e).Cohort); changed[s.shares.Get(co.Account).Class] || changed[co.Account] || !s.promisesStand(co, was) {
			s.withdraw(e)
		}
	}
	s.resumeHolds(holds)
}

// restir stirs the next cohort that configure has listed, and reports whether there was one. Nobody is served until all have been.
func (s *State) restir() bool {
	if len(s.agenda.unstirred) == 0 {
		return false
	}
	if co := s.line.Get(s.agenda.unstirred[0]); co != nil {
		s.spend()
		s.stirCohort(co)
	}
	s.agenda.unstirred = s.agenda.unstirred[1:]
	return true
}

func (s *State) promisedJobs(yield func(model.JobID) bool) {
	for e := range s.promises.All() {
		if !yield(model.JobID(e.ID)) {
			return
		}
	}
}

// promisesStand reports whether a job's promises are still in its pools, on machines of the same shares.
func (s *State) promisesStand(co *queue.Cohort, was *books) bool {
	c := s.open(s.world(), co)
	return was.shares.Class(c.Class.ID).Pool.Quantum == c.Class.Pool.Quantum && !slices.ContainsFunc(c.Job.List(model.Promised), func(p *model.Process) bool {
		m := s.fleet.Get(p.MachineID)
		return m.Pool != c.Class.Pool.Index && (!p.Preemptable || !s.fleet.Within(m, c.Class.Pool))
	})
}

func guarantees(cfg *config.Resolved) map[string]quantity.List {
	all := map[string]quantity.List{}
	for _, rules := range cfg.Classes {
		if len(rules.Guarantee) > 0 {
			all[rules.Name] = rules.Guarantee
		}
	}
	return all
}
