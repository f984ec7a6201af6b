package web

import (
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/ops"
)

type machinesPage struct {
	Admin         bool
	Join          *client.Token // just made
	Sick, Drained int
	Filters       filters
	Machines      []machineRow
	Pager         pager
}

type machineRow struct {
	client.Machine
	Ailment string
}

var machineStateFilter = field{Name: "state", Label: "State", Options: choices("Any state", []nodepool.MachineState{nodepool.Online, nodepool.Drained, nodepool.Down})}

// machines lists them. Posted to, it also makes the line that joins more, so that they appear below it as they do.
func (s *site) machines(v *visit) (answer, error) {
	floor, err := s.ops.Floor(v.Context(), v.caller, v.floorQuery())
	if err != nil {
		return nil, err
	}
	var sick, drained, well []ops.Glance
	for _, m := range floor {
		switch {
		case m.Sick:
			sick = append(sick, m)
		case m.State == nodepool.Drained:
			drained = append(drained, m)
		default:
			well = append(well, m)
		}
	}
	p := machinesPage{Admin: v.caller.IsAdmin(), Sick: len(sick), Drained: len(drained)}
	if v.posted() {
		token, err := s.ops.JoinLine(v.Context(), v.caller)
		if p.Join = &token; err != nil {
			return nil, err
		}
	}
	floor, p.Pager = paged(v, "machines", pageSize, slices.Concat(sick, drained, well))
	machines, err := s.ops.Occupancies(v.Context(), v.caller, floor)
	if err != nil {
		return nil, err
	}
	for _, m := range machines {
		p.Machines = append(p.Machines, machineRow{m.Machine, ailment(m.Machine)})
	}
	pool, err := s.poolFilter(v)
	p.Filters = v.filters(searchField, pool, machineStateFilter)
	return page{Template: "machines", Title: "Machines", Live: true, Data: p}, err
}
