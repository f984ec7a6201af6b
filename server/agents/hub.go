// Package agents is the leader's side of the agent protocol: it answers heartbeats with orders, takes
// reports, and marks silent machines down.
//
// Orders are the difference between a heartbeat and the latest snapshot, so the leader keeps no record of
// what it has sent, and any successor gives the same ones. Heartbeats and output bypass the loop's queue.
package agents

import (
	"cmp"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/loop"
)

// DefaultDownAfter is how long an agent may be silent before its machine is down.
const DefaultDownAfter = time.Minute

// outputWriters leaves most of the database's connections to readers.
const outputWriters = 3

// Hub serves all agents. It is safe for concurrent use.
type Hub struct {
	loop      *loop.Loop
	log       zerolog.Logger
	downAfter time.Duration
	hold      time.Duration
	writers   *semaphore.Weighted

	mu        sync.Mutex
	listened  time.Duration // how long this instance has been able to hear agents
	deafUntil time.Time
	machines  map[string]*presence
	followers map[nodepool.JobID]*followers
}

// New returns a Hub. Call it before the loop runs. A downAfter of 0 means DefaultDownAfter.
func New(l *loop.Loop, downAfter time.Duration, log zerolog.Logger) *Hub {
	downAfter = cmp.Or(downAfter, DefaultDownAfter)
	h := &Hub{
		loop: l, log: log, downAfter: downAfter, hold: min(client.MaxHold, downAfter/4), writers: semaphore.NewWeighted(outputWriters),
		machines: make(map[string]*presence), followers: make(map[nodepool.JobID]*followers),
	}
	l.Observe(h.observe)
	return h
}

// signal wakes all who wait on it. Hub.mu guards it.
type signal struct{ next chan struct{} }

func (s *signal) wait() <-chan struct{} {
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) fire() {
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// observe wakes the heartbeats and the readers of output that a commit concerns.
func (h *Hub) observe(commit *loop.Commit) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if commit.Loaded {
		clear(h.machines) // whoever waited on them has seen the old lease end
		for machine := range commit.Cluster.Machines("") {
			h.track(machine.Machine)
		}
	}
	for _, name := range commit.Changes.RemovedMachines {
		h.wake(name)
		delete(h.machines, name)
	}
	for _, machine := range commit.Changes.Machines {
		h.track(machine)
		h.wake(machine.Name)
	}
	for _, change := range commit.Changes.Jobs {
		job := change.After
		if f := h.followers[job.ID]; f != nil && job.State.Ended() {
			f.fire()
		}
		var before []*nodepool.Process
		if change.Before != nil && change.Before.Exec != nil {
			before = change.Before.Processes
		} else if job.Exec == nil {
			continue
		}
		h.wakeDiffering(before, job.Processes)
	}
}

// wakeDiffering wakes the machine of each process that is not the same in both lists.
func (h *Hub) wakeDiffering(a, b []*nodepool.Process) {
	for len(a)+len(b) > 0 {
		if len(a) > 0 && len(b) > 0 && a[0] == b[0] {
			a, b = a[1:], b[1:]
			continue
		}
		if len(a) == 0 || len(b) > 0 && b[0].Serial < a[0].Serial {
			a, b = b, a
		}
		h.wake(a[0].Machine)
		a = a[1:]
	}
}

func (h *Hub) wake(machine string) {
	if p := h.machines[machine]; p != nil {
		p.fire()
	}
}
