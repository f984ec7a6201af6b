package reference

import (
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

func (j *job) met(condition int) bool {
	return j.Conditions == nil || j.Conditions.Met.Has(int32(condition))
}

func (j *job) hopeless(condition int) bool {
	return j.Conditions != nil && j.Conditions.Broken.Has(int32(condition))
}

// heldUp reports whether a dependency keeps a job from its next step, and whether one that does can never hold.
// One that goes task by task does so only when no task is left that it lets through.
func (j *job) heldUp() (waits, forGood bool) {
	for i, d := range j.After() {
		if !j.met(i) && (d.On != model.OnEach || j.allBlocked && j.BlockedBy(int32(i)).Len() > 0) {
			waits, forGood = true, forGood || j.hopeless(i)
		}
	}
	return waits, forGood
}

// awaitsStart reports whether a job waits for another to start, of which it learns only when the line has been served.
func (j *job) awaitsStart() bool {
	for i, d := range j.After() {
		if d.On == model.OnStart && !j.met(i) {
			return true
		}
	}
	return false
}

// holds reports whether a job, as it is, is what a trigger waits for.
func holds(on nodepool.Trigger, other *nodepool.Job) bool {
	finished := other.Outcome != nil && len(other.List()) == 0
	switch on {
	case model.OnStart:
		return other.StartedAt != 0 || other.Ran
	case model.OnReady:
		unhealthy := func(p *nodepool.Process) bool { return !p.Initialized || p.StopBy != 0 }
		return other.Outcome == nil && other.IsService() && len(slices.DeleteFunc(other.List(nodepool.Active), unhealthy)) >= other.Processes
	case model.OnFailure:
		return finished && (other.State == nodepool.Failed || other.State == nodepool.Cancelled)
	case model.OnEnd:
		return finished
	default:
		return finished && other.State == nodepool.Succeeded
	}
}

// cannotHold reports whether a job has ended in a way that will not do for a trigger.
func cannotHold(on nodepool.Trigger, other *nodepool.Job) bool {
	gone := &nodepool.Job{State: other.State, Ran: other.Ran, Task: nodepool.Task{StartedAt: other.StartedAt, Outcome: other.Outcome}}
	return other.Outcome != nil && !holds(on, gone)
}

// awaitsTask reports whether another array has a task of the same index as one of a job's, and that has not succeeded.
func (j *job) awaitsTask(position int32, other *nodepool.Job) bool {
	for theirs := range int32(other.Batch.Array.Len()) {
		if other.Batch.Array.Index(theirs) == j.Batch.Array.Index(position) {
			return !other.Done().Has(theirs) && !holds(model.OnSuccess, other)
		}
	}
	return false
}

func (l *ledger) checkConditions(p *picture) {
	const rule = "conditions are exact"
	for _, j := range p.jobs {
		for i, d := range j.After() {
			switch other := l.jobs[d.Job]; {
			case j.over():
			case j.met(i) && !l.held[d]:
				broken(rule, "%s takes %s of %s to have come about", j.Name, d.On, other.Name)
			case !j.met(i) && holds(d.On, other):
				broken(rule, "%s has not been told of %s of %s", j.Name, d.On, other.Name)
			case j.hopeless(i) != (!j.met(i) && cannotHold(d.On, other)):
				broken(rule, "%s is %s, and %s has broken=%v for its %s", other.Name, other.State, j.Name, j.hopeless(i), d.On)
			case !j.met(i) && slices.ContainsFunc(p.jobs, func(k *job) bool { return !k.over() && k.StatedBatch().RetryOf == d.Job }):
				broken("dependants wait for a retry", "%s still waits for %s", j.Name, other.Name)
			case !j.met(i) && p.waitsFor(d.Job, j.ID, len(p.jobs)):
				broken("no job waits for itself", "%s does, through %s", j.Name, other.Name)
			default:
				l.checkBlocked(j, i)
			}
		}
	}
}

// waitsFor reports whether one job is another, or waits for it through at most so many.
func (p *picture) waitsFor(from, to nodepool.JobID, depth int) bool {
	if j := p.job(from); from != to && j != nil && !j.over() && depth > 0 {
		for _, d := range j.Unmet {
			if p.waitsFor(d.Job, to, depth-1) {
				return true
			}
		}
	}
	return from == to
}

// checkBlocked leaves a task free that had begun before a patch added the dependency.
func (l *ledger) checkBlocked(j *job, condition int) {
	d, blocked, count := j.After()[condition], j.BlockedBy(int32(condition)), 0
	for position := range int32(j.StatedBatch().Array.Len()) {
		may := d.On == model.OnEach && !j.met(condition) && j.awaitsTask(position, l.jobs[d.Job]) && j.task(position) == nil && j.Past().EndOf(position) == ""
		if must := may && !l.begun[taskKey{j.ID, position}]; blocked.Has(position) && !may || !blocked.Has(position) && must {
			broken("blocked tasks are exact", "%s at position %d, after %s", j.Name, position, l.jobs[d.Job].Name)
		} else if blocked.Has(position) {
			count++
		}
	}
	if count != blocked.Len() {
		broken("blocked tasks are exact", "%s has some that are not its own", j.Name)
	}
}

// checkStart is for a process that has just been granted.
func (l *ledger) checkStart(p *process, now nodepool.Time) {
	const rule = "nothing starts before its conditions hold"
	j := p.job
	if j.NotBefore > now {
		broken(rule, "%s is before its time", p)
	}
	for i, d := range j.After() {
		if !j.met(i) && (d.On != model.OnEach || !l.begun[p.unit.key()] && j.awaitsTask(p.Task, l.jobs[d.Job])) {
			broken(rule, "%s waits for %s of %s", p, d.On, l.jobs[d.Job].Name)
		}
	}
}
