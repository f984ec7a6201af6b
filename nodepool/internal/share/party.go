package share

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Party is a team, or a user within one team or in none, over all the classes of one tree of pools. The line of
// non-preemptable jobs goes by parties, and only that work counts here.
type Party struct {
	model.PastUse // User is empty for a team, whose Used is the sum of those below it
	ID, Parent    ID
	Weight        int
	Held          amount.Vec

	holders []ID  // one in each class where it has live jobs
	members int32 // the parties below a team's
	shifted bool
}

// Used is a share over time, in which the past fades: whoever has held a quarter of the tree for ever has a quarter
// of whole, and whoever has held it for one half-life has an eighth.
const (
	whole      = 1 << 56
	negligible = whole >> 30 // a user who has less, and no job, is forgotten

	// stepsToHalf is how often the past fades in a half-life: at 7 days, every 39 minutes.
	stepsToHalf = 256
)

// RecentUse returns Used as a fraction.
func (p *Party) RecentUse() float64 { return float64(p.Used) / whole }

// Active reports whether the party has live jobs.
func (p *Party) Active() bool { return len(p.holders) > 0 }

// Standing is lower for a party that is served sooner: its past use and its present share, over its weight. With a
// recent use of 0.3 and a fifth of the tree, a team of weight 200 stands level with a user who has 0.25 in all.
func (p *Party) Standing(b *Basis) Share {
	return bitsOf((p.RecentUse() + b.Of(&p.Held, 1).Fraction()) / float64(p.Weight))
}

// PartyOf returns the party of an account or a team's holder.
func (t *Tree) PartyOf(holder ID) *Party { return t.Party(t.Get(holder).party) }

// Party returns one by its id, or nil.
func (t *Tree) Party(id ID) *Party { return t.parties.Get(int64(id)) }

// Parties yields them all.
func (t *Tree) Parties() iter.Seq[*Party] { return t.parties.All() }

// Lineage returns the parties of an account, from its top team down to its user.
func (t *Tree) Lineage(account ID) (parties []*Party) {
	for p := t.PartyOf(account); p != nil; p = t.Party(p.Parent) {
		parties = append(parties, p)
	}
	slices.Reverse(parties)
	return parties
}

func (t *Tree) editParty(id ID) *Party {
	p, _ := t.parties.Edit(t.owner, int64(id))
	return p
}

// party returns one to change, which it makes if there is none.
func (t *Tree) party(tree, team, user string, since int64) *Party {
	if id := t.find(name("p", tree, team, user)); id != 0 {
		return t.editParty(id)
	}
	p, above := &Party{ID: t.newID(), Weight: config.DefaultWeight}, t.cfg.Team(team)
	if p.PastUse = (model.PastUse{Nodepool: tree, Team: team, User: user, Since: since}); user == "" {
		p.Weight, p.Since, above = above.Weight, seniority(above), above.Parent
	}
	t.affiliate(p, above)
	t.parties.Set(t.owner, int64(p.ID), p)
	t.named.Set(t.owner, name("p", tree, team, user), p.ID)
	return t.editParty(p.ID)
}

// affiliate puts a party below that of a team, which may be nil.
func (t *Tree) affiliate(p *Party, above *config.TeamRules) {
	if above != nil {
		parent := t.party(p.Nodepool, above.Name, "", 0)
		p.Parent, parent.members = parent.ID, parent.members+1
	}
}

func (t *Tree) dropIfSpent(p *Party) {
	if p.Active() || p.members > 0 || p.Used >= negligible {
		return
	}
	t.raise(p.ID, -p.Used, nil, 0)
	t.parties.Set(t.owner, int64(p.ID), nil)
	if t.named.Delete(t.owner, name("p", p.Nodepool, p.Team, p.User)); p.Parent != 0 {
		parent := t.editParty(p.Parent)
		parent.members--
		t.dropIfSpent(parent)
	}
}

// raise adds to what a party, and each above it, has used and holds.
func (t *Tree) raise(id ID, used int64, charge *amount.Vec, sign int64) {
	for id != 0 {
		p := t.editParty(id)
		if p.Used += used; sign != 0 {
			p.Held.Add(charge, sign)
		}
		if !p.shifted {
			p.shifted, t.shifted = true, append(t.shifted, id)
		}
		id = p.Parent
	}
}

// Shifted calls visit for each holder whose standing or allowance may have changed since it was last called.
func (t *Tree) Shifted(visit func(ID)) {
	for _, id := range t.shifted {
		if t.Party(id) != nil {
			p := t.editParty(id)
			p.shifted = false
			for _, holder := range p.holders {
				if !t.ClassOf(holder).Fair() {
					visit(holder)
				}
			}
		} else if t.quotas.Get(int64(id)) != nil {
			q, _ := t.quotas.Edit(t.owner, int64(id))
			q.shifted = false
			for _, holder := range q.holders {
				visit(holder)
			}
		}
	}
	t.shifted = t.shifted[len(t.shifted):]
}

