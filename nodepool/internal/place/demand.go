// Package place finds machines for a request. It owns no state, and changes nothing.
//
// It promises that a search fails only if the request has no seats, and that the seats it finds depend only on
// the machines as they are. An ask is a job's next step; a seat is some of its processes on one machine; a
// fence is a reason to keep it from room that is free.
package place

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Demand is what follows from a job's shape and its class. It is immutable.
type Demand struct {
	Shape       *model.Shape
	Program     string // empty for a plain allocation
	Worker      fleet.Need
	Driver      *fleet.Need
	Constraints []model.Constraint // the shape's, each one's values sorted and distinct
	Pinned      []string           // the shape's machines, sorted and distinct
	Together    string             // the shape's
	Probe       cow.Trait          // room that meets this may hold one of its processes; no other room does

	quoted *atomic.Pointer[quote] // the last LeastCharge, on any fork; nil unless the worker is Variable
}

// NewDemand works out a demand.
func NewDemand(shape *model.Shape, program string, rules *config.Rules) *Demand {
	d := &Demand{Shape: shape, Program: program, Worker: fleet.NewNeed(shape.Resources, rules), Pinned: fleet.Distinct(shape.Machines), Together: shape.Together}
	d.Worker.Ports, d.Worker.Volumes, d.Worker.Preemptable = shape.Ports, shape.Volumes, rules.Policy == config.FairShare
	if d.Worker.Variable() {
		d.quoted = new(atomic.Pointer[quote])
	}
	tags := uint64(fleet.PlainTag)
	for _, constraint := range shape.Constraints {
		constraint.Values = fleet.Distinct(constraint.Values)
		if d.Constraints = append(d.Constraints, constraint); constraint.Op == model.In && tags == fleet.PlainTag {
			tags = 0
			for _, value := range constraint.Values {
				tags |= fleet.LabelTag(constraint.Label, value)
			}
		}
	}
	if d.Probe = probe(&d.Worker, rules, tags); shape.Driver != nil {
		d.Driver = new(fleet.NewNeed(shape.Driver.Resources, rules))
		d.Probe.Narrow(new(probe(d.Driver, rules, tags)))
	}
	return d
}

// Equal reports whether two demands ask for the same.
func (d *Demand) Equal(other *Demand) bool {
	twin := *other
	twin.quoted = d.quoted
	return reflect.DeepEqual(d, &twin)
}

// probe rounds a reservation's memory down, because the indexes know only whole shares.
func probe(n *fleet.Need, rules *config.Rules, tags uint64) cow.Trait {
	probe := n.Size.Trait(tags)
	if n.Whole {
		probe.X -= probe.X % rules.Pool.Quantum
	}
	return probe
}

// Pins reports whether the job's list of machines, if it has one, allows a host.
func (d *Demand) Pins(h *fleet.Host) bool { return len(d.Pinned) == 0 || has(d.Pinned, h) }

func has(names []string, h *fleet.Host) bool {
	_, found := slices.BinarySearch(names, h.Spec.Name)
	return found
}

// RunsOn reports whether a host has an agent for the job, if that needs one.
func (d *Demand) RunsOn(h *fleet.Host) bool {
	return d.Program == "" || h.Agent.Runs(d.Shape.User)
}

// Equipped reports whether a host has the agent and the ports for a process. All hosts of a kind answer alike.
func (d *Demand) Equipped(h *fleet.Host, n *fleet.Need) bool { return d.RunsOn(h) && n.FindsPorts(h) }

// Key is equal for two requests only if they can share a Shape and a Demand.
func Key(key []byte, s *model.Shape, program string) []byte {
	number := func(n int64) { key = binary.AppendVarint(key, n) }
	text := func(words ...string) {
		number(int64(len(words)))
		for _, word := range words {
			key = append(append(key, word...), 0)
		}
	}
	amounts := func(list quantity.List) {
		number(int64(len(list)))
		for _, a := range list {
			key = append(append(key, a.Name...), 0)
			number(a.Value)
		}
	}
	text(s.Together, s.User, s.Class, program, s.Team)
	text(s.Groups...)
	key = strconv.AppendBool(key, s.InTeam)
	amounts(s.Resources)
	for _, n := range [...]int{s.Processes, int(s.TimeLimit), s.MaxRunning, int(s.Paused), int(s.NotBefore), s.Nice, len(s.Constraints), len(s.Ports), len(s.Volumes)} {
		number(int64(n))
	}
	text(s.Machines...)
	for _, constraint := range s.Constraints {
		text(constraint.Label, string(constraint.Op))
		text(constraint.Values...)
	}
	for _, port := range s.Ports {
		number(int64(port))
	}
	for _, size := range s.Volumes {
		number(int64(size))
	}
	if key = strconv.AppendBool(key, s.DistinctHosts); s.Driver != nil {
		amounts(s.Driver.Resources)
	}
	return key
}
