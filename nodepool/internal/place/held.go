package place

import (
	"time"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Short is the longest time limit of a job that may use what is held until the start that was promised, even once the
// room is expected sooner. Such jobs lose most by waiting, and cost the holder least.
const Short = quantity.Duration(15 * time.Minute)

// OpenUntil returns which of a hold's two times the job must be gone by.
func (a *Ask) OpenUntil(roomAt, promised model.Time) model.Time {
	if a.Shape.TimeLimit <= Short {
		return max(roomAt, promised)
	}
	return roomAt
}

// Outlasts reports whether a hold binds the job, which might still be there when the holder could start.
func (a *Ask) Outlasts(h *fleet.Hold) bool {
	return h.Job != a.Job.ID && h.Rank <= a.Rules.Rank() && (h.RoomAt == 0 || a.Deadline().Add(a.Rules.PreemptGrace) > a.OpenUntil(h.RoomAt, h.OpenUntil))
}

// boundBy is Outlasts for one process. That is not bound if nobody knows when the holder could start and it could preempt the process.
func (a *Ask) boundBy(h *fleet.Hold, n *fleet.Need) bool {
	return a.Outlasts(h) && (h.RoomAt != 0 || !n.Preemptable || h.Rank == a.Rules.Rank())
}

// keptFrom reports whether a machine's hold keeps a process off it. It does not if there is room for both.
func (a *Ask) keptFrom(m *fleet.Machine, n *fleet.Need) bool {
	if bound := a.boundBy(m.Hold, n); !bound || m.Hold.RoomAt == 0 || n.Preemptable || n.Whole {
		return bound
	}
	spare := BesideHolder(m)
	for need, count := range a.Needs {
		spare.Add(whole(need.Size), -int64(m.Capacity.Holds(&need.Size, count)))
	}
	return spare.Negative()
}

// BesideHolder returns what a held machine leaves to non-preemptable work that outlasts the hold. On 8 CPUs where 2 stay
// in use and 4 are held, a job of 2 may run for as long as it likes.
func BesideHolder(m *fleet.Machine) amount.Vec {
	h := m.Hold
	if h.RoomAt == 0 || h.Keeps.Memory == 0 || m.Yielding > 0 {
		return amount.Vec{Memory: -1}
	}
	spare := m.Capacity.Minus(&h.Keeps)
	for i := range m.Occupants {
		if o := &m.Occupants[i]; o.Ends > h.RoomAt {
			spare.Add(whole(*o.Occupies()), -1)
		}
	}
	return spare
}

// whole counts a part of a GPU as all of one, since it may keep the holder from that device.
func whole(size amount.Vec) *amount.Vec {
	size.GPU = amount.Ceil(size.GPU, quantity.WholeGPU) * quantity.WholeGPU
	return &size
}
