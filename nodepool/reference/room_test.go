package reference

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// need is one process of a job.
type need struct {
	*job
	size                   amounts // in whole shares; for a reservation, in bytes
	driver, whole, borrows bool
	ports                  []int
	volumes                []quantity.Size
}

func ceiling(bytes, quantum int64) int64 { return (bytes + quantum - 1) / quantum }

func (j *job) need(driver bool) *need {
	n := &need{job: j, driver: driver, whole: j.Policy == config.Reserve, size: amountsOf(j.rules.DefaultResources)}
	asked := j.Resources
	if driver {
		asked = j.Driver.Resources
	} else {
		n.borrows, n.ports, n.volumes = j.fair(), j.Ports, j.Volumes
	}
	if n.whole {
		n.size[memory] = 0
	}
	for _, a := range asked {
		n.size[slices.Index(resources[:], a.Name)] = a.Value
	}
	if quantum := j.rules.Pool.Quantum; !n.whole {
		n.size[memory] = max(1, ceiling(n.size[memory], quantum)) * quantum
	}
	return n
}

func (n *need) mayUse(m *machine) bool {
	pool := m.pool
	for n.borrows && pool != nil && pool != n.rules.Pool {
		pool = pool.Parent
	}
	return pool == n.rules.Pool
}

func (m *machine) allPorts() (ports []int) {
	for _, r := range m.Ports {
		for port := r.First; port <= r.Last; port++ {
			if m.Agent == nil || !slices.Contains(m.Agent.BusyPorts, port) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func (n *need) matches(m *machine) bool {
	for _, k := range n.Constraints {
		value, has := m.Label(k.Label)
		listed := has && slices.Contains(k.Values, value)
		if k.Op == nodepool.Exists && !has || k.Op == nodepool.In && !listed || k.Op == nodepool.NotIn && listed {
			return false
		}
	}
	if len(n.Machines) > 0 && !slices.Contains(n.Machines, m.Name) || slices.Contains(n.avoided, m.Name) || !n.joins(m) {
		return false
	}
	if n.Exec != nil && (m.Agent == nil || m.Agent.OnlyUser != "" && m.Agent.OnlyUser != n.User || slices.Contains(m.Agent.NoAccount, n.User)) {
		return false
	}
	return len(n.ports) == 0 || (&room{ports: m.allPorts()}).takePorts(n.ports)
}

func (n *need) measure(m *machine) amounts {
	if n.whole {
		return m.size
	}
	return m.capacity
}

func (n *need) largeEnough(m *machine) bool {
	_, ok := (&room{volumes: m.Volumes}).takeVolumes(n.volumes)
	return ok && n.measure(m).covers(n.size)
}

func (n *need) ofSize(m *machine) bool {
	quantum := m.pool.Quantum
	return !n.whole || n.size[memory] == 0 || m.size[memory]/quantum <= ceiling(n.size[memory]+n.rules.ReserveOverage, quantum)
}

func (n *need) suits(m *machine) bool {
	return n.mayUse(m) && n.matches(m) && n.largeEnough(m) && n.ofSize(m)
}

// room is what is free on one machine.
type room struct {
	machine  *machine
	free     amounts
	ports    []int
	volumes  []nodepool.Volume
	gpus     devices
	firstGPU int // that the next process may have
	used     bool
	workers  []taskKey // whose workers are there
}

// view says which processes count as being there.
type view func(*process) bool

func emptied(*process) bool      { return false }
func everything(*process) bool   { return true }
func staying(p *process) bool    { return !p.stopping() }
func physically(p *process) bool { return !p.promised() }

// roomOn leaves none on a machine that is reserved, or over in any resource. Room that is being
// vacated and is promised to another counts once, if it is to be vacated by the time of the promise.
func roomOn(m *machine, there view) *room {
	r := &room{machine: m, ports: m.allPorts(), volumes: slices.Clone(m.Volumes), gpus: devicesOn(m, there)}
	now, later, reserved := m.capacity, m.capacity, false
	for _, p := range m.processes {
		// A worker keeps others of a distinct_hosts job away until it has gone.
		if !p.driver() && p.job.DistinctHosts && (there(p) || p.stopping() && there(p.revived())) {
			r.workers = append(r.workers, p.unit.key())
		}
		if !there(p) {
			continue
		}
		if physically(p) {
			now = now.plus(p.size, -1)
		}
		if staying(p) {
			later = later.plus(p.size, -1)
		}
		r.used, reserved = true, reserved || p.Whole
		r.ports = slices.DeleteFunc(r.ports, func(port int) bool { return slices.Contains(p.Ports, port) })
		r.volumes = slices.DeleteFunc(r.volumes, func(v nodepool.Volume) bool {
			return slices.ContainsFunc(p.Volumes, func(held nodepool.Volume) bool { return held.Name == v.Name })
		})
	}
	for _, due := range m.processes {
		left := m.capacity
		for _, p := range m.processes {
			if there(p) && (p.active() || p.stopping() == (p.StopBy > due.StopBy)) {
				left = left.plus(p.size, -1)
			}
		}
		for i := 0; due.promised() && there(due) && i < len(now); i++ {
			now[i] = min(now[i], left[i])
		}
	}
	if !reserved && now.covers(amounts{}) && later.covers(amounts{}) {
		for i := range r.free {
			r.free[i] = min(now[i], later[i])
		}
	}
	return r
}

func (r *room) takePorts(ports []int) bool {
	for _, port := range slices.Backward(slices.Sorted(slices.Values(ports))) {
		i := slices.Index(r.ports, port)
		if port == 0 {
			i = len(r.ports) - 1
		}
		if i < 0 {
			return false
		}
		r.ports = slices.Delete(r.ports, i, i+1)
	}
	return true
}

func (r *room) takeVolumes(sizes []quantity.Size) (taken []nodepool.Volume, ok bool) {
	for _, size := range sizes {
		r.volumes = slices.SortedFunc(slices.Values(r.volumes), func(a, b nodepool.Volume) int { return cmp.Compare(a.Size, b.Size) })
		i := slices.IndexFunc(r.volumes, func(v nodepool.Volume) bool { return v.Size >= size })
		if i < 0 {
			return nil, false
		}
		taken = append(taken, r.volumes[i])
		r.volumes = slices.Delete(r.volumes, i, i+1)
	}
	return taken, true
}

// take puts one process in the room, and returns its charge.
func (r *room) take(n *need) (charge amounts, ok bool) {
	if n.whole && r.used || !n.whole && !r.free.covers(n.size) || !n.driver && n.DistinctHosts && slices.Contains(r.workers, n.key()) {
		return charge, false
	}
	volumes, ok := r.takeVolumes(n.volumes)
	if !ok || !r.takePorts(n.ports) || !n.whole && !r.gpus.take(n.size[gpu], r.firstGPU) {
		return charge, false
	}
	if charge = n.size; n.whole {
		charge = r.machine.capacity
	}
	if r.free, r.used = r.free.plus(charge, -1), true; !n.driver {
		r.workers = append(r.workers, n.key())
	}
	return charge.with(volumes), true
}

// ask is some processes of a job that must start together.
type ask struct {
	*job
	worker, driver *need // driver is nil if none is asked for
	workers        int
}

// fence says whether a process is allowed on a machine.
type fence func(*need, *machine) bool

func anywhere(*need, *machine) bool   { return true }
func online(_ *need, m *machine) bool { return m.online }

// seatings returns, for each group of machines and each place that the driver could have, the charge of every worker for which
// there is then room, leaving out those with too few.
func (p *picture) seatings(a ask, there view, allowed fence) (all [][]amounts) {
	for _, within := range p.inEachGroup(a.job, allowed) {
		all = append(all, p.seatingsWithin(a, there, within)...)
	}
	return all
}

func (p *picture) seatingsWithin(a ask, there view, allowed fence) (all [][]amounts) {
	withDriver := func(m *machine, device int) (*room, bool) {
		r := roomOn(m, there)
		r.firstGPU = device
		_, ok := r.take(a.driver)
		r.firstGPU = 0
		return r, ok
	}
	seat := func(driverOn *machine, device int) {
		var charges []amounts
		for _, m := range p.machines {
			if a.workers == 0 || !allowed(a.worker, m) || !a.worker.suits(m) {
				continue
			}
			r := roomOn(m, there)
			if m == driverOn {
				r, _ = withDriver(m, device)
			}
			for range a.workers {
				if charge, ok := r.take(a.worker); ok {
					charges = append(charges, charge)
				}
			}
			if len(charges) >= a.workers && !a.worker.varies() {
				break
			}
		}
		if len(charges) >= a.workers {
			all = append(all, charges)
		}
	}
	if a.driver == nil {
		seat(nil, 0)
		return all
	}
	for _, m := range p.machines {
		if allowed(a.driver, m) && a.driver.suits(m) && (len(all) == 0 || a.worker.varies() && len(p.machines) < 16) {
			for device := range max(1, int(min(1, a.driver.size[gpu])*m.size[gpu]/oneGPU)) {
				if _, ok := withDriver(m, device); ok {
					seat(m, device)
				}
			}
		}
	}
	return all
}

// varies reports whether the charge depends on the machine.
func (n *need) varies() bool { return n.whole || len(n.volumes) > 0 }

func (p *picture) fits(a ask, there view, allowed fence) bool {
	return len(p.seatings(a, there, allowed)) > 0
}

// deadline is when a process that starts at the given time runs out of time.
func (j *job) deadline(start nodepool.Time) nodepool.Time {
	if j.TimeLimit == 0 {
		return never
	}
	return cmp.Or(j.StartedAt, start).Add(j.TimeLimit)
}

func (n *need) runsIntoDrain(m *machine, start nodepool.Time) bool {
	return !n.borrows && !n.IsService() && slices.ContainsFunc(m.Drains, func(d nodepool.Drain) bool { return n.deadline(start) > d.At })
}

// outlasts reports whether a hold binds a job that would start at the given time.
func (p *picture) outlasts(j *job, h *nodepool.Hold, start nodepool.Time) bool {
	until := h.RoomAt
	if j.TimeLimit <= duration("15m") {
		until = h.OpenUntil
	}
	return h.Job != j.ID && p.job(h.Job).rules.Rank() <= j.rules.Rank() && (h.RoomAt == 0 || j.deadline(start).Add(j.rules.PreemptGrace) > until)
}

// keptOff reports whether a hold keeps a process that would start at the given time off a machine.
func (p *picture) keptOff(n *need, m *machine, start nodepool.Time) bool {
	h := p.holdOn(m.Name)
	switch {
	case h == nil || !p.outlasts(n.job, h, start):
		return false
	case h.RoomAt == 0:
		return !n.borrows || p.job(h.Job).rules.Rank() == n.rules.Rank()
	case h.Seats == nil || n.borrows || n.whole || slices.ContainsFunc(m.processes, func(q *process) bool { return q.yields() && staying(q) }):
		return true
	}
	// There may be room for the holder, the work that outlasts it, and as much of this job as the machine could hold.
	spare := m.capacity.plus(p.job(h.Job).upcoming.need(false).size, -int(h.Seats[slices.Index(h.Machines, m.Name)]))
	for _, q := range m.processes {
		if q.ends() > h.RoomAt && q.Whole {
			return true
		} else if q.ends() > h.RoomAt {
			spare = spare.plus(q.size.whole(), -1)
		}
	}
	a := n.undone()
	for i := 0; !n.fair() && i < a.workers && m.capacity.covers(amounts{}.plus(a.worker.size, i+1)); i++ {
		spare = spare.plus(a.worker.size.whole(), -1)
	}
	if n.fair() && a.workers > 0 && m.capacity.covers(a.worker.size) {
		spare = spare.plus(a.worker.size.whole(), -1)
	}
	if a.driver != nil && m.capacity.covers(a.driver.size) {
		spare = spare.plus(a.driver.size.whole(), -1)
	}
	return !spare.covers(amounts{})
}

// whole rounds a part of a GPU up.
func (a amounts) whole() amounts {
	a[gpu] = ceiling(a[gpu], quantity.WholeGPU) * quantity.WholeGPU
	return a
}

// ends is by when a process will have gone.
func (p *process) ends() nodepool.Time {
	if p.stopping() {
		return p.StopBy
	} else if p.job.Exec == nil {
		return p.unit.deadline(max(p.StartedAt, p.StopBy))
	}
	return p.unit.deadline(max(p.StartedAt, p.StopBy)).Add(p.job.rules.PreemptGrace)
}

// open is the fence for a process that would start at the given time.
func (p *picture) open(start nodepool.Time) fence {
	return func(n *need, m *machine) bool {
		return m.online && !n.runsIntoDrain(m, start) && !p.keptOff(n, m, start)
	}
}
