package web

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
	"github.com/berth/berth/server/ops"
)

type teamsPage struct {
	Admin, Configured      bool
	Team                   *config.TeamRules // nil for all of them
	Members                []string
	CSV                    string
	Tabs, Resources, Trees []tab
	Each, Since            string // the length of a column, and the time of the first
	Steps                  int
	Charts                 []teamChart
	MoreCharts             int
	Rows                   []partyRow
	Pager                  pager
}

// A partyRow is a team or a user, in one tree of pools.
type partyRow struct {
	report.Party
	Held, Due, Lately shareBar
	Limits            []meter
}

const mostTeamCharts = 12

// teams shows them all, or with a name in the address, that one with the teams and users in it.
func (s *site) teams(v *visit) (answer, error) {
	snapshot, err := s.ops.Snapshot(v.caller)
	if err != nil {
		return nil, err
	}
	rules, name := snapshot.Config.Resolved, v.PathValue("name")
	p := &teamsPage{Admin: v.caller.IsAdmin(), Configured: len(rules.Teams) > 0, Team: rules.Team(name)}
	if entry, found := config.Find(rules.Document.Teams, name); found {
		p.Members = entry.Users
	} else if name != "" {
		return nil, missing("there is no team %.80q", name)
	}
	if p.Configured {
		parties, err := s.ops.Parties(v.Context(), v.caller)
		if err != nil {
			return nil, err
		}
		p.listParties(v, rules, parties)
		if err := s.chartTeams(v, rules, p); err != nil {
			return nil, err
		}
	}
	return page{Template: "teams", Title: cmp.Or(name, "Teams"), Live: true, Data: p}, nil
}

// covers reports whether a team is the page's own, or below it.
func (p *teamsPage) covers(team *config.TeamRules) bool {
	for team != nil && team != p.Team {
		team = team.Parent
	}
	return team == p.Team
}

func (p *teamsPage) listParties(v *visit, rules *config.Resolved, parties []report.Party) {
	parties = slices.DeleteFunc(parties, func(party report.Party) bool {
		if party.Kind == "user" {
			return p.Team == nil || party.Parent != p.Team.Name
		}
		return !p.covers(rules.Team(party.Name))
	})
	if len(parties) == 0 { // the team has just been deleted
		return
	}
	var trees []option
	for _, party := range parties {
		if len(trees) == 0 || trees[len(trees)-1].Value != party.Nodepool {
			trees = append(trees, option{party.Nodepool, party.Nodepool})
		}
	}
	tree := trees[max(0, slices.IndexFunc(trees, func(o option) bool { return o.Value == v.filter("nodepool") }))].Value
	p.Trees = v.tabs("nodepool", tree, trees...)
	parties = slices.DeleteFunc(parties, func(party report.Party) bool { return party.Nodepool != tree })
	parties, p.Pager = paged(v, "now", pageSize, parties)
	bar := func(part float64) shareBar { return shareBar{Text: percentage(part), Width: percent(part, 1)} }
	for _, party := range parties {
		p.Rows = append(p.Rows, partyRow{party, bar(party.Held), bar(party.Due), bar(party.RecentUse), meters(party.Use, party.Limit)})
	}
}

func (s *site) chartTeams(v *visit, rules *config.Resolved, p *teamsPage) error {
	first, err := s.ops.ConfigVersions(v.Context(), v.caller, client.Page{Limit: 1, Cursor: "2"})
	if err != nil {
		return err
	}
	chosen, resource := lookbackFor(v.filter("back"), time.Since(first.Versions[0].At)), cmp.Or(v.filter("resource"), quantity.CPU)
	back := lookbacks[chosen]
	history, err := s.teamHistory[chosen].get(func() ([]ops.TeamStep, error) {
		return s.ops.TeamHistory(context.WithoutCancel(v.Context()), v.caller, back.step, back.steps)
	})
	if err != nil {
		return err
	}
	var options []option
	for _, one := range lookbacks {
		options = append(options, option{one.name, one.label})
	}
	p.Tabs, p.Each, p.Since, p.Steps = v.tabs("back", back.name, options...), back.each, back.label, back.steps
	p.Resources = v.tabs("resource", resource, option{quantity.CPU, "CPU"}, option{quantity.Memory, "Memory"}, option{quantity.GPU, "GPU"})
	p.CSV = address("/usage.csv", url.Values{"by": {"team,user,day"}})

	if history == nil {
		return nil
	}
	var contests []contest
	for _, step := range *history {
		contests = append(contests, contestOf(step, rules, resource))
	}
	layout, zone := "15:04", v.zone()
	if back.step == day {
		layout, zone = "2 Jan", time.UTC // as days of usage are
	}
	// Nearer teams come first, so that those left out have a chart on a page that is linked.
	teams := slices.DeleteFunc(slices.Clone(rules.Teams), func(team *config.TeamRules) bool { return !p.covers(team) })
	slices.SortStableFunc(teams, func(a, b *config.TeamRules) int { return depthOf(a) - depthOf(b) })
	p.MoreCharts = max(len(teams)-mostTeamCharts, 0)
	for _, team := range teams[:len(teams)-p.MoreCharts] {
		p.Charts = append(p.Charts, chartOf(team, contests, layout, zone))
	}
	return nil
}

func depthOf(team *config.TeamRules) (depth int) {
	for ; team != nil; team = team.Parent {
		depth++
	}
	return depth
}
