package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/explain"
)

// What explanations and previews give.
type (
	// Explanation is why a job waits, and what would start it.
	Explanation = explain.Explanation
	// Remedy is a change that has been seen to help.
	Remedy = explain.Remedy
	// Steps are the commands of a remedy.
	Steps = explain.Steps
	// Facts is what an explanation may ask for that is not in a snapshot.
	Facts = explain.Facts
	// Run is how long a finished job's work took.
	Run = explain.Run
	// Runs is one user's latest runs.
	Runs = explain.Runs
	// Impact is what a command would do to live jobs.
	Impact = explain.Impact
)

// Explain works out a job's explanation on a snapshot that is at rest, as those from At are.
func (c *Cluster) Explain(job *Job, facts Facts) *Explanation {
	return explain.Job(c.State, c.State, job, facts)
}

// RunOf returns a finished job's Run, if it ever started.
func RunOf(job *Job) (_ Run, ran bool) { return explain.RunOf(job) }

// Apply gives all of a remedy's commands, for someone, or none. With a job of 0 it submits one. It returns the job.
func (c *Cluster) Apply(steps *Steps, job JobID, by string) (JobID, error) {
	return steps.Apply(c.State, job, by)
}

// JobPlan is what submitting a request would lead to.
type JobPlan struct {
	Job      *Job
	Preempts []JobID

	before, After *Cluster
}

// PlanJob submits a request on a fork of a snapshot, given the finished jobs that it names.
func (c *Cluster) PlanJob(request Request, finished ...*Job) (*JobPlan, error) {
	fork := c.Fork()
	fork.Recall(finished...)
	ids, err := fork.Submit([]Request{request})
	if err != nil {
		return nil, err
	}
	after, changes := fork.Commit()
	return &JobPlan{Job: after.Job(ids[0]), Preempts: explain.Preempted(changes), before: c, After: after}, nil
}

// Explain is Cluster.Explain for the planned job. Its remedies begin with submitting it.
func (p *JobPlan) Explain(facts Facts) *Explanation {
	return explain.Job(p.After.State, p.before.State, p.Job, facts)
}

// Plan gives a command to a fork of a snapshot, and compares the two after a pass.
func (c *Cluster) Plan(command func(*Cluster) error) (Impact, error) {
	after, changes, err := c.try(command)
	if err != nil {
		return Impact{}, err
	}
	return explain.Compare(c.State, after.State, changes), nil
}

// try returns the snapshot that a command and a pass would make of this one.
func (c *Cluster) try(command func(*Cluster) error) (*Cluster, Changes, error) {
	fork := c.Fork()
	if err := command(fork); err != nil {
		return nil, Changes{}, err
	}
	after, changes := fork.Commit()
	return after, changes, nil
}

// DrainPlan is what a drain would do, now and when it begins.
type DrainPlan struct {
	Impact
	Begins  Time
	Running []JobID // on the machine, and may still be then
	Blocks  []JobID // would wait until it ends, besides those that become impossible
}

// PlanDrain is Plan for a drain.
func (c *Cluster) PlanDrain(machine string, drain Drain) (DrainPlan, error) {
	planned, changes, err := c.try(func(fork *Cluster) error { return fork.Drain(machine, drain) })
	if err != nil {
		return DrainPlan{}, err
	}
	plan, inForce := DrainPlan{Impact: explain.Compare(c.State, planned.State, changes), Begins: max(drain.At, c.Now())}, planned
	if plan.Begins > c.Now() {
		drain.At = c.Now()
		if inForce, _, err = c.try(func(fork *Cluster) error { return fork.Drain(machine, drain) }); err != nil {
			return DrainPlan{}, err
		}
	}
	plan.Running = explain.Outlasting(c.State, machine, plan.Begins)
	plan.Blocks = slices.DeleteFunc(explain.Blocked(c.State, planned.State, inForce.State, plan.Begins), func(id JobID) bool {
		_, impossible := slices.BinarySearch(plan.BecomesImpossible, id)
		return impossible
	})
	return plan, nil
}

// Stuck finds who must act for the jobs that wait for other jobs.
type Stuck = explain.Stuck

// Stuck returns a new Stuck for a snapshot.
func (c *Cluster) Stuck() *Stuck { return explain.NewStuck(c.State) }

// Survey sums a cluster's machines and work, for the summaries. The zero Survey is ready for Update.
type Survey struct{ explain.Survey }

// Update makes the survey that of a snapshot, at a cost in proportion to what differs from the last.
func (s *Survey) Update(c *Cluster) { explain.Follow(&s.Survey, c.State) }
