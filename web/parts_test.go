package web

import (
	"slices"
	"testing"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
)

func TestFiguresReadAsPeopleSayThem(t *testing.T) {
	for _, c := range [][2]string{
		{rounded(quantity.Memory, 1498*quantity.GiB), "1.46TiB"},
		{rounded(quantity.Memory, 1023*quantity.MiB), "1,023MiB"},
		{rounded(quantity.Memory, quantity.Max), "4EiB"},
		{rounded(quantity.CPU, 1), "0.001"},
		{rounded(quantity.CPU, 99_990), "100"},
		{rounded("licence", 12345), "12,345"},
		{quantity.Rough(-time.Second), "<1s"},
		{quantity.Rough(3*time.Hour + 20*time.Minute + 5*time.Second), "3h20m"},
		{quantity.Rough(48*time.Hour + time.Minute), "2d"},
		{count(1, "process") + ", " + count(int64(2000), "process"), "1 process, 2,000 processes"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestManyOrdersAreMergedWithNothingLost(t *testing.T) {
	var pool client.Nodepool
	for order := range int64(1000) {
		pool.Buckets = append(pool.Buckets, client.Bucket{Order: order, Memory: quantity.Size(order * quantity.GiB), Machines: 1, Free: 2})
	}
	for _, order := range []int{0, 65, 513} {
		pool.Buckets[order].Wanted = 1000
	}
	columns := orderColumns(pool)
	var machines, free, wanted int64
	for _, c := range columns {
		machines, free, wanted = machines+c.Machines.Count, free+c.Free.Count, wanted+c.Wanted.Count
	}
	if len(columns) != 12 || machines != 1000 || free != 2000 || wanted != 3000 {
		t.Errorf("%d columns hold %d, %d and %d", len(columns), machines, free, wanted)
	}
	if c := columns[7]; c.Orders != "33–64" || c.Memory != "≤ 64GiB" {
		t.Errorf("column 7 is %+v", c)
	}
}

func TestDashboardsShareABudget(t *testing.T) {
	const run = 10 * time.Minute
	start := time.Unix(0, 0)
	if wait := new(pacer).next(start, 20*time.Millisecond); wait != fastestRefresh {
		t.Errorf("a dashboard on its own waits %s", wait)
	}
	var p pacer
	var spent, cheapWait time.Duration
	due := make([]time.Duration, 50)
	for now := time.Duration(0); now < run; now = slices.Min(due) {
		i := slices.Index(due, now)
		cost := time.Duration(2+i) * time.Millisecond
		wait := p.next(start.Add(now), cost)
		if due[i], spent = now+wait, spent+cost; i == 0 {
			cheapWait = max(cheapWait, wait)
		}
	}
	if share := float64(spent) / float64(run); share < 0.045 || share > 0.056 || cheapWait > 2*time.Second {
		t.Errorf("fifty dashboards use %.1f%% of a core, and the cheapest waits %s", 100*share, cheapWait)
	}
}
