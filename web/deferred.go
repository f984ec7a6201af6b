package web

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/ops"
)

type deferredPage struct {
	jobList
	Total, Matching int
	NoMachines      bool
	Admin           bool
	Uncovered       []client.UncoveredGuarantee
	Figures         []actorFigure
	Longest         *client.DeferralGroup
	Sections        [2]groupSection
	Filters         filters
	Columns         []column
	Jobs            []ops.WaitingJob
	Pager           pager
}

// An actorFigure counts the jobs that wait on one kind of person, or on nobody.
type actorFigure struct {
	Label, Note, Tone, URL string
	Jobs                   int
	Current                bool
}

type groupSection struct {
	ID, Heading, None string
	Groups            []client.DeferralGroup
}

var needsOptions = []option{{"", "Whoever must act"}, {string(nodepool.User), "Needs its owner"}, {string(nodepool.Admin), "Needs an admin"}, {ops.NeedsTime, "Only needs time"}}

func (s *site) deferred(v *visit) (answer, error) {
	filter, filterErr := s.jobFilter(v)
	common, listErr := s.jobList(v, "Cancel", "Pause", "Resume")
	summary, err := s.ops.Deferrals(v.Context(), v.caller)
	if err := cmp.Or(filterErr, listErr, err); err != nil {
		return nil, err
	}
	sort, descending := strings.CutPrefix(v.query.Get("sort"), "-")
	waiting, err := s.ops.Waiting(v.Context(), v.caller, ops.WaitingQuery{
		JobFilter: filter, Needs: v.filter("needs"),
		Sort: ops.WaitingOrder(sort), Descending: descending, Offset: v.offset(pageSize), Limit: pageSize,
	})
	if err != nil {
		return nil, err
	}
	p := deferredPage{
		Admin: v.caller.IsAdmin(), Total: summary.Jobs, Matching: waiting.Total, jobList: common, Jobs: waiting.Jobs,
		Columns: v.waitingColumns(ops.WaitingOrder(sort), descending), Pager: v.pager("jobs", waiting.Offset, pageSize, waiting.Total),
	}
	p.summarise(v, summary.Groups)
	class, err := s.classFilter(v)
	if err != nil {
		return nil, err
	}
	p.Filters = v.filters(jobSearch, class, userFilter, reasonFilter, field{Name: "needs", Label: "Who must act", Options: needsOptions}, mineFilter, carried("sort"))
	if p.Uncovered, err = s.uncovered(v); err != nil {
		return nil, err
	}
	if p.Total == 0 {
		machines, err := s.ops.Machines(v.Context(), v.caller, client.MachineQuery{Page: client.Page{Limit: 1}})
		if err != nil {
			return nil, err
		}
		p.NoMachines = len(machines.Machines) == 0
	}
	return page{Template: "deferred", Title: "Deferred jobs", Live: true, Data: p}, nil
}

func (p *deferredPage) summarise(v *visit, groups []client.DeferralGroup) {
	p.Sections = [2]groupSection{
		{ID: "stuck", Heading: "Needs someone to act", None: "Nothing. Every waiting job will start by itself."},
		{ID: "queued", Heading: "Only needs time", None: "No job is waiting for its turn."},
	}
	jobs := map[string]int{}
	for i, group := range groups {
		needs, section := ops.NeedsTime, &p.Sections[1]
		if actor := group.Needs(); actor != nil {
			needs, section = *actor, &p.Sections[0]
		}
		jobs[needs] += group.Jobs
		section.Groups = append(section.Groups, group)
		if p.Longest == nil || group.Since.Before(p.Longest.Since) {
			p.Longest = &groups[i]
		}
	}
	figure := func(needs, label, note, tone string) actorFigure {
		link := address("/", url.Values{"needs": {needs}}) + "#jobs"
		return actorFigure{label, note, tone, link, jobs[needs], v.filter("needs") == needs}
	}
	p.Figures = []actorFigure{
		figure(string(nodepool.User), "Need their owner", "To change the request", "warn"),
		figure(string(nodepool.Admin), "Need an admin", "To change the cluster", "admin"),
		figure(ops.NeedsTime, "Only need time", "Waiting for their turn", "plain"),
	}
}

func (v *visit) waitingColumns(sort ops.WaitingOrder, descending bool) []column {
	by := func(order ops.WaitingOrder, label, class string) column {
		c := column{Label: label, Class: class, URL: v.with("sort", string(order))}
		if order != cmp.Or(sort, ops.ByWait) {
			return c
		}
		if !descending {
			c.URL = v.with("sort", "-"+string(order))
		}
		c.Order = "ascending"
		if descending != (order == ops.ByWait) { // the longest wait comes first
			c.Order = "descending"
		}
		return c
	}
	return []column{by(ops.ByName, "Job", ""), by(ops.ByUser, "User", ""), by(ops.ByClass, "Class", ""), by(ops.ByReason, "Reason", ""), by(ops.ByWait, "Waiting", "num")}
}

func (s *site) reasons(v *visit) (answer, error) {
	summary, err := s.ops.Deferrals(v.Context(), v.caller)
	if err != nil {
		return nil, err
	}
	groups, pager := paged(v, "groups", 2*pageSize, summary.Groups)
	return page{Template: "reasons", Title: "By class and reason", Live: true, Data: listOfGroups{groups, pager}}, nil
}

type listOfGroups struct {
	Groups []client.DeferralGroup
	Pager  pager
}

// uncovered returns the guarantees that their pools cannot cover, for those who can mend that.
func (s *site) uncovered(v *visit) ([]client.UncoveredGuarantee, error) {
	if !v.caller.IsAdmin() {
		return nil, nil
	}
	return s.ops.UncoveredGuarantees(v.Context(), v.caller)
}
