package nodepool

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// adminFixes returns what an admin could do about the job's first reason.
func (q *inquiry) adminFixes() []fix {
	r := q.first
	switch {
	case r.about != "":
		return q.capFixes(r)
	case r.code == ClassPaused:
		return []fix{q.editClass("unpause", q.rules.Name, func(c *config.Class) { c.Paused = new(false) }, "unpause class %s", q.rules.Name)}
	case r.code == AtMaximum && r.resource != "":
		each := q.standing.charge(q.ask)
		return []fix{q.raiseLimit(r.resource, new(q.c.class(q.rules.Index).used()).get(r.resource)+each.get(r.resource))}
	case r.code == RampingUp || r.code == AwaitingPreemption || r.code == JobPaused || r.code == Throttled:
		return nil
	}
	return slices.Concat(q.overageFixes(), q.resumeFixes(), q.machineFixes())
}

func (q *inquiry) editClass(kind, name string, edit func(*config.Class), format string, args ...any) fix {
	class, _ := config.Find(q.c.cfg.Document.Classes, name)
	edit(&class)
	document := q.c.cfg.Document
	document.Classes = config.Put(document.Classes, class)
	cfg, err := config.Resolve(document)
	return fix{kind, fmt.Sprintf(format, args...), Steps{Classes: []config.Class{class}, reframes: err == nil && !q.c.sameFrame(cfg)}}
}

func (q *inquiry) raiseLimit(resource string, to int64) fix {
	limit := q.rules.Limit
	return q.editClass("raise_limit", q.rules.Name, func(c *config.Class) { c.Limit = limit.With(resource, to) },
		"raise class %s's limit on %s from %s to %s", q.rules.Name, resource, quantity.Format(resource, limit.Get(resource)), quantity.Format(resource, to))
}

// capFixes raises a cap to what the job needs, beside what is held and what earlier jobs would take first.
func (q *inquiry) capFixes(r reason) []fix {
	g := q.c.gaugeOf(q.ask, r)
	needed := g.asked
	if r.code != ExceedsLimit {
		earlier, few := q.cappedEarlier(r)
		if !few {
			return nil
		}
		needed += g.used + earlier
	}
	spell := func(value int64) string { return quantity.Format(r.resource, value) }
	switch r.about {
	case AllotmentReached:
		user := &config.User{Name: g.of, Allotment: new(quantity.Size(needed))}
		return []fix{{"raise_allotment", fmt.Sprintf("raise user %s's allotment from %s to %s", g.of, spell(g.limit), spell(needed)), Steps{User: user}}}
	case LimitReached:
		return []fix{q.raiseLimit(r.resource, needed)}
	case DriverShareReached:
		rules := *q.rules
		percent := 1 + largest(0, 100, func(percent int64) bool {
			rules.MaxDriverShare = percent * 10_000
			return q.c.driverQuota(&rules, q.driver).Get(r.resource) < needed
		})
		if percent > 100 {
			return nil
		}
		share := float64(percent) / 100
		return []fix{q.editClass("raise_driver_share", rules.Name, func(c *config.Class) { c.MaxDriverShare = &share },
			"raise class %s's max_driver_share from %v to %v", rules.Name, float64(q.rules.MaxDriverShare)/1e6, share)}
	}
	guarantee := q.c.cfg.Class(g.of).Guarantee
	lowered := max(0, guarantee.Get(r.resource)-(needed-g.limit))
	return []fix{q.editClass("lower_guarantee", g.of, func(c *config.Class) { c.Guarantee = guarantee.With(r.resource, lowered) },
		"lower class %s's guarantee of %s from %s to %s", g.of, r.resource, spell(guarantee.Get(r.resource)), spell(lowered))}
}

// mostEarlier is how many jobs ahead of it a remedy for one job reckons with.
const mostEarlier = 100

