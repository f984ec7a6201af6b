package model

import (
	"iter"

	"github.com/berth/berth/nodepool/internal/cow"
)

// Indices is a set of indices, kept as ranges: 0 to 999 and 1,500 are two entries.
type Indices struct {
	ranges cow.Sorted[int32] // the last of each, by its first; none touches another
	count  int
}

// Len returns how many indices there are.
func (s Indices) Len() int { return s.count }

// Ranges yields the first and last of each range, rising.
func (s Indices) Ranges() iter.Seq2[int32, int32] {
	return func(yield func(int32, int32) bool) {
		for first, last := range s.ranges.All() {
			if !yield(int32(first), last) {
				return
			}
		}
	}
}

// around returns the range that has an index.
func (s Indices) around(index int32) (first, last int32, found bool) {
	for first, last := range s.ranges.DownFrom(int64(index)) {
		return int32(first), last, last >= index
	}
	return 0, 0, false
}

// Has reports whether an index is in the set.
func (s Indices) Has(index int32) bool {
	_, _, found := s.around(index)
	return found
}

// Gap returns the lowest index, from the given one on, that is not in the set.
func (s Indices) Gap(from int32) int32 {
	if _, last, found := s.around(from); found {
		return last + 1
	}
	return from
}

// Add puts in a range that is wholly there already, or not at all. A set that is being loaded has a nil owner.
func (s *Indices) Add(owner *cow.Owner, first, last int32) {
	if s.Has(first) {
		return
	}
	s.count += int(last-first) + 1
	if before, _, found := s.around(first - 1); found {
		first = before
	}
	if next, end, found := s.around(last + 1); found {
		s.ranges.Delete(owner, int64(next))
		last = end
	}
	s.ranges.Set(owner, int64(first), last)
}

// Remove takes an index out, if it is there.
func (s *Indices) Remove(owner *cow.Owner, index int32) {
	first, last, found := s.around(index)
	if !found {
		return
	}
	if s.count--; index < last {
		s.ranges.Set(owner, int64(index+1), last)
	}
	if first < index {
		s.ranges.Set(owner, int64(first), index-1)
	} else {
		s.ranges.Delete(owner, int64(first))
	}
}
