package preempt

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// option is the victims that would make room on one machine for one more process.
type option struct {
	machine int64
	victims []*model.Process
	harm    harm
}

// harm is the cost of some victims, compared field by field.
type harm struct {
	size    int64   // of a machine to be reserved: the smallest comes first
	owners  int     // victims that are not borrowers
	urgency int     // the first priority among them, negated
	regrets int     // victims whose holders would in turn preempt someone else
	work    float64 // dominant share × time running: a tenth of the cluster for an hour is as bad as all of it for 6 minutes
	victims int
}

func (h *harm) compare(other *harm) int {
	if *h == *other {
		return 0
	}
	return cmp.Or(cmp.Compare(h.size, other.size), cmp.Compare(h.owners, other.owners), cmp.Compare(h.urgency, other.urgency),
		cmp.Compare(h.regrets, other.regrets), cmp.Compare(h.work, other.work), cmp.Compare(h.victims, other.victims))
}

func (h harm) plus(other *harm) harm {
	return harm{h.size, h.owners + other.owners, max(h.urgency, other.urgency), h.regrets + other.regrets, h.work + other.work, h.victims + other.victims}
}

func (c *claim) harmOf(s *suspect, m *fleet.Machine) harm {
	h := harm{urgency: -s.class.Priority, victims: 1}
	if m.Pool == s.class.Home {
		h.owners = 1
	}
	if s.Phase == model.Active {
		h.work = s.class.Basis.Of(s.charge, 1).Fraction() * float64(max(0, c.asOf-s.StartedAt)+1)
	}
	// The search began with the best served. Where that is a whole process ahead, it is the one to lose.
	if c.first == nil {
		return h
	}
	lowest := share.ID(s.Class)
	if share.ID(s.Account) == c.first.Parent {
		lowest = share.OfJob(s.Job)
	} else if lowest == c.first.Class {
		lowest = share.ID(s.Account)
	}
	for own := c.Shares.Get(lowest); own.Class != 0; own = c.Shares.Get(own.Parent) {
		for best := c.first; best.Class != 0; best = c.Shares.Get(best.Parent) {
			if best.Parent != own.Parent {
				continue
			}
			if best.ID != own.ID && c.Shares.Share(best) >= s.class.Basis.With(&own.Use, s.charge, 1, own.Weight) {
				h.regrets = 1
			}
			return h
		}
	}
	return h
}

// weighed is how many machines a search looks at, counting from the first that would do.
// After manyVictims, a gang takes the first.
const weighed, manyVictims = 8, 1024

// goal is what a machine must come to hold.
type goal struct {
	workers int
	driver  bool
}

func (c *claim) met(s fleet.Space, g goal) bool {
	if g.driver {
		if s.Holds(c.Driver, 1) == 0 {
			return false
		}
		s.Take(c.Driver, 1)
	}
	return g.workers == 0 || c.Holds(&s, &c.Worker, g.workers) == g.workers
}

// usable reports whether a process may go on a machine, in time.
func (c *claim) usable(m *fleet.Machine, n *fleet.Need) bool {
	usable := c.Usable(m, n, place.AllFences) && (!n.Whole || n.Suits(m.Host))
	c.picky = c.picky || !usable && m.Online && c.Fleet.Within(m, c.Class.Pool)
	return usable
}

// best returns the least harmful way that it finds to make room for one more process, or nil.
func (c *claim) best(n *fleet.Need, goalOn func(*fleet.Machine) goal) (best *option) {
	done, left := seen{}, c.weighs
	c.first = nil
	c.search(n, func(id int64, m *fleet.Machine) bool {
		if !done.has(id) && best == nil && c.first != nil && n == &c.Worker && c.hopeless(m) {
			done.add(id)
		}
		return !done.has(id)
	}, func(o *fleet.Occupant, m *fleet.Machine) next {
		if _, ok := c.suspect(o, m); !ok {
			return goOn
		} else if c.first == nil {
			c.first = c.Shares.Get(share.OfJob(o.Job))
		}
		found := c.optionOn(m, goalOn(m))
		if found != nil && best == nil {
			done = seen{} // which machines were dismissed unseen depends on bounds, and must not bear on the count
		}
		if done.add(m.ID); found != nil && (best == nil || found.harm.compare(&best.harm) < 0) {
			best = found
		}
		if best != nil {
			left--
		}
		switch {
		case left == 0:
			return stop
		case found != nil && len(found.victims) == 1 && found.victims[0].Job == o.Job && !n.Whole:
			return nextJob // its other processes are older
		}
		return goOn
	})
	return best
}

