package web

import (
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/ops"
)

type machinesPage struct {
	Filters  filters
	Machines []client.Machine
	Pager    pager
}

func (s *site) machines(v *visit) (answer, error) {
	list, err := s.ops.Machines(v.Context(), v.caller, client.MachineQuery{
		Nodepool: v.filter("nodepool"), State: nodepool.MachineState(v.filter("state")), Name: v.filter("name"),
		Page: client.Page{Limit: pageSize, Cursor: v.query.Get("cursor")},
	})
	// A pool's name is unknown until it has been typed whole.
	if err != nil && client.StatusOf(err) == 0 {
		return nil, err
	}
	current, err := s.ops.Config(v.Context(), v.caller)
	return page{Template: "machines", Title: "Machines", Live: true, Data: machinesPage{
		Filters: v.filters(searchField,
			field{Name: "nodepool", Label: "Nodepool", Options: choices("Any nodepool", config.Names(current.Nodepools))},
			field{Name: "state", Label: "State", Options: choices("Any state", []nodepool.MachineState{nodepool.Online, nodepool.Drained, nodepool.Down})}),
		Machines: list.Machines, Pager: v.cursorPager("machines", list.NextCursor),
	}}, err
}

type machinePage struct {
	Machine client.Machine
	Admin   bool
	Now     time.Time
	Work    []ops.Tenant
	Pager   pager
}

func (s *site) machine(v *visit) (answer, error) {
	machine, work, err := s.ops.MachineWork(v.Context(), v.caller, v.PathValue("name"))
	if err != nil {
		return nil, err
	}
	p := machinePage{Machine: machine, Admin: v.caller.IsAdmin(), Now: time.Now()}
	p.Work, p.Pager = paged(v, "work", pageSize, work)
	return page{Template: "machine", Title: machine.Name, Live: true, Data: p}, nil
}

func (s *site) resume(v *visit) (answer, error) {
	machine, err := s.ops.Resume(v.Context(), v.caller, v.PathValue("name"), int64(parsed(v.typed(), "id", wholeNumber(1))))
	drains := "no drain"
	if len(machine.Drains) > 0 {
		drains = prose.Count(len(machine.Drains), "other drain")
	}
	return redirect{machineURL(machine.Name), machine.Name + " is " + string(machine.State) + ", with " + drains + "."}, err
}
