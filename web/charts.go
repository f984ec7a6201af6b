package web

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// percent is part of whole as an SVG length. Anything above nothing stays visible.
func percent[N ~int | ~int64 | ~float64](part, whole N) string {
	if part <= 0 {
		return "0"
	}
	return fmt.Sprintf("%.2f%%", min(max(100*float64(part)/float64(whole), 0.75), 100))
}

// A meter shows how much of one resource is in use.
type meter struct {
	Label, Used, Total, Width, Mark string
}

const mostMeters = 6

// meters gives one meter for each resource in capacity.
func meters(used, capacity quantity.List) []meter {
	var all []meter
	// A list has room for few, and GPUs matter more than what comes before them by name.
	rank := func(a quantity.Amount) uint { return uint(slices.Index(commonResources, a.Name)) } // the others, at -1, come last
	for _, total := range slices.SortedStableFunc(slices.Values(capacity), func(a, b quantity.Amount) int { return cmp.Compare(rank(a), rank(b)) }) {
		part := used.Get(total.Name)
		if total.Value == 0 && part == 0 || len(all) == mostMeters {
			continue
		}
		m := meter{resourceLabel(total.Name), rounded(total.Name, part), rounded(total.Name, total.Value), percent(part, total.Value), "used"}
		if part > total.Value {
			m.Mark = "over"
		}
		all = append(all, m)
	}
	return all
}

func machineMeters(m client.Machine) []meter {
	used := make(quantity.List, len(m.Resources))
	for i, total := range m.Resources {
		used[i] = quantity.Amount{Name: total.Name, Value: total.Value - m.Free.Get(total.Name)}
	}
	if len(m.Volumes) == 0 {
		return meters(used, m.Resources)
	}
	// Volumes count as disk, as they do in a nodepool's sums and in caps.
	all, free := sizeOf(m.Volumes), sizeOf(m.FreeVolumes)
	return meters(used.With(quantity.Disk, used.Get(quantity.Disk)+all-free), m.Resources.With(quantity.Disk, m.Resources.Get(quantity.Disk)+all))
}

func sizeOf(volumes []nodepool.Volume) (size int64) {
	for _, volume := range volumes {
		size += int64(volume.Size)
	}
	return size
}

func capMeter(c client.Cap) meter {
	used, _ := quantity.Parse(c.Resource, c.Used) // the server spelt them
	limit, _ := quantity.Parse(c.Resource, c.Limit)
	return meter{resourceLabel(c.Resource), c.Used, c.Limit, percent(used, limit), "wanted"}
}

// A funnelStep is the machines that one check rules out, drawn where they leave the whole.
type funnelStep struct {
	Label, Text, X, Width, Mark string
}

func funnelSteps(f client.Funnel) []funnelStep {
	steps := []funnelStep{{"Machines that the class may use", number(f.Machines), "0", percent(f.Machines, f.Machines), "total"}}
	left := f.Machines
	for _, stage := range f.Stages {
		if stage.Excluded > 0 {
			left -= stage.Excluded
			x := min(float64(left)/float64(f.Machines), 0.9925)
			steps = append(steps, funnelStep{stage.Text, "−" + number(stage.Excluded), percent(x, 1), percent(stage.Excluded, f.Machines), "wanted"})
		}
	}
	return append(steps, funnelStep{"Could take a process now", number(f.Fit), "0", percent(f.Fit, f.Machines), "free"})
}

// An orderColumn sets a pool's machines, by size and by what they have free, against the processes that
// wait, at one share order or a range of them.
type orderColumn struct {
	Orders, Memory         string
	Machines, Free, Wanted orderBar
}

type orderBar struct {
	Count     int64
	Height, Y int // pixels
}

// The sizes of the chart's halves, as in charts.css, less room for the figures.
const (
	aboveHeight, aboveRoom = 120, 100
	belowRoom              = 56
	mostColumns            = 14
)

// orderColumns gives each order a column if they are few, and otherwise merges them.
func orderColumns(pool client.Nodepool) []orderColumn {
	var columns []orderColumn
	var mostMachines, mostWanted int64
	for rest := pool.Buckets; len(rest) > 0; {
		n := 1
		if len(pool.Buckets) > mostColumns {
			n = mergeable(rest)
		}
		low, high := rest[0], rest[n-1]
		column := orderColumn{Orders: "order " + number(low.Order), Memory: rounded(quantity.Memory, int64(high.Memory))}
		if n > 1 {
			column.Orders, column.Memory = number(low.Order)+"–"+number(high.Order), "≤ "+column.Memory
		}
		for _, bucket := range rest[:n] {
			column.Machines.Count += int64(bucket.Machines)
			column.Free.Count += int64(bucket.Free)
			column.Wanted.Count += bucket.Wanted
		}
		mostMachines, mostWanted = max(mostMachines, column.Machines.Count, column.Free.Count), max(mostWanted, column.Wanted.Count)
		columns, rest = append(columns, column), rest[n:]
	}
	for i := range columns {
		columns[i].Machines.scale(mostMachines, aboveRoom)
		columns[i].Free.scale(mostMachines, aboveRoom)
		columns[i].Wanted.scale(mostWanted, belowRoom)
	}
	return columns
}

// mergeable returns how many of the first buckets may share a column. A size that is waited for begins a new one, or
// room that is too small for it would look like room that fits.
func mergeable(buckets []client.Bucket) int {
	var room int
	for n, bucket := range buckets {
		if doubling(bucket.Order) != doubling(buckets[0].Order) || bucket.Wanted > 0 && room > 0 {
			return n
		}
		room += bucket.Machines + bucket.Free
	}
	return len(buckets)
}

// doubling is the same for orders 3 and 4, for 5 to 8, and so on. Order 0 stands alone.
func doubling(order int64) int { return bits.Len64(uint64(order - 1)) }

func (b *orderBar) scale(most int64, room int) {
	b.Height = max(int(float64(room)*float64(b.Count)/float64(max(most, 1))), 2)
	b.Y = aboveHeight - b.Height
}

// Text is the count in about four letters.
func (b orderBar) Text() string {
	switch {
	case b.Count < 1000:
		return number(b.Count)
	case b.Count < 9950:
		return fmt.Sprintf("%.1fk", float64(b.Count)/1e3)
	case b.Count < 999_500:
		return fmt.Sprintf("%.0fk", float64(b.Count)/1e3)
	}
	return fmt.Sprintf("%.0fM", float64(b.Count)/1e6)
}