// mostCombinations bounds the sets of victims that are tried on one machine. It takes dozens of processes of unlike
// sizes, of which their holders can spare nearly but not quite enough, to come near it.
const mostCombinations = 1 << 14

// choice is a search among the suspects on one machine.
type choice struct {
	*claim
	goal     goal
	space    fleet.Space
	suspects []suspect // the least harmful first
	taken    []bool
	losses   []loss
	steps    int
}

// optionOn finds the least harmful victims after whom a machine meets a goal, or returns nil.
func (c *claim) optionOn(m *fleet.Machine, g goal) *option {
	c.spend()
	if g.workers > 0 && c.hopeless(m) || g.workers > 1 && !c.met(m.Space(fleet.Firm), g) {
		return nil
	}
	c.suspects = slices.Grow(c.suspects[:0], int(m.Yielding))
	suspects, most := c.suspects, m.Free(fleet.Firm).Memory
	for i := range m.Occupants {
		o := &m.Occupants[i]
		if s, ok := c.suspect(o, m); ok {
			suspects = append(suspects, s)
		} else if o.Yields() {
			if most -= o.Memory; g.workers > 0 && most < c.Worker.Size.Memory && !c.Worker.Whole {
				return nil
			}
		}
	}
	if !c.within(m, g, suspects) {
		return nil
	}
	all := len(suspects)
	if suspects = slices.DeleteFunc(suspects, func(s suspect) bool { return c.safe(&s, m) }); len(suspects) < all {
		if c.InBout = true; !c.within(m, g, suspects) {
			return nil
		}
	}
	ch := &choice{claim: c, goal: g, space: m.Space(fleet.Later), suspects: suspects, taken: make([]bool, len(suspects)), losses: c.losses[:0], steps: mostCombinations}
	for i := range ch.suspects {
		s := &ch.suspects[i]
		if i > 0 && s.Job == ch.suspects[i-1].Job && s.Phase == ch.suspects[i-1].Phase && s.Size == ch.suspects[i-1].Size && s.StartedAt == ch.suspects[i-1].StartedAt && len(s.Volumes) == 0 {
			s.harm = ch.suspects[i-1].harm
		} else {
			s.harm = c.harmOf(s, m)
		}
	}
	slices.Reverse(ch.suspects) // among equals, the last to come goes first
	slices.SortStableFunc(ch.suspects, func(a, b suspect) int { return a.harm.compare(&b.harm) })
	ch.space.Gone = func(o *fleet.Occupant) bool {
		i := slices.IndexFunc(ch.suspects, func(s suspect) bool { return s.Occupant == o })
		return i >= 0 && ch.taken[i]
	}
	chosen := ch.choose(0)
	if c.losses = ch.losses; !chosen {
		return nil
	}
	o := &option{machine: m.ID, harm: harm{urgency: math.MinInt}}
	for i, s := range slices.Backward(ch.suspects) {
		if !ch.taken[i] {
			continue
		} else if ch.set(i, false); !c.met(ch.space, g) {
			ch.set(i, true)
			o.victims, o.harm = append(o.victims, s.Process), o.harm.plus(&s.harm)
		}
	}
	if c.Worker.Whole {
		o.harm.size = m.Order
	}
	return o
}

