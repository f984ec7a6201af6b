package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/ops"
)

// A mapPage has tiles if the machines fit on one page or a page of them is asked for, and otherwise a block for each such page.
type mapPage struct {
	Admin   bool
	Total   int
	Tabs    []tab
	Filters filters
	Pager   pager

	Palette *palette
	Pools   []poolOfTiles
	Whole   string // the address of the blocks, if these tiles are one of them

	Shades []shade
	Blocks []block
}

const (
	blockSide     = 8
	tilesPerPage  = blockSide * blockSide
	blocksPerPage = 200
)

func (s *site) clusterMap(v *visit) (answer, error) {
	query := v.floorQuery()
	floor, err := s.ops.Floor(v.Context(), v.caller, query)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(floor, byPool)
	pool, err := s.poolFilter(v)
	if err != nil {
		return nil, err
	}
	p := &mapPage{Admin: v.caller.IsAdmin(), Total: len(floor), Filters: v.filters(searchField, pool, machineStateFilter,
		field{Name: "holder", Label: "With work of " + string(query.By)}, carried("by"))}
	for _, by := range []client.UsageKey{client.ByUser, client.ByTeam, client.ByClass} {
		p.Tabs = append(p.Tabs, tab{"By " + string(by), v.with("by", string(by), "holder", "", "block", v.filter("block")), by == query.By})
	}
	blocks := slices.Collect(slices.Chunk(floor, tilesPerPage))
	chosen, _ := strconv.Atoi(v.filter("block"))
	if chosen < 1 && len(blocks) > 1 {
		p.drawBlocks(v, floor, blocks)
	} else if len(blocks) > 0 {
		chosen = min(max(chosen, 1), len(blocks))
		machines, err := s.ops.Occupancies(v.Context(), v.caller, blocks[chosen-1])
		if err != nil {
			return nil, err
		}
		p.drawTiles(paletteOf(v, query.By, machines), machines)
		p.placeBlock(v, chosen, len(blocks))
	}
	return page{Template: "map", Title: "Map", Live: true, Data: p}, nil
}

func (p *mapPage) placeBlock(v *visit, chosen, blocks int) {
	if blocks == 1 {
		return
	}
	p.Whole, p.Pager = v.with("block", ""), v.pager("map", (chosen-1)*tilesPerPage, tilesPerPage, p.Total)
	if chosen > 1 {
		p.Pager.Previous = v.with("block", strconv.Itoa(chosen-1))
	}
	if chosen < blocks {
		p.Pager.Next = v.with("block", strconv.Itoa(chosen+1))
	}
}

// A block is one page of machines, a square for each.
type block struct {
	URL, First, Last string
	Paths            []shadePath
}

type shadePath struct{ Mark, Path string }

type shade struct {
	Mark, Label string
	Count       int
}

var shades = []shade{
	{Mark: "load0", Label: "idle"}, {Mark: "load1", Label: "under half full"}, {Mark: "load2", Label: "over half full"}, {Mark: "load3", Label: "90% full or more"},
	{Mark: "wanted", Label: "held for a job"}, {Mark: "blocked", Label: "drained"}, {Mark: "over", Label: "sick"},
}

// shadeOf returns a position in shades: the last whose test holds.
func shadeOf(m ops.Glance) (shade int) {
	for i, holds := range [...]bool{true, m.Load > 0, m.Load > 0.5, m.Load >= 0.9, m.Held, m.State == nodepool.Drained, m.Sick} {
		if holds {
			shade = i
		}
	}
	return shade
}

func (p *mapPage) drawBlocks(v *visit, floor []ops.Glance, blocks [][]ops.Glance) {
	p.Shades = slices.Clone(shades)
	for _, m := range floor {
		p.Shades[shadeOf(m)].Count++
	}
	first := min(v.offset(blocksPerPage), (len(blocks)-1)/blocksPerPage*blocksPerPage)
	blocks, p.Pager = paged(v, "map", blocksPerPage, blocks)
	for n, machines := range blocks {
		// Each square is a stroke of no length with square ends, which takes six bytes.
		paths := make([][]byte, len(shades))
		for i, m := range machines {
			paths[shadeOf(m)] = append(paths[shadeOf(m)], 'M', '0'+byte(i%blockSide), ' ', '0'+byte(i/blockSide), 'h', '0')
		}
		b := block{URL: v.with("block", strconv.Itoa(first+n+1)), First: prose.Clip(machines[0].Name, 40), Last: prose.Clip(machines[len(machines)-1].Name, 40)}
		for i, path := range paths {
			if path != nil {
				b.Paths = append(b.Paths, shadePath{shades[i].Mark, string(path)})
			}
		}
		p.Blocks = append(p.Blocks, b)
	}
}

