package explain

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/report"
)

// clearing finds running jobs whose ending would make room for a waiting one. It takes their processes out of
// a supposed world, in which there is no pass, so no other waiting job takes the room.
type clearing struct {
	*rules.Case
	q        *inquiry
	eligible func(*model.Job) bool
	fences   place.Fences

	tally   *place.Tally // kept up to date so that few searches for seats are needed
	gone    map[model.JobID]bool
	order   []blocker            // as they were taken off
	ranked  []rankedMachine      // not yet looked at, the nearest last
	holders map[capKey][]holding // not yet looked at
}

// blocker is a running job, with what it holds.
type blocker struct {
	*model.Job
	occupants []fleet.Occupant
	holds     amount.Vec
	endsBy    model.Time
}

type rankedMachine struct {
	distance float64
	id       int64
}

// blockers returns eligible jobs whose ending together lets the job past its caps and the fences, with
// none to spare. It returns nil if none need end, or if ending all would not do.
func (q *inquiry) blockers(eligible func(*model.Job) bool, f place.Fences) []blocker {
	if q.hopeless != nil || q.first.Code == model.AtMaximum {
		return nil
	}
	w := &clearing{Case: q.Suppose(), q: q, eligible: eligible, fences: f, gone: map[model.JobID]bool{}, holders: map[capKey][]holding{}}
	w.setAside()
	w.tally = w.Tally(fleet.Now, f)
	for _, m := range q.suitableMachines() {
		if !q.Barred(m, &q.Worker, f|place.Offline) {
			w.ranked = append(w.ranked, rankedMachine{shortfall(q.Worker.Takes(m.Host), new(w.Fleet.Get(m.ID).Room(fleet.Now))), m.ID})
		}
	}
	slices.SortFunc(w.ranked, func(a, b rankedMachine) int {
		return cmp.Or(cmp.Compare(b.distance, a.distance), cmp.Compare(b.id, a.id))
	})
	for !w.clear() {
		if q.inside.Breathe(); !w.takeHolder() && !w.takeMachine() {
			return nil
		}
	}
	return w.spare()
}

const mostSetAside = 2000 // promised processes

// setAside takes off what no running job holds: promises, and the last processes of jobs that have ended.
// In the midst of a mass preemption the promises stay, so the blockers are those of room that is not spoken for.
func (w *clearing) setAside() {
	var aside []*model.Process
	for e := range w.q.inside.Promises.All() {
		if aside = append(aside, w.q.job(model.JobID(e.ID)).List(model.Promised)...); len(aside) > mostSetAside {
			return
		}
	}
	for e := range w.q.inside.Stops.All() {
		if job := w.q.job(model.JobID(e.ID)); job.State != model.Running {
			aside = append(aside, job.Process(int32(e.Key.C)))
		}
	}
	for _, p := range aside {
		w.Move(new(*w.Fleet.Get(p.MachineID).Occupant(p)), -1)
	}
}

func (w *clearing) clear() bool {
	return w.tally.Total >= w.Workers && w.InTheWay() == nil && (!w.WithDriver && !w.Worker.Variable() || hasRoom(w.Case, w.fences))
}

// move takes a job's processes off, or puts them back if sign is 1.
func (w *clearing) move(b *blocker, sign int64) {
	for i := range b.occupants {
		w.Move(&b.occupants[i], sign)
		w.tally.Count(&w.Ask, b.occupants[i].MachineID, fleet.Now, w.fences)
	}
	w.gone[b.ID] = sign < 0
}

func (w *clearing) take(id model.JobID) {
	b := blocker{Job: w.q.job(id)}
	for _, p := range b.List(model.Active, model.Stopping) {
		o := w.Fleet.Get(p.MachineID).Occupant(p)
		b.occupants, b.holds, b.endsBy = append(b.occupants, *o), b.holds.Plus(o.Charge()), max(b.endsBy, o.Ends)
	}
	w.move(&b, -1)
	w.order = append(w.order, b)
}

func (w *clearing) mayTake(id model.JobID) bool {
	return !w.gone[id] && id != w.Job.ID && w.q.job(id).State == model.Running && w.eligible(w.q.job(id))
}

