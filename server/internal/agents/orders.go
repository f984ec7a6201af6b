package agents

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
)

// Heartbeat returns an agent's orders as soon as there are any, and none after a while.
func (h *Hub) Heartbeat(ctx context.Context, name string, beat client.Heartbeat) (client.Orders, error) {
	snapshot, err := h.Loop.Snapshot()
	if err != nil {
		return client.Orders{}, err
	}
	if leaderOf(snapshot).Precedes(beat.Leader) {
		return client.Orders{}, loop.ErrUnavailable
	}
	if _, ok := machineOf(snapshot, name, beat); !ok {
		return disown(snapshot, name, beat)
	}
	p, err := h.arrive(name, beat.Session)
	if err != nil {
		return client.Orders{}, err
	}
	defer h.leave(ctx, p)

	held := time.NewTimer(h.hold)
	defer held.Stop()
	for lease := snapshot.Lease; ; {
		h.mu.Lock()
		changed := p.wait() // before the snapshot is taken, so that no commit falls between
		h.mu.Unlock()
		if snapshot, err = h.Loop.Snapshot(); err != nil || snapshot.Lease != lease {
			return client.Orders{}, loop.ErrUnavailable
		}
		machine, ok := machineOf(snapshot, name, beat)
		if !ok {
			return disown(snapshot, name, beat)
		}
		if slices.ContainsFunc(machine.Processes(), func(p *nodepool.Process) bool { return p.Unconfirmed }) {
			if err := h.confirm(ctx, machine, beat); err != nil {
				return client.Orders{}, err
			}
			continue
		}
		orders := h.ordersFor(snapshot, machine, beat)
		h.mu.Lock()
		if orders.Read, p.reads = p.reads, nil; p.condemned != 0 || p.down {
			orders.Start = nil
		} else {
			p.served = max(p.served, snapshot.Cluster.Now())
			orders.Enter = p.takeVisits(beat)
		}
		h.mu.Unlock()
		if machine.Down && len(orders.Drop) == 0 { // only now is its room really free
			return orders, h.markUp(ctx, name)
		}
		if len(orders.Drop)+len(orders.Signal)+len(orders.Stop)+len(orders.Start)+len(orders.Read)+len(orders.Enter) > 0 || orders.Leader != beat.Leader {
			return orders, nil
		}
		select {
		case <-changed:
		case <-lease.Done():
			return client.Orders{}, loop.ErrUnavailable
		case <-held.C:
			return orders, nil
		case <-ctx.Done():
			return client.Orders{}, ctx.Err()
		}
	}
}

func leaderOf(snapshot *loop.Snapshot) client.Leader {
	return client.Leader{Epoch: snapshot.Lease.Epoch, Since: int64(snapshot.LeadingSince)}
}

// machineOf returns the machine if the heartbeat is from its agent.
func machineOf(snapshot *loop.Snapshot, name string, beat client.Heartbeat) (nodepool.MachineView, bool) {
	machine, found := snapshot.Cluster.Machine(name)
	return machine, found && machine.Agent != nil && machine.Agent.Instance == beat.Instance
}

// disown answers an agent that is not the machine's: nothing that it runs is wanted.
func disown(snapshot *loop.Snapshot, name string, beat client.Heartbeat) (client.Orders, error) {
	if stale := slices.Concat(beat.Running, beat.Stopping); len(stale) > 0 {
		return client.Orders{Leader: leaderOf(snapshot), Drop: stale}, nil
	}
	return client.Orders{}, conflict("this agent is not the one that last joined as %s: join again", name)
}

func (h *Hub) arrive(name, session string) (*presence, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.machines[name]
	if p == nil { // the snapshot is a moment ahead of observe
		return nil, loop.ErrUnavailable
	}
	if err := h.claim(p, name, session); err != nil {
		return nil, err
	}
	p.waiting++
	return p, nil
}

// leave starts the silence, which cannot be told from waiting while a heartbeat is held.
func (h *Hub) leave(ctx context.Context, p *presence) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p.waiting--
	p.heard, p.expected = h.listened, time.Now().Add(comeback)
	if ctx.Err() != nil {
		p.expected = time.Time{} // it has hung up, so its successor need not wait
	}
}

