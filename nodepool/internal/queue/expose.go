package queue

import (
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
)

// exposure is the machines that have gained room, and on which some of a node's children might now take enough from the others.
type exposure struct {
	machines []int64     // past fewRisen, not all of them
	room     cow.Trait   // the most that one could have there
	spare    share.Share // the most that a child with work there could keep
}

// stake is what the cohorts below one node might take on a machine from others below it.
type stake struct {
	node, class share.ID
	work        amount.Vec
	spare       share.Share // as exposure.spare, of the children from which another is due something
}

// Expose notes that a machine has gained room, for the sake of claims against the work on it. That is no news among
// siblings none of whom is due enough there from the others.
func (l *Line) Expose(t *share.Tree, m *fleet.Machine) {
	stakes := make([]stake, 0, 16)
	for i := 0; m.Yielding > 0 && i < len(m.Occupants); {
		o, work := &m.Occupants[i], amount.Vec{}
		for ; i < len(m.Occupants) && m.Occupants[i].Job == o.Job; i++ {
			if other := &m.Occupants[i]; other.Yields() {
				work.Add(traced(other), 1)
			}
		}
		if work.Memory > 0 {
			stakes = l.addStakes(stakes, t, t.Get(share.OfJob(o.Job)), &work)
		}
	}
	for _, s := range stakes {
		if s.spare == 0 {
			continue
		}
		s.work.Add(m.Unclaimed(), 1)
		for i := range m.Occupants {
			if o := &m.Occupants[i]; o.Yields() && o.Class != int64(s.class) { // rank may decide
				s.work.Add(traced(o), 1)
			}
		}
		room := s.work.Trait(m.Tags)
		room.V = m.Capacity.Bulk()
		l.expose(s.node, m.ID, room, s.spare)
	}
}

// traced returns a process's memory, CPUs and GPUs.
func traced(o *fleet.Occupant) *amount.Vec {
	return &amount.Vec{Memory: o.Memory, CPU: o.Size.CPU, GPU: o.Size.GPU}
}

// addStakes counts a job's work on a machine for the lowest node below which it might be taken, and for all above that.
func (l *Line) addStakes(stakes []stake, t *share.Tree, job *share.Holder, work *amount.Vec) []stake {
	contested := false
	for h := job; h.Class != 0; h = t.Get(h.Parent) {
		spare := t.SpareOf(h.ID, math.MaxUint64)
		if spare > 0 && !l.anyDue(h.Parent, spare) {
			spare = 0
		}
		if contested = contested || spare > 0; !contested {
			continue
		}
		i := slices.IndexFunc(stakes, func(s stake) bool { return s.node == h.Parent })
		if i < 0 {
			i, stakes = len(stakes), append(stakes, stake{node: h.Parent, class: t.Get(h.Parent).Class})
		}
		if stakes[i].spare = max(stakes[i].spare, spare); h.ID != h.Class { // a level's stake is all preemptable work
			stakes[i].work.Add(work, 1)
		}
	}
	return stakes
}

// anyDue reports whether a child of a node could be due a process from one that would keep so much.
func (l *Line) anyDue(id share.ID, spare share.Share) bool {
	n := l.nodes.Get(int64(id))
	return n != nil && !n.children.Empty() && due(new(n.children.Summary()), spare)
}

// expose tells a node of some room, if it has a child that could use it.
func (l *Line) expose(id share.ID, machine int64, room cow.Trait, spare share.Share) {
	for range l.nodes.Get(int64(id)).children.Filter(cow.First, cow.Any, func(t *cow.Trait) bool { return due(t, spare) && fits(t, &room) }) {
		n := l.tell(id)
		if len(n.machines) <= fewRisen && !slices.Contains(n.machines, machine) {
			n.machines = append(slices.Clip(n.machines), machine)
		}
		n.room.Widen(&room)
		n.spare = max(n.spare, spare)
		return
	}
}
