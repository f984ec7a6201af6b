package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Deferrals prints the waiting work by class and reason.
func Deferrals(w io.Writer, deferrals client.Deferrals) {
	if len(deferrals.Groups) == 0 {
		Line(w, "No job is waiting.")
		return
	}
	t := fittedTable(w, "CLASS", "REASON", "WHO ACTS", "JOBS", "WANTED", "LONGEST", "OLDEST JOB")
	for _, g := range deferrals.Groups {
		t.Row(g.Class, g.Code, *cmp.Or(g.Needs(), new("")), number(g.Jobs), totals(g.Resources),
			quantity.Rough(time.Duration(g.LongestWait)), number(g.OldestJob)+": "+g.Message)
	}
	t.Flush()
}

// Pools prints the trees of nodepools.
func Pools(w io.Writer, list client.NodepoolList) {
	children := map[string][]client.Nodepool{}
	for _, pool := range list.Nodepools {
		children[pool.Parent] = append(children[pool.Parent], pool)
	}
	t := NewTable(w, "POOL", "QUANTUM", "MACHINES", "USED/TOTAL", "WAITING", "WANTED")
	var walk func(parent string)
	walk = func(parent string) {
		for _, p := range children[parent] {
			t.Row(strings.Repeat("  ", p.Depth)+p.Name, p.EffectiveQuantum.String(), machineCounts(p), partOf(p.Used, p.Capacity), number(p.Waiting), totals(p.Wanted))
			walk(p.Name)
		}
	}
	walk("")
	t.Flush()
}

func machineCounts(p client.Nodepool) string {
	away := phrase(", ", when(p.Drained > 0, number(p.Drained)+" drained"), when(p.Down > 0, number(p.Down)+" down"))
	return number(p.Machines) + when(away != "", " ("+away+")")
}

// Pool prints one nodepool, and its machines and waiting processes by size.
func Pool(w io.Writer, p client.Nodepool) {
	t := NewTable(w)
	t.Field("Name", p.Name)
	t.Field("Parent", p.Parent)
	t.Field("Subpools", prose.ListUpTo(p.Children, "and", 20))
	t.Field("Quantum", p.EffectiveQuantum.String())
	t.Field("Hosts", prose.ListUpTo(p.Hosts, "and", 20))
	t.Field("Host pattern", p.HostPattern)
	t.Field("Selector", pairs(p.Selector))
	t.Field("Machines", machineCounts(p))
	t.Field("Used", partOf(p.Used, p.Capacity))
	t.Field("Waiting", phrase(", wanting ", prose.Count(p.Waiting, "job"), totals(p.Wanted)))
	t.Flush()
	if len(p.Buckets) == 0 {
		return
	}
	t = section(w, "By size", "MEMORY", "SHARES", "MACHINES OF THIS SIZE", "WITH THIS MUCH FREE", "PROCESSES WAITING")
	for _, b := range p.Buckets {
		t.Row(b.Memory.String(), number(b.Order), number(b.Machines), number(b.Free), number(b.Wanted))
	}
	t.Flush()
}

// settings returns each key of a class, stated or inherited, as text.
func settings(class client.Class) map[string]string {
	values := config.Values(class.Inherited)
	maps.Copy(values, config.Values(class.Class))
	return values
}

// Classes prints a table of classes.
func Classes(w io.Writer, list client.ClassList) {
	t := NewTable(w, "CLASS", "POLICY", "POOL", "PRIORITY", "RUNNING", "WAITING", "USED", "NOTES")
	for _, c := range list.Classes {
		s := settings(c)
		t.Row(c.Name, s["policy"], s["nodepool"], s["priority"], number(c.Running), number(c.Waiting), totals(c.Used), phrase("; ",
			when(c.Default, "default"), when(c.Abstract, "abstract"), when(s["paused"] == "true", "paused"),
			when(s["users"] != "", "only for "+prose.Clip(s["users"], 32)), when(s["limit"] != "", "limit "+s["limit"]),
			when(totals(c.Over) != "", "over by "+totals(c.Over)), when(s["guarantee"] != "", "guarantee "+s["guarantee"])))
	}
	t.Flush()
}

// Class prints a class's use and every setting that applies to it.
func Class(w io.Writer, c client.Class) {
	t := NewTable(w)
	t.Field("Name", c.Name)
	t.Field("Running", phrase(", holding ", prose.Count(c.Running, "job"), totals(c.Used)))
	t.Field("Waiting", phrase(", wanting ", prose.Count(c.Waiting, "job"), totals(c.Wanted)))
	t.Field("Over its limit by", totals(c.Over))
	t.Field("Unused guarantee", totals(c.Headroom))
	t.Flush()
	all, stated := settings(c), config.Values(c.Class)
	t = section(w, "Settings")
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if _, own := stated[key]; key != "name" && (own || config.Policy(all["policy"]).Uses(key)) {
			t.Field(key, all[key]+when(!own && all[key] != "", " (inherited)"))
		}
	}
	t.Flush()
}

// Shares prints what each class and its users want, are due and hold.
func Shares(w io.Writer, shares client.Shares) {
	t := NewTable(w, "CLASS AND USER", "POLICY", "WEIGHT", "JOBS", "WANTS", "IS DUE", "HOLDS")
	row := func(indent, policy, weight string, s client.Share) {
		t.Row(indent+s.Name, policy, weight, number(s.Jobs), totals(s.Demand), totals(s.Entitlement), totals(s.Use))
	}
	for _, class := range shares.Classes {
		row("", class.Policy, when(class.Policy == string(config.FairShare), number(class.Weight)), class.Share)
		for _, user := range class.Users {
			row("  ", "", "", user)
		}
	}
	t.Flush()
	parties(w, shares.Teams)
	for _, uncovered := range shares.Uncovered {
		heading(w, "Warning: %s", uncovered.Text)
	}
}

// Usage prints resource-hours and waiting time.
func Usage(w io.Writer, usage client.Usage) {
	Line(w, "From %s to %s", Time(usage.From), Time(usage.To))
	if len(usage.Accounts) == 0 {
		Line(w, "Nothing was used.")
		return
	}
	resources := usage.Resources()
	header := append(prose.Each(usage.By, func(key client.UsageKey) string { return strings.ToUpper(string(key)) }), "JOBS", "WAITED")
	for _, name := range resources {
		header = append(header, strings.ToUpper(name)+when(name == quantity.Memory || name == quantity.Disk, " GiB")+"-HOURS")
	}
	t := NewTable(w, header...)
	for _, a := range usage.Accounts {
		waited := fmt.Sprintf("%.2fh", a.WaitingSeconds/3600) // a sum that can outgrow a Duration
		row := append(prose.Each(usage.By, a.Key), number(a.Jobs), waited)
		for _, name := range resources {
			row = append(row, fmt.Sprintf("%.2f", a.ResourceHours[name]))
		}
		t.Row(row...)
	}
	t.Flush()
}
