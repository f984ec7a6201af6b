package queue

import (
	"cmp"
	"iter"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// fewSpaces is the most that are looked at one by one.
const fewSpaces = 128

// change is the room that some machines of a pool had before they changed, and have now.
type change struct {
	most   cow.Trait
	spaces []fleet.Space // past fewSpaces, not all of them
}

func (c *change) add(m *fleet.Machine, v fleet.View) {
	if m.Widen(&c.most, v); len(c.spaces) <= fewSpaces {
		c.spaces = append(c.spaces, m.Space(v))
	}
}

// bearsOn reports whether any of the machines has, or had, room for a process that a cohort waits for.
func (c *change) bearsOn(w *rules.World, co *Cohort) bool {
	if len(c.spaces) > fewSpaces {
		return true
	}
	a, needs := place.Ask{Demand: co.Demand}, [...]*fleet.Need{&co.Worker, co.Driver}
	if co.Watch.Lacks != nil {
		needs = [...]*fleet.Need{co.Watch.Lacks, nil}
	}
	for i := range c.spaces {
		s := &c.spaces[i]
		if slices.ContainsFunc(needs[:], func(n *fleet.Need) bool { return n != nil && s.Holds(n, 1) > 0 }) && a.Chooses(s.Host) {
			return !c.leavesApart(w, co)
		}
	}
	return false
}

// leavesApart reports whether a cohort that lacks only room in one group still does.
func (c *change) leavesApart(w *rules.World, co *Cohort) bool {
	if co.Together == "" || co.Reason.Code != model.HostsBusy || co.Watch.On != rules.FreeRoom || co.Watch.Lacks != nil {
		return false
	}
	ids := make([]int64, len(c.spaces))
	for i := range c.spaces {
		ids[i] = c.spaces[i].ID
	}
	open := w.Open(w.Jobs.Get(int64(co.First)), co.Demand, co.Account)
	return open.Loose() && !open.FitsNear(ids, fleet.Now)
}

// Compare doubts every cohort whose reason may differ between the world in which the last were judged and this one.
// It returns the machines that differ.
func (l *Line) Compare(w *rules.World, f *fleet.Fleet, t *share.Tree) (changed []int64) {
	type changes struct{ free, firm change }
	byPool := map[int]*changes{}
	first := l.watches.Find(cow.First, cow.Any)
	witnesses := first != nil && first.Key.A < int64(onFreeRoom)
	next := l.watches.Find(cow.Key{A: int64(onFirmRoom)}, cow.Any)
	firmWatched := next != nil && next.Key.A < int64(onOpening)
	for before, after := range w.Fleet.Since(f) {
		id := cmp.Or(before, after).ID
		if changed = append(changed, id); first == nil {
			continue
		}
		firm, unsettles := fleet.Firm, Boundless
		if (witnesses || firmWatched) && before != nil && after != nil && after.SameFirm(before) {
			firm, unsettles = fleet.Later, cow.Trait{} // the room that was there for a job is still there, and others have it unless it is free
			after.Widen(&unsettles, fleet.Later)
		} else if !firmWatched {
			firm = fleet.Later
		}
		if witnesses {
			l.doubtAll(l.watching(onMachine, id, 0, 0, unsettles))
		}
		for _, m := range [...]*fleet.Machine{before, after} {
			if m != nil && m.Online && m.Pool < len(w.Config.Pools) {
				c := byPool[m.Pool]
				if c == nil {
					c = new(changes)
					byPool[m.Pool] = c
				}
				c.free.add(m, fleet.Now)
				c.firm.add(m, firm)
			}
		}
	}
	for index, both := range byPool {
		for i, c := range [...]*change{&both.free, &both.firm} {
			for e := range l.watchingRoom([...]signal{onFreeRoom, onFirmRoom}[i], w.Config.Pools[index], c.most) {
				if co := l.Get(model.CohortID(e.ID)); !co.doubted && c.bearsOn(w, co) {
					l.Doubt(co.ID)
				}
			}
		}
	}
	l.CompareCaps(w.Shares, t)
	return changed
}

// CompareCaps is the part of Compare that does not follow from the machines.
func (l *Line) CompareCaps(t, earlier *share.Tree) {
	t.Moved(earlier, func(gauge, lesser, greater int64) {
		l.doubtAll(l.watching(onGauge, gauge, lesser+1, greater, Boundless))
	})
	l.doubtAll(l.watching(onAnything, 0, 0, 0, Boundless))
}

func (l *Line) doubtAll(entries iter.Seq[*cow.Entry]) {
	for e := range entries {
		l.Doubt(model.CohortID(e.ID))
	}
}
