// Package config reads, checks, resolves, compares and writes the configuration document.
//
// A Document is what an admin states. Resolve checks it whole and gives either a Resolved, with
// inheritance and defaults applied, or Problems that list every fault at once.
package config

import (
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Limits on a document.
const (
	MaxNodepools = 10_000
	MaxClasses   = 10_000
	MaxTeams     = 10_000
	MaxUsers     = 100_000
)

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
