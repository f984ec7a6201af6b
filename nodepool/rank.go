package nodepool

import (
	"cmp"
	"iter"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
)

// outranks compares the claim with a process's on its machine: within a guarantee, then the pool's own
// work, then priority. 0 leaves it to fair share. It takes account of the victims already chosen.
func (cl *claim) outranks(p *Process, theirs *config.Rules, m *machine) int {
	mine := cl.a.rules
	if theirs == mine {
		return 0
	}
	myPool, theirPool := m.pool == mine.Pool.Index, m.pool == theirs.Pool.Index
	protected := theirPool && len(theirs.Guarantee) > 0 && covered(theirs, new(cl.classLeft(theirs)), p.charge)
	if theirPool && isFair(mine) && (!cl.covered || !myPool) && len(theirs.Guarantee) > 0 {
		// Work that took the class below its guarantee would only be preempted in turn.
		protected = partlyCovered(theirs, new(cl.classLeft(theirs)), p.charge)
	}
	return cmp.Or(compareBools(cl.covered && myPool, protected), compareBools(myPool, theirPool), compareLevels(theirs, mine))
}

// mayTake reports whether the claim may preempt a process, on top of the victims already chosen. By
// fair share it may only if, at the level where the two part ways, the holder stays at least as well
// served as the claimant becomes: with one slot, a second user gets nothing.
func (cl *claim) mayTake(p *Process, m *machine) bool {
	if !p.preemptable || p.Phase == Stopping || p.Job == cl.a.job.ID || cl.gone[p] {
		return false
	}
	c := cl.c
	holder := c.accounts.Get(p.account)
	theirs := c.cfg.Classes[holder.class]
	if rank := cl.outranks(p, theirs, m); rank != 0 || !cl.byShare {
		return rank > 0
	}
	// The claimant must also be behind. Otherwise, where a process bears on neither side's dominant
	// resource, equals would take it to and fro.
	switch mine := cl.a.rules; {
	case theirs != mine:
		kept := c.weighted(theirs, new(cl.classLeft(theirs).minus(p.charge)))
		return kept > cl.classAfter ||
			kept == cl.classAfter && c.weighted(mine, &c.class(mine.Index).later) < c.weighted(theirs, &c.class(theirs.Index).later)
	case holder.id != cl.a.account:
		if -holder.richKey.A < cl.accountAfter {
			return false
		}
		kept := c.share(theirs, new(cl.accountLeft(holder).minus(p.charge)))
		return kept > cl.accountAfter ||
			kept == cl.accountAfter && c.share(mine, &c.accounts.Get(cl.a.account).later) < c.share(theirs, &holder.later)
	}
	return c.share(theirs, new(cl.jobLeft(p.Job).minus(p.charge))) >= cl.jobAfter
}

// harm is the cost of some victims, compared field by field.
type harm struct {
	size    int64 // of a machine to be reserved: the smallest comes first
	owners  int   // victims that are not borrowers
	regrets int   // victims whose holders would in turn preempt someone else
	work    int64 // dominant share × time running
	victims int
}

func (h harm) compare(other harm) int {
	return cmp.Or(cmp.Compare(h.size, other.size), cmp.Compare(h.owners, other.owners), cmp.Compare(h.regrets, other.regrets),
		cmp.Compare(h.work, other.work), cmp.Compare(h.victims, other.victims))
}

func (h *harm) add(other harm) {
	h.owners, h.regrets, h.work, h.victims = h.owners+other.owners, h.regrets+other.regrets, h.work+other.work, h.victims+other.victims
}

