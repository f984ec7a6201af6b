package preempt

// usualMachines is how many a set has room for without the heap.
const usualMachines = 1 << 14

// seen is a set of machines, by id.
type seen struct {
	usual [usualMachines / 64]uint64
	rest  map[int64]bool
}

func (s *seen) has(id int64) bool {
	if id >= usualMachines {
		return s.rest[id]
	}
	return s.usual[id/64]>>(id%64)&1 != 0
}

func (s *seen) add(id int64) {
	switch {
	case id < usualMachines:
		s.usual[id/64] |= 1 << (id % 64)
	case s.rest == nil:
		s.rest = map[int64]bool{id: true}
	default:
		s.rest[id] = true
	}
}
