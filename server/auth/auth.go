// Package auth makes tokens and says what each role may do.
package auth

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/store"
)

// Caller is who makes a call. The zero Caller may do nothing.
type Caller struct {
	Name    string
	Role    client.Role
	TokenID string      // or, for a caller whom an agent vouches for, what that rests on
	Groups  *Membership // nil until some are looked up

	VouchedBy string // a machine
	OnlyJob   int64  // set for a process whose Unix account other users' jobs share
}

// Membership has the Unix groups of the users that a call is made for.
type Membership struct {
	Among []string // the groups that were asked about, sorted
	Of    map[string][]string
}

// GroupsOf returns a user's groups, and whether they have been looked up.
func (c Caller) GroupsOf(user string) (groups []string, known bool) {
	if c.Groups != nil {
		groups, known = c.Groups.Of[user]
	}
	return groups, known
}

// CallerOf returns who a token stands for.
func CallerOf(token store.Token) Caller {
	return Caller{Name: token.Name, Role: client.Role(token.Role), TokenID: token.ID}
}

// Permission is the roles that may do a kind of thing.
type Permission []client.Role

// The permissions.
var (
	Read       = Permission{client.RoleAdmin, client.RoleUser, client.RoleViewer}
	Submit     = Permission{client.RoleAdmin, client.RoleUser}
	Administer = Permission{client.RoleAdmin}
	Enrol      = Permission{client.RoleAdmin, client.RoleJoin}
)

// May reports whether the caller's role has the permission.
func (c Caller) May(p Permission) bool { return slices.Contains(p, c.Role) }

// IsAdmin reports whether the caller may do everything.
func (c Caller) IsAdmin() bool { return c.Role == client.RoleAdmin }

// ActsFor reports whether the caller may change a user's jobs, and see their commands and output.
func (c Caller) ActsFor(user string) bool {
	return c.IsAdmin() || c.Role == client.RoleUser && c.Name == user && c.OnlyJob == 0
}

// Owns is ActsFor, for one of a user's jobs.
func (c Caller) Owns(job int64, user string) bool {
	return c.ActsFor(user) || c.OnlyJob != 0 && c.OnlyJob == job
}

// IsAgentOf reports whether the caller is that machine's agent.
func (c Caller) IsAgentOf(machine string) bool {
	return c.Role == client.RoleAgent && c.Name == machine
}

// Account is what the caller's idempotency keys and allowances are kept under. A machine or a viewer
// that has a user's name is not that user.
func (c Caller) Account() string {
	if c.OnlyJob != 0 {
		return fmt.Sprint("job ", c.OnlyJob)
	} else if c.May(Submit) {
		return c.Name
	}
	return string(c.Role) + " " + c.Name
}

// NewSecret returns 128 random bits, which is why a fast, unsalted hash is enough to store.
// The prefix lets secret scanners know it.
func NewSecret() string { return "berth_" + rand.Text() }

// NewJoinSecret is NewSecret for a join token.
func NewJoinSecret() string { return client.JoinPrefix + rand.Text() }

// NewToken returns the record to store for a secret.
func NewToken(secret, name string, role client.Role, createdBy string) store.Token {
	id := strings.ToLower(rand.Text()[:16])
	return store.Token{ID: id, Name: name, Role: string(role), Hash: store.HashOf(secret), CreatedBy: createdBy}
}
