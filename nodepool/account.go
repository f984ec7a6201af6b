package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
)

// classState is what one class holds and who in it waits.
type classState struct {
	owner *cow.Owner
	jobs  int

	held    vec // Active and Stopping processes
	later   vec // Active and Promised
	firm    vec // of later, what cannot be preempted
	drivers vec // in any phase

	yielding  int // preemptable processes that are not stopping
	lastGrant int64

	waiting cow.Index // accounts by id, with the smallest need in each
	richest cow.Index // accounts that have preemptable work, by falling spare share

	// As of the last refreshAccounts: the summary of richest, its weighted share, and the most of that
	// which it could keep after losing a process.
	smallest     cow.Trait
	share, spare int64

	usedBefore vec // against its limit, when pass cappedIn began or last labelled
	largest    vec // at least the bill of any waiting job, if it has a limit

	openIn, cappedIn, driversIn, richerIn, poorerIn int64
}

// used is what counts against the class's limit.
func (s *classState) used() vec { return s.held.combine(&s.later, most) }

// userState is what one user holds over all classes.
type userState struct {
	owner     *cow.Owner
	id        int64
	name      string
	allotment int64 // bytes, or uncapped
	charged   int64 // memory of non-preemptable processes in any phase
	accounts  []int64

	cappedIn, chargedBefore int64 // charged, when that pass began or last labelled
}

const uncapped = -1

// account is one user's work in one class.
type account struct {
	owner *cow.Owner
	id    int64
	class int
	user  int64
	jobs  int

	waiting cow.Index // cohorts, in the order in which they are served, with their needs

	// Only FAIR_SHARE classes keep these.
	later     vec
	lastGrant int64
	holders   cow.Index // jobs that have preemptable work, by falling spare share, with the size of a process
	richKey   cow.Key   // in its class's richest

	wantsFirm bool // a job of its has waited for something that counts against an allotment
	stale     bool // its entries in its class are out of date

	openIn, richerIn, poorerIn int64
}

func (c *Cluster) class(index int) *classState { return c.classes.Get(int64(index)) }

func (c *Cluster) editClass(index int) *classState {
	s := c.class(index)
	if s.owner != c.owner {
		clone := *s
		s, clone.owner = &clone, c.owner
		c.classes.Set(c.owner, int64(index), s)
	}
	return s
}

func (c *Cluster) editUser(id int64) *userState {
	u := c.users.Get(id)
	if u.owner != c.owner {
		clone := *u
		u, clone.owner = &clone, c.owner
		c.users.Set(c.owner, id, u)
	}
	return u
}

func (c *Cluster) editAccount(id int64) *account {
	a := c.accounts.Get(id)
	if a.owner != c.owner {
		clone := *a
		a, clone.owner = &clone, c.owner
		c.accounts.Set(c.owner, id, a)
	}
	if !a.stale {
		a.stale = true
		c.agenda.accounts = append(c.agenda.accounts, id)
	}
	return a
}

func (c *Cluster) rulesOf(accountID int64) *config.Rules {
	return c.cfg.Classes[c.accounts.Get(accountID).class]
}

func (c *Cluster) userOf(accountID int64) *userState {
	return c.users.Get(c.accounts.Get(accountID).user)
}

func (c *Cluster) allotmentOf(user string) int64 {
	if bytes, capped := c.cfg.Allotment(user); capped {
		return bytes
	}
	return uncapped
}

func accountKey(class, user string) string { return class + "\x00" + user }

// accountFor finds or makes an account.
func (c *Cluster) accountFor(rules *config.Rules, user string) int64 {
	if id, ok := c.accountIDs.Get(accountKey(rules.Name, user)); ok {
		return id
	}
	userID, ok := c.userIDs.Get(user)
	if !ok {
		userID = c.newID()
		c.userIDs.Set(c.owner, user, userID)
		c.users.Set(c.owner, userID, &userState{owner: c.owner, id: userID, name: user, allotment: c.allotmentOf(user)})
	}
	id := c.newID()
	c.accountIDs.Set(c.owner, accountKey(rules.Name, user), id)
	c.accounts.Set(c.owner, id, &account{owner: c.owner, id: id, class: rules.Index, user: userID})
	u := c.editUser(userID)
	u.accounts = append(slices.Clip(u.accounts), id)
	return id
}

// countJob adds a job to its account, or takes it away if sign is -1.
func (c *Cluster) countJob(job *Job, sign int) {
	a := c.editAccount(job.account)
	a.jobs += sign
	c.editClass(a.class).jobs += sign
}

// refreshAccounts brings the classes' entries for their accounts up to date, and drops the accounts
// that have no job left.
func (c *Cluster) refreshAccounts() {
	classes := make([]int, 0, 8)
	for _, id := range c.agenda.accounts {
		a := c.editAccount(id)
		a.stale = false
		class := c.editClass(a.class)
		if a.waiting.Empty() {
			class.waiting.Delete(c.owner, cow.Key{A: id})
		} else {
			trait := a.waiting.Summary()
			if c.lately(a.openIn) {
				trait = boundless
			}
			class.waiting.Move(c.owner, cow.Key{A: id}, cow.Entry{Key: cow.Key{A: id}, Trait: trait, ID: id})
		}
		class.richest.Delete(c.owner, a.richKey)
		if !a.holders.Empty() {
			smallest := a.holders.Summary()
			a.richKey = cow.Key{A: -c.spareShare(c.cfg.Classes[a.class], a.later, smallest), B: -a.lastGrant, C: id}
			class.richest.Insert(c.owner, cow.Entry{Key: a.richKey, Trait: smallest, ID: id})
		}
		if isFair(c.cfg.Classes[a.class]) && !slices.Contains(classes, a.class) {
			classes = append(classes, a.class)
		}
		if a.jobs == 0 {
			c.dropAccount(a)
		}
	}
	for _, index := range classes {
		class, rules := c.editClass(index), c.cfg.Classes[index]
		if class.smallest, class.share, class.spare = class.richest.Summary(), c.weighted(rules, &class.later), 0; !class.richest.Empty() {
			class.spare = c.spareShare(rules, class.later, class.smallest) / int64(rules.Weight)
		}
	}
	c.agenda.accounts = c.agenda.accounts[:0]
}

func (c *Cluster) dropAccount(a *account) {
	u := c.editUser(a.user)
	c.accounts.Set(c.owner, a.id, nil)
	c.accountIDs.Delete(c.owner, accountKey(c.cfg.Classes[a.class].Name, u.name))
	u.accounts = slices.DeleteFunc(slices.Clone(u.accounts), func(id int64) bool { return id == a.id })
	if len(u.accounts) == 0 {
		c.users.Set(c.owner, u.id, nil)
		c.userIDs.Delete(c.owner, u.name)
	}
}
