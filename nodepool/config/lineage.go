package config

import (
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/prose"
)

// lineage is a forest of entries, each of which names its parent under key.
type lineage struct {
	section, kind, key string
	names              []string
	index              map[string]int
	parentOf           func(i int) string
}

// walk visits each entry once, after its parent, and reports unknown parents and cycles. An entry
// is sound if its ancestors all exist and end at a top; parent is -1 if there is none to follow.
func (l lineage) walk(problems *Problems, visit func(i, parent int, sound bool)) {
	type mark struct{ entered, done, sound bool }
	marks := make([]mark, len(l.names))
	var trail []string
	var climb func(i int)
	climb = func(i int) {
		if marks[i].entered {
			return
		}
		marks[i].entered = true
		trail = append(trail, l.names[i])
		name := l.parentOf(i)
		parent, exists := l.index[name]
		switch {
		case name == "":
			parent, marks[i].sound = -1, true
		case !exists:
			parent = -1
			problems.addUnknown(keyPath(itemPath(l.section, i), l.key), l.kind, name, l.names)
		case marks[parent].entered && !marks[parent].done:
			parent = -1
			problems.add(keyPath(itemPath(l.section, i), l.key), "the %s form a cycle: %s",
				l.section, cycleText(trail[slices.Index(trail, name):]))
		default:
			climb(parent)
			marks[i].sound = marks[parent].sound
		}
		trail = trail[:len(trail)-1]
		marks[i].done = true
		visit(i, parent, marks[i].sound)
	}
	for i := range l.names {
		climb(i)
	}
}

func cycleText(names []string) string {
	const shown = 10
	var text strings.Builder
	for _, name := range names[:min(len(names), shown)] {
		text.WriteString(prose.Quote(name) + " → ")
	}
	if len(names) > shown {
		text.WriteString("… → ")
	}
	return text.String() + prose.Quote(names[0])
}
