package nodepool_test

import (
	"fmt"
	"testing"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// BenchmarkFirstPass submits 100,000 ordinary jobs to 1,000 empty machines, which have room for about half of them.
func BenchmarkFirstPass(b *testing.B) {
	for _, kind := range []struct {
		name, class string
		shapes      int
	}{{"alike", "fixed", 1}, {"all different", "fixed", 100_000}, {"fair", "normal", 200}} {
		b.Run(kind.name, func(b *testing.B) {
			machines, requests := make([]nodepool.MachineSpec, 1000), make([]nodepool.Request, 100_000)
			for i := range machines {
				machines[i] = nodepool.MachineSpec{Name: fmt.Sprint("node", i), Resources: quantity.List{{Name: "memory", Value: gib(50)}, {Name: "cpu", Value: 64_000}}}
			}
			for i := range requests {
				shape := i % kind.shapes
				requests[i].Shape = &nodepool.Shape{User: fmt.Sprint("user", shape%200), Class: kind.class, Resources: quantity.List{{Name: "cpu", Value: int64(1 + shape/200)}}}
			}
			empty := newSite(b, crowdedDocument)
			empty.do(func(c *nodepool.Cluster) error { return c.PutMachines(machines) })
			b.ReportAllocs()
			for b.Loop() {
				empty.copy().do(func(c *nodepool.Cluster) error {
					_, err := c.Submit(requests)
					return err
				})
			}
		})
	}
}
