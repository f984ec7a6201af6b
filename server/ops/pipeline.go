package ops

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/store"
)

// Stage is one job of a pipeline.
type Stage struct {
	ID       int64
	Name     string
	State    nodepool.State
	Deferral *client.Deferral
	Tasks    *model.Tally // an array's
	Needs    []Need       // on other stages
	LeftOut  int          // the jobs that it is linked to, and that are not among the stages
}

// Need is a dependency, and how it stands.
type Need struct {
	nodepool.Dependency
	Met, Broken bool
}

const (
	// farthestStage bounds the trips to the database, of which each step away from the job may take one.
	farthestStage = 10
	// Nothing lists the dependants that have finished, but a pipeline is submitted together: they are looked for
	// among this many of the user's next jobs.
	finishedAfter = 50
)

// Pipeline returns the jobs that dependencies join to one, by id, or none if it stands alone. Of more than most it keeps the
// nearest, and of those equally near, the ones in trouble.
func (s *Service) Pipeline(ctx context.Context, caller Caller, id int64, most int) ([]Stage, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, err
	}
	cluster := snapshot.Cluster
	job, err := s.findJob(ctx, cluster, nodepool.JobID(id))
	if err != nil {
		return nil, err
	}
	dependants, err := s.dependantsNear(ctx, cluster, job)
	if err != nil || len(job.After())+len(dependants[job.ID]) == 0 {
		return nil, err
	}

	kept := map[nodepool.JobID]*nodepool.Job{job.ID: job}
	for ring, step := []*nodepool.Job{job}, 0; step < farthestStage && len(ring) > 0 && len(kept) < most; step++ {
		if ring, err = s.neighbours(ctx, cluster, ring, dependants, kept); err != nil {
			return nil, err
		}
		ring = ring[:min(len(ring), most-len(kept))]
		for _, job := range ring {
			kept[job.ID] = job
		}
	}
	var stages []Stage
	for _, job := range kept {
		stages = append(stages, stageOf(cluster, job, dependants[job.ID], kept))
	}
	slices.SortFunc(stages, func(a, b Stage) int { return cmp.Compare(a.ID, b.ID) })
	return stages, nil
}

// dependantsNear returns the live dependants of every job, and the finished ones that were submitted soon after this one.
func (s *Service) dependantsNear(ctx context.Context, cluster *nodepool.Cluster, job *nodepool.Job) (map[nodepool.JobID][]*nodepool.Job, error) {
	first := job.ID
	for _, d := range job.After() {
		first = min(first, max(d.Job, job.ID-finishedAfter/2))
	}
	finished, err := s.store.FinishedJobs(ctx, store.JobFilter{User: job.User, Cursor: first, Limit: finishedAfter})
	dependants := map[nodepool.JobID][]*nodepool.Job{}
	add := func(job *nodepool.Job) {
		for _, d := range job.After() {
			if known := dependants[d.Job]; len(known) == 0 || known[len(known)-1] != job {
				dependants[d.Job] = append(known, job)
			}
		}
	}
	for job := range cluster.Jobs(0) {
		add(job)
	}
	for _, job := range finished {
		if cluster.Job(job.ID) == nil {
			add(job)
		}
	}
	return dependants, err
}

// mostAwaited is how many of the finished jobs that one step waits for are read, beside those that hold it up.
const mostAwaited = 100

// neighbours returns the jobs next to a ring that are not yet kept, those in trouble first.
func (s *Service) neighbours(ctx context.Context, cluster *nodepool.Cluster, ring []*nodepool.Job,
	dependants map[nodepool.JobID][]*nodepool.Job, kept map[nodepool.JobID]*nodepool.Job,
) ([]*nodepool.Job, error) {
	var next []*nodepool.Job
	var unmet, met []nodepool.JobID
	for _, job := range ring {
		next = append(next, dependants[job.ID]...)
		for i, d := range job.After() {
			switch live := cluster.Job(d.Job); {
			case kept[d.Job] != nil:
			case live != nil:
				next = append(next, live)
			case needOf(job, i).Met:
				met = append(met, d.Job)
			default:
				unmet = append(unmet, d.Job)
			}
		}
	}
	if ids := append(unmet, met...); len(ids) > 0 {
		finished, err := s.store.FinishedJobsByID(ctx, ids[:min(len(ids), mostAwaited)])
		if next = append(next, finished...); err != nil {
			return nil, err
		}
	}
	var byTrouble [3][]*nodepool.Job
	seen := map[nodepool.JobID]bool{}
	for _, job := range next {
		if kept[job.ID] != nil || seen[job.ID] {
			continue
		}
		rank := 2
		if seen[job.ID] = true; job.State == nodepool.Failed || job.State == nodepool.Cancelled || cluster.Reason(job).ActionBy != nodepool.Nobody {
			rank = 0
		} else if !job.State.Ended() {
			rank = 1
		}
		byTrouble[rank] = append(byTrouble[rank], job)
	}
	return slices.Concat(byTrouble[:]...), nil
}

func needOf(job *nodepool.Job, i int) Need {
	c := job.Conditions
	return Need{job.After()[i], c == nil || c.Met.Has(int32(i)), c != nil && c.Broken.Has(int32(i))}
}

func stageOf(cluster *nodepool.Cluster, job *nodepool.Job, dependants []*nodepool.Job, kept map[nodepool.JobID]*nodepool.Job) Stage {
	stage := Stage{ID: int64(job.ID), Name: job.Name, State: job.State}
	if !job.State.Ended() {
		stage.Deferral = viewDeferral(cluster.Deferral(job))
	}
	if job.IsArray() {
		stage.Tasks = new(job.Tally())
	}
	for i, d := range job.After() {
		if kept[d.Job] == nil {
			stage.LeftOut++
		} else {
			stage.Needs = append(stage.Needs, needOf(job, i))
		}
	}
	for _, dependant := range dependants {
		if kept[dependant.ID] == nil {
			stage.LeftOut++
		}
	}
	return stage
}
