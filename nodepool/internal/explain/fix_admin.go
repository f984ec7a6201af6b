package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// adminFixes returns what an admin could do about the job's first reason.
func (q *inquiry) adminFixes() []fix {
	switch r := q.first; {
	case r.Cap != nil:
		return q.capFixes(r)
	case r.Code == model.ClassPaused:
		return []fix{q.editClass("unpause", q.Rules.Name, func(c *config.Class) { c.Paused = new(false) }, "unpause class %s", q.Rules.Name)}
	case r.Code == model.AtMaximum && r.Resource != "":
		return []fix{q.raiseLimit(r.Resource, new(q.Class.Used().Plus(&q.LeastBill(&q.Ask).All)).Get(r.Resource))}
	case r.Code == model.HeldForJob && r.Kept == nil:
	case rules.Table[rules.Position(r.Code)].Gate || r.Code == model.AwaitingPreemption:
		return nil // no machine would help
	}
	return slices.Concat(q.overageFixes(), q.resumeFixes(), q.machineFixes())
}

func (q *inquiry) editClass(kind, name string, edit func(*config.Class), format string, args ...any) fix {
	class, _ := config.Find(q.World.Config.Document.Classes, name)
	edit(&class)
	return fix{kind: kind, text: fmt.Sprintf(format, args...), Steps: Steps{Classes: []config.Class{class}}}
}

func (q *inquiry) raiseLimit(resource string, to int64) fix {
	limit := q.Rules.Limit
	for _, jobs := range q.Rules.JobLimit {
		limit = limit.With(jobs.Name, jobs.Value)
	}
	return q.editClass("raise_limit", q.Rules.Name, func(c *config.Class) { c.Limit = limit.With(resource, to) },
		"raise class %s's limit on %s from %s to %s", q.Rules.Name, resource, quantity.Format(resource, limit.Get(resource)), quantity.Format(resource, to))
}

// capFixes raises a cap to what the job needs, beside what is held and what earlier jobs would take first.
func (q *inquiry) capFixes(r *rules.Reason) []fix {
	k, needed := r.Cap, r.Cap.Asked
	if r.Code != model.ExceedsLimit {
		earlier, few := q.cappedEarlier(r)
		if needed += k.Used + earlier; !few {
			return nil
		}
	}
	spell := func(value int64) string { return quantity.Format(k.Resource, value) }
	cfg, step := q.World.Config, fmt.Sprintf("from %s to %s", spell(k.Limit), spell(needed))
	user, _ := config.Find(cfg.Document.Users, q.Job.User)
	switch user.Name = q.Job.User; k.Kind {
	case share.Allotment:
		user.Allotment = new(quantity.Size(needed))
		return []fix{{kind: "raise_allotment", text: fmt.Sprintf("raise user %s's allotment %s", k.Of, step), Steps: Steps{User: &user}}}
	case share.UserLimit:
		if k.Class != "" {
			return []fix{q.editClass("raise_user_limit", k.Class, func(c *config.Class) { c.UserLimit = q.Rules.UserLimit.With(k.Resource, needed) },
				"raise each user's limit on %s in class %s %s", k.Resource, k.Class, step)}
		}
		user.Limit = cfg.UserLimit(k.Of).With(k.Resource, needed)
		return []fix{{kind: "raise_user_limit", text: fmt.Sprintf("raise user %s's limit on %s %s", k.Of, k.Resource, step), Steps: Steps{User: &user}}}
	case share.TeamLimit:
		team, _ := config.Find(cfg.Document.Teams, k.Of)
		team.Limit = team.Limit.With(k.Resource, needed)
		return []fix{{kind: "raise_team_limit", text: fmt.Sprintf("raise team %s's limit on %s %s", k.Of, k.Resource, step), Steps: Steps{Teams: []config.Team{team}}}}
	case share.Limit:
		return []fix{q.raiseLimit(k.Resource, needed)}
	case share.DriverShare:
		class := *q.Rules
		percent := 1 + largest(0, 100, func(percent int64) bool {
			class.MaxDriverShare = percent * 10_000
			return share.DriverQuota(&class, q.Fleet.Pool(class.Pool.Index), k.Resource) < needed
		})
		if percent > 100 {
			return nil
		}
		part := float64(percent) / 100
		return []fix{q.editClass("raise_driver_share", class.Name, func(c *config.Class) { c.MaxDriverShare = &part },
			"raise class %s's max_driver_share from %v to %v", class.Name, float64(q.Rules.MaxDriverShare)/1e6, part)}
	}
	guarantee := q.World.Config.Class(k.Of).Guarantee
	lowered := max(0, guarantee.Get(k.Resource)-(needed-k.Limit))
	return []fix{q.editClass("lower_guarantee", k.Of, func(c *config.Class) { c.Guarantee = guarantee.With(k.Resource, lowered) },
		"lower class %s's guarantee of %s from %s to %s", k.Of, k.Resource, spell(guarantee.Get(k.Resource)), spell(lowered))}
}

// mostEarlier is how many jobs ahead of it a remedy for one job reckons with.
const mostEarlier = 100

