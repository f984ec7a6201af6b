package config

import (
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/quantity"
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
	Tolerance  int64 // millionths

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

// Pool is a nodepool with its place in the tree worked out.
type Pool struct {
	Name     string
	Index    int // position in Resolved.Pools
	Parent   *Pool
	Root     *Pool // itself, for a top-level pool
	Children []*Pool
	Quantum  int64 // bytes; always the root's
}

// Rules is a class with inheritance and defaults applied.
type Rules struct {
	Name     string
	Index    int // position in Resolved.Classes
	Policy   Policy
	Pool     *Pool
	Priority int
	Weight   int
	Default  bool
	Paused   bool
	Users    []string // empty admits everyone

	Limit            quantity.List // an absent resource has no cap
	JobLimit         quantity.List // what the limit says of Jobs, which is no resource
	UserLimit        quantity.List
	Guarantee        quantity.List
	DefaultResources quantity.List // always states memory and cpu
	ReserveOverage   int64         // bytes

	MaxProcesses *int               // nil is no cap
	MaxTime      quantity.Duration  // 0 is no cap
	HoldAfter    *quantity.Duration // nil leaves it to the scheduler
	HoldPatience quantity.Duration  // likewise 0
	PreemptGrace quantity.Duration
	MaxRetries   int

	MaxDriverShare    int64 // millionths
	InitializationCap int   // 0 is no cap
	ExpandByDoubling  bool
}

// Rank is lower for a class that is served sooner: by priority, and within one, non-preemptable work first.
func (r *Rules) Rank() int {
	if r.Policy == FairShare {
		return 2*r.Priority + 1
	}
	return 2 * r.Priority
}

// Admits reports whether a user, who is in some Unix groups, may submit to the class.
func (r *Rules) Admits(user string, groups []string) bool {
	listed := slices.Contains(r.Users, user) && !strings.HasPrefix(user, "@") // a user cannot pass for a group
	return len(r.Users) == 0 || listed || slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(r.Users, "@"+group) })
}
