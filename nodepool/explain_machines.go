package nodepool

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// mostShown is how many near misses, holders of a cap or takers of a port an explanation names.
const mostShown = 5

// stage is one check of the funnel.
type stage struct {
	check, text string
	fails       func(*space) bool
}

// subject returns the kind of process that the machines are tested for: the worker, unless it is the
// driver that has no machine.
func (q *inquiry) subject() (n *need, count int) {
	if !q.withDriver {
		return &q.worker, q.workers
	}
	workers := *q.ask
	workers.withDriver = false
	driver := *q.ask
	driver.workers = 0
	_, workersFit := q.c.place(&workers, nowView, 0, nil)
	_, driverFits := q.c.place(&driver, nowView, 0, nil)
	if q.workers == 0 || q.first.driver || workersFit && !driverFits {
		return q.driver, 1
	}
	return &q.worker, q.workers
}

// matchStages are the checks behind no_matching_host.
func (q *inquiry) matchStages(n *need) (stages []stage) {
	add := func(check, text string, fails func(*space) bool) { stages = append(stages, stage{check, text, fails}) }
	if !n.borrows {
		add("nodepool", "in a subpool, where a driver may not run", func(s *space) bool { return s.pool != q.rules.Pool.Index })
	}
	add("machines", "not in the job's list of machines", func(s *space) bool { return !q.pins(s.host) })
	for i := range q.constraints {
		k := &q.constraints[i]
		add("constraint "+k.String(), "not a match for "+k.String(), func(s *space) bool { return !k.allows(s.host) })
	}
	if len(n.ports) > 0 {
		add("port_range", "not offering "+portsText(n.ports), func(s *space) bool { return !n.findsPorts(s.host) })
	}
	add("account", "no account for the job's user", func(s *space) bool { return q.command && s.spec.Agent.lacksAccount(q.shape.User) })
	add("agent", "no agent that can run the command", func(s *space) bool { return !q.runsOn(s.host) })
	add("failed_there", "this work has failed there", func(s *space) bool { return q.avoids(s.host) })
	return stages
}

// roomStages are the other checks, which a machine that matches goes on to.
func (q *inquiry) roomStages(n *need) (stages []stage) {
	add := func(check, text string, fails func(*space) bool) { stages = append(stages, stage{check, text, fails}) }
	for _, a := range n.list {
		add("total_"+a.Name, "too little "+a.Name+", even when empty", func(s *space) bool { return n.measure(s.host).get(a.Name) < a.Value })
	}
	if len(n.volumes) > 0 {
		add("volumes", "without "+volumesText(n.volumes), func(s *space) bool { return !n.findsVolumes(s.host) })
	}
	if n.whole {
		add("size", "larger than the size reserved", func(s *space) bool { return n.oversized(s.host) })
	}
	add("down", "down", func(s *space) bool { return s.record.Down })
	add("drained", "drained", func(s *space) bool { return !s.online })
	if n.whole {
		add("not_empty", "in use, and a reservation needs an empty one", func(s *space) bool { return !s.vacant })
	} else {
		if q.shape.DistinctHosts && n != q.driver {
			add("distinct_hosts", "already running one of this job's processes", func(s *space) bool { return s.hasWorkerOf(q.job) })
		}
		for _, a := range n.list {
			add("free_"+a.Name, "too little free "+a.Name, func(s *space) bool { return s.free.get(a.Name) < a.Value })
		}
		if len(n.ports) > 0 {
			add(freePorts, "unable to spare "+portsText(n.ports), func(s *space) bool { return s.countPorts(n.ports) == 0 })
		}
		if len(n.volumes) > 0 {
			add(freeVolumes, "unable to spare "+volumesText(n.volumes), func(s *space) bool { return len(s.drawVolumes(n.volumes, 1)) == 0 })
		}
	}
	add("maintenance", "due to be drained before the job would end", func(s *space) bool { return q.c.barred(s.machine, q.ask, n, drainFence) })
	add("held", "held for another job", func(s *space) bool { return q.c.barred(s.machine, q.ask, n, holdFence) })
	return stages
}

const freePorts, freeVolumes = "free_ports", "free_volumes"

// surveyMachines looks once at each machine that the class may use, for the funnel, the nearest
// misses, fragmentation, and who has the ports and volumes.
func (q *inquiry) surveyMachines(f *report.Findings) {
	n, count := q.subject()
	if n == q.driver {
		f.Details = append(f.Details, "The machines are counted for the driver, which needs "+n.describe()+".")
	}
	stages := q.matchStages(n)
	matched := len(stages)
	stages = append(stages, q.roomStages(n)...)
	excluded := make([]int, len(stages))
	inScope := make([]bool, len(q.c.cfg.Pools))
	for _, pool := range q.c.scope(q.rules, q.worker.borrows) {
		inScope[pool] = true
	}
	var s space
	var small, busy misses
	spread := spread{need: n, wanted: count}
	for m := range q.c.machines.All() {
		if !inScope[m.pool] {
			continue
		}
		f.Funnel.Machines++
		s = q.c.spaceOf(m, nowView)
		at := 0
		for at < len(stages) && !stages[at].fails(&s) {
			at++
		}
		if at == len(stages) {
			f.Funnel.Fit++
		} else {
			excluded[at]++
			q.noteContested(f, &s, n, stages[at].check)
		}
		if at < matched {
			continue
		}
		if !n.fitsEmpty(m.host) {
			small.consider(m, &n.size, n.measure(m.host))
		} else if m.online && !n.oversized(m.host) {
			busy.consider(m, n.taking(m.host), &s.free)
		}
		spread.add(q.ask, &s)
	}
	for i, s := range stages {
		if excluded[i] > 0 {
			f.Funnel.Stages = append(f.Funnel.Stages, report.Stage{Check: s.check, Excluded: excluded[i], Text: s.text})
		}
	}
	if _, tooSmall := q.applies(NoHostLargeEnough); tooSmall {
		f.Nearest = small.report()
	} else if q.lacksRoom() {
		f.Nearest = busy.report()
	}
	f.Free = spread.free.list()
	if f.Fragmented = spread.fragmented(); f.Fragmented && q.lacksRoom() {
		f.Details = append(f.Details, fmt.Sprintf("Enough is free in total (%s), but it is split over %s, with room for %d of the %s needed.",
			only(f.Free, n.list), prose.Count(spread.machines, "machine"), spread.seats, prose.Count(count, "process")))
	}
}

