package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/quantity"
)

// view is a way of looking at machines: it says which processes count as being there.
type view uint8

const (
	nowView   view = iota // all of them
	laterView             // all but those that are stopping
	firmView              // only non-preemptable ones that are not stopping
	emptyView             // none
)

// space is the room on one machine in some view.
type space struct {
	*machine
	free   vec
	vacant bool
	view   view
	gone   func(*Process) bool // processes that are left out besides; may be nil
}

func (c *Cluster) spaceOf(m *machine, v view) space {
	s := space{machine: m, view: v}
	switch v {
	case nowView:
		s.free, s.vacant = m.room(), len(m.processes) == 0
	case laterView:
		s.free, s.vacant = m.later.usable(), len(m.processes) == m.stopping
	case firmView:
		s.free, s.vacant = m.firm.usable(), len(m.processes) == m.stopping+m.yielding
	case emptyView:
		s.free, s.vacant = m.capacity, true
	}
	return s
}

// spaceWithout returns the room that a machine would have if some processes had gone.
func spaceWithout(m *machine, gone func(*Process) bool) space {
	s := space{machine: m, free: m.capacity, vacant: true, gone: gone}
	for _, p := range m.processes {
		if !gone(p) {
			s.free.add(p.occupies, -1)
			s.vacant = false
		}
	}
	s.free = s.free.usable()
	return s
}

// has reports whether a process on the machine counts as being there.
func (s *space) has(p *Process) bool {
	if s.view == emptyView || s.view != nowView && p.Phase == Stopping || s.view == firmView && p.preemptable {
		return false
	}
	return s.gone == nil || !s.gone(p)
}

// count returns how many more of the job's processes the space holds, up to limit. It takes it
// that the job matches the machine.
func (s *space) count(a *ask, n *need, limit int) int {
	if n.whole {
		if s.vacant && n.suits(s.host) {
			return min(1, limit)
		}
		return 0
	}
	if a.shape.DistinctHosts && n != a.driver {
		if limit = min(1, limit); s.hasWorkerOf(a.job) {
			return 0
		}
	}
	limit = s.free.holds(&n.size, limit)
	if limit > 0 && len(n.ports) > 0 {
		limit = min(limit, s.countPorts(n.ports))
	}
	if limit > 0 && len(n.volumes) > 0 {
		limit = len(s.drawVolumes(n.volumes, limit))
	}
	return limit
}

func (s *space) hasWorkerOf(job *Job) bool {
	if s.view == emptyView || len(job.Processes) == 0 {
		return false
	}
	return slices.ContainsFunc(s.processes, func(p *Process) bool { return p.Job == job.ID && p.Index != DriverIndex })
}

// takenPorts leaves out any that the machine no longer has.
func (s *space) takenPorts() map[int]bool {
	taken := map[int]bool{}
	for _, p := range s.processes {
		if len(p.Ports) > 0 && s.has(p) {
			for _, port := range p.Ports {
				if s.hasPort(port) {
					taken[port] = true
				}
			}
		}
	}
	return taken
}

// countPorts returns how many processes could each have these ports.
func (s *space) countPorts(ports []int) int {
	taken := s.takenPorts()
	count := (s.ports - len(taken)) / len(ports)
	for _, port := range ports {
		if taken[port] {
			return 0
		} else if port != 0 {
			count = min(count, 1)
		}
	}
	return count
}

// drawPorts gives ports to count processes, which countPorts must allow. "Any" ports are the highest
// free ones, since the ports that jobs ask for by number tend to be low.
func (s *space) drawPorts(ports []int, count int) [][]int {
	taken := s.takenPorts()
	for _, port := range ports {
		taken[port] = true
	}
	var pool []int
	for _, r := range slices.Backward(s.spec.Ports) {
		for port := r.Last; port >= r.First && len(pool) < count*len(ports); port-- {
			if !taken[port] && !s.portIsBusy(port) {
				pool = append(pool, port)
			}
		}
	}
	draws := make([][]int, count)
	for i := range draws {
		draws[i] = slices.Clone(ports)
		for j, port := range ports {
			if port == 0 {
				draws[i][j], pool = pool[0], pool[1:]
			}
		}
	}
	return draws
}

func (s *space) freeVolumes() []Volume {
	free := s.spec.Volumes
	for _, p := range s.processes {
		if len(p.Volumes) > 0 && s.has(p) {
			free = slices.DeleteFunc(slices.Clone(free), func(v Volume) bool {
				return slices.ContainsFunc(p.Volumes, func(held Volume) bool { return held.Name == v.Name })
			})
		}
	}
	return free
}

// drawVolumes gives volumes to as many processes as it can, up to limit.
func (s *space) drawVolumes(sizes []quantity.Size, limit int) (draws [][]Volume) {
	for free := s.freeVolumes(); len(draws) < limit; {
		picked, rest, ok := pickVolumes(free, sizes)
		if !ok {
			break
		}
		draws, free = append(draws, picked), rest
	}
	return draws
}

// pickVolumes takes the smallest volume that will do for each size, which succeeds if any choice does.
func pickVolumes(free []Volume, sizes []quantity.Size) (picked, rest []Volume, ok bool) {
	rest = slices.Clone(free)
	for _, size := range sizes {
		best := -1
		for i, v := range rest {
			if v.Size >= size && (best < 0 || v.Size < rest[best].Size) {
				best = i
			}
		}
		if best < 0 {
			return nil, nil, false
		}
		picked = append(picked, rest[best])
		rest = slices.Delete(rest, best, best+1)
	}
	return picked, rest, true
}

// charges returns what each of count processes placed here would count against caps.
func (s *space) charges(n *need, count int) []vec {
	each := n.size
	if n.whole {
		each = s.capacity
	}
	charges := slices.Repeat([]vec{each}, count)
	if len(n.volumes) > 0 {
		for i, volumes := range s.drawVolumes(n.volumes, count) {
			charges[i] = withVolumes(each, volumes)
		}
	}
	return charges
}

// variable reports whether the charge depends on where the process is placed.
func (n *need) variable() bool { return n.whole || len(n.volumes) > 0 }
