package agent

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// The labels that say what a machine's GPUs are, where all are alike.
const (
	gpuModelLabel  = "gpu_model"
	gpuMemoryLabel = "gpu_memory"
)

// device is a GPU as nvidia-smi lists it.
type device struct {
	nodepool.GPU
	uuid string
}

// describeGPUs adds the GPUs that the agent may hand out. A count that the operator stated wins over the list.
func describeGPUs(ctx context.Context, join *client.Join) error {
	count, stated := join.Resources.Lookup(quantity.GPU)
	if count /= quantity.WholeGPU; stated && count == 0 {
		return nil
	}
	devices, err := listDevices(ctx)
	if err != nil {
		join.GPUError = oneLine(err.Error())
	}
	visible, limited := os.LookupEnv(devicesVariable)
	if limited {
		devices = visibleDevices(devices, visible, stated && len(devices) == 0)
	}
	if stated && limited && int64(len(devices)) < count {
		return fmt.Errorf("--gpu is %d, but CUDA_VISIBLE_DEVICES=%s leaves %d: make them agree, or leave one out", count, visible, len(devices))
	} else if stated {
		devices = devices[:min(count, int64(len(devices)))]
	}
	if len(devices) == 0 {
		return nil
	}
	for _, d := range devices {
		join.GPUs = append(join.GPUs, d.GPU)
	}
	if !stated {
		join.Resources = join.Resources.With(quantity.GPU, int64(len(devices))*quantity.WholeGPU)
	}
	first := devices[0]
	if first.Model != "" && !slices.ContainsFunc(devices, func(d device) bool { return d.Model != first.Model }) {
		labels := map[string]string{gpuModelLabel: first.Model}
		if first.Memory > 0 {
			labels[gpuMemoryLabel] = first.Memory.String()
		}
		maps.Copy(labels, join.Labels)
		join.Labels = labels
	}
	return nil
}

// listDevices returns none, and no error, on a machine without nvidia-smi.
func listDevices(ctx context.Context) ([]device, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	query := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=index,uuid,name,memory.total", "--format=csv,noheader,nounits")
	query.WaitDelay = time.Second // with a wedged driver it cannot be killed
	var complaint bytes.Buffer
	query.Stderr = &complaint
	listing, err := query.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("nvidia-smi failed (%w): %s %s", err, listing, &complaint)
	}
	return parseDevices(listing)
}

func parseDevices(listing []byte) (devices []device, err error) {
	reader := csv.NewReader(bytes.NewReader(listing))
	reader.FieldsPerRecord, reader.TrimLeadingSpace = 4, true
	rows, err := reader.ReadAll()
	for i := 0; err == nil && i < len(rows); i++ {
		d := device{uuid: rows[i][1], GPU: nodepool.GPU{Model: strings.TrimSpace(rows[i][2])}}
		d.Index, err = strconv.Atoi(rows[i][0])
		mebibytes, _ := strconv.ParseInt(strings.TrimSpace(rows[i][3]), 10, 32) // it is [N/A] where memory is shared with the host
		d.Memory = quantity.Size(mebibytes * mebibyte)
		devices = append(devices, d)
	}
	if err != nil {
		return nil, fmt.Errorf("nvidia-smi did not list GPUs: %s", listing)
	}
	return devices, nil
}

// visibleDevices reads CUDA_VISIBLE_DEVICES as CUDA does: indices or beginnings of UUIDs, up to the first
// that names no one device. With trust, there is no list, and any index is taken to exist.
func visibleDevices(all []device, visible string, trust bool) (devices []device) {
	for word := range strings.SplitSeq(visible, ",") {
		word = strings.TrimSpace(word)
		index, err := strconv.ParseUint(word, 10, 16)
		named := slices.DeleteFunc(slices.Clone(all), func(d device) bool {
			if err == nil {
				return d.Index != int(index)
			}
			return !strings.HasPrefix(word, "GPU-") || !strings.HasPrefix(d.uuid, word)
		})
		if trust && err == nil {
			named = []device{{GPU: nodepool.GPU{Index: int(index)}}}
		}
		if len(named) != 1 || slices.Contains(devices, named[0]) {
			break
		}
		devices = append(devices, named[0])
	}
	return devices
}

// heldGPUs returns the devices of the live processes. It needs a.mu.
func (a *agent) heldGPUs() (held []client.HeldGPUs) {
	for id, p := range a.processes {
		if p.exit == nil && len(p.gpus) > 0 {
			held = append(held, client.HeldGPUs{ID: id, GPUs: p.gpus})
		}
	}
	return held
}
