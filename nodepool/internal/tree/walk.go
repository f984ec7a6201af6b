package tree

import (
	"slices"
	"sync"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// longestWalk is how many processes a walk gives out in one tree before it goes back to those whom it has passed over.
// It is part of the rules, and not of the budget, so that a pass which stops between two walks has lost nothing.
// So that no walk takes long, work that costs more counts for more.
const (
	longestWalk   = 256
	portsAsOne    = 16 // so many of a process's ports count as another process
	victimsWeight = 16 // in a walk that cannot pause
)

// walk is the queue.Guide of one stage.
type walk struct {
	*State
	stage
	lap
	world  *rules.World
	read   int
	priced bool // of the last try: see rules.Case.Priced
	ended  int  // the trees in which it has ended before all had their turn

	tries, retired int // retired are those that have put to sleep a cohort that was awake, or first found one restless

	steps   int // with those of earlier walks; see datedSieve
	top     queue.Sieve
	sieves  []*datedSieve // by sieveKey
	memo    preempt.Memo
	refused map[int64]int64 // since the last step: see rules.Shortfall
	seats   []place.Seat
	c       rules.Case
}

// spareWalks saves each walk from making a sieve for every pool.
var spareWalks = sync.Pool{New: func() any { return new(walk) }}

func (w *walk) recycle() {
	*w = walk{steps: w.steps + 1, sieves: w.sieves}
	spareWalks.Put(w)
}

// Done implements queue.Guide.
func (w *walk) Done() bool { return w.ended == w.Trees }

// fewestRetired is the least that a walk in line order must have to show, for having to begin again.
const fewestRetired = 16

// Pauses implements queue.Guide. A walk for room does not, or it would give what came free meanwhile to the best served.
// For that reason one in line order begins again, so it pauses only while most of its tries will not be repeated.
func (w *walk) Pauses() bool {
	if w.Tree == nil {
		return w.retired >= max(fewestRetired, w.tries/2) && !w.broad() && len(w.agenda.gained) == w.gains && w.exhausted()
	}
	return w.kind == queue.ForClaims && w.exhausted()
}

func (w *walk) endedIn(pool *config.Pool) bool {
	return w.ended > 0 && w.given[pool.Root] >= longestWalk
}

// count notes a step. One that has ended a hold ends the walk, since those passed over come first for that.
func (w *walk) count(c *rules.Case, endedHold bool) {
	weight := max(1, c.Workers) * (1 + len(c.Worker.Ports)/portsAsOne)
	if endedHold {
		weight = longestWalk
	}
	w.give(c.Class.Pool, weight)
}

// give may be told of a tree that has no class of this level, where a more urgent job is then to be tried again.
func (w *walk) give(pool *config.Pool, weight int) {
	before := w.given[pool.Root]
	if w.given[pool.Root] += weight; before < longestWalk && before+weight >= longestWalk &&
		slices.ContainsFunc(w.Classes, func(id share.ID) bool { return w.shares.Class(id).Pool.Root == pool.Root }) {
		w.ended++
	}
}

// countVictims is count for a plan that is about to be carried out. Those passed over come first for a cap that is eased,
// which may span trees.
func (w *walk) countVictims(c *rules.Case, plan *preempt.Plan) {
	if plan.Partial() {
		w.give(c.Class.Pool, longestWalk)
	} else if w.Tree == nil {
		w.give(c.Class.Pool, len(plan.Victims)*victimsWeight)
	}
	for _, victim := range plan.Victims {
		if w.Done() || !w.relieves(victim) {
			continue
		}
		w.give(c.Class.Pool, longestWalk)
		for _, holder := range w.shares.CappedWith(share.ID(w.occupant(victim).Account)) {
			if class := w.shares.ClassOf(holder); class.Rank() <= w.Rank {
				w.give(class.Pool, longestWalk)
			}
		}
	}
}

// leavesOver reports whether a plan that has been carried out may have won, by its guarantee, more room than it needs from
// work that those passed over might not have preempted.
func (w *walk) leavesOver(plan *preempt.Plan) bool {
	return plan.Guaranteed && slices.ContainsFunc(plan.Victims, func(p *model.Process) bool {
		m := w.fleet.Get(p.MachineID) // spare CPUs are of use only with memory, which may be had by preempting
		return (w.Tree == nil || w.rulesOf(w.Job(p.Job)).Rank() < w.Rank) && (m.Room(fleet.Later).Memory > 0 || m.Yielding > 0)
	})
}

// overtakes reports whether a cohort would use up part of a cap that it shares with a tree in which the walk has ended.
// Jobs that are before it in line may be waiting there.
func (w *walk) overtakes(co *queue.Cohort) bool {
	return w.ended > 0 && slices.ContainsFunc(w.shares.CappedWith(co.Account), func(h share.ID) bool { return w.endedIn(w.shares.ClassOf(h).Pool) }) && w.Could(co)
}

func (w *walk) caseOf(co *queue.Cohort) *rules.Case {
	w.scarce.Track(&w.fleet)
	w.world.Holds, w.world.Earmarks, w.world.Bouts = w.holds, w.earmarks, w.bouts
	w.c = w.open(w.world, co)
	w.c.Watch, w.c.Spent, w.c.Priced, w.priced = co.Watch.Lasting(), &w.agenda.spent, &w.priced, false
	w.c.Scarce = &w.scarce
	return &w.c
}

// Could implements queue.Guide.
func (w *walk) Could(co *queue.Cohort) bool {
	c := w.caseOf(co)
	if w.shares.Refresh(); c.Gate(false) != nil {
		return false
	}
	plan, _ := preempt.Make(c, nil)
	return plan != nil || c.Find(place.Search{Fences: place.AllFences, Affords: c.Affords()}, nil) != nil
}

// Try implements queue.Guide.
func (w *walk) Try(co *queue.Cohort, near *queue.Near) bool {
	w.tries++
	var machines []int64
	if near != nil {
		machines = w.machinesNear(co, near)
	}
	byGain := near != nil && near.Risen == nil // only on those could it have room
	if byGain && !w.anySuits(machines, co) || w.stillLacks(co) || w.ended > 0 && w.endedIn(w.shares.ClassOf(co.Account).Pool) {
		return false
	}
	if w.spend(); w.overtakes(co) {
		w.give(w.shares.ClassOf(co.Account).Pool, longestWalk)
		return false
	}
	c, holds := w.caseOf(co), len(w.holds)
	if near != nil && w.kind == queue.ForClaims {
		if found, doubt := preempt.Near(c, machines, near.Risen, w.line.Rise, w.failures()); !found {
			w.awaitBout(co, doubt)
			return false
		}
	}
	if w.kind == queue.ForRoom && c.WithDriver {
		w.line.Wake(co.ID, queue.ForClaims) // free room for one of its two processes is no news to a walk for claims
	}
	if byGain && c.Loose() && !c.FitsNear(machines, w.view()) {
		return false
	}
	rule := c.Gate(w.kind == queue.ForClaims)
	if rule != nil && c.Watch.Until != 0 {
		w.line.SetAlarm(co.ID, c.Watch.Until) // in a pass that is cut short, that time may come before it is judged
	}
	if rule != nil && rule.Until&rules.Machines != 0 || c.MayAvoid() || c.Group != nil { // in the last two, the ask itself depends on them
		w.line.AwaitMachines(co.ID)
	}
	switch c.OwnPool = w.ownPool; {
	case rule != nil && rule.Until&rules.Caps != 0:
		w.noteCap(co, c.Shortfall)
	case rule == nil && (w.kind&queue.ForRoom != 0 && w.admit(c) || w.kind&queue.ForClaims != 0 && w.claim(co, c)):
		w.settle()
		w.count(c, len(w.holds) < holds)
		w.steps++
		clear(w.memo)
		clear(w.refused)
		return true
	case w.priced:
		if !co.Restless {
			w.retired++
		}
		w.line.Restless(co.ID)
	case rule != nil || w.kind == queue.ForRoom && !w.ownPool:
		w.retire(co)
	}
	return false
}

func (w *walk) retire(co *queue.Cohort) {
	if w.line.Sleep(co.ID, w.kind) {
		w.retired++
	}
}

func (w *walk) noteCap(co *queue.Cohort, short rules.Shortfall) {
	w.line.Cap(co.ID, queue.Capped{Key: short.Key, Needs: short.Needs, Terms: w.terms, Limit: short.Limit})
	if w.refused == nil {
		w.refused = map[int64]int64{}
	}
	if least, known := w.refused[short.Key]; short.Key != 0 && (!known || short.Refused < least) {
		w.refused[short.Key] = short.Refused
	}
}

// Refuses implements queue.Guide.
func (w *walk) Refuses(k *queue.Capped) bool {
	if len(w.refused) == 0 || k.Terms != w.terms || k.Limit && w.kind == queue.ForClaims {
		return false
	}
	least, known := w.refused[k.Key]
	return known && k.Needs >= least
}

// admit starts a job's next step in free room.
func (w *walk) admit(c *rules.Case) bool {
	seats := c.Find(place.Search{Fences: place.AllFences, Affords: c.Affords()}, w.seats[:0])
	if seats != nil {
		w.seats = seats
		w.grant(c, seats, nil)
	}
	return seats != nil
}

// claim promises a job the room for its next step, preempting for it if need be.
func (w *walk) claim(co *queue.Cohort, c *rules.Case) bool {
	var plan *preempt.Plan
	var doubt preempt.Doubt
	if w.contested(c.Class, c.Pools(&c.Worker)).Tags != 0 || c.Class.HasLimit && c.Class.Fair() {
		w.shares.Refresh()
		plan, doubt = preempt.Make(c, w.failures())
		w.awaitBout(co, doubt)
	}
	switch {
	case plan != nil:
		w.countVictims(c, plan)
		if w.preempt(c, plan); w.leavesOver(plan) {
			w.give(c.Class.Pool, longestWalk)
		}
	case doubt.Unsure:
		w.line.Restless(co.ID)
	case doubt.Free:
		w.line.Wake(co.ID, queue.AnyWalk)
	case c.InTheWay() == nil && !w.priced:
		w.retire(co)
	}
	return plan != nil
}

// relieves reports whether a victim will vanish from a cap that may have kept out a job which the walk has passed over.
// One that has been told counts against its quotas until it has gone.
func (w *walk) relieves(victim *model.Process) bool {
	account := share.ID(w.occupant(victim).Account)
	if w.announced(victim) {
		return false
	} else if driver := w.Job(victim.Job).UnitOf(victim).DriverProcess(); w.Tree == nil && driver != nil && !w.announced(driver) {
		return true // that may vanish too, from an allotment and from what guarantees leave
	} else if !w.shares.Limited(account) {
		return false
	} else if w.Tree == nil {
		return true // a gang may ask for any amount
	}
	largest := w.fleet.Largest(w.Tree)
	return w.shares.Tight(account, new(largest.Times(2))) // a worker and a driver
}

func (w *walk) awaitBout(co *queue.Cohort, doubt preempt.Doubt) {
	if doubt.InBout {
		w.line.AwaitBout(co.ID)
	}
}

func (w *walk) failures() preempt.Memo {
	if w.memo == nil && w.Tree != nil {
		w.memo = preempt.Memo{}
	}
	return w.memo
}