type poolOfTiles struct {
	Name  string
	Tiles []tile
}

// A tile is a machine, and who holds how much of it.
type tile struct {
	Name, Tone, Badge, Note string
	Bars                    []tileBar
}

type tileBar struct {
	Label     string
	PerDevice bool
	Devices   []slice // the empty ones, to draw over
	Slices    []slice
}

type slice struct{ Colour, X, Width, Title string }

func sliceOf(colour string, from, width float64, title string) slice {
	return slice{colour, fmt.Sprintf("%.3g%%", 100*from), fmt.Sprintf("%.3g%%", 100*width), title}
}

// mostDevices is how many GPUs a tile can tell apart.
const mostDevices = 16

func (p *mapPage) drawTiles(colours *palette, machines []ops.Occupancy) {
	p.Palette = colours
	for _, m := range machines {
		if n := len(p.Pools); n == 0 || p.Pools[n-1].Name != m.Nodepool {
			p.Pools = append(p.Pools, poolOfTiles{Name: m.Nodepool})
		}
		pool := &p.Pools[len(p.Pools)-1]
		pool.Tiles = append(pool.Tiles, tileOf(colours, m))
	}
}

func tileOf(colours *palette, m ops.Occupancy) tile {
	holders := slices.Compact(slices.Sorted(slices.Values(prose.Each(m.Tenants, colours.holder))))
	t := tile{Name: m.Name, Note: cmp.Or(prose.Clip(strings.Join(holders, ", "), 80), "idle")}
	switch sick := ailment(m.Machine); {
	case m.State == nodepool.Down:
		t.Tone, t.Badge, t.Note = "bad", "down", sick
	case sick != "":
		t.Tone, t.Badge, t.Note = "bad", "sick", prose.Clip(sick, 80)
	case m.State == nodepool.Drained:
		if t.Tone, t.Badge = "admin", "drained"; len(holders) == 0 {
			t.Note = cmp.Or(prose.Clip(m.Drain.Reason, 80), t.Note)
		}
	case m.Hold != nil:
		t.Tone, t.Badge = "warn", "held"
	}
	for _, resource := range drawnResources {
		switch total := m.Resources.Get(resource); {
		case resource == quantity.GPU && 0 < total && total <= mostDevices*quantity.WholeGPU:
			t.Bars = append(t.Bars, deviceBar(colours, m))
		case total > 0:
			t.Bars = append(t.Bars, resourceBar(colours, m, resource))
		}
	}
	return t
}

func resourceBar(colours *palette, m ops.Occupancy, resource string) tileBar {
	parts := map[string]float64{}
	for _, t := range m.Tenants {
		parts[colours.colour(t)] += partOf(t, m.Machine, resource)
	}
	bar, from := tileBar{Label: roundedList(quantity.List{{Name: resource, Value: m.Resources.Get(resource)}})}, 0.0
	for _, colour := range slices.Sorted(maps.Keys(parts)) {
		bar.Slices, from = append(bar.Slices, sliceOf(colour, from, parts[colour], "")), from+parts[colour]
	}
	return bar
}

// deviceBar draws each GPU apart, and a part of one as that much of it.
func deviceBar(colours *palette, m ops.Occupancy) tileBar {
	devices := int(m.Resources.Get(quantity.GPU) / quantity.WholeGPU)
	bar, pitch := tileBar{Label: count(devices, "GPU"), PerDevice: true}, 1/(float64(devices)-0.15)
	for i := range devices {
		index, from, width := i, float64(i)*pitch, 0.85*pitch
		if len(m.GPUs) == devices {
			index = m.GPUs[i].Index
		}
		parts, jobs := map[string]float64{}, map[string][]string{}
		for _, t := range m.Tenants {
			if t.Whole || slices.Contains(t.GPUs, index) {
				part := 1.0
				if !t.Whole {
					part = min(part, float64(t.Resources.Get(quantity.GPU))/quantity.WholeGPU)
				}
				parts[colours.colour(t)] += part
				jobs[colours.colour(t)] = append(jobs[colours.colour(t)], fmt.Sprintf("%s #%d", prose.Clip(colours.holder(t), 20), t.ID))
			}
		}
		taken := 0.0
		for _, colour := range slices.Sorted(maps.Keys(parts)) {
			title := fmt.Sprintf("GPU %d: %s", index, prose.ListUpTo(jobs[colour], "and", 2))
			if parts[colour] < 1 {
				title += ", " + figure(parts[colour]) + " of it"
			}
			bar.Slices, taken = append(bar.Slices, sliceOf(colour, from+taken*width, parts[colour]*width, title)), taken+parts[colour]
		}
		if taken < 1 {
			bar.Devices = append(bar.Devices, sliceOf("", from, width, ""))
		}
	}
	return bar
}
