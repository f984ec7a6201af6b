package preempt

import (
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
)

// A search goes by holders, so for a job that few machines suit it would read most processes only to dismiss them.
// Once it has dismissed manyDismissed, it lists the holders that have work on those machines, if they are at most fewViable.
const manyDismissed, fewViable = 128, 256

// narrowing lasts for as long as a claim, since taking victims makes no further machine viable. It may be nil.
type narrowing struct {
	dismissed int
	holders   map[share.ID]bool // nil unless they have been listed
}

func (a *narrowing) excludes(id share.ID) bool { return a != nil && a.holders != nil && !a.holders[id] }

func (c *claim) narrowingFor(n *fleet.Need) *narrowing {
	if n == c.Driver {
		return &c.narrowings[1]
	}
	return &c.narrowings[0]
}

// viable reports whether a machine could take a process if all its preemptable work had gone.
func (c *claim) viable(m *fleet.Machine, n *fleet.Need) bool {
	return c.usable(m, n) && c.Holds(new(m.Space(fleet.Firm)), n, 1) > 0
}

func (c *claim) dismiss(n *fleet.Need) next {
	if c.among.dismissed++; c.among.dismissed != manyDismissed {
		return goOn
	}
	var machines []*fleet.Machine
	if !c.Indexed(n, 0, fleet.ByFirmRoom, cow.First, func(m *fleet.Machine) bool {
		if c.spend(); c.viable(m, n) {
			machines = append(machines, m)
		}
		return len(machines) <= fewViable
	}) {
		return goOn
	}
	holders := map[share.ID]bool{}
	for _, m := range machines {
		for i := range m.Occupants {
			for id := share.OfJob(m.Occupants[i].Job); m.Occupants[i].Yields() && id != 0 && !holders[id]; id = c.Shares.Get(id).Parent {
				holders[id] = true
			}
		}
	}
	c.among.holders = holders
	c.picky = c.picky || len(c.Constraints)+len(c.Pinned) > 0 || c.Together != "" || c.Program != "" // the index does not tell of hosts that those rule out
	return goOn
}
