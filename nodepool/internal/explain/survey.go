package explain

import (
	"iter"

	"github.com/tidwall/btree"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
)

// Survey sums a cluster's machines and work, for the summaries. It moves from one snapshot to another
// at a cost in proportion to what differs between them, and costs the scheduler nothing. The zero
// Survey is ready for Update. It is not safe for concurrent use.
type Survey struct {
	of      *tree.State
	inside  tree.Inside
	pools   []poolSums  // by Pool.Index
	classes []classSums // by Rules.Index
	groups  groups
}

type poolSums struct {
	states               map[model.MachineState]int
	capacity, used, free amount.Sum
	online               amount.Sum // the capacity of the online machines
	sharable             amount.Sum // what non-preemptable work leaves of the online machines
	shares, freeShares   int64
	buckets              map[int64]bucket // by order
}

type bucket struct {
	machines, free int
	wanted         int64
}

// workSums is the work of a class, or of one user in it.
type workSums struct {
	jobs, running, waiting, processes int
	use, wanted                       amount.Sum
	feasible                          amount.Sum // the part of wanted that more room would start
}

type classSums struct {
	workSums
	users    map[string]*workSums
	accounts map[[2]string]*workSums // by team and user, if there are teams
}

type groupKey struct {
	class  int
	code   model.Code
	actor  model.Actor
	behind model.Actor // see Stuck.Behind; only in what withStuck gives
}

type groups map[groupKey]*group

type group struct {
	jobs      int
	processes int64
	wanted    amount.Sum
	firsts    *btree.BTreeG[waiter] // the first job of each cohort, the longest waiting first
}

type waiter struct {
	since model.Time
	job   model.JobID
}

// Follow makes the survey that of a snapshot.
func Follow(s *Survey, to *tree.State) {
	old, in := s.inside, tree.Look(to)
	if old.World == nil || old.Config != in.Config {
		old = tree.Inside{World: &rules.World{Fleet: new(fleet.Fleet), Jobs: new(cow.Table[model.Job])}, Line: new(queue.Line)}
		*s = Survey{pools: make([]poolSums, len(in.Config.Pools)), classes: make([]classSums, len(in.Config.Classes)), groups: groups{}}
		for i := range s.pools {
			s.pools[i].states, s.pools[i].buckets = map[model.MachineState]int{}, map[int64]bucket{}
		}
		for i := range s.classes {
			s.classes[i].users, s.classes[i].accounts = map[string]*workSums{}, map[[2]string]*workSums{}
		}
	}
	s.of, s.inside = to, in
	recount(old.World, in.World, in.Fleet.Since(old.Fleet), s.countMachine)
	recount(old.World, in.World, cow.Differences(old.Jobs, in.Jobs), s.countJob)
	recount(old.World, in.World, in.Line.Since(old.Line), s.countCohort)
}

// recount counts each record that differs out as it was, and in as it is.
func recount[T any](was, is *rules.World, differences iter.Seq2[*T, *T], count func(*rules.World, *T, int64)) {
	// All go out before any comes in, since a job may have moved from one cohort to another.
	for before := range differences {
		if before != nil {
			count(was, before, -1)
		}
	}
	for _, after := range differences {
		if after != nil {
			count(is, after, 1)
		}
	}
}

func (s *Survey) countMachine(w *rules.World, m *fleet.Machine, sign int64) {
	pool, state := &s.pools[m.Pool], model.Drained
	if m.Online {
		state = model.Online
	} else if m.Record.Down {
		state = model.Down
	}
	pool.states[state] += int(sign)
	pool.shares += sign * m.Order
	pool.capacity.Add(&m.Total, sign)
	pool.count(m.Order, bucket{machines: int(sign)})
	for i := range m.Occupants {
		if o := &m.Occupants[i]; o.Phase != model.Promised {
			pool.used.Add(o.Charge(), sign)
			s.countWork(w.Shares.ChargedFor(o).Index, w.Shares.PartyOf(share.ID(o.Account)).Team, w.Shares.UserOf(share.ID(o.Account)).Name, func(w *workSums) {
				w.processes += int(sign)
				w.use.Add(o.Charge(), sign)
			})
		}
	}
	if !m.Online {
		return
	}
	pool.online.Add(&m.Total, sign)
	pool.free.Add(new(new(m.Space(fleet.Now)).Unused()), sign)
	pool.sharable.Add(new(new(m.Space(fleet.Firm)).Unused()), sign)
	order := m.Room(fleet.Now).Memory / w.Config.Pools[m.Pool].Quantum
	pool.freeShares += sign * order
	pool.count(order, bucket{free: int(sign)})
}

