package tree

import (
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/place"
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

// configure lists the work that the change bears on, which for a change to the pools is all, and leaves it to catchUp.
func (s *State) configure(cfg *config.Resolved) {
	behind := s.Reconfiguring()
	for s.catchUp() {
		s.settle()
	}
	was, holds := s.freeze(), s.holds
	for _, h := range holds {
		s.setHold(h.Job, nil)
	}
	s.cfg, s.scarce, s.terms = cfg, place.Scarcity{}, s.terms+1
	repooled := s.fleet.Configure(cfg, s.now)
	changed, reordered := s.shares.Configure(cfg, &s.fleet, &s.jobs, s.now)
	affected := changed.Classes(&s.shares)
	for _, rules := range cfg.Classes {
		if affected[s.shares.ClassFor(rules).ID] {
			s.news(rules.Pool)
		}
	}
	if reordered {
		s.line.Reorder(cfg.QueueOrder)
		s.bouts = nil
		s.line.EndBout()
	}
	remeasured := s.shares.Measure(&s.fleet)
	s.stages, s.agenda.progress, s.agenda.overLimit, s.holding.due = stagesOf(s.shares.Levels()), nil, nil, 0
	s.agenda.clearing = nil
	s.bouts = without(s.bouts, func(b model.Bout) bool { return cfg.Pool(b.Nodepool) == nil })
	s.stir(cfg.Pools[0])
	s.holding.forget()
	s.gain(anywhere)
	regraced, resized := false, map[share.ID]bool{}
	for _, rules := range cfg.Classes {
		class := s.shares.ClassFor(rules)
		if s.line.Reconsider(class.ID); class.Fair() && class.HasLimit {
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
	all := repooled || reordered || !maps.EqualFunc(guarantees(was.cfg), guarantees(cfg), slices.Equal)
	classes := remeasured // whose every cohort it bears on
	for _, rules := range cfg.Classes {
		if id := s.shares.ClassFor(rules).ID; changed[id] {
			classes = append(classes, id)
		}
	}
	slices.Sort(classes)
	ruledAnew := func(account share.ID) bool {
		_, found := slices.BinarySearch(classes, s.shares.Get(account).Class)
		return found
	}
	for co := range s.line.After(0) {
		if all || changed.Has(&s.shares, co.Account) || classes != nil && ruledAnew(co.Account) {
			s.agenda.unstirred = append(s.agenda.unstirred, co.ID)
		}
	}
	s.agenda.resized, s.voided = resized, s.voidPromises(was, changed, affected, repooled)
	for _, h := range holds {
		s.resize(s.line.Get(s.Job(h.Job).Cohort))
	}
	s.resumeHolds(holds)
	for behind && s.catchUp() { // or a stream of changes could keep anyone from being served
		s.settle()
	}
}

// voidPromises returns the jobs whose promises were made under other rules or shares, or are now outside their pools.
func (s *State) voidPromises(was *books, changed share.Ruled, affected map[share.ID]bool, repooled bool) (jobs []model.JobID) {
	for e := range s.promises.All() {
		id, class := model.JobID(e.ID), s.shares.Class(share.ID(e.Key.A))
		outside := func(p *model.Process) bool {
			m := s.fleet.Get(p.MachineID)
			return m.Pool != class.Home && (!p.Preemptable || !s.fleet.Within(m, class.Pool))
		}
		if changed[class.ID] || was.shares.Class(class.ID).Pool.Quantum != class.Pool.Quantum ||
			affected[class.ID] && changed.Has(&s.shares, s.line.Get(s.Job(id).Cohort).Account) || repooled && slices.ContainsFunc(s.Job(id).List(model.Promised), outside) {
			jobs = append(jobs, id)
		}
	}
	return jobs
}

// Reconfiguring reports whether the last change to the configuration has yet to reach some work.
func (s *State) Reconfiguring() bool {
	return len(s.voided)+len(s.agenda.unstirred) > 0 || s.shares.Remeasuring()
}

// catchUp brings one job or cohort that configure has listed, or some holders, under the new rules, and reports whether there was any.
// Nothing starts until all have been, so a successor may withdraw the same jobs' promises again.
func (s *State) catchUp() bool {
	switch a := &s.agenda; {
	case a.withdrawn < len(s.voided):
		if id := s.voided[a.withdrawn]; s.jobs.Get(int64(id)) != nil {
			s.withdraw(id)
		}
		if a.withdrawn++; a.withdrawn == len(s.voided) {
			s.voided, a.withdrawn = nil, 0
		}
	case s.shares.Remeasuring():
		a.spent += s.shares.Remeasure()
		s.line.Refresh(&s.shares, nil)
	case len(a.unstirred) > 0:
		if co := s.line.Get(a.unstirred[0]); co != nil {
			s.spend()
			s.resize(co)
			s.stirCohort(co)
		}
		a.unstirred = a.unstirred[1:]
	default:
		return false
	}
	return true
}

// outsized reports whether a cohort's demand may still be that of the last configuration.
func (s *State) outsized(co *queue.Cohort) bool {
	return s.unstirred(co) && s.agenda.resized[s.shares.Get(co.Account).Class]
}

func (s *State) unstirred(co *queue.Cohort) bool {
	_, listed := slices.BinarySearch(s.agenda.unstirred, co.ID)
	return listed
}

func (s *State) resize(co *queue.Cohort) {
	if s.outsized(co) {
		s.line.Redemand(co.ID, s.demandOf(s.Job(co.First)))
	}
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
