package fleet

import (
	"math/bits"
	"slices"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Parts are the things on a machine that have an identity: ports, volumes and GPUs. Which are free is worked out
// from the occupants each time, so there is nothing to keep in step.

// Equip gives their parts to some new processes, for which the space must have room.
func (s *Space) Equip(n *Need, processes []*model.Process) {
	for i, volumes := range s.DrawVolumes(n.Volumes, len(processes)) {
		processes[i].Volumes = volumes
	}
	if n.Whole {
		processes[0].GPUs = slices.Sorted(slices.Values(s.GPUs))
	} else if n.Size.GPU > 0 {
		s.equipGPUs(n.Size.GPU, processes)
	}
	if len(n.Ports) == 0 {
		return
	}
	// "Any" ports are the highest free ones, since the ports that jobs ask for by number tend to be low.
	var taken PortSet
	taken.AddTaken(s)
	taken.add(s.busyPorts())
	taken.add(n.Ports)
	free := make([]int, 0, len(processes)*len(n.Ports))
	for _, r := range slices.Backward(s.Spec.Ports) {
		for port := r.Last; port >= r.First && len(free) < cap(free); port-- {
			if !taken.Has(port) {
				free = append(free, port)
			}
		}
	}
	for _, p := range processes {
		p.Ports = slices.Clone(n.Ports)
		for i, port := range p.Ports {
			if port == 0 {
				p.Ports[i], free = free[0], free[1:]
			}
		}
	}
}

// FindsPorts reports whether a host offers the ports for one process.
func (n *Need) FindsPorts(h *Host) bool {
	return len(n.Ports) == 0 || len(n.Ports) <= h.ports && !slices.ContainsFunc(n.Ports, func(port int) bool { return port != 0 && !h.hasPort(port) })
}

func (h *Host) listsPort(port int) bool {
	return slices.ContainsFunc(h.Spec.Ports, func(r model.PortRange) bool { return r.First <= port && port <= r.Last })
}

func (h *Host) hasPort(port int) bool {
	_, busy := slices.BinarySearch(h.busyPorts(), port)
	return h.listsPort(port) && !busy
}

// busyPorts returns those that other programs are using, rising.
func (h *Host) busyPorts() []int {
	if h.Agent == nil {
		return nil
	}
	return h.Agent.BusyPorts
}

// PortSet has a bit for each port.
type PortSet [1 << 16 / 64]uint64

// Has reports whether a port is in the set.
func (s *PortSet) Has(port int) bool { return s[port/64]>>(port%64)&1 != 0 }

func (s *PortSet) add(ports []int) {
	for _, port := range ports {
		s[uint16(port)/64] |= 1 << (uint16(port) % 64)
	}
}

// AddTaken adds the ports of the processes in a space. Its machine may no longer offer them all.
func (s *PortSet) AddTaken(space *Space) {
	for i := range space.Occupants {
		if o := &space.Occupants[i]; space.has(o) {
			s.add(o.Ports)
		}
	}
}

// offeredBy returns how many of the ports a host offers.
func (s *PortSet) offeredBy(h *Host) (count int) {
	for _, r := range h.Spec.Ports {
		for _, word := range s[r.First/64 : r.Last/64+1] {
			count += bits.OnesCount64(word)
		}
		below, above := s[r.First/64]&(1<<(r.First%64)-1), s[r.Last/64]>>(r.Last%64)>>1
		count -= bits.OnesCount64(below) + bits.OnesCount64(above)
	}
	for _, port := range h.busyPorts() {
		if s.Has(port) && h.listsPort(port) {
			count--
		}
	}
	return count
}

// CountPorts returns how many processes could each have these ports.
func (s *Space) CountPorts(ports []int) int {
	free, named := s.ports, slices.Max(ports) != 0
	if s.View != Empty && len(s.Occupants) > 0 {
		var taken PortSet
		if taken.AddTaken(s); named && slices.ContainsFunc(ports, taken.Has) {
			return 0
		}
		free -= taken.offeredBy(s.Host)
	}
	if named {
		return min(1, free/len(ports))
	}
	return free / len(ports)
}

// FindsVolumes reports whether a host has the volumes for one process.
func (n *Need) FindsVolumes(h *Host) bool {
	if len(n.Volumes) == 0 {
		return true
	}
	picked, _ := PickVolumes(h.Spec.Volumes, n.Volumes)
	return picked != nil
}

func (s *Space) freeVolumes() []model.Volume {
	free := s.Spec.Volumes
	for i := range s.Occupants {
		if o := &s.Occupants[i]; len(o.Volumes) > 0 && s.has(o) {
			free = slices.DeleteFunc(slices.Clone(free), o.HasVolume)
		}
	}
	return free
}

// DrawVolumes gives volumes to as many processes as it can, up to limit. With no sizes it gives none.
func (s *Space) DrawVolumes(sizes []quantity.Size, limit int) (draws [][]model.Volume) {
	if len(sizes) == 0 {
		return nil
	}
	for picked, rest := PickVolumes(s.freeVolumes(), sizes); picked != nil && len(draws) < limit; picked, rest = PickVolumes(rest, sizes) {
		draws = append(draws, picked)
	}
	return draws
}

// PickVolumes takes the smallest volume that will do for each size, which succeeds if any choice does. It picks none if it fails.
func PickVolumes(free []model.Volume, sizes []quantity.Size) (picked, rest []model.Volume) {
	rest = slices.Clone(free)
	for _, size := range sizes {
		best := -1
		for i, v := range rest {
			if v.Size >= size && (best < 0 || v.Size < rest[best].Size) {
				best = i
			}
		}
		if best < 0 {
			return nil, nil
		}
		picked = append(picked, rest[best])
		rest = slices.Delete(rest, best, best+1)
	}
	return picked, rest
}
