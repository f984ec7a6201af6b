package reference

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// teams returns those that a job is in, from the top down.
func (p *picture) teams(j *job) (teams []*config.TeamRules) {
	for team := p.cfg.Team(j.SharingTeam()); team != nil; team = team.Parent {
		teams = slices.Insert(teams, 0, team)
	}
	return teams
}

// party is a team, a user in a team or in none, or for fair share one job.
type party struct {
	team   *config.TeamRules
	user   string
	job    nodepool.JobID
	weight int
}

// parties returns those of a job, from the top down.
func (p *picture) parties(j *job) (parties []party) {
	for _, team := range p.teams(j) {
		parties = append(parties, party{team: team, weight: team.Weight})
	}
	return append(parties, party{team: p.cfg.Team(j.SharingTeam()), user: j.User, weight: 100}, party{job: j.ID, weight: 1})
}

// parting returns the first parties in which two jobs differ.
func (p *picture) parting(j, k *job) (mine, theirs party) {
	a, b := p.parties(j), p.parties(k)
	for len(a) > 1 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	return a[0], b[0]
}

func (p *picture) within(j *job, of party) bool { return slices.Contains(p.parties(j), of) }

// standing is a party's past use and present share in a job's tree of pools, over its weight.
func (p *picture) standing(j *job, of party) float64 {
	var used int64
	for _, use := range p.uses {
		member := &job{Job: &nodepool.Job{Request: nodepool.Request{Shape: &nodepool.Shape{User: use.User, Team: use.Team, InTeam: true}}}}
		if use.Nodepool == j.rules.Pool.Root.Name && p.within(member, of) {
			used += use.Used
		}
	}
	held := p.share(j.rules, p.charged(func(q *process) bool {
		return !q.job.fair() && q.job.rules.Pool.Root == j.rules.Pool.Root && p.within(q.job, of)
	}), 1)
	return (float64(used)/(1<<56) + float64(held.part)/float64(held.whole)) / float64(of.weight)
}

// surelyBehind reports whether one non-preemptable job was behind another of its priority throughout a pass.
func (s step) surelyBehind(k, j *job) bool {
	mine, theirs := s.after.parting(j, k)
	sameUser := mine.job != 0 && j.rules.Pool.Root == k.rules.Pool.Root
	switch {
	case s.after.cfg.QueueOrder == config.FIFO && sameUser && j.Class == k.Class && j.Nice != k.Nice:
		return j.Nice < k.Nice
	case s.after.cfg.QueueOrder == config.FIFO: // it may have had the turn of an older and nicer job of its user's
		return j.Place < k.Place && !slices.ContainsFunc(s.after.jobs, func(other *job) bool { return other.User == k.User && other.Nice > k.Nice && other.Place < j.Place })
	case sameUser:
		return cmp.Or(cmp.Compare(j.Nice, k.Nice), cmp.Compare(j.Place, k.Place)) < 0
	case mine.job != 0 || slices.ContainsFunc(s.before.processes, func(q *process) bool { return s.after.twin(q) == nil }):
		return false
	}
	return s.after.standing(j, mine) < s.before.standing(k, theirs)
}

// quota is a limit on some jobs' work.
type quota struct {
	code   nodepool.Code
	limit  quantity.List
	covers func(*job) bool
}

// quotas returns those over a job, in the order in which they are tested.
func (p *picture) quotas(j *job) []quota {
	all := []quota{
		{nodepool.UserLimitReached, p.cfg.UserLimit(j.User), func(k *job) bool { return k.User == j.User }},
		{nodepool.UserLimitReached, j.rules.UserLimit, func(k *job) bool { return k.User == j.User && k.rules == j.rules }},
	}
	for _, team := range slices.Backward(p.teams(j)) {
		all = append(all, quota{nodepool.TeamLimitReached, team.Limit, func(k *job) bool { return slices.Contains(p.teams(k), team) }})
	}
	return append(all, quota{nodepool.LimitReached, j.rules.JobLimit, func(k *job) bool { return k.rules == j.rules }})
}

// left returns what the work in view leaves of one resource of a quota.
func (p *picture) left(q quota, limit quantity.Amount, there view) int64 {
	units := map[*job]bool{}
	use := p.charged(func(other *process) bool {
		if there(other) && q.covers(other.job) {
			units[other.unit] = true
		}
		return there(other) && q.covers(other.job)
	})
	return limit.Value - use.of(limit.Name, len(units))
}

func (a amounts) of(resource string, jobs int) int64 {
	if resource == config.Jobs {
		return int64(jobs)
	}
	return a[slices.Index(resources[:], resource)]
}

func (p *picture) overQuota(j *job, more amounts, jobs int, there view) verdict {
	for _, q := range p.quotas(j) {
		for _, limit := range q.limit {
			if asked := more.of(limit.Name, jobs); asked > 0 && asked > p.left(q, limit, there) {
				return verdict{code: q.code, resource: limit.Name}
			}
		}
	}
	return verdict{}
}

// opens is 1 if an ask is for the first processes of a job or task.
func (a ask) opens() int { return 1 - min(1, len(a.processes)) }

// earmarked reports whether an ask is within each cap, but not within some beside what holds keep of it.
func (p *picture) earmarked(a ask) bool { return p.earmarkedFrom(a, p.now) }

func (p *picture) earmarkedFrom(a ask, start nodepool.Time) bool {
	own, b := p.holdOf(a.ID), a.bill(p.leastCharge(a))
	short := func(asked, left int64, part func(*job, amounts) int64) bool {
		kept := int64(0)
		for i := range p.holds {
			h := &p.holds[i]
			holder := p.job(h.Job)
			later := own != nil && !own.Stuck && holder.rules.Rank() == a.rules.Rank() && h.Since > own.Since
			if !h.ForCap { // it lends none of its caps, as if its time were unknown
				h = new(*h)
				h.RoomAt = 0
			}
			if !h.Stuck && !later && p.outlasts(a.job, h, start) {
				kept += part(holder, amountsOf(h.Charge))
			}
		}
		return asked > 0 && asked <= left && asked > left-kept
	}
	all := func(resource string, covers func(*job) bool) func(*job, amounts) int64 {
		return func(k *job, charge amounts) int64 { return map[bool]int64{true: charge.of(resource, 1)}[covers(k)] }
	}
	driver := func(k *job) (size amounts) {
		if k.Driver != nil {
			size = k.need(true).size
		}
		return size
	}
	for _, q := range p.quotas(a.job) {
		for _, limit := range q.limit {
			if short(b.all.of(limit.Name, a.opens()), p.left(q, limit, everything), all(limit.Name, q.covers)) {
				return true
			}
		}
	}
	for _, limit := range a.rules.Limit {
		if short(b.all.of(limit.Name, 0), limit.Value-p.classUse(a.rules, everything).of(limit.Name, 0), all(limit.Name, func(k *job) bool { return k.rules == a.rules })) {
			return true
		}
	}
	for i, left := range p.leftToDrivers(a.rules, everything) {
		if short(b.driver[i], left, func(k *job, _ amounts) int64 { return map[bool]int64{true: driver(k)[i]}[k.rules == a.rules] }) {
			return true
		}
	}
	allotment, capped := p.cfg.Allotment(a.User)
	return capped && short(b.firm[memory], allotment-p.charged(func(q *process) bool { return q.job.User == a.User && !q.yields() })[memory],
		func(k *job, charge amounts) int64 {
			if k.fair() {
				charge = driver(k)
			}
			return map[bool]int64{true: charge[memory]}[k.User == a.User]
		})
}
