package nodepool

import (
	"strconv"
	"strings"
)

// mostListed is how many items a sentence names before it counts the rest.
const mostListed = 6

// listed joins words as "a, b and c".
func listed(words []string, conjunction string) string {
	last := len(words) - 1
	switch {
	case last < 1:
		return strings.Join(words, "")
	case last > mostListed:
		return strings.Join(words[:mostListed], ", ") + " " + conjunction + " " + strconv.Itoa(len(words)-mostListed) + " more"
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// counted gives "1 process" or "2 processes".
func counted(count int, noun string) string {
	switch {
	case count == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		return strconv.Itoa(count) + " " + noun + "es"
	}
	return strconv.Itoa(count) + " " + noun + "s"
}
