// Package amount does exact arithmetic on resources. It owns no state.
package amount

import (
	"cmp"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// Vec is a quantity.List in the form used for arithmetic. Amounts may be negative.
type Vec struct {
	Memory, CPU, GPU int64
	Rest             quantity.List // by name, without zeros; never changed in place
}

// Of converts a list.
func Of(list quantity.List) (v Vec) {
	for _, a := range list {
		switch {
		case a.Name == quantity.Memory:
			v.Memory = a.Value
		case a.Name == quantity.CPU:
			v.CPU = a.Value
		case a.Name == quantity.GPU:
			v.GPU = a.Value
		case a.Value != 0:
			v.Rest = append(v.Rest, a)
		}
	}
	return v
}

// List always states memory and cpu, and other resources where they are not 0.
func (v Vec) List() quantity.List {
	list := append(make(quantity.List, 0, 2+len(v.Rest)), quantity.Amount{Name: quantity.Memory, Value: v.Memory}, quantity.Amount{Name: quantity.CPU, Value: v.CPU})
	if list = append(list, v.Rest...); v.GPU != 0 {
		list = list.With(quantity.GPU, v.GPU)
	}
	return list
}

// Get returns the amount of one resource.
func (v *Vec) Get(name string) int64 {
	switch name {
	case quantity.Memory:
		return v.Memory
	case quantity.CPU:
		return v.CPU
	case quantity.GPU:
		return v.GPU
	}
	return v.Rest.Get(name)
}

// Add adds n times other, n being negative to subtract.
func (v *Vec) Add(other *Vec, n int64) {
	v.Memory += other.Memory * n
	v.CPU += other.CPU * n
	v.GPU += other.GPU * n
	if len(other.Rest) > 0 {
		v.addRest(other.Rest, n)
	}
}

func (v *Vec) addRest(other quantity.List, n int64) {
	if len(v.Rest) == 0 && n == 1 {
		v.Rest = other
	} else {
		v.Rest = v.Rest.Plus(other, n)
	}
}

// Plus returns the sum.
func (v Vec) Plus(other *Vec) Vec {
	v.Add(other, 1)
	return v
}

// Minus returns the difference.
func (v Vec) Minus(other *Vec) Vec {
	v.Add(other, -1)
	return v
}

// Times returns n of v.
func (v *Vec) Times(n int) (product Vec) {
	product.Add(v, int64(n))
	return product
}

// WithDisk returns v with so many more bytes of disk.
func (v Vec) WithDisk(bytes int64) Vec {
	if bytes > 0 {
		v.addRest(quantity.List{{Name: quantity.Disk, Value: bytes}}, 1)
	}
	return v
}

// Min returns the lesser in each resource.
func (v *Vec) Min(other *Vec) Vec {
	return Vec{min(v.Memory, other.Memory), min(v.CPU, other.CPU), min(v.GPU, other.GPU), combine(v.Rest, other.Rest, func(a, b int64) int64 { return min(a, b) })}
}

// Max returns the greater in each resource.
func (v *Vec) Max(other *Vec) Vec {
	return Vec{max(v.Memory, other.Memory), max(v.CPU, other.CPU), max(v.GPU, other.GPU), combine(v.Rest, other.Rest, func(a, b int64) int64 { return max(a, b) })}
}

func combine(x, y quantity.List, pick func(a, b int64) int64) (result quantity.List) {
	if len(x)+len(y) == 0 {
		return nil
	}
	for _, a := range slices.Concat(x, y) {
		if value := pick(x.Get(a.Name), y.Get(a.Name)); value != 0 {
			result = result.With(a.Name, value)
		}
	}
	return result
}

// Equal reports whether the two are the same in every resource.
func (v *Vec) Equal(other *Vec) bool {
	return v.Memory == other.Memory && v.CPU == other.CPU && v.GPU == other.GPU && slices.Equal(v.Rest, other.Rest)
}

// Compare orders by memory, then CPU, then GPU, then the rest by name.
func (v *Vec) Compare(other *Vec) int {
	return cmp.Or(cmp.Compare(v.Memory, other.Memory), cmp.Compare(v.CPU, other.CPU), cmp.Compare(v.GPU, other.GPU),
		slices.CompareFunc(v.Rest, other.Rest, func(a, b quantity.Amount) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value))
		}))
}

