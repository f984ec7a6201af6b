package config

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/nodepool/prose"
)

const (
	maxNameLength = 128 // of a nodepool, class or team
	maxTextLength = 253 // of a host, user or label
)

// indexNames checks the names of a section's entries, and returns the position of each.
func (r *resolver) indexNames(section, kind string, names []string, fault func(string) string) map[string]int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		if name == "" {
			r.problems.add(itemPath(section, i)+".name", "a %s needs a name", kind)
			continue
		}
		if _, repeated := index[name]; repeated {
			r.problems.add(itemPath(section, i)+".name", "%s %s is defined twice: rename or remove one", kind, prose.Quote(name))
			continue
		}
		if fault := fault(name); fault != "" {
			r.problems.add(itemPath(section, i)+".name", "%s cannot name a %s: %s", prose.Quote(name), kind, fault)
		}
		index[name] = i
	}
	return index
}

// nameFault says what keeps text from naming a nodepool, class or team, which URLs and tables carry.
func nameFault(name string) string {
	foreign := func(c rune) bool {
		return !unicode.In(c, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_.:@+", c)
	}
	switch {
	case len(name) > maxNameLength:
		return "use at most 128 bytes"
	case strings.ContainsFunc(name, foreign) || strings.Trim(name, ".") == "":
		return "use letters, digits and - _ . : @ +"
	}
	return ""
}

// textFault says what keeps text from being a host, a user or a label.
func textFault(text string) string {
	switch {
	case text == "":
		return "it is empty"
	case len(text) > maxTextLength:
		return "use at most 253 bytes"
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }):
		return "it holds a character that cannot be printed"
	case strings.TrimSpace(text) != text:
		return "remove the spaces around it"
	}
	return ""
}

// userFault says what keeps text from naming one user.
func (r *resolver) userFault(name string) string {
	if strings.Contains(name, ",") && !r.stored {
		return "give one name at a time, with no comma"
	}
	return textFault(name)
}

func isBadName(name string) bool { return nameFault(name) != "" }
