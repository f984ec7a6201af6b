package reference

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool"
)

// step is one pass: the cluster with the commands applied, and then as the pass left it.
type step struct {
	before, after *picture
	events        []nodepool.Event
	since         nodepool.Time           // of the pass before
	moved         map[string]bool         // the machines that were at some point held otherwise than before, or given up for others
	dropped       map[nodepool.JobID]bool // the jobs whose holds at some point lost all their machines, for no reason of their own
}

// granted reports whether the pass made or promised the process.
func (s step) granted(p *process) bool { return s.before.twin(p) == nil }

// started reports whether the pass made the process, or kept its promise of it.
func (s step) started(p *process) bool {
	old := s.before.twin(p)
	return p.active() && (old == nil || old.promised())
}

func (s step) checkGrants() {
	s.checkDevices()
	for _, p := range s.after.processes {
		if s.started(p) || s.granted(p) {
			s.checkPlace(p)
			s.checkCaps(p)
		}
	}
	for _, j := range s.after.jobs {
		if j.IsService() {
			s.checkService(j)
			continue
		}
		for _, u := range j.units() {
			s.checkShape(u)
		}
	}
	for _, m := range s.after.machines {
		if free := roomOn(m, everything).free; amountsOf(m.free) != free {
			broken("free room is capacity less what is held", "%s says %s, not %v", m.Name, m.free, free)
		}
	}
}

// avoidedBy returns the machines that a process had to stay off. What a unit avoids depends on which of its processes
// is next, and a pass may take back some that it has granted, so only what held before, after and in between is sure.
func (s step) avoidedBy(p *process) []string {
	if !s.granted(p) || len(p.unit.avoided) == 0 {
		return nil
	}
	was, between := cmp.Or(s.before.job(p.Job).task(p.Task), p.unit), new(*p.unit)
	between.upcoming, between.processes = between, slices.DeleteFunc(slices.Clone(between.processes), func(q *process) bool { return q.Serial >= p.Serial })
	s.after.avoid(between, s.after.missed(between))
	return slices.DeleteFunc(slices.Clone(p.unit.avoided), func(name string) bool {
		return !slices.Contains(was.avoided, name) || !slices.Contains(between.avoided, name)
	})
}

func (s step) checkPlace(p *process) {
	const rule = "a process goes only where it may"
	j := *p.unit.inVersion(p.Version)
	j.avoided = s.avoidedBy(p)
	if !s.granted(p) && j.Together != "" { // the labels of its other machines may have changed since it was promised
		j.processes = nil
	}
	n, m := j.need(p.driver()), p.machine
	want := n.size
	if n.whole {
		want = m.capacity
	}
	switch {
	case !m.online || !n.suits(m):
		broken(rule, "%s: the machine is offline or unsuitable", p)
	case n.runsIntoDrain(m, s.after.now):
		broken(rule, "%s runs into a drain", p)
	case p.size != want || p.Whole != n.whole:
		broken(rule, "%s is charged %s", p, p.Resources)
	case len(p.Ports) != len(n.ports) || len(p.Volumes) != len(n.volumes):
		broken(rule, "%s has ports %v and volumes %v", p, p.Ports, p.Volumes)
	}
	there := physically
	if p.promised() {
		there = staying
	}
	r := roomOn(m, func(q *process) bool { return q != p && there(q) })
	if n.whole && r.used || !r.free.covers(p.size) || !r.gpus.allow(p) {
		broken("no admission overcommits", "%s", p)
	}
	for i, port := range p.Ports {
		if n.ports[i] != 0 && n.ports[i] != port || port == 0 || !r.takePorts([]int{port}) {
			broken("no admission overcommits", "%s has port %d", p, port)
		}
	}
	for i, v := range p.Volumes {
		at := slices.Index(r.volumes, v)
		if at < 0 || v.Size < n.volumes[i] {
			broken("no admission overcommits", "%s has volume %s", p, v.Name)
		}
		r.volumes = slices.Delete(r.volumes, at, at+1)
	}
	if !p.driver() && p.job.DistinctHosts && slices.Contains(r.workers, p.unit.key()) {
		broken(rule, "%s shares a host with another of its job", p)
	}
}

func (s step) checkCaps(p *process) {
	const rule = "no admission passes a cap"
	after, j := s.after, p.job
	there := physically
	if p.promised() {
		there = staying
	}
	others := func(q *process) bool { return q != p && there(q) }
	switch {
	case j.rules.Paused || j.Paused != nodepool.NotPaused:
		broken(rule, "%s: the class or the job is paused", p)
	case j.MaxRunning > 0 && s.passesMaxRunning(p):
		broken(rule, "%s: over max_running", p)
	case overLimit(j.rules, after.classUse(j.rules, there)) != "":
		broken(rule, "%s: over the limit", p)
	case s.granted(p) && after.without(func(q *process) bool { return q == p }).overQuota(j, p.charge(), s.jobsAddedBy(p), everything).code != "":
		broken(rule, "%s: over a user's or a team's limit, or its class's on jobs", p)
	case !p.yields() && after.overAllotment(j, 0, everything):
		broken(rule, "%s: over the allotment", p)
	case p.driver() && after.overDriverShare(j.rules, p.size, others) != "":
		broken(rule, "%s: over the driver share", p)
	case s.granted(p) && (p.unit.rests(p.Index) || p.unit.rests(nodepool.EveryIndex) || p.unit.workersHeld() > s.rampLimit(p.unit)):
		broken(rule, "%s: the job must ramp up or back off", p)
	}
	if s.granted(p) && !p.yields() {
		// Other grants of this pass may have come later, and may be within their own guarantees.
		charge := after.charged(func(q *process) bool { return q.job == j && s.granted(q) && !q.yields() })
		if resource := after.without(s.granted).overHeadroom(j.rules, charge, false); resource != "" {
			broken("non-preemptable work leaves headroom", "%s: %s", p, resource)
		}
	}
}

