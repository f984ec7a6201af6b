package agents

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/store"
)

// readPatience is how long a connected agent gets to answer a ReadOrder.
const readPatience = 10 * time.Second

// The ways in which a file is out of reach.
var (
	ErrAway = errors.New("its agent is not connected just now")
	ErrDown = errors.New("the machine is down, or has been removed")
)

// read is a ReadOrder that someone is waiting on.
type read struct {
	machine string
	answer  chan client.Excerpt
}

// ReadFile has a machine's agent send part of an output file. Nothing of it is stored.
func (h *Hub) ReadFile(ctx context.Context, file store.OutputFile, q client.FileQuery) (client.Excerpt, error) {
	order := client.ReadOrder{Ticket: rand.Text(), ID: client.ProcessID{Job: int64(file.Job), Serial: file.Serial, Granted: int64(file.Granted)}, FileQuery: q}
	r := &read{machine: file.Machine, answer: make(chan client.Excerpt, 1)}
	if err := h.orderRead(order, r); err != nil {
		return client.Excerpt{}, err
	}
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.reads, order.Ticket)
		if p := h.machines[file.Machine]; p != nil {
			p.reads = slices.DeleteFunc(p.reads, func(o client.ReadOrder) bool { return o.Ticket == order.Ticket })
		}
	}()
	select {
	case excerpt := <-r.answer:
		return excerpt, nil
	case <-time.After(readPatience):
		return client.Excerpt{}, ErrAway
	case <-ctx.Done():
		return client.Excerpt{}, ctx.Err()
	}
}

func (h *Hub) orderRead(order client.ReadOrder, r *read) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch p := h.machines[r.machine]; {
	case p == nil || p.down:
		return ErrDown
	case !p.connected():
		return ErrAway
	default:
		h.reads[order.Ticket], p.reads = r, append(p.reads, order)
		p.fire()
		return nil
	}
}

// Excerpt hands an agent's answer to whoever is still waiting for it.
func (h *Hub) Excerpt(machine string, report client.ExcerptReport) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if r := h.reads[report.Ticket]; r != nil && r.machine == machine {
		delete(h.reads, report.Ticket)
		r.answer <- report.Excerpt
	}
}