// cappedEarlier sums what is asked by the jobs that wait on the same cap and come first. Past a few,
// raising it for them all is no remedy for this one.
func (q *inquiry) cappedEarlier(r reason) (asked int64, few bool) {
	var accounts []int64
	switch r.about {
	case AllotmentReached:
		accounts = q.c.userOf(q.account).accounts
	default:
		for e := range q.c.class(q.rules.Index).waiting.All() {
			accounts = append(accounts, e.ID)
		}
	}
	earlier := 0
	for _, id := range accounts {
		order := compareLevels(q.c.rulesOf(id), q.rules)
		for e := range q.c.accounts.Get(id).waiting.All() {
			co := q.c.cohort(CohortID(e.ID))
			theirs := &co.verdict.reason
			if order > 0 || theirs.code != r.code || theirs.resource != r.resource {
				continue
			}
			jobs := co.size
			if order == 0 {
				jobs = q.c.membersBefore(co, q.job.Place)
			}
			if earlier += jobs; earlier > mostEarlier {
				return 0, false
			}
			asked += int64(jobs) * theirs.asked
		}
	}
	return asked, true
}

// overageFixes lets a reservation take the smallest machine that is now too large for it.
func (q *inquiry) overageFixes() []fix {
	if q.first.code != NoHostOfSize {
		return nil
	}
	order := int64(quantity.Max)
	shelves, _ := q.c.shortlist(q.ask, &q.worker)
	for kind := range kindsOn(shelves) {
		if q.worker.fitsEmpty(kind[0]) && slices.ContainsFunc(kind, func(h *host) bool { return q.matches(h, &q.worker) }) {
			order = min(order, kind[0].order)
		}
	}
	overage := quantity.Size(order*q.rules.Pool.Quantum - q.worker.asked)
	return []fix{q.editClass("raise_overage", q.rules.Name, func(c *config.Class) { c.ReserveOverage = &overage },
		"raise class %s's reserve_overage from %s to %s", q.rules.Name, quantity.Size(q.rules.ReserveOverage), overage)}
}

// mostMachines is how many machines one remedy resumes or adds.
const mostMachines = 32

// missing returns how many more workers than the usable machines hold in a view the job needs.
func (q *inquiry) missing(v view) int {
	missing, f := q.workers, offlineFence
	if v == nowView {
		f |= allFences
	} else if q.first.code == AtMaximum {
		missing += q.job.workers()
	}
	for _, m := range q.suitableMachines() {
		if s := q.c.spaceOf(m, v); missing > 0 && !q.c.barred(m, q.ask, &q.worker, f) {
			missing -= s.count(q.ask, &q.worker, missing)
		}
	}
	return missing
}

// resumeFixes ends the drains, present or planned, of as few machines as give the job room: now if they
// can, and otherwise, for a job that needs them, once they are empty.
func (q *inquiry) resumeFixes() []fix {
	var drained []*machine
	for _, m := range q.suitableMachines() {
		if len(m.record.Drains) > 0 && !slices.ContainsFunc(m.record.Drains, Drain.automatic) && !m.record.Down && q.c.barred(m, q.ask, &q.worker, offlineFence|drainFence) {
			drained = append(drained, m)
		}
	}
	if len(drained) == 0 {
		return nil
	}
	names := q.enoughOf(drained, nowView)
	if names == nil && q.first.code == HostsUnavailable {
		names = q.enoughOf(slices.DeleteFunc(drained, func(m *machine) bool { return m.online }), emptyView)
	}
	if names == nil {
		return nil
	}
	verb := "resume "
	if !slices.ContainsFunc(names, func(name string) bool { return !q.c.machineNamed(name).online }) {
		verb = "call off the planned drain of "
	}
	return []fix{{"resume", verb + prose.List(names, "and"), Steps{Resume: names}}}
}

// enoughOf returns the fewest of some machines that make up what is missing in a view, or nil.
func (q *inquiry) enoughOf(machines []*machine, v view) (names []string) {
	n, missing := &q.worker, q.missing(v)
	if missing == 0 && q.withDriver {
		n = q.driver
	}
	missing = max(1, missing)
	holds := make(map[*machine]int, len(machines))
	for _, m := range machines {
		holds[m] = new(q.c.spaceOf(m, v)).count(q.ask, n, missing)
	}
	slices.SortStableFunc(machines, func(a, b *machine) int { return cmp.Compare(holds[b], holds[a]) })
	for _, m := range machines[:min(len(machines), mostMachines)] {
		names = append(names, m.spec.Name)
		if missing -= holds[m]; missing <= 0 {
			return names
		}
	}
	return nil
}
