package tree

import (
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// stage is one way of serving one level. A stage is walked only when no earlier one can do anything.
type stage struct {
	*share.Level
	kind    queue.Kind
	ownPool bool
}

// progress is how far a stage has dealt with the agenda.
type progress struct {
	read    int   // of gained
	cleanAt int64 // moves, when a walk last found nothing to do
}

// stagesOf has fair-share work lend nothing that its own pool wants, and take nothing while there is free room.
func stagesOf(levels []share.Level) (stages []stage) {
	for i := range levels {
		level := &levels[i]
		if level.Tree == nil {
			stages = append(stages, stage{level, queue.ForRoom | queue.ForClaims, false})
			continue
		} else if level.Lends {
			stages = append(stages, stage{level, queue.ForRoom, true})
		}
		stages = append(stages, stage{level, queue.ForRoom, false}, stage{level, queue.ForClaims, false})
	}
	return stages
}

// longestWalk is how many processes a walk gives out in one tree before it goes back to those whom it has passed over.
// It is part of the rules, and not of the budget, so that a pass which stops between two walks has lost nothing.
const longestWalk = 1024

// serve walks the first stage that can do anything, and reports whether there was one.
func (s *State) serve() bool {
	a := &s.agenda
	if a.progress == nil {
		a.progress = make([]progress, len(s.stages))
	}
	s.line.Refresh(&s.shares, nil)
	for i, stage := range s.stages {
		at, end := &a.progress[i], len(a.gained)
		if at.cleanAt == a.moves || !s.line.Waiting(stage.ID) {
			at.read = end
			continue
		}
		w := &walk{State: s, stage: stage, read: at.read, world: s.world(), sieves: map[sieveKey]*queue.Sieve{}}
		a.sealed = end
		whole := true
		if stage.Tree != nil {
			whole = s.line.Fairly(&s.shares, stage.ID, stage.kind, w)
		} else {
			s.line.InOrder(&s.shares, stage.ID, w)
		}
		if whole && !w.short {
			at.read = end
		}
		if len(w.given) > 0 {
			return true
		}
		at.cleanAt = a.moves
	}
	a.sealed = len(a.gained)
	return false
}

// walk is the queue.Guide of one stage.
type walk struct {
	*State
	stage
	world    *rules.World
	read     int
	given    map[*config.Pool]int // processes, by tree
	relieved bool                 // the last step has preempted work that counts against a quota
	short    bool                 // it has ended in some tree before all had their turn

	sieves map[sieveKey]*queue.Sieve
	memo   preempt.Memo
	seats  []place.Seat
	c      rules.Case
}

// Done implements queue.Guide.
func (w *walk) Done() bool { return w.short }

func (w *walk) endedIn(pool *config.Pool) bool { return w.short && w.given[pool.Root] >= longestWalk }

// count notes a step. One that has ended a hold or eased a quota ends the walk, since those passed over come first for that.
func (w *walk) count(pool *config.Pool, processes int, endedHold bool) {
	if w.given == nil {
		w.given = map[*config.Pool]int{}
	}
	if endedHold {
		processes = longestWalk
	}
	w.given[pool.Root] += processes
	w.short = w.short || w.given[pool.Root] >= longestWalk
}

func (w *walk) caseOf(co *queue.Cohort) *rules.Case {
	w.world.Holds, w.world.Earmarks, w.world.Bouts = w.holds, w.earmarks, w.bouts
	w.c = w.open(w.world, co)
	w.c.Spent = &w.agenda.spent
	return &w.c
}

// Could implements queue.Guide.
func (w *walk) Could(co *queue.Cohort) bool {
	c := w.caseOf(co)
	if w.shares.Refresh(); c.Gate("") != nil {
		return false
	}
	plan, _ := preempt.Make(c, nil)
	return plan != nil || c.Find(place.Search{Fences: place.AllFences, Affords: c.Affords()}, nil) != nil
}

// Try implements queue.Guide.
func (w *walk) Try(co *queue.Cohort, near bool, risen []share.ID) bool {
	if near && risen == nil && !w.nearby(co) || w.short && w.endedIn(w.shares.ClassOf(co.Account).Pool) {
		return false
	}
	w.spend()
	c, holds := w.caseOf(co), len(w.holds)
	w.relieved = false
	var waived model.Code
	if w.kind == queue.ForClaims {
		waived = model.LimitReached // it may be due what another job of its class holds
	}
	if near && w.kind == queue.ForClaims {
		if found, doubt := preempt.Near(c, w.gained(), risen, w.failures()); !found {
			w.awaitBout(co, doubt)
			return false
		}
	}
	if near && risen == nil && c.Loose() && !c.FitsNear(w.gained(), w.view()) {
		return false
	}
	rule := c.Gate(waived)
	switch c.OwnPool = w.ownPool; {
	case rule != nil && rule.Until&rules.Caps != 0:
		w.line.Wake(co.ID)
	case rule == nil && (w.kind&queue.ForRoom != 0 && w.admit(c) || w.kind&queue.ForClaims != 0 && w.claim(co, c)):
		w.settle()
		w.count(c.Class.Pool, max(1, c.Workers), len(w.holds) < holds || w.relieved)
		clear(w.sieves)
		w.memo = nil
		return true
	case rule != nil || w.kind == queue.ForRoom && !w.ownPool:
		w.line.Sleep(co.ID, w.kind)
	}
	return false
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
	if w.contested(c.Class, c.Pools(&c.Worker)).Tags != 0 || len(c.Class.Limit) > 0 && c.Class.Fair() {
		w.shares.Refresh()
		plan, doubt = preempt.Make(c, w.failures())
		w.awaitBout(co, doubt)
	}
	switch {
	case plan != nil:
		w.relieved = slices.ContainsFunc(plan.Victims, func(p *model.Process) bool { return w.shares.Limited(share.ID(w.occupant(p).Account)) })
		w.preempt(c, plan)
	case doubt.Unsure || c.Affords() != nil:
		w.line.Restless(co.ID)
	case doubt.Free:
		w.line.Wake(co.ID)
	case c.InTheWay() == nil:
		w.line.Sleep(co.ID, w.kind)
	}
	return plan != nil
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
