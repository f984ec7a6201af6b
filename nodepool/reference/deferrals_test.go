package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool"
)

// verdict is what the table of deferral codes says of a job. With no code, the job could start.
type verdict struct {
	code     nodepool.Code
	resource string
	endless  bool // the drain in the way has no end
	later    bool // the job's other processes will run as these end
	several  bool // resources are the cause together, and any may be named
	account  bool // a host would match if it had an account for the user
}

func row(code nodepool.Code) int { return slices.Index(nodepool.Codes, code) + 1 }

func (v verdict) actor() nodepool.Actor {
	switch {
	case v.later || slices.Contains([]nodepool.Code{nodepool.AwaitingDependency, nodepool.NotBefore, nodepool.Throttled, nodepool.AwaitingPreemption}, v.code):
		return nodepool.Nobody
	case v.account || v.code == nodepool.PoolEmpty || v.code == nodepool.ClassPaused || v.code == nodepool.HostsUnavailable:
		return nodepool.Admin
	case row(v.code) <= row(nodepool.AtMaximum) || v.endless:
		return nodepool.User
	}
	return nodepool.Nobody
}

func (j *job) workersHeld() int {
	return count(j.processes, func(p *process) bool { return !p.driver() })
}

// undone returns all the processes that have yet to run. An all-or-none job runs again whole.
func (j *job) undone() ask {
	a := ask{job: j, worker: j.need(false), workers: j.Processes}
	if j.Driver != nil {
		a.driver = j.need(true)
	} else if j.IsService() {
		a.workers = 1
	}
	if j.Progress != nil && j.fair() {
		for _, index := range j.ended() {
			if index == nodepool.DriverIndex {
				a.driver = nil
			} else {
				a.workers = max(0, a.workers-1)
			}
		}
	}
	return a
}

// least returns the least with which the job could start.
func (j *job) least() ask {
	a := j.upcoming.undone()
	if j.fair() {
		a.workers = min(1, a.workers)
	}
	return a
}

// next returns what the job could be granted next, if anything. One that must start over as a whole
// first waits for its old processes to go.
func (j *job) next() (ask, bool) {
	j = j.upcoming
	a := j.undone()
	if j.IsService() {
		return a, !j.over() && j.Verdict() == nil && (len(j.wishes()) > 0 || j.halted())
	}
	driven := slices.ContainsFunc(j.processes, func(p *process) bool { return p.driver() && p.active() })
	if j.over() || j.Verdict() != nil || len(j.processes) > 0 && (!j.fair() || a.driver != nil && !driven) {
		return a, false
	}
	if driven {
		a.driver = nil
	}
	if j.fair() {
		a.workers = max(0, min(1, a.workers-j.workersHeld()))
	}
	return a, a.workers > 0 || a.driver != nil
}

// noHost tests rows 1 to 4.
func (p *picture) noHost(n *need) verdict {
	hosts := slices.Clone(p.machines)
	for i, passes := range []func(*machine) bool{n.mayUse, n.matches, n.largeEnough, n.ofSize} {
		if slices.ContainsFunc(hosts, passes) {
			hosts = slices.DeleteFunc(hosts, func(m *machine) bool { return !passes(m) })
			continue
		}
		v := verdict{code: nodepool.Codes[i]}
		switch v.code {
		case nodepool.NoMatchingHost:
			plain := *n
			plain.job = &job{Job: new(*n.Job), processes: n.processes}
			plain.Exec = nil
			v.account = slices.ContainsFunc(hosts, func(m *machine) bool {
				return plain.matches(m) && m.Agent != nil && slices.Contains(m.Agent.NoAccount, n.User)
			})
		case nodepool.NoHostOfSize:
			v.resource = resources[memory]
		case nodepool.NoHostLargeEnough:
			v.resource = n.lacking(hosts)
		}
		return v
	}
	return verdict{}
}

func (n *need) lacking(hosts []*machine) string {
	for i, name := range resources {
		if !slices.ContainsFunc(hosts, func(m *machine) bool { return n.measure(m)[i] >= n.size[i] }) {
			return name
		}
	}
	for _, m := range hosts {
		if _, ok := (&room{volumes: m.Volumes}).takeVolumes(n.volumes); ok {
			return ""
		}
	}
	return nodepool.Volumes
}

