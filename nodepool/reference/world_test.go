package reference

import (
	"cmp"
	"fmt"
	"math"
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
	twins    twins
	snapshot *nodepool.Cluster
	last     *picture // of that snapshot
	store    *store
	ledger   *ledger
	pending  bool // commands have been given since

	snapshots []*nodepool.Cluster // earlier ones
	pictures  []*picture          // and what they showed
	estimates estimates
	report    func(before, after *picture, changes nodepool.Changes) // may be nil
	tell      func(lines []string)
	refusals  []string
}

func newWorld() *world {
	w := &world{cluster: nodepool.New(must(config.Resolve(config.Default())), epoch), estimates: estimates{}, ledger: newLedger()}
	w.store = newStore(w.cluster)
	w.snapshot, _ = w.cluster.Commit()
	w.twins, w.last = newTwins(w.snapshot), pictureOf(w.snapshot)
	return w
}

// run carries out lines, which are the commands of apply and these:
//
//	pass           ends a batch of commands
//	wait DURATION  lets time go by, with a pass whenever one is due and agents that kill on time
//	jump DURATION  moves the clock, with no pass and no word from agents
//	forget NAME    removes a finished job, as retention does
//	why NAME       tells of its explanation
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
			failure = &fault{fmt.Sprint("panic: ", cause), string(debug.Stack())}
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
			w.cluster = w.store.restore(w.last.now)
			w.pass()
		case "forget":
			w.flush()
			w.store.finished.forget(rest)
			w.twins.finished.forget(rest)
		case "why":
			w.flush()
			w.tell(describe(w.explain(w.store.finished.named(w.snapshot, rest).ID)))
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
	var before *nodepool.Job
	var exited *nodepool.Process
	if words := strings.Fields(line); verb == "exit" {
		if j, serial := w.store.finished.process(w.cluster, words[1], words[2]); j != nil && j.Shape != nil {
			before, exited = copyJob(j), j.Process(serial)
		}
	}
	if err := w.store.finished.apply(w.cluster, line); err != nil {
		w.refusals = append(w.refusals, err.Error())
		w.advance(w.cluster.Now()) // it may have put the last commands' jobs in line, which bears on the numbers of cohorts
		return
	}
	sound("a refused command changes nothing", w.twins.apply(w.store.finished, line))
	if exited != nil {
		checkExit(before, w.cluster.Job(before.ID), exited)
	}
	for id := range w.cluster.Counters().Job {
		if j := w.cluster.Job(id + 1); j != nil {
			w.ledger.observe(j)
		}
	}
	if !slices.Contains([]string{"submit", "release", "cancel", "exit", "stopped", "initialized", "give-back"}, verb) {
		clear(w.estimates)
	}
}

func (w *world) advance(now nodepool.Time) {
	for _, c := range append(w.twins.all(), w.cluster) {
		c.Advance(now)
	}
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
		for _, c := range append(w.twins.all(), w.cluster) {
			killStopping(c, next)
		}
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
	before := pictureOf(w.cluster, w.cluster.Voided()...)
	moved, dropped := map[string]bool{}, map[nodepool.JobID]bool{}
	w.cluster.StopWhen(func(steps int) bool {
		for i := range before.holds {
			was := &before.holds[i]
			is := cmp.Or(w.cluster.HoldOf(was.Job), new(nodepool.Hold))
			if is.Machines == nil && !is.Stuck && !is.ForCap {
				dropped[was.Job] = true
				continue
			}
			for _, name := range was.Machines {
				moved[name] = moved[name] || was.Since != is.Since || was.RoomAt != is.RoomAt || seatsOn(was, name) != seatsOn(is, name)
			}
		}
		return steps >= 2000*(1+len(before.machines))
	})
	if w.cluster.Pass(); !w.cluster.AtRest() {
		broken("a pass comes to an end", "it has used its budget")
	}
	snapshot, changes := w.cluster.Commit()
	after := pictureOf(snapshot)
	if w.report != nil {
		w.report(w.last, after, changes)
	}
	w.snapshots, w.pictures = append(w.snapshots, w.snapshot), append(w.pictures, w.last)
	previous := w.last
	w.snapshot, w.last, w.pending = snapshot, after, false

	sound("the scheduler's own check", snapshot.Check())
	step := step{before: before, after: after, events: changes.Events, since: previous.now, moved: moved, dropped: dropped}
	w.ledger.check(step, changes)
	after.checkTimers()
	step.checkGrants()
	step.checkPreemptions()
	after.checkDeferrals(previous)
	step.checkOrder()
	step.checkHolds()
	after.checkClaims()
	w.estimates.check(after)
	w.checkIdle(after.now)
	w.twins.compare(after, changes)

	w.store.save(after.now, changes)
	restored, rewritten := w.store.restore(after.now).Commit()
	sound("a restart restores everything", after.differs(pictureOf(restored)))
	if !rewritten.Empty() {
		broken("a restart writes nothing", "%+v", rewritten)
	}
	w.twins.renew(snapshot, w.store.restore(after.now))
	if passes := len(w.snapshots); passes%3 == 0 {
		w.checkExplanation(passes / 3)
	}
}

// checkIdle runs a pass at a time before which nothing is due.
func (w *world) checkIdle(now nodepool.Time) {
	idle := w.snapshot.Fork()
	idle.Advance(now)
	idle.Pass()
	_, changes := idle.Commit()
	if step := nodepool.Time(0).Add(max(duration("1s"), w.last.cfg.HalfLife/256)); now/step != w.last.now/step {
		changes.Uses, changes.RemovedUses = nil, nil // the past has faded
	}
	if !changes.Empty() {
		broken("an idle pass changes nothing", "after %s: %+v", now.Sub(w.last.now), changes)
	}
}
