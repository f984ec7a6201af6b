package fleet

import (
	"slices"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// A process takes whole GPUs, or part of one. As with the other parts of a machine, what is free of each device
// follows from the occupants. Its charge counts against the machine's sums as well, so a process whose device the
// machine has since lost still takes room.

const wholeGPU = quantity.WholeGPU

// devicesOf returns the indices of a machine's GPUs: those that its agent lists, then the lowest others.
func devicesOf(spec *model.MachineSpec) (indices []int) {
	count := int(min(spec.Resources.Get(quantity.GPU)/wholeGPU, model.MaxGPUs))
	for i := 0; spec.Agent != nil && i < len(spec.Agent.GPUs) && len(indices) < count; i++ {
		if index := spec.Agent.GPUs[i].Index; !slices.Contains(indices, index) {
			indices = append(indices, index)
		}
	}
	for index, listed := 0, len(indices); len(indices) < count; index++ {
		if !slices.Contains(indices[:listed], index) {
			indices = append(indices, index)
		}
	}
	return indices
}

// position returns a device's place in Host.GPUs, or -1.
func (h *Host) position(index int) int {
	if index >= 0 && index < len(h.GPUs) && h.GPUs[index] == index {
		return index
	}
	return slices.Index(h.GPUs, index)
}

// perDevice returns how much of each of its devices a process takes.
func (o *Occupant) perDevice() int64 { return min(o.Size.GPU, wholeGPU) }

// devices is what is free of each of a machine's GPUs, in the order of Host.GPUs.
type devices []int64

// usualGPUs is the size of the buffers that keep devices off the heap.
const usualGPUs = 16

// freeOf appends what some occupants leave of each device.
func (m *Machine) freeOf(d devices, counts func(*Occupant) bool) devices {
	for range m.GPUs {
		d = append(d, wholeGPU)
	}
	for i := range m.Occupants {
		if o := &m.Occupants[i]; o.Size.GPU > 0 && counts(o) {
			for _, index := range o.GPUs {
				if at := m.position(index); at >= 0 {
					d[at] -= o.perDevice()
				}
			}
		}
	}
	return d
}

// devices appends what is free in the space. What is being vacated and is promised to another counts once.
func (s *Space) devices(d devices) devices {
	d = s.freeOf(d, func(o *Occupant) bool { return o.Phase != model.Stopping && s.has(o) })
	if s.View == Now && s.Stopping > 0 {
		for i, spare := range s.freeOf(nil, func(o *Occupant) bool { return o.Phase != model.Promised && s.has(o) }) {
			d[i] = min(d[i], spare)
		}
	}
	return d
}

// holds returns how many processes fit. With 0.4, 0.7 and 1 free, that is six of 0.3, three of 0.5 or one of 1.
func (d devices) holds(size int64) (count int64) {
	for _, free := range d {
		count += max(0, free) / min(size, wholeGPU)
	}
	return count / max(1, size/wholeGPU)
}

// take takes one process's devices, the fullest that will do of those that are preferred, or else of any.
// It returns their positions.
func (d devices) take(size int64, preferred func(at int) bool) (taken []int) {
	each := min(size, wholeGPU)
	for range size / each {
		best, liked := -1, false
		for at, free := range d {
			if free < each {
				continue
			} else if likes := preferred(at); best < 0 || likes && !liked || likes == liked && free < d[best] {
				best, liked = at, likes
			}
		}
		if best >= 0 {
			d[best], taken = d[best]-each, append(taken, best)
		}
	}
	return taken
}

// takeBeside takes the devices for a driver that leave room for the most workers, up to so many. Of 0.6 and 0.7, a
// driver of 0.1 takes the first, unless there are to be two workers of 0.6.
func (d devices) takeBeside(driver, worker, workers int64) []int {
	left := func(at int) int64 {
		d[at] -= min(driver, wholeGPU)
		defer func() { d[at] += min(driver, wholeGPU) }()
		return min(workers, d.holds(worker))
	}
	var most int64
	for at := 0; at < len(d) && driver < wholeGPU; at++ {
		if d[at] >= driver {
			most = max(most, left(at))
		}
	}
	return d.take(driver, func(at int) bool { return most == 0 || left(at) == most })
}

// countGPUs returns how many processes could each have so much, beside any that have been set aside. It takes it that
// the sums allow limit.
func (s *Space) countGPUs(size int64, limit int) int {
	if size >= wholeGPU && s.aside.size%wholeGPU == 0 && s.whole() {
		return limit
	}
	var buffer [usualGPUs]int64
	d, aside := s.devices(buffer[:0]), s.aside
	switch {
	case aside.count == 1:
		d.takeBeside(aside.size, size, int64(limit))
	case aside.count > 1: // they are workers, and this is their driver
		if d.holds(size) == 0 {
			return 0
		}
		d.takeBeside(size, aside.size, aside.count)
		return int(min(1, d.holds(aside.size)/aside.count))
	}
	return int(min(int64(limit), d.holds(size)))
}

// whole reports whether the sums say all that there is to know: every free GPU is a free device.
func (m *Machine) whole() bool { return m.sharing+m.Stopping == 0 }

// equipGPUs prefers devices that no process has yet to leave, so that a promise is kept as soon as can be.
func (s *Space) equipGPUs(size int64, processes []*model.Process) {
	var buffer [usualGPUs]int64
	d, each := s.devices(buffer[:0]), min(size, wholeGPU)
	var spare devices
	if s.View != Now && s.Stopping > 0 {
		spare = s.freeOf(nil, func(*Occupant) bool { return true })
	}
	if s.aside.count == 1 {
		d.takeBeside(s.aside.size, size, int64(len(processes)))
	}
	for _, p := range processes {
		if s.aside.count > 1 {
			p.GPUs = d.takeBeside(size, s.aside.size, s.aside.count)
		} else {
			p.GPUs = d.take(size, func(at int) bool { return spare == nil || spare[at] >= each })
		}
		for i, at := range p.GPUs {
			if p.GPUs[i] = s.GPUs[at]; spare != nil {
				spare[at] -= each
			}
		}
		slices.Sort(p.GPUs)
	}
}

// gpuRoom is the most that one more process could have of a machine's GPUs.
type gpuRoom struct {
	most   int32 // all the free devices, or with none, the largest free part of one
	shared int32 // the largest free part of a device that is in use
}

// gpuRoom is 0.7 of a shared device and 2 at most, with 0.4, 0.7, 1 and 1 free.
func (s *Space) gpuRoom() gpuRoom {
	total := s.Free().GPU
	if total == 0 || s.whole() {
		return gpuRoom{most: int32(total)}
	}
	var buffer [usualGPUs]int64
	var unused, shared int64
	for _, free := range s.devices(buffer[:0]) {
		if free == wholeGPU {
			unused += wholeGPU
		} else {
			shared = max(shared, free)
		}
	}
	if total >= wholeGPU {
		total -= total % wholeGPU
	}
	return gpuRoom{int32(min(total, max(unused, shared))), int32(min(total, shared))}
}

// Detours has, for some devices, the one to which what is promised of each must move.
type Detours map[int]int

// Of returns a promised process's devices after the move.
func (d Detours) Of(p *model.Process) []int {
	if !slices.ContainsFunc(p.GPUs, func(index int) bool { _, moves := d[index]; return moves }) {
		return p.GPUs
	}
	gpus := slices.Clone(p.GPUs)
	for i, index := range gpus {
		if other, moves := d[index]; moves {
			gpus[i] = other
		}
	}
	slices.Sort(gpus)
	return gpus
}

// detours pairs each device that some occupants overfill with one that others leave unused, and reports whether there are enough.
func (m *Machine) detours(filling, using func(*Occupant) bool) (d Detours, enough bool) {
	if m.Stopping == 0 || len(m.GPUs) == 0 {
		return nil, true
	}
	unused := m.freeOf(nil, using)
	for at, free := range m.freeOf(nil, filling) {
		if free >= 0 {
			continue
		}
		other := slices.Index(unused, wholeGPU)
		if other < 0 {
			return nil, false
		} else if d == nil {
			d = Detours{}
		}
		d[m.GPUs[at]], unused[other] = m.GPUs[other], 0
	}
	return d, true
}

// DetoursToStart moves some promised processes from devices that others have yet to leave, to ones that nobody has or is promised.
func (m *Machine) DetoursToStart(promised func(*Occupant) bool) (d Detours, enough bool) {
	return m.detours(func(o *Occupant) bool { return o.Phase != model.Promised || promised(o) }, func(*Occupant) bool { return true })
}

// DetoursToKeep moves all promises from the devices of a victim that is to stay after all. It leaves out one that is to
// be dropped, which may be nil.
func (m *Machine) DetoursToKeep(victim, dropped *model.Process) (d Detours, enough bool) {
	stays := func(o *Occupant) bool {
		return o.Process == victim || o.Process != dropped && o.Phase != model.Stopping
	}
	return m.detours(stays, stays)
}

// Overcommits reports whether one of a process's devices is granted more than once over.
func (m *Machine) Overcommits(o *Occupant) bool {
	d := new(m.Space(Now)).devices(nil)
	return slices.ContainsFunc(o.GPUs, func(index int) bool { return m.position(index) >= 0 && d[m.position(index)] < 0 })
}
