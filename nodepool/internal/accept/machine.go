package accept

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// MachineName checks one.
func MachineName(name string) *model.Error {
	if name != "" && (strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsSpace(r) }) || strings.Trim(name, ".") == "") {
		return cmp.Or(checkName("name", name), model.Refuse(model.Invalid, "name", "%q cannot name a machine: use a host name, with no spaces or slashes", name))
	}
	return checkName("name", name)
}

// Machine checks a spec.
func Machine(spec *model.MachineSpec) *model.Error {
	if err := cmp.Or(MachineName(spec.Name), checkResources("resources", spec.Resources, 1), checkLabels(spec.Labels),
		checkCount("ports", len(spec.Ports), maxPorts), checkCount("volumes", len(spec.Volumes), maxVolumes)); err != nil {
		return err
	}
	for _, name := range []string{quantity.Memory, quantity.CPU} {
		if _, stated := spec.Resources.Lookup(name); !stated {
			return model.Refuse(model.Invalid, "resources."+name, `is required, as in {"memory": "64GiB", "cpu": 16}`)
		}
	}
	if gpus := spec.Resources.Get(quantity.GPU); gpus%quantity.WholeGPU != 0 || gpus > model.MaxGPUs*quantity.WholeGPU {
		return model.Refuse(model.Invalid, "resources."+quantity.GPU, "is %s; give the number of whole devices, up to %d", quantity.Format(quantity.GPU, gpus), model.MaxGPUs)
	}
	for i, r := range spec.Ports {
		if r.First < 1 || r.Last > highestPort || r.First > r.Last {
			return model.Refuse(model.Invalid, fmt.Sprintf("ports[%d]", i), "must lie between 1 and %d, lowest first, as in 31000-32000", highestPort)
		}
		if slices.ContainsFunc(spec.Ports[:i], func(other model.PortRange) bool { return other.First <= r.Last && r.First <= other.Last }) {
			return model.Refuse(model.Invalid, fmt.Sprintf("ports[%d]", i), "overlaps an earlier range; list each port once")
		}
	}
	for i, v := range spec.Volumes {
		field := fmt.Sprintf("volumes[%d]", i)
		if err := checkName(field+".name", v.Name); err != nil {
			return err
		}
		if limit := quantity.Size(quantity.Max / 4 / maxVolumes); v.Size <= 0 || v.Size > limit {
			return model.Refuse(model.Invalid, field+".size", "must be more than 0 and at most %s", limit)
		}
		if slices.ContainsFunc(spec.Volumes[:i], func(other model.Volume) bool { return other.Name == v.Name }) {
			return model.Refuse(model.Invalid, field+".name", "repeats %q; give each volume its own name", v.Name)
		}
	}
	if spec.Agent != nil {
		return checkAgent(spec.Agent)
	}
	return nil
}

func checkAgent(a *model.Agent) *model.Error {
	for _, gpu := range a.GPUs {
		if err := checkText("gpus", gpu.Model, maxName); err != nil {
			return err
		}
	}
	return cmp.Or(checkLabels(a.Labels), checkText("user", a.OnlyUser, maxName), checkCount("gpus", len(a.GPUs), maxGPUs), checkText("gpu_error", a.GPUError, maxReason))
}

// Health checks what an agent says of itself.
func Health(h model.Health) *model.Error {
	for _, user := range h.NoAccount {
		if err := checkName("health.no_account", user); err != nil {
			return err
		}
	}
	for i, port := range h.BusyPorts {
		if port < 1 || port > highestPort || i > 0 && port <= h.BusyPorts[i-1] {
			return model.Refuse(model.Invalid, "health.busy_ports", "must be ports from 1 to %d, ascending", highestPort)
		}
	}
	return cmp.Or(checkText("health.fault", h.Fault, maxReason), checkCount("health.no_account", len(h.NoAccount), maxPinned))
}

func checkLabels(labels map[string]string) *model.Error {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if err := cmp.Or(checkName("labels", name), checkText("labels."+name, labels[name], maxName)); err != nil {
			return err
		}
	}
	return checkCount("labels", len(labels), maxLabels)
}

// Drain checks a drain whose start is not in the past.
func Drain(d model.Drain, now model.Time) *model.Error {
	switch {
	case d.At > now.Horizon():
		return model.Refuse(model.Invalid, "at", "is more than 100 years away; leave it out to drain now")
	case d.Until > now.Horizon():
		return model.Refuse(model.Invalid, "until", "is more than 100 years away; leave it out to drain until the machine is resumed")
	case d.Until != 0 && d.Until <= d.At:
		return model.Refuse(model.Invalid, "until", "is %s, which is not after the drain begins at %s", d.Until, d.At)
	}
	return checkText("reason", d.Reason, maxReason)
}
