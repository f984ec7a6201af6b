package config

import (
	"slices"

	"github.com/berth/berth/nodepool/quantity"
)

// Document is the configuration as an admin states it, and as the API and the store carry it. In
// it and its entries the zero value means unset, so a stated 0, false or empty list is kept.
// Treat its slices and pointers as immutable: documents share them.
type Document struct {
	Allotment     *quantity.Size     `json:"allotment,omitzero" doc:"Each user's cap on non-preemptable memory."`
	UserLimit     quantity.List      `json:"user_limit,omitzero" doc:"The most that each user may hold, over all classes. jobs counts running jobs and tasks."`
	QueueOrder    QueueOrder         `json:"queue_order,omitzero" doc:"fair, the default, or fifo."`
	UsageHalfLife *quantity.Duration `json:"usage_half_life,omitzero" doc:"In how long past use comes to count half."`
	Tolerance     *float64           `json:"fair_share_tolerance,omitzero" doc:"How far a holder may be ahead, as a fraction of the share of one who is behind, and not be preempted by fair share."`
	Nodepools     []Nodepool         `json:"nodepools,omitzero"`
	Classes       []Class            `json:"classes,omitzero"`
	Teams         []Team             `json:"teams,omitzero"`
	Users         []User             `json:"users,omitzero"`
}

// Nodepool is a set of machines.
type Nodepool struct {
	Name        string            `json:"name,omitzero"`
	Parent      string            `json:"parent,omitzero"`
	Quantum     *quantity.Size    `json:"quantum,omitzero" doc:"The size of a memory share; top-level pools only."`
	Hosts       []string          `json:"hosts,omitempty"`
	HostPattern string            `json:"host_pattern,omitzero" doc:"A regular expression for whole machine names."`
	Selector    map[string]string `json:"selector,omitempty" doc:"Labels, set by an admin, that a machine must all have."`
}

// Class is a kind of work and the rules for it.
type Class struct {
	Name     string   `json:"name,omitzero"`
	Extends  string   `json:"extends,omitzero" doc:"The class whose keys it inherits, but for default and abstract."`
	Abstract bool     `json:"abstract,omitzero" doc:"It only serves to be extended."`
	Policy   Policy   `json:"policy,omitzero" doc:"FIXED_SHARE, RESERVE or FAIR_SHARE."`
	Nodepool string   `json:"nodepool,omitzero"`
	Priority *int     `json:"priority,omitzero" doc:"Lower goes first."`
	Weight   *int     `json:"weight,omitzero"`
	Default  bool     `json:"default,omitzero" doc:"It takes its policy's jobs that name no class."`
	Paused   *bool    `json:"paused,omitzero"`
	Users    []string `json:"users,omitzero" doc:"Who may submit; empty admits everyone."`

	Limit            quantity.List  `json:"limit,omitzero"`
	UserLimit        quantity.List  `json:"user_limit,omitzero" doc:"The most that each user may hold in this class."`
	Guarantee        quantity.List  `json:"guarantee,omitzero"`
	DefaultResources quantity.List  `json:"default_resources,omitzero"`
	ReserveOverage   *quantity.Size `json:"reserve_overage,omitzero"`

	MaxProcesses *int               `json:"max_processes,omitzero"`
	MaxTime      *quantity.Duration `json:"max_time,omitzero"`
	HoldAfter    *quantity.Duration `json:"hold_after,omitzero"`
	HoldPatience *quantity.Duration `json:"hold_patience,omitzero"`
	PreemptGrace *quantity.Duration `json:"preempt_grace,omitzero"`
	MaxRetries   *int               `json:"max_retries,omitzero"`

	MaxDriverShare    *float64 `json:"max_driver_share,omitzero"`
	InitializationCap *int     `json:"initialization_cap,omitzero"`
	ExpandByDoubling  *bool    `json:"expand_by_doubling,omitzero"`
}

// User holds one user's exceptions to the document's settings.
type User struct {
	Name      string         `json:"name,omitzero"`
	Allotment *quantity.Size `json:"allotment,omitzero"`
	Limit     quantity.List  `json:"limit,omitzero" doc:"In place of user_limit."`
}

// Team is users who share a part of the cluster.
type Team struct {
	Name   string        `json:"name,omitzero"`
	Parent string        `json:"parent,omitzero"`
	Weight *int          `json:"weight,omitzero" doc:"Against the other teams and users under its parent; a user has 100."`
	Limit  quantity.List `json:"limit,omitzero" doc:"The most that it may hold, with the teams below it."`
	Users  []string      `json:"users,omitempty" doc:"@name is a Unix group on the server."`
}

// Entry is a named part of a document.
type Entry interface {
	Nodepool | Class | Team | User
	name() string
}

func (p Nodepool) name() string { return p.Name }
func (c Class) name() string    { return c.Name }
func (t Team) name() string     { return t.Name }
func (u User) name() string     { return u.Name }

// Default returns the document of a new installation.
func Default() Document {
	const pool = "default"
	return Document{
		Nodepools: []Nodepool{{Name: pool, Quantum: new(defaultQuantum)}},
		Classes: []Class{
			{Name: "reserve", Policy: Reserve, Nodepool: pool, Priority: new(defaultPriority[Reserve]), Default: true},
			{Name: "fixed", Policy: FixedShare, Nodepool: pool, Priority: new(defaultPriority[FixedShare]), Default: true},
			{Name: "normal", Policy: FairShare, Nodepool: pool, Priority: new(defaultPriority[FairShare]), Weight: new(DefaultWeight), Default: true},
		},
	}
}

// Find returns the named entry, as in Find(doc.Classes, "fixed").
func Find[E Entry](entries []E, name string) (entry E, found bool) {
	if i := indexOf(entries, name); i >= 0 {
		return entries[i], true
	}
	return entry, false
}

// Put returns a copy in which entry replaces the one of its name, or else comes last, as in
// doc.Classes = Put(doc.Classes, class).
func Put[E Entry](entries []E, entry E) []E {
	i := indexOf(entries, entry.name())
	if i < 0 {
		return append(slices.Clip(entries), entry)
	}
	entries = slices.Clone(entries)
	entries[i] = entry
	return entries
}

// Delete returns a copy without the named entry, and whether there was one.
func Delete[E Entry](entries []E, name string) (rest []E, found bool) {
	i := indexOf(entries, name)
	if i < 0 {
		return entries, false
	}
	return slices.Concat(entries[:i], entries[i+1:]), true
}

// Names returns the entries' names in order.
func Names[E Entry](entries []E) []string {
	names := make([]string, len(entries))
	for i := range entries {
		names[i] = entries[i].name()
	}
	return names
}

func indexOf[E Entry](entries []E, name string) int {
	return slices.IndexFunc(entries, func(e E) bool { return e.name() == name })
}
