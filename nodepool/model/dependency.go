package model

// Dependency is a condition on another job.
type Dependency struct {
	Job JobID
	On  Trigger
}

// Trigger is what a dependency waits for.
type Trigger string

// The triggers. The first three hold once the other job has ended and its last process has gone.
const (
	OnSuccess Trigger = "success"
	OnFailure Trigger = "failure" // it has failed or been cancelled
	OnEnd     Trigger = "end"
	OnStart   Trigger = "start"
	OnReady   Trigger = "ready" // it is a service, and all its processes are healthy
	OnEach    Trigger = "each"  // each task waits for the success of the other array's task with its index
)

// Triggers lists them all.
var Triggers = []Trigger{OnSuccess, OnFailure, OnEnd, OnStart, OnReady, OnEach}

// Decide says whether the other job, as it is, meets a trigger, or never can.
func (t Trigger) Decide(other *Job) (met, broken bool) {
	switch t {
	case OnStart:
		met = other.StartedAt != 0 || other.Ran
		return met, !met && other.State.Ended()
	case OnReady:
		return other.Ready(), other.State.Ended()
	case OnFailure:
		broken = other.State == Succeeded
	case OnSuccess, OnEach:
		broken = other.State.Ended() && other.State != Succeeded
	case OnEnd:
	}
	return !broken && other.Finished(), broken
}

// Conditions is how a job's dependencies stand, by their positions in Batch.After.
type Conditions struct {
	Met, Broken Indices
}

// Awaited is the dependency that a job's reason names.
type Awaited struct {
	Dependency
	Broken bool
}

// Unmet yields the position of each dependency that does not hold.
func (j *Job) Unmet(yield func(int32, Dependency) bool) {
	if j.Conditions == nil {
		return
	}
	for i := j.Conditions.Met.Gap(0); int(i) < len(j.After()) && yield(i, j.After()[i]); {
		i = j.Conditions.Met.Gap(i + 1)
	}
}

// Awaits returns the first broken dependency that keeps the job from its next step, or else the first that does not
// hold yet. It has no Job if there is none.
func (j *Job) Awaits() (awaited Awaited) {
	if j.Conditions == nil {
		return awaited
	}
	binds := func(i int32) bool {
		return j.After()[i].On != OnEach || !j.HasTaskToStart() && j.BlockedBy(i).Len() > 0
	}
	for i := range j.Conditions.Broken.All {
		if binds(i) {
			return Awaited{j.After()[i], true}
		}
	}
	for i, d := range j.Unmet {
		if binds(i) {
			return Awaited{Dependency: d}
		}
	}
	return awaited
}
