package agent

import (
	"context"
	"fmt"
	"maps"
	"runtime"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

const mebibyte = 1 << 20

// Machine is what the operator adds to, or puts in place of, what the agent measures.
type Machine struct {
	ReserveMemory quantity.Size // kept back from measured memory, for the system
	Resources     quantity.List
	Labels        map[string]string
	Ports         []string
	Volumes       []nodepool.Volume
}

func (m Machine) describe(ctx context.Context) (client.Join, error) {
	resources := m.Resources
	if _, stated := resources.Lookup(quantity.Memory); !stated {
		memory, err := mem.VirtualMemoryWithContext(ctx)
		if err != nil {
			return client.Join{}, fmt.Errorf("cannot measure memory, so state it with --resource memory=SIZE: %w", err)
		}
		total := int64(memory.Total) / mebibyte * mebibyte
		if total <= int64(m.ReserveMemory) {
			return client.Join{}, fmt.Errorf("a reserve of %s leaves none of this machine's %s: lower --reserve-memory", m.ReserveMemory, quantity.Size(total))
		}
		resources = resources.With(quantity.Memory, total-int64(m.ReserveMemory))
	}
	if _, stated := resources.Lookup(quantity.CPU); !stated {
		resources = resources.With(quantity.CPU, int64(runtime.NumCPU())*1000)
	}
	join := client.Join{Resources: resources, Labels: maps.Clone(m.Labels), Ports: m.Ports, Volumes: m.Volumes}
	return join, describeGPUs(ctx, &join)
}