func (cl *claim) harmOf(p *Process, m *machine) harm {
	c := cl.c
	holder := c.accounts.Get(p.account)
	theirs, class := c.cfg.Classes[holder.class], c.class(holder.class)
	h := harm{victims: 1}
	if m.pool == theirs.Pool.Index {
		h.owners = 1
	}
	if p.Phase == Active && p.grantedIn != c.passes {
		const precision = 20 // bits of share, which leaves room for years of milliseconds
		h.work = (min(c.share(theirs, p.charge)>>(shareBits-precision), 1<<precision) + 1) * (int64(c.now-p.StartedAt)/1000 + 1)
	}
	other := besides(&cl.rivalry.weakest, theirs)
	richerClass := other.Rules != nil && other.Pool == theirs.Pool && (other.Priority > theirs.Priority ||
		other.Priority == theirs.Priority && other.spare >= c.weighted(theirs, new(cl.classLeft(theirs))))
	for _, regret := range []bool{
		richerClass,
		richerThan(class.richest, holder.id, c.share(theirs, new(cl.accountLeft(holder)))),
		richerThan(holder.holders, int64(p.Job), c.share(theirs, new(cl.jobLeft(p.Job)))),
	} {
		h.regrets += compareBools(regret, false)
	}
	return h
}

// richerThan reports whether the richest holder is another, who could lose a process and keep this share.
func richerThan(holders cow.Index, self, share int64) bool {
	e := holders.Find(cow.First, cow.Any)
	return e != nil && e.ID != self && -e.Key.A >= share
}

// reach says whose processes a search for victims goes through.
type reach struct {
	outranked bool // other classes', by rank
	classes   bool // other classes', by share
	users     bool // other users' in the class
	own       bool // the user's other jobs'
}

// suspects yields processes that the claim might take, the best served holders and their youngest
// processes first. Unless the claim is thorough, it leaves out holders whose standing with the claimant
// has not moved in its favour since the last pass. It may yield ones that mayTake refuses, and the loop must not change the cluster.
func (cl *claim) suspects(r reach) iter.Seq[*Process] {
	return func(yield func(*Process) bool) {
		c, mine := cl.c, cl.a.rules
		basis := c.basis(mine)
		// A holder that must keep a share is passed over if it has no process small enough to lose.
		jobsOf := func(a *account, bound cow.Trait, keeps int64) bool {
			for e := range a.holders.Search(cow.First, flip(bound)) {
				if -e.Key.A < keeps {
					break
				}
				for _, p := range slices.Backward(c.jobs.Get(e.ID).Processes) {
					if p.preemptable && p.Phase != Stopping && !yield(p) {
						return false
					}
				}
			}
			return true
		}
		self := c.accounts.Get(cl.a.account)
		classFell := cl.thorough || c.recently(c.class(mine.Index).poorerIn)
		accountFell := cl.thorough || c.recently(self.poorerIn)
		for i := range cl.rivalry.inOrder() {
			theirs, bound := &cl.rivalry.classes[i], boundless
			own := theirs.Rules == mine
			byShare := r.classes && theirs.byShare != 0 && theirs.spare >= cl.classAfter &&
				(classFell || c.recently(c.class(theirs.Index).richerIn))
			switch {
			case own && r.users:
			case !own && r.outranked && theirs.byRank != 0:
				if bound.Tags = theirs.byRank; byShare {
					bound.Tags |= theirs.byShare
				}
			case own || !byShare:
				continue
			default:
				bound = slack(&c.class(theirs.Index).later, scale(cl.classAfter, int64(theirs.Weight), 1), c.basis(theirs.Rules))
				bound.Tags = theirs.byShare
			}
			for e := range c.class(theirs.Index).richest.Search(cow.First, flip(bound)) {
				a, bound := c.accounts.Get(e.ID), bound
				if own {
					if -e.Key.A < cl.accountAfter {
						break
					}
					if a == self || !accountFell && !c.recently(a.richerIn) {
						continue
					}
					bound = slack(&a.later, cl.accountAfter, basis)
				}
				if !jobsOf(a, bound, 0) {
					return
				}
			}
		}
		if r.own && (accountFell || c.recently(self.richerIn)) {
			jobsOf(self, boundless, cl.jobAfter)
		}
	}
}
