package hold

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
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

// price sets the mix, if too few seats are affordable without one, to the cheapest that there are on empty machines.
// Under a limit of 30GiB, two processes may have volumes of 10GiB and 20GiB, though not both at the price of the second.
func (f *Forecast) price() {
	if f.mix = nil; f.affords == nil || f.Workers < 2 {
		return
	}
	type seat struct {
		machine int64
		charge  amount.Vec
	}
	var seats []seat
	left := f.Workers
	for h := range f.Suitable(&f.Worker) {
		m := f.Fleet.Get(h.ID)
		if !f.usable(m, &f.Worker) {
			continue
		}
		space := m.Space(fleet.Empty)
		count := f.Holds(&space, &f.Worker, f.Workers)
		if left -= f.affordable(&space, &f.Worker, count); left <= 0 {
			return
		}
		for _, charge := range space.Charges(&f.Worker, count) {
			seats = append(seats, seat{m.ID, charge})
		}
	}
	slices.SortFunc(seats, func(a, b seat) int { return cmp.Or(a.charge.Compare(&b.charge), cmp.Compare(a.machine, b.machine)) })
	var total amount.Vec
	mix := map[int64]portion{}
	for _, s := range seats[:min(len(seats), f.Workers)] {
		mix[s.machine] = portion{mix[s.machine].seats + 1, mix[s.machine].charge.Plus(&s.charge)}
		total.Add(&s.charge, 1)
	}
	if f.affords(total) {
		f.mix = mix
	}
}