func (p *poolSums) count(order int64, more bucket) {
	b := p.buckets[order]
	b = bucket{b.machines + more.machines, b.free + more.free, b.wanted + more.wanted}
	if p.buckets[order] = b; b == (bucket{}) {
		delete(p.buckets, order)
	}
}

// countWork applies a change to a class's sums, and to its user's and account's.
func (s *Survey) countWork(class int, team, user string, change func(*workSums)) {
	sums := &s.classes[class]
	change(&sums.workSums)
	if countIn(sums.users, user, change); len(s.inside.Config.Teams) > 0 {
		countIn(sums.accounts, [2]string{team, user}, change)
	}
}

func countIn[K comparable](all map[K]*workSums, key K, change func(*workSums)) {
	own := all[key]
	if own == nil {
		own = new(workSums)
		all[key] = own
	}
	if change(own); own.jobs == 0 && own.waiting == 0 && own.processes == 0 {
		delete(all, key)
	}
}

func (s *Survey) countJob(w *rules.World, job *model.Job, sign int64) {
	s.countWork(w.Config.Class(job.Class).Index, job.SharingTeam(), job.User, func(w *workSums) {
		w.jobs += int(sign)
		w.running += int(sign) * min(1, job.Held())
	})
}

func (s *Survey) countCohort(w *rules.World, co *queue.Cohort, sign int64) {
	job, class := w.Jobs.Get(int64(co.First)), w.Shares.ClassOf(co.Account)
	key := groupKey{class: class.Index, code: co.Reason.Code, actor: co.Reason.ActionBy}
	jobs := sign * int64(co.Size())
	wanted := s.groups.count(key, co, job, jobs, func(n *fleet.Need, processes int64) {
		s.pools[class.Home].count(amount.Ceil(n.Size.Memory, class.Pool.Quantum), bucket{wanted: processes})
	})
	s.countWork(class.Index, job.SharingTeam(), job.User, func(w *workSums) {
		w.waiting += int(jobs)
		if w.wanted.Merge(&wanted); key.actor == model.Nobody && key.code != model.AtMaximum && !co.Watch.Dormant() {
			w.feasible.Merge(&wanted)
		}
	})
}

// count adds some of a cohort's jobs to a group, or takes them out if their number is negative, given the first of them.
// It returns what they want, and tells each of every kind of process in that.
func (all groups) count(key groupKey, co *queue.Cohort, job *model.Job, jobs int64, each func(n *fleet.Need, processes int64)) (wanted amount.Sum) {
	g := all[key]
	if g == nil {
		g = &group{firsts: btree.NewBTreeGOptions(func(a, b waiter) bool {
			return a.since < b.since || a.since == b.since && a.job < b.job
		}, btree.Options{NoLocks: true})}
		all[key] = g
	}
	if first := (waiter{job.WaitingSince(), job.ID}); jobs > 0 {
		g.firsts.Set(first)
	} else {
		g.firsts.Delete(first)
	}
	if g.jobs += int(jobs); g.jobs == 0 {
		delete(all, key)
	}

	want := func(n *fleet.Need, lacking, atOnce int) {
		charge := n.Size
		for _, size := range n.Volumes {
			charge = charge.WithDisk(int64(size))
		}
		processes := jobs * int64(min(lacking, atOnce))
		g.processes += jobs * int64(lacking)
		wanted.Add(&charge, processes)
		each(n, processes)
	}
	workers, drivers := job.Lacks()
	moreWorkers, moreDrivers := workers, drivers // as far as max_running lets it use room
	if job.MaxRunning > 0 && job.IsArray() {
		moreWorkers, moreDrivers = max(0, job.MaxRunning*job.Processes-job.HeldWorkers()), max(0, job.MaxRunning-job.RunningTasks())
	} else if job.MaxRunning > 0 && job.Elastic() {
		moreWorkers = max(0, job.MaxRunning-job.HeldWorkers())
	}
	if want(&co.Worker, workers, moreWorkers); drivers > 0 {
		want(co.Driver, drivers, moreDrivers)
	}
	g.wanted.Merge(&wanted)
	return wanted
}
