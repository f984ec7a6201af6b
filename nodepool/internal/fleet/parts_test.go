package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/nodepool/model"
)

func TestOnlyOfferedPortsAreCounted(t *testing.T) {
	var taken PortSet
	taken.add([]int{1, 62, 63, 64, 65, 127, 128, 200, 65535})
	edges := []int{1, 2, 63, 64, 65, 126, 127, 128, 129, 65534, 65535}
	for i, first := range edges {
		for _, last := range edges[i:] {
			h := &Host{Spec: &model.MachineSpec{Ports: []model.PortRange{{First: first, Last: last}}}, Agent: &model.Agent{BusyPorts: []int{65, 66}}}
			want := 0
			for port := first; port <= last; port++ {
				if taken.Has(port) && h.hasPort(port) {
					want++
				}
			}
			assert.Equal(t, want, taken.offeredBy(h), "%d-%d", first, last)
		}
	}
}