// faded returns how much of the past has faded over some time: a half, over a half-life.
func (t *Tree) faded(d quantity.Duration) float64 {
	return -math.Expm1(-math.Ln2 * (float64(d) / float64(t.cfg.HalfLife)))
}

// Accrue adds what a process has used since the last step, up to a time.
func (t *Tree) Accrue(o *fleet.Occupant, until model.Time) { t.accrue(o, 1, until) }

// accrue is Accrue for some processes that are alike.
func (t *Tree) accrue(o *fleet.Occupant, count int64, until model.Time) {
	account := t.Get(ID(o.Account))
	if class, from := t.Class(account.Class), max(o.StartedAt, t.steppedAt); !class.Fair() && o.Phase != model.Promised && from < until {
		t.raise(account.party, count*int64(min(1, class.Basis.Of(o.Charge(), 1).Fraction())*t.faded(until.Sub(from))*whole), nil, 0)
	}
}

// lastStep returns the latest time, up to now, at which the past fades. So nothing need say when it last did.
func (t *Tree) lastStep(now model.Time) model.Time {
	return now - now%model.Time(0).Add(max(quantity.Duration(time.Second), t.cfg.HalfLife/stepsToHalf))
}

// Step fades past use and adds that of the running processes, if a step is due. It reports whether anything changed.
func (t *Tree) Step(f *fleet.Fleet, now model.Time) bool {
	at := t.lastStep(now)
	if at <= t.steppedAt {
		return false
	}
	var users []ID
	shifts, faded := len(t.shifted), t.faded(at.Sub(t.steppedAt))
	for p := range t.parties.All() {
		if p.User != "" && p.Used > 0 {
			users = append(users, p.ID)
		}
	}
	for _, id := range users {
		used := t.Party(id).Used
		t.raise(id, -min(used, int64(math.Ceil(float64(used)*faded))), nil, 0)
		t.dropIfSpent(t.editParty(id))
	}
	var run *fleet.Occupant // the last of count that are alike, as a gang's are
	var count int64
	for m := range f.All() {
		for i := range m.Occupants {
			o := &m.Occupants[i]
			if run != nil && (o.Account != run.Account || o.Charge() != run.Charge() || o.Phase != run.Phase || o.StartedAt != run.StartedAt) {
				t.accrue(run, count, at)
				count = 0
			}
			run, count = o, count+1
		}
	}
	if run != nil {
		t.accrue(run, count, at)
	}
	t.steppedAt = at
	return users != nil || len(t.shifted) > shifts
}

// Serve notes that a job which had waited has started.
func (t *Tree) Serve(account ID, place int64, now model.Time) {
	p := t.editParty(t.Get(account).party)
	p.Served = model.Served{At: now, Place: place, Share: int64(t.ClassOf(account).Basis.Of(&p.Held, 1)), Jobs: int64(t.Get(account).members)}
}

// Uses returns the users' records that have changed since an earlier tree, and those that have gone. A step changes
// even one that it leaves the same, since two steps do not round as one does.
func (t *Tree) Uses(earlier *Tree) (changed, removed []model.PastUse) {
	for was, is := range cow.Differences(&earlier.parties, &t.parties) {
		if is == nil && was.User != "" && t.find(name("p", was.Nodepool, was.Team, was.User)) == 0 {
			removed = append(removed, was.PastUse)
		} else if is != nil && is.User != "" && (was == nil || was.PastUse != is.PastUse || is.Used > 0 && t.steppedAt != earlier.steppedAt) {
			changed = append(changed, is.PastUse)
		}
	}
	return changed, removed
}

// RestoreUse takes up a stored record, unless its tree or its team has gone.
func (t *Tree) RestoreUse(use model.PastUse) {
	if t.hasPlaceFor(&use) {
		p := t.party(use.Nodepool, use.Team, use.User, use.Since)
		t.raise(p.ID, use.Used, nil, 0)
		p.PastUse = use
	}
}

func (t *Tree) hasPlaceFor(use *model.PastUse) bool {
	return t.isTree(use.Nodepool) && (use.Team == "" || t.cfg.Team(use.Team) != nil)
}

func (t *Tree) isTree(nodepool string) bool {
	pool := t.cfg.Pool(nodepool)
	return pool != nil && pool.Parent == nil
}

// HeldShare returns the present share of a party that is Active.
func (t *Tree) HeldShare(p *Party) Share { return t.ClassOf(p.holders[0]).Basis.Of(&p.Held, 1) }
