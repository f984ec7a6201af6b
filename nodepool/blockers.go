package nodepool

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/report"
)

// clearing finds running jobs whose ending would make room for a waiting one. It takes their processes
// off a fork and asks the placement predicates. The fork never has a pass, so no other waiting job
// takes the room, and it is never committed.
type clearing struct {
	q        *inquiry
	c        *Cluster
	eligible func(*Job) bool // nil for all
	fences   fences

	gone  map[JobID]bool
	order []*Job // as they were taken off

	// The workers that each usable machine holds, kept up to date so that few searches for seats are needed.
	holds map[int64]int
	seats int

	ranked  []rankedMachine // not yet looked at; sorted when first needed
	sorted  bool
	holders map[capKey][]holding // not yet looked at
}

const mostSetAside = 2000 // promised processes

type rankedMachine struct{ distance, id int64 }

// blockers returns eligible jobs whose ending together lets the job past its caps and the fences, with
// none to spare. It returns nil if none need end, or if ending all would not do.
func (q *inquiry) blockers(eligible func(*Job) bool, f fences) []*Job {
	if q.standing.code != "" || q.first.code == AtMaximum {
		return nil
	}
	w := &clearing{q: q, c: q.c.Fork(), eligible: eligible, fences: f, gone: map[JobID]bool{}, holders: map[capKey][]holding{}}
	w.setAside()
	suitable := q.suitableMachines()
	w.holds, w.ranked = make(map[int64]int, len(suitable)), make([]rankedMachine, 0, len(suitable))
	for _, m := range suitable {
		if m.online && !q.c.barred(m, q.ask, &q.worker, f) {
			s := w.c.spaceOf(w.c.machines.Get(m.id), nowView)
			w.holds[m.id] = 0
			w.recount(m.id)
			w.ranked = append(w.ranked, rankedMachine{shortfall(q.worker.taking(m.host), &s.free), m.id})
		}
	}
	for !w.clear() {
		if !w.takeHolder() && !w.takeMachine() {
			return nil
		}
	}
	return w.spare()
}

// setAside takes off what no running job holds: promises, and the last processes of jobs that have ended.
// In the midst of a mass preemption the promises stay, so the blockers are those of room that is not spoken for.
func (w *clearing) setAside() {
	remove := func(p *Process) { w.c.swap(w.c.editJob(p.Job), p, nil) }
	var promised []*Process
	for e := range w.q.c.promises.All() {
		for _, p := range w.q.c.Job(JobID(e.ID)).Processes {
			if p.Phase == Promised {
				promised = append(promised, p)
			}
		}
		if len(promised) > mostSetAside {
			return
		}
	}
	for _, p := range promised {
		remove(p)
	}
	for m := range w.q.c.machines.All() {
		for i := 0; m.stopping > 0 && i < len(m.processes); i++ {
			if p := m.processes[i]; p.Phase == Stopping && w.q.c.Job(p.Job).State != Running {
				remove(p)
			}
		}
	}
}

func (w *clearing) recount(id int64) {
	if before, usable := w.holds[id]; usable {
		s := w.c.spaceOf(w.c.machines.Get(id), nowView)
		if now := w.holdsWorkers(&s); now != before {
			w.holds[id], w.seats = now, w.seats+now-before
		}
	}
}

func (w *clearing) holdsWorkers(s *space) int {
	q := w.q
	count := s.count(q.ask, &q.worker, q.workers)
	if count > 0 && q.withDriver && !q.matches(s.host, &q.worker) {
		return 0
	}
	return count
}

func (w *clearing) clear() bool {
	q := w.q
	if w.seats < q.workers {
		return false
	}
	if !q.withDriver && !q.worker.variable() {
		return w.c.capInTheWay(q.ask, q.standing).code == ""
	}
	return w.c.hasRoom(q.ask, q.standing, w.fences)
}

// move takes a job's processes off the fork, or puts them back.
func (w *clearing) move(job *Job, off bool) {
	edited := w.c.editJob(job.ID)
	for i := range job.Processes {
		p := job.Processes[i]
		if off {
			p = job.Processes[len(job.Processes)-1-i]
		}
		switch {
		case p.Phase == Promised:
			continue
		case off:
			w.c.swap(edited, p, nil)
		default:
			w.c.swap(edited, nil, p)
		}
		w.recount(p.host)
	}
	w.gone[job.ID] = off
}

func (w *clearing) take(job *Job) {
	w.move(job, true)
	w.order = append(w.order, job)
}

func (w *clearing) mayTake(job *Job) bool {
	return !w.gone[job.ID] && job.ID != w.q.job.ID && job.State == Running && (w.eligible == nil || w.eligible(job))
}

