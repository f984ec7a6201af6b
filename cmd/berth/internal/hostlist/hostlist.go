// Package hostlist expands lists of machines such as gpu7,node-[01-03,10].
package hostlist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/nodepool/prose"
)

// Most is how many names a list may stand for, which is as many as a request may have.
const Most = 10_000

// longest is the most bytes that a machine's name may have.
const longest = 253

var errTooLong = fmt.Errorf("has a name of more than %d bytes", longest)

var errTooMany = fmt.Errorf("stands for more than %d machines: choose them by a label, with --constraint", Most)

// Expand returns the names in the order in which they are written.
func Expand(list string) (names []string, _ error) {
	for _, pattern := range patterns(list) {
		some, err := expand(pattern, Most-len(names))
		if err != nil {
			return nil, fmt.Errorf("%s %w", prose.Quote(list), err)
		}
		names = append(names, some...)
	}
	return names, nil
}

// patterns splits a list outside brackets, at commas and at blank space, as in a file with a name on each line.
// It gives an empty one for a comma with none before it, as from an unset shell variable.
func patterns(list string) (all []string) {
	from, inside, named := 0, false, false
	for i, c := range list {
		if c == '[' || c == ']' {
			inside = c == '['
		} else if !inside && (c == ',' || c == '\uFEFF' || unicode.IsSpace(c)) {
			if i > from || c == ',' && !named {
				all, named = append(all, list[from:i]), true
			}
			from, named = i+utf8.RuneLen(c), named && c != ','
		}
	}
	if from < len(list) || all == nil {
		all = append(all, list[from:])
	}
	return all
}

func expand(pattern string, room int) ([]string, error) {
	if pattern == "" {
		return nil, errors.New("has an empty name: write it like node1,node-[2-4]")
	} else if strings.Contains(pattern, "/") {
		return nil, errors.New("has a /: give the names, and not a file of them")
	} else if room == 0 {
		return nil, errTooMany
	}
	names := []string{""}
	for pattern != "" {
		literal, rest, opened := strings.Cut(pattern, "[")
		ranges, rest, closed := strings.Cut(rest, "]")
		if opened != closed || strings.Contains(literal, "]") {
			return nil, errors.New("has a bracket without its partner: write it like node-[1-3]")
		}
		endings := []string{""}
		if opened {
			var err error
			if endings, err = numbers(ranges, room/len(names)); err != nil {
				return nil, err
			}
		}
		var longer []string
		for _, name := range names {
			for _, ending := range endings {
				if len(name)+len(literal)+len(ending) > longest {
					return nil, errTooLong
				}
				longer = append(longer, name+literal+ending)
			}
		}
		names, pattern = longer, rest
	}
	return names, nil
}

// numbers spells each number of some ranges, as wide as the first of its range is written.
func numbers(ranges string, room int) (all []string, _ error) {
	for entry := range strings.SplitSeq(ranges, ",") {
		low, high, ranged := strings.Cut(entry, "-")
		if !ranged {
			high = low
		}
		low, high = strings.TrimSpace(low), strings.TrimSpace(high)
		first, lowErr := strconv.ParseUint(low, 10, 63)
		last, highErr := strconv.ParseUint(high, 10, 63)
		spell := func(n uint64, like string) string { return fmt.Sprintf("%0*d", len(like), n) }
		switch {
		case lowErr != nil || highErr != nil:
			return nil, fmt.Errorf("has %s, which is not a number or a range: write it like node-[1-3,7]", prose.Quote(entry))
		case max(len(low), len(high)) > longest:
			return nil, errTooLong
		case first > last:
			return nil, fmt.Errorf("has %s, which runs backwards: put the lower end first", prose.Quote(entry))
		case spell(last, low) != high:
			return nil, fmt.Errorf("has %s, whose ends are padded differently: write %s-%s or %s-%s", prose.Quote(entry), low, spell(last, low), spell(first, high), high)
		case last-first >= uint64(room-len(all)):
			return nil, errTooMany
		}
		for n := first; n <= last; n++ {
			all = append(all, spell(n, low))
		}
	}
	return all, nil
}
