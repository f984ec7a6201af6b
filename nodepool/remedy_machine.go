package nodepool

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// machineFixes adds the smallest machines that give the job what it lacks. A job with a command gets
// none, since only an agent can register a machine that runs one.
func (q *inquiry) machineFixes() []fix {
	if q.command {
		return nil
	}
	v := nowView
	if q.first.actor() != Nobody && q.first.code != MaintenanceAhead {
		v = emptyView
	}
	missing := q.missing(v)
	if missing == 0 && !q.withDriver {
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

	pool, _ := config.Find(q.c.cfg.Document.Nodepools, q.rules.Pool.Name)
	model := q.modelMachine(each)
	model.Labels = q.wantedLabels(pool.Selector)
	f := fix{kind: "add_machine"}
	names := q.unusedNames(q.pinned, count)
	if len(names) < count {
		names = q.unusedNames(pool.Hosts, count)
		for i := 1; len(names) < count; i++ {
			names = q.unusedNames(append(names, "new-"+strconv.Itoa(i)), count)
		}
		if len(q.pinned) > 0 {
			if q.job.State != Deferred || q.first.actor() != Admin {
				return nil
			}
			f = q.reshape(f.kind, q.changed(func(s *Shape) { s.Machines = nil }), "drop the list of machines, and ")
		}
	}
	for _, name := range names {
		model.Name = name
		f.Machines = append(f.Machines, model)
		if q.c.cfg.PoolOf(name, model.Labels) != q.rules.Pool {
			pool.Hosts, f.Nodepool, f.reframes = append(slices.Clip(pool.Hosts), name), &pool, true
		}
	}
	has := need{list: model.Resources, ports: q.worker.ports, volumes: q.worker.volumes}
	f.text += fmt.Sprintf("add %s with %s to nodepool %s (applying this registers %s, which must really exist)",
		prose.Count(count, "machine"), has.describe(), pool.Name, prose.List(names, "and"))
	return []fix{f}
}

// workersToAMachine is as many workers as the roomiest suitable machine holds, so that a new one need be no larger.
func (q *inquiry) workersToAMachine() int {
	most := 1
	if len(q.worker.ports)+len(q.worker.volumes) == 0 {
		for _, m := range q.suitableMachines() {
			most = max(most, new(q.c.spaceOf(m, emptyView)).count(q.ask, &q.worker, q.workers))
		}
	}
	return most
}

// modelMachine holds some workers and the driver, and has whole CPUs.
func (q *inquiry) modelMachine(workers int) (spec MachineSpec) {
	size := q.worker.size.times(workers)
	if q.withDriver {
		size.add(&q.driver.size, 1)
	}
	if size.memory == 0 {
		size.memory = q.rules.Pool.Quantum
	}
	size.cpu = max(1, sharesFor(size.cpu, 1000)) * 1000
	spec.Resources = size.list()
	spare := 1 << 16
	for _, port := range q.worker.ports {
		for port == 0 || port == spare && slices.Contains(q.worker.ports, port) {
			spare--
			port = spare
		}
		spec.Ports = append(spec.Ports, PortRange{port, port})
	}
	slices.SortFunc(spec.Ports, func(a, b PortRange) int { return a.First - b.First })
	for i, size := range q.worker.volumes {
		spec.Volumes = append(spec.Volumes, Volume{Name: quantity.Disk + strconv.Itoa(i+1), Size: size})
	}
	return spec
}

// wantedLabels meets the pool's selector and, where it can, the job's constraints.
func (q *inquiry) wantedLabels(selector map[string]string) map[string]string {
	labels := map[string]string{}
	for _, k := range q.constraints {
		if _, set := labels[k.Label]; k.Op == In {
			labels[k.Label] = k.Values[0]
		} else if k.Op == Exists && !set {
			labels[k.Label] = "yes"
		}
	}
	maps.Copy(labels, selector)
	return labels
}

// unusedNames returns up to count of some names, those that no machine has.
func (q *inquiry) unusedNames(candidates []string, count int) (names []string) {
	for _, name := range candidates {
		if len(names) < count && q.c.machineNamed(name) == nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
