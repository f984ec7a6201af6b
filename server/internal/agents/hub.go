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
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// DefaultDownAfter is how long an agent may be silent before its machine is down.
const DefaultDownAfter = time.Minute

// DefaultOutputBudget is how much output each user may have in the database.
const DefaultOutputBudget = 16 << 30

// Options configures a Hub. Only Loop and Store are required.
type Options struct {
	Loop         *loop.Loop
	Store        *store.Store
	Log          zerolog.Logger
	DownAfter    time.Duration // 0 means DefaultDownAfter
	OutputBudget int64         // 0 means DefaultOutputBudget
	// Unstored is told of output that stays on its machine, and why: "budget" or "database".
	Unstored func(why string, bytes int)
}

// outputWriters leaves most of the database's connections to readers.
const outputWriters = 3

// Hub serves all agents. It is safe for concurrent use.
type Hub struct {
	Options
	hold      time.Duration
	writers   *semaphore.Weighted
	outputLog zerolog.Logger // sampled, since a cause lasts for many reports
	late      sync.Mutex     // one late report at a time, since each works on a copy of a finished job

	mu        sync.Mutex
	listened  time.Duration // how long this instance has been able to hear agents
	deafUntil time.Time
	machines  map[string]*presence
	followers map[nodepool.JobID]*followers
	reads     map[string]*read  // by ticket
	visits    map[string]*visit // likewise
	records   records
}

// New returns a Hub. Call it before the loop runs.
func New(options Options) *Hub {
	options.DownAfter = cmp.Or(options.DownAfter, DefaultDownAfter)
	options.OutputBudget = cmp.Or(options.OutputBudget, DefaultOutputBudget)
	h := &Hub{
		Options: options, hold: min(client.MaxHold, options.DownAfter/4), writers: semaphore.NewWeighted(outputWriters),
		outputLog: options.Log.Sample(&zerolog.BurstSampler{Burst: 3, Period: time.Minute}),
		machines:  make(map[string]*presence), followers: make(map[nodepool.JobID]*followers), reads: make(map[string]*read), visits: make(map[string]*visit), records: records{},
	}
	h.Loop.Observe(h.observe)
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
			h.track(machine.Machine, commit.Cluster.Now())
		}
		h.records.load(commit.Cluster)
	}
	for _, name := range commit.Changes.RemovedMachines {
		h.wake(name)
		delete(h.machines, name)
	}
	for _, machine := range commit.Changes.Machines {
		h.track(machine, commit.Cluster.Now())
		h.wake(machine.Name)
	}
	for _, change := range commit.Changes.Jobs {
		job := change.After
		if f := h.followers[job.ID]; f != nil && (job.State.Ended() || f.ofTasks > 0) {
			f.fire()
		}
		if job.Exec == nil && job.Entries == 0 && (change.Before == nil || change.Before.Exec == nil) {
			continue
		}
		for was, is := range job.ChangedSince(change.Before) {
			for i, p := range [...]*nodepool.Process{was, is} {
				if p != nil && p.Phase != nodepool.Promised {
					if h.wake(p.Machine); !commit.Loaded && (job.Exec != nil || job.Entries == 0) {
						h.records.countRunning(job.Work(), p, 2*i-1)
					}
				}
			}
		}
	}
}

func (h *Hub) wake(machine string) {
	if p := h.machines[machine]; p != nil {
		p.fire()
	}
}
