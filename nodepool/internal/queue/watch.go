package queue

import (
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// signal is the first part of a key in Line.watches, to which is added the id of a machine, pool or gauge.
type signal int64

const (
	onMachine  signal = (iota + 1) << 56
	onFreeRoom        // in a pool; then by whether the pools below count too
	onFirmRoom        // likewise
	onOpening         // then by job, and by scopeOf
	onGauge           // then by the amount asked
	onClock           // then by the time
	onAnything
	keptOut // by the hold of a job
)

// How far a cohort looks for room.
const (
	ownPool int64 = iota
	poolsBelow
)

// filing is where a cohort is in Line.watches.
type filing struct {
	on      rules.Events
	pool    int32
	witness int64
	lacks   *fleet.Need
	until   model.Time
	asks    []rules.Asked
	keptBy  model.JobID
	awaits  model.JobID // its own, if that has promises
	bid     Bid

	outdated bool // the entries have the traits of an earlier demand
}

func (f *filing) entries(co *Cohort) iter.Seq[cow.Entry] {
	return func(yield func(cow.Entry) bool) {
		more, probe := true, co.Probe
		if f.lacks != nil {
			probe = f.lacks.Size.Trait(probe.Tags)
		}
		add := func(wanted bool, s signal, id, order int64) {
			if wanted && more {
				more = yield(cow.Entry{Key: cow.Key{A: int64(s) + id, B: order, C: int64(co.ID)}, Trait: probe.Flip(), ID: int64(co.ID)})
			}
		}
		reach := ownPool
		if co.Worker.Preemptable {
			reach = poolsBelow
		}
		add(f.witness != 0, onMachine, f.witness, 0)
		if f.awaits != 0 {
			more = more && yield(cow.Entry{Key: cow.Key{A: int64(onOpening), B: int64(f.awaits), C: scopeOf(int(f.pool), reach)}, Trait: probe.Flip(), ID: int64(co.ID)})
		}
		add(f.awaits == 0 && f.on&(rules.FreeRoom|rules.FirmRoom) == rules.FreeRoom, onFreeRoom, int64(f.pool), reach)
		add(f.on&rules.FirmRoom != 0, onFirmRoom, int64(f.pool), reach)
		add(f.until != 0, onClock, 0, int64(f.until))
		add(f.on&rules.Anything != 0, onAnything, 0, 0)
		add(f.keptBy != 0, keptOut, int64(f.keptBy), 0)
		for _, ask := range f.asks {
			add(true, onGauge, ask.Gauge, ask.Amount)
		}
	}
}

func (l *Line) refile(co *Cohort, old, fresh filing) {
	if old.bid != fresh.bid {
		l.rebid(co, old.bid, fresh.bid)
	}
	if old.on == fresh.on && old.pool == fresh.pool && old.witness == fresh.witness && old.lacks == fresh.lacks && old.until == fresh.until && old.keptBy == fresh.keptBy &&
		old.awaits == fresh.awaits && slices.Equal(old.asks, fresh.asks) {
		return
	}
	for e := range old.entries(co) {
		l.watches.Delete(l.owner, e.Key)
	}
	for e := range fresh.entries(co) {
		l.watches.Insert(l.owner, e)
	}
}

// Judged records a cohort's reason, and has it sleep on what the case watches. The line must be at rest.
func (l *Line) Judged(id model.CohortID, c *rules.Case, r *rules.Reason) {
	co := l.edit(id)
	f := filing{on: c.Watch.On, pool: int32(c.Class.Home), witness: c.Watch.Witness, lacks: c.Watch.Lacks, until: c.Watch.Until, asks: c.Watch.Asks}
	if f.bid = bidOf(c, r); r.Code == model.HeldForJob {
		f.keptBy = r.Job
	}
	if co.promised {
		f.awaits = co.First
	}
	if f.bid != co.filed.bid {
		co.NoHoldIn = 0
	}
	l.refile(co, co.filed, f)
	wasDormant := !l.listed(co)
	switch co.Reason, co.Watch, co.filed, co.doubted, co.Restless = r.Deferral, c.Watch, f, false, false; {
	case c.Watch.Dormant():
		l.unlist(co)
		co.lineKey = cow.Key{}
	case !wasDormant:
		l.retag(co, awakeTags, f.on&rules.Anything != 0 || c.InTheWay() != nil || c.Earmarked() != nil)
	}
}

// Tell gives a cohort a reason without judging it.
func (l *Line) Tell(id model.CohortID, reason model.Deferral) { l.edit(id).Reason = reason }

// Doubt has a cohort judged again.
func (l *Line) Doubt(id model.CohortID) {
	if co := l.Get(id); !co.doubted {
		l.edit(id).doubted, l.doubts = true, append(l.doubts, id)
		if co.promised {
			l.hopeful = append(l.hopeful, id)
		}
	}
}

// Doubts yields the cohorts that are to be judged. The loop may judge them.
func (l *Line) Doubts(yield func(*Cohort) bool) {
	for _, id := range l.doubts {
		if co := l.Get(id); co != nil && co.doubted && !yield(co) {
			return
		}
	}
}

// Settled reports whether no cohort is in doubt.
func (l *Line) Settled() bool {
	for len(l.doubts) > 0 && (l.Get(l.doubts[0]) == nil || !l.Get(l.doubts[0]).doubted) {
		l.doubts = l.doubts[1:]
	}
	if len(l.doubts) == 0 {
		l.doubts, l.hopeful = nil, nil
	}
	return l.doubts == nil
}

// Doubted reports whether the cohort is to be judged again.
func (c *Cohort) Doubted() bool { return c.doubted }

// watching yields the entries of one signal, in a range of their order, that some room could hold.
func (l *Line) watching(s signal, id, from, to int64, room cow.Trait) iter.Seq[*cow.Entry] {
	return func(yield func(*cow.Entry) bool) {
		first := cow.Key{A: int64(s) + id, B: from}
		if e := l.watches.Find(first, cow.Any); e == nil || e.Key.A != first.A {
			return
		}
		for e := range l.watches.Search(first, room.Flip()) {
			if e.Key.A != first.A || e.Key.B > to || !yield(e) {
				return
			}
		}
	}
}

// watchingRoom yields the entries of one signal that some room in a pool could hold: its own cohorts', and borrowers'.
func (l *Line) watchingRoom(s signal, in *config.Pool, room cow.Trait) iter.Seq[*cow.Entry] {
	return func(yield func(*cow.Entry) bool) {
		for pool, reach := in, ownPool; pool != nil; pool, reach = pool.Parent, poolsBelow {
			for e := range l.watching(s, int64(pool.Index), reach, poolsBelow, room) {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Boundless is room for any process.
var Boundless = cow.Trait{X: quantity.Max, Y: quantity.Max, Z: quantity.Max, V: quantity.Max, Tags: fleet.HostTags}

// Alarms yields the cohorts whose reason time alone may alter, the soonest first, with the time.
func (l *Line) Alarms(yield func(model.CohortID, model.Time) bool) {
	for e := range l.watching(onClock, 0, 0, math.MaxInt64, Boundless) {
		if !yield(model.CohortID(e.ID), model.Time(e.Key.B)) {
			return
		}
	}
}

// SetAlarm replaces a cohort's alarm until it is next judged. With 0 it has none, and must then be stirred.
func (l *Line) SetAlarm(id model.CohortID, at model.Time) {
	co := l.edit(id)
	fresh := co.filed
	fresh.until = at
	l.refile(co, co.filed, fresh)
	co.filed = fresh
}

// KeepsOut reports whether any job says that the room is held for this one.
func (l *Line) KeepsOut(job model.JobID) bool {
	for range l.watching(keptOut, int64(job), 0, 0, Boundless) {
		return true
	}
	return false
}
