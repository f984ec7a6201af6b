package agents

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/internal/loop"
)

// A machine that fails work at once is always free, and so would take a whole queue. Like silence, failures
// are watched in memory, and only the conclusion, a nodepool.Shun, is stored and steers the scheduler.
const (
	shunAfter    = 8 // failures in a row on one machine
	failingAfter = 3 // failures in a row, after which a machine is no evidence that the work is sound
	firstShun    = quantity.Duration(10 * time.Minute)
	longestShun  = quantity.Duration(24 * time.Hour)
	recordLife   = quantity.Duration(24 * time.Hour) // from the work's last exit
	mostRecords  = 10_000                            // beyond which only those of running or shunned work are kept
)

// records is how each kind of work has lately fared. Hub.mu guards it.
type records map[nodepool.Work]*record

type record struct {
	running   map[string]int
	streaks   map[string]*streak
	successes [2]success               // the latest, on different machines
	shunned   map[string]nodepool.Time // until when
	exitedAt  nodepool.Time
}

// streak is the failures on one machine since the last success there.
type streak struct {
	failures, shuns int
	since           nodepool.Time // when the first of them started
}

type success struct {
	machine   string
	startedAt nodepool.Time
}

func (rs records) of(work nodepool.Work) *record {
	r := rs[work]
	if r == nil {
		r = &record{running: map[string]int{}, streaks: map[string]*streak{}, shunned: map[string]nodepool.Time{}}
		rs[work] = r
	}
	return r
}

func (rs records) load(cluster *nodepool.Cluster) {
	clear(rs)
	for job := range cluster.Jobs(0) {
		if job.Exec != nil {
			for _, p := range job.List(nodepool.Active, nodepool.Stopping) {
				rs.countRunning(job.Work(), p, 1)
			}
		}
	}
	for machine := range cluster.Machines("") {
		for _, shun := range machine.Shuns {
			rs.of(shun.Work).shunned[machine.Name] = shun.Until
		}
	}
}

func (rs records) countRunning(work nodepool.Work, p *nodepool.Process, sign int) {
	r := rs.of(work)
	if r.running[p.Machine] += sign; r.running[p.Machine] == 0 {
		delete(r.running, p.Machine)
	}
}

func (r *record) failing(machine string) bool {
	s := r.streaks[machine]
	return s != nil && s.failures >= failingAfter
}

// faresBetter reports whether another machine, which is not failing too, is running the work or has
// succeeded at some that started no earlier than a time.
func (r *record) faresBetter(than string, since nodepool.Time) bool {
	for machine := range r.running {
		if machine != than && !r.failing(machine) {
			return true
		}
	}
	return slices.ContainsFunc(r.successes[:], func(s success) bool {
		return s.machine != "" && s.machine != than && s.startedAt >= since && !r.failing(s.machine)
	})
}

// noteExit shuns work on a machine where it keeps failing while it fares better elsewhere, and lifts the
// shuns that the exit shows to be wrong. It reports whether the work runs elsewhere.
func (h *Hub) noteExit(tx *loop.Tx, work nodepool.Work, machine string, startedAt nodepool.Time, exit nodepool.Exit) (runsElsewhere bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := h.records.of(work)
	switch r.exitedAt = tx.Now(); {
	case exit.Succeeded():
		if r.successes[0].machine != machine {
			r.successes[1] = r.successes[0]
		}
		r.successes[0] = success{machine, startedAt}
		delete(r.streaks, machine)
		r.lift(tx, work, machine)
		return false
	case !exit.Failed() || exit.Kind == nodepool.ExitOutOfMemory: // the limit is the same everywhere
		return false
	}
	s := r.streaks[machine]
	if s == nil {
		s = &streak{since: startedAt}
		r.streaks[machine] = s
	}
	s.failures++
	runsElsewhere = r.faresBetter(machine, s.since)
	_, shunned := r.shunned[machine]
	switch {
	case !runsElsewhere && len(r.streaks) > 1 && r.failing(machine):
		for other := range r.shunned { // the failures follow the work
			r.lift(tx, work, other)
		}
	// Older successes are reason enough to try elsewhere, for as long as only one machine fails.
	case s.failures >= shunAfter && !shunned && (runsElsewhere || len(r.streaks) == 1 && r.faresBetter(machine, 0)):
		shun := nodepool.Shun{Work: work, Failures: s.failures, At: tx.Now(), Until: tx.Now().Add(min(firstShun<<min(s.shuns, 8), longestShun))}
		s.shuns++
		r.shunned[machine] = shun.Until
		setShun(tx, machine, work, shun)
		h.Log.Warn().Str("machine", machine).Str("user", work.User).Int("failures", s.failures).Stringer("until", shun.Until).
			Msg("work that keeps failing on this machine, and not elsewhere, is kept off it")
	}
	return runsElsewhere
}

func (r *record) lift(tx *loop.Tx, work nodepool.Work, machine string) {
	if _, shunned := r.shunned[machine]; shunned {
		delete(r.shunned, machine)
		setShun(tx, machine, work)
	}
}

// setShun replaces a machine's shun of some work with one or none.
func setShun(tx *loop.Tx, name string, work nodepool.Work, with ...nodepool.Shun) {
	if machine, found := tx.Machine(name); found {
		others := slices.DeleteFunc(slices.Clone(machine.Shuns), func(s nodepool.Shun) bool { return s.Work == work })
		_ = tx.SetShuns(name, slices.Concat(others, with)) // it is refused only for an unknown machine
	}
}

// Forgive starts a machine's streaks afresh, as when an admin has resumed it.
func (h *Hub) Forgive(machine string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.records {
		delete(r.streaks, machine)
		delete(r.shunned, machine)
	}
}

// expireShuns lifts the shuns whose time is up, and forgets work that is long over.
func (h *Hub) expireShuns(ctx context.Context) {
	now := h.Loop.Now()
	eachExpired := func(visit func(*record, nodepool.Work, string)) {
		h.mu.Lock()
		defer h.mu.Unlock()
		for work, r := range h.records {
			for machine, until := range r.shunned {
				if until <= now {
					visit(r, work, machine)
				}
			}
			if len(r.running)+len(r.shunned) == 0 && (now.Sub(r.exitedAt) > recordLife || len(h.records) > mostRecords) {
				delete(h.records, work)
			}
		}
	}
	expired := false
	if eachExpired(func(*record, nodepool.Work, string) { expired = true }); expired {
		_, _ = h.Loop.Do(ctx, loop.Command{Urgent: true, Apply: func(tx *loop.Tx) error { // after a failure the next tick tries again
			eachExpired(func(r *record, work nodepool.Work, machine string) { r.lift(tx, work, machine) })
			return nil
		}})
	}
}
