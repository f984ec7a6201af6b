package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/report"
)

// At returns the snapshot that a pass at a later time would make of this one.
func (c *Cluster) At(now Time) *Cluster {
	fork := c.Fork()
	fork.Advance(now)
	fork.Pass()
	later, _ := fork.Commit()
	return later
}

// JobPlan is what submitting a request would lead to.
type JobPlan struct {
	Job      *Job
	Preempts []JobID

	before, After *Cluster
}

// PlanJob submits a request on a fork of a snapshot.
func (c *Cluster) PlanJob(request Request) (*JobPlan, error) {
	fork := c.Fork()
	ids, err := fork.Submit([]Request{request})
	if err != nil {
		return nil, err
	}
	after, changes := fork.Commit()
	return &JobPlan{Job: after.Job(ids[0]), Preempts: preempted(changes), before: c, After: after}, nil
}

// Explain is Cluster.Explain for the planned job. Its remedies begin with submitting it.
func (p *JobPlan) Explain(standing func(class, user string) *report.Standing) *Explanation {
	return p.After.explain(p.Job, standing, p.before)
}

func preempted(changes Changes) (ids []JobID) {
	for _, event := range changes.Events {
		if event.Kind == EventPreempted {
			ids = append(ids, event.Job)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Impact is what a command would do to live jobs. Each list is by rising id.
type Impact struct {
	Starts            []JobID
	Preempts          []JobID
	BecomesImpossible []JobID // someone would have to act, where now nobody has to
	BecomesPossible   []JobID // the reverse, for jobs that would still wait
}

// Plan gives a command to a fork of a snapshot, and compares the two after a pass.
func (c *Cluster) Plan(command func(*Cluster) error) (Impact, error) {
	fork := c.Fork()
	if err := command(fork); err != nil {
		return Impact{}, err
	}
	after, changes := fork.Commit()
	impact := Impact{Preempts: preempted(changes)}
	for job := range after.jobs.All() {
		before := c.Job(job.ID)
		switch was, is := c.stuck(before), after.stuck(job); {
		case before.State == Deferred && job.State == Running:
			impact.Starts = append(impact.Starts, job.ID)
		case is && !was:
			impact.BecomesImpossible = append(impact.BecomesImpossible, job.ID)
		case was && !is && job.Cohort != 0:
			impact.BecomesPossible = append(impact.BecomesPossible, job.ID)
		}
	}
	return impact, nil
}

// stuck reports whether someone must act before the job gets what it wants.
func (c *Cluster) stuck(job *Job) bool {
	return job.Cohort != 0 && c.cohort(job.Cohort).verdict.ActionBy != Nobody
}