// cappedEarlier sums what is asked by the jobs that wait on the same cap and come first. Past a few,
// raising it for them all is no remedy for this one.
func (q *inquiry) cappedEarlier(r *rules.Reason) (asked int64, few bool) {
	earlier, standing := 0, q.standing()
	gauge, _ := r.Cap.Threshold(q.Class)
	for co := range q.inside.Line.After(0) {
		if co.Reason.Code != r.Code || co.Reason.Resource != r.Resource || gauge == 0 && co.Shape.Class != q.Job.Class ||
			gauge != 0 && !slices.ContainsFunc(co.Watch.Asks, func(ask rules.Asked) bool { return ask.Gauge == gauge }) {
			continue
		}
		jobs := q.servedFirst(co, standing)
		if earlier += jobs; earlier > mostEarlier {
			return 0, false
		} else if theirs := new(q.World.Open(q.job(co.First), co.Demand, co.Account)).Judge(); jobs > 0 && theirs != nil && theirs.Cap != nil {
			asked += int64(jobs) * theirs.Cap.Asked
		}
	}
	return asked, true
}

// overageFixes lets a reservation take the smallest machine that is now too large for it.
func (q *inquiry) overageFixes() []fix {
	if q.first.Code != model.NoHostOfSize {
		return nil
	}
	order := int64(quantity.Max)
	for kind := range q.Shortlist(&q.Worker).Kinds {
		if q.Worker.FitsEmpty(kind[0]) && slices.ContainsFunc(kind, func(h *fleet.Host) bool { return q.Matches(h, &q.Worker) }) {
			order = min(order, kind[0].Order)
		}
	}
	overage := quantity.Size(order*q.Rules.Pool.Quantum - q.Worker.Asked)
	return []fix{q.editClass("raise_overage", q.Rules.Name, func(c *config.Class) { c.ReserveOverage = &overage },
		"raise class %s's reserve_overage from %s to %s", q.Rules.Name, quantity.Size(q.Rules.ReserveOverage), overage)}
}

// mostMachines is how many machines one remedy resumes or adds.
const mostMachines = 32

// missing returns how many more workers than the usable machines hold in a view the job needs.
func (q *inquiry) missing(v fleet.View) int {
	missing, f := q.Workers, place.Offline
	if v == fleet.Now {
		f |= place.AllFences
	} else if q.first.Code == model.AtMaximum {
		missing += q.Next.Workers()
	}
	for _, m := range q.suitableMachines() {
		if s := m.Space(v); missing > 0 && !q.Barred(m, &q.Worker, f) {
			missing -= q.Holds(&s, &q.Worker, missing)
		}
	}
	return missing
}

// resumeFixes ends the drains, present or planned, of as few machines as give the job room: now if they
// can, and otherwise, for a job that needs them, once they are empty.
func (q *inquiry) resumeFixes() []fix {
	var drained []*fleet.Machine
	for _, m := range q.suitableMachines() {
		if len(m.Record.Drains) > 0 && m.Record.Fault() == "" && !m.Record.Down && q.Barred(m, &q.Worker, place.Offline|place.Drains) {
			drained = append(drained, m)
		}
	}
	if len(drained) == 0 {
		return nil
	}
	names := q.enoughOf(drained, fleet.Now)
	if names == nil && q.first.Code == model.HostsUnavailable {
		names = q.enoughOf(slices.DeleteFunc(drained, func(m *fleet.Machine) bool { return m.Online }), fleet.Empty)
	}
	if names == nil {
		return nil
	}
	verb := "resume "
	if !slices.ContainsFunc(names, func(name string) bool { return !q.Fleet.Named(name).Online }) {
		verb = "call off the planned drain of "
	}
	return []fix{{kind: "resume", text: verb + prose.List(names, "and"), Steps: Steps{Resume: names}}}
}

// enoughOf returns the fewest of some machines that make up what is missing in a view, or nil.
func (q *inquiry) enoughOf(machines []*fleet.Machine, v fleet.View) (names []string) {
	if q.Loose() {
		ids := make([]int64, len(machines))
		for i, m := range machines {
			ids[i] = m.ID
		}
		for grouped := range q.Groups(ids) {
			theirs := slices.DeleteFunc(slices.Clone(machines), func(m *fleet.Machine) bool { return !grouped.Joins(m.Host) })
			if enough := q.within(grouped).enoughOf(theirs, v); enough != nil && (names == nil || len(enough) < len(names)) {
				names = enough
			}
		}
		return names
	}
	n, missing := &q.Worker, q.missing(v)
	if missing == 0 && q.WithDriver {
		n = q.Driver
	}
	missing = max(1, missing)
	holds := make(map[*fleet.Machine]int, len(machines))
	for _, m := range machines {
		holds[m] = q.Holds(new(m.Space(v)), n, missing)
	}
	slices.SortStableFunc(machines, func(a, b *fleet.Machine) int { return cmp.Compare(holds[b], holds[a]) })
	for _, m := range machines[:min(len(machines), mostMachines)] {
		names = append(names, m.Spec.Name)
		if missing -= holds[m]; missing <= 0 {
			return names
		}
	}
	return nil
}
