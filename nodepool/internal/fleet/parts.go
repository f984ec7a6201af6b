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
	all := slices.Repeat(n.Ports, len(processes))
	for _, p := range processes {
		p.Ports, all = slices.Clip(all[:len(n.Ports)]), all[len(n.Ports):]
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

// usualVolumes is how many of a machine's can be arranged without the heap.
const usualVolumes = 16

// FindsVolumes reports whether a host has the volumes for one process.
func (n *Need) FindsVolumes(h *Host) bool {
	return len(n.Volumes) == 0 || ArrangeVolumes(append(make([]model.Volume, 0, usualVolumes), h.Spec.Volumes...), n.Volumes, 1) == 1
}

// freeVolumes appends them to an empty buffer.
func (s *Space) freeVolumes(buffer []model.Volume) []model.Volume {
	free := append(buffer, s.Spec.Volumes...)
	for i := 0; len(free) > 0 && i < len(s.Occupants); i++ {
		if o := &s.Occupants[i]; o.hasVolumes && s.has(o) {
			free = slices.DeleteFunc(free, o.HasVolume)
		}
	}
	return free
}

// LargestVolume returns the size of the largest that is free and under some size, or 0.
func (s *Space) LargestVolume(under quantity.Size) (largest quantity.Size) {
	for _, v := range s.freeVolumes(make([]model.Volume, 0, usualVolumes)) {
		if v.Size < under {
			largest = max(largest, v.Size)
		}
	}
	return largest
}

// DrawVolumes gives volumes to as many processes as it can, up to limit. With no sizes it gives none.
func (s *Space) DrawVolumes(sizes []quantity.Size, limit int) [][]model.Volume {
	if len(sizes) == 0 {
		return nil
	}
	free := s.freeVolumes(nil)
	return slices.Collect(slices.Chunk(free[:len(sizes)*ArrangeVolumes(free, sizes, limit)], len(sizes)))
}

// ArrangeVolumes moves to the front the volumes for up to limit processes, one after another, and returns for how many.
// It takes the smallest that will do for each size, which succeeds if any choice does.
func ArrangeVolumes(free []model.Volume, sizes []quantity.Size, limit int) (processes int) {
	for ; processes < limit; processes++ {
		for _, size := range sizes {
			best := -1
			for i, v := range free {
				if v.Size >= size && (best < 0 || v.Size < free[best].Size) {
					best = i
				}
			}
			if best < 0 {
				return processes
			}
			picked := free[best]
			copy(free[1:], free[:best])
			free[0], free = picked, free[1:]
		}
	}
	return processes
}
