package web

import (
	"cmp"
	"slices"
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

type drainPage struct {
	ID      int64 // of the drain that is being changed; 0 for a new one
	Name    string
	Form    *form
	Fields  []field
	Effects []effect
}

var drainFields = []field{
	{Name: "reason", Label: "Reason", Full: true, Hint: "Shown to those whose jobs wait for it."},
	{Name: "at", Label: "From", Placeholder: "Now", Hint: "In UTC, such as 2030-05-01 18:00; or from now, such as 2d."},
	{Name: "until", Label: "Until", Placeholder: "Resumed by hand", Hint: "In UTC; or after the start, such as 4h."},
}

func (s *site) drain(v *visit) (answer, error) {
	machine, err := s.ops.Machine(v.Context(), v.caller, v.PathValue("name"))
	if err != nil {
		return nil, err
	}
	f, now := v.typed(), time.Now()
	id := int64(parsed(f, "id", wholeNumber(1)))
	if i := slices.IndexFunc(machine.Drains, func(d client.Drain) bool { return d.ID == id }); i >= 0 && len(f.Values) == 1 {
		drain := machine.Drains[i]
		f.Set("reason", drain.Reason)
		if drain.At.After(now) {
			f.Set("at", drain.At.Format(typedTime))
		}
		if drain.Until != nil {
			f.Set("until", drain.Until.Format(typedTime))
		}
	}
	request := client.DrainRequest{ID: id, Reason: f.text("reason"), At: parsed(f, "at", timeAfter(now, time.UTC))}
	request.Until = parsed(f, "until", timeAfter(cmp.Or(request.At, now), time.UTC))

	p := drainPage{Name: machine.Name, ID: id, Form: f}
	switch {
	case f.Refused():
	case v.posted() && f.Get("step") != "preview":
		if _, err = s.ops.Drain(v.Context(), v.caller, machine.Name, request); err == nil {
			return redirect{machineURL(machine.Name), "The drain of " + machine.Name + " is saved."}, nil
		}
	default:
		var plan client.DrainPlan
		if plan, err = s.ops.PlanDrain(v.Context(), v.caller, machine.Name, request); err == nil {
			p.Effects = s.effects(v, plan.Impact, plan.Running)
		}
	}
	err = f.absorb(err, among(drainFields...))
	p.Fields = f.fill(drainFields...)
	return page{Template: "drain", Title: "Drain " + machine.Name, Status: f.status(), Data: p}, err
}

func (s *site) resume(v *visit) (answer, error) {
	machine, err := s.ops.Resume(v.Context(), v.caller, v.PathValue("name"), int64(parsed(v.typed(), "id", wholeNumber(1))))
	drains := "no drain"
	if len(machine.Drains) > 0 {
		drains = prose.Count(len(machine.Drains), "other drain")
	}
	return redirect{machineURL(machine.Name), machine.Name + " is " + string(machine.State) + ", with " + drains + "."}, err
}
