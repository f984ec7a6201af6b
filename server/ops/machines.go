package ops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
)

// requireMachine lets a machine's own agent through, and asks the permission of anyone else.
func requireMachine(caller Caller, name string, permission auth.Permission, action string) error {
	switch {
	case caller.IsAgentOf(name):
		return nil
	case caller.Role == client.RoleAgent:
		return Refuse(http.StatusForbidden, "this agent token is for the machine %s only", caller.Name)
	}
	return require(caller, permission, action)
}

// Machine returns one machine.
func (s *Service) Machine(_ context.Context, caller Caller, name string) (client.Machine, error) {
	if err := requireMachine(caller, name, auth.Read, "see machines"); err != nil {
		return client.Machine{}, err
	}
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return client.Machine{}, err
	}
	return findMachine(snapshot.Cluster, caller, name)
}

func noMachine(name string) error {
	return Refuse(http.StatusNotFound, "there is no machine %s", prose.Quote(name))
}

func findMachine(cluster *nodepool.Cluster, caller Caller, name string) (client.Machine, error) {
	machine, found := cluster.Machine(name)
	if !found {
		return client.Machine{}, noMachine(name)
	}
	return viewMachine(cluster, caller, machine), nil
}

// Machines returns a page of machines, in order of name.
func (s *Service) Machines(_ context.Context, caller Caller, q client.MachineQuery) (client.MachineList, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.MachineList{}, err
	}
	cluster, name := snapshot.Cluster, strings.ToLower(q.Name)
	limit, err := pageSize(q.Page, client.MaxPage)
	if err := cmp.Or(err, checkChoice("state", q.State, []nodepool.MachineState{nodepool.Online, nodepool.Drained, nodepool.Down})); err != nil {
		return client.MachineList{}, err
	}
	if q.Nodepool != "" && cluster.Config().Pool(q.Nodepool) == nil {
		return client.MachineList{}, Invalid("nodepool", "there is no nodepool %s%s", prose.Quote(q.Nodepool), Suggest(q.Nodepool, config.Names(cluster.Config().Document.Nodepools)))
	}
	list := client.MachineList{Machines: []client.Machine{}}
	for machine := range cluster.Machines(q.Cursor) {
		if q.Nodepool != "" && q.Nodepool != machine.Nodepool || q.State != "" && q.State != machine.State(cluster.Now()) ||
			!strings.Contains(strings.ToLower(machine.Name), name) {
			continue
		}
		if len(list.Machines) == limit {
			list.NextCursor = list.Machines[limit-1].Name
			break
		}
		list.Machines = append(list.Machines, viewMachine(cluster, caller, machine))
	}
	return list, nil
}

func viewMachine(cluster *nodepool.Cluster, caller Caller, m nodepool.MachineView) client.Machine {
	view := client.Machine{
		Name: m.Name, Nodepool: m.Nodepool, State: m.State(cluster.Now()), ShareOrder: m.ShareOrder, FreeShares: m.FreeShares,
		Resources: m.Resources, Free: m.Free(), AdminLabels: m.Labels, Ports: viewPorts(m.Ports), Volumes: orEmpty(m.Volumes),
		HeldFor: int64(m.HeldFor), Jobs: []int64{}, Login: m.Login != 0,
	}
	if view.AdminLabels == nil {
		view.AdminLabels = map[string]string{}
	}
	view.Labels = view.AdminLabels
	if m.Agent != nil {
		view.Agent, view.OnlyUser, view.Labels = true, m.Agent.OnlyUser, map[string]string{}
		maps.Copy(view.Labels, m.Agent.Labels)
		maps.Copy(view.Labels, m.Labels)
		view.NoAccount, view.BusyPorts, view.GPUs, view.GPUError = m.Agent.NoAccount, m.Agent.BusyPorts, m.Agent.GPUs, m.Agent.GPUError
	}
	view.Drains = make([]client.Drain, len(m.Drains))
	for i, d := range m.Drains {
		view.Drains[i] = client.Drain{ID: d.ID, Reason: d.Reason, By: d.By, At: d.At.UTC(), Until: optionalTime(d.Until), Automatic: d.Automatic}
		view.Drain = &view.Drains[0]
	}
	for _, shun := range m.Shuns {
		if !caller.ActsFor(shun.User) {
			shun.Program = ""
		}
		view.Shuns = append(view.Shuns, client.Shun{User: shun.User, Program: shun.Program, Failures: shun.Failures, At: shun.At.UTC(), Until: shun.Until.UTC()})
	}
	view.FreeVolumes = slices.Clone(view.Volumes)
	for _, process := range m.Processes() {
		if process.Phase != nodepool.Promised {
			view.FreeVolumes = slices.DeleteFunc(view.FreeVolumes, process.HasVolume)
			view.Jobs = append(view.Jobs, int64(process.Job))
		}
	}
	view.Jobs = slices.Compact(view.Jobs)
	return view
}

func viewPorts(ranges []nodepool.PortRange) []string {
	view := make([]string, len(ranges))
	for i, ports := range ranges {
		if view[i] = strconv.Itoa(ports.First); ports.Last != ports.First {
			view[i] += "-" + strconv.Itoa(ports.Last)
		}
	}
	return view
}

// PutMachine adds or replaces the machine that spec names. An agent's labels are kept apart from an admin's.
func (s *Service) PutMachine(ctx context.Context, caller Caller, spec client.MachineSpec) (client.Machine, error) {
	if err := requireMachine(caller, spec.Name, auth.Administer, "change machines"); err != nil {
		return client.Machine{}, err
	}
	if spec.Login != nil && *spec.Login && !caller.IsAdmin() {
		return client.Machine{}, Refuse(http.StatusForbidden, "only an admin may mark a login machine")
	}
	machines, err := s.putMachines(ctx, caller, []client.MachineSpec{spec}, spec.Name+" set by "+caller.Name)
	if err != nil {
		return client.Machine{}, err
	}
	return machines[0], nil
}

