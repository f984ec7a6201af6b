package explain

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
)

// Impact is what a command would do to live jobs. Each list is by rising id.
type Impact struct {
	Starts            []model.JobID
	Preempts          []model.JobID
	BecomesImpossible []model.JobID // someone would have to act, where now nobody has to
	BecomesPossible   []model.JobID // the reverse, for jobs that would still wait
}

// Compare sets a snapshot beside the next, which came of some changes.
func Compare(before, after *tree.State, changes model.Changes) Impact {
	impact := Impact{Preempts: Preempted(changes)}
	for job := range after.Jobs(0) {
		old := before.Job(job.ID)
		switch was, is := before.Reason(old).ActionBy != model.Nobody, after.Reason(job).ActionBy != model.Nobody; {
		case old.State == model.Deferred && job.State == model.Running:
			impact.Starts = append(impact.Starts, job.ID)
		case is && !was:
			impact.BecomesImpossible = append(impact.BecomesImpossible, job.ID)
		case was && !is && job.Cohort != 0:
			impact.BecomesPossible = append(impact.BecomesPossible, job.ID)
		}
	}
	return impact
}

// Preempted returns the jobs that lose processes, rising.
func Preempted(changes model.Changes) (ids []model.JobID) {
	for _, event := range changes.Events {
		if event.Kind == model.EventPreempted {
			ids = append(ids, event.Job)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
