package nodepool

import (
	"maps"
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// PutMachines adds machines or replaces their specs, all or none. A machine keeps its work, its
// drains and whether it is down.
func (c *Cluster) PutMachines(specs []MachineSpec) error {
	if err := c.checkMachines(specs); err != nil {
		return err
	}
	for i := range specs {
		record := &Machine{MachineSpec: specs[i]}
		switch m := c.machineNamed(record.Name); {
		case m == nil:
			c.command()
			c.addMachine(record)
		case !m.spec.equal(&record.MachineSpec):
			c.command()
			*record = *m.record
			record.MachineSpec = specs[i]
			c.setRecord(m.id, record)
		}
	}
	return nil
}

func (c *Cluster) checkMachines(specs []MachineSpec) *Error {
	var total vec
	for p := range c.pools.All() {
		total.add(&p.total, 1)
	}
	seen := make(map[string]bool, len(specs))
	for i := range specs {
		spec := &specs[i]
		err := checkMachine(spec)
		if err == nil && seen[spec.Name] {
			err = refuse(Invalid, "name", "%s is listed twice; list each machine once", spec.Name)
		}
		if seen[spec.Name] = true; err == nil {
			if m := c.machineNamed(spec.Name); m != nil {
				total.add(&m.total, -1)
			}
			total.add(new(withVolumes(vecOf(spec.Resources), spec.Volumes)), 1)
			for _, a := range total.list() {
				if a.Value > quantity.Max {
					err = refuse(Invalid, "resources."+a.Name, "would make the cluster's total too large to count; check the unit")
				}
			}
		}
		if err != nil {
			err.Item = i
			return err
		}
	}
	return nil
}

func (s *MachineSpec) equal(other *MachineSpec) bool {
	return reflect.DeepEqual(s.Agent, other.Agent) && slices.Equal(s.Resources, other.Resources) && maps.Equal(s.Labels, other.Labels) &&
		slices.Equal(s.Ports, other.Ports) && slices.Equal(s.Volumes, other.Volumes)
}

func (c *Cluster) addMachine(record *Machine) {
	m := &machine{owner: c.owner, host: newHost(c.newID(), &record.MachineSpec, c.cfg), record: record}
	c.machines.Set(c.owner, m.id, m)
	c.machineIDs.Set(c.owner, record.Name, m.id)
	c.mount(m)
	c.refleet()
	c.reshun(record.Name, nil, record.Shuns)
	c.agenda.grew = true
	c.noteMachine(record.Name, record)
}

// refleet notes that the hosts are not what they were.
func (c *Cluster) refleet() { c.catalog, c.agenda.resized = new(catalog), true }

// setRecord changes anything about a machine.
func (c *Cluster) setRecord(id int64, record *Machine) {
	c.withdrawFrom(id)
	m := c.editMachine(id)
	respecified, wasOnline := !m.spec.equal(&record.MachineSpec), m.online
	if m.heldFor != 0 && c.cfg.PoolOf(record.Name, record.Labels).Index != m.pool {
		c.setHold(m.pool, nil)
	}
	c.unmount(m)
	c.reshun(record.Name, m.record.Shuns, record.Shuns)
	if m.record = record; respecified {
		m.host = newHost(id, &record.MachineSpec, c.cfg)
		c.refleet()
	}
	c.mount(m)
	// A reason may name the machine as drained or down, so any change counts as growth.
	c.agenda.grew = true
	if wasOnline && !m.online {
		c.agenda.lost = append(c.agenda.lost, m.host)
	}
	c.agenda.shrank = c.agenda.shrank || respecified || wasOnline && !m.online
	c.noteMachine(record.Name, record)
}

func (c *Cluster) withdrawFrom(id int64) {
	for _, p := range slices.Clone(c.machines.Get(id).processes) {
		if p.Phase == Promised {
			c.withdraw(p.Job)
		}
	}
}

// noteMachine records a machine's latest state for the next commit; nil if it has been removed.
func (c *Cluster) noteMachine(name string, record *Machine) {
	if c.changedMachines == nil {
		c.changedMachines = map[string]*Machine{}
	}
	c.changedMachines[name] = record
}

func (c *Cluster) knownMachine(name string) (*machine, *Error) {
	if m := c.machineNamed(name); m != nil {
		return m, nil
	}
	return nil, refuse(NotFound, "", "there is no machine %q", name)
}

// RemoveMachine forgets a machine that has no work.
func (c *Cluster) RemoveMachine(name string) error {
	m, err := c.knownMachine(name)
	if err != nil {
		return err
	}
	var jobs []JobID
	for _, p := range m.processes {
		if p.Phase != Promised {
			jobs = append(jobs, p.Job)
		}
	}
	if len(jobs) > 0 {
		return refuse(Conflict, "", "machine %s still has the work of %s; drain it and wait, or end that work", name, jobList(jobs))
	}
	c.command()
	c.withdrawFrom(m.id)
	if m.heldFor != 0 {
		c.setHold(m.pool, nil)
	}
	c.unmount(c.editMachine(m.id))
	c.reshun(name, m.record.Shuns, nil)
	c.machines.Set(c.owner, m.id, nil)
	c.machineIDs.Delete(c.owner, name)
	c.refleet()
	c.agenda.shrank = true
	c.noteMachine(name, nil)
	return nil
}

func jobList(ids []JobID) string {
	slices.Sort(ids)
	return prose.Jobs(slices.Compact(ids))
}

// SetDown records that a machine's agent has fallen silent, or has returned.
func (c *Cluster) SetDown(name string, down bool) error {
	return c.amend(name, func(m *Machine) { m.Down = down })
}

func (c *Cluster) amend(name string, change func(*Machine)) error {
	m, err := c.knownMachine(name)
	if err != nil {
		return err
	}
	was, record := m.record, *m.record
	if change(&record); reflect.DeepEqual(&record, was) {
		return nil
	}
	c.command()
	if c.setRecord(m.id, &record); record.Down && !was.Down {
		c.loseMachine(m.id)
	}
	return nil
}
