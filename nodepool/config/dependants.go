package config

import (
	"fmt"
	"strings"

	"github.com/berth/berth/nodepool/prose"
)

// CheckUnused refuses the deletion of an entry that others in the document name, and says which.
func CheckUnused[E Entry](doc Document, entry E) error {
	var users []string
	name := entry.name()
	add := func(kind, how string, names []string) {
		if len(names) > 1 {
			kind = prose.Plural(kind)
		}
		if len(names) > 0 {
			users = append(users, fmt.Sprintf("it is %s %s %s", how, kind, prose.ListUpTo(names, "and", 20)))
		}
	}
	switch any(entry).(type) {
	case Class:
		add("class", "extended by", namesWhere(doc.Classes, func(c Class) bool { return c.Extends == name }))
	case Nodepool:
		add("class", "the nodepool of", namesWhere(doc.Classes, func(c Class) bool { return c.Nodepool == name }))
		add("nodepool", "the parent of", namesWhere(doc.Nodepools, func(p Nodepool) bool { return p.Parent == name }))
	case Team:
		add("team", "the parent of", namesWhere(doc.Teams, func(t Team) bool { return t.Parent == name }))
	}
	if users == nil {
		return nil
	}
	return fmt.Errorf("%s cannot be deleted: %s; change or delete those first", prose.Quote(name), strings.Join(users, ", and "))
}

func namesWhere[E Entry](entries []E, chosen func(E) bool) (names []string) {
	for _, entry := range entries {
		if chosen(entry) {
			names = append(names, entry.name())
		}
	}
	return names
}
