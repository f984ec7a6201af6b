package model

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/prose"
)

// The limits on an array.
const (
	MaxTasks     = 10_000_000
	MaxTaskIndex = math.MaxInt32 - 1
	// mostInterleaved is how many indices a list may have if its ranges lie within each other, as 0-8:2,1-9:4 do.
	mostInterleaved = 100_000
)

// Array is a list of task indices, rising. A task's position is its place in the list, from 0: in 1,5,10-90:10
// the task with index 20 has position 3. The scheduler goes by positions, which have no gaps.
type Array struct{ spans []span }

type span struct {
	first, last, step int32
	position          int32 // of first
}

func (s span) count() int32 { return (s.last-s.first)/s.step + 1 }

// ParseArray reads a list such as 0-999 or 1,5,10-90:10, in any order.
func ParseArray(text string) (Array, error) {
	var spans []span
	total := 0
	for part := range strings.SplitSeq(text, ",") {
		s, err := parseSpan(strings.TrimSpace(part))
		if err != nil {
			return Array{}, err
		}
		if spans, total = append(spans, s), total+int(s.count()); total > MaxTasks {
			return Array{}, errors.New("has more than 10,000,000 indices: split it into several jobs")
		}
	}
	byFirst := func(a, b span) int { return cmp.Compare(a.first, b.first) }
	slices.SortFunc(spans, byFirst)
	a, clash := joined(spans)
	if clash >= 0 && total <= mostInterleaved {
		var singles []span
		for _, s := range spans {
			for i := range s.count() {
				singles = append(singles, span{first: s.first + i*s.step, last: s.first + i*s.step, step: 1})
			}
		}
		slices.SortFunc(singles, byFirst)
		if a, clash = joined(singles); clash >= 0 {
			return Array{}, fmt.Errorf("has index %d twice: list each index once", clash)
		}
	} else if clash >= 0 {
		return Array{}, fmt.Errorf("has ranges that overlap, from %d: list each index once, and let each range end before the next begins", clash)
	}
	return a, nil
}

// joined returns the array of some sorted spans, and the first index at which one begins within another, or -1.
func joined(spans []span) (a Array, clash int32) {
	for i, s := range spans {
		if i > 0 && s.first <= spans[i-1].last {
			return a, s.first
		}
		a.add(s.first, s.last, s.step)
	}
	return a, -1
}

func parseSpan(text string) (span, error) {
	if text == "" {
		return span{}, errors.New("has an empty entry: write it like 0-999 or 1,5,10-90:10")
	} else if strings.Contains(text, "%") {
		return span{}, errors.New("has a %: give the most that may run at once as max_running")
	}
	ends, step, stepped := strings.Cut(text, ":")
	first, last, ranged := strings.Cut(ends, "-")
	if !ranged {
		last = first
	}
	if !stepped {
		step = "1"
	}
	var numbers [3]int32
	for i, word := range [...]string{first, last, step} {
		n, err := strconv.ParseUint(strings.TrimSpace(word), 10, 64)
		if errors.Is(err, strconv.ErrSyntax) || stepped && !ranged {
			return span{}, fmt.Errorf("has %s, which is not an index or a range: write it like 0-999 or 1,5,10-90:10", prose.Quote(text))
		} else if numbers[i] = int32(n); n > MaxTaskIndex {
			return span{}, fmt.Errorf("has %s, but no index may be above %d", prose.Quote(text), MaxTaskIndex)
		}
	}
	s := span{first: numbers[0], last: numbers[1], step: numbers[2]}
	if s.first > s.last || s.step == 0 {
		return s, fmt.Errorf("has %s, which holds no index: put the lower end first, with a step of 1 or more", prose.Quote(text))
	}
	s.last -= (s.last - s.first) % s.step
	return s, nil
}

// Numbered returns the array of the indices from 0 to count-1.
func Numbered(count int) Array { return Array{[]span{{last: int32(count) - 1, step: 1}}} }

