package model

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/berth/berth/nodepool/internal/cow"
)

// Task is one copy of a request: what has one start, one time limit and one outcome. An array has one for each index that
// has begun and not finished. Every job also has its own, which for an array sums up the others.
type Task struct {
	StartedAt Time      // the time limit runs from here; unset while it waits, except in an array's own
	Progress  *Progress // nil until a process reports or ends
	Outcome   *Outcome  // nil until it ends

	// Only Job.Put, Job.Remove and Unit.Mark change these.
	phases      [Promised + 1]cow.Sorted[*Process] // by serial
	taken       Indices                            // its parts that have begun or ended: see Unit.Parts
	driver      *Process
	initialized int32 // Active workers that have said so

	Position int32 // see Array
}

// Unit is a task with its job. What the two both have, it gives of the task.
type Unit struct {
	*Job
	*Task
}

// Whole returns the job with its own task.
func (j *Job) Whole() Unit { return Unit{j, &j.Task} }

// UnitOf returns the unit that a process belongs to.
func (j *Job) UnitOf(p *Process) Unit {
	if j.IsArray() {
		return Unit{j, j.TaskAt(p.Task)}
	}
	return j.Whole()
}

// IsTask reports whether the unit is one of an array's tasks.
func (u Unit) IsTask() bool { return u.Task != &u.Job.Task }

// Parts returns how many parts the unit has that end one by one: an array's tasks, or fair-share workers. The others
// have none, since their processes start, and start again, all together.
func (u Unit) Parts() int {
	if u.IsArray() && !u.IsTask() {
		return u.Batch.Array.Len()
	} else if u.Elastic() {
		return u.Processes
	}
	return 0
}

// Over reports whether the unit has ended.
func (u Unit) Over() bool { return u.Outcome != nil || u.State.Ended() }

// Running reports whether the unit has a process, or has just had its last and may get another at once.
func (u Unit) Running() bool { return u.Count() > 0 || u.StartedAt != 0 && !u.Over() }

// Subject names the unit in a sentence about its job.
func (u Unit) Subject() string {
	if u.IsTask() {
		return "task " + strconv.Itoa(int(u.Batch.Array.Index(u.Position)))
	}
	return "it"
}

// Title names one of the unit's processes.
func (u Unit) Title(p *Process) string {
	if !u.IsTask() {
		return p.Title()
	} else if u.Processes == 1 && u.Driver == nil {
		return u.Subject() + " on " + p.Machine
	}
	return p.Title() + " of " + u.Subject()
}

// Hosts returns the machines on which the task holds something, by the first process on each.
func (t *Task) Hosts() (names []string) {
	seen := map[int64]bool{}
	for _, p := range t.List(Active, Stopping) {
		if !seen[p.MachineID] {
			names, seen[p.MachineID] = append(names, p.Machine), true
		}
	}
	return names
}

// Verdict returns Progress.Verdict.
func (t *Task) Verdict() *Outcome { return t.Past().Verdict }

// Done returns Progress.Done.
func (t *Task) Done() Indices { return t.Past().Done }

var noProgress Progress

// Past returns the Progress, or an empty one.
func (t *Task) Past() *Progress { return cmp.Or(t.Progress, &noProgress) }

// EditProgress gives the task a Progress of its own, and returns it. Its slices are still shared.
func (t *Task) EditProgress() *Progress {
	t.Progress = new(*t.Past())
	return t.Progress
}

// Undone returns how many workers have not ended for good, and whether a driver has not.
func (u Unit) Undone() (workers int, driver bool) {
	if u.Progress == nil {
		return u.Processes, u.Driver != nil
	} else if u.Progress.Done.Has(DriverIndex) {
		return max(0, u.Processes-u.Progress.Ended()+1), false
	}
	return max(0, u.Processes-u.Progress.Ended()), u.Driver != nil
}

// Remaining returns what is still to run. A unit that starts all at once also starts again all at
// once, whatever some of its processes have done. A service can start with one process.
func (u Unit) Remaining() (workers int, driver bool) {
	if u.Elastic() {
		return u.Undone()
	} else if u.IsService() {
		return 1, false
	}
	return u.Processes, u.Driver != nil
}

// Wants returns what the unit could be granted next: what it neither holds nor has been promised.
// One that must start over as a whole wants nothing until the last of its old processes has gone.
func (u Unit) Wants() (workers int, driver bool) {
	if u.IsService() {
		if u.Over() || u.Verdict() != nil || u.Step().Index == None {
			return 0, false
		}
		return 1, false
	}
	workers, driver = u.Remaining()
	allOrNone := !u.Elastic() || driver && (u.driver == nil || u.driver.Phase != Active)
	if u.Over() || u.Verdict() != nil || allOrNone && u.Count() > 0 {
		return 0, false
	}
	return max(0, workers-u.Workers()), driver && u.driver == nil
}

func (u Unit) wantsMore() bool {
	workers, driver := u.Wants()
	return workers > 0 || driver
}

// mostResting is how many workers may wait to be retried before no new one starts, so that a broken job slows down.
const mostResting = 1024

// RestsUntil returns when the unit may next start a process, if retries hold up all that it wants; else 0.
func (u Unit) RestsUntil() Time {
	resting := u.Past().Resting
	if len(resting) == 0 {
		return 0
	} else if u.IsService() {
		return u.Step().RestUntil
	} else if i := slices.IndexFunc(resting, func(r Rest) bool { return r.Index == EveryIndex }); i >= 0 {
		return resting[i].Until
	} else if workers, driver := u.Wants(); len(resting) < min(workers, mostResting) || driver && workers == 0 {
		return 0
	}
	return resting[0].Until
}

// Deadline returns when the unit runs out of time, if it starts at the given time or has started.
func (u Unit) Deadline(start Time) Time {
	if u.TimeLimit == 0 {
		return Never
	}
	return cmp.Or(u.StartedAt, start).Add(u.TimeLimit)
}

// Mark records how a range of the unit's parts, or one process of a gang, has ended.
func (u Unit) Mark(owner *cow.Owner, first, last int32, outcome *Outcome, used Used) {
	if u.Parts() > 0 {
		u.take(owner, first, last)
	}
	u.EditProgress().mark(owner, first, last, outcome, used)
}

// take notes that some parts have begun or ended.
func (t *Task) take(owner *cow.Owner, first, last int32) {
	t.GatherTaken(owner)
	t.taken.Add(owner, first, last)
}

// GatherTaken makes FreeIndex quick for a task that has been loaded. It changes no answer.
func (t *Task) GatherTaken(owner *cow.Owner) {
	if t.taken.Len() == 0 {
		t.taken = t.Past().Closed(owner)
	}
}

// FreeIndex returns the lowest part, from the given one on, that has neither begun nor ended.
func (t *Task) FreeIndex(from int32) int32 {
	if t.taken.Len() == 0 {
		return t.Past().gap(from, None)
	}
	return t.taken.Gap(from)
}

// HoldsIndex reports whether the unit has a process with an index, in any phase.
func (u Unit) HoldsIndex(index int32) bool {
	if u.Elastic() && index != DriverIndex {
		return u.taken.Has(index) && u.Past().EndOf(index) == ""
	}
	return slices.ContainsFunc(u.List(), func(p *Process) bool { return p.Index == index })
}

// Result is how one part of a job has ended: an array's task, or a worker of a fair-share job that is no array.
type Result struct {
	Job       JobID
	Position  int32
	StartedAt Time
	Outcome
	Effort
}
