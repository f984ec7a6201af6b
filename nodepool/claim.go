package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/config"
)

// claim is a search for victims. It keeps its own books and changes nothing in the cluster.
type claim struct {
	c       *Cluster
	a       *ask
	bill    *bill
	rivalry *rivalry

	thorough bool // it does not rely on having failed in the last pass
	covered  bool // within its class's guarantee
	byShare  bool // it may preempt its equals
	// The claimant's shares if it gets what it asks.
	classAfter, accountAfter, jobAfter int64

	victims     []*Process
	gone        map[*Process]bool
	freed       map[int64]vacated // by machine
	classLoss   map[int]vec
	accountLoss map[int64]vec
	jobLoss     map[JobID]vec
	seated      []seat // of the need that was dealt with first
}

type vacated struct {
	room      vec
	processes int
}

func (c *Cluster) newClaim(a *ask, b *bill, r *rivalry) claim {
	class := c.class(a.rules.Index)
	classAfter := class.later.plus(&b.all)
	cl := claim{c: c, a: a, bill: b, rivalry: r, covered: covered(a.rules, &classAfter, &b.all)}
	if !isFair(a.rules) {
		return cl
	}
	jobAfter := b.all
	cl.byShare = true
	if stake := a.job.stake; stake != nil {
		jobAfter.add(&stake.later, 1)
		cl.byShare = !c.circling(a.job)
	}
	cl.classAfter, cl.jobAfter = c.weighted(a.rules, &classAfter), c.share(a.rules, &jobAfter)
	cl.accountAfter = c.share(a.rules, new(c.accounts.Get(a.account).later.plus(&b.all)))
	return cl
}

// circling reports whether a job has lost more processes since the last input than settling could
// cost it. Swaps between processes of different sizes could go round in a circle; this ends it.
func (c *Cluster) circling(job *Job) bool {
	return job.stake.lostIn == c.era && job.stake.lost > 2*job.Shape.Processes+8
}

// reset forgets every victim and seat.
func (cl *claim) reset() {
	cl.rewind(0)
	cl.seated = nil
}

func (cl *claim) classLeft(rules *config.Rules) vec {
	return cl.c.class(rules.Index).later.minus(new(cl.classLoss[rules.Index]))
}

func (cl *claim) accountLeft(a *account) vec { return a.later.minus(new(cl.accountLoss[a.id])) }

func (cl *claim) jobLeft(id JobID) vec {
	return cl.c.jobs.Get(int64(id)).stake.later.minus(new(cl.jobLoss[id]))
}

// enter books a victim in, or out if sign is -1.
func (cl *claim) enter(p *Process, sign int64) {
	if cl.gone == nil {
		cl.gone, cl.freed = map[*Process]bool{}, map[int64]vacated{}
		cl.classLoss, cl.accountLoss, cl.jobLoss = map[int]vec{}, map[int64]vec{}, map[JobID]vec{}
	}
	cl.gone[p] = sign > 0
	freed := cl.freed[p.host]
	freed.room.add(p.occupies, sign)
	freed.processes += int(sign)
	cl.freed[p.host] = freed
	addTo(cl.classLoss, cl.c.accounts.Get(p.account).class, p.charge, sign)
	addTo(cl.accountLoss, p.account, p.charge, sign)
	addTo(cl.jobLoss, p.Job, p.charge, sign)
}

func addTo[K comparable](sums map[K]vec, key K, amount *vec, sign int64) {
	sum := sums[key]
	sum.add(amount, sign)
	sums[key] = sum
}

func (cl *claim) take(p *Process) {
	cl.enter(p, 1)
	cl.victims = append(cl.victims, p)
}

// rewind gives back all but the first count victims.
func (cl *claim) rewind(count int) {
	for _, p := range cl.victims[count:] {
		cl.enter(p, -1)
	}
	cl.victims = cl.victims[:count]
}

// spare lets off each victim from the given one on, last first, without whom enough still holds.
func (cl *claim) spare(from int, enough func(spared *Process) bool) {
	for i := len(cl.victims) - 1; i >= from; i-- {
		p := cl.victims[i]
		if cl.enter(p, -1); enough(p) {
			cl.victims = slices.Delete(cl.victims, i, i+1)
		} else {
			cl.enter(p, 1)
		}
	}
}

// space is a machine's room once the victims, and whatever is already stopping, have gone, less the
// seats of needs other than this one.
func (cl *claim) space(m *machine, n *need) space {
	freed := cl.freed[m.id]
	s := space{machine: m, view: laterView, free: m.later.plus(&freed.room), vacant: len(m.processes) == m.stopping+freed.processes}
	if freed.processes > 0 {
		s.gone = func(p *Process) bool { return cl.gone[p] }
	}
	for _, other := range cl.seated {
		if other.host == m.id && other.need != n {
			s.free.add(&other.need.size, -int64(other.count))
		}
	}
	s.free = s.free.usable()
	return s
}

func (cl *claim) count(m *machine, n *need, limit int) int {
	s := cl.space(m, n)
	return s.count(cl.a, n, limit)
}

// withinLimit reports whether the class's limit allows the ask once the victims have gone.
func (cl *claim) withinLimit() bool {
	fit, _ := shrink(1, &cl.bill.all, cl.a.rules.Limit, new(cl.classLeft(cl.a.rules)))
	return fit > 0
}

// option is the victims that would make room on one machine for one more process.
type option struct {
	m       *machine
	victims []*Process
	harm    harm
}

// optionOn finds the least harmful victims after whom a machine holds target processes.
func (cl *claim) optionOn(m *machine, n *need, target int) (option, bool) {
	cl.c.breathe()
	type suspect struct {
		*Process
		harm harm
	}
	var buffer [16]suspect
	suspects, room := buffer[:0], m.later.plus(new(cl.freed[m.id].room))
	for _, p := range m.processes {
		if cl.mayTake(p, m) {
			suspects = append(suspects, suspect{Process: p})
			room.add(p.occupies, 1)
		}
	}
	if len(suspects) == 0 || !n.whole && room.holds(&n.size, target) < target {
		return option{}, false
	}
	for i := range suspects {
		suspects[i].harm = cl.harmOf(suspects[i].Process, m)
	}
	slices.Reverse(suspects) // among equals, the last to come goes first
	slices.SortStableFunc(suspects, func(a, b suspect) int { return a.harm.compare(b.harm) })

	// Taking them in order is enough unless one victim rules out another by leaving its holder too
	// little. Then other choices are tried, within a bound.
	start, steps := len(cl.victims), len(suspects)+256
	enough := func(*Process) bool { return cl.count(m, n, target) == target }
	var search func(from int) bool
	search = func(from int) bool {
		if enough(nil) {
			return true
		}
		for i := from; i < len(suspects) && steps > 0; i++ {
			if steps--; cl.mayTake(suspects[i].Process, m) {
				if cl.take(suspects[i].Process); search(i + 1) {
					return true
				}
				cl.rewind(len(cl.victims) - 1)
			}
		}
		return false
	}
	if !search(0) {
		return option{}, false
	}
	cl.spare(start, enough)
	o := option{m: m, victims: slices.Clone(cl.victims[start:])}
	for _, s := range suspects {
		if cl.gone[s.Process] {
			o.harm.add(s.harm)
		}
	}
	if n.whole {
		o.harm.size = m.order
	}
	cl.rewind(start)
	return o, true
}
