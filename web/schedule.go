package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/ops"
)

// A schedulePage is the cluster's timeline: a lane for each machine, from now on.
type schedulePage struct {
	Admin   bool
	Tabs    []tab
	Filters filters
	Search  *gapSearch // nil unless a job is described
	Palette *palette
	Ticks   []tick
	Lanes   []lane
	Pager   pager
}

type tick struct{ X, Label string }

// A lane's height is all of the machine's fullest resource, and its work is stacked with the longest at the bottom. So
// what is left blank is free.
type lane struct {
	Name, Scale, Note string
	Pool              string // set on the first of each
	Bands             []band
}

type band struct {
	Mark, X, Y, Width, Height string
	Label, Title              string
	Job                       int64
	Roomy                     bool // it is wide enough for a label
}

// A horizon is how far ahead the timeline looks.
type horizon struct {
	name, label  string
	length, tick time.Duration
}

const day = 24 * time.Hour

var horizons = []horizon{
	{"1h", "1 hour", time.Hour, 15 * time.Minute}, {"6h", "6 hours", 6 * time.Hour, time.Hour}, {"1d", "1 day", day, 4 * time.Hour},
	{"7d", "7 days", 7 * day, day}, {"30d", "30 days", 30 * day, 5 * day},
}

const (
	lanesPerPage = 30
	mostBands    = 10
)

func (s *site) schedule(v *visit) (answer, error) {
	query := v.floorQuery()
	search, fields, err := s.gapSearch(v, &query)
	if err != nil {
		return nil, err
	}
	floor, err := s.ops.Floor(v.Context(), v.caller, query)
	if err != nil {
		return nil, err
	}
	p := schedulePage{Admin: v.caller.IsAdmin(), Search: search, Filters: v.filters(append(fields, searchField, carried("ahead"), carried("holder"))...)}
	if query.Holder != "" {
		p.Filters.Clear = v.URL.Path
	}
	slices.SortStableFunc(floor, byPool)
	search.rank(floor)
	floor, p.Pager = paged(v, "timeline", lanesPerPage, floor)
	machines, err := s.ops.Occupancies(v.Context(), v.caller, floor)
	if err != nil {
		return nil, err
	}

	now := time.Now()
	h := horizonFor(v.filter("ahead"), now, machines)
	var options []option
	for _, one := range horizons {
		options = append(options, option{one.name, one.label})
	}
	p.Tabs, p.Palette = v.tabs("ahead", h.name, options...), paletteOf(v, query.By, machines)
	for at := time.Duration(0); at < h.length; at += h.tick {
		p.Ticks = append(p.Ticks, tick{percent(at, h.length), "in " + quantity.Rough(at)})
	}
	p.Ticks[0].Label = "now"
	for i, m := range machines {
		l := axis{now, h.length}.laneOf(p.Palette, m)
		if i == 0 || m.Nodepool != machines[i-1].Nodepool {
			l.Pool = m.Nodepool
		}
		search.mark(&l, axis{now, h.length}, m, floor[slices.IndexFunc(floor, func(g ops.Glance) bool { return g.Name == m.Name })].Gap)
		p.Lanes = append(p.Lanes, l)
	}
	return page{Template: "schedule", Title: "Timeline", Live: true, Data: p}, nil
}

// horizonFor returns the one that is named, or else the shortest that shows every end and drain, up to a week.
func horizonFor(name string, now time.Time, machines []ops.Occupancy) horizon {
	if i := slices.IndexFunc(horizons, func(h horizon) bool { return h.name == name }); i >= 0 {
		return horizons[i]
	}
	var last time.Duration
	for _, m := range machines {
		for _, t := range m.Tenants {
			last = max(last, cmp.Or(t.EndsBy, &now).Sub(now))
		}
		for _, d := range m.Drains {
			last = max(last, cmp.Or(d.Until, &d.At).Sub(now))
		}
	}
	return horizons[slices.IndexFunc(horizons, func(h horizon) bool { return h.length >= min(last, 7*day) })]
}

type axis struct {
	now    time.Time
	length time.Duration
}

