package model

import (
	"cmp"
	"iter"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// tasks is those of an array's that have begun and not finished, or have been lost with a machine and may yet be
// reported. The rest are only positions in its Progress.
type tasks struct {
	owner *cow.Owner
	live  cow.Table[Task]

	// Job.File keeps these.
	running Indices // those that count against max_running
	growing Indices // running, and could be granted more now
	ready   Indices // not running, and could be granted now
	resting Indices // want more, and must first wait for a retry
}

var noTasks tasks

func (j *Job) allTasks() *tasks { return cmp.Or(j.tasks, &noTasks) }

func (j *Job) editTasks(owner *cow.Owner) *tasks {
	if j.tasks == nil || j.tasks.owner != owner {
		j.tasks = new(*j.allTasks())
		j.tasks.owner = owner
	}
	return j.tasks
}

// TaskAt returns one of an array's tasks that has begun and not finished, or nil.
func (j *Job) TaskAt(position int32) *Task { return j.allTasks().live.Get(int64(position)) }

// TasksFrom yields such tasks, from a position on.
func (j *Job) TasksFrom(position int32) iter.Seq[*Task] {
	return j.allTasks().live.Above(int64(position) - 1)
}

// TasksSince yields each task as it was in an earlier state of the job, which may be nil, and as it is, where those differ.
func (j *Job) TasksSince(earlier *Job) iter.Seq2[*Task, *Task] {
	return cow.Differences(&cmp.Or(earlier, &noJob).allTasks().live, &j.allTasks().live)
}

// Units returns each of an array's tasks that has begun and not finished, or else the whole job.
func (j *Job) Units() (units []Unit) {
	if !j.IsArray() {
		return []Unit{j.Whole()}
	}
	for t := range j.TasksFrom(0) {
		units = append(units, Unit{j, t})
	}
	return units
}

// EditTask returns a task to change, which it makes if need be. File must follow. A job that is being loaded has a nil owner.
func (j *Job) EditTask(owner *cow.Owner, position int32) *Task {
	live := &j.editTasks(owner).live
	if live.Get(int64(position)) == nil {
		live.Set(owner, int64(position), &Task{Position: position})
		j.take(owner, position, position)
	}
	t, _ := live.Edit(owner, int64(position))
	return t
}

// File sorts a task that has changed among the others. It forgets one of which nothing need be kept.
func (j *Job) File(owner *cow.Owner, position int32) {
	all, u := j.editTasks(owner), Unit{j, j.TaskAt(position)}
	runs, wants := u.Running(), u.wantsMore()
	rests := wants && u.RestsUntil() != 0
	switch {
	case runs || u.Outcome != nil && u.Outcome.End == EndMachineLost:
	case u.Over(), u.Progress == nil:
		all.live.Set(owner, int64(position), nil)
		j.reopen(owner, position, position)
		wants = false
	}
	all.running.Set(owner, position, runs)
	all.growing.Set(owner, position, runs && wants && !rests)
	all.ready.Set(owner, position, !runs && wants && !rests)
	all.resting.Set(owner, position, rests)
}

// reopen lets those of some positions begin that nothing else keeps from it.
func (j *Job) reopen(owner *cow.Owner, first, last int32) {
	for first = j.Past().gap(first, last); first <= last; first = j.Past().gap(first, last) {
		end := last + 1
		for set := range j.Past().Sets {
			end = min(end, set.Next(first))
		}
		j.taken.Remove(owner, first, end-1)
		first = end
	}
}

// BlockedBy returns the tasks for which a dependency of the kind OnEach does not hold yet.
func (j *Job) BlockedBy(condition int32) Indices {
	if i := slices.IndexFunc(j.Past().Blocked, func(b Blockage) bool { return b.Condition == condition }); i >= 0 {
		return j.Progress.Blocked[i].Tasks
	}
	return Indices{}
}

// Unblock notes that such a dependency holds for a range of tasks.
func (j *Job) Unblock(owner *cow.Owner, condition, first, last int32) {
	for first = j.BlockedBy(condition).Next(first); first <= last; first = j.BlockedBy(condition).Next(first) {
		progress := j.EditProgress()
		progress.Blocked = slices.Clone(progress.Blocked)
		blocked := &progress.Blocked[slices.IndexFunc(progress.Blocked, func(b Blockage) bool { return b.Condition == condition })].Tasks
		end := min(last, blocked.Gap(first)-1)
		blocked.Remove(owner, first, end)
		j.reopen(owner, first, end)
	}
}

// Block replaces all of the array's blockages. No task that has begun or ended is blocked.
func (j *Job) Block(owner *cow.Owner, blocked []Blockage) {
	progress := j.EditProgress()
	progress.Blocked = nil
	begun := progress.Closed(owner)
	for t := range j.TasksFrom(0) {
		begun.Add(owner, t.Position, t.Position)
	}
	for first, last := range begun.Ranges() {
		for i := range blocked {
			blocked[i].Tasks.Remove(owner, first, last)
		}
	}
	progress.Blocked, j.taken = blocked, Indices{}
	j.GatherTaken(owner)
	for t := range j.TasksFrom(0) {
		j.take(owner, t.Position, t.Position)
	}
}

// NewTask returns the position of the first task that could begin, or None.
func (j *Job) NewTask() int32 {
	if position := j.FreeIndex(0); int(position) < j.Batch.Array.Len() {
		return position
	}
	return None
}

// HasTaskToStart reports whether no dependency of the kind OnEach holds up all that an array wants.
func (j *Job) HasTaskToStart() bool {
	all := j.allTasks()
	return all.growing.Len()+all.ready.Len()+all.resting.Len() > 0 || j.NewTask() != None
}

// RunningTasks returns how many of an array's tasks count against max_running.
func (j *Job) RunningTasks() int { return j.allTasks().running.Len() }

// mostWeighed is among how many of the tasks that must run again one is chosen for a machine.
const mostWeighed = 64

// ReadyTasks yields the first few tasks that have begun, are not running, and could be granted now.
func (j *Job) ReadyTasks(yield func(Unit) bool) {
	count := 0
	for position := range j.allTasks().ready.All {
		if count++; count > mostWeighed || !yield(Unit{j, j.TaskAt(position)}) {
			return
		}
	}
}

// These stand for a task that has not begun, and for none.
var newTask, noTask = Task{Position: None}, Task{Position: None, Outcome: new(Outcome)}

// Next returns the unit that the job's next step is for. An array first serves the tasks that have begun.
func (j *Job) Next() Unit {
	if !j.IsArray() {
		return j.Whole()
	}
	switch all := j.allTasks(); {
	case all.growing.Len() > 0:
		return Unit{j, j.TaskAt(all.growing.Next(0))}
	case all.ready.Len() > 0:
		return Unit{j, j.TaskAt(all.ready.Next(0))}
	case j.NewTask() != None:
	case all.resting.Len() > 0:
		return Unit{j, j.TaskAt(all.resting.Next(0))}
	case !slices.ContainsFunc(j.Past().Blocked, func(b Blockage) bool { return b.Tasks.Len() > 0 }):
		return Unit{j, &noTask}
	}
	return Unit{j, &newTask}
}

// Indices returns those of the job's parts. One that has none is its own task 0.
func (j *Job) Indices() Array {
	if j.IsArray() {
		return j.Batch.Array
	}
	return Numbered(max(1, j.Whole().Parts()))
}

// KeepsDone reports whether a retry of the job leaves out the workers that have succeeded. A driver's may depend on it.
func (j *Job) KeepsDone() bool {
	return !j.IsArray() && j.Elastic() && j.Driver == nil && j.Done().Len() > 0
}

// Again returns the request for a retry of a finished job: the tasks that did not succeed, after what did not hold.
func (j *Job) Again() Request {
	r := j.Request
	r.Shape, r.Batch = new(*r.Shape), new(*j.StatedBatch())
	r.Batch.After, r.Batch.RetryOf = nil, j.ID
	if r.Paused, r.NotBefore = NotPaused, 0; j.IsArray() {
		r.Batch.Array = j.Batch.Array.Subset(j.Done().Gaps(int32(j.Batch.Array.Len())))
	}
	for _, d := range j.Unmet {
		r.Batch.After = append(r.Batch.After, d)
	}
	return r
}

// Tally counts a job's parts by state.
type Tally struct {
	Waiting   int `json:"waiting"`
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Cancelled int `json:"cancelled"`
}

// Total returns how many there are.
func (t Tally) Total() int { return t.Waiting + t.Running + t.Succeeded + t.Failed + t.Cancelled }

// Tally counts an array's tasks, or the workers of another fair-share job. Those that are left when it ends are cancelled,
// or released with it.
func (j *Job) Tally() Tally {
	past := j.Past()
	t := Tally{Succeeded: past.Count(Succeeded), Failed: past.Count(Failed), Cancelled: past.Count(Cancelled)}
	switch rest := max(0, j.Whole().Parts()-t.Total()); {
	case j.State == Succeeded:
		t.Succeeded += rest
	case j.State.Ended():
		t.Cancelled += rest
	case j.IsArray():
		for position := range j.allTasks().running.All {
			if task := j.TaskAt(position); task.Held() > 0 && task.Outcome == nil {
				t.Running++
			}
		}
		t.Waiting = rest - t.Running
	default:
		t.Running = j.HeldWorkers()
		for _, p := range j.In(Stopping).All() {
			if p.Preemptable && past.EndOf(p.Index) != "" {
				t.Running--
			}
		}
		t.Running = min(rest, t.Running)
		t.Waiting = rest - t.Running
	}
	t.Succeeded -= int(past.Inherited)
	return t
}

// Lacks returns how many workers and drivers the job still has to be given, for all its tasks.
func (j *Job) Lacks() (workers, drivers int) {
	count := func(u Unit, times int) {
		wanted, driver := u.Remaining()
		workers += times * max(0, wanted-u.HeldWorkers())
		if driver && (u.driver == nil || u.driver.Phase == Promised) {
			drivers += times
		}
	}
	if j.IsService() {
		next, _ := j.Whole().Wants()
		return max(next, j.Processes-j.In(Active).Len()), 0
	} else if !j.IsArray() {
		count(j.Whole(), 1)
		return workers, drivers
	}
	count(Unit{j, &newTask}, j.Tally().Waiting)
	for position := range j.allTasks().growing.All {
		if u := (Unit{j, j.TaskAt(position)}); u.Held() > 0 {
			count(u, 1)
		}
	}
	return workers, drivers
}
