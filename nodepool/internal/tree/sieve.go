package tree

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/quantity"
)

// fewGains is the most machines that a walk looks at one by one.
const fewGains = 64

// mostExposed is the most that the line is told of at once. With more, every cohort is tried.
const mostExposed = 32 * fewGains

// gained returns the machines that have gained since the stage was last walked.
func (w *walk) gained() []int64 { return w.agenda.gained[w.read:] }

// anew reports whether so much has changed that every cohort must be tried.
func (w *walk) anew() bool { return w.read < w.agenda.upset }

// broad reports whether every cohort must be tried that could have room other than by fair share.
func (w *walk) broad() bool { return len(w.gained()) > fewGains || w.anew() }

// machinesNear returns the gained machines on which a cohort that has slept may have room.
func (w *walk) machinesNear(co *queue.Cohort, near *queue.Near) []int64 {
	size := co.Probe
	size.Tags = fleet.PlainTag // its failure is remembered for jobs with other constraints
	if w.kind == queue.ForClaims && !w.Sieve(w.shares.ClassOf(co.Account)).Near.Meets(&size) {
		return near.Exposed // it would have to take room by fair share
	}
	machines := slices.Clip(w.gained())
	for _, id := range near.Exposed {
		if !slices.Contains(w.gained(), id) { // it gained before the last walk, which did not come to the cohort
			machines = append(machines, id)
		}
	}
	return machines
}

// view is the one in which a machine must have room for a process, if the walk is to place it there.
func (w *walk) view() fleet.View {
	if w.kind == queue.ForRoom {
		return fleet.Now
	}
	return fleet.Firm
}

// anySuits reports whether one of some machines could take one of a cohort's processes.
func (w *walk) anySuits(machines []int64, co *queue.Cohort) bool {
	a, class := place.Ask{Demand: co.Demand}, w.shares.ClassOf(co.Account)
	return slices.ContainsFunc(machines, func(id int64) bool {
		m := w.fleet.Get(id)
		if m == nil || !m.Online || !w.fleet.Within(m, class.Pool) || !new(new(m.Room(w.view())).Trait(m.Tags)).Meets(&co.Probe) || !a.RunsOn(m.Host) || !a.Chooses(m.Host) {
			return false
		}
		space := m.Space(w.view())
		if w.kind == queue.AnyWalk {
			space = preempt.SpaceOn(&w.shares, class, m, false)
		}
		return space.Holds(&co.Worker, 1) > 0 || co.Driver != nil && space.Holds(co.Driver, 1) > 0
	})
}

// stillLacks reports whether a cohort's reason is that not even preemption would give it room, and no gain has changed that.
// What gains room anywhere is a guarantee, which does not, or a configuration, which has the cohort judged if it does.
func (w *walk) stillLacks(co *queue.Cohort) bool {
	n, gained := co.Watch.Lacks, w.agenda.gained
	return n != nil && co.Watch.On&rules.FirmRoom != 0 && !co.Doubted() && len(gained) <= fewGains && !slices.ContainsFunc(gained, func(id int64) bool {
		m := w.fleet.Get(id)
		return m != nil && new(m.Space(fleet.Firm)).Holds(n, 1) > 0
	})
}

// mostGained bounds the room on those machines that have gained in a class's pools, or with nil in any.
func (w *walk) mostGained(class *share.Class, room func(*fleet.Machine) amount.Vec) (most cow.Trait) {
	for _, id := range w.gained() {
		m := w.fleet.Get(id)
		if m != nil && m.Online && (class == nil || m.Pool == class.Home || class.Fair() && !w.ownPool && w.fleet.Within(m, class.Pool)) {
			most.Widen(new(new(room(m)).Trait(m.Tags)))
		}
	}
	return most
}

// gainedBesideHolds is mostGained, with apart from it the room that only a job which ends in time may have.
func (w *walk) gainedBesideHolds(class *share.Class, room func(*fleet.Machine) amount.Vec) (open, held cow.Trait) {
	var longest quantity.Duration
	open = w.mostGained(class, func(m *fleet.Machine) amount.Vec {
		all := room(m)
		if m.Hold == nil || m.Hold.Rank > class.Rank() {
			return all
		} else if m.Hold.RoomAt != 0 {
			held.Widen(new(all.Trait(m.Tags)))
			longest = max(longest, max(m.Hold.RoomAt, m.Hold.OpenUntil).Sub(w.now))
		}
		return all.Min(new(place.BesideHolder(m)))
	})
	held.W = queue.Brevity(longest)
	return open, held
}

// sieveKey is the same for the classes of a level that have the same sieve, limits aside.
func sieveKey(class *share.Class) int {
	if class.HasGuarantee {
		return 2*class.Home + 1
	}
	return 2 * class.Home
}

// datedSieve holds until the walk's next step.
type datedSieve struct {
	queue.Sieve
	at int
}

