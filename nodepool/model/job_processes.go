package model

import (
	"cmp"
	"iter"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// In returns the job's processes in one phase, by serial.
func (j *Job) In(phase Phase) cow.Sorted[*Process] { return j.phases[phase] }

// Held returns how many processes are allocations: those that are Active or Stopping.
func (j *Job) Held() int { return j.phases[Active].Len() + j.phases[Stopping].Len() }

// Count returns how many processes the job has, in any phase.
func (j *Job) Count() int { return j.Held() + j.phases[Promised].Len() }

// Workers is Count, less the driver.
func (j *Job) Workers() int {
	if j.driver != nil {
		return j.Count() - 1
	}
	return j.Count()
}

// DriverProcess returns the driver, in any phase, or nil.
func (j *Job) DriverProcess() *Process { return j.driver }

// Initialized returns how many Active workers have reported that they are.
func (j *Job) Initialized() int { return int(j.initialized) }

// Process returns the process with a serial, or nil.
func (j *Job) Process(serial int32) *Process {
	return cmp.Or(j.phases[Active].Get(int64(serial)), j.phases[Stopping].Get(int64(serial)), j.phases[Promised].Get(int64(serial)))
}

// List returns a new list of the processes in some phases, or in all if none is named, by rising serial.
func (j *Job) List(phases ...Phase) (list []*Process) {
	for phase, processes := range j.phases {
		if len(phases) == 0 || slices.Contains(phases, Phase(phase)) {
			list = slices.Grow(list, processes.Len())
			for _, p := range processes.All() {
				list = append(list, p)
			}
		}
	}
	slices.SortFunc(list, func(a, b *Process) int { return cmp.Compare(a.Serial, b.Serial) })
	return list
}

// ChangedSince yields each process as it was in an earlier state of the job, which may be nil, and as it
// is, where those differ. nil stands for none. It costs in proportion to the differences.
func (j *Job) ChangedSince(earlier *Job) iter.Seq2[*Process, *Process] {
	return func(yield func(*Process, *Process) bool) {
		if earlier == nil {
			earlier = &noJob
		}
		for phase := range j.phases {
			for before, after := range j.phases[phase].Since(earlier.phases[phase]) {
				if before == nil {
					before = earlier.Process(after.Serial)
				} else if after == nil && j.Process(before.Serial) != nil {
					continue // it comes with its new phase
				}
				if !yield(before, after) {
					return
				}
			}
		}
	}
}

var noJob Job

// Put adds a process whose serial is not there. A job that is being loaded has a nil owner, and must have its Progress already.
func (j *Job) Put(owner *cow.Owner, p *Process) {
	j.phases[p.Phase].Set(owner, int64(p.Serial), p)
	if p.Index == DriverIndex {
		j.driver = p
	} else if p.Initialized && p.Phase == Active {
		j.initialized++
	}
	if p.Preemptable {
		if j.taken.Len() == 0 {
			for first, last := range j.Done().Ranges() {
				j.taken.Add(owner, first, last)
			}
		}
		j.taken.Add(owner, p.Index, p.Index)
	}
}

// Remove undoes Put.
func (j *Job) Remove(owner *cow.Owner, p *Process) {
	j.phases[p.Phase].Delete(owner, int64(p.Serial))
	if p.Index == DriverIndex {
		j.driver = nil
	} else if p.Initialized && p.Phase == Active {
		j.initialized--
	}
	if p.Preemptable && !j.Done().Has(p.Index) {
		j.taken.Remove(owner, p.Index)
	}
}

// MarkDone records that an index has run to its end.
func (j *Job) MarkDone(owner *cow.Owner, index int32) {
	progress := j.EditProgress()
	if progress.Done.Add(owner, index, index); j.taken.Len() > 0 {
		j.taken.Add(owner, index, index)
	}
	progress.Misses = slices.DeleteFunc(slices.Clone(progress.Misses), func(m Miss) bool { return m.Index == index })
	progress.Initialized = progress.Initialized || index != DriverIndex
}

// FreeIndex returns the lowest index, from the given one on, for which an elastic job has no worker and needs one.
func (j *Job) FreeIndex(from int32) int32 {
	if j.taken.Len() == 0 {
		return j.Done().Gap(from)
	}
	return j.taken.Gap(from)
}

// HoldsIndex reports whether the job has a process with an index, in any phase.
func (j *Job) HoldsIndex(index int32) bool {
	if j.Elastic() && index != DriverIndex {
		return j.taken.Has(index) && !j.Done().Has(index)
	}
	return slices.ContainsFunc(j.List(), func(p *Process) bool { return p.Index == index })
}
