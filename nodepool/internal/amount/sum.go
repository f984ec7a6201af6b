package amount

import (
	"math/bits"
	"slices"

	"github.com/berth/berth/nodepool/quantity"
)

// Sum adds up vecs exactly. Jobs that can never fit may together want more than 64 bits can hold.
type Sum struct {
	memory, cpu, gpu wide
	rest             map[string]wide // without zeros
}

// wide is a 128-bit integer in two's complement.
type wide struct{ high, low uint64 }

// product takes a value that is not negative.
func product(value, times int64) wide {
	high, low := bits.Mul64(uint64(value), uint64(times))
	if times < 0 {
		high -= uint64(value)
	}
	return wide{high, low}
}

func (w wide) plus(other wide) wide {
	low, carry := bits.Add64(w.low, other.low, 0)
	return wide{w.high + other.high + carry, low}
}

// narrow takes a value that is not negative, and stops at quantity.Max.
func (w wide) narrow() int64 {
	if w.high != 0 {
		return quantity.Max
	}
	return int64(min(w.low, quantity.Max))
}

// Add adds n times v, n being negative to subtract.
func (s *Sum) Add(v *Vec, n int64) {
	s.Merge(&Sum{memory: product(v.Memory, n), cpu: product(v.CPU, n), gpu: product(v.GPU, n)})
	for _, a := range v.Rest {
		s.addRest(a.Name, product(a.Value, n))
	}
}

// Merge adds another sum.
func (s *Sum) Merge(other *Sum) {
	s.memory, s.cpu, s.gpu = s.memory.plus(other.memory), s.cpu.plus(other.cpu), s.gpu.plus(other.gpu)
	if other.rest != nil {
		for name, value := range other.rest {
			s.addRest(name, value)
		}
	}
}

func (s *Sum) addRest(name string, value wide) {
	if s.rest == nil {
		s.rest = map[string]wide{}
	}
	if s.rest[name] = s.rest[name].plus(value); s.rest[name] == (wide{}) {
		delete(s.rest, name)
	}
}

// With returns the total of two sums.
func (s *Sum) With(other *Sum) *Sum {
	var total Sum
	total.Merge(s)
	total.Merge(other)
	return &total
}

// List is as Vec.List.
func (s *Sum) List() quantity.List {
	list := Vec{Memory: s.memory.narrow(), CPU: s.cpu.narrow(), GPU: s.gpu.narrow()}.List()
	for name, value := range s.rest {
		list = append(list, quantity.Amount{Name: name, Value: value.narrow()})
	}
	slices.SortFunc(list, func(a, b quantity.Amount) int { return quantity.CompareNames(a.Name, b.Name) })
	return list
}
