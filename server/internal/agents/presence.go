package agents

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
)

// comeback is how long a live agent may take between one heartbeat's answer and the next heartbeat.
const comeback = 3 * time.Second

// presence is what this leader has heard of a machine's agent.
type presence struct {
	signal
	heard    time.Duration // on the Hub.listened clock
	session  string        // empty until one is heard
	waiting  int           // heartbeats being held
	expected time.Time     // until when the session is taken to be on its way back
	down     bool
	// It has been given nothing that was granted after served, and is given nothing once it is condemned.
	served    nodepool.Time
	condemned nodepool.Time      // the turn that takes it down, until that has been published; else 0
	reads     []client.ReadOrder // not yet given to it
	visits    []*visit           // likewise
	outdated  bool               // it cannot be given those
}

func (p *presence) connected() bool { return p.waiting > 0 || time.Now().Before(p.expected) }

func (h *Hub) track(machine *nodepool.Machine, now nodepool.Time) {
	if machine.Agent == nil {
		return
	}
	p := h.machines[machine.Name]
	if p == nil {
		p = &presence{heard: h.listened, served: now, expected: time.Now().Add(comeback)}
		h.machines[machine.Name] = p
	}
	if p.down = machine.Down; now >= p.condemned { // an earlier turn may be published after that one was decided
		p.condemned = 0
	}
}

func conflict(format string, args ...any) error {
	return &nodepool.Error{Kind: nodepool.Conflict, Message: fmt.Sprintf(format, args...)}
}

// claim notes that a session of the machine's agent is alive. It refuses a second one at the same time, which
// comes from a copy of the data directory. It needs h.mu.
func (h *Hub) claim(p *presence, name, session string) error {
	if p.session != "" && p.session != session && p.connected() {
		return conflict("another agent is connected as %s, with a copy of this one's data directory: give each machine a name of its own", name)
	}
	p.session, p.heard = session, h.listened
	return nil
}

// Admit decides whether an agent may join as a machine. It is for the command that then stores the machine.
//
// A different agent is let in only where there is no process that it could start a second time.
func (h *Hub) Admit(cluster *nodepool.Cluster, name, instance, session string) error {
	machine, found := cluster.Machine(name)
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.machines[name]
	switch {
	case !found || machine.Agent == nil:
		return nil
	case p == nil && machine.Agent.Instance != instance: // the other joined in this same turn
		return conflict("another agent has just joined as %s: give each machine a name of its own", name)
	case p == nil:
		return nil
	case machine.Agent.Instance == instance:
	case machine.Agent.Instance != "" && p.connected():
		return conflict("another agent is connected as %s: give each machine a name of its own", name)
	case machine.Agent.Instance != "" && len(commandsOn(cluster, machine)) > 0:
		return conflict("another agent has work running as %s: this one can take its place once it has been silent for %s", name, h.DownAfter)
	}
	if err := h.claim(p, name, session); err != nil {
		return err
	}
	if machine.Agent.Instance != instance {
		p.expected = time.Now().Add(comeback)
	}
	return nil
}

// Run marks silent machines down, until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	interval := min(time.Second, h.DownAfter/10)
	ticks := time.Tick(interval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// Only ticks count, and only while leading, so an outage or a freeze of this instance is nobody's silence.
		if _, err := h.Loop.Snapshot(); err != nil {
			continue
		}
		if silent := h.listen(interval); len(silent) > 0 {
			h.markDown(ctx, silent)
		}
		h.expireShuns(ctx)
	}
}

// TurnedAway notes that a connection was refused. It may have been an agent's, so for a while silence does not count.
func (h *Hub) TurnedAway() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.deafUntil = time.Now().Add(comeback)
}

// Knocked notes that a machine's agent has called, though it could not be let in.
func (h *Hub) Knocked(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p := h.machines[name]; p != nil {
		p.heard = h.listened
	}
}

// listen advances the clock, and returns the machines that should now be down.
func (h *Hub) listen(interval time.Duration) (silent []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().Before(h.deafUntil) {
		return nil
	}
	for name, p := range h.machines {
		if h.isSilent(p) {
			silent = append(silent, name)
		}
	}
	h.listened += interval
	slices.Sort(silent)
	return silent
}

func (h *Hub) isSilent(p *presence) bool {
	return p != nil && !p.down && p.waiting == 0 && h.listened-p.heard >= h.DownAfter
}

func (h *Hub) markDown(ctx context.Context, names []string) {
	var marked []string
	_, err := h.Loop.Do(ctx, loop.Command{Urgent: true, Weight: len(names), Apply: func(tx *loop.Tx) error {
		h.mu.Lock()
		marked = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !h.isSilent(h.machines[name]) })
		served := make(map[string]nodepool.Time, len(marked))
		for _, name := range marked {
			h.machines[name].condemned, served[name] = tx.Now(), h.machines[name].served
		}
		h.mu.Unlock()
		marked = slices.DeleteFunc(marked, func(name string) bool { return takeDown(tx, name, served[name]) != nil }) // just removed
		return nil
	}})
	if err == nil && len(marked) > 0 { // after a failure the next tick tries again
		h.Log.Warn().Int("count", len(marked)).Strs("machines", marked[:min(len(marked), 20)]).Stringer("silence", h.DownAfter).Msg("machines are down")
	}
}

// takeDown first takes back the commands that the machine's agent has never heard of. They have not run, so they are not lost.
func takeDown(tx *loop.Tx, name string, served nodepool.Time) error {
	if machine, found := tx.Machine(name); found {
		for _, p := range commandsOn(tx.Cluster, machine) {
			if p.StartedAt > served {
				tx.Exited(p.Job, p.Serial, nodepool.Exit{Kind: nodepool.ExitNotStarted, Cause: "was not started: its agent had fallen silent"})
			}
		}
	}
	return tx.SetDown(name, true)
}
