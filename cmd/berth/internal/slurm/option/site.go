package option

import (
	"context"
	"fmt"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
)

// Site is the cluster, as far as Slurm's words depend on it.
type Site struct {
	*client.Client
	Config   *config.Resolved
	machines []client.Machine
}

// SiteOf reads the configuration.
func SiteOf(ctx context.Context, c *client.Client) (*Site, error) {
	stated, err := c.Config(ctx)
	if err != nil {
		return nil, err
	}
	resolved, err := config.Resolve(stated.Document)
	return &Site{Client: c, Config: resolved}, err
}

// Partition returns the class of that name, or for "" the default one.
func (s *Site) Partition(name string) (*config.Rules, error) {
	class := s.Config.Class(name)
	if name == "" {
		class = s.Config.DefaultClass(config.FixedShare)
	}
	if class != nil {
		return class, nil
	}
	names := prose.List(prose.Each(s.Config.Classes, func(r *config.Rules) string { return r.Name }), "and")
	if name == "" {
		return nil, fmt.Errorf("there is no default partition: choose among %s with --partition", names)
	}
	return nil, fmt.Errorf("invalid partition specified: %s: there are %s", prose.Clip(name, 80), names)
}

// AllMachines returns every machine, by name. It asks only once.
func (s *Site) AllMachines(ctx context.Context) ([]client.Machine, error) {
	for q, more := (client.MachineQuery{}), s.machines == nil; more; more = q.Cursor != "" {
		page, err := s.Machines(ctx, q)
		if err != nil {
			s.machines = nil
			return nil, err
		}
		s.machines, q.Cursor = append(s.machines, page.Machines...), page.NextCursor
	}
	return s.machines, nil
}

// MachinesOf returns those on which a class's jobs may run.
func (s *Site) MachinesOf(ctx context.Context, class *config.Rules) (usable []*client.Machine, _ error) {
	all, err := s.AllMachines(ctx)
	for i := range all {
		if s.Serves(&all[i], class) {
			usable = append(usable, &all[i])
		}
	}
	return usable, err
}

// Serves reports whether a class's jobs may run on a machine. Fair-share work borrows from the pools below its own.
func (s *Site) Serves(m *client.Machine, class *config.Rules) bool {
	pool := s.Config.Pool(m.Nodepool)
	for class.Policy == config.FairShare && pool != nil && pool != class.Pool {
		pool = pool.Parent
	}
	return pool == class.Pool
}
