package web

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/ops"
)

// A gapSearch looks on the timeline for where a job of one process would fit.
type gapSearch struct {
	Problems []string
	Plan     *client.JobPlan // the scheduler's own answer, for those who may submit
	Submit   string
	want     *ops.Want
}

var gapFields = []field{
	{Name: quantity.Memory, Label: "Memory"}, {Name: quantity.CPU, Label: "CPUs"}, {Name: quantity.GPU, Label: "GPUs"}, {Name: "time_limit", Label: "Time limit"},
}

// gapSearch reads the job that the address describes, and narrows the query to the machines of its class. It returns
// the fields that describe one.
func (s *site) gapSearch(v *visit, query *ops.FloorQuery) (*gapSearch, []field, error) {
	snapshot, err := s.ops.Snapshot(v.caller)
	if err != nil {
		return nil, nil, err
	}
	rules, typed := snapshot.Config.Resolved, url.Values{}
	var names []string
	for _, class := range rules.Classes {
		if class.Policy == config.FixedShare {
			names = append(names, class.Name)
		}
	}
	fields := append([]field{{Name: "class", Label: "Class", Options: choices("Class", names)}}, gapFields...)
	for _, one := range fields {
		if text := v.filter(one.Name); text != "" {
			typed.Set(one.Name, text)
		}
	}
	if len(typed) == 0 {
		return nil, fields, nil
	}

	f, search := newForm(typed), &gapSearch{Submit: address("/submit", typed)}
	request, class := readRequest(f, v.zone()), rules.DefaultClass(config.FixedShare)
	if request.Class != "" {
		class = rules.Class(request.Class)
	}
	if class == nil || class.Policy != config.FixedShare {
		f.refuse("class", "choose one whose policy is FIXED_SHARE")
	} else if !f.Refused() {
		search.want = wantOf(request, class)
		query.Nodepool, query.Want = class.Pool.Name, search.want
	}
	if search.want != nil && v.caller.May(auth.Submit) {
		plan, err := s.ops.PlanJob(v.Context(), v.caller, request)
		if err == nil {
			search.Plan = &plan
		} else if err = f.absorb(err, among()); err != nil {
			return nil, nil, err
		}
	}
	search.Problems = f.General
	for _, one := range f.fill(fields...) {
		if one.Problem != "" {
			search.Problems = append(search.Problems, one.Label+": "+one.Problem)
		}
	}
	return search, fields, nil
}

func wantOf(request client.Request, class *config.Rules) *ops.Want {
	resources := class.DefaultResources
	for _, amount := range request.Resources {
		resources = resources.With(amount.Name, amount.Value)
	}
	shares := (resources.Get(quantity.Memory) + class.Pool.Quantum - 1) / class.Pool.Quantum
	return &ops.Want{Resources: resources.With(quantity.Memory, shares*class.Pool.Quantum), Length: cmp.Or(request.TimeLimit, class.MaxTime), Grace: class.PreemptGrace}
}

// Wanted says what is looked for, with the class's defaults filled in.
func (g *gapSearch) Wanted() string {
	if g.want.Length == 0 {
		return exactList(g.want.Resources) + ", with no time limit"
	}
	return exactList(g.want.Resources) + ", for " + g.want.Length.String()
}

// startsOn reports whether the scheduler would start the job on a machine now. That outranks a gap, which knows
// nothing of preemption or of holds on a part of a machine.
func (g *gapSearch) startsOn(machine string) bool {
	return g.Plan != nil && len(g.Plan.Allocations) > 0 && g.Plan.Allocations[0].Machine == machine
}

// rank puts first the machines that have room soonest.
func (g *gapSearch) rank(floor []ops.Glance) {
	if g == nil || g.want == nil {
		return
	}
	soonest := func(m *ops.Glance) nodepool.Time {
		if g.startsOn(m.Name) {
			return 0
		}
		return m.Gap.From
	}
	slices.SortStableFunc(floor, func(a, b ops.Glance) int { return cmp.Compare(soonest(&a), soonest(&b)) })
}

// mark draws a machine's gap on its lane, and says when that is.
func (g *gapSearch) mark(l *lane, a axis, m ops.Occupancy, gap ops.Gap) {
	if g == nil || g.want == nil {
		return
	}
	from := gap.From.UTC()
	switch {
	case g.startsOn(m.Name):
		l.Note, from = "would start here", a.now
	case slices.ContainsFunc(g.want.Resources, func(a quantity.Amount) bool { return a.Value > m.Resources.Get(a.Name) }):
		l.Note = "too small"
		return
	case gap.From == model.Never:
		l.Note = "no gap in sight"
		return
	case from.After(a.now):
		l.Note = "room " + latest(from)
	case gap.Until != model.Never:
		l.Note = "room now, for " + quantity.Rough(gap.Until.UTC().Sub(a.now))
	default:
		l.Note = "room now"
	}
	var until *time.Time
	if g.want.Length > 0 {
		until = new(from.Add(time.Duration(g.want.Length)))
	}
	scale := fullest(m)
	height := min(max(float64(g.want.Resources.Get(scale))/float64(max(m.Resources.Get(scale), 1)), 0.2), 1)
	if b, seen := a.band(from, until, 1-height, height); seen {
		b.Mark, b.Title = "gap", "Your job: "+l.Note
		l.Bands = append(l.Bands, b)
	}
}
