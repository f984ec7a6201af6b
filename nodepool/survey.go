package nodepool

import (
	"github.com/tidwall/btree"

	"github.com/berth/berth/nodepool/internal/cow"
)

// Survey sums a cluster's machines and work, for the summaries. It moves from one snapshot to another
// at a cost in proportion to what differs between them, and costs the scheduler nothing. The zero
// Survey is ready for Update. It is not safe for concurrent use.
type Survey struct {
	of      *Cluster
	pools   []poolSums  // by Pool.Index
	classes []classSums // by Rules.Index
	groups  map[groupKey]*group
}

type poolSums struct {
	states               map[MachineState]int
	capacity, used, free sum
	online               sum // the capacity of the online machines
	sharable             sum // what non-preemptable work leaves of the online machines
	shares, freeShares   int64
	buckets              map[int64]bucket // by order
}

type bucket struct {
	machines, free int
	wanted         int64
}

// workSums is the work of a class, or of one user in it.
type workSums struct {
	jobs, running, waiting int
	use, wanted            sum
	feasible               sum // the part of wanted that more room would start
}

type classSums struct {
	workSums
	users map[string]*workSums
}

type groupKey struct {
	class int
	code  Code
	actor Actor
}

type group struct {
	jobs      int
	processes int64
	wanted    sum
	firsts    *btree.BTreeG[waiter] // the first job of each cohort, the longest waiting first
}

type waiter struct {
	since Time
	job   JobID
}

// Update makes the survey that of a snapshot.
func (s *Survey) Update(c *Cluster) {
	old := s.of
	if old == nil || old.layout != c.layout {
		old = new(Cluster)
		*s = Survey{pools: make([]poolSums, len(c.cfg.Pools)), classes: make([]classSums, len(c.cfg.Classes)), groups: map[groupKey]*group{}}
		for i := range s.pools {
			s.pools[i].states, s.pools[i].buckets = map[MachineState]int{}, map[int64]bucket{}
		}
		for i := range s.classes {
			s.classes[i].users = map[string]*workSums{}
		}
	}
	s.of = c
	follow(old, c, &old.machines, &c.machines, s.countMachine)
	follow(old, c, &old.jobs, &c.jobs, s.countJob)
	follow(old, c, &old.cohorts, &c.cohorts, s.countCohort)
}

// follow counts each record that differs out as it was, and in as it is.
func follow[T any](old, c *Cluster, was, is *cow.Table[T], count func(*Cluster, *T, int64)) {
	// All go out before any comes in, since a job may have moved from one cohort to another.
	for before := range cow.Differences(was, is) {
		if before != nil {
			count(old, before, -1)
		}
	}
	for _, after := range cow.Differences(was, is) {
		if after != nil {
			count(c, after, 1)
		}
	}
}

func (s *Survey) countMachine(c *Cluster, m *machine, sign int64) {
	pool := &s.pools[m.pool]
	state := Drained
	if m.online {
		state = Online
	} else if m.record.Down {
		state = Down
	}
	pool.states[state] += int(sign)
	pool.shares += sign * m.order
	pool.capacity.add(&m.total, sign)
	pool.count(m.order, bucket{machines: int(sign)})
	for _, p := range m.processes {
		if p.Phase != Promised {
			pool.used.add(p.charge, sign)
		}
	}
	if !m.online {
		return
	}
	now, firm := c.spaceOf(m, nowView), c.spaceOf(m, firmView)
	pool.online.add(&m.total, sign)
	pool.free.add(new(now.unused()), sign)
	pool.sharable.add(new(firm.unused()), sign)
	order := now.free.memory / c.cfg.Pools[m.pool].Quantum
	pool.freeShares += sign * order
	pool.count(order, bucket{free: int(sign)})
}

// unused is the space's room as caps count it, with its free volumes as disk.
func (s *space) unused() vec {
	if s.firm.negative() {
		return s.free
	}
	return withVolumes(s.free, s.freeVolumes())
}

func (p *poolSums) count(order int64, more bucket) {
	b := p.buckets[order]
	b = bucket{b.machines + more.machines, b.free + more.free, b.wanted + more.wanted}
	if p.buckets[order] = b; b == (bucket{}) {
		delete(p.buckets, order)
	}
}

// countWork applies a change to a class's sums and to its user's.
func (s *Survey) countWork(class int, user string, change func(*workSums)) {
	sums := &s.classes[class]
	own := sums.users[user]
	if own == nil {
		own = new(workSums)
		sums.users[user] = own
	}
	change(&sums.workSums)
	if change(own); own.jobs == 0 && own.waiting == 0 {
		delete(sums.users, user)
	}
}

func (s *Survey) countJob(c *Cluster, job *Job, sign int64) {
	use := job.holding()
	s.countWork(c.accounts.Get(job.account).class, job.User, func(w *workSums) {
		w.jobs += int(sign)
		if job.held > 0 {
			w.running += int(sign)
			w.use.add(&use, sign)
		}
	})
}

// holding is the charge for the job's allocations.
func (j *Job) holding() (total vec) {
	for _, p := range j.Processes {
		if p.Phase != Promised {
			total.add(p.charge, 1)
		}
	}
	return total
}

// lacks returns the workers that a waiting job wants and does not hold, and whether it lacks its driver.
func (j *Job) lacks() (workers int, driver bool) {
	workers, driver = j.remaining()
	workers -= int(j.held)
	if j.hasDriver && j.driver != Promised {
		workers, driver = workers+1, false
	}
	return max(0, workers), driver
}

func (s *Survey) countCohort(c *Cluster, co *cohort, sign int64) {
	job, rules := c.jobs.Get(int64(co.first)), c.cfg.Classes[co.class]
	key := groupKey{co.class, co.verdict.Code, co.verdict.ActionBy}
	g := s.groups[key]
	if g == nil {
		g = &group{firsts: btree.NewBTreeGOptions(func(a, b waiter) bool {
			return a.since < b.since || a.since == b.since && a.job < b.job
		}, btree.Options{NoLocks: true})}
		s.groups[key] = g
	}
	first := waiter{job.WaitingSince(), job.ID}
	if sign > 0 {
		g.firsts.Set(first)
	} else {
		g.firsts.Delete(first)
	}
	jobs := sign * int64(co.size)
	if g.jobs += int(jobs); g.jobs == 0 {
		delete(s.groups, key)
	}

	var wanted sum
	want := func(n *need, processes int64) {
		g.processes += processes
		wanted.add(new(n.leastCharge()), processes)
		s.pools[rules.Pool.Index].count(sharesFor(n.size.memory, rules.Pool.Quantum), bucket{wanted: processes})
	}
	workers, driver := job.lacks()
	want(&co.worker, jobs*int64(workers))
	if driver {
		want(co.driver, jobs)
	}
	g.wanted.merge(&wanted)
	s.countWork(co.class, job.User, func(w *workSums) {
		w.waiting += int(jobs)
		if w.wanted.merge(&wanted); co.standing.code == "" && key.code != AtMaximum {
			w.feasible.merge(&wanted)
		}
	})
}

// leastCharge is the need's size, with its volumes as disk.
func (n *need) leastCharge() vec {
	volumes := make([]Volume, len(n.volumes))
	for i, size := range n.volumes {
		volumes[i].Size = size
	}
	return withVolumes(n.size, volumes)
}
