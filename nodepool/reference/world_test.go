package reference

import (
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
)

const never = nodepool.Time(math.MaxInt64)

var epoch = nodepool.TimeOf(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))

// fault is a broken rule. Shrinking keeps to one rule.
type fault struct{ rule, detail string }

func (f *fault) Error() string { return f.rule + ": " + f.detail }

func broken(rule, format string, args ...any) { panic(&fault{rule, fmt.Sprintf(format, args...)}) }

func sound(rule string, err error) {
	if err != nil {
		broken(rule, "%v", err)
	}
}

// world runs a script, and checks every pass.
type world struct {
	cluster  *nodepool.Cluster
	fork     *nodepool.Cluster // of the last snapshot; it gets every command that is accepted
	snapshot *nodepool.Cluster
	last     *picture // of that snapshot
	store    *store
	ringed   bool // see circled
	pending  bool // commands have been given since

	snapshots []*nodepool.Cluster // earlier ones
	pictures  []*picture          // and what they showed
	estimates estimates
	report    func(before, after *picture, changes nodepool.Changes) // may be nil
	refusals  []string
}

func newWorld() *world {
	w := &world{cluster: nodepool.New(must(config.Resolve(config.Default())), epoch), estimates: estimates{}}
	w.store = newStore(w.cluster)
	w.snapshot, _ = w.cluster.Commit()
	w.fork, w.last = w.snapshot.Fork(), pictureOf(w.snapshot)
	return w
}

// run carries out lines, which are the commands of apply and these:
//
//	pass           ends a batch of commands
//	wait DURATION  lets time go by, with a pass whenever one is due and agents that kill on time
//	jump DURATION  moves the clock, with no pass and no word from agents
//	restart        carries on from what was stored
//	settle         waits until no process is being stopped, which must come about
//	finish         checks that no earlier snapshot has changed
func (w *world) run(lines ...string) (failure *fault) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *fault:
			failure = cause
		default:
			failure = &fault{"panic", fmt.Sprintf("%v\n%s", cause, debug.Stack())}
		}
	}()
	for _, line := range lines {
		switch verb, rest, _ := strings.Cut(line, " "); verb {
		case "pass":
			w.pass()
		case "wait":
			w.wait(w.cluster.Now().Add(duration(rest)))
		case "jump":
			w.advance(w.cluster.Now().Add(duration(rest)))
			w.pending = true
			clear(w.estimates)
		case "restart":
			w.flush()
			w.cluster, w.fork = w.store.restore(w.last.now), w.store.restore(w.last.now)
			w.pass()
		case "settle":
			w.settle()
		case "finish":
			w.flush()
			for i, snapshot := range w.snapshots {
				sound("snapshots never change", pictureOf(snapshot).differs(w.pictures[i]))
				sound("snapshots never change", snapshot.Check())
			}
		default:
			w.command(verb, line)
		}
	}
	return nil
}

func (w *world) command(verb, line string) {
	w.pending = true
	if err := apply(w.cluster, line); err != nil {
		w.refusals = append(w.refusals, err.Error())
		return
	}
	sound("a refused command changes nothing", apply(w.fork, line))
	if !slices.Contains([]string{"submit", "release", "cancel", "exit", "stopped", "initialized", "give-back"}, verb) {
		clear(w.estimates)
	}
}

func (w *world) advance(now nodepool.Time) {
	w.cluster.Advance(now)
	w.fork.Advance(now)
}

func (w *world) flush() {
	if w.pending {
		w.pass()
	}
}

// nextStop returns when the next grace period ends.
func (w *world) nextStop() nodepool.Time {
	next := never
	for _, p := range w.last.processes {
		if p.stopping() {
			next = min(next, p.StopBy)
		}
	}
	return next
}

func (w *world) wait(until nodepool.Time) {
	for w.flush(); ; {
		next := min(until, w.nextStop())
		if due := w.cluster.NextDue(); due != 0 {
			next = min(next, due)
		}
		next = max(next, w.last.now)
		w.checkIdle(max(w.last.now, next-1))
		w.advance(next)
		killStopping(w.cluster, next)
		killStopping(w.fork, next)
		if w.pass(); next == until {
			return
		}
		if due := w.cluster.NextDue(); due != 0 && due <= next {
			broken("nothing is due after a pass", "something was due at %s", due)
		}
	}
}

func (w *world) settle() {
	w.flush()
	for round := 0; w.nextStop() != never; round++ {
		if round == 40 {
			broken("the cluster settles", "processes are still being preempted after %d rounds", round)
		}
		w.wait(max(w.nextStop(), w.last.now))
	}
}

func (w *world) pass() {
	before := pictureOf(w.cluster)
	w.cluster.Pass()
	w.fork.Pass()
	snapshot, changes := w.cluster.Commit()
	forked, forkChanges := w.fork.Commit()
	after := pictureOf(snapshot)
	if w.report != nil {
		w.report(w.last, after, changes)
	}
	w.snapshots, w.pictures = append(w.snapshots, w.snapshot), append(w.pictures, w.last)
	previous := w.last
	w.snapshot, w.fork, w.last, w.pending = snapshot, snapshot.Fork(), after, false

	sound("the scheduler's own check", snapshot.Check())
	sound("a fork decides the same", after.differs(pictureOf(forked)))
	if !reflect.DeepEqual(changes.Events, forkChanges.Events) || !reflect.DeepEqual(changes.Reasons, forkChanges.Reasons) {
		broken("a fork decides the same", "%+v against %+v", changes, forkChanges)
	}
	step := step{before: before, after: after, events: changes.Events}
	step.checkGrants()
	step.checkPreemptions()
	after.checkDeferrals(previous)
	step.checkOrder()
	step.checkHolds()
	w.estimates.check(after)
	w.store.save(changes)
	w.checkIdle(after.now)
	restored, rewritten := w.store.restore(after.now).Commit()
	again := pictureOf(restored)
	if w.ringed = w.ringed || circled(before, after) || circled(after, again); w.ringed {
		return
	}
	sound("a restart restores everything", after.differs(again))
	if !rewritten.Empty() {
		broken("a restart writes nothing", "%+v", rewritten)
	}
	after.checkClaims()
}

// checkIdle runs a pass at a time before which nothing is due.
func (w *world) checkIdle(now nodepool.Time) {
	idle := w.snapshot.Fork()
	idle.Advance(now)
	idle.Pass()
	if _, changes := idle.Commit(); !changes.Empty() {
		broken("an idle pass changes nothing", "after %s: %+v", now.Sub(w.last.now), changes)
	}
}

// circled reports whether a pass granted and took back a job's processes again and
// again. With several dominant resources, classes, users and jobs can have claims on each other in
// a ring, so that no state is fair; the scheduler then cuts the ring, and settling is all that is owed.
func circled(before, after *picture) bool {
	return slices.ContainsFunc(after.jobs, func(j *job) bool {
		old := before.job(j.ID)
		return old != nil && int(j.Serials-old.Serials) > 2*j.Shape.Processes+8
	})
}
