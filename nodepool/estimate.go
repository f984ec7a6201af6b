package nodepool

import (
	"fmt"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/report"
)

// An estimate plays through at most mostForeseen endings. Choosing machines for a hold looks at all of
// them, and counts as one ending for each machinesPerEnding.
const (
	mostForeseen      = 300
	machinesPerEnding = 100
)

// estimate runs a fork forward, with every job taking all of its time limit and grace and nothing new
// arriving, until the job is served.
func (q *inquiry) estimate(ahead int) report.Estimate {
	unknown := func(format string, args ...any) report.Estimate {
		return report.Estimate{Basis: fmt.Sprintf(format, args...)}
	}
	if hold := q.c.holdOf(q.job.ID); hold != nil && hold.StartBy != 0 {
		return report.Estimate{StartBy: hold.StartBy.Optional(), Promise: true, Basis: "machines are held for it, and the work on them will have run out of time by then"}
	}
	switch r := q.first; {
	case r.code == RampingUp && r.form != retrying:
		return unknown("it grows when its processes report that they have initialised")
	case r.actor() == User:
		return unknown("waiting will not start it: the request or the cluster has to change")
	case r.actor() == Admin && (r.code != HostsUnavailable || q.c.drainTimers.Empty()):
		return unknown("waiting will not start it: an admin has to act")
	}

	if ahead > 10*mostForeseen && (!q.c.jobTimers.Empty() || !newFuture(q.c).still()) {
		return unknown("its turn is too far off to foresee: %d jobs are ahead of it", ahead)
	}
	f := newFuture(q.c)
	horizon := q.c.horizon()
	for !f.exhausted && f.now <= horizon {
		job := f.Job(q.job.ID)
		switch {
		case job == nil || job.State.Ended():
			return unknown("it will run out of time before it gets more")
		case q.served(job):
			return report.Estimate{StartBy: f.now.Optional(), Basis: "if every job uses all of its time limit and no other comes first"}
		case f.still() && f.Code(job) != HeldForJob:
			return unknown("%s", f.cause(job))
		}
		if !f.step() {
			return unknown("%s", f.cause(job))
		}
	}
	return unknown("its turn is too far off to foresee: it would still be waiting at %s", min(f.now, horizon))
}

// future is a fork on which only time passes.
type future struct {
	*Cluster
	leaving   cow.Index // stopping commands, by the end of their grace, then job and serial
	read      int       // events
	spent     int
	exhausted bool
}

func newFuture(c *Cluster) *future {
	f := &future{Cluster: c.Fork()}
	for m := range c.machines.All() {
		if m.stopping > 0 {
			f.expect(m.processes)
		}
	}
	return f
}

func (f *future) expect(processes []*Process) {
	for _, p := range processes {
		if p.Phase == Stopping && f.Job(p.Job).Exec != nil { // a plain allocation has a timer of its own
			key := cow.Key{A: int64(p.StopBy), B: int64(p.Job), C: int64(p.Serial)}
			f.leaving.Delete(f.owner, key)
			f.leaving.Insert(f.owner, member(key, int64(p.Job)))
		}
	}
}

// still reports whether nothing is left to end, and no drain to begin or end.
func (f *future) still() bool {
	return f.jobTimers.Empty() && f.drainTimers.Empty() && f.leaving.Empty()
}

// step moves to the next time at which something happens, if there is one. It does not make a step
// that would take it past mostForeseen.
func (f *future) step() bool {
	next := f.NextDue()
	if e := f.leaving.Find(cow.First, cow.Any); e != nil && (next == 0 || Time(e.Key.A) < next) {
		next = Time(e.Key.A)
	}
	if next == 0 {
		return false
	}
	due := 0
	for e := range f.jobTimers.All() {
		if Time(e.Key.A) > next || due > mostForeseen {
			break
		}
		due++
	}
	if f.spent += max(1, due); f.spent > mostForeseen {
		f.exhausted = true
		f.Advance(next - 1)
		return true
	}
	f.Advance(next)
	for {
		e := f.leaving.Find(cow.First, cow.Any)
		if e == nil || Time(e.Key.A) > f.now {
			break
		}
		key := e.Key
		f.leaving.Delete(f.owner, key)
		f.Exited(JobID(key.B), int32(key.C), killed)
	}
	f.Pass()
	for _, event := range f.changes.Events[f.read:] {
		if event.Kind == EventHeld {
			f.spent += f.machines.Len() / machinesPerEnding
		}
		if job := f.Job(event.Job); job != nil && job.stopping > 0 {
			f.expect(job.Processes)
		}
	}
	f.read = len(f.changes.Events)
	return true
}

// cause says why a job would still be waiting when every time limit has run out.
func (f *future) cause(job *Job) string {
	switch d := f.Deferral(job); {
	case d.ActionBy != Nobody:
		return "before its turn comes it will need someone to act: " + d.Message
	case d.Code == HeldForJob:
		return "the room is held for a job that waits on work with no time limit"
	}
	return "work that is in its way, or ahead of it in line, has no time limit"
}
