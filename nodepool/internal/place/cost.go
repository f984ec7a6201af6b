package place

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
)

// What a reservation or a volume is charged depends on the machine, so a cap may allow some seats and not others.

// offer is the seats that have one charge.
type offer struct {
	charge   amount.Vec
	machines []int64 // one entry for each seat
}

// offers returns the seats for up to count processes on each machine, by rising charge.
func (a *Ask) offers(s *Search, n *fleet.Need, count int, others []Seat) (offers []offer) {
	a.candidates(n, s.Fences, s.View, func(m *fleet.Machine) bool {
		if space := s.SpaceBeside(m, others); !a.Barred(m, n, s.Fences) {
			for _, charge := range space.Charges(n, a.Holds(&space, n, count)) {
				i, found := slices.BinarySearchFunc(offers, &charge, func(o offer, charge *amount.Vec) int { return o.charge.Compare(charge) })
				if !found {
					offers = slices.Insert(offers, i, offer{charge: charge})
				}
				offers[i].machines = append(offers[i].machines, m.ID)
			}
		}
		return true
	})
	return offers
}

// cheapest returns, for each resource, the least that count of the seats could cost, and whether there are so many.
// Two among machines of 64GiB with 32 CPUs, and of 128GiB with 16, come to at least 128GiB and 32 CPUs.
func cheapest(offers []offer, count int) (amount.Vec, bool) {
	var dearest amount.Vec
	for _, o := range offers {
		dearest = dearest.Max(&o.charge)
	}
	offers, total := slices.Clone(offers), dearest.List()
	for i, resource := range total {
		slices.SortFunc(offers, func(x, y offer) int { return cmp.Compare(x.charge.Get(resource.Name), y.charge.Get(resource.Name)) })
		left := count
		total[i].Value = 0
		for _, o := range offers {
			total[i].Value += o.charge.Get(resource.Name) * int64(min(left, len(o.machines)))
			left -= min(left, len(o.machines))
		}
		if left > 0 {
			return amount.Vec{}, false
		}
	}
	return amount.Of(total), true
}

// mostMixes bounds the mixes of machines that are tried. It takes caps on two resources, and many kinds of machine
// that trade one against the other, to come near it.
const mostMixes = 1 << 14

// seatCheapest is for when the best-fitting machines together cost more than a cap allows.
func (a *Ask) seatCheapest(s *Search, n *fleet.Need, count int, others []Seat) ([]Seat, bool) {
	taken, steps := map[int64]int{}, mostMixes
	var mix func(offers []offer, left int, spent amount.Vec) bool
	mix = func(offers []offer, left int, spent amount.Vec) bool {
		least, enough := cheapest(offers, left)
		if steps--; !enough || steps < 0 || !s.Affords(spent.Plus(&least)) {
			return false
		} else if left == 0 {
			return true
		}
		for some := min(left, len(offers[0].machines)); some >= 0; some-- {
			if mix(offers[1:], left-some, spent.Plus(new(offers[0].charge.Times(some)))) {
				for _, id := range offers[0].machines[:some] {
					taken[id]++
				}
				return true
			}
		}
		return false
	}
	if !mix(a.offers(s, n, count, others), count, amount.Vec{}) {
		return nil, false
	}
	for _, machine := range slices.Sorted(maps.Keys(taken)) {
		others = append(others, Seat{machine, n, taken[machine]})
	}
	return others, true
}

// Charge returns what the workers in some seats would count against caps.
func (a *Ask) Charge(seats []Seat, v fleet.View) (total amount.Vec) {
	if !a.Worker.Variable() {
		return a.Worker.Size.Times(a.Workers)
	}
	for _, taken := range seats {
		if space := a.Fleet.Get(taken.Machine).Space(v); taken.Need == &a.Worker {
			for _, charge := range space.Charges(taken.Need, taken.Count) {
				total.Add(&charge, 1)
			}
		}
	}
	return total
}

// quote is a LeastCharge, with all that it depends on beside the demand.
type quote struct {
	terms
	charge amount.Vec
}

type terms struct {
	hosts         fleet.Edition
	pool, workers int
	ownPool       bool
}

// LeastCharge returns, for each resource, the least that the workers could be charged on empty machines.
func (a *Ask) LeastCharge() amount.Vec {
	if a.quoted == nil || a.Group != nil || len(a.Avoided) > 0 {
		return a.cheapestAnywhere()
	}
	known, now := a.quoted.Load(), terms{a.Fleet.Edition(), a.Rules.Pool.Index, a.Workers, a.OwnPool}
	if known == nil || known.terms != now {
		known = &quote{now, a.cheapestAnywhere()}
		a.quoted.Store(known)
	}
	return known.charge
}

func (a *Ask) cheapestAnywhere() amount.Vec {
	least, enough := a.leastCharge()
	if enough && a.Loose() && a.Workers > 1 {
		enough = false
		for grouped := range a.Groups(nil) {
			if charge, fits := grouped.leastCharge(); fits && enough {
				least = least.Min(&charge)
			} else if fits {
				least, enough = charge, true
			}
		}
	}
	if !enough {
		return a.Worker.Size.Times(a.Workers)
	}
	return least
}

func (a *Ask) leastCharge() (amount.Vec, bool) {
	var offers []offer
	for kind := range a.Shortlist(&a.Worker).Kinds {
		var alike []int64
		for i := 0; i < len(kind) && len(alike) < a.Workers && a.Equipped(kind[0], &a.Worker) && a.Worker.Suits(kind[0]); i++ {
			if a.Chooses(kind[i]) {
				alike = append(alike, kind[i].ID)
			}
		}
		if space := a.Fleet.Get(kind[0].ID).Space(fleet.Empty); alike != nil {
			for _, charge := range space.Charges(&a.Worker, a.Holds(&space, &a.Worker, a.Workers)) {
				offers = append(offers, offer{charge, alike})
			}
		}
	}
	return cheapest(offers, a.Workers)
}
