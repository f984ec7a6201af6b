package tree

import (
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/internal/accept"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// PutMachines adds machines or replaces their specs, all or none. A machine keeps its work, its
// drains and whether it is down.
func (s *State) PutMachines(specs []model.MachineSpec) error {
	if err := s.checkMachines(specs); err != nil {
		return err
	}
	for i := range specs {
		if m := s.fleet.Named(specs[i].Name); m == nil {
			s.putMachine(&model.Machine{ID: s.fleet.LastID() + 1, MachineSpec: specs[i]})
		} else if !m.Spec.Equal(&specs[i]) {
			record := *m.Record
			record.MachineSpec = specs[i]
			s.putMachine(&record)
		}
	}
	return nil
}

func (s *State) checkMachines(specs []model.MachineSpec) *model.Error {
	var total amount.Vec
	for i := range s.cfg.Pools {
		total.Add(&s.fleet.Pool(i).Total, 1)
	}
	seen := make(map[string]bool, len(specs))
	for i := range specs {
		spec := &specs[i]
		err := accept.Machine(spec)
		if err == nil && seen[spec.Name] {
			err = model.Refuse(model.Invalid, "name", "%s is listed twice; list each machine once", spec.Name)
		}
		if seen[spec.Name] = true; err == nil {
			if m := s.fleet.Named(spec.Name); m != nil {
				total.Add(&m.Total, -1)
			}
			total.Add(new(fleet.WithVolumes(amount.Of(spec.Resources), spec.Volumes)), 1)
			for _, a := range total.List() {
				if a.Value > quantity.Max {
					err = model.Refuse(model.Invalid, "resources."+a.Name, "would make the cluster's total too large to count; check the unit")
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

// putMachine is the only way in which a machine's record changes.
func (s *State) putMachine(record *model.Machine) {
	pool := s.cfg.PoolOf(record.Name, record.Labels)
	if m := s.fleet.Get(record.ID); m != nil {
		s.vacate(m, pool.Index != m.Pool, record.Shuns)
	}
	s.fleet.Put(record, s.now)
	for _, o := range s.fleet.Get(record.ID).Occupants {
		s.shares.Retag(&o, pool.Index)
	}
	s.followDrain(record)
	s.agenda.refitted = append(s.agenda.refitted, record.ID)
	s.news(pool)
	s.gain(record.ID)
}

// vacate withdraws what was planned for a machine that is about to change or, perhaps, to leave its pool.
func (s *State) vacate(m *fleet.Machine, leaves bool, shuns []model.Shun) {
	if m.Hold != nil && leaves {
		s.setHold(m.Hold.Job, nil)
	}
	for _, o := range slices.Clone(m.Occupants) {
		if o.Phase == model.Promised {
			s.withdraw(o.Job)
		}
	}
	if !slices.Equal(shuns, m.Record.Shuns) {
		for _, shun := range slices.Concat(shuns, m.Record.Shuns) {
			s.agenda.reshunned = append(s.agenda.reshunned, shun.Work)
		}
	}
	s.news(s.cfg.Pools[m.Pool])
}

func (s *State) knownMachine(name string) (*fleet.Machine, error) {
	if m := s.fleet.Named(name); m != nil {
		return m, nil
	}
	return nil, model.Refuse(model.NotFound, "", "there is no machine %q", name)
}

// RemoveMachine forgets a machine that has no work.
func (s *State) RemoveMachine(name string) error {
	m, err := s.knownMachine(name)
	if err != nil {
		return err
	}
	var jobs []model.JobID
	for _, o := range m.Occupants {
		if o.Phase != model.Promised {
			jobs = append(jobs, o.Job)
		}
	}
	if len(jobs) > 0 {
		return model.Refuse(model.Conflict, "", "machine %s still has the work of %s; drain it and wait, or end that work", name, prose.Jobs(slices.Compact(jobs)))
	}
	s.vacate(m, true, nil)
	s.fleet.Remove(s.fleet.Get(m.ID))
	s.agenda.refitted = append(s.agenda.refitted, m.ID)
	return nil
}

// amend changes a copy of a machine's record, which stands unless the change is refused.
func (s *State) amend(name string, change func(*model.Machine) *model.Error) error {
	m, err := s.knownMachine(name)
	if err != nil {
		return err
	}
	was, record := m.Record, *m.Record
	if err := change(&record); err != nil {
		return err
	} else if reflect.DeepEqual(&record, was) {
		return nil
	}
	if s.putMachine(&record); record.Down && !was.Down {
		s.loseMachine(record.ID)
	}
	return nil
}

// SetDown records that a machine's agent has fallen silent, or has returned.
func (s *State) SetDown(name string, down bool) error {
	return s.amend(name, func(m *model.Machine) *model.Error {
		m.Down = down
		return nil
	})
}

// SetShuns replaces the work that is kept off a machine.
func (s *State) SetShuns(name string, shuns []model.Shun) error {
	return s.amend(name, func(m *model.Machine) *model.Error {
		m.Shuns = shuns
		return nil
	})
}
