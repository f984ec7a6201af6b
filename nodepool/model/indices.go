package model

import (
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// Indices is a set of indices, kept as ranges: 0 to 999 and 1,500 are two entries.
// A set that is being loaded is written with a nil owner.
type Indices struct {
	ranges cow.Sorted[Range] // by First; none touches another
	count  int
}

// Range is the indices from First to Last, both included.
type Range struct {
	First, Last int32
	present     bool // tells 0 to 0 from none
}

// Len returns how many indices there are.
func (s Indices) Len() int { return s.count }

// Pieces returns how many ranges they make.
func (s Indices) Pieces() int { return s.ranges.Len() }

// Ranges yields the first and last of each range, rising.
func (s Indices) Ranges() iter.Seq2[int32, int32] { return s.RangesFrom(math.MinInt32) }

// RangesFrom is Ranges, for those that begin at or after an index.
func (s Indices) RangesFrom(index int32) iter.Seq2[int32, int32] {
	return func(yield func(int32, int32) bool) {
		for _, r := range s.ranges.From(int64(index)) {
			if !yield(r.First, r.Last) {
				return
			}
		}
	}
}

// All yields the indices, rising.
func (s Indices) All(yield func(int32) bool) {
	for first, last := range s.Ranges() {
		for index := first; index <= last; index++ {
			if !yield(index) {
				return
			}
		}
	}
}

// Gaps yields the ranges from 0 up to an end that are not in the set.
func (s Indices) Gaps(end int32) iter.Seq2[int32, int32] {
	return func(yield func(int32, int32) bool) {
		for first := s.Gap(0); first < end; {
			next := min(end, s.Next(first))
			if !yield(first, next-1) || next == end {
				return
			}
			first = s.Gap(next)
		}
	}
}

// ChangedSince yields the first index of each range that is not the same in an earlier set, in proportion to those.
func (s Indices) ChangedSince(earlier Indices) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for was, is := range s.ranges.Since(earlier.ranges) {
			if !is.present {
				is = was
			}
			if !yield(is.First) {
				return
			}
		}
	}
}

// before returns the last range that begins at or before an index, if there is one.
func (s Indices) before(index int32) Range {
	for _, r := range s.ranges.DownFrom(int64(index)) {
		return r
	}
	return Range{}
}

// Has reports whether an index is in the set.
func (s Indices) Has(index int32) bool {
	r := s.before(index)
	return r.present && r.Last >= index
}

// Gap returns the lowest index, from the given one on, that is not in the set.
func (s Indices) Gap(from int32) int32 {
	if r := s.before(from); r.present && r.Last >= from {
		return r.Last + 1
	}
	return from
}

// None is what Next returns when there is no index.
const None = math.MaxInt32

// Next returns the lowest index, from the given one on, that is in the set, or None.
func (s Indices) Next(from int32) int32 {
	if s.Has(from) {
		return from
	}
	for first := range s.RangesFrom(from) {
		return first
	}
	return None
}

func (s *Indices) put(owner *cow.Owner, first, last int32) {
	s.ranges.Set(owner, int64(first), Range{first, last, true})
	s.count += int(last-first) + 1
}

// Add puts in a range.
func (s *Indices) Add(owner *cow.Owner, first, last int32) {
	for r := s.before(last + 1); r.present && r.Last >= first-1; r = s.before(last + 1) {
		if r.First <= first && r.Last >= last {
			return
		}
		if first, last, s.count = min(first, r.First), max(last, r.Last), s.count-int(r.Last-r.First)-1; r.First == first {
			break // it is overwritten
		}
		s.ranges.Delete(owner, int64(r.First))
	}
	s.put(owner, first, last)
}

// Remove takes out whatever it has of a range.
func (s *Indices) Remove(owner *cow.Owner, first, last int32) {
	for r := s.before(last); r.present && r.Last >= first; r = s.before(last) {
		if s.count -= int(r.Last-r.First) + 1; r.Last > last {
			s.put(owner, last+1, r.Last)
		}
		if r.First < first {
			s.put(owner, r.First, first-1)
		} else {
			s.ranges.Delete(owner, int64(r.First))
		}
	}
}

// Set puts one index in, or takes it out.
func (s *Indices) Set(owner *cow.Owner, index int32, present bool) {
	if present {
		s.Add(owner, index, index)
	} else {
		s.Remove(owner, index, index)
	}
}

// Counts has a small number for each index: entry n has those whose number is above n.
type Counts []Indices

// Of returns an index's number.
func (c Counts) Of(index int32) (n int32) {
	for int(n) < len(c) && c[n].Has(index) {
		n++
	}
	return n
}

// Raised returns the counts with one more for an index.
func (c Counts) Raised(owner *cow.Owner, index int32) Counts {
	n := c.Of(index)
	if c = slices.Clone(c); int(n) == len(c) {
		c = append(c, Indices{})
	}
	c[n].Add(owner, index, index)
	return c
}
