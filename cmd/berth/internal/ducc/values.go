package ducc

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// key says what becomes of one of a stanza's keys.
type key struct {
	becomes  string          // its key in the document
	unused   string          // else why it is dropped
	policies []config.Policy // for a class's key, those that DUCC allows it with; empty is all
}

// distinct yields a stanza's settings, and refuses each that repeats a key.
func (im *importer) distinct(s stanza) iter.Seq[setting] {
	return func(yield func(setting) bool) {
		seen := map[string]Position{}
		for _, set := range s.settings {
			if first, repeated := seen[set.key]; repeated {
				im.fault(set.at, "%s %.80q has the key %.80q twice, first at %s", s.kind, s.name, set.key, first)
				continue
			}
			seen[set.key] = set.at
			if !yield(set) {
				return
			}
		}
	}
}

// usable yields the settings that carry over into the entry at path, and reports all the others.
func (im *importer) usable(s stanza, path string, keys map[string]key, policy config.Policy) iter.Seq[setting] {
	return func(yield func(setting) bool) {
		im.origins[path] = s.at
		for set := range im.distinct(s) {
			switch k, known := keys[set.key]; {
			case !known:
				im.unknownKey(s, set, slices.Sorted(maps.Keys(keys)))
			case policy != "" && len(k.policies) > 0 && !slices.Contains(k.policies, policy):
				im.fault(set.at, "%s is not a key of a %s class, which %.80q is: remove it", set.key, policy, s.name)
			case k.unused != "":
				im.unused(s, set, k.unused)
			default:
				im.origins[path+"."+k.becomes] = set.at
				if !yield(set) {
					return
				}
			}
		}
	}
}

func (im *importer) unknownKey(s stanza, set setting, keys []string) {
	hint := ""
	if nearest := config.Nearest(set.key, keys); nearest != "" {
		hint = fmt.Sprintf("; did you mean %q?", nearest)
	}
	im.fault(set.at, "unknown key %.80q in %s %.80q%s", set.key, s.kind, s.name, hint)
}

func (im *importer) unused(s stanza, set setting, why string) {
	im.note(set.at, "%s in %s %s is not used: %s", set.key, s.kind, s.name, why)
}

// word returns a setting's one value.
func (im *importer) word(set setting) string {
	if len(set.values) == 0 {
		im.fault(set.at, "%s has no value", set.key)
		return ""
	}
	if len(set.values) > 1 {
		im.fault(set.at, "%s takes one value, but has %.80q: put a line end or ; before the next key", set.key, set.text())
	}
	return set.values[0]
}

// integer returns nil for a value that it refuses. DUCC's integers have 32 bits.
func (im *importer) integer(set setting) *int {
	n, err := strconv.ParseInt(set.text(), 10, 32)
	switch {
	case err == nil:
		return new(int(n))
	case errors.Is(err, strconv.ErrRange):
		im.fault(set.at, "%s is out of range: the most is %d", set.key, math.MaxInt32)
	default:
		im.fault(set.at, "%s must be an integer, but is %.80q", set.key, set.text())
	}
	return nil
}

// gibibytes returns nil for a value that it refuses.
func (im *importer) gibibytes(set setting) *quantity.Size {
	n := im.integer(set)
	if n == nil {
		return nil
	}
	if *n < 0 {
		im.fault(set.at, "%s is a number of GiB, and cannot be %d", set.key, *n)
		return nil
	}
	return new(quantity.Size(*n) * quantity.GiB)
}

// boolean takes a key with no value as true.
func (im *importer) boolean(set setting) bool {
	text := strings.ToLower(set.text())
	if text != "" && text != "true" && text != "false" {
		im.fault(set.at, "%s must be true or false, but is %.80q", set.key, set.text())
	}
	return text != "false"
}
