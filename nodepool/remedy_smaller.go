package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// dial is one amount in a request that can be turned down.
type dial struct {
	unit, steps int64 // it stands at steps units
	lowest      int64
	set         func(s *Shape, value int64)
	words       func(value int64) string
}

func (q *inquiry) dials() (dials []dial) {
	resources := func(n *need, whose string, set func(*Shape, string, int64)) {
		for _, a := range n.list {
			if a.Value == 0 || n.whole && a.Name == quantity.Memory {
				continue
			}
			d := dial{unit: unitOf(a.Name, q.rules.Pool.Quantum), set: func(s *Shape, value int64) { set(s, a.Name, value) }}
			if d.steps = sharesFor(a.Value, d.unit); a.Name == quantity.Memory {
				a.Value = n.asked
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
	resources(&q.worker, "", func(s *Shape, name string, value int64) { s.Resources = s.Resources.With(name, value) })
	if q.withDriver {
		resources(q.driver, " for the driver", func(s *Shape, name string, value int64) {
			s.Driver = &Driver{Resources: s.Driver.Resources.With(name, value)}
		})
	}
	for i, size := range q.shape.Volumes {
		unit := unitOf(quantity.Disk, 0)
		dials = append(dials, dial{
			unit: unit, steps: sharesFor(int64(size), unit), lowest: 1,
			set: func(s *Shape, value int64) {
				s.Volumes = slices.Clone(s.Volumes)
				s.Volumes[i] = quantity.Size(value)
			},
			words: func(value int64) string {
				return volumesText([]quantity.Size{quantity.Size(value)}) + " instead of " + size.String()
			},
		})
	}
	return dials
}

// obtainable reports whether the job could ever have any of a resource. If so, asking for none is no remedy.
func (q *inquiry) obtainable(resource string) bool {
	limit, limited := q.rules.Limit.Lookup(resource)
	none := limited && limit == 0 || q.first.code == NoHostLargeEnough && q.first.resource == resource && q.first.have == 0
	return !none && q.c.pool(q.rules.Pool.Root.Index).basis.get(resource) > 0
}

// smallerFixes turns down each amount that is enough by itself, as little as will do. If none is, it
// turns down all in proportion, and then each back up as far as it can go.
func (q *inquiry) smallerFixes(meets goal) (fixes []fix) {
	dials := q.dials()
	shapeAt := func(steps []int64) *Shape {
		return q.changed(func(s *Shape) {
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
			steps[i] = max(d.lowest, scale(d.steps, part, whole))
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
