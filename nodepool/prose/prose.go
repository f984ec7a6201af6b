// Package prose spells counts, lists and quotations, so that every message does it the same way.
package prose

import (
	"fmt"
	"strconv"
	"strings"
)

// MostListed is how many items a sentence names before it counts the rest.
const MostListed = 6

// Count gives "1 process" or "2 processes".
func Count[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun = Plural(noun)
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// Plural knows only regular nouns.
func Plural(noun string) string {
	if strings.HasSuffix(noun, "s") {
		return noun + "es"
	}
	return noun + "s"
}

// List joins words as "a, b and c", naming about MostListed of them.
func List(words []string, conjunction string) string { return ListUpTo(words, conjunction, MostListed) }

// ListUpTo counts the words past the first most. It names a single one, which is no longer than "1 more".
func ListUpTo(words []string, conjunction string, most int) string {
	last := len(words) - 1
	switch {
	case last < 1:
		return strings.Join(words, "")
	case last > most:
		return strings.Join(words[:most], ", ") + " " + conjunction + " " + strconv.Itoa(len(words)-most) + " more"
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// Numbers spells each number.
func Numbers[N ~int | ~int64](list []N) []string {
	return Each(list, func(n N) string { return strconv.FormatInt(int64(n), 10) })
}

// Jobs gives "job 4" or "jobs 4, 7 and 30 more".
func Jobs[ID ~int64](ids []ID) string {
	const mostNamed = 20
	if len(ids) == 1 {
		return "job " + Numbers(ids)[0]
	}
	return "jobs " + ListUpTo(Numbers(ids), "and", mostNamed)
}

// Ports gives "port 80 and 2 free ports".
func Ports(ports []int) string {
	var parts []string
	for _, port := range ports {
		if port != 0 {
			parts = append(parts, "port "+strconv.Itoa(port))
		}
	}
	if free := len(ports) - len(parts); free > 0 {
		parts = append(parts, Count(free, "free port"))
	}
	return List(parts, "and")
}

// Volumes gives "a volume of 500GiB".
func Volumes[Size fmt.Stringer](sizes []Size) string {
	return List(Each(sizes, func(size Size) string { return "a volume of " + size.String() }), "and")
}

// Each spells every item.
func Each[T any](items []T, spell func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = spell(item)
	}
	return words
}

// Join spells every item, and puts the separator between them.
func Join[T any](items []T, separator string, spell func(T) string) string {
	return strings.Join(Each(items, spell), separator)
}

// Clip shortens text to most letters, of which the last is then an ellipsis.
func Clip(text string, most int) string {
	lastStart := 0
	for i := range text {
		if most--; most < 0 {
			return text[:lastStart] + "…"
		}
		lastStart = i
	}
	return text
}

// Quote makes a caller's text safe and short enough for a message.
func Quote(text string) string { return strconv.Quote(Clip(text, 80)) }
