// Package share owns the books of who holds what: one tree of holders, and the caps on them.
//
// A holder is a level, a class, a team, an account or a job. A level is the classes that are served together; an
// account is one user's work in one class and team. Nothing here depends on the tree's depth but the making of it.
// It promises that every sum follows from the processes booked, and every order from those and the stored turns and uses.
package share

import (
	"math"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// Share is how well a holder is served: its largest fraction of any one resource of its tree of pools, over
// its weight. With 15GiB and 1 CPU of 60GiB and 8 CPUs, and a weight of 1, it is a quarter.
//
// It is the bits of a float64, which order as the numbers do. Division is correctly rounded, so equal
// fractions give equal shares, on any processor.
type Share int64

// Basis is the totals by which shares are measured.
type Basis struct {
	total     amount.Vec
	tolerance int64 // the configuration's
}

// newBasis rounds each total down to three figures, counting memory in shares and disk in MiB: 12,345 CPUs
// count as 12,300. That only tilts how one resource counts against another, and it saves reordering every
// fair-share job whenever a machine joins a large cluster.
func newBasis(total amount.Vec, quantum, tolerance int64) *Basis {
	list := total.List()
	for i, a := range list {
		step := Unit(a.Name, quantum)
		for a.Value/step >= 1000 {
			step *= 10
		}
		if a.Value >= step {
			list[i].Value -= a.Value % step
		}
	}
	return &Basis{amount.Of(list), tolerance}
}

// Unit is the finest step in which a resource is worth stating.
func Unit(resource string, quantum int64) int64 {
	switch resource {
	case quantity.Memory:
		return quantum
	case quantity.Disk:
		return 1 << 20
	case quantity.GPU:
		return quantity.WholeGPU
	}
	return 1
}

// Of returns the share that some use comes to.
func (b *Basis) Of(use *amount.Vec, weight float64) Share {
	return b.With(use, &amount.Vec{}, 0, weight)
}

// With is Of for some use and n times more, n being negative for a loss.
func (b *Basis) With(use, more *amount.Vec, n int64, weight float64) Share {
	return b.scaled(use, more, n, 1, weight)
}

// Bar returns the least that a rival must be left with, for a holder to take more from it by fair share: what the holder would
// come to, and no less than its present share and the tolerance. At 5%, one with 10 processes may leave a rival 11, and one with 100, 105.
func (b *Basis) Bar(use, more *amount.Vec, weight float64) Share {
	return max(b.With(use, more, 1, weight), b.Lead(use, weight))
}

// Lead is the least Bar for some use.
func (b *Basis) Lead(use *amount.Vec, weight float64) Share {
	const one = 1_000_000
	return b.scaled(use, use, 0, float64(one+b.tolerance), one*weight)
}

func (b *Basis) scaled(use, more *amount.Vec, n int64, scale, weight float64) Share {
	part := func(used, total int64) Share {
		if used <= 0 || total <= 0 {
			return 0
		}
		return bitsOf(float64(used) * scale / (float64(total) * weight))
	}
	largest := max(part(use.Memory+n*more.Memory, b.total.Memory), part(use.CPU+n*more.CPU, b.total.CPU), part(use.GPU+n*more.GPU, b.total.GPU))
	for i := 0; len(use.Rest)+len(more.Rest) > 0 && i < len(b.total.Rest); i++ {
		a := &b.total.Rest[i]
		largest = max(largest, part(use.Rest.Get(a.Name)+n*more.Rest.Get(a.Name), a.Value))
	}
	return largest
}

// InKind returns the basis for only the resources that either of two amounts has. It takes an empty buffer.
func (b *Basis) InKind(one, other *amount.Vec, buffer quantity.List) Basis {
	for _, a := range b.total.Rest {
		if one.Rest.Get(a.Name)|other.Rest.Get(a.Name) != 0 {
			buffer = append(buffer, a)
		}
	}
	return Basis{amount.Vec{
		Memory: b.total.Memory * min(1, one.Memory|other.Memory), CPU: b.total.CPU * min(1, one.CPU|other.CPU), GPU: b.total.GPU * min(1, one.GPU|other.GPU), Rest: buffer,
	}, b.tolerance}
}

func bitsOf(f float64) Share { return Share(math.Float64bits(f)) }

// Fraction returns the share as a number.
func (s Share) Fraction() float64 { return math.Float64frombits(uint64(s)) }

// At returns amounts just above those at which use comes to a share: 15GiB and 2 CPUs for a quarter of 60GiB and 8.
func (b *Basis) At(s Share, weight float64) cow.Trait {
	most := func(total int64) int64 {
		if at := s.Fraction() * weight * float64(total) * (1 + 1e-12); total > 0 && at < quantity.Max/2 {
			return int64(at)
		}
		return quantity.Max
	}
	return cow.Trait{X: most(b.total.Memory), Y: most(b.total.CPU), Z: most(b.total.GPU), V: quantity.Max, Tags: math.MaxUint64}
}

// Floor is like At, but returns amounts just below, and in W the share.
func (b *Basis) Floor(s Share, weight float64) cow.Trait {
	floor := b.At(bitsOf(s.Fraction()*(1-1e-9)), weight)
	floor.W = int64(s)
	return floor
}

// Slack bounds the processes that a holder could lose together and keep a share, given the Floor of that. It can say something only when
// one resource alone gives the holder that share: with 40GiB of 100GiB and no CPUs to speak of, a tenth leaves 30GiB.
func (h *Holder) Slack(floor *cow.Trait) cow.Trait {
	x, y, z := h.Use.Memory-floor.X, h.Use.CPU-floor.Y, h.Use.GPU-floor.Z
	return cow.Trait{X: h.slack(floor, x, y, z), Y: h.slack(floor, y, x, z), Z: h.slack(floor, z, x, y)}
}

// MemorySlack is the X of Slack. Searches ask it of every process that they pass.
func (h *Holder) MemorySlack(floor *cow.Trait) int64 {
	return h.slack(floor, h.Use.Memory-floor.X, h.Use.CPU-floor.Y, h.Use.GPU-floor.Z)
}

// slack takes how far one resource is above the floor, and how far the other two are.
func (h *Holder) slack(floor *cow.Trait, own, second, third int64) int64 {
	if h.untraced >= Share(floor.W) && len(h.Use.Rest) > 0 || max(second, third) > 0 {
		return quantity.Max
	}
	return own
}
