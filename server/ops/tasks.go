package ops

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

var taskStates = append([]client.TaskState{client.Waiting, nodepool.Running}, endedStates...)

// Tasks returns a page of a job's tasks, by rising index.
func (s *Service) Tasks(ctx context.Context, caller Caller, id int64, q client.TaskQuery) (list client.TaskList, err error) {
	snapshot, err := s.Snapshot(caller)
	limit, limitErr := pageSize(q.Page, 100)
	cursor, cursorErr := numericCursor(q.Page)
	if err := cmp.Or(err, limitErr, cursorErr, checkChoice("state", q.State, taskStates)); err != nil {
		return list, err
	}
	job, err := s.findJob(ctx, snapshot.Cluster, nodepool.JobID(id))
	if err != nil {
		return list, err
	}
	roll, chosen := rollOf(job, !owns(caller, job) && job.Exec != nil), job.Indices()
	if q.Tasks != "" {
		if chosen, err = chosenTasks(&q.Tasks); err != nil {
			return list, err
		}
	}
	var positions []int32
	next := int32(min(cursor, model.MaxTasks))
	for first, last := range job.Indices().Positions(chosen) {
		if next > last {
			continue
		}
		for next = roll.next(max(first, next), q.State); next <= last && len(positions) <= limit; next = roll.next(next+1, q.State) {
			positions = append(positions, next)
		}
		if len(positions) > limit {
			positions, list.NextCursor = positions[:limit], strconv.Itoa(int(positions[limit]))
			break
		}
	}
	results, err := s.store.Results(ctx, job.ID, positions)
	for _, position := range positions {
		list.Tasks = append(list.Tasks, roll.view(position, results[position]))
	}
	return list, err
}

// roll sorts the positions of a job's tasks by state, in ranges, since there may be millions.
type roll struct {
	job      *nodepool.Job
	redacted bool
	groups   []taskGroup
	rest     taskGroup                   // those in no group
	workers  map[int32]*nodepool.Process // of a fair-share job that is no array
}

type taskGroup struct {
	state     client.TaskState
	positions nodepool.Indices
	outcome   *nodepool.Outcome // for a task that has none of its own
}

func rollOf(job *nodepool.Job, redacted bool) *roll {
	r := &roll{job: job, redacted: redacted, rest: taskGroup{state: client.Waiting, outcome: job.Outcome}, workers: map[int32]*nodepool.Process{}}
	if job.Whole().Parts() == 0 {
		if job.State != nodepool.Deferred {
			r.rest.state = job.State
		}
		return r
	}
	r.groups = []taskGroup{{nodepool.Succeeded, job.Done(), &nodepool.Outcome{End: nodepool.EndCompleted}}}
	for _, f := range job.Past().Failed {
		r.groups = append(r.groups, taskGroup{f.End.State(), f.Parts, &f.Outcome})
	}
	if o := job.Outcome; job.State == nodepool.Succeeded {
		r.rest.state = job.State
	} else if o != nil {
		r.rest = taskGroup{state: nodepool.Cancelled, outcome: &nodepool.Outcome{At: o.At, End: nodepool.EndCancelled, Cause: o.Cause}}
	}
	running := taskGroup{state: nodepool.Running}
	for _, p := range job.List(nodepool.Active, nodepool.Stopping) {
		position := p.Task
		if !job.IsArray() {
			position, r.workers[p.Index] = p.Index, p
		}
		if job.Outcome == nil && position != nodepool.DriverIndex && job.Past().EndOf(position) == "" {
			running.positions.Add(nil, position, position)
		}
	}
	r.groups = append(r.groups, running)
	return r
}

// next returns the first position, from the given one on, that has a state; "" is any.
func (r *roll) next(from int32, state client.TaskState) int32 {
	if state != "" && state != r.rest.state {
		first := int32(model.None)
		for _, g := range r.groups {
			if g.state == state {
				first = min(first, g.positions.Next(from))
			}
		}
		return first
	}
	for was := from - 1; state != "" && was != from; {
		was = from
		for _, g := range r.groups {
			if g.state != state {
				from = g.positions.Gap(from)
			}
		}
	}
	return from
}

// view takes the task's stored result, if it has one. That may be ahead of the job.
func (r *roll) view(position int32, stored *nodepool.Result) client.Task {
	group, job := r.rest, r.job
	if i := slices.IndexFunc(r.groups, func(g taskGroup) bool { return g.positions.Has(position) }); i >= 0 {
		group = r.groups[i]
	}
	task := job.TaskAt(position)
	if job.Whole().Parts() == 0 {
		task = &job.Task
	}
	result := nodepool.Result{Outcome: *cmp.Or(group.outcome, new(nodepool.Outcome))}
	switch p := r.workers[position]; {
	case stored != nil && group.state.Ended() && group.state != client.Waiting:
		result = *stored
	case task != nil:
		result.StartedAt, result.Effort, result.Outcome = task.StartedAt, task.Past().Effort, *cmp.Or(task.Outcome, &result.Outcome)
		if held := task.List(nodepool.Active, nodepool.Stopping); len(held) > 0 {
			result.Attempts, result.Machines = held[0].Attempt, task.Hosts()
		}
	case p != nil:
		result.StartedAt, result.Attempts, result.Machines = p.StartedAt, p.Attempt, []string{p.Machine}
	case !job.IsArray():
		result.Attempts = job.Past().Reruns.Of(position)
	}
	if r.redacted && group.state != nodepool.Succeeded && result.End != "" {
		result.Cause = redactedCause(&result.Outcome)
	}
	return client.Task{
		Index: job.Indices().Index(position), State: group.state, End: result.End, Cause: result.Cause, ExitCode: result.ExitCode,
		Attempts: result.Attempts, Machines: result.Machines, StartedAt: optionalTime(result.StartedAt), EndedAt: optionalTime(result.At), Used: viewUsed(result.Used),
	}
}

// mostRanges is how many of a failure's ranges a job shows. Its tasks have them all.
const mostRanges = 1000

func viewFailures(job *nodepool.Job, redacted bool) (failures []client.Failure) {
	for _, f := range job.Past().Failed {
		if f.Parts.Len() == 0 {
			continue
		}
		indices := job.Indices().Subset(func(yield func(int32, int32) bool) {
			count := 0
			for first, last := range f.Parts.Ranges() {
				if count++; count > mostRanges || !yield(first, last) {
					return
				}
			}
		})
		if redacted {
			f.Cause = redactedCause(&f.Outcome)
		}
		failures = append(failures, client.Failure{End: f.End, Count: f.Parts.Len(), Tasks: indices.String(), Cause: f.Cause, ExitCode: f.ExitCode, Used: viewUsed(f.Used)})
	}
	return failures
}
