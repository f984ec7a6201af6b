package share

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// ID names a holder while it exists. No decision depends on it. A job's is its own id, negated; 0 is none.
type ID int64

// OfJob returns the id of a job's holder, which exists while a fair-share job has a process that is not stopping.
func OfJob(id model.JobID) ID { return ID(-id) }

// Job returns the job whose holder this is, or 0.
func (id ID) Job() model.JobID { return model.JobID(max(0, -id)) }

// Holder is one node of the tree. Only FAIR_SHARE work counts in Use and Richest.
type Holder struct {
	ID, Parent ID
	Class      ID         // itself for a class; 0 for a level
	Use        amount.Vec // of its Active and Promised processes
	Weight     float64
	LastGrant  int64 // see model.Turn
	Since      int64 // unique among its siblings

	// Richest has its children that hold something preemptable, the best served first. A trait has the flipped
	// size of their smallest process, a PoolTag for each place where they have had one, and in W the most that
	// they could keep after losing one. The traits may err, but only so as to let more through.
	Richest cow.Index

	*ties            // nil for a level or a job
	user     ID      // of an account
	members  int32   // an account's live jobs, or the holders below a team's
	stale    bool    // its entry in its parent's Richest is out of date
	key      cow.Key // of that entry, as are the next two
	spare    Share
	tags     uint64
	most     Share         // see MostSpare
	untraced Share         // what disk and the counted resources come to
	small    cow.Trait     // of a job: its trait
	rest     quantity.List // likewise, the least that a process has had of those
}

// ties is what a class, a team's holder or an account belongs to beyond its class. It is immutable.
type ties struct {
	team  string // the holder's, or the one that the account is in
	party ID     // 0 for a class
	quota ID     // the one that begins at this holder, or 0
}

// IsAccount reports whether the holder's children are jobs.
func (h *Holder) IsAccount() bool { return h.user != 0 }

// MostSpare returns the most that any of the holder's children could keep after losing a process.
func (h *Holder) MostSpare() Share { return h.most }

// Class is what a class holds, by every measure.
type Class struct {
	*config.Rules
	// Copies, which save a walk through many classes a visit to the rules of each.
	Pool                         *config.Pool
	Home, rank                   int // Pool.Index; see Rank
	fair, HasGuarantee, HasLimit bool

	ID      ID
	Basis   *Basis
	Jobs    int
	Held    amount.Vec // Active and Stopping processes
	Later   amount.Vec // Active and Promised
	Firm    amount.Vec // of Later, what cannot be preempted
	Drivers amount.Vec // in any phase
}

func (c *Class) follow(rules *config.Rules) {
	c.Rules, c.Pool, c.Home, c.rank = rules, rules.Pool, rules.Pool.Index, rules.Rank()
	c.fair, c.HasGuarantee, c.HasLimit = rules.Policy == config.FairShare, len(rules.Guarantee) > 0, len(rules.Limit) > 0
}

// Used is what counts against the class's limit. Room that passes from a victim to its beneficiary counts once.
func (c *Class) Used() amount.Vec { return c.Held.Max(&c.Later) }

// Rank is that of the rules.
func (c *Class) Rank() int { return c.rank }

// Fair reports whether the class is FAIR_SHARE.
func (c *Class) Fair() bool { return c.fair }

// User is what one user holds over all classes.
type User struct {
	ID        ID
	Name      string
	Allotment int64 // bytes, or Uncapped
	Charged   int64 // the memory of non-preemptable processes, in any phase
	Accounts  []ID
	quota     ID // over all of those, or 0
	tally        // from which a new quota starts
}

// Uncapped is the Allotment of a user who has none.
const Uncapped = -1

// Level is the classes of one priority that are not FAIR_SHARE, or those of one tree of pools that are.
type Level struct {
	ID      ID
	Rank    int          // see config.Rules.Rank
	Tree    *config.Pool // nil unless they are FAIR_SHARE
	Trees   int          // how many they are in
	Lends   bool         // they are in different pools, so that one may borrow from another
	Classes []ID
}

// Tree is all the books. A copy that is to be written to must come from Fork.
type Tree struct {
	owner *cow.Owner
	*layout
	lastID ID

	holders   cow.Table[Holder]
	jobs      cow.Table[Holder] // by job
	classes   cow.Table[Class]
	users     cow.Table[User]
	parties   cow.Table[Party]
	quotas    cow.Table[quota]
	named     cow.Hash[ID] // accounts, teams' holders, users, parties and quotas: see name
	steppedAt model.Time   // see Step

	stale      []ID
	shifted    []ID // see Shifted
	unmeasured []ID // see Measure; only ever cut from the front
}

// layout is what follows from a configuration. It is immutable.
type layout struct {
	cfg        *config.Resolved
	classIDs   []ID                  // by Rules.Index
	levels     []Level               // in the order in which they are served
	graces     [][]quantity.Duration // by top-level pool: see Graces
	guaranteed [][]ID                // by pool: its classes that have a guarantee
}

// Fork is as fleet.Fleet.Fork.
func (t Tree) Fork() Tree {
	t.owner, t.stale, t.shifted, t.unmeasured = new(cow.Owner), slices.Clip(t.stale), slices.Clip(t.shifted), slices.Clip(t.unmeasured)
	return t
}

// Levels returns the levels in the order in which they are served.
func (t *Tree) Levels() []Level { return t.levels }

// CompareLevels orders classes as they are served.
func CompareLevels(a, b *config.Rules) int { return cmp.Compare(a.Rank(), b.Rank()) }

// Guaranteed returns the classes of a pool that have a guarantee.
func (t *Tree) Guaranteed(pool int) []ID { return t.guaranteed[pool] }

// Graces returns those of the fair-share classes in a pool's tree, the longest first.
func (t *Tree) Graces(pool *config.Pool) []quantity.Duration { return t.graces[pool.Root.Index] }

// Get returns a holder, or nil.
func (t *Tree) Get(id ID) *Holder {
	if id < 0 {
		return t.jobs.Get(int64(-id))
	}
	return t.holders.Get(int64(id))
}

// Class returns a class by its id.
func (t *Tree) Class(id ID) *Class { return t.classes.Get(int64(id)) }

// ClassFor returns a class by its rules.
func (t *Tree) ClassFor(rules *config.Rules) *Class { return t.Class(t.classIDs[rules.Index]) }

// ClassOf returns the class of an account or a job.
func (t *Tree) ClassOf(id ID) *Class { return t.Class(t.Get(id).Class) }

// ChargedFor returns the class of a process.
func (t *Tree) ChargedFor(o *fleet.Occupant) *Class { return t.Class(ID(o.Class)) }

// UserOf returns the user of an account.
func (t *Tree) UserOf(account ID) *User { return t.users.Get(int64(t.Get(account).user)) }

// Share returns how well a holder is served.
func (t *Tree) Share(h *Holder) Share { return t.Class(h.Class).Basis.Of(&h.Use, h.Weight) }

func (t *Tree) edit(id ID) (h *Holder) {
	if id < 0 {
		h, _ = t.jobs.Edit(t.owner, int64(-id))
	} else {
		h, _ = t.holders.Edit(t.owner, int64(id))
	}
	return h
}

func (t *Tree) add(h Holder) ID {
	h.ID = t.newID()
	t.holders.Set(t.owner, int64(h.ID), &h)
	return h.ID
}

func (t *Tree) newID() ID {
	t.lastID++
	return t.lastID
}
