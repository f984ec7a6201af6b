package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/report"
)

// An estimate plays through at most mostForeseen endings. Choosing machines for a hold looks at all of
// them, and counts as one ending for each machinesPerEnding; so does each stepsPerEnding of a long pass.
const (
	mostForeseen      = 300
	machinesPerEnding = 100
	stepsPerEnding    = 40
)

// killed is how a process that was told to stop is taken to end.
var killed = model.Exit{Kind: model.ExitInterrupted, Code: 143}

// estimate runs a fork forward, with every job taking all of its time limit and grace and nothing new
// arriving, until the job is served.
func (q *inquiry) estimate(ahead int) report.Estimate {
	unknown := func(format string, args ...any) report.Estimate {
		return report.Estimate{Basis: fmt.Sprintf(format, args...)}
	}
	if hold := q.state.HoldOf(q.Job.ID); hold != nil && hold.StartBy != 0 {
		return report.Estimate{StartBy: hold.StartBy.Optional(), Promise: true, Basis: "machines are held for it, and the work on them will have run out of time by then"}
	}
	switch r := q.first; {
	case r.Code == model.AwaitingDependency:
		return unknown("it depends on job %d", r.Job)
	case r.Code == model.RampingUp && r.Detail != rules.Retrying:
		return unknown("it grows when its processes report that they have initialised")
	case r.Code == model.HostsUnavailable && slices.ContainsFunc(q.suitableMachines(), func(m *fleet.Machine) bool { return m.Record.Fault() != "" || m.Record.Down }):
		return unknown("it depends on when a machine that is down or at fault is well again")
	case r.ActionBy == model.User:
		return unknown("waiting will not start it: the request or the cluster has to change")
	case r.ActionBy == model.Admin && (r.Code != model.HostsUnavailable || q.Fleet.DrainChanges().Empty()):
		return unknown("waiting will not start it: an admin has to act")
	case ahead > 10*mostForeseen && !still(q.inside):
		return unknown("its turn is too far off to foresee: %d jobs are ahead of it", ahead)
	case !q.promised() && !r.Apart() && q.promisedInTree(10*mostForeseen):
		return unknown("its turn is too far off to foresee: thousands of jobs wait for preempted work to stop")
	}
	f := q.state.Fork()
	f.FreezeUse()
	for spent := 0; ; {
		job, in := f.Job(q.Job.ID), tree.Look(f)
		next := nextChange(f)
		switch {
		case job == nil || job.State.Ended():
			return unknown("it will run out of time before it gets more")
		case q.served(job):
			return report.Estimate{StartBy: f.Now().Optional(), Basis: "if every job uses all of its time limit and no other comes first"}
		case next == model.Never || still(in) && f.Reason(job).Code != model.HeldForJob:
			e := unknown("%s", stuckBecause(f.Reason(job)))
			if f.Reason(job).ActionBy == model.Nobody {
				e.Forecast = q.forecast(ahead)
			}
			return e
		}
		if spent += max(1, len(dueBy(in.Timers, next, mostForeseen+1))); spent > mostForeseen || next > q.Now.Horizon() {
			return unknown("its turn is too far off to foresee: it would still be waiting at %s", min(max(f.Now(), next-1), q.Now.Horizon()))
		}
		stopBy(f, next)
		held, work := len(f.Holds()), 0
		f.StopWhen(func(steps int) bool {
			work = steps / stepsPerEnding
			return spent+work+(len(f.Holds())-held)*(q.Fleet.Len()/machinesPerEnding) > mostForeseen
		})
		if f.Pass(); !f.AtRest() && !q.served(cmp.Or(f.Job(q.Job.ID), q.Job)) {
			return unknown("its turn is too far off to foresee: it would still be waiting at %s", next-1)
		}
		_, changes := f.Commit()
		spent += work
		for _, event := range changes.Events {
			if event.Kind == model.EventHeld {
				spent += q.Fleet.Len() / machinesPerEnding
			}
		}
	}
}

// promisedInTree reports whether more than so many jobs have promises in the job's tree of pools.
func (q *inquiry) promisedInTree(jobs int) bool {
	for e := range q.inside.Promises.All() {
		if q.Shares.Class(share.ID(e.Key.A)).Pool.Root == q.Class.Pool.Root {
			if jobs--; jobs < 0 {
				return true
			}
		}
	}
	return false
}

// nextChange returns when time alone will next change a fork, or Never.
func nextChange(f *tree.State) model.Time {
	next := cmp.Or(f.NextDue(), model.Never)
	if e := tree.Look(f).Stops.Find(cow.First, cow.Any); e != nil {
		next = min(next, model.Time(e.Key.A))
	}
	return next
}

// stopBy advances a fork, and ends the processes whose grace is over by then.
func stopBy(f *tree.State, now model.Time) {
	f.Advance(now)
	for _, key := range dueBy(tree.Look(f).Stops, now, math.MaxInt) {
		f.Exited(model.JobID(key.B), int32(key.C), killed)
	}
}

func dueBy(timers cow.Index, by model.Time, most int) (keys []cow.Key) {
	for e := range timers.All() {
		if model.Time(e.Key.A) > by || len(keys) == most {
			break
		}
		keys = append(keys, e.Key)
	}
	return keys
}

// still reports whether time alone changes nothing more.
func still(in tree.Inside) bool {
	for range in.Line.Alarms {
		return false
	}
	return in.Timers.Empty() && in.Stops.Empty() && in.Fleet.DrainChanges().Empty()
}

// stuckBecause says why a job would still be waiting when every time limit has run out.
func stuckBecause(d model.Deferral) string {
	switch {
	case d.ActionBy != model.Nobody:
		return "before its turn comes it will need someone to act: " + d.Message
	case d.Code == model.HeldForJob:
		return "the room is held for a job that waits on work with no time limit"
	}
	return "work that is in its way, or ahead of it in line, has no time limit"
}
