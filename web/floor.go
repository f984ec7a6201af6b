package web

import (
	"cmp"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/ops"
)

// floorQuery reads the filters that the list, the map and the timeline of machines have in common.
func (v *visit) floorQuery() ops.FloorQuery {
	return ops.FloorQuery{
		Nodepool: v.filter("nodepool"), State: nodepool.MachineState(v.filter("state")), Name: v.filter("name"),
		Holder: v.filter("holder"), By: client.UsageKey(cmp.Or(v.filter("by"), string(client.ByUser))),
	}
}

func (s *site) poolFilter(v *visit) (field, error) {
	current, err := s.ops.Config(v.Context(), v.caller)
	return field{Name: "nodepool", Label: "Nodepool", Options: choices("Any nodepool", config.Names(current.Nodepools))}, err
}

func byPool(a, b ops.Glance) int { return cmp.Compare(a.Nodepool, b.Nodepool) }

// ailment says what is wrong with a machine, or "".
func ailment(m client.Machine) string {
	fault := slices.IndexFunc(m.Drains, func(d client.Drain) bool { return d.Automatic })
	switch {
	case m.State == nodepool.Down:
		return "its agent has stopped answering"
	case fault >= 0:
		return m.Drains[fault].Reason
	case m.GPUError != "":
		return "its GPUs could not be listed: " + m.GPUError
	case len(m.Shuns) > 0:
		return m.Shuns[0].User + "'s work keeps failing here, and not elsewhere"
	}
	return ""
}

// partOf returns how much of one of its machine's resources a process holds, from 0 to 1.
func partOf(t ops.Tenant, m client.Machine, resource string) float64 {
	if t.Whole {
		return 1
	}
	return float64(t.Resources.Get(resource)) / float64(max(m.Resources.Get(resource), 1))
}

var drawnResources = []string{quantity.Memory, quantity.CPU, quantity.GPU}

// A palette gives a colour to each of those who hold most of some machines. The rest are grey.
type palette struct {
	by      client.UsageKey
	colours map[string]string // a class, by holder
	Keys    []paletteKey
	Others  int
}

type paletteKey struct{ Name, Colour, URL string }

const paletteSize = 7

func paletteOf(v *visit, by client.UsageKey, machines []ops.Occupancy) *palette {
	held := map[string]float64{}
	for _, m := range machines {
		for _, t := range m.Tenants {
			held[t.By(by)] += max(partOf(t, m.Machine, quantity.Memory), partOf(t, m.Machine, quantity.CPU), partOf(t, m.Machine, quantity.GPU))
		}
	}
	delete(held, "")
	names := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
	p := &palette{by: by, colours: map[string]string{}, Others: max(len(names)-paletteSize, 0)}
	// A colour goes by the name where it can, so that it stays as others come and go.
	var taken [paletteSize]bool
	for _, name := range slices.Sorted(slices.Values(names[:len(names)-p.Others])) {
		slot := crc32.ChecksumIEEE([]byte(name)) % paletteSize
		for taken[slot] {
			slot = (slot + 1) % paletteSize
		}
		taken[slot], p.colours[name] = true, "c"+strconv.Itoa(int(slot))
		p.Keys = append(p.Keys, paletteKey{name, p.colours[name], v.with("holder", name)})
	}
	return p
}

func (p *palette) colour(t ops.Tenant) string { return cmp.Or(p.colours[t.By(p.by)], "excluded") }

// holder names whom a process is drawn as.
func (p *palette) holder(t ops.Tenant) string { return cmp.Or(t.By(p.by), "no team") }
