package client

import (
	"context"
	"encoding/csv"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/nodepool/quantity"
)

// Period is a stretch of time. An unset To is now, and an unset From is 30 days before To.
type Period struct {
	From time.Time `query:"from" doc:"RFC 3339, or a date in UTC. Unset: 30 days before to"`
	To   time.Time `query:"to" doc:"RFC 3339, or a date in UTC. Unset: now"`
}

// UsageKey is something that usage can be grouped by.
type UsageKey string

// The keys. Days are those of UTC.
const (
	ByTeam  UsageKey = "team"
	ByUser  UsageKey = "user"
	ByClass UsageKey = "class"
	ByDay   UsageKey = "day"
)

// UsageKeys lists them.
var UsageKeys = []UsageKey{ByTeam, ByUser, ByClass, ByDay}

func spell(keys []UsageKey) (words []string) {
	for _, key := range keys {
		words = append(words, string(key))
	}
	return words
}

// Usage is what was used in a period, running work included.
type Usage struct {
	From     time.Time  `json:"from" doc:"Later than asked if retention has removed the start"`
	To       time.Time  `json:"to"`
	By       []UsageKey `json:"by" doc:"What the rows are grouped by, and sorted by in that order"`
	Accounts []Account  `json:"usage"`
}

// Account is one row of a report. It has only the keys that the report is grouped by.
type Account struct {
	Team           *string            `json:"team,omitzero" doc:"Empty for work that is in no team"`
	User           string             `json:"user,omitzero"`
	Class          string             `json:"class,omitzero"`
	Day            string             `json:"day,omitzero" doc:"A date in UTC, such as 2030-01-31"`
	Jobs           int64              `json:"jobs" doc:"Submitted in the period"`
	WaitingSeconds float64            `json:"waiting_seconds"`
	ResourceHours  map[string]float64 `json:"resource_hours" doc:"GiB-hours of memory and disk, CPU-hours, and unit-hours of the rest"`
}

// Key returns the row's value for one key.
func (a *Account) Key(key UsageKey) string {
	switch {
	case key == ByTeam && a.Team != nil:
		return *a.Team
	case key == ByUser:
		return a.User
	case key == ByClass:
		return a.Class
	case key == ByDay:
		return a.Day
	}
	return ""
}

// Resources returns those that any row has, in the usual order.
func (u *Usage) Resources() []string {
	seen := map[string]bool{}
	for i := range u.Accounts {
		for name := range u.Accounts[i].ResourceHours {
			seen[name] = true
		}
	}
	return slices.SortedFunc(maps.Keys(seen), quantity.CompareNames)
}

// WriteCSV writes a header and the rows.
func (u *Usage) WriteCSV(w io.Writer) error {
	out, resources := csv.NewWriter(w), u.Resources()
	row := append(spell(u.By), "jobs", "waiting_seconds")
	for _, name := range resources {
		if name == quantity.Memory || name == quantity.Disk {
			name += "_gib"
		}
		row = append(row, name+"_hours")
	}
	_ = out.Write(row) // the writer keeps its first error
	number := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
	for _, a := range u.Accounts {
		row = row[:0]
		for _, key := range u.By {
			row = append(row, inert(a.Key(key)))
		}
		row = append(row, strconv.FormatInt(a.Jobs, 10), number(a.WaitingSeconds))
		for _, name := range resources {
			row = append(row, number(a.ResourceHours[name]))
		}
		_ = out.Write(row)
	}
	out.Flush()
	return out.Error()
}

// inert keeps a spreadsheet from running a name as a formula.
func inert(name string) string {
	if bare := strings.TrimLeft(name, " "); bare != "" && strings.ContainsAny(bare[:1], "=+-@\t\r") {
		return "'" + name
	}
	return name
}

// Usage returns resource-hours and waiting time, by user and class unless other keys are given.
func (c *Client) Usage(ctx context.Context, period Period, by ...UsageKey) (Usage, error) {
	return fetch[Usage](ctx, c, http.MethodGet, "/usage"+query("from", stamp(period.From), "to", stamp(period.To), "by", strings.Join(spell(by), ",")), nil)
}
