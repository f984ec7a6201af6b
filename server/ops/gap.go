package ops

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Want is one non-preemptable process that looks for a gap.
type Want struct {
	Resources quantity.List     // as they would be charged
	Length    quantity.Duration // 0 is for ever
	Grace     quantity.Duration // by which it must end before a hold begins
}

// Gap is the first stretch in which a machine has room, if all that is there runs to its limit and nothing else comes.
// From is Never if none can be foreseen.
type Gap struct{ From, Until nodepool.Time }

var noGap = Gap{model.Never, model.Never}

func (w *Want) gapOn(cluster *nodepool.Cluster, m nodepool.MachineView, now nodepool.Time) Gap {
	if m.Down {
		return noGap
	}
	var fences []Gap
	for _, drain := range m.Drains {
		fences = append(fences, Gap{drain.At, cmp.Or(drain.Until, model.Never)})
	}
	if hold := holdOn(cluster, m); hold != nil {
		fences = append(fences, Gap{hold.From.Add(-w.Grace), hold.Until})
	}
	slices.SortFunc(fences, func(a, b Gap) int { return cmp.Compare(a.From, b.From) })

	gap := Gap{max(now, w.roomAt(m)), model.Never}
	for _, fence := range fences {
		if w.Length > 0 && gap.From.Add(w.Length) <= fence.From {
			return Gap{gap.From, fence.From}
		}
		gap.From = max(gap.From, fence.Until)
	}
	return gap
}

// roomAt returns when enough of the machine's work will have gone. It fills the machine with the work that stays
// longest: the first process that leaves too little is the one to wait for.
func (w *Want) roomAt(m nodepool.MachineView) nodepool.Time {
	type stay struct {
		*nodepool.Process
		ends nodepool.Time
	}
	stays := make([]stay, 0, 16)
	for p, ends := range m.Stays {
		stays = append(stays, stay{p, ends})
	}
	slices.SortFunc(stays, func(a, b stay) int { return cmp.Compare(b.ends, a.ends) })

	var at nodepool.Time
	for _, want := range w.Resources {
		left, devices := m.Resources.Get(want.Name), map[int]int64{}
		if left < want.Value {
			return model.Never
		}
		for _, s := range stays {
			has := s.Resources.Get(want.Name)
			if left -= has; want.Name == quantity.GPU {
				for _, device := range s.GPUs {
					devices[device] += min(has, quantity.WholeGPU)
				}
				left = gpuRoom(m.Resources.Get(quantity.GPU), devices)
			}
			if s.Whole || left < want.Value {
				at = max(at, s.ends)
				break
			}
		}
	}
	return at
}

// gpuRoom is the largest request that fits: the idle devices, or else the largest part of one, since parts never add up.
func gpuRoom(total int64, inUse map[int]int64) int64 {
	room := total - int64(len(inUse))*quantity.WholeGPU
	for _, used := range inUse {
		room = max(room, quantity.WholeGPU-used)
	}
	return room
}
