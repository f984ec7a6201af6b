package nodepool

import (
	"math"
	"math/bits"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// vec is a quantity.List in the form used for arithmetic. Amounts may be negative.
type vec struct {
	memory, cpu, gpu int64
	rest             quantity.List // by name, without zeros; never changed in place
}

func vecOf(list quantity.List) vec {
	var v vec
	for _, a := range list {
		switch {
		case a.Name == quantity.Memory:
			v.memory = a.Value
		case a.Name == quantity.CPU:
			v.cpu = a.Value
		case a.Name == quantity.GPU:
			v.gpu = a.Value
		case a.Value != 0:
			v.rest = append(v.rest, a)
		}
	}
	return v
}

// list always states memory and cpu, and other resources where they are not 0.
func (v vec) list() quantity.List {
	list := append(make(quantity.List, 0, 3+len(v.rest)),
		quantity.Amount{Name: quantity.Memory, Value: v.memory}, quantity.Amount{Name: quantity.CPU, Value: v.cpu})
	list = append(list, v.rest...)
	if v.gpu != 0 {
		list = list.With(quantity.GPU, v.gpu)
	}
	return list
}

func (v *vec) get(name string) int64 {
	switch name {
	case quantity.Memory:
		return v.memory
	case quantity.CPU:
		return v.cpu
	case quantity.GPU:
		return v.gpu
	}
	return v.rest.Get(name)
}

// add adds n times other, n being negative to subtract.
func (v *vec) add(other *vec, n int64) {
	v.memory += other.memory * n
	v.cpu += other.cpu * n
	v.gpu += other.gpu * n
	if len(other.rest) > 0 {
		v.addRest(other.rest, n)
	}
}

func (v *vec) addRest(other quantity.List, n int64) {
	rest := v.rest
	for _, a := range other {
		rest = rest.With(a.Name, rest.Get(a.Name)+a.Value*n)
	}
	v.rest = slices.DeleteFunc(rest, func(a quantity.Amount) bool { return a.Value == 0 })
}

func (v vec) plus(other *vec) vec {
	v.add(other, 1)
	return v
}

func (v vec) minus(other *vec) vec {
	v.add(other, -1)
	return v
}

func (v *vec) times(n int) (product vec) {
	product.add(v, int64(n))
	return product
}

// combine applies pick, which is min or max, to each resource.
func (v vec) combine(other *vec, pick func(a, b int64) int64) vec {
	result := vec{memory: pick(v.memory, other.memory), cpu: pick(v.cpu, other.cpu), gpu: pick(v.gpu, other.gpu)}
	for _, a := range slices.Concat(v.rest, other.rest) {
		if value := pick(v.rest.Get(a.Name), other.rest.Get(a.Name)); value != 0 {
			result.rest = result.rest.With(a.Name, value)
		}
	}
	return result
}

func least(a, b int64) int64 { return min(a, b) }
func most(a, b int64) int64  { return max(a, b) }

func (v *vec) equal(other *vec) bool {
	return v.memory == other.memory && v.cpu == other.cpu && v.gpu == other.gpu && slices.Equal(v.rest, other.rest)
}

func (v *vec) negative() bool {
	return v.memory|v.cpu|v.gpu < 0 || slices.ContainsFunc(v.rest, func(a quantity.Amount) bool { return a.Value < 0 })
}

// usable is 0 in everything if v is negative in anything: a machine that is over has no room.
func (v vec) usable() vec {
	if v.negative() {
		return vec{}
	}
	return v
}

func (v *vec) covers(need *vec) bool {
	if v.memory < need.memory || v.cpu < need.cpu || v.gpu < need.gpu {
		return false
	}
	for _, a := range need.rest {
		if v.rest.Get(a.Name) < a.Value {
			return false
		}
	}
	return true
}

// holds returns how many times need fits in v, up to limit.
func (v *vec) holds(need *vec, limit int) int {
	if !v.covers(need) {
		return 0
	}
	n := int64(limit)
	fit := func(have, each int64) {
		if n > 1 && each > 0 {
			n = min(n, have/each)
		}
	}
	fit(v.memory, need.memory)
	fit(v.cpu, need.cpu)
	fit(v.gpu, need.gpu)
	for _, a := range need.rest {
		fit(v.rest.Get(a.Name), a.Value)
	}
	return int(n)
}

// shareBits is the precision of a dominant share: the whole of a resource is 1<<shareBits.
const shareBits = 52

// shareOf returns v's dominant share: its largest fraction of any resource in total. Equal fractions
// give equal shares. With 15GiB and 1 CPU of 60GiB and 8 CPUs, it is a quarter.
func (v *vec) shareOf(total *vec) int64 {
	share := max(fraction(v.memory, total.memory), fraction(v.cpu, total.cpu), fraction(v.gpu, total.gpu))
	for _, a := range v.rest {
		share = max(share, fraction(a.Value, total.rest.Get(a.Name)))
	}
	return share
}

func fraction(part, whole int64) int64 {
	if part <= 0 || whole <= 0 {
		return 0
	}
	return max(1, scale(part, 1<<shareBits, whole))
}

// scale returns value × numerator / denominator, rounded down, and at most quantity.Max.
func scale(value, numerator, denominator int64) int64 {
	high, low := bits.Mul64(uint64(value), uint64(numerator))
	if high >= uint64(denominator) {
		return quantity.Max
	}
	quotient, _ := bits.Div64(high, low, uint64(denominator))
	return int64(min(quotient, quantity.Max))
}

// The indexes know memory, cpu and gpu. They only narrow a search; the predicates decide.

// offering is v as room that a need may look for.
func (v *vec) offering(tags uint64) cow.Trait {
	return cow.Trait{X: v.memory, Y: v.cpu, Z: v.gpu, Tags: tags}
}

// flip turns a need into the trait by which room finds it, and room into the search for such needs.
func flip(t cow.Trait) cow.Trait { return cow.Trait{X: -t.X, Y: -t.Y, Z: -t.Z, Tags: t.Tags} }

// tighter returns the amounts that are within both bounds, with a's tags.
func tighter(a, b cow.Trait) cow.Trait {
	return cow.Trait{X: min(a.X, b.X), Y: min(a.Y, b.Y), Z: min(a.Z, b.Z), Tags: a.Tags}
}

const allTags = math.MaxUint64

var (
	// boundless is room for any need.
	boundless = cow.Trait{X: quantity.Max, Y: quantity.Max, Z: quantity.Max, Tags: allTags}
	// roomless is room for none. Flipped, it finds only entries whose trait is boundless.
	roomless = cow.Trait{X: -1, Y: -1, Z: -1, Tags: plainTag}
)
