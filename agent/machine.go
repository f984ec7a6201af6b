package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/rs/zerolog"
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

func (m Machine) describe(ctx context.Context, log zerolog.Logger) (client.Join, error) {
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
	if _, stated := resources.Lookup(quantity.GPU); !stated {
		if gpus, err := countGPUs(ctx); err != nil {
			log.Warn().Err(err).Msg("nvidia-smi failed, so no GPU is offered")
		} else if gpus > 0 {
			resources = resources.With(quantity.GPU, int64(gpus))
		}
	}
	return client.Join{Resources: resources, Labels: m.Labels, Ports: m.Ports, Volumes: m.Volumes}, nil
}

func countGPUs(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	indices, err := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=index", "--format=csv,noheader").Output()
	if errors.Is(err, exec.ErrNotFound) {
		return 0, nil
	}
	return len(bytes.Fields(indices)), err
}
