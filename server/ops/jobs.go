package ops

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/store"
)

// Job returns a live or finished job.
func (s *Service) Job(ctx context.Context, caller Caller, id int64) (client.Job, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.Job{}, err
	}
	job, err := s.findJob(ctx, snapshot.Cluster, nodepool.JobID(id))
	if err != nil {
		return client.Job{}, err
	}
	return viewJob(snapshot.Cluster, caller, job), nil
}

// findJob looks in a snapshot's cluster, and then among the finished jobs.
func (s *Service) findJob(ctx context.Context, cluster *nodepool.Cluster, id nodepool.JobID) (*nodepool.Job, error) {
	if job := cluster.Job(id); job != nil {
		return job, nil
	}
	if !cluster.WasGiven(id) {
		return nil, noJob(cluster, id)
	}
	job, err := s.store.FinishedJob(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, noJob(cluster, id)
	}
	return job, err
}

func noJob(cluster *nodepool.Cluster, id nodepool.JobID) error {
	if cluster.WasGiven(id) {
		return Refuse(http.StatusNotFound, "there is no record of job %d: it is past the retention time, or its id was passed over when a backup was restored", id)
	}
	return Refuse(http.StatusNotFound, "there is no job %d", id)
}

// Jobs returns a page of live and finished jobs, in order of id.
func (s *Service) Jobs(ctx context.Context, caller Caller, q client.JobQuery) (client.JobList, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.JobList{}, err
	}
	jobs, next, err := s.pageOfJobs(ctx, snapshot.Cluster, q)
	return client.JobList{Jobs: viewJobs(snapshot.Cluster, caller, jobs), NextCursor: next}, err
}

func (s *Service) pageOfJobs(ctx context.Context, cluster *nodepool.Cluster, q client.JobQuery) (jobs []*nodepool.Job, next string, err error) {
	matches, filterErr := matcherOf(q.JobFilter)
	limit, limitErr := pageSize(q.Page, 100)
	position, cursorErr := numericCursor(q.Page)
	if err := cmp.Or(filterErr, limitErr, cursorErr); err != nil {
		return nil, "", err
	}
	cursor := nodepool.JobID(position)

	live := cluster.Jobs(cursor)
	if q.Descending {
		live = cluster.JobsBefore(cmp.Or(cursor, math.MaxInt64))
	}
	for job := range live { // one more than the limit tells that there is a next page
		if matches(cluster, job) {
			if jobs = append(jobs, job); len(jobs) > limit {
				break
			}
		}
	}
	if q.Code == "" && (q.State == "" || slices.Contains(endedStates, q.State)) {
		filter := store.JobFilter{
			State: q.State, Class: q.Class, User: q.User, Name: q.Name, End: q.End, EndedSince: q.Since, SubmittedBy: q.Until,
			Cursor: cursor, Descending: q.Descending, Limit: limit + 1,
		}
		if jobs, err = s.withFinished(ctx, cluster, jobs, filter); err != nil {
			return nil, "", err
		}
	}
	if len(jobs) > limit {
		jobs = jobs[:limit]
		next = strconv.FormatInt(int64(jobs[limit-1].ID), 10)
	}
	return jobs, next, nil
}

// withFinished merges a snapshot's jobs with those in the store, which may be ahead of the snapshot.
func (s *Service) withFinished(ctx context.Context, cluster *nodepool.Cluster, jobs []*nodepool.Job, filter store.JobFilter) ([]*nodepool.Job, error) {
	// Jobs newer than the snapshot are left for a later page, since their live neighbours are unknown.
	beyond, direction := cluster.Counters().Job+1, 1
	if filter.Descending {
		filter.Cursor, direction = min(cmp.Or(filter.Cursor, beyond), beyond), -1
	}
	if len(jobs) == filter.Limit {
		filter.Until = jobs[len(jobs)-1].ID // the page ends no later, so a rare name need not be sought in all the rest
	}
	finished, err := s.store.FinishedJobs(ctx, filter)
	if err != nil {
		return nil, err
	}
	jobs = append(jobs, slices.DeleteFunc(finished, func(job *nodepool.Job) bool { return job.ID >= beyond })...)
	slices.SortStableFunc(jobs, func(a, b *nodepool.Job) int { return direction * cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(jobs, func(a, b *nodepool.Job) bool { return a.ID == b.ID }), nil
}

var (
	endedStates  = []nodepool.State{nodepool.Succeeded, nodepool.Failed, nodepool.Cancelled}
	filterStates = append([]nodepool.State{client.Live, nodepool.Deferred, nodepool.Running}, endedStates...)
)

type matcher func(*nodepool.Cluster, *nodepool.Job) bool

func matcherOf(f client.JobFilter) (matcher, error) {
	name := strings.ToLower(f.Name)
	matches := func(cluster *nodepool.Cluster, job *nodepool.Job) bool {
		return (f.State == "" || f.State == job.State || f.State == client.Live && !job.State.Ended()) &&
			(f.Class == "" || f.Class == job.Class) &&
			(f.User == "" || f.User == job.User) &&
			(f.Code == "" || f.Code == cluster.Reason(job).Code) &&
			(f.End == "" || job.Outcome != nil && f.End == job.Outcome.End) &&
			(f.Since.IsZero() || job.Outcome == nil || !job.Outcome.At.UTC().Before(f.Since)) &&
			(f.Until.IsZero() || !job.SubmittedAt.UTC().After(f.Until)) &&
			(name == "" || strings.Contains(strings.ToLower(job.Name), name))
	}
	return matches, cmp.Or(checkChoice("state", f.State, filterStates), checkChoice("code", f.Code, nodepool.Codes), checkChoice("end", f.End, model.Ends),
		checkText("class", f.Class), checkText("user", f.User), checkText("name", f.Name))
}

func pageSize(page client.Page, unset int) (int, error) {
	if page.Limit < 0 || page.Limit > client.MaxPage {
		return 0, Invalid("limit", "must be from 1 to %d; follow next_cursor for more", client.MaxPage)
	}
	return cmp.Or(page.Limit, unset), nil
}

// numericCursor is 0 for the first page.
func numericCursor(page client.Page) (int64, error) {
	position, err := strconv.ParseUint(cmp.Or(page.Cursor, "0"), 10, 62)
	if err != nil {
		return 0, Invalid("cursor", "must be the next_cursor of the page before")
	}
	return int64(position), nil
}
