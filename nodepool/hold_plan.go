package nodepool

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// opening is when a machine will have room for one more process.
type opening struct {
	at    Time  // never, if it waits on work with no time limit
	short int64 // then: the dominant share that is lacking now
	fresh bool  // not held at present; a tie keeps what is
	host  int64
}

func compareOpenings(a, b opening) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.short, b.short), compareBools(a.fresh, b.fresh), cmp.Compare(a.host, b.host))
}

func (o opening) worseThan(other opening) bool {
	return o.at > other.at || o.at == other.at && o.short > other.short
}

// forecast works out when machines will suit one job.
type forecast struct {
	claim
	seated map[int64]int // workers, when it comes to the driver
}

// planHold picks, from some machines or (nil) all, those that will suit the ask soonest. It returns
// nil if they never will. previous is the job's present hold, if any.
func (c *Cluster) planHold(a *ask, among []int64, previous *hold) *hold {
	b := a.bill(a.worker.size.times(a.workers))
	f := forecast{claim: c.newClaim(a, &b, nil), seated: map[int64]int{}}
	f.byShare = false
	chosen := f.earliest(&a.worker, a.workers, among)
	if len(chosen) < a.workers {
		return nil
	}
	if a.withDriver {
		for _, o := range chosen {
			f.seated[o.host]++
		}
		if chosen = append(chosen, f.earliest(a.driver, 1, among)...); len(chosen) == a.workers {
			return nil
		}
	}

	h := &hold{Hold: Hold{Nodepool: a.rules.Pool.Name, Job: a.job.ID, ProgressAt: c.now}, place: linePlace(a.rules, a.job), passedOver: cow.First}
	if a.workers > 0 {
		h.worst = chosen[a.workers-1]
	}
	if a.withDriver {
		h.driver = chosen[a.workers]
	}
	var room Time
	for _, o := range chosen {
		h.hosts, room = append(h.hosts, o.host), max(room, o.at)
	}
	slices.Sort(h.hosts)
	h.hosts = slices.Compact(h.hosts)
	if previous != nil {
		h.passedOver, h.passedOverAt = previous.passedOver, previous.passedOverAt
		// Patience starts afresh when a known time becomes unknown.
		if slices.Equal(h.hosts, previous.hosts) && (previous.RoomAt == 0 || room != never) {
			h.ProgressAt = previous.ProgressAt
		}
	}
	room = max(room, h.ProgressAt)
	startBy := room
	for _, id := range h.hosts {
		m := c.machines.Get(id)
		h.Machines = append(h.Machines, m.spec.Name)
		for _, p := range m.processes {
			if p.ends > room && f.mayTake(p, m) {
				startBy = max(startBy, room.Add(c.rulesOf(p.account).PreemptGrace))
			}
		}
	}
	if slices.Sort(h.Machines); room != never {
		h.RoomAt, h.StartBy = room, startBy
	}
	return h
}

// earliest returns up to count openings for a need in the job's own pool.
func (f *forecast) earliest(n *need, count int, among []int64) (best []opening) {
	if count == 0 {
		return nil
	}
	c, a := f.c, f.a
	worst := opening{at: never, short: 1 << 62}
	trim := func() {
		if slices.SortFunc(best, compareOpenings); len(best) >= count {
			best = best[:count]
			worst = best[count-1]
		}
	}
	consider := func(m *machine) {
		if m.online && m.pool == a.rules.Pool.Index {
			if best = f.appendOpenings(best, m, n, count, worst); len(best) >= 2*count {
				trim()
			}
		}
	}
	if among == nil {
		for h := range c.suitableHosts(a, n) {
			consider(c.machines.Get(h.id))
		}
	}
	for _, id := range among {
		if m := c.machines.Get(id); m != nil && a.matches(m.host, n) && n.suits(m.host) {
			consider(m)
		}
	}
	trim()
	return best
}

// appendOpenings adds a machine's openings that come before worst. Work that the job may preempt is no obstacle.
func (f *forecast) appendOpenings(best []opening, m *machine, n *need, count int, worst opening) []opening {
	c, a := f.c, f.a
	// The usual case is decided from the sums: nothing on the machine has a known end or can be taken.
	if m.timed+m.yielding == 0 && !n.whole && !m.later.covers(&n.size) &&
		(worst.at != never || f.lacking(n, 1, m.later) > worst.short) {
		return best
	}
	var buffer [32]Time
	ends := append(buffer[:0], 0)
	for _, p := range m.processes {
		if p.Whole && p.ends == never {
			return best
		}
		if p.ends <= worst.at && !f.mayTake(p, m) {
			ends = append(ends, p.ends)
		}
	}
	slices.Sort(ends)
	found, now := 0, vec{}
	for _, at := range slices.Compact(ends) {
		if len(m.record.Drains) > 0 {
			later := *a
			if later.start = max(c.now, at); at == never {
				later.start = c.now
			}
			if runsIntoDrain(m, &later, n) {
				break
			}
		}
		s := spaceWithout(m, func(p *Process) bool { return p.ends <= at || f.mayTake(p, m) })
		if workers := f.seated[m.id]; workers > 0 {
			s.free.add(&a.worker.size, -int64(workers))
			s.free = s.free.usable()
		}
		if at != never {
			now = s.free
		}
		for fit := s.count(a, n, count); found < fit; {
			found++
			o := opening{at: at, fresh: m.heldFor != a.job.ID, host: m.id}
			if at == never {
				o.short = f.lacking(n, found, now)
				if n.whole {
					o.short = c.share(a.rules, new(m.capacity.minus(&now)))
				}
			}
			if compareOpenings(o, worst) > 0 {
				return best
			}
			best = append(best, o)
		}
		if found == count {
			break
		}
	}
	return best
}

func (f *forecast) lacking(n *need, count int, room vec) int64 {
	return f.c.share(f.a.rules, new(n.size.times(count).minus(new(room.usable()))))
}