// Sieve implements queue.Guide.
func (w *walk) Sieve(class *share.Class) *queue.Sieve {
	switch {
	case class == nil:
		w.top = w.levelSieve()
		return &w.top
	case w.endedIn(class.Pool):
		return new(queue.Sieve)
	}
	key := sieveKey(class)
	if missing := key + 1 - len(w.sieves); missing > 0 {
		w.sieves = append(w.sieves, make([]*datedSieve, missing)...)
	}
	known := w.sieves[key]
	if known == nil {
		known = new(datedSieve)
		w.sieves[key] = known
	}
	if known.at != w.steps+1 {
		*known = datedSieve{w.poolSieve(class), w.steps + 1}
	}
	sieve := &known.Sieve
	switch {
	case !class.HasLimit:
	case w.kind != queue.ForClaims:
		sieve = new(*sieve)
		sieve.Any.Narrow(new(class.Allowance(class.Used())))
	default:
		// What it takes of the limit from another of its class, it may use in any room.
		sieve = new(*sieve)
		sieve.Any.Narrow(new(class.Allowance(class.Later)))
		room := w.fleet.MostRoom(w.fleet.Scope(class.Pool, true), fleet.ByRoom, fleet.ByLaterRoom)
		sieve.Firm.Widen(&room)
		sieve.Exempt.Widen(&room)
	}
	return sieve
}

func (w *walk) levelSieve() queue.Sieve {
	if w.kind == queue.ForClaims {
		w.expose()
	}
	if w.kind == queue.ForClaims || w.broad() {
		return queue.Sieve{Any: queue.Boundless, Fresh: queue.Boundless, Anew: w.anew()}
	}
	return queue.Sieve{Any: queue.Boundless, Near: w.mostGained(nil, func(m *fleet.Machine) amount.Vec { return m.Room(w.view()) })}
}

func (w *walk) poolSieve(class *share.Class) (sieve queue.Sieve) {
	pools := w.fleet.Scope(class.Pool, class.Fair() && !w.ownPool)
	near := func(m *fleet.Machine) amount.Vec { return m.Room(fleet.Now) }
	if sieve.Anew = w.anew(); w.kind&queue.ForRoom != 0 {
		sieve.Any = w.fleet.MostRoom(pools, fleet.ByRoom, fleet.ByEmptiness)
	}
	var contested cow.Trait
	if w.kind&queue.ForClaims != 0 {
		contested = w.contested(class, pools)
	}
	switch {
	case contested.Tags == 0:
	case !class.Fair():
		sieve.Any.Widen(&contested)
	default:
		reach := preempt.ReachOf(&w.fleet, class)
		sieve.Firm, sieve.Rivals, sieve.Exempt = contested, reach.Home|reach.Borrowed, w.fleet.MostRoom(pools, fleet.ByLaterRoom)
		if sieve.Any, sieve.Spare = sieve.Exempt, w.shares.Spare(w.ID, 0, sieve.Rivals); reach.Outranks(&w.shares, class, class.HasGuarantee) {
			sieve.Any = contested
		}
		if class.HasGuarantee {
			sieve.Exempt = queue.Boundless
		}
	}
	if contested.Tags != 0 {
		near = func(m *fleet.Machine) amount.Vec { return new(preempt.SpaceOn(&w.shares, class, m, false)).Free() }
	}
	if w.broad() {
		sieve.Fresh, sieve.Gained = sieve.Any, sieve.Firm
	} else if len(w.holds) > 0 && w.line.KnowsBrevity(class) {
		sieve.Near, sieve.Held = w.gainedBesideHolds(class, near)
	} else if sieve.Near = w.mostGained(class, near); sieve.Firm.Tags != 0 {
		sieve.Gained = w.mostGained(class, func(m *fleet.Machine) amount.Vec { return new(preempt.SpaceOn(&w.shares, class, m, true)).Free() })
	}
	sieve.Near.Narrow(&sieve.Any)
	return sieve
}

// expose tells the line of the latest gains.
func (w *walk) expose() {
	a := &w.agenda
	if w.shares.Refresh(); len(a.gained)-max(a.exposed, a.upset) > mostExposed {
		a.upset = len(a.gained)
	}
	for a.exposed = max(a.exposed, a.upset); a.exposed < len(a.gained); a.exposed++ {
		if m := w.fleet.Get(a.gained[a.exposed]); m != nil {
			w.line.Expose(&w.shares, m)
		}
	}
	a.sealed = a.exposed
}

// contested bounds the room on the machines of which every plan needs one. It counts those that work is leaving,
// since a job that waits for that may have to preempt after all, if fair-share work takes the rest of its room.
func (w *walk) contested(class *share.Class, pools []int) cow.Trait {
	if len(w.shares.Graces(class.Pool)) == 0 {
		return w.fleet.MostRoom(pools, fleet.ByFirmRoom)
	}
	return w.fleet.MostRoom(pools, fleet.ByFirmRoom, fleet.ByLaterRoom)
}

// RulesOut implements queue.Guide.
func (w *walk) RulesOut(parent share.ID, class *share.Class, size *amount.Vec, bar share.Share, s rules.Search) bool {
	return w.memo.RulesOut(parent, class, size, bar, s)
}
