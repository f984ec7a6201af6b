package render

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// Time spells a time in the local zone.
func Time(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

func optionalTime(t *time.Time) string {
	if t == nil {
		return ""
	}
	return Time(*t)
}

func number[N int | int32 | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// words spells a command or the like so that its words can be told apart.
func words(list []string) string {
	quoted := slices.Clone(list)
	for i, word := range quoted {
		if word == "" || strings.ContainsAny(word, " \"'\\") {
			quoted[i] = strconv.Quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

func pairs(m map[string]string) string {
	var list []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		list = append(list, key+"="+m[key])
	}
	return words(list)
}

func volumes(list []nodepool.Volume) string {
	var parts []string
	for _, volume := range list {
		parts = append(parts, fmt.Sprintf("%s (%s)", volume.Name, volume.Size))
	}
	return strings.Join(parts, ", ")
}

// total spells a sum, where an exact figure such as 2304917MiB would be hard to read.
func total(name string, value int64) string {
	const gib = 1 << 30
	if (name == quantity.Memory || name == quantity.Disk) && value > 10*gib && value%gib != 0 {
		return fmt.Sprintf("~%.0fGiB", float64(value)/gib)
	}
	return quantity.Format(name, value)
}

// roughSize spells a measurement, which is seldom a round number.
func roughSize(size quantity.Size) string {
	switch {
	case size >= quantity.GiB:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(size)/quantity.GiB), ".0") + "GiB"
	case size >= quantity.MiB:
		return fmt.Sprintf("%.0fMiB", float64(size)/quantity.MiB)
	}
	return "<1MiB"
}

func totals(list quantity.List) string {
	var parts []string
	for _, amount := range list {
		if amount.Value > 0 {
			parts = append(parts, total(amount.Name, amount.Value)+" "+amount.Name)
		}
	}
	return strings.Join(parts, ", ")
}

// partOf spells a part and its whole for each resource of the whole: "28GiB/64GiB memory, 1/16 cpu".
func partOf(part, whole quantity.List) string {
	var parts []string
	for _, amount := range whole {
		parts = append(parts, total(amount.Name, part.Get(amount.Name))+"/"+total(amount.Name, amount.Value)+" "+amount.Name)
	}
	return strings.Join(parts, ", ")
}

// when returns text if the condition holds, and otherwise nothing.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// phrase joins the parts that are not empty.
func phrase(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