func (h *Hub) markUp(ctx context.Context, name string) error {
	_, err := h.Loop.Do(ctx, loop.Command{Urgent: true, Apply: func(tx *loop.Tx) error { return tx.SetDown(name, false) }})
	if err == nil {
		h.Log.Info().Str("machine", name).Msg("machine is back")
	}
	return err
}

// confirm settles which of the processes that a backup listed are still with their agent. It must come before
// any orders, which would start the others a second time.
func (h *Hub) confirm(ctx context.Context, machine nodepool.MachineView, beat client.Heartbeat) error {
	known := make(map[client.ProcessID]bool)
	for _, id := range slices.Concat(beat.Running, beat.Stopping) {
		known[id] = true
	}
	_, err := h.Loop.Do(ctx, loop.Command{Urgent: true, Weight: len(machine.Processes()), Apply: func(tx *loop.Tx) error {
		for _, p := range machine.Processes() {
			if p.Unconfirmed && known[idOf(p)] {
				tx.Confirm(p.Job, p.Serial)
			} else if p.Unconfirmed {
				tx.Exited(p.Job, p.Serial, nodepool.Exit{Kind: nodepool.ExitForgotten})
			}
		}
		return nil
	}})
	return err
}

func idOf(p *nodepool.Process) client.ProcessID {
	return client.ProcessID{Job: int64(p.Job), Serial: p.Serial, Granted: int64(p.StartedAt)}
}

// commandsOn returns the processes that a machine's agent answers for.
func commandsOn(cluster *nodepool.Cluster, machine nodepool.MachineView) (commands []*nodepool.Process) {
	for _, p := range machine.Processes() {
		if p.Phase != nodepool.Promised && cluster.Job(p.Job).Exec != nil {
			commands = append(commands, p)
		}
	}
	return commands
}

func (h *Hub) ordersFor(snapshot *loop.Snapshot, machine nodepool.MachineView, beat client.Heartbeat) client.Orders {
	stopping := make(map[client.ProcessID]bool, len(beat.Running)+len(beat.Stopping)) // has all that the agent knows
	for _, id := range beat.Running {
		stopping[id] = false
	}
	for _, id := range beat.Stopping {
		stopping[id] = true
	}
	signalled := make(map[client.ProcessID]int32, len(beat.Signalled))
	for _, s := range beat.Signalled {
		signalled[s.ID] = s.Count
	}
	orders := client.Orders{Leader: leaderOf(snapshot), Health: machine.Health()}
	starts := launches{cluster: snapshot.Cluster, outdated: beat.Protocol < client.AgentProtocol}
	for _, p := range commandsOn(snapshot.Cluster, machine) {
		id := idOf(p)
		told, known := stopping[id]
		delete(stopping, id)
		if known && p.Signals != nil && !starts.outdated {
			orders.Signal = append(orders.Signal, signalsAfter(p, signalled[id])...)
		}
		if p.Phase == nodepool.Stopping && !told {
			orders.Stop = append(orders.Stop, stopOf(snapshot.Cluster.Job(p.Job), p, h.Loop.Now()))
		} else if !known {
			starts.add(p)
		}
	}
	orders.Start = starts.list
	for _, p := range machine.Processes() { // a plain allocation that has been entered keeps its idle process
		if p.Phase != nodepool.Promised {
			delete(stopping, idOf(p))
		}
	}
	for id := range stopping {
		orders.Drop = append(orders.Drop, id)
	}
	return orders
}

// signalsAfter returns the signals of a process that follow the first so many.
func signalsAfter(p *nodepool.Process, count int32) (signals []client.Signal) {
	for i, name := range p.Signals.Latest {
		if number := p.Signals.Count - int32(len(p.Signals.Latest)-1-i); number > count {
			signals = append(signals, client.Signal{ID: idOf(p), Number: number, Name: name})
		}
	}
	return signals
}

// stopOf leaves a preempted process at least half of its grace period after SIGTERM.
func stopOf(job *nodepool.Job, p *nodepool.Process, now nodepool.Time) client.Stop {
	stop := client.Stop{ID: idOf(p), Grace: max(p.StopBy.Sub(now), 0)}
	if warning := job.Exec.Warning; warning != nil && p.PreemptedBy != 0 {
		stop.Warning = &nodepool.Warning{Signal: warning.Signal, Before: min(warning.Before, stop.Grace/2)}
	}
	return stop
}
