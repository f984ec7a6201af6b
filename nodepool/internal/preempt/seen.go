package preempt

// seen is a set of machines, by id.
type seen []uint64

func (s seen) has(id int64) bool { return id/64 < int64(len(s)) && s[id/64]>>(id%64)&1 != 0 }

func (s *seen) add(id int64) {
	if missing := int(id/64) + 1 - len(*s); missing > 0 {
		*s = append(*s, make(seen, missing)...)
	}
	(*s)[id/64] |= 1 << (id % 64)
}

// usualMachines is the size of the sets that are kept off the heap.
const usualMachines = 1 << 14
