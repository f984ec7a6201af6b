package hold

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// What a reservation or a volume is charged depends on the machine, and a hold must not keep seats that its job's caps
// would not allow together.

// portion is some seats on one machine.
type portion struct {
	seats  int
	charge amount.Vec
}

// affordable returns how many of a machine's seats may be held: those that cost so little that the caps would allow all
// the workers at their mean charge, or else those of the mix.
func (f *Forecast) affordable(s *fleet.Space, n *fleet.Need, seats int) int {
	if f.affords == nil || !n.Variable() {
		return seats
	}
	var spent amount.Vec
	each, own := n.Takes(s.Host), f.mix[s.ID]
	for i, charge := range s.Charges(n, seats) {
		spent.Add(&charge, 1)
		volumes := amount.Ceil(spent.Get(quantity.Disk), int64(i+1)) - each.Get(quantity.Disk) // only they differ from seat to seat
		if f.mix == nil && !f.affords(each.Times(f.Workers).WithDisk(amount.Scale(volumes, int64(f.Workers), 1))) ||
			f.mix != nil && (i == own.seats || !own.charge.Covers(&spent)) {
			return i
		}
	}
	return seats
}

// price sets the mix, if too few seats are affordable without one, among some machines or with nil among all. Under a
// limit of 30GiB, two processes may have volumes of 10GiB and 20GiB, though not both at the price of the second.
func (f *Forecast) price(among []int64) {
	if f.mix = nil; f.affords == nil || f.Workers < 2 {
		return
	}
	var spaces []fleet.Space
	left := f.Workers
	for m := range f.machines(&f.Worker, among) {
		if !f.usable(m, &f.Worker) {
			continue
		}
		space := m.Space(fleet.Empty)
		if left -= f.affordable(&space, &f.Worker, f.Holds(&space, &f.Worker, f.Workers)); left <= 0 {
			return
		}
		spaces = append(spaces, space)
	}
	f.mix = f.cheapest(spaces)
}

// cheapest returns the seats for the workers that cost least on some empty machines, and of like ones those that open
// first; or nil if the caps would not allow them.
func (f *Forecast) cheapest(spaces []fleet.Space) map[int64]portion {
	type seat struct {
		Opening
		charge amount.Vec
	}
	var seats []seat
	unpriced := For(f.Case, f.overdue)
	unpriced.Except, unpriced.seated, unpriced.affords = f.Except, f.seated, nil
	for i := range spaces {
		openings := unpriced.appendOpenings(nil, spaces[i].Machine, &f.Worker, f.Workers, Opening{At: model.Never, short: math.MaxInt64})
		for j, charge := range spaces[i].Charges(&f.Worker, len(openings)) {
			seats = append(seats, seat{openings[j], charge})
		}
	}
	slices.SortFunc(seats, func(a, b seat) int { return cmp.Or(a.charge.Compare(&b.charge), compare(a.Opening, b.Opening)) })
	var total amount.Vec
	mix := map[int64]portion{}
	for _, s := range seats[:min(len(seats), f.Workers)] {
		mix[s.machine] = portion{mix[s.machine].seats + 1, mix[s.machine].charge.Plus(&s.charge)}
		total.Add(&s.charge, 1)
	}
	if !f.affords(total) {
		return nil
	}
	return mix
}
