package web

import (
	"slices"

	"github.com/berth/berth/client"
)

type nodepoolsPage struct {
	Admin          bool
	NoMachines     bool
	Pools, Charted []client.Nodepool
	Holds          []client.Hold
	Pager          pager
}

// mostCharts is how many pools are charted under the tree. Every pool's own page has its chart.
const mostCharts = 6

func (s *site) nodepools(v *visit) (answer, error) {
	list, err := s.ops.Nodepools(v.Context(), v.caller)
	if err != nil {
		return nil, err
	}
	p := nodepoolsPage{Admin: v.caller.IsAdmin(), NoMachines: !slices.ContainsFunc(list.Nodepools, func(pool client.Nodepool) bool { return pool.Machines > 0 })}
	p.Pools, p.Pager = paged(v, "tree", 30, inTreeOrder(list.Nodepools))
	for _, pool := range p.Pools {
		if len(pool.Buckets) > 0 && len(p.Charted) < mostCharts {
			p.Charted = append(p.Charted, pool)
		}
	}
	p.Holds, err = s.ops.Holds(v.Context(), v.caller, "")
	return page{Template: "nodepools", Title: "Nodepools", Live: true, Data: p}, err
}

// inTreeOrder puts each pool's subpools right after it.
func inTreeOrder(pools []client.Nodepool) []client.Nodepool {
	children := map[string][]*client.Nodepool{}
	for i, pool := range pools {
		children[pool.Parent] = append(children[pool.Parent], &pools[i])
	}
	ordered := make([]client.Nodepool, 0, len(pools))
	var add func(parent string)
	add = func(parent string) {
		for _, pool := range children[parent] {
			ordered = append(ordered, *pool)
			add(pool.Name)
		}
	}
	add("")
	return ordered
}

type nodepoolPage struct {
	Admin         bool
	Pool          client.Nodepool
	Fragmentation *client.Fragmentation
	Classes       []string
	Holds         []client.Hold
}

func (s *site) nodepool(v *visit) (answer, error) {
	pool, err := s.ops.Nodepool(v.Context(), v.caller, v.PathValue("name"))
	if err != nil {
		return nil, err
	}
	snapshot, err := s.ops.Snapshot(v.caller)
	if err != nil {
		return nil, err
	}
	p := nodepoolPage{Admin: v.caller.IsAdmin(), Pool: pool}
	for _, class := range snapshot.Config.Classes {
		if class.Pool.Name == pool.Name {
			p.Classes = append(p.Classes, class.Name)
		}
	}
	if p.Fragmentation, err = s.ops.Fragmentation(v.Context(), v.caller, pool.Name); err != nil {
		return nil, err
	}
	p.Holds, err = s.ops.Holds(v.Context(), v.caller, pool.Name)
	return page{Template: "nodepool", Title: pool.Name, Live: true, Data: p}, err
}
