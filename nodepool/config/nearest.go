package config

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/berth/berth/nodepool/prose"
)

// Nearest returns the candidate that word is most likely a misspelling of, or "" if none is near.
// Letter case is ignored, and the first of equally near candidates wins.
func Nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	// One slip in three letters, or a swapped pair; in a very short word any slip is another word.
	allowed := min(len(word)/3, 4)
	if len(word) >= 4 {
		allowed = max(allowed, 2)
	}
	best := ""
	for _, candidate := range candidates {
		if len(candidate) > len(word)+allowed || len(word) > len(candidate)+allowed {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance <= allowed {
			best, allowed = candidate, distance-1
		}
	}
	if best != "" || len(word) < 4 {
		return best
	}
	for _, candidate := range candidates {
		if strings.Contains(strings.ToLower(candidate), word) {
			return candidate
		}
	}
	return ""
}

// suggest ends a message about an unknown word with the nearest candidate, or with all of a few.
func suggest(word string, candidates []string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean %s?", prose.Quote(nearest))
	}
	if len(candidates) == 0 || len(candidates) > 24 {
		return ""
	}
	return "; use one of " + prose.Join(candidates, ", ", prose.Quote)
}