// rampLimit allows for initialised workers that the pass went on to preempt.
func (s step) rampLimit(u *job) int {
	return max(u.rampLimit(), cmp.Or(s.before.job(u.ID).task(u.Position), u).rampLimit())
}

// jobsAddedBy is 0 for a process of a job that runs. One that has grown may then have lost all that it had before.
func (s step) jobsAddedBy(p *process) int {
	if slices.ContainsFunc(p.unit.processes, func(q *process) bool { return q != p }) ||
		slices.ContainsFunc(s.before.processes, func(q *process) bool { return q.yields() && staying(q) && q.unit.key() == p.unit.key() }) {
		return 0
	}
	return 1
}

// passesMaxRunning lets a task go on that was running when the cap was lowered.
func (s step) passesMaxRunning(p *process) bool {
	j := p.job
	if !j.IsArray() {
		return !p.driver() && j.workersHeld() > j.MaxRunning
	}
	was := s.before.job(j.ID).task(p.Task)
	return (was == nil || was.StartedAt != p.unit.StartedAt || was.StartedAt == 0) && len(j.tasksThat((*job).runs)) > j.MaxRunning
}

func (s step) checkShape(j *job) {
	const rule = "a job holds what it asked for"
	all, started := j.undone(), count(j.processes, s.started)
	var indices []int32
	for _, p := range j.processes {
		if slices.Contains(indices, p.Index) || (j.fair() && staying(p) || !j.fair() && physically(p)) && slices.Contains(j.ended(), p.Index) {
			broken(rule, "%s is there twice, or is done", p)
		}
		indices = append(indices, p.Index)
	}
	drivers := len(j.processes) - j.workersHeld()
	switch {
	case j.over() && count(j.processes, staying) > 0:
		broken(rule, "%s has ended but is %s", j.Name, j.status())
	case count(j.processes, func(p *process) bool { return !p.driver() && staying(p) }) > all.workers:
		broken(rule, "%s has too many: %s", j.Name, j.status())
	case j.StartedAt != 0 && j.deadline(0) <= s.after.now && count(j.processes, staying) > 0:
		broken(rule, "%s is past its time limit", j.Name)
	case started == 0:
	case !j.fair() && (j.workersHeld() != all.workers || started != len(j.processes)):
		broken("all or none", "%s: %s", j.Name, j.status())
	case (all.driver != nil) != (drivers == 1) || started == 1 && drivers == len(j.processes) && all.workers > 0:
		broken("a driver starts with the first worker", "%s: %s", j.Name, j.status())
	}
}

// checkOrder takes back what the pass gave to the jobs behind one that waits, which must not let it start.
func (s step) checkOrder() {
	if !slices.ContainsFunc(s.after.processes, s.granted) {
		return
	}
	for _, j := range s.after.jobs {
		if j.deferral == nil || row(j.deferral.Code) <= row(nodepool.AtMaximum) || s.before.job(j.ID).awaitsStart() {
			continue
		}
		behind := func(p *process) bool {
			// A guarantee, or being on its own pool, may make up for a job's place in line.
			if !s.granted(p) || p.job == j || len(p.job.rules.Guarantee) > 0 && p.job.rules != j.rules || p.machine.pool != j.rules.Pool {
				return false
			}
			if s.before.holdOf(p.Job) != nil && p.job.rules.Rank() <= j.rules.Rank() {
				return false
			}
			if j.rules.Priority != p.job.rules.Priority {
				return j.rules.Priority < p.job.rules.Priority
			}
			return !j.fair() && (p.job.fair() || s.surelyBehind(p.job, j))
		}
		// A hold that has since moved may have kept it off machines while later jobs started elsewhere.
		// So may one that has ended, if the job needs room on several.
		earlier, several := s.after.without(behind), j.Driver != nil || !j.fair() && j.Processes > 1
		earlier.holds = slices.DeleteFunc(slices.Clone(s.before.holds), func(h nodepool.Hold) bool {
			afterIt := func(p *process) bool { // it could start only once the hold had ended
				return behind(p) && slices.Contains(h.Machines, p.Machine) && !s.moved[p.Machine] &&
					s.before.keptOff(p.unit.need(p.driver()), s.before.machines[slices.Index(s.after.machines, p.machine)], s.after.now)
			}
			return s.after.job(h.Job) == nil || (!several || slices.ContainsFunc(s.after.processes, afterIt)) && slices.ContainsFunc(s.after.job(h.Job).processes, s.granted)
		})
		// Room that a later job won by preemption was not free for this one.
		won := func(p *process) bool { return s.preempts(p.job) }
		// Nor was room that this one had, until a guarantee took it back in the same pass. That leaves no event.
		guaranteed := func(p *process) bool { return s.granted(p) && len(p.job.rules.Guarantee) > 0 && p.job.rules != j.rules }
		if j.fair() && j.Serials > s.before.job(j.ID).Serials && slices.ContainsFunc(s.after.processes, guaranteed) && s.after.without(guaranteed).judge(j)[0].code == "" {
			continue
		}
		if i := slices.IndexFunc(s.after.processes, behind); i >= 0 && !slices.ContainsFunc(s.after.processes, won) &&
			s.after.without(behind).judge(j)[0].code == "" && earlier.judge(j)[0].code == "" {
			broken("jobs start in line order", "%s was passed over for %s: %s", j.Name, s.after.processes[i], j.status())
		}
	}
}
