// Package quantity holds exact amounts of resources and time, and their spellings.
package quantity

import (
	"cmp"
	"slices"
	"time"
)

// The resources that have a meaning of their own. Any other name is a whole count.
const (
	Memory = "memory" // bytes
	CPU    = "cpu"    // thousandths of a CPU
	Disk   = "disk"   // bytes
	GPU    = "gpu"    // thousandths of a device
)

// WholeGPU is one device.
const WholeGPU = 1000

// InThousandths reports whether a resource's amounts are thousandths of what people count.
func InThousandths(name string) bool { return name == CPU || name == GPU }

// Max bounds every amount, so that the sum of two cannot overflow.
const Max = 1<<62 - 1

// Size is a number of bytes.
type Size int64

// Duration is a length of time, spelt as 90s, 1h30m or 2d.
type Duration time.Duration

// Amount is so much of one resource, in that resource's unit.
type Amount struct {
	Name  string
	Value int64
}

// List holds each resource at most once, in the order of CompareNames. A stated 0 is kept, since
// for a limit or a request it differs from saying nothing. A List is never changed once shared.
type List []Amount

// CompareNames orders resources: memory, cpu, then the rest by name.
func CompareNames(a, b string) int {
	if a == b {
		return 0
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

func rank(name string) int {
	switch name {
	case Memory:
		return 0
	case CPU:
		return 1
	}
	return 2
}

// Lookup returns the amount of a resource, and whether the list states one.
func (l List) Lookup(name string) (int64, bool) {
	for _, a := range l {
		if a.Name == name {
			return a.Value, true
		}
	}
	return 0, false
}

// Get returns the amount of a resource, 0 if the list does not state it.
func (l List) Get(name string) int64 {
	value, _ := l.Lookup(name)
	return value
}

// With returns a copy in which the resource has the given value.
func (l List) With(name string, value int64) List {
	i, found := l.position(name)
	if found {
		l = slices.Clone(l)
		l[i].Value = value
		return l
	}
	return slices.Concat(l[:i], List{{name, value}}, l[i:])
}

// Plus returns a new list with n times another added, and without zeros.
func (l List) Plus(other List, n int64) List {
	sum := append(make(List, 0, max(len(l), len(other))), l...)
	for _, a := range other {
		i, found := sum.position(a.Name)
		if !found {
			sum = slices.Insert(sum, i, Amount{Name: a.Name})
		}
		sum[i].Value += a.Value * n
	}
	return slices.DeleteFunc(sum, func(a Amount) bool { return a.Value == 0 })
}

func (l List) position(name string) (int, bool) {
	return slices.BinarySearchFunc(l, name, func(a Amount, name string) int { return CompareNames(a.Name, name) })
}