// takeHolder takes off a job that counts against the cap in the way: the smallest that is enough, or
// else the largest.
func (w *clearing) takeHolder() bool {
	q := w.q
	r := w.c.capInTheWay(q.ask, q.standing)
	if r.code == "" && q.worker.variable() && len(w.ranked) == 0 {
		// Every machine has been tried, and those with room cost more than the least.
		if seats, ok := w.c.place(q.ask, nowView, w.fences&^capFence, nil); ok {
			r = w.c.capInTheWay(q.ask, &standing{least: new(w.c.workersCharge(q.ask, seats, nowView))})
		}
	}
	if r.code == "" {
		return false
	}
	key := capKey{r.about, r.resource}
	holders, known := w.holders[key]
	if !known {
		holders = slices.DeleteFunc(slices.Clone(q.holdersOf(r)), func(h holding) bool { return w.eligible != nil && !w.eligible(q.c.Job(h.job)) })
	}
	defer func() { w.holders[key] = holders }()
	for deficit := w.c.gaugeOf(q.ask, r).deficit(); len(holders) > 0; {
		i, _ := slices.BinarySearchFunc(holders, deficit, func(h holding, deficit int64) int { return cmp.Compare(h.amount, deficit) })
		i = min(i, len(holders)-1)
		job := q.c.Job(holders[i].job)
		if holders = slices.Delete(holders, i, i+1); w.mayTake(job) {
			w.take(job)
			return true
		}
	}
	w.ranked = nil // no room would help
	return false
}

// takeMachine clears the nearest miss that clearing would help. It reports whether there is more to try.
func (w *clearing) takeMachine() bool {
	q := w.q
	if len(w.ranked) == 0 {
		return false
	}
	if !w.sorted {
		w.sorted = true
		slices.SortFunc(w.ranked, func(a, b rankedMachine) int {
			return cmp.Or(cmp.Compare(b.distance, a.distance), cmp.Compare(b.id, a.id))
		})
	}
	takeable := func(p *Process) bool { return p.Phase != Promised && w.mayTake(q.c.Job(p.Job)) }
	for len(w.ranked) > 0 {
		m := w.c.machines.Get(w.ranked[len(w.ranked)-1].id)
		w.ranked = w.ranked[:len(w.ranked)-1]
		if !slices.ContainsFunc(m.processes, takeable) {
			continue
		}
		s := spaceWithout(m, takeable)
		if w.holdsWorkers(&s) <= w.holds[m.id] && len(q.worker.volumes) == 0 && (!q.withDriver || s.count(q.ask, q.driver, 1) == 0) {
			continue
		}
		for _, p := range slices.Clone(m.processes) {
			if takeable(p) {
				w.take(q.c.Job(p.Job))
			}
		}
		break
	}
	return true
}

// spare puts back each job that need not end, trying first those that will run longest, then the smallest.
func (w *clearing) spare() []*Job {
	slices.SortStableFunc(w.order, func(a, b *Job) int {
		return cmp.Or(cmp.Compare(b.endsBy(), a.endsBy()), cmp.Compare(a.holding().memory, b.holding().memory), cmp.Compare(a.ID, b.ID))
	})
	// With a driver or a guarantee, one job's return can free another, so go round until none can.
	for spared := true; spared; {
		before := len(w.order)
		w.order = slices.DeleteFunc(w.order, func(job *Job) bool {
			if w.move(job, false); w.clear() {
				return true
			}
			w.move(job, true)
			return false
		})
		spared = len(w.order) < before
	}
	slices.SortFunc(w.order, func(a, b *Job) int { return cmp.Compare(a.ID, b.ID) })
	return w.order
}

// endsBy is when the last of the job's processes will have gone, or never.
func (j *Job) endsBy() (last Time) {
	for _, p := range j.Processes {
		last = max(last, p.ends)
	}
	return last
}

func (q *inquiry) describeBlockers() (blockers []report.Blocker) {
	for _, job := range q.blockers(nil, drainFence|capFence) {
		at := slices.IndexFunc(job.Processes, func(p *Process) bool {
			h := q.c.machines.Get(p.host).host
			return p.Phase != Promised && q.matches(h, &q.worker) && q.worker.suits(h)
		})
		blockers = append(blockers, report.Blocker{
			Job: int64(job.ID), Name: job.Name, User: job.User, Machine: job.Processes[max(0, at)].Machine,
			Resources: job.holding().list(), EndsBy: job.endsBy().Optional(),
		})
	}
	return blockers
}
