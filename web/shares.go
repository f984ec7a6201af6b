package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

type sharesPage struct {
	Class, Resource string
	Uncovered       []client.UncoveredGuarantee
	Tabs            []tab
	Rows            []shareRow
	Pager           pager
}

// A shareRow is a class, or one of its users.
type shareRow struct {
	Class, User, Terms       string
	Jobs, MoreUsers          int
	Use, Entitlement, Demand shareBar
}

type shareBar struct {
	value       int64
	Text, Width string
}

const (
	classesPerPage = 20
	usersPerClass  = 5
	mostResources  = 12
)

func (s *site) shares(v *visit) (answer, error) {
	shares, err := s.ops.SharesWith(v.Context(), v.caller, nil)
	if err != nil {
		return nil, err
	}
	p := sharesPage{Class: v.filter("class"), Resource: cmp.Or(v.filter("resource"), quantity.Memory)}
	if v.caller.IsAdmin() {
		p.Uncovered = shares.Uncovered
	}
	resources := map[string]bool{quantity.Memory: true, quantity.CPU: true}
	var classes []client.ClassShare
	for _, class := range shares.Classes {
		if class.Name == p.Class || p.Class == "" && (class.Jobs > 0 || len(class.Guarantee) > 0) {
			classes = append(classes, class)
			for _, amount := range class.Demand {
				resources[amount.Name] = true
			}
		}
	}
	var options []option
	for _, name := range slices.SortedFunc(maps.Keys(resources), quantity.CompareNames) {
		options = append(options, option{name, capitalised(resourceLabel(name))})
	}
	p.Tabs = v.tabs("resource", p.Resource, options[:min(len(options), mostResources)]...)

	slices.SortFunc(classes, func(a, b client.ClassShare) int { return p.largestFirst(a.Share, b.Share) })
	classes, p.Pager = paged(v, "shares", classesPerPage, classes)
	// Users are asked for only now, since those of every class could be very many.
	names := make([]string, len(classes))
	for i, class := range classes {
		names[i] = class.Name
	}
	if shares, err = s.ops.SharesWith(v.Context(), v.caller, names); err != nil {
		return nil, err
	}
	for _, name := range names {
		if i := slices.IndexFunc(shares.Classes, func(class client.ClassShare) bool { return class.Name == name }); i >= 0 {
			p.addClass(v, shares.Classes[i])
		}
	}
	scaleShares(p.Rows)
	return page{Template: "shares", Title: "Shares", Live: true, Data: p}, nil
}

// addClass adds a class and its largest users; on the class's own page, a page of all of them.
func (p *sharesPage) addClass(v *visit, class client.ClassShare) {
	row := p.row(class, class.Share)
	row.Terms = termsOf(class, p.Resource)
	p.Rows = append(p.Rows, row)
	slices.SortFunc(class.Users, p.largestFirst)
	users := class.Users[:min(len(class.Users), usersPerClass)]
	if p.Class != "" {
		users, p.Pager = paged(v, "shares", pageSize, class.Users)
	}
	for _, user := range users {
		row := p.row(class, user)
		row.User = user.Name
		p.Rows = append(p.Rows, row)
	}
	if p.Class == "" {
		p.Rows[len(p.Rows)-1].MoreUsers = len(class.Users) - len(users)
	}
}

func (p *sharesPage) largestFirst(a, b client.Share) int {
	if order := cmp.Compare(b.Use.Get(p.Resource), a.Use.Get(p.Resource)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(b.Demand.Get(p.Resource), a.Demand.Get(p.Resource)), cmp.Compare(a.Name, b.Name))
}

func (p *sharesPage) row(class client.ClassShare, share client.Share) shareRow {
	bar := func(list quantity.List) shareBar {
		return shareBar{value: list.Get(p.Resource), Text: rounded(p.Resource, list.Get(p.Resource))}
	}
	row := shareRow{Class: class.Name, Jobs: share.Jobs, Use: bar(share.Use), Demand: bar(share.Demand)}
	if config.Policy(class.Policy) == config.FairShare {
		row.Entitlement = bar(share.Entitlement)
	}
	return row
}

func termsOf(class client.ClassShare, resource string) string {
	terms := fmt.Sprintf("priority %d", class.Priority)
	if config.Policy(class.Policy) == config.FairShare {
		terms += fmt.Sprintf(", weight %d", class.Weight)
	}
	if kept := class.Guarantee.Get(resource); kept > 0 {
		terms += ", guaranteed " + quantity.Format(resource, kept)
	}
	return terms
}

// scaleShares draws all rows to one scale. A deep backlog would flatten everything else, so demand
// runs off the end at twice the largest use or entitlement.
func scaleShares(rows []shareRow) {
	var held, demand float64
	for _, row := range rows {
		held = max(held, float64(row.Use.value), float64(row.Entitlement.value))
		demand = max(demand, float64(row.Demand.value))
	}
	whole := 1.01 * cmp.Or(max(held, min(demand, 2*held)), demand)
	for i := range rows {
		for _, bar := range []*shareBar{&rows[i].Use, &rows[i].Entitlement, &rows[i].Demand} {
			bar.Width = percent(float64(bar.value), whole)
		}
	}
}