// Negative reports whether any amount is.
func (v *Vec) Negative() bool {
	return v.Memory|v.CPU|v.GPU < 0 || slices.ContainsFunc(v.Rest, func(a quantity.Amount) bool { return a.Value < 0 })
}

// Usable is 0 in everything if v is negative in anything: a machine that is over has no room.
func (v Vec) Usable() Vec {
	if v.Negative() {
		return Vec{}
	}
	return v
}

// Covers reports whether need fits in v.
func (v *Vec) Covers(need *Vec) bool {
	if v.Memory < need.Memory || v.CPU < need.CPU || v.GPU < need.GPU {
		return false
	}
	for _, a := range need.Rest {
		if v.Rest.Get(a.Name) < a.Value {
			return false
		}
	}
	return true
}

// Holds returns how many times need fits in v, up to limit. 10GiB and 4 CPUs hold two of 3GiB and 2 CPUs.
func (v *Vec) Holds(need *Vec, limit int) int {
	if !v.Covers(need) {
		return 0
	}
	n := int64(limit)
	fit := func(have, each int64) {
		if n > 1 && each > 0 {
			n = min(n, have/each)
		}
	}
	fit(v.Memory, need.Memory)
	fit(v.CPU, need.CPU)
	fit(v.GPU, need.GPU)
	for _, a := range need.Rest {
		fit(v.Rest.Get(a.Name), a.Value)
	}
	return int(n)
}

// Bulk puts disk and the counted resources in one figure, which is at least as great for room as for a process that it holds.
// One counted unit weighs as 64TiB, so that the disk of a machine that has none left does not hide that.
func (v *Vec) Bulk() (bulk int64) {
	const unit = 1 << 46
	for _, a := range v.Rest {
		if a.Value = max(0, a.Value); a.Name != quantity.Disk {
			a.Value = min(a.Value, quantity.Max/unit) * unit
		}
		bulk += min(a.Value, quantity.Max-bulk)
	}
	return bulk
}

// Trait is v as the indexes know it: memory, cpu, gpu and Bulk. They only narrow a search; the predicates decide.
func (v *Vec) Trait(tags uint64) cow.Trait {
	return cow.Trait{X: v.Memory, Y: v.CPU, Z: v.GPU, V: v.Bulk(), Tags: tags}
}

// Ceil returns how many units it takes to hold an amount: 16GiB takes 2 of 15GiB.
func Ceil(amount, unit int64) int64 { return amount/unit + min(1, amount%unit) }

// Scale returns value × numerator / denominator, rounded down and at most quantity.Max, with no overflow on the way.
func Scale(value, numerator, denominator int64) int64 {
	high, low := bits.Mul64(uint64(value), uint64(numerator))
	if high >= uint64(denominator) {
		return quantity.Max
	}
	quotient, _ := bits.Div64(high, low, uint64(denominator))
	return int64(min(quotient, quantity.Max))
}

// lately has some of the amounts that Shared has given out.
var lately [1 << 12]atomic.Pointer[Vec]

// Shared returns a copy that must not be changed, and is likely to be the one that equal amounts have been given. So
// the many processes of few sizes cost little memory, and a search finds their sizes in the processor's cache.
func (v Vec) Shared() *Vec {
	const scatter = 0x9e3779b97f4a7c15
	slot := &lately[((uint64(v.Memory)*scatter>>20+uint64(v.CPU))*scatter+uint64(v.GPU))*scatter>>52]
	known := slot.Load()
	if known == nil || !known.Equal(&v) {
		known = new(v)
		slot.Store(known)
	}
	return known
}
