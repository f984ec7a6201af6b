// Package nodepool is Berth's scheduler: a state machine with no I/O, clock or randomness.
//
// A caller owns one working Cluster and repeats:
//
//	cluster.Advance(now)
//	ids, err := cluster.Submit(requests) // or any other commands
//	cluster.Pass()
//	snapshot, changes := cluster.Commit()
//
// A command that returns an error has changed nothing. A snapshot never changes, may be read by any
// number of goroutines, and can be forked in constant time to ask "what if". Everything that a
// Cluster hands out or is handed (jobs, machines, requests, slices) is read-only from then on.
//
// This package only puts together those under internal, which docs/architecture.md describes.
package nodepool

import (
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/accept"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/tree"
)

// Cluster takes commands and answers reads: see the methods of tree.State.
type Cluster struct{ *tree.State }

// MachineView is a machine with what is on it.
type MachineView = tree.MachineView

// New returns a cluster with no machines and no jobs.
func New(cfg *config.Resolved, now Time) *Cluster { return &Cluster{tree.New(cfg, now)} }

// Restore rebuilds a cluster from what was stored.
func Restore(stored Stored, now Time) (*Cluster, error) {
	s, err := tree.Restore(stored, now)
	return &Cluster{s}, err
}

// Commit returns a snapshot, and what has changed since the last one.
func (c *Cluster) Commit() (*Cluster, Changes) {
	snapshot, changes := c.State.Commit()
	return &Cluster{snapshot}, changes
}

// Fork returns a working copy of a snapshot, in constant time.
func (c *Cluster) Fork() *Cluster { return &Cluster{c.State.Fork()} }

// Interruptible returns a copy of a snapshot that calls checkpoint often during any long work.
func (c *Cluster) Interruptible(checkpoint func()) *Cluster {
	return &Cluster{c.State.Interruptible(checkpoint)}
}

// At returns the snapshot that a whole pass at a later time would make of this one.
func (c *Cluster) At(now Time) *Cluster {
	fork := c.Fork()
	fork.Advance(now)
	fork.Pass()
	later, _ := fork.Commit()
	return later
}

// Codes lists every deferral code, in the order in which they are tested.
var Codes = func() (codes []Code) {
	for _, rule := range rules.Table {
		codes = append(codes, rule.Code)
	}
	return append(codes, BeingScheduled)
}()

// CheckHealth refuses what SetHealth would.
func CheckHealth(h Health) error {
	if err := accept.Health(h); err != nil {
		return err
	}
	return nil
}

// CheckMachineName refuses a name that no machine may have.
func CheckMachineName(name string) *Error { return accept.MachineName(name) }
