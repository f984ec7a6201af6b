package web

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

type usagePage struct {
	From, To     time.Time
	Subject, CSV string
	Tabs         []tab
	Backwards    bool // the dates are the wrong way round
	Ran          bool // something ran in the period, whether or not it matches
	Filters      filters
	Columns      []column
	Rows         []usageRow
	Pager        pager
}

type usageRow struct {
	Name, Width string
	Cells       []string
	rank        float64
}

const noTeam = "No team"

var usageSubjects = []option{{"", "By user"}, {"team", "By team"}, {"class", "By class"}, {"both", "By user and class"}}

func usageKeys(subject string) []client.UsageKey {
	switch key := client.UsageKey(subject); key {
	case client.ByTeam, client.ByClass:
		return []client.UsageKey{key}
	case "both":
		return []client.UsageKey{client.ByUser, client.ByClass}
	}
	return []client.UsageKey{client.ByUser}
}

// period reads the dates in the address. One that is half typed, or before the other, counts as unset.
func (v *visit) period() (period client.Period) {
	period.From, _ = time.Parse(time.DateOnly, v.filter("from"))
	if last, err := time.Parse(time.DateOnly, v.filter("to")); err == nil && !last.Before(period.From) {
		period.To = last.AddDate(0, 0, 1)
	}
	return period
}

func (s *site) usage(v *visit) (answer, error) {
	period := v.period()
	by, sort := v.filter("by"), cmp.Or(v.filter("sort"), quantity.Memory)
	usage, err := s.recentUsage.get(usageQuery{period, by}, func() (*usageSums, error) {
		usage, err := s.ops.Usage(v.Context(), v.caller, period, usageKeys(by)...)
		return sumUsage(usage), err
	})
	if err != nil {
		return nil, err
	}
	p := usagePage{
		From: usage.from, To: usage.to, Subject: cmp.Or(map[string]string{"team": "Team", "class": "Class", "both": "User and class"}[by], "User"),
		Tabs: v.tabs("by", by, usageSubjects...),
		Filters: v.filters(searchField, field{Name: "from", Label: "From", Type: "date"}, field{Name: "to", Label: "To", Type: "date"},
			carried("by"), carried("sort")),
	}
	p.CSV = address("/usage.csv", url.Values{"by": {prose.Join(usageKeys(by), ",", func(key client.UsageKey) string { return string(key) })}, "from": {v.filter("from")}, "to": {v.filter("to")}})
	p.Backwards, p.Ran = v.filter("to") != "" && period.To.IsZero() && !period.From.IsZero(), len(usage.totals) > 0
	var rows []usageRow
	for name, totals := range usage.totals {
		if v.searched(cmp.Or(name, noTeam)) {
			rows = append(rows, usageRow{Name: name, rank: totals[sort]})
		}
	}
	slices.SortFunc(rows, func(a, b usageRow) int { return cmp.Or(cmp.Compare(b.rank, a.rank), strings.Compare(a.Name, b.Name)) })
	for _, key := range usage.keys {
		c := column{Label: usageLabel(key), URL: v.with("sort", key)}
		if key == sort {
			c.Order = "descending"
		}
		p.Columns = append(p.Columns, c)
	}
	p.Rows, p.Pager = paged(v, "usage", pageSize, rows)
	for i := range p.Rows {
		row := &p.Rows[i]
		row.Width = percent(row.rank, rows[0].rank)
		for _, key := range usage.keys {
			row.Cells = append(row.Cells, usageText(key, usage.totals[row.Name][key]))
		}
		row.Name = cmp.Or(row.Name, noTeam)
	}
	return page{Template: "usage", Title: "Usage", Live: true, Data: p}, nil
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

// usageCSV takes the page's dates, and the keys of the API's report.
func (s *site) usageCSV(v *visit) (answer, error) {
	var by []client.UsageKey
	for _, key := range words(v.filter("by")) {
		by = append(by, client.UsageKey(key))
	}
	usage, err := s.ops.Usage(v.Context(), v.caller, v.period(), by...)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	v.writer.Header().Set("Content-Disposition", `attachment; filename="berth-usage.csv"`)
	err = usage.WriteCSV(&text)
	return file{kind: "text/csv; charset=utf-8", content: text.Bytes()}, err
}
