package ops

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

// JobRows is Jobs with only what a list shows. Each row is valid until the next.
func (s *Service) JobRows(ctx context.Context, caller Caller, q client.TableQuery) (rows iter.Seq[*client.JobRow], next string, _ error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, "", err
	}
	for column := range strings.SplitSeq(q.Columns, ",") {
		if err := checkChoice("columns", column, client.JobColumns()); err != nil {
			return nil, "", err
		}
	}
	var jobs []*nodepool.Job
	if q.IDs == "" {
		jobs, next, err = s.pageOfJobs(ctx, snapshot.Cluster, q.JobQuery)
	} else {
		jobs, err = s.jobsNamed(ctx, snapshot.Cluster, q)
	}
	return func(yield func(*client.JobRow) bool) {
		var row client.JobRow
		withResources := q.Wants("each") // which are the dearest to look up
		for _, job := range jobs {
			if row = viewRow(snapshot.Cluster, caller, job); withResources {
				row.Each, _ = snapshot.Cluster.Effective(job)
			}
			if !yield(&row) {
				return
			}
		}
	}, next, err
}

// jobsNamed returns those of the query's ids that are known and pass its filter, as one page.
func (s *Service) jobsNamed(ctx context.Context, cluster *nodepool.Cluster, q client.TableQuery) (jobs []*nodepool.Job, _ error) {
	matches, err := matcherOf(q.JobFilter)
	if err != nil {
		return nil, err
	}
	var ids []nodepool.JobID
	for text := range strings.SplitSeq(q.IDs, ",") {
		id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 62)
		if ids = append(ids, nodepool.JobID(id)); err != nil || len(ids) > client.MaxPage {
			return nil, Invalid("ids", "must be up to %d ids, with commas between", client.MaxPage)
		}
	}
	if q.Cursor != "" || q.Limit != 0 && q.Limit < len(ids) {
		return nil, Invalid("ids", "are answered in one page: leave out cursor and limit")
	}
	var gone []nodepool.JobID
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if job := cluster.Job(id); job != nil {
			jobs = append(jobs, job)
		} else if cluster.WasGiven(id) {
			gone = append(gone, id)
		}
	}
	finished, err := s.store.FinishedJobsByID(ctx, gone)
	jobs = slices.DeleteFunc(append(jobs, finished...), func(job *nodepool.Job) bool { return !matches(cluster, job) })
	if slices.SortFunc(jobs, func(a, b *nodepool.Job) int { return cmp.Compare(a.ID, b.ID) }); q.Descending {
		slices.Reverse(jobs)
	}
	return jobs, err
}

func viewRow(cluster *nodepool.Cluster, caller Caller, job *nodepool.Job) client.JobRow {
	row := client.JobRow{
		ID: int64(job.ID), Name: job.Name, User: job.User, Team: job.Team, Class: job.Class, State: job.State,
		Processes: job.Processes, TimeLimit: job.TimeLimit, Nice: job.Nice, MaxRunning: job.MaxRunning, SubmittedAt: job.SubmittedAt.UTC(),
	}
	if job.StartedAt != 0 {
		row.StartedAt = job.StartedAt.UTC()
	}
	for _, phase := range [...]nodepool.Phase{nodepool.Active, nodepool.Stopping} {
		for _, p := range job.In(phase).All() {
			if p.Index != nodepool.DriverIndex {
				if row.Held++; phase == nodepool.Stopping {
					row.Stopping++
				}
			}
			if row.Machines == nil {
				row.Machines = []string{p.Machine}
			}
		}
	}
	if job.Held() > 1 {
		row.Machines = job.Hosts()
	} else if job.Held() == 0 && job.State.Ended() {
		row.Machines = job.Past().Machines
	}
	if !job.State.Ended() {
		reason := cluster.Reason(job)
		row.Code, row.Resource, row.Message = reason.Code, reason.Resource, reason.Message
	}
	if job.IsArray() {
		row.Array, row.Waiting = job.Batch.Array.String(), waitingTasks(job).String()
	}
	if job.Outcome == nil && job.Whole().Parts() == 0 {
		return row
	}
	// The whole view knows what to hide from this caller.
	view := viewJob(cluster, caller, job)
	row.End, row.Cause, row.ExitCode = view.End, view.Cause, view.ExitCode
	if view.EndedAt != nil {
		row.EndedAt = *view.EndedAt
	}
	if view.Tasks != nil {
		row.Tasks = *view.Tasks
	}
	if view.Used != nil {
		row.Used = *view.Used
	}
	return row
}

// waitingTasks costs as much as the ranges that they make, however many tasks those hold.
func waitingTasks(job *nodepool.Job) model.Array {
	roll, end := rollOf(job, false), int32(job.Indices().Len())
	return job.Indices().Subset(func(yield func(int32, int32) bool) {
		for first := roll.next(0, client.Waiting); first < end; {
			past := end
			for _, group := range roll.groups {
				past = min(past, group.positions.Next(first))
			}
			if !yield(first, past-1) {
				return
			}
			first = roll.next(past, client.Waiting)
		}
	})
}
