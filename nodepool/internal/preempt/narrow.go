package preempt

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// A search goes by holders, so for a job that few machines suit it would read most processes only to dismiss them.
// Once it has dismissed manyDismissed, it lists the work on those machines and its holders, if they are at most fewViable.
const manyDismissed, fewViable = 128, 256

// narrowing lasts for as long as a claim, since taking victims makes no further machine viable. It may be nil.
type narrowing struct {
	dismissed int
	holders   map[share.ID]bool                // nil unless they have been listed
	work      map[model.JobID][]*model.Process // in the order of preferred
}

func (a *narrowing) excludes(id share.ID) bool { return a != nil && a.holders != nil && !a.holders[id] }

// preferred yields a job's processes that are not stopping, the promised and then the youngest first, less some that are of no use.
func (a *narrowing) preferred(job *model.Job) iter.Seq[*model.Process] {
	return func(yield func(*model.Process) bool) {
		if a != nil && a.holders != nil {
			for _, p := range a.work[job.ID] {
				if job.In(p.Phase).Get(int64(p.Serial)) == p && !yield(p) { // a draft may have taken it
					return
				}
			}
			return
		}
		for _, phase := range [...]model.Phase{model.Promised, model.Active} {
			for _, p := range job.In(phase).DownFrom(math.MaxInt64) {
				if !yield(p) {
					return
				}
			}
		}
	}
}

func (c *claim) narrowingFor(n *fleet.Need) *narrowing {
	if n == c.Driver {
		return &c.narrowings[1]
	}
	return &c.narrowings[0]
}

// viable reports whether a machine could take a process, at a price that its caps allow, if all its preemptable work had gone.
func (c *claim) viable(m *fleet.Machine, n *fleet.Need) bool {
	space := m.Space(fleet.Firm)
	if !c.usable(m, n) || c.Holds(&space, n, 1) == 0 {
		return false
	}
	return !n.Variable() || !c.Capped() || c.Pricing(func(bill *share.Bill) bool { return capsAllow(c.Case, bill) })(space.Charges(n, 1)[0])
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
	holders, work := map[share.ID]bool{}, map[model.JobID][]*model.Process{}
	for _, m := range machines {
		for i := range m.Occupants {
			if o := &m.Occupants[i]; o.Yields() {
				work[o.Job] = append(work[o.Job], o.Process)
				for id := share.OfJob(o.Job); id != 0 && !holders[id]; id = c.Shares.Get(id).Parent {
					holders[id] = true
				}
			}
		}
	}
	for _, processes := range work {
		slices.SortFunc(processes, func(a, b *model.Process) int {
			return cmp.Or(compare(b.Phase == model.Promised, a.Phase == model.Promised), cmp.Compare(b.Serial, a.Serial))
		})
	}
	c.among.holders, c.among.work = holders, work
	c.picky = c.picky || len(c.Constraints)+len(c.Pinned) > 0 || c.Together != "" || c.Program != "" // the index does not tell of hosts that those rule out
	return goOn
}
