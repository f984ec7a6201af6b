package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
)

type usagePage struct {
	From, To time.Time
	Subject  string
	Tabs     []tab
	Filters  filters
	Columns  []column
	Rows     []usageRow
	Pager    pager
}

type usageRow struct {
	Name, Width string
	Cells       []string
	totals      map[string]float64 // hours of each resource, and the two keys below
}

// These hold a space, which no resource's name does.
const (
	jobsKey    = "jobs submitted"
	waitingKey = "hours waited"
)

var usageSubjects = []option{{"", "By user"}, {"class", "By class"}, {"both", "By user and class"}}

func (s *site) usage(v *visit) (answer, error) {
	// A date that is half typed, or before the other, counts as unset.
	var period client.Period
	period.From, _ = time.Parse(time.DateOnly, v.filter("from"))
	if last, err := time.Parse(time.DateOnly, v.filter("to")); err == nil && !last.Before(period.From) {
		period.To = last.AddDate(0, 0, 1)
	}
	usage, err := s.ops.Usage(v.Context(), v.caller, period)
	if err != nil {
		return nil, err
	}
	by, sort := v.filter("by"), cmp.Or(v.filter("sort"), quantity.Memory)
	p := usagePage{
		From: usage.From, To: usage.To, Subject: cmp.Or(map[string]string{"class": "Class", "both": "User and class"}[by], "User"),
		Tabs: v.tabs("by", by, usageSubjects...),
		Filters: v.filters(searchField, field{Name: "from", Label: "From", Type: "date"}, field{Name: "to", Label: "To", Type: "date"},
			carried("by"), carried("sort")),
	}
	rows, keys := v.sumUsage(usage.Accounts, by)
	slices.SortFunc(rows, func(a, b usageRow) int {
		return cmp.Or(cmp.Compare(b.totals[sort], a.totals[sort]), strings.Compare(a.Name, b.Name))
	})
	for _, key := range keys {
		c := column{Label: usageLabel(key), URL: v.with("sort", key)}
		if key == sort {
			c.Order = "descending"
		}
		p.Columns = append(p.Columns, c)
	}
	p.Rows, p.Pager = paged(v, "usage", pageSize, rows)
	for i := range p.Rows {
		row := &p.Rows[i]
		row.Width = percent(row.totals[sort], rows[0].totals[sort])
		for _, key := range keys {
			row.Cells = append(row.Cells, usageText(key, row.totals[key]))
		}
	}
	return page{Template: "usage", Title: "Usage", Live: true, Data: p}, nil
}

// sumUsage adds accounts up by user, class or both, and returns the keys of the totals in column order.
func (v *visit) sumUsage(accounts []client.Account, by string) (rows []usageRow, keys []string) {
	sums, resources := map[string]map[string]float64{}, map[string]bool{}
	for _, account := range accounts {
		name := account.User
		switch by {
		case "class":
			name = account.Class
		case "both":
			name += " in " + account.Class
		}
		if !v.searched(name) {
			continue
		}
		totals := sums[name]
		if totals == nil {
			totals = map[string]float64{}
			sums[name], rows = totals, append(rows, usageRow{Name: name, totals: totals})
		}
		totals[jobsKey] += float64(account.Jobs)
		totals[waitingKey] += account.WaitingSeconds / time.Hour.Seconds()
		for resource, hours := range account.ResourceHours {
			totals[resource] += hours
			resources[resource] = true
		}
	}
	keys = slices.SortedFunc(maps.Keys(resources), quantity.CompareNames)
	return rows, append(keys[:min(len(keys), mostResources)], waitingKey, jobsKey)
}

func usageLabel(key string) string {
	switch key {
	case jobsKey, waitingKey:
		return capitalised(key)
	case quantity.Memory, quantity.Disk:
		return capitalised(key) + " GiB-hours"
	}
	return resourceLabel(key) + "-hours"
}

func usageText(key string, total float64) string {
	if key == jobsKey || total == 0 || total >= 100 {
		return figure(total)
	}
	return fmt.Sprintf("%.2f", total)
}
