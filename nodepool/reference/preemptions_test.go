package reference

import (
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

func (s step) preempts(j *job) bool {
	return slices.ContainsFunc(s.events, func(e nodepool.Event) bool { return e.Kind == nodepool.EventPreempting && e.Job == j.ID })
}

// gaveUp reports whether a job has ended in the pass, as one does when a task's time limit brings it to max_failures.
func (s step) gaveUp(j *job) bool {
	return j.StatedBatch().MaxFailures > 0 && slices.ContainsFunc(s.events, func(e nodepool.Event) bool { return e.Kind == nodepool.EventEnded && e.Job == j.ID })
}

// checkPreemptions looks at each process that was running before the pass and is not after it.
func (s step) checkPreemptions() {
	var victims []*process
	for _, old := range s.before.processes {
		now := s.after.twin(old)
		switch {
		case old.job.Exec == nil && s.gaveUp(old.job):
		case old.stopping() && now == nil && (old.job.Exec != nil || old.StopBy > s.after.now) && old.unit.deadline(0) > s.after.now:
			broken("room is reused only when its holder has gone", "%s has vanished", old)
		case !old.active() || now != nil && now.active() || old.unit.deadline(0) <= s.after.now || s.gaveUp(old.job):
		case old.job.IsService(): // see checkServing
		case !old.yields():
			broken("non-preemptable work is never preempted", "%s", old)
		case now == nil && (old.job.Exec != nil || old.job.rules.PreemptGrace > 0),
			now != nil && now.StopBy != s.after.now.Add(old.job.rules.PreemptGrace):
			broken("victims get their grace", "%s", old)
		case now != nil:
			victims = append(victims, now)
		}
	}
	for _, victim := range victims {
		s.checkVictim(victim, victims)
	}
	for _, p := range s.after.processes {
		if rules := p.job.rules; p.yields() && staying(p) && slices.ContainsFunc(rules.Limit, func(limit quantity.Amount) bool {
			i := slices.Index(resources[:], limit.Name)
			return p.charge()[i] > 0 && s.after.classUse(rules, staying)[i] > limit.Value
		}) {
			broken("fair-share work is brought within its limit", "%s", p)
		}
	}
}

func (s step) checkVictim(victim *process, victims []*process) {
	after, j := s.after, s.after.job(victim.PreemptedBy)
	if rules := victim.job.rules; victim.PreemptedBy == 0 {
		if overLimit(rules, s.before.classUse(rules, staying)) == "" {
			broken("work is preempted only for a job or a limit", "%s", victim)
		}
		return
	}
	told := func(kind nodepool.EventKind, id, other nodepool.JobID) bool {
		return slices.ContainsFunc(s.events, func(e nodepool.Event) bool { return e.Kind == kind && e.Job == id && e.Other == other })
	}
	if j == nil || !told(nodepool.EventPreempted, victim.Job, j.ID) || !told(nodepool.EventPreempting, j.ID, victim.Job) {
		broken("both histories name the other job", "%s", victim)
	}
	if !slices.ContainsFunc(j.processes, s.granted) {
		broken("the beneficiary starts", "%s was taken for %s, which is %s", victim, j.Name, j.status())
	}

	rules, pool := victim.job.rules, victim.machine.pool
	if len(j.rules.Guarantee) == 0 || pool != j.rules.Pool {
		if mine, theirs := pool == j.rules.Pool, pool == rules.Pool; theirs && !mine || mine == theirs && rules.Priority < j.rules.Priority {
			broken("a lower claim never preempts a higher", "%s took %s", j.Name, victim)
		}
	}
	// With one beneficiary and nothing else granted, even to be taken back, the shares by which it was judged are known.
	gain := after.charged(func(p *process) bool { return p.job == j && s.granted(p) })
	alone := !slices.ContainsFunc(after.jobs, func(k *job) bool { return k != j && k.Serials > s.before.job(k.ID).Serials }) &&
		!slices.ContainsFunc(victims, func(p *process) bool { return p.PreemptedBy != j.ID }) &&
		!slices.ContainsFunc(s.before.processes, func(p *process) bool { return p.unit.deadline(after.now) <= after.now })
	judged := new(*s.before)
	judged.bouts = after.bouts // a timer, such as a drain's, ends a bout before anyone is served
	net := gain                // what it takes from its own side may have gone first, in a claim that it then made again
	for _, other := range victims {
		if k := other.job; k.rules == j.rules && (rules != j.rules || k.User == j.User && victim.job.User != j.User) {
			net = net.plus(other.charge(), -1)
		}
	}
	voided := func(p *process) bool { // by a drain that has just begun or ended
		return p.promised() && slices.ContainsFunc(p.machine.Drains, func(d nodepool.Drain) bool {
			return s.since < d.At && d.At <= after.now || s.since < d.Until && d.Until <= after.now
		})
	}
	withdrawn := judged.without(func(p *process) bool { return p.promised() && slices.ContainsFunc(p.job.processes, voided) })
	mayTake := func(more amounts) bool {
		return judged.mayTake(s.before.job(j.ID), more, s.before.twin(victim), nil) || withdrawn.mayTake(s.before.job(j.ID), more, s.before.twin(victim), nil)
	}
	first := j.processes[slices.IndexFunc(j.processes, s.granted)]
	otherTask := func(p *process) bool { return s.granted(p) && p.Task != first.Task }
	oneClaim := count(j.processes, s.granted) == 1 || !j.fair() && !slices.ContainsFunc(j.processes, otherTask)
	if alone && oneClaim && !mayTake(gain) && !mayTake(net) {
		broken("a lower claim never preempts a higher", "%s took %s", j.Name, victim)
	}

	r := roomOn(victim.machine, staying)
	spare := r.free.covers(victim.size) && (r.gpus.allow(victim) || victim.size[gpu] >= oneGPU && r.gpus.take(victim.size[gpu], 0)) && r.takePorts(victim.Ports) &&
		!slices.ContainsFunc(victim.Volumes, func(v nodepool.Volume) bool { return !slices.Contains(r.volumes, v) })
	if spare && overLimit(rules, after.classUse(rules, staying).plus(victim.charge(), 1)) == "" {
		broken("no victim could be spared", "%s, taken for %s", victim, j.Name)
	}
}
