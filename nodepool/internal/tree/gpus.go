package tree

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// SetGPUs records which devices a machine's processes really have, as its agent knows. They differ from those granted
// only if an agent of format 1 started them, which chose for itself. Any other process that is in their way is given
// other devices: the agent has not started it.
func (s *State) SetGPUs(machine string, held []model.HeldGPUs) error {
	m, err := s.knownMachine(machine)
	if err != nil {
		return err
	}
	id, moved := m.ID, false
	for _, h := range held {
		gpus := slices.Compact(slices.Sorted(slices.Values(h.GPUs)))
		if _, p, err := s.process(h.Job, h.Serial); err == nil && p.MachineID == id && !slices.Equal(p.GPUs, gpus) &&
			int64(len(gpus)) == amount.Ceil(p.Resources.Get(quantity.GPU), quantity.WholeGPU) {
			s.setGPUs(p, gpus)
			moved = true
		}
	}
	if !moved {
		return nil
	}
	s.vacate(s.fleet.Get(id), false, m.Record.Shuns)
	for _, o := range slices.Clone(s.fleet.Get(id).Occupants) {
		if s.fleet.Get(id).Overcommits(&o) && !slices.ContainsFunc(held, func(h model.HeldGPUs) bool { return h.Job == o.Job && h.Serial == o.Serial }) {
			s.setGPUs(o.Process, nil)
		}
	}
	s.dealGPUs(id)
	s.gain(id)
	return nil
}

func (s *State) setGPUs(p *model.Process, gpus []int) {
	s.revise(s.editOf(p), p, func(p *model.Process) { p.GPUs = gpus })
}

func lacksGPUs(o fleet.Occupant) bool { return o.Size.GPU > 0 && len(o.GPUs) == 0 }

// dealGPUs gives devices to those of a machine's processes that are charged for some and have none, as in format 1.
func (s *State) dealGPUs(id int64) {
	for _, phase := range [...]model.Phase{model.Active, model.Stopping, model.Promised} {
		for _, o := range slices.Clone(s.fleet.Get(id).Occupants) {
			if o.Phase != phase || !lacksGPUs(o) {
				continue
			}
			var dealt model.Process
			view := fleet.Now
			if phase == model.Promised {
				view = fleet.Later
			}
			if new(s.fleet.Get(id).Space(view)).Equip(&fleet.Need{Size: *o.Size, Whole: o.Whole}, []*model.Process{&dealt}); dealt.GPUs != nil {
				s.setGPUs(o.Process, dealt.GPUs)
			}
		}
	}
}

// detoursToStart returns, by machine, the devices that a cleared group of promised processes must take in place of theirs.
func (s *State) detoursToStart(group []*model.Process) (byMachine map[int64]fleet.Detours) {
	for _, p := range group {
		if _, known := byMachine[p.MachineID]; known || len(p.GPUs) == 0 {
			continue
		} else if byMachine == nil {
			byMachine = map[int64]fleet.Detours{}
		}
		if byMachine[p.MachineID], _ = s.fleet.Get(p.MachineID).DetoursToStart(startingWith(s.Job(p.Job), p)); byMachine[p.MachineID] != nil {
			s.agenda.vacated = append(s.agenda.vacated, p.MachineID)
		}
	}
	return byMachine
}

// clearGPUs moves promises off the devices of a victim that is to stay, and reports whether it could. It leaves alone
// a promise that is to be dropped, which may be nil.
func (s *State) clearGPUs(victim, dropped *model.Process) bool {
	m := s.fleet.Get(victim.MachineID)
	detours, enough := m.DetoursToKeep(victim, dropped)
	if detours == nil {
		return enough
	}
	for _, o := range slices.Clone(m.Occupants) {
		if gpus := detours.Of(o.Process); o.Phase == model.Promised && o.Process != dropped && !slices.Equal(gpus, o.GPUs) {
			s.setGPUs(o.Process, gpus)
		}
	}
	s.agenda.vacated = append(s.agenda.vacated, m.ID)
	return true
}
