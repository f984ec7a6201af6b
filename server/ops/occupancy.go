package ops

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// Tenant is a process on a machine, with the job that it belongs to.
type Tenant struct {
	ID   int64
	Name string
	Owner
	StartedAt   time.Time
	EndsBy      *time.Time // nil with no time limit
	Preemptable bool
	client.Allocation
}

// MachineWork returns a machine and the processes that hold room on it, by job.
func (s *Service) MachineWork(_ context.Context, caller Caller, name string) (client.Machine, []Tenant, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.Machine{}, nil, err
	}
	cluster := snapshot.Cluster
	machine, err := findMachine(cluster, caller, name)
	if err != nil {
		return client.Machine{}, nil, err
	}
	view, _ := cluster.Machine(name)
	return machine, tenantsOf(cluster, view), nil
}

func tenantsOf(cluster *nodepool.Cluster, machine nodepool.MachineView) (tenants []Tenant) {
	for process, ends := range machine.Stays {
		if process.Phase != nodepool.Promised {
			job := cluster.Job(process.Job)
			tenants = append(tenants, Tenant{int64(job.ID), job.Name, ownerOf(job), process.StartedAt.UTC(), ends.Optional(), process.Preemptable, viewAllocation(process)})
		}
	}
	return tenants
}

// Holds returns the holds in one nodepool, or in all if it is empty.
func (s *Service) Holds(_ context.Context, caller Caller, pool string) ([]client.Hold, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, err
	}
	var holds []client.Hold
	for _, hold := range snapshot.Cluster.Holds() {
		if pool == "" || pool == hold.Nodepool {
			user := snapshot.Cluster.Job(hold.Job).User
			holds = append(holds, client.Hold{Job: int64(hold.Job), User: user, Machines: hold.Machines, StartBy: optionalTime(hold.StartBy)})
		}
	}
	return holds, nil
}

// UncoveredGuarantees is that part of Shares, without the cost of working out entitlements.
func (s *Service) UncoveredGuarantees(_ context.Context, caller Caller) ([]client.UncoveredGuarantee, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, err
	}
	return surveyed(s, snapshot.Cluster, (*nodepool.Survey).Uncovered), nil
}

// SharesWith is Shares, with the users of only the named classes.
func (s *Service) SharesWith(_ context.Context, caller Caller, classes []string) (client.Shares, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.Shares{}, err
	}
	return surveyed(s, snapshot.Cluster, func(survey *nodepool.Survey) client.Shares {
		return survey.SharesWith(func(class string) bool { return slices.Contains(classes, class) })
	}), nil
}