// lacksRoom reports whether too little free room is among the job's reasons.
func (q *inquiry) lacksRoom() bool {
	_, busy := q.applies(HostsBusy)
	return busy
}

// taking is what must be free on a host for one process.
func (n *need) taking(h *host) *vec {
	if n.whole {
		return &h.capacity
	}
	return &n.size
}

// only keeps the resources of which wanted has some.
func only(list, wanted quantity.List) quantity.List {
	return slices.DeleteFunc(slices.Clone(list), func(a quantity.Amount) bool { return wanted.Get(a.Name) == 0 })
}

// shortfall is the sum, over resources, of the fraction of need that have lacks.
func shortfall(need, have *vec) int64 {
	total := fraction(need.memory-have.memory, need.memory) + fraction(need.cpu-have.cpu, need.cpu) + fraction(need.gpu-have.gpu, need.gpu)
	for _, a := range need.rest {
		total += fraction(a.Value-have.rest.Get(a.Name), a.Value)
	}
	return total
}

type miss struct {
	machine    *machine
	distance   int64
	need, have vec
}

// misses keeps the closest few, closest first.
type misses []miss

func (list *misses) consider(m *machine, need, have *vec) {
	distance := shortfall(need, have)
	if distance == 0 || len(*list) == mostShown && distance >= (*list)[mostShown-1].distance {
		return
	}
	*list = append(*list, miss{m, distance, *need, *have})
	slices.SortStableFunc(*list, func(a, b miss) int { return cmp.Compare(a.distance, b.distance) })
	*list = (*list)[:min(len(*list), mostShown)]
}

func (list misses) report() (nearest []report.Miss) {
	for _, m := range list {
		short := slices.DeleteFunc(m.need.minus(&m.have).list(), func(a quantity.Amount) bool { return a.Value <= 0 })
		nearest = append(nearest, report.Miss{Machine: m.machine.spec.Name, Short: short})
	}
	return nearest
}

// spread compares what is free on the matching machines in total with what can be used of it.
type spread struct {
	need     *need
	wanted   int
	free     sum
	machines int  // that have something free
	seats    int  // ports and volumes aside
	each     *vec // the least that one process takes; nil if no machine could be reserved
}

func (t *spread) add(a *ask, s *space) {
	if !s.online {
		return
	}
	if t.free.add(&s.free, 1); s.free.memory > 0 {
		t.machines++
	}
	bare := *t.need
	bare.ports, bare.volumes = nil, nil
	t.seats += s.count(a, &bare, t.wanted)
	if each := t.need.taking(s.host); (!t.need.whole || t.need.suits(s.host)) && (t.each == nil || each.memory < t.each.memory) {
		t.each = each
	}
}

func (t *spread) fragmented() bool {
	free := vecOf(t.free.list())
	return t.seats < t.wanted && t.each != nil && t.machines > 1 && free.holds(t.each, t.wanted) == t.wanted
}

// noteContested names who has the ports or volumes for lack of which a machine failed.
func (q *inquiry) noteContested(f *report.Findings, s *space, n *need, check string) {
	if len(f.Contested) >= mostShown || check != freePorts && check != freeVolumes {
		return
	}
	add := func(p *Process, port int, volume, what string) {
		if len(f.Contested) < mostShown {
			user := q.c.Job(p.Job).User
			f.Contested = append(f.Contested, report.Contested{Machine: s.spec.Name, Port: port, Volume: volume, Job: int64(p.Job), User: user})
			f.Details = append(f.Details, fmt.Sprintf("Job %d (%s) has %s on %s.", p.Job, user, what, s.spec.Name))
		}
	}
	// If no port that is asked for by number is taken, any would do.
	taken := s.takenPorts()
	byNumber := slices.ContainsFunc(n.ports, func(port int) bool { return taken[port] })
	for _, p := range s.processes {
		for _, port := range p.Ports {
			if check == freePorts && (!byNumber || slices.Contains(n.ports, port)) {
				add(p, port, "", portsText([]int{port}))
			}
		}
		for _, v := range p.Volumes {
			if check == freeVolumes && v.Size >= slices.Min(n.volumes) {
				add(p, 0, v.Name, "the "+v.Size.String()+" volume "+v.Name)
			}
		}
	}
}
