package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/report"
)

// dues divides each tree of pools by weight among the parties that have live jobs. With teams of weights 300 and 100,
// each of the first's two users is due three eighths.
type dues struct {
	*share.Tree
	cfg     *config.Resolved
	weights map[siblings]int // of those that are active
}

type siblings struct {
	tree   string
	parent share.ID
}

func duesOf(in tree.Inside) dues {
	d := dues{in.Shares, in.Config, map[siblings]int{}}
	for p := range in.Shares.Parties() {
		if p.Active() {
			d.weights[siblings{p.Nodepool, p.Parent}] += p.Weight
		}
	}
	return d
}

func (d dues) view(p *share.Party) report.Party {
	view := report.Party{Name: p.User, Kind: "user", Parent: p.Team, Nodepool: p.Nodepool, Weight: p.Weight, RecentUse: p.RecentUse()}
	if view.Limit, view.Use = d.Quota("", p.User); p.User == "" {
		view.Name, view.Kind, view.Parent = p.Team, "team", cmp.Or(d.cfg.Team(p.Team).Parent, new(config.TeamRules)).Name
		view.Limit, view.Use = d.Quota(p.Team, "")
	}
	if p.Active() {
		view.Held, view.Due = d.HeldShare(p).Fraction(), 1
	}
	for ; p != nil; p = d.Party(p.Parent) {
		view.Due *= float64(p.Weight) / float64(max(1, d.weights[siblings{p.Nodepool, p.Parent}]))
		view.Depth += int(min(1, p.Parent))
	}
	return view
}

// Parties returns those of each tree of pools, each team followed by its teams and then its users. A team that has
// no work anywhere is shown in the first tree.
func (s *Survey) Parties() []report.Party {
	type place struct{ tree, team string }
	d, teams, users, seen := duesOf(s.inside), map[place]report.Party{}, map[place][]report.Party{}, map[string]bool{}
	for p := range d.Parties() {
		if at := (place{p.Nodepool, p.Team}); p.User == "" {
			teams[at], seen[p.Team] = d.view(p), true
		} else {
			users[at] = append(users[at], d.view(p))
		}
	}
	below := map[string][]*config.TeamRules{}
	for _, team := range d.cfg.Teams {
		parent := cmp.Or(team.Parent, new(config.TeamRules)).Name
		below[parent] = append(below[parent], team)
	}
	all := []report.Party{}
	var list func(at place, depth int)
	list = func(at place, depth int) {
		for _, team := range below[at.team] {
			view, known := teams[place{at.tree, team.Name}]
			if !known && !seen[team.Name] {
				view, known, seen[team.Name] = report.Party{Name: team.Name, Kind: "team", Parent: at.team, Depth: depth, Nodepool: at.tree, Weight: team.Weight}, true, true
				view.Limit, view.Use = d.Quota(team.Name, "")
			}
			if known {
				all = append(all, view)
				list(place{at.tree, team.Name}, depth+1)
			}
		}
		slices.SortFunc(users[at], func(a, b report.Party) int { return cmp.Compare(a.Name, b.Name) })
		all = append(all, users[at]...)
	}
	for _, pool := range d.cfg.Pools {
		if pool.Parent == nil {
			list(place{pool.Name, ""}, 0)
		}
	}
	return all
}

// describePlace says why a job has its place in line.
func (q *inquiry) describePlace(f *report.Findings) {
	if q.Job.Elastic() || q.World.Config.QueueOrder != config.Fair {
		return
	}
	d := duesOf(q.inside)
	var figures []string
	for _, p := range slices.Backward(q.Shares.Lineage(q.Account)) {
		view := d.view(p)
		f.Place = slices.Insert(f.Place, 0, view)
		figures = append(figures, fmt.Sprintf("%s %s has used %s lately and holds %s, against a due of %s", view.Kind, view.Name, percent(view.RecentUse), percent(view.Held), percent(view.Due)))
	}
	if f.Ahead > 0 && q.first.ActionBy == model.Nobody && !q.first.Apart() {
		f.Details = append(f.Details, "The line goes by priority, then by who has used least for their weight, then by nice and age: "+strings.Join(figures, "; ")+".")
	}
}

func percent(fraction float64) string {
	if fraction > 0 && fraction < 0.001 {
		return "under 0.1%"
	}
	return strconv.FormatFloat(math.Round(fraction*1000)/10, 'f', -1, 64) + "%"
}