// band returns one from a time until another, or for ever if that is nil, and whether any of it is in view.
// Its bottom and height are parts of the lane's.
func (a axis) band(from time.Time, until *time.Time, bottom, height float64) (band, bool) {
	start, end := max(from.Sub(a.now), 0), a.length
	if until != nil {
		end = max(min(until.Sub(a.now), end), start)
	}
	return band{
		X: percent(start, a.length), Width: percent(max(end-start, 1), a.length),
		Y: fmt.Sprintf("%.3g%%", 100*max(1-bottom-height, 0)), Height: percent(height, 1), Roomy: end-start >= a.length/12,
	}, start < a.length
}

func (a axis) laneOf(colours *palette, m ops.Occupancy) lane {
	scale := fullest(m)
	l := lane{Name: m.Name, Scale: roundedList(quantity.List{{Name: scale, Value: m.Resources.Get(scale)}})}
	bottom := 0.0
	for _, s := range staysOn(m, scale) {
		b, _ := a.band(a.now, s.EndsBy, bottom, s.part)
		b.Mark, b.Job, bottom = colours.colour(s.Tenant), s.ID, bottom+s.part
		if s.Preemptable {
			b.Mark += " yielding"
		}
		name := prose.Clip(cmp.Or(s.Name, fmt.Sprint("job ", s.ID)), 40)
		if b.Title = name + " of " + prose.Clip(s.User, 40); s.others > 0 {
			b.Mark, b.Job, b.Title = "excluded", 0, count(s.others+1, "more job")
		} else if s.part >= 0.33 {
			b.Label = name
		}
		if s.EndsBy == nil {
			b.Title += ", with no time limit"
		} else {
			b.Title += ", gone " + latest(*s.EndsBy) + " at the latest"
		}
		l.Bands = append(l.Bands, b)
	}
	fence := func(mark, label string, job int64, from time.Time, until *time.Time) {
		if b, seen := a.band(from, until, 0, 1); seen {
			b.Mark, b.Job, b.Label, b.Title = mark, job, label, label
			if from.After(a.now) {
				b.Title += ", begins " + relative(from)
			}
			l.Bands = append(l.Bands, b)
		}
	}
	if h := m.Hold; h != nil {
		fence("fence held", "held for "+prose.Clip(cmp.Or(h.Name, fmt.Sprint("job ", h.Job)), 40), h.Job, h.From.UTC(), h.Until.Optional())
	}
	for _, d := range m.Drains[:min(len(m.Drains), mostBands)] {
		fence("fence closed", prose.Clip(cmp.Or(d.Reason, "drained"), 80), 0, d.At, d.Until)
	}
	if m.State == nodepool.Down {
		fence("fence down", "down", 0, a.now, nil)
	}
	return l
}

// fullest returns the resource of which a machine's work holds the largest part.
func fullest(m ops.Occupancy) string {
	held := func(resource string) (part float64) {
		for _, t := range m.Tenants {
			part += partOf(t, m.Machine, resource)
		}
		return part
	}
	return slices.MaxFunc(drawnResources, func(a, b string) int { return cmp.Compare(held(a), held(b)) })
}

// A stay is one job's processes on a machine that end at about the same time.
type stay struct {
	ops.Tenant
	part   float64
	others int // the jobs that it also stands for
}

// staysOn puts the longest first, and sums those past mostBands into one that is as long as the longest of them.
func staysOn(m ops.Occupancy, resource string) (stays []stay) {
	ends := func(t ops.Tenant) int64 {
		if t.EndsBy == nil {
			return math.MaxInt64
		}
		return t.EndsBy.Unix() / 60
	}
	tenants := slices.SortedStableFunc(slices.Values(m.Tenants), func(a, b ops.Tenant) int { return cmp.Compare(ends(b), ends(a)) })
	for i, t := range tenants {
		part, n := partOf(t, m.Machine, resource), len(stays)
		switch same := n > 0 && t.ID == tenants[i-1].ID; {
		case part == 0:
		case same && stays[n-1].ID == t.ID && ends(t) == ends(stays[n-1].Tenant), same && n == mostBands:
			stays[n-1].part += part
		case n == mostBands:
			stays[n-1].part, stays[n-1].others = stays[n-1].part+part, stays[n-1].others+1
		default:
			stays = append(stays, stay{Tenant: t, part: part})
		}
	}
	return stays
}
