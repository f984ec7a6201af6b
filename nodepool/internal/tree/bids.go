package tree

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/hold"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
)

// The most holds that one pool has: for room, for caps, and in all with those that are stuck.
const mostHolds, mostHoldsInAll = 64, 256

// candidate is a bid that could have a hold now.
type candidate struct {
	queue.Bid
	turn model.Time
	hold model.Hold
	plan *hold.Plan // nil for a cap
}

func (c *candidate) before(other *candidate) bool {
	return other == nil || cmp.Or(cmp.Compare(c.Rank, other.Rank), cmp.Compare(c.turn, other.turn), cmp.Compare(c.Place, other.Place)) < 0
}

// chooseHolder gives a hold to the most urgent job whose turn came first, among those that want nothing that an earlier
// hold's job does. All bids are weighed when one may have ripened or a hold has changed, and otherwise only the new.
// It reports whether it has got through them: if not, it remembers those that cannot have a hold, and must begin again.
func (s *State) chooseHolder() (done bool) {
	var scopes []queue.Scope
	bidders := s.line.NewBidders()
	if s.holding.ripens <= s.now || s.holding.restless {
		scopes, bidders = s.line.Scopes(), nil
		s.holding.ripens, s.holding.restless, s.holding.postponed = model.Never, false, cow.Sorted[postponement]{}
	}
	for _, id := range bidders {
		co := s.line.Get(id)
		if co == nil || co.Bid().Scope == 0 || s.openTo(co.Bid().Scope)(co.Bid().Rank).Tags == 0 {
			continue
		} else if turn := s.turn(co); turn > s.now {
			s.holding.ripens = min(s.holding.ripens, turn)
		} else {
			scopes = append(scopes, co.Bid().Scope)
		}
	}
	var best *candidate
	capsFull := len(s.holds) >= mostHolds && !slices.ContainsFunc(s.cfg.Pools, func(pool *config.Pool) bool { return !s.heldEnough(pool, true) })
	for _, scope := range drain(&scopes) {
		if scope.Pool() < 0 && capsFull {
			continue
		}
		first, done := s.bestIn(scope, best)
		if best = cmp.Or(first, best); !done {
			s.holding.ripens = 0
			return false
		}
	}
	if s.reviewBy(s.holding.ripens); best == nil {
		return true
	}
	h := best.hold
	if h.Since, h.ProgressAt = s.nextPlace(), s.now; best.plan != nil {
		s.planHold(&h, best.plan)
	} else {
		c := s.open(s.world(), s.line.Get(s.Job(h.Job).Cohort))
		s.awaitCap(&h, hold.For(&c, 0))
	}
	s.setHold(h.Job, &h)
	s.agenda.newHolds = append(s.agenda.newHolds, h.Job)
	return true
}

// bestIn returns the first bid of a scope that could have a hold, unless it comes after a rival; or nil.
func (s *State) bestIn(scope queue.Scope, rival *candidate) (best *candidate, done bool) {
	var first *queue.Cohort
	open, bound := s.openTo(scope), math.MaxInt
	for co := range s.line.Bidders(scope, func(rank int) *cow.Trait {
		if rank > bound {
			return new(cow.Trait)
		}
		return open(rank)
	}) {
		// With a rival there will be a new hold, after which all bids are weighed again.
		if bid := co.Bid(); rival != nil && (bid.Ripe > rival.turn || bid.Ripe == rival.turn && bid.Place > rival.Place) {
			if bound = min(bound, rival.Rank-1); bid.Rank > bound {
				continue
			}
		}
		c := &candidate{Bid: co.Bid(), turn: s.turn(co)}
		if best != nil && c.Ripe >= best.turn {
			bound = best.Rank - 1 // the rest ripen later
		}
		if c.turn > s.now {
			s.holding.ripens = min(s.holding.ripens, c.turn)
		}
		if c.Ripe > s.now {
			break
		} else if c.turn > s.now || !c.before(cmp.Or(best, rival)) || co.NoHoldIn == s.holding.era {
			continue
		}
		if s.qualifies(co) {
			best, first, bound = c, co, min(bound, c.Rank)
		} else if s.line.Get(co.ID).NoHoldIn == s.holding.era {
			if s.spend(); s.exhausted() {
				return nil, false
			}
		}
	}
	if best == nil {
		return nil, true
	}
	c := s.open(s.world(), first)
	best.hold = model.Hold{Nodepool: c.Class.Pool.Name, Job: c.Job.ID, Charge: c.LeastBill(&c.Ask).All.List()}
	if scope.Pool() < 0 {
		return best, true
	}
	f := s.forecastBeside(&c)
	s.watchDrains(&c)
	if best.plan = f.Plan(nil); best.plan == nil {
		s.holding.restless = true // a drain is too near, or there is no place for its driver
		return nil, true
	}
	return best, true
}