// add takes indices that are above all that it has.
func (a *Array) add(first, last, step int32) {
	if first == last {
		step = 1
	}
	if n := len(a.spans); n > 0 && step == 1 && a.spans[n-1].step == 1 && a.spans[n-1].last+1 == first {
		a.spans[n-1].last = last
	} else {
		a.spans = append(a.spans, span{first, last, step, int32(a.Len())})
	}
}

// Len returns how many tasks there are.
func (a Array) Len() int {
	if len(a.spans) == 0 {
		return 0
	}
	last := a.spans[len(a.spans)-1]
	return int(last.position + last.count())
}

// Equal reports whether two arrays are spelt alike.
func (a Array) Equal(other Array) bool { return slices.Equal(a.spans, other.spans) }

// String spells the array as ParseArray reads it.
func (a Array) String() string {
	var text []byte
	for i, s := range a.spans {
		if i > 0 {
			text = append(text, ',')
		}
		if text = strconv.AppendInt(text, int64(s.first), 10); s.last > s.first {
			text = strconv.AppendInt(append(text, '-'), int64(s.last), 10)
		}
		if s.step > 1 {
			text = strconv.AppendInt(append(text, ':'), int64(s.step), 10)
		}
	}
	return string(text)
}

// at returns the spans from the one that has a position on.
func (a Array) at(position int32) []span {
	i, _ := slices.BinarySearchFunc(a.spans, position+1, func(s span, after int32) int { return cmp.Compare(s.position, after) })
	return a.spans[i-1:]
}

// from returns the spans that end at or after an index.
func (a Array) from(index int32) []span {
	i, _ := slices.BinarySearchFunc(a.spans, index, func(s span, index int32) int { return cmp.Compare(s.last, index) })
	return a.spans[i:]
}

// Index returns the index of the task at a position.
func (a Array) Index(position int32) int32 {
	s := a.at(position)[0]
	return s.first + (position-s.position)*s.step
}

// Position returns the position of the first task whose index is the given one or higher, and whether it is that one.
func (a Array) Position(index int32) (position int32, found bool) {
	spans := a.from(index)
	if len(spans) == 0 {
		return int32(a.Len()), false
	}
	s := spans[0]
	past := int64(max(0, index-s.first))
	return s.position + int32((past+int64(s.step)-1)/int64(s.step)), index >= s.first && past%int64(s.step) == 0
}

// Subset returns the array of the tasks at some ranges of positions, which must rise.
func (a Array) Subset(positions iter.Seq2[int32, int32]) (subset Array) {
	for first, last := range positions {
		for _, s := range a.at(first) {
			if s.position > last {
				break
			}
			subset.add(s.first+max(0, first-s.position)*s.step, s.first+min(s.count()-1, last-s.position)*s.step, s.step)
		}
	}
	return subset
}

// Covers reports whether the array has every index that another has.
func (a Array) Covers(other Array) bool {
	count := 0
	for first, last := range other.Positions(a) {
		count += int(last-first) + 1
	}
	return count == other.Len()
}

// Positions yields, in rising ranges, the positions of the tasks whose indices another array has too.
func (a Array) Positions(other Array) iter.Seq2[int32, int32] {
	return func(yield func(int32, int32) bool) {
		for _, o := range other.spans {
			for _, s := range a.from(o.first) {
				if s.first > o.last {
					break
				}
				first, _ := a.Position(max(s.first, o.first))
				end, _ := a.Position(min(s.last, o.last) + 1)
				if s.step%o.step == 0 { // all of them are in step with the other's, or none
					if first < end && (a.Index(first)-o.first)%o.step == 0 && !yield(first, end-1) {
						return
					}
					continue
				}
				for position := first; position < end; position++ {
					if (s.first+(position-s.position)*s.step-o.first)%o.step == 0 && !yield(position, position) {
						return
					}
				}
			}
		}
	}
}
