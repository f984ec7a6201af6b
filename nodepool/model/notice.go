package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/prose"
)

// Occasion is a point in a job's life at which its owner can ask for a notice.
type Occasion string

// The occasions.
const (
	AtStart        Occasion = "start"   // its first
	AtEnd          Occasion = "end"     // of any kind
	AtFailure      Occasion = "failure" // an end in the state Failed
	AtActionNeeded Occasion = "action_needed"
)

// occasions gives each its bit in Occasions, which is stored.
var occasions = []Occasion{AtStart, AtEnd, AtFailure, AtActionNeeded}

// Occasions is a set of them.
type Occasions int

// OccasionsOf reads a list as people spell it.
func OccasionsOf(names []Occasion) (set Occasions, _ error) {
	for _, name := range names {
		bit := slices.Index(occasions, Occasion(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(name))), "-", "_")))
		if bit < 0 {
			known := prose.Each(occasions, func(o Occasion) string { return string(o) })
			return 0, fmt.Errorf("%s is not known; use %s", prose.Quote(string(name)), prose.List(known, "or"))
		}
		set |= 1 << bit
	}
	return set, nil
}

// Has reports whether an occasion is in the set.
func (set Occasions) Has(o Occasion) bool {
	return set != 0 && set&(1<<slices.Index(occasions, o)) != 0
}

// List is the reverse of OccasionsOf.
func (set Occasions) List() (names []Occasion) {
	for _, o := range occasions {
		if set.Has(o) {
			names = append(names, o)
		}
	}
	return names
}