// qualifies reports whether a hold would do a cohort's first job any good.
func (s *State) qualifies(co *queue.Cohort) bool {
	if s.HoldOf(co.First) != nil {
		return false
	}
	c, forCap := s.open(s.world(), co), co.Bid().Scope.Pool() < 0
	switch k := c.InTheWay(); {
	case s.heldEnough(c.Class.Pool, forCap):
	case forCap != (k != nil) || forCap && k.Gauge() == 0 || !forCap && c.Outbid():
		s.holding.restless = true
		return false
	case forCap || s.forecastBeside(&c).Possible():
		return true
	}
	s.line.NoHold(co.ID, s.holding.era)
	return false
}

// heldEnough reports whether a pool may have no more holds of one kind.
func (s *State) heldEnough(pool *config.Pool, forCap bool) bool {
	all, like := 0, 0
	for i := range s.holds {
		if h := &s.holds[i]; h.Nodepool == pool.Name {
			if all++; !h.Stuck && h.ForCap == forCap {
				like++
			}
		}
	}
	return all >= mostHoldsInAll || like >= mostHolds
}

// forecastBeside is for the machines that no hold's job of the same or a higher priority could use.
func (s *State) forecastBeside(c *rules.Case) *hold.Forecast {
	f, u := hold.For(c, 0), s.unwantedIn(c.Class.Home)
	f.Except = func(m *fleet.Machine) bool {
		return u.wantedAt(m.ID) <= c.Rules.Rank() || m.Hold != nil && m.Hold.Rank <= c.Rules.Rank()
	}
	return f
}

// openTo bounds the processes that could have a hold in a scope, by rank.
func (s *State) openTo(scope queue.Scope) func(rank int) *cow.Trait {
	if scope.Pool() >= 0 {
		return s.unwantedIn(scope.Pool()).room
	}
	return func(rank int) *cow.Trait {
		if slices.ContainsFunc(s.earmarks, func(e rules.Earmark) bool { return e.Gauge == int64(scope) && e.Rank <= rank }) {
			return new(cow.Trait)
		}
		return &queue.Boundless
	}
}

// unwanted is what the jobs with holds for room leave of a pool. It is immutable.
type unwanted struct {
	wanted []int       // by machine id; see wantedAt
	ranks  []int       // theirs, rising
	left   []cow.Trait // for each, a bound on the machines that it and those before it leave
}

// wantedAt returns the first rank at which one of them could use a machine, or math.MaxInt.
func (u *unwanted) wantedAt(machine int64) int {
	if machine < int64(len(u.wanted)) {
		return u.wanted[machine]
	}
	return math.MaxInt
}

func (u *unwanted) room(rank int) *cow.Trait {
	if i, _ := slices.BinarySearch(u.ranks, rank+1); i > 0 {
		return &u.left[i-1]
	}
	return &queue.Boundless
}

func (s *State) unwantedIn(pool int) *unwanted {
	if u := s.holding.unwanted[pool]; u != nil {
		return u
	}
	u := new(unwanted)
	for _, h := range s.holds {
		if h.Stuck || h.ForCap || h.Nodepool != s.cfg.Pools[pool].Name {
			continue
		}
		c := s.open(s.world(), s.line.Get(s.Job(h.Job).Cohort))
		rank := c.Rules.Rank()
		if u.ranks = append(u.ranks, rank); u.wanted == nil {
			u.wanted = slices.Repeat([]int{math.MaxInt}, int(s.fleet.LastID())+1)
		}
		for host := range c.Suitable(&c.Worker) {
			u.wanted[host.ID] = min(u.wanted[host.ID], rank)
		}
	}
	if u.ranks == nil {
		return u
	}
	u.ranks = drain(&u.ranks)
	u.left = make([]cow.Trait, len(u.ranks))
	for m := range s.fleet.All() {
		for i := 0; i < len(u.ranks) && u.ranks[i] < u.wanted[m.ID] && m.Pool == pool && m.Online; i++ {
			u.left[i].Widen(new(m.Size.Trait(m.Tags)))
		}
	}
	s.holding.unwanted = maps.Clone(s.holding.unwanted)
	if s.holding.unwanted == nil {
		s.holding.unwanted = map[int]*unwanted{}
	}
	s.holding.unwanted[pool] = u
	return u
}
