package reference

import (
	"slices"

	"github.com/berth/berth/nodepool"
)

// notBegun is the position of a task that stands for any that has not begun.
const notBegun = -1

// taskKey names a task, or a job that is no array, in any picture.
type taskKey struct {
	job      nodepool.JobID
	position int32
}

func (j *job) key() taskKey { return taskKey{j.ID, j.Position} }

// asJob shows one of an array's tasks as a job of its own, to which all the rules for other jobs apply.
func (j *job) asJob(task nodepool.Task) *job {
	t := &job{Job: new(*j.Job), rules: j.rules}
	t.Task, t.upcoming = task, t
	for _, p := range j.processes {
		if p.Task == task.Position {
			p.unit, t.processes = t, append(t.processes, p)
		}
	}
	return t
}

// findTasks fills in an array's tasks, and which is next: one that runs and can grow, else one that is to run again,
// else a new one, else one that must first wait.
func (j *job) findTasks() {
	if j.upcoming = j; j.IsService() {
		w, _ := j.firstWish()
		j.upcoming = j.inVersion(w.version)
	}
	if !j.IsArray() {
		return
	}
	for task := range j.TasksFrom(0) {
		j.tasks = append(j.tasks, j.asJob(*task))
	}
	var fresh, blocked []*job
	for position := range int32(j.Batch.Array.Len()) {
		if j.task(position) != nil || j.Past().EndOf(position) != "" {
			continue
		} else if t := j.asJob(nodepool.Task{Position: notBegun}); j.blocked(position) {
			blocked = append(blocked, t)
		} else {
			fresh = append(fresh, t)
		}
	}
	growing := j.tasksThat(func(t *job) bool { return t.runs() && t.wants() && !t.backsOff() })
	resting := j.tasksThat(func(t *job) bool { return t.wants() && t.backsOff() })
	none := j.asJob(nodepool.Task{Position: notBegun, Outcome: new(nodepool.Outcome)})
	j.upcoming = slices.Concat(growing, j.readyTasks(), fresh, resting, blocked, []*job{none})[0]
	j.hasFresh, j.allBlocked = len(fresh) > 0, slices.Contains(blocked, j.upcoming)
}

func (j *job) tasksThat(test func(*job) bool) []*job {
	return slices.DeleteFunc(slices.Clone(j.tasks), func(t *job) bool { return !test(t) })
}

// readyTasks returns those that have run, and could run again now.
func (j *job) readyTasks() []*job {
	return j.tasksThat(func(t *job) bool { return !t.runs() && t.wants() && !t.backsOff() })
}

// units returns an array's tasks that have begun, or else the job.
func (j *job) units() []*job {
	if j.IsArray() {
		return j.tasks
	}
	return []*job{j}
}

// task returns the one of units at a position, or nil.
func (j *job) task(position int32) *job {
	if i := slices.IndexFunc(j.units(), func(t *job) bool { return t.Position == position }); i >= 0 {
		return j.units()[i]
	}
	return nil
}

func (j *job) blocked(position int32) bool {
	return slices.ContainsFunc(j.Past().Blocked, func(b nodepool.Blockage) bool { return b.Tasks.Has(position) })
}

func (j *job) over() bool { return j.Outcome != nil || j.State.Ended() }

func (j *job) runs() bool { return len(j.processes) > 0 }

func (j *job) wants() bool {
	_, wants := j.next()
	return wants
}

// throttled reports whether max_running keeps a job from its next step. A task that runs may always grow.
func (j *job) throttled() bool {
	a, _ := j.next()
	if j.MaxRunning == 0 || a.workers == 0 && !j.IsArray() {
		return false
	} else if j.IsArray() {
		return !a.runs() && len(j.tasksThat((*job).runs)) >= j.MaxRunning
	}
	return j.workersHeld() >= j.MaxRunning
}

func (j *job) rests(index int32) bool {
	return slices.ContainsFunc(j.Past().Resting, func(r nodepool.Rest) bool { return r.Index == index })
}

// backsOff reports whether all that a unit wants must first wait for its retry.
func (j *job) backsOff() bool {
	if j.IsService() {
		w, some := j.firstWish()
		return some && j.rests(w.index)
	}
	wanted := j.undone().workers - j.workersHeld()
	return j.rests(nodepool.EveryIndex) || wanted > 0 && len(j.Past().Resting) >= wanted
}

// ended returns the indices of a unit's processes that are not to run again, or the positions of such tasks of an array.
func (j *job) ended() []int32 {
	indices := slices.Collect(j.Done().All)
	for _, f := range j.Past().Failed {
		indices = slices.AppendSeq(indices, f.Parts.All)
	}
	return indices
}

// missed returns the machines on which each process that a unit could start now has failed.
func (p *picture) missed(u *job) (names []string) {
	for _, m := range p.machines {
		failed := func(index int32) bool {
			return slices.Contains(u.Past().Misses, nodepool.Miss{Index: index, Machine: m.Name})
		}
		cancelled := count(u.processes, func(q *process) bool { return q.Preemptable && u.Past().EndOf(q.Index) != "" })
		wanted, failures := u.undone().workers-u.workersHeld()+cancelled, 0
		for index := range int32(u.Processes) {
			if u.rests(index) {
				wanted--
			} else if failed(index) && !slices.ContainsFunc(u.processes, func(q *process) bool { return q.Index == index }) {
				failures++
			}
		}
		if failed(nodepool.EveryIndex) || u.wants() && failures > 0 && failures == wanted {
			names = append(names, m.Name)
		}
	}
	return names
}

// findAvoided works out which machines a command stays off: those where it has failed, and those that shun it, as far
// as it could start without them. An array's next step may go to another task that has not failed there.
func (p *picture) findAvoided(j *job) {
	if j.Exec == nil {
		return
	}
	for _, t := range j.tasks {
		p.avoid(t, p.missed(t))
	}
	a, _ := j.next()
	missed := p.missed(j.upcoming)
	switch {
	case !j.IsArray() || a.runs():
	case j.hasFresh && a.workers > 0 && (a.driver == nil) == (j.Driver == nil):
		missed = nil
	case j.Driver == nil && a.workers == 1:
		for _, t := range j.readyTasks() {
			missed = slices.DeleteFunc(missed, func(name string) bool { return !slices.Contains(p.missed(t), name) })
		}
	}
	if j.IsArray() {
		j.upcoming = new(*j.upcoming)
		j.upcoming.upcoming = j.upcoming
	}
	if p.avoid(j.upcoming, missed); j.IsService() {
		j.avoided = j.upcoming.avoided
	}
}

func (p *picture) avoid(u *job, missed []string) {
	var shunning []string
	for _, m := range p.machines {
		if slices.ContainsFunc(m.Shuns, func(s nodepool.Shun) bool { return s.User == u.User }) {
			shunning = append(shunning, m.Name)
		}
	}
	for _, u.avoided = range [][]string{slices.Concat(missed, shunning), missed, nil} {
		if len(u.avoided) == 0 || p.fits(u.least(), emptied, anywhere) {
			return
		}
	}
}
