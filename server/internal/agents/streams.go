package agents

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/coder/websocket"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// ErrOutdated says that a machine's agent knows nothing of streams.
var ErrOutdated = errors.New("its agent is too old for that")

// visit is an EnterOrder that a client is waiting on.
type visit struct {
	client.EnterOrder
	machine string
	arrival chan *websocket.Conn
}

// Enter has the agent of a process open a stream, which is the caller's to close.
func (h *Hub) Enter(ctx context.Context, cluster *nodepool.Cluster, order client.EnterOrder, p *nodepool.Process) (*websocket.Conn, error) {
	order.Ticket, order.ID = rand.Text(), idOf(p)
	v := &visit{order, p.Machine, make(chan *websocket.Conn, 1)}
	if cluster.Job(p.Job).Exec == nil && !order.Resume {
		hold := launches{cluster: cluster}
		hold.add(p)
		v.Hold = &hold.list[0]
	}
	if err := h.orderVisit(v); err != nil {
		return nil, err
	}
	defer h.endVisit(v)
	select {
	case conn := <-v.arrival:
		return conn, nil
	case <-time.After(readPatience):
		return nil, ErrAway
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// orderVisit takes an agent that is not connected to be on its way back, as after its restart.
func (h *Hub) orderVisit(v *visit) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch p := h.machines[v.machine]; {
	case p == nil || p.down:
		return ErrDown
	case p.outdated:
		return ErrOutdated
	default:
		h.visits[v.Ticket], p.visits = v, append(p.visits, v)
		p.fire()
		return nil
	}
}

func (h *Hub) endVisit(v *visit) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.visits, v.Ticket)
	if p := h.machines[v.machine]; p != nil {
		p.visits = slices.DeleteFunc(p.visits, func(other *visit) bool { return other == v })
	}
	if len(v.arrival) > 0 { // just too late
		_ = (<-v.arrival).CloseNow()
	}
}

// takeVisits returns the orders that an agent can carry out: the others wait until it has been told to start their
// processes. It needs Hub.mu.
func (p *presence) takeVisits(beat client.Heartbeat) (orders []client.EnterOrder) {
	p.outdated = beat.Protocol < client.AgentProtocol
	p.visits = slices.DeleteFunc(p.visits, func(v *visit) bool {
		due := !p.outdated && (v.Hold != nil || v.Resume || slices.Contains(beat.Running, v.ID) || slices.Contains(beat.Stopping, v.ID))
		if due {
			orders = append(orders, v.EnterOrder)
		}
		return due
	})
	return orders
}

// Awaited reports whether a client is waiting for a machine's agent to come with a ticket.
func (h *Hub) Awaited(machine, ticket string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.visits[ticket] != nil && h.visits[ticket].machine == machine
}

// Arrive hands the stream of an agent that was Awaited to its client, or closes it if that has given up.
func (h *Hub) Arrive(ticket string, conn *websocket.Conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if v := h.visits[ticket]; v != nil {
		delete(h.visits, ticket)
		v.arrival <- conn
	} else {
		_ = conn.CloseNow()
	}
}