// impossible tests rows 1 to 8.
func (p *picture) impossible(a ask) (v verdict) {
	if a.workers > 0 {
		v = p.noHost(a.worker)
	}
	if a.driver != nil {
		if other := p.noHost(a.driver); other.code != "" && (v.code == "" || row(other.code) < row(v.code)) {
			v = other
		}
	}
	if v.code != "" {
		return v
	}
	if !p.fits(a, emptied, anywhere) {
		return verdict{code: nodepool.PoolTooSmall}
	}
	b := a.bill(p.leastCharge(a))
	if v := p.overCap(a, b, emptied); v.code != "" {
		return verdict{code: nodepool.ExceedsLimit, resource: v.resource}
	}
	if resource := p.overHeadroom(a.rules, b.firm, true); resource != "" {
		return verdict{code: nodepool.ExceedsLimit, resource: resource}
	}
	switch {
	case a.worker.varies() && !p.seatsAt(a, emptied, anywhere, func(total amounts) bool {
		return p.overCap(a, a.bill(total), emptied).code == "" && p.overHeadroom(a.rules, a.bill(total).firm, true) == ""
	}):
		v = verdict{code: nodepool.ExceedsLimit, several: true}
	case a.rules.Paused:
		v.code = nodepool.ClassPaused
	case !p.fits(a, emptied, online):
		v.code = nodepool.HostsUnavailable
	}
	return v
}

// capped tests rows 9 to 13.
func (p *picture) capped(a ask) verdict {
	charge := p.leastCharge(a)
	if held := a.workersHeld(); a.fair() && held > 0 {
		grown := a.least()
		if grown.workers = held + 1; !p.fits(grown, emptied, anywhere) {
			return verdict{code: nodepool.AtMaximum, later: a.Exec != nil}
		}
		if resource := overLimit(a.rules, p.charged(func(q *process) bool { return q.Job == a.ID }).plus(charge, 1)); resource != "" {
			return verdict{code: nodepool.AtMaximum, resource: resource, later: a.Exec != nil}
		}
	}
	if a.IsService() {
		if v := p.crowdedOut(a); v.code != "" {
			return v
		}
	}
	if v := p.overCap(a, a.bill(charge), everything); v.code != "" {
		return v
	}
	if a.backsOff() || a.workersHeld() >= a.rampLimit() {
		return verdict{code: nodepool.RampingUp}
	}
	return verdict{}
}

// sharesRoom tests row 15.
func (p *picture) sharesRoom(a ask) bool {
	unshared := func(q *process) bool { return staying(q) && (!q.yields() || q.Job == a.ID) }
	if !a.fair() || !p.fits(a, unshared, online) {
		return false
	}
	return !p.fits(a, staying, online) || a.workers > 0 && slices.ContainsFunc(p.machines, func(m *machine) bool {
		_, without := roomOn(m, unshared).take(a.worker)
		_, with := roomOn(m, staying).take(a.worker)
		return m.online && without && !with && a.worker.suits(m)
	})
}

