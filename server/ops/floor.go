package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// FloorQuery chooses the machines that agree with every field that is set.
type FloorQuery struct {
	Nodepool string
	State    nodepool.MachineState
	Name     string // part of it, in any letter case
	// Holder is a user, team or class, as By says, that has work there.
	Holder string
	By     client.UsageKey
	// Want asks for each machine's Gap.
	Want *Want
}

// Glance is so little of a machine that a page can look at all of them.
type Glance struct {
	Name, Nodepool string
	State          nodepool.MachineState
	Sick, Held     bool    // sick: down, or at fault in some way
	Load           float64 // the part in use of whichever of memory, CPU and GPUs is fullest
	Gap            Gap
}

// Floor returns all the machines that a query chooses, in order of name.
func (s *Service) Floor(_ context.Context, caller Caller, q FloorQuery) ([]Glance, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, err
	}
	cluster, name, now := snapshot.Cluster, strings.ToLower(q.Name), s.loop.Now()
	var floor []Glance
	for m := range cluster.Machines("") {
		g := Glance{Name: m.Name, Nodepool: m.Nodepool, State: m.State(now), Held: m.HeldFor != 0}
		if q.Nodepool != "" && q.Nodepool != m.Nodepool || q.State != "" && q.State != g.State ||
			!strings.Contains(strings.ToLower(m.Name), name) || q.Holder != "" && !hosts(cluster, m, q) {
			continue
		}
		g.Sick, g.Load = m.Down || m.Fault() != "" || len(m.Shuns) > 0 || m.Agent != nil && m.Agent.GPUError != "", loadOf(m)
		if q.Want != nil {
			g.Gap = q.Want.gapOn(cluster, m, now)
		}
		floor = append(floor, g)
	}
	return floor, nil
}

func hosts(cluster *nodepool.Cluster, m nodepool.MachineView, q FloorQuery) bool {
	for p := range m.Stays {
		if p.Phase != nodepool.Promised && strings.EqualFold(ownerOf(cluster.Job(p.Job)).By(q.By), q.Holder) {
			return true
		}
	}
	return false
}

func loadOf(m nodepool.MachineView) (load float64) {
	free := m.Free()
	for _, name := range [...]string{quantity.Memory, quantity.CPU, quantity.GPU} {
		total, left := m.Resources.Get(name), free.Get(name)
		if name == quantity.Memory { // what is over the last whole share is no use to anyone
			total, left = m.ShareOrder, m.FreeShares
		}
		if total > 0 {
			load = max(load, 1-float64(left)/float64(total))
		}
	}
	return load
}

// Owner is whom some work counts against.
type Owner struct{ User, Team, Class string }

func ownerOf(job *nodepool.Job) Owner { return Owner{job.User, job.Team, job.Class} }

// By returns the team or the class, and for any other key the user.
func (o Owner) By(key client.UsageKey) string {
	switch key {
	case client.ByTeam:
		return o.Team
	case client.ByClass:
		return o.Class
	}
	return o.User
}

// Occupancy is a machine with all that has a claim on it.
type Occupancy struct {
	client.Machine
	Tenants []Tenant
	Hold    *HoldSpan
}

// HoldSpan is when a machine is kept for a job.
type HoldSpan struct {
	Job         int64
	Name        string
	From, Until nodepool.Time // From is 0 if the job's start is unknown, and Until is Never if its end is
}

// Occupancies returns those of some machines that still exist.
func (s *Service) Occupancies(_ context.Context, caller Caller, machines []Glance) (all []Occupancy, _ error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, err
	}
	cluster := snapshot.Cluster
	for _, g := range machines {
		if m, found := cluster.Machine(g.Name); found {
			all = append(all, Occupancy{viewMachine(cluster, caller, m), tenantsOf(cluster, m), holdOn(cluster, m)})
		}
	}
	return all, nil
}

func holdOn(cluster *nodepool.Cluster, m nodepool.MachineView) *HoldSpan {
	holds := cluster.Holds()
	i, found := slices.BinarySearchFunc(holds, m.HeldFor, func(h nodepool.Hold, job nodepool.JobID) int { return cmp.Compare(h.Job, job) })
	if !found {
		return nil
	}
	hold, job := &holds[i], cluster.Job(m.HeldFor)
	span := &HoldSpan{Job: int64(job.ID), Name: job.Name, Until: model.Never}
	if hold.RoomAt != 0 {
		if span.From = hold.OpenUntil; job.TimeLimit > 0 {
			span.Until = max(hold.OpenUntil, hold.StartBy).Add(job.TimeLimit)
		}
	}
	return span
}
