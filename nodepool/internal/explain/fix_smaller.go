package explain

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// dial is one amount in a request that can be turned down.
type dial struct {
	unit, steps int64 // it stands at steps units
	lowest      int64
	set         func(s *model.Shape, value int64)
	words       func(value int64) string
}

func (q *inquiry) dials() (dials []dial) {
	resources := func(n *fleet.Need, whose string, set func(*model.Shape, string, int64)) {
		for _, a := range n.List {
			if a.Value == 0 || n.Whole && a.Name == quantity.Memory {
				continue
			}
			d := dial{unit: share.Unit(a.Name, q.Rules.Pool.Quantum), set: func(s *model.Shape, value int64) { set(s, a.Name, value) }}
			if a.Name == quantity.GPU && a.Value < quantity.WholeGPU {
				d.unit = 1 // but work that wants whole devices is not offered part of one
			}
			if d.steps = amount.Ceil(a.Value, d.unit); a.Name == quantity.Memory {
				a.Value = n.Asked
			}
			if a.Name == quantity.Memory || a.Name == quantity.CPU || q.obtainable(a.Name) {
				d.lowest = 1
			}
			d.words = func(value int64) string {
				return quantity.Amount{Name: a.Name, Value: value}.String() + whose + " instead of " + quantity.Format(a.Name, a.Value)
			}
			dials = append(dials, d)
		}
	}
	resources(&q.Worker, "", func(s *model.Shape, name string, value int64) { s.Resources = s.Resources.With(name, value) })
	if q.WithDriver {
		resources(q.Driver, " for the driver", func(s *model.Shape, name string, value int64) {
			s.Driver = &model.Driver{Resources: s.Driver.Resources.With(name, value)}
		})
	}
	for i, size := range q.Shape.Volumes {
		unit := share.Unit(quantity.Disk, 0)
		dials = append(dials, dial{
			unit: unit, steps: amount.Ceil(int64(size), unit), lowest: 1,
			set: func(s *model.Shape, value int64) {
				s.Volumes = slices.Clone(s.Volumes)
				s.Volumes[i] = quantity.Size(value)
			},
			words: func(value int64) string {
				return prose.Volumes([]quantity.Size{quantity.Size(value)}) + " instead of " + size.String()
			},
		})
	}
	return dials
}

// obtainable reports whether the job could ever have any of a resource. If so, asking for none is no remedy.
func (q *inquiry) obtainable(resource string) bool {
	limit, limited := q.Rules.Limit.Lookup(resource)
	none := limited && limit == 0 || q.first.Code == model.NoHostLargeEnough && q.first.Resource == resource && q.first.Detail == rules.NoneHasAny
	return !none && new(q.Fleet.Total(q.Rules.Pool.Root)).Get(resource) > 0
}

// smallerFixes turns down each amount that is enough by itself, as little as will do. If none is, it
// turns down all in proportion, and then each back up as far as it can go.
func (q *inquiry) smallerFixes(meets goal) (fixes []fix) {
	dials := q.dials()
	shapeAt := func(steps []int64) *model.Shape {
		return q.changed(func(s *model.Shape) {
			for i, d := range dials {
				if steps[i] < d.steps {
					d.set(s, steps[i]*d.unit)
				}
			}
		})
	}
	const whole = 1024
	scaled := func(part int64) []int64 {
		steps := make([]int64, len(dials))
		for i, d := range dials {
			steps[i] = max(d.lowest, amount.Scale(d.steps, part, whole))
		}
		return steps
	}
	raise := func(steps []int64, i int) {
		steps[i] = largest(steps[i]+1, dials[i].steps, func(value int64) bool {
			steps[i] = value
			return meets(shapeAt(steps))
		})
	}
	offer := func(steps []int64) {
		var words []string
		for i, d := range dials {
			if steps[i] < d.steps {
				words = append(words, d.words(steps[i]*d.unit))
			}
		}
		if len(words) > 0 {
			fixes = append(fixes, q.reshape("smaller_request", shapeAt(steps), "ask for %s", prose.List(words, "and")))
		}
	}

	if !meets(shapeAt(scaled(0))) {
		return nil
	}
	for i, d := range dials {
		steps := scaled(whole)
		if steps[i] = d.lowest; meets(shapeAt(steps)) {
			raise(steps, i)
			offer(steps)
		}
	}
	if len(fixes) == 0 {
		steps := scaled(largest(1, whole, func(part int64) bool { return meets(shapeAt(scaled(part))) }))
		for i := range dials {
			raise(steps, i)
		}
		offer(steps)
	}
	return fixes
}
