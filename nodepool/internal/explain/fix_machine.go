package explain

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// machineFixes adds the smallest machines that give the job what it lacks. A job with a command gets
// none, since only an agent can register a machine that runs one.
func (q *inquiry) machineFixes() []fix {
	if q.Program != "" {
		return nil
	}
	v := fleet.Now
	if q.first.ActionBy != model.Nobody && q.first.Code != model.MaintenanceAhead {
		v = fleet.Empty
	}
	if q.Loose() {
		return q.inRoomiestGroup(v).machineFixes()
	}
	missing := q.missing(v)
	if missing == 0 && !q.WithDriver {
		return nil
	}
	each := min(missing, q.workersToAMachine())
	count := 1
	if each > 0 {
		count = (missing + each - 1) / each
	}
	if count > mostMachines {
		return nil
	}

	pool, _ := config.Find(q.World.Config.Document.Nodepools, q.Rules.Pool.Name)
	spec := q.modelMachine(each)
	spec.Labels = q.wantedLabels(pool.Selector)
	f := fix{kind: "add_machine"}
	names := q.unusedNames(q.Pinned, count)
	if len(names) < count {
		names = q.unusedNames(pool.Hosts, count)
		for i := 1; len(names) < count; i++ {
			names = q.unusedNames(append(names, "new-"+strconv.Itoa(i)), count)
		}
		if len(q.Pinned) > 0 {
			if q.Job.State != model.Deferred || q.first.ActionBy != model.Admin {
				return nil
			}
			f = q.reshape(f.kind, q.changed(func(s *model.Shape) { s.Machines = nil }), "drop the list of machines, and ")
		}
	}
	for _, name := range names {
		spec.Name = name
		f.Machines = append(f.Machines, spec)
		if q.World.Config.PoolOf(name, spec.Labels) != q.Rules.Pool {
			pool.Hosts, f.Nodepool = append(slices.Clip(pool.Hosts), name), &pool
		}
	}
	has := &fleet.Need{List: spec.Resources, Ports: q.Worker.Ports, Volumes: q.Worker.Volumes}
	where := pool.Name
	if q.Group != nil {
		where += " and " + q.Group.String()
	}
	f.text += fmt.Sprintf("add %s with %s to nodepool %s (applying this registers %s, which must really exist)",
		prose.Count(count, "machine"), rules.NeedText(has), where, prose.List(names, "and"))
	return []fix{f}
}

// inRoomiestGroup returns the inquiry of a loose ask, kept to the group that lacks least, or else to a new one.
func (q *inquiry) inRoomiestGroup(v fleet.View) *inquiry {
	best, least := q.within(q.In(cmp.Or(q.wantedLabels(nil)[q.Together], "new"))), math.MaxInt
	for grouped := range q.Groups(nil) {
		if missing := q.within(grouped).missing(v); missing < least {
			best, least = q.within(grouped), missing
		}
	}
	return best
}

// workersToAMachine is as many workers as the roomiest suitable machine holds, so that a new one need be no larger.
func (q *inquiry) workersToAMachine() int {
	most := 1
	if len(q.Worker.Ports)+len(q.Worker.Volumes) == 0 {
		for _, m := range q.suitableMachines() {
			most = max(most, q.Holds(new(m.Space(fleet.Empty)), &q.Worker, q.Workers))
		}
	}
	return most
}

// modelMachine holds some workers and the driver, and has whole CPUs and GPUs.
func (q *inquiry) modelMachine(workers int) (spec model.MachineSpec) {
	size := q.Worker.Size.Times(workers)
	if q.WithDriver {
		size.Add(&q.Driver.Size, 1)
	}
	if size.Memory == 0 {
		size.Memory = q.Rules.Pool.Quantum
	}
	size.CPU = max(1, amount.Ceil(size.CPU, 1000)) * 1000
	size.GPU = devicesFor(q.Worker.Size.GPU, workers) * quantity.WholeGPU
	if q.WithDriver {
		size.GPU += devicesFor(q.Driver.Size.GPU, 1) * quantity.WholeGPU
	}
	spec.Resources = size.List()
	spare := 1 << 16
	for _, port := range q.Worker.Ports {
		for port == 0 || port == spare && slices.Contains(q.Worker.Ports, port) {
			spare--
			port = spare
		}
		spec.Ports = append(spec.Ports, model.PortRange{First: port, Last: port})
	}
	slices.SortFunc(spec.Ports, func(a, b model.PortRange) int { return a.First - b.First })
	for i, size := range q.Worker.Volumes {
		spec.Volumes = append(spec.Volumes, model.Volume{Name: quantity.Disk + strconv.Itoa(i+1), Size: size})
	}
	return spec
}

// devicesFor returns how many GPUs some processes need: five of 0.4 need three.
func devicesFor(each int64, processes int) int64 {
	if each == 0 || each >= quantity.WholeGPU {
		return each / quantity.WholeGPU * int64(processes)
	}
	return amount.Ceil(int64(processes), quantity.WholeGPU/each)
}

// wantedLabels meets the pool's selector and, where it can, the job's constraints.
func (q *inquiry) wantedLabels(selector map[string]string) map[string]string {
	labels := map[string]string{}
	for _, k := range q.Constraints {
		if _, set := labels[k.Label]; k.Op == model.In {
			labels[k.Label] = k.Values[0]
		} else if k.Op == model.Exists && !set {
			labels[k.Label] = "yes"
		}
	}
	if q.Group != nil {
		labels[q.Together] = q.Group.Values[0]
	}
	maps.Copy(labels, selector)
	return labels
}

// unusedNames returns up to count of some names, those that no machine has.
func (q *inquiry) unusedNames(candidates []string, count int) (names []string) {
	for _, name := range candidates {
		if len(names) < count && q.Fleet.Named(name) == nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