// judge returns the verdicts that a waiting job may have. There are several only where its charge
// depends on the machine: the free ones may cost more than a cap allows, and which cap that is, or
// whether it is the cheaper machines that are busy, is then a matter of telling.
func (p *picture) judge(j *job) []verdict {
	a, _ := j.next()
	waits, forGood := j.heldUp()
	v, promised := p.impossible(j.least()), slices.ContainsFunc(j.processes, (*process).promised)
	switch {
	case v.code != "" && row(v.code) < row(nodepool.JobPaused):
		return []verdict{v}
	case !promised && forGood:
		return []verdict{{code: nodepool.DependencyFailed}}
	case !promised && j.Paused != nodepool.NotPaused:
		return []verdict{{code: nodepool.JobPaused}}
	case j.halted():
		return []verdict{{code: nodepool.UpdateHalted}}
	case !promised && waits:
		return []verdict{{code: nodepool.AwaitingDependency}}
	case !promised && j.NotBefore > p.now:
		return []verdict{{code: nodepool.NotBefore}}
	case !promised && j.throttled():
		return []verdict{{code: nodepool.Throttled}}
	case v.code != "":
		return []verdict{v}
	case promised:
		return []verdict{{code: nodepool.AwaitingPreemption}}
	}
	if v := p.capped(a); v.code != "" {
		return []verdict{v}
	}
	undrained := func(n *need, m *machine) bool { return m.online && !n.runsIntoDrain(m, p.now) }
	afterDrains := func(n *need, m *machine) bool {
		return m.online && (n.borrows || n.IsService() || !slices.ContainsFunc(m.Drains, func(d nodepool.Drain) bool { return d.Until == 0 && n.deadline(p.now) > d.At }))
	}
	var costly []verdict
	switch {
	case p.affords(a, everything, p.open(p.now)) && !p.earmarked(a):
		return []verdict{{}}
	case p.sharesRoom(a):
		return []verdict{{code: nodepool.FairShareReached}}
	case !p.fits(a, everything, online):
		return []verdict{{code: nodepool.HostsBusy}}
	case a.worker.varies() && !p.affordable(a, p.dearestCharge(a)):
		costly = append(costly, verdict{code: nodepool.HostsBusy}, verdict{code: nodepool.AllotmentReached, resource: resources[memory]})
		for _, name := range resources {
			for _, code := range []nodepool.Code{nodepool.UserLimitReached, nodepool.TeamLimitReached, nodepool.LimitReached, nodepool.GuaranteeHeadroom} {
				costly = append(costly, verdict{code: code, resource: name})
			}
		}
		if slices.ContainsFunc(p.machines, func(m *machine) bool { return m.online && !undrained(a.worker, m) }) {
			costly = append(costly, verdict{code: nodepool.MaintenanceAhead}, verdict{code: nodepool.MaintenanceAhead, endless: true})
		}
		if p.affords(a, everything, undrained) {
			return []verdict{{code: nodepool.HeldForJob, several: p.earmarked(a)}}
		}
		return costly
	case !p.fits(a, everything, undrained):
		return []verdict{{code: nodepool.MaintenanceAhead, endless: !p.fits(a, everything, afterDrains)}}
	}
	if resource := p.overHeadroom(a.rules, a.bill(p.leastCharge(a)).firm, false); resource != "" {
		return []verdict{{code: nodepool.GuaranteeHeadroom, resource: resource}}
	}
	return []verdict{{code: nodepool.HeldForJob, several: p.earmarked(a)}}
}

// dearestCharge bounds what the workers could be charged in the room that is free.
func (p *picture) dearestCharge(a ask) (most amounts) {
	for _, charge := range slices.Concat(p.seatings(a, everything, online)...) {
		for i := range most {
			most[i] = max(most[i], charge[i]*int64(a.workers))
		}
	}
	return most
}

// checkDeferrals takes the picture before, or nil.
func (p *picture) checkDeferrals(previous *picture) {
	for _, j := range p.jobs {
		waits := j.wants() || slices.ContainsFunc(j.processes, (*process).promised)
		d := j.deferral
		if waits != (d != nil) {
			broken("a job has a deferral just when it wants more", "%s: %s", j.Name, j.status())
		}
		if d == nil || d.Code == nodepool.BeingScheduled && !p.atRest {
			continue
		}
		verdicts := p.judge(j)
		if verdicts[0].code == "" {
			broken("no waiting job could start", "%s: %s", j.Name, j.status())
		}
		if !slices.ContainsFunc(verdicts, func(v verdict) bool {
			return v.code == d.Code && (v.several || v.resource == d.Resource) && v.actor() == d.ActionBy
		}) {
			broken(fmt.Sprintf("the code is the first that applies (%s, not %s)", verdicts[0].code, d.Code), "%s: %s; want %+v", j.Name, j.status(), verdicts)
		}
		if !strings.Contains(d.Message, "class "+j.Class) {
			broken("a message names the class", "%s: %s", j.Name, d.Message)
		}
		if d.Since < j.SubmittedAt || d.Since > p.now {
			broken("since is when the code last changed", "%s: %s", j.Name, d.Since)
		}
		last := cmp.Or(previous, p)
		old := last.job(j.ID)
		joined := old != nil && old.Cohort != j.Cohort && d.Since == j.JoinedAt && j.JoinedAt >= last.now // a cohort that had the reason already
		if old != nil && old.deferral != nil && old.deferral.Code != d.Code && d.Since != p.now && !joined {
			broken("since is when the code last changed", "%s went from %s to %s, but says %s", j.Name, old.deferral.Code, d.Code, d.Since)
		}
	}
}
