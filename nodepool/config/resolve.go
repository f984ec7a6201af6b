// Package config reads, checks, resolves, compares and writes the configuration document.
//
// A Document is what an admin states. Resolve checks it whole and gives either a Resolved, with
// inheritance and defaults applied, or Problems that list every fault at once.
package config

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Limits on a document.
const (
	MaxNodepools = 10_000
	MaxClasses   = 10_000
	MaxTeams     = 10_000
	MaxUsers     = 100_000

	maxNameLength = 128 // of a nodepool or class
	maxTextLength = 253 // of a host, user or label
)

// Resolved is a valid document in the form that the scheduler uses. It is immutable.
type Resolved struct {
	Document Document
	Pools    []*Pool      // in document order
	Classes  []*Rules     // in document order, without the abstract ones
	Teams    []*TeamRules // in document order
	Groups   []string     // the Unix groups that users lists name, sorted

	QueueOrder QueueOrder
	HalfLife   quantity.Duration

	pools      map[string]*Pool
	classes    map[string]*Rules
	defaults   map[Policy]*Rules
	merged     map[string]Class // every class with what it inherits, but without defaults
	allotments map[string]int64
	userLimits map[string]quantity.List
	teams      map[string]*TeamRules
	rosters    map[string][]*TeamRules // by user or @group
	membership membership
}

// Pool returns the named nodepool, or nil.
func (r *Resolved) Pool(name string) *Pool { return r.pools[name] }

// Class returns the named class, or nil if there is none or it is abstract.
func (r *Resolved) Class(name string) *Rules { return r.classes[name] }

// DefaultClass returns the policy's default class, or nil.
func (r *Resolved) DefaultClass(policy Policy) *Rules { return r.defaults[policy] }

// Allotment returns the cap on a user's non-preemptable memory.
func (r *Resolved) Allotment(user string) (bytes int64, capped bool) {
	if bytes, own := r.allotments[user]; own {
		return bytes, true
	}
	if r.Document.Allotment == nil {
		return 0, false
	}
	return int64(*r.Document.Allotment), true
}

// resolver builds a Resolved, which is only usable if there are no problems.
type resolver struct {
	*Resolved
	problems Problems
	stored   bool // an earlier release may have accepted the document, and it must still open
}

// Resolve checks a document and applies inheritance and defaults. Its error is Problems.
func Resolve(doc Document) (*Resolved, error) { return unlessFaulty(resolve(doc, false)) }

func unlessFaulty(resolved *Resolved, problems Problems) (*Resolved, error) {
	if len(problems) > 0 {
		return nil, problems
	}
	return resolved, nil
}

func resolve(doc Document, stored bool) (*Resolved, Problems) {
	// The copies are never nil, so that JSON always shows all three lists.
	doc.Nodepools = append([]Nodepool{}, doc.Nodepools...)
	doc.Classes = append([]Class{}, doc.Classes...)
	doc.Users = append([]User{}, doc.Users...)
	if len(doc.Teams) == 0 {
		doc.Teams = nil
	}
	r := resolver{Resolved: &Resolved{Document: doc}, stored: stored}
	r.checkCount("nodepools", len(doc.Nodepools), MaxNodepools)
	r.checkCount("classes", len(doc.Classes), MaxClasses)
	r.checkCount("teams", len(doc.Teams), MaxTeams)
	r.checkCount("users", len(doc.Users), MaxUsers)
	if len(r.problems) == 0 {
		r.resolvePools()
		r.resolveClasses()
		r.resolveUsers()
		r.resolveTeams()
		r.resolveLine()
		r.Groups = slices.Compact(slices.Sorted(slices.Values(r.Groups)))
	}
	return r.Resolved, r.problems
}

func (r *resolver) resolveUsers() {
	users := r.Document.Users
	r.indexNames("users", "user", Names(users), r.userFault)
	r.allotments, r.userLimits = make(map[string]int64, len(users)), map[string]quantity.List{}
	r.checkLimit("user_limit", r.Document.UserLimit)
	for i, user := range users {
		if user.Limit != nil {
			r.userLimits[user.Name] = user.Limit
			path := itemPath("users", i)
			if r.checkLimit(path+".limit", user.Limit); strings.HasPrefix(user.Name, "@") {
				r.problems.add(path+".name", "%s is a group, and this limit is for one user: give the group a team with a limit, or a class with a user_limit", prose.Quote(user.Name))
			}
		}
		if user.Allotment != nil {
			r.allotments[user.Name] = int64(*user.Allotment)
		}
	}
}

func (r *resolver) checkCount(section string, count, most int) {
	if count > most {
		r.problems.add(section, "there are %d %s: the most is %d", count, section, most)
	}
}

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

// nameFault says what keeps text from naming a nodepool or class, which URLs and tables carry.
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
