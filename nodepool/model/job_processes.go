package model

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// In returns the task's processes in one phase, by serial.
func (t *Task) In(phase Phase) cow.Sorted[*Process] { return t.phases[phase] }

// Held returns how many processes are allocations: those that are Active or Stopping.
func (t *Task) Held() int { return t.phases[Active].Len() + t.phases[Stopping].Len() }

// Count returns how many processes the task has, in any phase.
func (t *Task) Count() int { return t.Held() + t.phases[Promised].Len() }

// Workers is Count, less the driver.
func (t *Task) Workers() int {
	if t.driver != nil {
		return t.Count() - 1
	}
	return t.Count()
}

// HeldWorkers is Held, less the driver.
func (t *Task) HeldWorkers() int {
	if t.driver != nil && t.driver.Phase != Promised {
		return t.Held() - 1
	}
	return t.Held()
}

// DriverProcess returns the driver, in any phase, or nil.
func (t *Task) DriverProcess() *Process { return t.driver }

// Initialized returns how many Active workers have reported that they are.
func (t *Task) Initialized() int { return int(t.initialized) }

// Process returns the process with a serial, or nil.
func (t *Task) Process(serial int32) *Process {
	for _, processes := range t.phases {
		if p := processes.Get(int64(serial)); p != nil {
			return p
		}
	}
	return nil
}

// List returns a new list of the processes in some phases, or in all if none is named, by rising serial.
func (t *Task) List(phases ...Phase) []*Process { return t.Between(0, math.MaxInt32, phases...) }

// Between is List, for a range of serials.
func (t *Task) Between(low, high int32, phases ...Phase) (list []*Process) {
	first := 0 // how many are of the first phase that has any
	for phase, processes := range t.phases {
		if processes.Len() > 0 && (len(phases) == 0 || slices.Contains(phases, Phase(phase))) {
			list = slices.Grow(list, min(processes.Len(), int(high-low)+1))
			for serial, p := range processes.From(int64(low)) {
				if serial > int64(high) {
					break
				}
				list = append(list, p)
			}
			first = cmp.Or(first, len(list))
		}
	}
	if len(list) > first {
		slices.SortFunc(list, func(a, b *Process) int { return cmp.Compare(a.Serial, b.Serial) })
	}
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
				if before == nil && after.Serial <= earlier.Serials {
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
	t := &j.Task
	if j.IsArray() {
		t.phases[p.Phase].Set(owner, int64(p.Serial), p)
		t = j.EditTask(owner, p.Task)
	}
	t.phases[p.Phase].Set(owner, int64(p.Serial), p)
	if p.Index == DriverIndex {
		t.driver = p
	} else if p.Initialized && p.Phase == Active {
		t.initialized++
	}
	if p.Preemptable {
		t.take(owner, p.Index, p.Index)
	}
}

// Remove undoes Put.
func (j *Job) Remove(owner *cow.Owner, p *Process) {
	t := &j.Task
	if j.IsArray() {
		t.phases[p.Phase].Delete(owner, int64(p.Serial))
		t = j.EditTask(owner, p.Task)
	}
	t.phases[p.Phase].Delete(owner, int64(p.Serial))
	if p.Index == DriverIndex {
		t.driver = nil
	} else if p.Initialized && p.Phase == Active {
		t.initialized--
	}
	if p.Preemptable && t.Past().EndOf(p.Index) == "" {
		t.taken.Remove(owner, p.Index, p.Index)
	}
}
