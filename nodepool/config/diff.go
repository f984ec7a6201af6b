package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Action is what a Change does to an entry.
type Action string

// The actions.
const (
	Added   Action = "added"
	Removed Action = "removed"
	Changed Action = "changed"
)

// Change is one difference between two documents.
type Change struct {
	Action Action   `json:"action" enum:"added,removed,changed"`
	Kind   string   `json:"kind" enum:"document,nodepool,class,team,user"`
	Name   string   `json:"name,omitzero" doc:"The entry; absent for the document's own keys."`
	Field  string   `json:"field,omitzero" doc:"The key; absent when a whole entry is added or removed."`
	From   string   `json:"from,omitzero" doc:"The old value, long lists cut short; absent if it was unset."`
	To     string   `json:"to,omitzero" doc:"The new value, long lists cut short; absent if it is now unset."`
	Gains  []string `json:"gains,omitempty" doc:"Of a list: every item that is new."`
	Loses  []string `json:"loses,omitempty" doc:"Of a list: every item that has gone."`
	Text   string   `json:"text" doc:"The change in one line."`
}

// Diff lists what differs between two documents as they are stated, before inheritance.
func Diff(before, after Document) []Change {
	changes := diffKeys("document", "", before.ownKeys(), after.ownKeys())
	changes = append(changes, diffEntries("nodepool", before.Nodepools, after.Nodepools)...)
	// The order of pools decides which of them a machine joins.
	was, now := Names(before.Nodepools), Names(after.Nodepools)
	if !slices.Equal(filter(was, now, true), filter(now, was, true)) {
		changes = append(changes, reordered("nodepools", was, now))
	}
	changes = append(changes, diffEntries("class", before.Classes, after.Classes)...)
	changes = append(changes, diffEntries("team", before.Teams, after.Teams)...)
	// Likewise, which team is a user's first.
	if was, now = Names(before.Teams), Names(after.Teams); !slices.Equal(filter(was, now, true), filter(now, was, true)) {
		changes = append(changes, reordered("teams", was, now))
	}
	return append(changes, diffEntries("user", before.Users, after.Users)...)
}

func reordered(key string, was, now []string) Change {
	return Change{Action: Changed, Kind: "document", Field: key, From: brief(was), To: brief(now), Text: key + " reordered: " + brief(now)}
}

func (d Document) ownKeys() Document {
	d.Nodepools, d.Classes, d.Teams, d.Users = nil, nil, nil, nil
	return d
}

func diffEntries[E Entry](kind string, before, after []E) []Change {
	unmatched := make(map[string]int, len(before))
	for i := range before {
		unmatched[before[i].name()] = i
	}
	var changes []Change
	for _, entry := range after {
		name := entry.name()
		i, existed := unmatched[name]
		delete(unmatched, name)
		if !existed {
			keys := summary(entry)
			text := strings.TrimSuffix(fmt.Sprintf("%s %s added: %s", kind, name, keys), ": ")
			changes = append(changes, Change{Action: Added, Kind: kind, Name: name, To: keys, Text: text})
		} else if !reflect.DeepEqual(before[i], entry) {
			changes = append(changes, diffKeys(kind, name, before[i], entry)...)
		}
	}
	for _, i := range slices.Sorted(maps.Values(unmatched)) {
		name := before[i].name()
		changes = append(changes, Change{Action: Removed, Kind: kind, Name: name, From: summary(before[i]), Text: kind + " " + name + " removed"})
	}
	return changes
}

func diffKeys(kind, name string, before, after any) []Change {
	changes := []Change{}
	was, now := maps.Collect(stated(before)), maps.Collect(stated(after))
	for _, key := range layoutOf(reflect.TypeOf(before)).keys {
		oldItems, _ := was[key].([]string)
		newItems, _ := now[key].([]string)
		gains, loses := filter(newItems, oldItems, false), filter(oldItems, newItems, false)
		text := describe(was[key], now[key])
		if len(oldItems) > 0 && len(newItems) > 0 {
			text = describeItems(gains, loses)
		}
		if text == "" {
			continue
		}
		text = key + " " + text
		if name != "" {
			text = kind + " " + name + ": " + text
		}
		changes = append(changes, Change{Changed, kind, name, key, brief(was[key]), brief(now[key]), gains, loses, text})
	}
	return changes
}

// describe words the step between two values, nil if unset, or is empty if they mean the same.
func describe(was, now any) string {
	switch {
	case reflect.DeepEqual(was, now):
		return ""
	case was == nil:
		return "set to " + brief(now)
	case now == nil:
		return "unset (was " + brief(was) + ")"
	}
	return brief(was) + " → " + brief(now)
}

func describeItems(gains, loses []string) string {
	var parts []string
	if len(gains) > 0 {
		parts = append(parts, "gains "+brief(gains))
	}
	if len(loses) > 0 {
		parts = append(parts, "loses "+brief(loses))
	}
	return strings.Join(parts, "; ")
}

// filter returns the items that are among others, or those that are not.
func filter(items, others []string, among bool) []string {
	set := make(map[string]bool, len(others))
	for _, other := range others {
		set[other] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return set[item] != among })
}

func summary(entry any) string {
	var parts []string
	for key, value := range stated(entry) {
		if key != "name" {
			parts = append(parts, key+" "+brief(value))
		}
	}
	return strings.Join(parts, "; ")
}

// brief is valueText on one line of a readable length.
func brief(value any) string {
	const items, letters = 10, 300
	if value == nil {
		return ""
	}
	if list, ok := value.([]string); ok && len(list) > items {
		return fmt.Sprintf("%s and %d more", valueText(list[:items]), len(list)-items)
	}
	text := cmp.Or(valueText(value), "(empty)")
	if short := fmt.Sprintf("%.*s", letters, text); short != text {
		return short + "…"
	}
	return text
}
