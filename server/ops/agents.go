package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
)

const (
	maxAgentID   = 64
	maxExitCause = 1000
	maxPath      = 4096
	// maxMeasure bounds bytes and microseconds, so that no sum of them overflows.
	maxMeasure = 1 << 51
)

func requireAgent(caller Caller, name string) error {
	return requireMachine(caller, name, auth.Administer, "act as a machine's agent")
}

func checkAgentID(field, id string) error {
	if id == "" || len(id) > maxAgentID {
		return Invalid(field, "must be random text of 1 to %d bytes", maxAgentID)
	}
	return checkText(field, id)
}

// Join adds or updates a machine as its agent describes it.
func (s *Service) Join(ctx context.Context, caller Caller, name string, join client.Join) (client.Machine, error) {
	if err := cmp.Or(requireAgent(caller, name), checkAgentID("instance", join.Instance), checkAgentID("session", join.Session), nodepool.CheckHealth(join.Health)); err != nil {
		return client.Machine{}, err
	}
	if len(join.Key) > maxAgentID {
		return client.Machine{}, Invalid("key", "must be an Ed25519 public key in base64url")
	}
	stated, refusal := SpecOf(client.MachineSpec{Name: name, Resources: join.Resources, Ports: join.Ports, Volumes: join.Volumes})
	if refusal != nil {
		return client.Machine{}, refusal
	}
	stated.Agent = &nodepool.Agent{
		Labels: join.Labels, OnlyUser: join.OnlyUser, NotRoot: join.NotRoot, Instance: join.Instance, Key: join.Key, Token: caller.TokenID,
		Ports: len(join.Ports) > 0, Volumes: len(join.Volumes) > 0,
		GPUs: join.GPUs, GPUError: join.GPUError, NoAccount: join.Health.NoAccount, BusyPorts: join.Health.BusyPorts,
	}
	for _, amount := range join.Resources {
		stated.Agent.Resources = append(stated.Agent.Resources, amount.Name)
	}
	// No idempotency key is stored: joining twice is joining once.
	result, err := s.loop.Do(ctx, loop.Command{Urgent: true, Apply: func(tx *loop.Tx) error {
		if err := s.agents.Admit(tx.Cluster, name, join.Instance, join.Session); err != nil {
			return err
		}
		spec := stated
		if old, found := tx.Machine(name); found {
			spec = withAdminParts(stated, old.MachineSpec)
		}
		if err := tx.PutMachines([]nodepool.MachineSpec{spec}); err != nil {
			return err
		}
		return cmp.Or(tx.SetGPUs(name, heldGPUs(tx.Cluster, join.HeldGPUs)), tx.SetHealth(name, join.Health))
	}})
	if err != nil {
		return client.Machine{}, err
	}
	return findMachine(result.Cluster, caller, name)
}

// heldGPUs leaves out processes that are not this database's, and devices that no machine could have.
func heldGPUs(cluster *nodepool.Cluster, stated []client.HeldGPUs) (held []nodepool.HeldGPUs) {
	for _, h := range stated {
		if job := cluster.Job(nodepool.JobID(h.ID.Job)); job != nil && !slices.ContainsFunc(h.GPUs, func(index int) bool { return index < 0 }) {
			if p := job.Process(h.ID.Serial); p != nil && int64(p.StartedAt) == h.ID.Granted {
				held = append(held, nodepool.HeldGPUs{Job: job.ID, Serial: p.Serial, GPUs: h.GPUs})
			}
		}
	}
	return held
}

// withAdminParts keeps the labels and the login mark, and whatever else of a machine its agent neither states now nor stated before.
func withAdminParts(spec, old nodepool.MachineSpec) nodepool.MachineSpec {
	before := cmp.Or(old.Agent, &nodepool.Agent{})
	spec.Labels, spec.Login = old.Labels, old.Login
	for _, amount := range old.Resources {
		if !slices.Contains(before.Resources, amount.Name) && !slices.Contains(spec.Agent.Resources, amount.Name) {
			spec.Resources = spec.Resources.With(amount.Name, amount.Value)
		}
	}
	if !before.Ports && !spec.Agent.Ports {
		spec.Ports = old.Ports
	}
	if !before.Volumes && !spec.Agent.Volumes {
		spec.Volumes = old.Volumes
	}
	return spec
}

// Heartbeat notes that an agent is alive, and waits a while for orders to give it.
func (s *Service) Heartbeat(ctx context.Context, caller Caller, name string, beat client.Heartbeat) (client.Orders, error) {
	if err := cmp.Or(requireAgent(caller, name), checkAgentID("instance", beat.Instance), checkAgentID("session", beat.Session)); err != nil {
		return client.Orders{}, err
	}
	orders, err := s.agents.Heartbeat(ctx, name, beat)
	if err != nil {
		return client.Orders{}, err
	}
	return orders, s.requireUnrevoked(caller)
}

// Report takes an agent's news of its machine and processes.
func (s *Service) Report(ctx context.Context, caller Caller, name string, report client.Report) (client.Receipt, error) {
	if err := cmp.Or(requireAgent(caller, name), checkReport(report)); err != nil {
		return client.Receipt{}, err
	}
	return s.agents.Report(ctx, name, report)
}

func checkReport(report client.Report) error {
	for i, entry := range report.Processes {
		field := func(name string) string { return fmt.Sprintf("processes[%d].%s", i, name) }
		switch exit := entry.Exit; {
		case entry.Offset < 0 || entry.Offset > quantity.Max:
			return Invalid(field("offset"), "must be from 0 to %d", int64(quantity.Max))
		case entry.Stream != client.Stdout && entry.Stream != client.Stderr:
			return Invalid(field("stream"), "must be 0 or 1")
		case len(entry.File) > maxPath:
			return Invalid(field("file"), "must be at most %d bytes", maxPath)
		case len(entry.Unhealthy) > maxExitCause || checkText("", entry.Unhealthy) != nil:
			return Invalid(field("unhealthy"), "must be at most %d bytes of UTF-8 text with no NUL", maxExitCause)
		case exit == nil:
		case exit.Code < 0 || exit.Code > 255:
			return Invalid(field("exit.code"), "must be from 0 to 255")
		case min(exit.PeakMemory, exit.CPUTime, exit.RunTime) < 0 || max(exit.PeakMemory, exit.CPUTime, exit.RunTime) > maxMeasure:
			return Invalid(field("exit"), "peak_memory, cpu_time and run_time must be from 0 to %d", int64(maxMeasure))
		case len(exit.Cause) > maxExitCause || checkText("", exit.Cause) != nil:
			return Invalid(field("exit.cause"), "must be at most %d bytes of UTF-8 text with no NUL", maxExitCause)
		case exit.Kind != "" && !slices.Contains(nodepool.ExitKinds, exit.Kind):
			return checkChoice(field("exit.kind"), exit.Kind, nodepool.ExitKinds)
		}
	}
	return cmp.Or(checkBatch("processes", len(report.Processes)), nodepool.CheckHealth(*cmp.Or(report.Health, &nodepool.Health{})))
}

// Excerpt takes an agent's answer to an order to read a file.
func (s *Service) Excerpt(_ context.Context, caller Caller, name string, report client.ExcerptReport) error {
	if err := requireAgent(caller, name); err != nil {
		return err
	}
	s.agents.Excerpt(name, report)
	return nil
}
