package nodepool

import (
	"math/bits"
	"slices"

	"github.com/berth/berth/nodepool/quantity"
)

// sum adds up vecs exactly. Jobs that can never fit may together want more than 64 bits can hold.
type sum struct {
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

// add adds n times v, n being negative to subtract.
func (s *sum) add(v *vec, n int64) {
	s.merge(&sum{memory: product(v.memory, n), cpu: product(v.cpu, n), gpu: product(v.gpu, n)})
	for _, a := range v.rest {
		s.addRest(a.Name, product(a.Value, n))
	}
}

func (s *sum) merge(other *sum) {
	s.memory, s.cpu, s.gpu = s.memory.plus(other.memory), s.cpu.plus(other.cpu), s.gpu.plus(other.gpu)
	if other.rest != nil {
		for name, value := range other.rest {
			s.addRest(name, value)
		}
	}
}

func (s *sum) addRest(name string, value wide) {
	if s.rest == nil {
		s.rest = map[string]wide{}
	}
	if s.rest[name] = s.rest[name].plus(value); s.rest[name] == (wide{}) {
		delete(s.rest, name)
	}
}

// with returns the total of two sums.
func (s *sum) with(other *sum) *sum {
	var total sum
	total.merge(s)
	total.merge(other)
	return &total
}

// list is as vec.list.
func (s *sum) list() quantity.List {
	list := vec{memory: s.memory.narrow(), cpu: s.cpu.narrow(), gpu: s.gpu.narrow()}.list()
	for name, value := range s.rest {
		list = append(list, quantity.Amount{Name: name, Value: value.narrow()})
	}
	slices.SortFunc(list, func(a, b quantity.Amount) int { return quantity.CompareNames(a.Name, b.Name) })
	return list
}