// takeHolder takes off a job that counts against the cap in the way: the smallest that is enough, or else the largest.
func (w *clearing) takeHolder() bool {
	k := w.InTheWay()
	if k == nil && w.Affords() != nil && len(w.ranked) == 0 {
		// Every machine has been tried, and those with room cost more than the least.
		if seats := w.Find(place.Search{Fences: w.fences}, nil); seats != nil {
			k = w.Passed(rules.Bill(&w.Ask, w.Charge(seats, fleet.Now)), "", share.WithHoldings)
		}
	}
	if k == nil {
		return false
	}
	key := capKey{k.Kind, k.Resource, k.Gauge()}
	holders, known := w.holders[key]
	if !known {
		holders = slices.DeleteFunc(slices.Clone(w.q.holdersOf(k)), func(h holding) bool { return !w.mayTake(h.job) })
	}
	for len(holders) > 0 {
		i, _ := slices.BinarySearchFunc(holders, k.Used+k.Asked-k.Limit, func(h holding, deficit int64) int { return cmp.Compare(h.amount, deficit) })
		i = min(i, len(holders)-1)
		id := holders[i].job
		if holders = slices.Delete(holders, i, i+1); w.mayTake(id) {
			w.take(id)
			w.holders[key] = holders
			return true
		}
	}
	w.ranked = nil // no room would help
	return false
}

// takeMachine clears the nearest miss that clearing would help. It reports whether there is more to try.
func (w *clearing) takeMachine() bool {
	if len(w.ranked) == 0 {
		return false
	}
	takeable := func(o *fleet.Occupant) bool { return o.Phase != model.Promised && w.mayTake(o.Job) }
	for taken := len(w.order); len(w.ranked) > 0 && len(w.order) == taken; w.ranked = w.ranked[:len(w.ranked)-1] {
		m := w.Fleet.Get(w.ranked[len(w.ranked)-1].id)
		if s := m.Without(takeable); w.Holds(&s, &w.Worker, model.MaxProcesses) <= w.tally.Holds[m.ID] && len(w.Worker.Volumes) == 0 && (!w.WithDriver || s.Holds(w.Driver, 1) == 0) {
			continue
		}
		for _, o := range slices.Clone(m.Occupants) {
			if takeable(&o) {
				w.take(o.Job)
			}
		}
	}
	return true
}

// spare puts back each job that need not end, trying first those that will run longest, then the smallest.
func (w *clearing) spare() []blocker {
	slices.SortFunc(w.order, func(a, b blocker) int {
		return cmp.Or(cmp.Compare(b.endsBy, a.endsBy), cmp.Compare(a.holds.Memory, b.holds.Memory), cmp.Compare(a.ID, b.ID))
	})
	// With a driver or a guarantee, one job's return can free another, so go round until none can.
	for before := -1; before != len(w.order); {
		before = len(w.order)
		w.order = slices.DeleteFunc(w.order, func(b blocker) bool {
			if w.move(&b, 1); w.clear() {
				return true
			}
			w.move(&b, -1)
			return false
		})
	}
	slices.SortFunc(w.order, func(a, b blocker) int { return cmp.Compare(a.ID, b.ID) })
	return w.order
}

// describeBlockers names no job whose ending would change nothing, because the wait is for something else or it could be preempted.
func (q *inquiry) describeBlockers() (blockers []report.Blocker) {
	if q.outOfLine() || q.Earmarked() != nil {
		return nil
	}
	outranks, capped := preempt.Outranks(q.Case), q.InTheWay() != nil
	for _, b := range q.blockers(func(*model.Job) bool { return true }, place.Drains) {
		if !capped && !slices.ContainsFunc(b.occupants, func(o fleet.Occupant) bool { return !outranks(&o, q.Fleet.Get(o.MachineID)) }) {
			continue
		}
		at := slices.IndexFunc(b.occupants, func(o fleet.Occupant) bool {
			h := q.Fleet.Get(o.MachineID).Host
			return q.Matches(h, &q.Worker) && q.Worker.Suits(h)
		})
		blockers = append(blockers, report.Blocker{
			Job: int64(b.ID), Name: b.Name, User: b.User, Machine: b.occupants[max(0, at)].Machine, Resources: b.holds.List(), EndsBy: b.endsBy.Optional(),
		})
	}
	return blockers
}
