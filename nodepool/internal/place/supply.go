package place

import (
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// supply is a fleet.Supply that knows who needs it.
type supply interface {
	fleet.Supply
	// needed returns the least that a machine must have left, to take a process behind some fences; or 0.
	needed(*Ask, *fleet.Need, Fences) int64
}

// Scarcity is what searches have lately looked at machines in vain for.
type Scarcity struct {
	supply      fleet.Supply
	pool, looks int
}

// Track has the fleet index it, once those looks have cost about as much as that does.
func (s *Scarcity) Track(f *fleet.Fleet) {
	if s.looks > 0 && s.looks >= 4*f.Pool(s.pool).Machines {
		f.Track(s.pool, s.supply)
		*s = Scarcity{}
	}
}

// manyLooks is how many machines a search passes over each time before it asks why.
func (a *Ask) manyLooks() int { return 2 + a.Fleet.Len()/64 }

func (a *Ask) noteScarcity(m *fleet.Machine, n *fleet.Need, v fleet.View, f Fences) {
	for _, s := range a.supplies(m, n, v) {
		if needed := s.needed(a, n, f); needed > 0 && s.Left(m, v) < needed {
			*a.Scarce = Scarcity{s, m.Pool, a.Scarce.looks + a.manyLooks()}
			return
		}
	}
}

// supplies returns those that a machine might lack for a process, first the ones that many jobs are likely to need.
func (a *Ask) supplies(m *fleet.Machine, n *fleet.Need, v fleet.View) []supply {
	all := []supply{timeClear(ClosedDrains), timeClear(OpenDrains), anyAgent{}, volumesUnder(anySize)}
	if n.Whole {
		all = append(all, cheaperThan(m.Capacity))
	}
	for _, drawn := range new(m.Space(v)).DrawVolumes(n.Volumes, 1) {
		for _, volume := range drawn {
			all = append(all, volumesUnder(volume.Size))
		}
	}
	if h := m.Hold; h != nil {
		all = append(all, besideHold{h.Job, h.Rank, h.RoomAt, h.OpenUntil})
	}
	for _, asked := range n.Size.Rest {
		all = append(all, resource(asked.Name))
	}
	for _, number := range slices.Compact(slices.Clone(n.Ports)) {
		all = append(all, port(number))
	}
	for _, constraint := range a.Constraints {
		all = append(all, labels(constraint))
	}
	return append(all, agentFor(a.Shape.User), hostApart{a.Job.ID, a.Next.Position})
}

// sparsest returns the twin of an index in which a search can begin furthest on, with the least W that it needs there.
// That is 0 if the pool has none for the process.
func (a *Ask) sparsest(pool *fleet.Pool, n *fleet.Need, f Fences, index fleet.Index, from cow.Key, want *cow.Trait) (sparsest cow.Index, least int64) {
	for s, twin := range pool.Scarce(index) {
		needed := s.(supply).needed(a, n, f)
		if needed == 0 {
			continue
		}
		var first *cow.Entry
		for first = range twin.Filter(from, *want, func(t *cow.Trait) bool { return t.W >= needed }) {
			break
		}
		if first == nil {
			return cow.Index{}, needed
		} else if least == 0 || from.Less(first.Key) {
			sparsest, least, from = twin, needed, first.Key
		}
	}
	return sparsest, least
}

func oneIf(so bool) int64 {
	if so {
		return 1
	}
	return 0
}

// resource is disk, or a counted one.
type resource string

func (r resource) Left(m *fleet.Machine, v fleet.View) int64 { return m.Free(v).Rest.Get(string(r)) }

func (r resource) needed(_ *Ask, n *fleet.Need, _ Fences) int64 { return n.Size.Rest.Get(string(r)) }

// volumesUnder is the largest volume below some size, for a process whose caps would not allow it one of that.
type volumesUnder quantity.Size

const anySize = math.MaxInt64

func (size volumesUnder) Left(m *fleet.Machine, v fleet.View) int64 {
	return int64(new(m.Space(v)).LargestVolume(quantity.Size(size)))
}

func (size volumesUnder) needed(a *Ask, n *fleet.Need, _ Fences) int64 {
	if len(n.Volumes) == 0 || size != anySize && !a.refused(n.Size.WithDisk(int64(size))) {
		return 0
	}
	return int64(slices.Max(n.Volumes))
}

// cheaperThan is a machine that costs less in something, for a reservation whose caps would not allow it some charge.
type cheaperThan amount.Vec

func (charge cheaperThan) Left(m *fleet.Machine, _ fleet.View) int64 {
	return oneIf(!m.Capacity.Covers((*amount.Vec)(&charge)))
}

func (charge cheaperThan) needed(a *Ask, n *fleet.Need, _ Fences) int64 {
	return oneIf(n.Whole && a.refused(amount.Vec(charge)))
}

func (a *Ask) refused(charge amount.Vec) bool { return a.affords != nil && !a.affords(charge) }

// port is one by its number, or with 0 any.
type port int

func (p port) Left(m *fleet.Machine, v fleet.View) int64 {
	one := fleet.Need{Ports: []int{int(p)}}
	return oneIf(one.FindsPorts(m.Host) && new(m.Space(v)).CountPorts(one.Ports) > 0)
}

func (p port) needed(_ *Ask, n *fleet.Need, _ Fences) int64 {
	return oneIf(slices.Contains(n.Ports, int(p)))
}

// labels is those that meet a constraint.
type labels model.Constraint

func (l labels) Left(m *fleet.Machine, _ fleet.View) int64 {
	return oneIf((*model.Constraint)(&l).Allows(m.Spec))
}

func (l labels) needed(a *Ask, _ *fleet.Need, _ Fences) int64 {
	return oneIf(slices.ContainsFunc(a.Constraints, func(k model.Constraint) bool {
		return k.Label == l.Label && k.Op == l.Op && slices.Equal(k.Values, l.Values)
	}))
}

type anyAgent struct{}

func (anyAgent) Left(m *fleet.Machine, _ fleet.View) int64 { return oneIf(m.Agent != nil) }

func (anyAgent) needed(a *Ask, _ *fleet.Need, _ Fences) int64 { return oneIf(a.Program != "") }

// agentFor is one that runs a user's commands.
type agentFor string

func (user agentFor) Left(m *fleet.Machine, _ fleet.View) int64 {
	return oneIf(m.Agent.Runs(string(user)))
}

func (user agentFor) needed(a *Ask, _ *fleet.Need, _ Fences) int64 {
	return oneIf(a.Program != "" && a.Shape.User == string(user))
}

// hostApart is one that has no worker of a unit.
type hostApart struct {
	job  model.JobID
	task int32
}

func (h hostApart) Left(m *fleet.Machine, _ fleet.View) int64 {
	return oneIf(!hasWorker(m, h.job, h.task))
}

func (h hostApart) needed(a *Ask, n *fleet.Need, _ Fences) int64 {
	return oneIf(a.Shape.DistinctHosts && n != a.Driver && h == hostApart{a.Job.ID, a.Next.Position} && a.Next.Count() > 0)
}

// timeClear is when the first planned drain of one kind begins.
type timeClear Fences

func (kind timeClear) Left(m *fleet.Machine, _ fleet.View) int64 {
	first := model.Never
	for i := range m.Record.Drains {
		if drain := &m.Record.Drains[i]; fenceOf(drain) == Fences(kind) {
			first = min(first, drain.At)
		}
	}
	return int64(first)
}

func (kind timeClear) needed(a *Ask, n *fleet.Need, f Fences) int64 {
	return oneIf(f&Fences(kind) != 0 && a.mindsDrains(n)) * int64(a.Deadline())
}

// besideHold is the memory that one hold, while its times stand, leaves to the work that it binds.
type besideHold struct {
	job               model.JobID
	rank              int
	roomAt, openUntil model.Time
}

func (b besideHold) Left(m *fleet.Machine, _ fleet.View) int64 {
	if h := m.Hold; h == nil || b != (besideHold{h.Job, h.Rank, h.RoomAt, h.OpenUntil}) {
		return quantity.Max
	}
	return BesideHolder(m).Memory
}

func (b besideHold) needed(a *Ask, n *fleet.Need, f Fences) int64 {
	switch {
	case f&Holds == 0 || !a.boundBy(&fleet.Hold{Job: b.job, Rank: b.rank, RoomAt: b.roomAt, OpenUntil: b.openUntil}, n):
		return 0
	case n.Preemptable || n.Whole:
		return quantity.Max
	}
	return oneIf(n == a.Driver && a.WithDriver || n != a.Driver && a.Workers > 0) * n.Size.Memory
}
