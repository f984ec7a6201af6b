package explain

import (
	"cmp"
	"slices"
	"sort"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// runsKept is how many of a user's latest runs a forecast goes by.
const runsKept = 20

// Run is how long a finished job's work took.
type Run struct {
	Job    model.JobID
	Name   string
	Length quantity.Duration
}

// RunOf returns a finished job's, if it ever started. An array or a fair-share job is many processes in turn,
// so it counts as the longest of them.
func RunOf(job *model.Job) (_ Run, ran bool) {
	run := Run{job.ID, job.Name, job.Outcome.At.Sub(job.StartedAt)}
	if job.Whole().Parts() > 0 && job.Exec != nil {
		run.Length = job.Past().Longest
	}
	return run, job.StartedAt != 0 && run.Length > 0
}

// Runs is one user's latest runs, the last to end last. It is immutable.
type Runs []Run

// With returns them with one that has just ended, unless that is among them.
func (r Runs) With(run Run) Runs {
	if slices.ContainsFunc(r, func(known Run) bool { return known.Job == run.Job }) {
		return r
	}
	return slices.Concat(r[max(0, len(r)+1-runsKept):], Runs{run})
}

// byLength is Runs, the shortest first.
type byLength []Run

func (r Runs) sorted() byLength {
	return slices.SortedFunc(slices.Values(r), func(a, b Run) int { return cmp.Compare(a.Length, b.Length) })
}

// likelyLength returns how long work is likely to run in all, once it has lasted some time: the median of the
// runs of its name that were longer than that, or else of any that were. Work that has outlasted them all is
// taken to be halfway. With no runs to go by it returns 0.
func (r byLength) likelyLength(name string, lasted quantity.Duration) quantity.Duration {
	if len(r) == 0 {
		return 0
	}
	longer := r[sort.Search(len(r), func(i int) bool { return r[i].Length > lasted }):]
	named := make([]quantity.Duration, 0, runsKept)
	for i := range longer {
		if longer[i].Name == name {
			named = append(named, longer[i].Length)
		}
	}
	switch {
	case len(named) > 0:
		return named[len(named)/2]
	case len(longer) > 0:
		return longer[len(longer)/2].Length
	}
	return min(2*lasted, quantity.MaxDuration)
}
