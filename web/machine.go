package web

import (
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/ops"
)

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
	f := v.typed()
	id := parsed(f, "id", wholeNumber(1))
	if f.Refused() { // with no id, every drain would end
		return nil, missing("the form names no drain")
	}
	machine, err := s.ops.Resume(v.Context(), v.caller, v.PathValue("name"), int64(id))
	drains := "no drain"
	if len(machine.Drains) > 0 {
		drains = prose.Count(len(machine.Drains), "other drain")
	}
	return redirect{machineURL(machine.Name), machine.Name + " is " + string(machine.State) + ", with " + drains + "."}, err
}

func (s *site) setLogin(v *visit) (answer, error) {
	machine, err := s.ops.SetLogin(v.Context(), v.caller, v.PathValue("name"), v.typed().Get("login") == "true")
	if machine.Login {
		return redirect{machineURL(machine.Name), "People on " + machine.Name + " need no token now."}, err
	}
	return redirect{machineURL(machine.Name), machine.Name + " is not a login machine."}, err
}