// within reports whether the suspects could together make enough room, going by sums alone.
func (c *claim) within(m *fleet.Machine, g goal, suspects []suspect) bool {
	if c.Worker.Whole || len(suspects) == 0 {
		return len(suspects) > 0 && len(suspects) == len(m.Occupants)-int(m.Stopping)
	}
	losses, space := c.losses[:0], m.Space(fleet.Later)
	for i := range suspects {
		s := &suspects[i]
		if space.Vacate(s.Occupant, 1); s.holder != nil && c.byShareAlone(s, m) {
			lossOf(&losses, s.holder.ID).sum.Add(s.Size, 1)
		}
	}
	c.losses = losses
	room, want := space.Free(), c.Worker.Size.Times(g.workers)
	if g.driver {
		want.Add(&c.Driver.Size, 1)
	}
	for i := 0; i < len(losses) && room.Covers(&want); i++ {
		s := &suspects[slices.IndexFunc(suspects, func(s suspect) bool { return s.holder != nil && s.holder.ID == losses[i].holder })]
		slack, sum := s.holder.Slack(new(s.class.Basis.Floor(s.mine.bar, s.holder.Weight))), &losses[i].sum
		room.Add(&amount.Vec{Memory: max(0, sum.Memory-slack.X), CPU: max(0, sum.CPU-slack.Y), GPU: max(0, sum.GPU-slack.Z)}, -1)
	}
	return room.Covers(&want)
}

// byShareAlone reports whether the claim cannot outrank a suspect, whichever others it takes.
func (c *claim) byShareAlone(s *suspect, m *fleet.Machine) bool {
	return s.class.ID == c.Class.ID || c.rankAgainst(false, s.class, m) <= 0
}

func lossOf(losses *[]loss, holder share.ID) *loss {
	i := slices.IndexFunc(*losses, func(l loss) bool { return l.holder == holder })
	if i < 0 {
		i, *losses = len(*losses), append(*losses, loss{holder: holder})
	}
	return &(*losses)[i]
}

func (ch *choice) set(i int, taken bool) {
	ch.taken[i] = taken
	ch.space.Vacate(ch.suspects[i].Occupant, compare(taken, !taken))
}

// choose takes suspects from one on until the goal is met. Taking them in order is enough unless one victim
// rules out another by leaving its holder too little.
func (ch *choice) choose(from int) bool {
	if ch.met(ch.space, ch.goal) {
		return true
	}
	var failed []*suspect
	for i := from; i < len(ch.suspects) && ch.steps > 0; i++ {
		s := &ch.suspects[i]
		if ch.steps--; slices.ContainsFunc(failed, s.like) {
			continue
		}
		rival := s.class.ID
		if s.holder != nil {
			rival = s.holder.ID
		}
		wasClass, wasHolder := *lossOf(&ch.losses, s.class.ID), *lossOf(&ch.losses, rival)
		class, holder := wasClass.with(s.charge), wasHolder.with(s.charge)
		if !ch.mayTake(s, ch.space.Machine, &class, &holder) || ch.rulesOutTaken(s.class, &class) {
			continue
		}
		*lossOf(&ch.losses, s.class.ID), *lossOf(&ch.losses, rival) = class, holder
		if ch.set(i, true); ch.choose(i + 1) {
			return true
		}
		*lossOf(&ch.losses, s.class.ID), *lossOf(&ch.losses, rival) = wasClass, wasHolder
		if ch.set(i, false); !ch.hopeful(i + 1) {
			break
		}
		failed = append(failed, s)
	}
	return false
}

// rulesOutTaken reports whether a class's loss is now too much for a victim that has been chosen. Its guarantee may leave
// that one to fair share and not a later one, and the order of the suspects, which time changes, must not decide.
func (ch *choice) rulesOutTaken(class *share.Class, lost *loss) bool {
	for i := 0; class.HasGuarantee && class.ID != ch.Class.ID && i < len(ch.suspects); i++ {
		if s := &ch.suspects[i]; ch.taken[i] && s.class == class && !ch.mayTake(s, ch.space.Machine, lost, lost) {
			return true
		}
	}
	return false
}

// hopeful reports whether the goal would be met if every suspect from one on were taken too.
func (ch *choice) hopeful(from int) bool {
	for i := from; i < len(ch.suspects); i++ {
		ch.set(i, true)
	}
	met := ch.met(ch.space, ch.goal)
	for i := from; i < len(ch.suspects); i++ {
		ch.set(i, false)
	}
	return met
}

// like reports whether taking one suspect comes to the same as taking another.
func (s *suspect) like(other *suspect) bool {
	return s.class == other.class && s.holder == other.holder && s.Size.Equal(other.Size) && len(s.Ports)+len(s.Volumes)+len(other.Ports)+len(other.Volumes) == 0 &&
		(s.Size.GPU%quantity.WholeGPU == 0 || slices.Equal(s.GPUs, other.GPUs))
}
