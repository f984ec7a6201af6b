package web

import (
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

var english = message.NewPrinter(language.English)

// number groups the digits of any kind of integer: 12,345.
func number(n any) string { return english.Sprintf("%d", n) }

// count is a number with its noun: "1 job", "2 processes".
func count(n any, noun string) string {
	digits := number(n)
	if digits != "1" {
		noun = prose.Plural(noun)
	}
	return digits + " " + noun
}

// rounded spells a sum for reading at a glance: 1.46TiB rather than 1498GiB. Requests, shortfalls and
// limits are shown exactly instead.
func rounded(resource string, value int64) string {
	switch resource {
	case quantity.CPU, quantity.GPU:
		return figure(float64(value) / 1000)
	case quantity.Memory, quantity.Disk:
		if value == 0 {
			return "0"
		}
		size, units := float64(value), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
		for size >= 1024 {
			size, units = size/1024, units[1:]
		}
		return figure(size) + units[0]
	}
	return number(value)
}

// figure keeps about three significant digits, and all that are before the point.
func figure(value float64) string {
	if value >= 100 {
		return number(int64(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func resourceLabel(resource string) string {
	if resource == quantity.CPU || resource == quantity.GPU {
		return strings.ToUpper(resource)
	}
	return resource
}

func exactList(list quantity.List) string   { return listText(list, quantity.Format) }
func roundedList(list quantity.List) string { return listText(list, rounded) }

// listText reads "28GiB · 0.5 CPU · 1 GPU", breaking only between resources.
func listText(list quantity.List, spell func(string, int64) string) string {
	parts := make([]string, 0, len(list))
	for _, amount := range list {
		switch {
		case amount.Value == 0:
		case amount.Name == quantity.Memory:
			parts = append(parts, spell(amount.Name, amount.Value))
		default:
			parts = append(parts, spell(amount.Name, amount.Value)+"\u00a0"+resourceLabel(amount.Name))
		}
	}
	return strings.Join(parts, "\u00a0· ")
}

func capitalised(word string) string {
	return strings.ToUpper(word[:min(1, len(word))]) + word[min(1, len(word)):]
}