// PutMachines adds or replaces all of the machines or none, and returns them in order.
func (s *Service) PutMachines(ctx context.Context, caller Caller, specs []client.MachineSpec) ([]client.Machine, error) {
	if err := cmp.Or(require(caller, auth.Administer, "change machines in bulk"), checkBatch("machines", len(specs))); err != nil {
		return nil, err
	}
	if len(specs) == 0 {
		return nil, Invalid("machines", "give at least one machine")
	}
	machines, err := s.putMachines(ctx, caller, specs, "machines imported by "+caller.Name)
	return machines, inBatch("machines", err)
}

func (s *Service) putMachines(ctx context.Context, caller Caller, stated []client.MachineSpec, cause string) ([]client.Machine, error) {
	specs := make([]nodepool.MachineSpec, len(stated))
	for i := range stated {
		var refusal *nodepool.Error
		if specs[i], refusal = SpecOf(stated[i]); refusal != nil {
			refusal.Item = i
			return nil, refusal
		}
	}
	command := loop.Command{Weight: len(specs), Apply: func(tx *loop.Tx) error {
		merged := make([]nodepool.MachineSpec, len(specs))
		for i, spec := range specs {
			merged[i] = mergeSpec(tx.Cluster, caller, spec, stated[i].Login)
		}
		return tx.PutMachines(merged)
	}}
	if caller.IsAdmin() {
		command.Cause = cause
	}
	result, err := s.do(ctx, caller, command)
	if err != nil {
		return nil, err
	}
	machines := make([]client.Machine, len(specs))
	for i := range specs {
		if machines[i], err = findMachine(result.Cluster, caller, specs[i].Name); err != nil {
			return nil, err
		}
	}
	return machines, nil
}

// mergeSpec keeps the part of a machine that is not the caller's to state: the agent's from an
// admin, and the admin's labels, which choose the nodepool, and login mark from an agent.
// That mark also stays unless it is stated.
func mergeSpec(cluster *nodepool.Cluster, caller Caller, spec nodepool.MachineSpec, login *bool) nodepool.MachineSpec {
	var old nodepool.MachineSpec
	if machine, found := cluster.Machine(spec.Name); found {
		old = machine.MachineSpec
	}
	if spec.Login = old.Login; caller.IsAdmin() {
		if spec.Agent = old.Agent; login != nil {
			markLogin(&spec, *login, cluster.Now())
		}
		return spec
	}
	spec.Agent = new(*cmp.Or(old.Agent, &nodepool.Agent{}))
	spec.Agent.Labels, spec.Labels = spec.Labels, old.Labels
	return spec
}

// SpecOf converts a machine's description. The scheduler checks all else.
func SpecOf(stated client.MachineSpec) (nodepool.MachineSpec, *nodepool.Error) {
	spec := nodepool.MachineSpec{Name: stated.Name, Resources: stated.Resources, Labels: stated.Labels, Volumes: stated.Volumes}
	for i, text := range stated.Ports {
		ports, ok := nodepool.ParsePortRange(text)
		if !ok {
			message := prose.Quote(text) + ` is not a port or a range: write it like "8080" or "31000-32000"`
			return spec, &nodepool.Error{Field: fmt.Sprintf("ports[%d]", i), Message: message}
		}
		spec.Ports = append(spec.Ports, ports)
	}
	return spec, nil
}

// DeleteMachine removes a machine that has no work.
func (s *Service) DeleteMachine(ctx context.Context, caller Caller, name string) error {
	_, err := s.changeMachine(ctx, caller, name, "removed", func(tx *loop.Tx) error { return tx.RemoveMachine(name) })
	return err
}

// Drain adds a drain to a machine, or replaces one.
func (s *Service) Drain(ctx context.Context, caller Caller, name string, request client.DrainRequest) (client.Machine, error) {
	result, err := s.changeMachine(ctx, caller, name, "drained", func(tx *loop.Tx) error { return tx.Drain(name, drainOf(caller, request)) })
	if err != nil {
		return client.Machine{}, err
	}
	return findMachine(result.Cluster, caller, name)
}

func drainOf(caller Caller, request client.DrainRequest) nodepool.Drain {
	drain := nodepool.Drain{ID: request.ID, Reason: request.Reason, By: caller.Name, At: nodepool.TimeOf(request.At)}
	if !request.Until.IsZero() {
		drain.Until = max(nodepool.TimeOf(request.Until), 1) // the start of 1970 is past, not unset
	}
	return drain
}

// Resume ends one of a machine's drains. With 0 it ends all that admins set, and its shuns.
func (s *Service) Resume(ctx context.Context, caller Caller, name string, drain int64) (client.Machine, error) {
	result, err := s.changeMachine(ctx, caller, name, "resumed", func(tx *loop.Tx) error {
		if drain == 0 {
			s.agents.Forgive(name)
		}
		return tx.Resume(name, drain)
	})
	if err != nil {
		return client.Machine{}, err
	}
	return findMachine(result.Cluster, caller, name)
}

func (s *Service) changeMachine(ctx context.Context, caller Caller, name, verb string, apply func(*loop.Tx) error) (loop.Result, error) {
	if err := require(caller, auth.Administer, "drain, resume or remove machines"); err != nil {
		return loop.Result{}, err
	}
	return s.do(ctx, caller, loop.Command{Cause: name + " " + verb + " by " + caller.Name, Apply: apply})
}
