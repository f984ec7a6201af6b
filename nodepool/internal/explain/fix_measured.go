package explain

import (
	"cmp"
	"fmt"
	"time"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// evidence returns what like work has been measured to use, or nil: the job's own tasks if some have succeeded, and
// otherwise its user's recent jobs of its name.
func (q *inquiry) evidence() *report.Evidence {
	like := []*model.Job{q.Job}
	if q.Program == "" {
		return nil
	} else if q.Job.Done().Len() <= int(q.Job.Past().Inherited) && q.facts.Like != nil {
		like = q.facts.Like(q.Job)
	}
	var e report.Evidence
	for _, job := range like {
		if used := job.Past().Used; used.PeakMemory > 0 && job.Done().Len() > 0 {
			e.Jobs, e.PeakMemory, e.Longest = append(e.Jobs, int64(job.ID)), max(e.PeakMemory, quantity.Size(used.PeakMemory)), max(e.Longest, used.Longest)
		}
	}
	if e.Jobs == nil {
		return nil
	}
	return &e
}

// measuredFixes asks for half as much memory again as like work has used, or twice its time, where that is at most half of the request.
func (q *inquiry) measuredFixes() (fixes []fix) {
	e := q.measured()
	if e == nil {
		return nil
	}
	whose := fmt.Sprintf("the last %s named %s", prose.Count(len(e.Jobs), "job"), prose.Quote(q.Job.Name))
	if e.Jobs[0] == int64(q.Job.ID) {
		whose = "its work so far"
	} else if len(e.Jobs) == 1 {
		whose = "the last job named " + prose.Quote(q.Job.Name)
	}
	quantum := q.Rules.Pool.Quantum
	memory := amount.Ceil(int64(e.PeakMemory)*3/2, quantum) * quantum
	if !q.Worker.Whole && memory <= q.Worker.Size.Memory/2 {
		fixes = append(fixes, q.reshape("smaller_request", q.changed(func(s *model.Shape) { s.Resources = s.Resources.With(quantity.Memory, memory) }),
			"ask for %s memory instead of %s, since %s used at most %s", quantity.Size(memory), quantity.Size(q.Worker.Asked), whose, quantity.Size(amount.Ceil(int64(e.PeakMemory), quantity.MiB)*quantity.MiB)))
	}
	limit := (2 * e.Longest).Truncate(time.Minute) + quantity.Duration(time.Minute)
	if (q.Job.IsArray() || !q.Job.Elastic()) && limit <= cmp.Or(q.Shape.TimeLimit, quantity.MaxDuration)/2 {
		fixes = append(fixes, q.reshape("time_limit", q.changed(func(s *model.Shape) { s.TimeLimit = limit }),
			"set a time limit of %s, since %s ran for at most %s", limit, whose, e.Longest.Truncate(time.Second)+quantity.Duration(time.Second)))
	}
	for i := range fixes {
		fixes[i].evidence = e
	}
	return fixes
}

// starves reports whether a fix would leave the job less memory than like work has been seen to need.
func (q *inquiry) starves(f fix) bool {
	memory := f.Request.Resources.Get(quantity.Memory)
	return memory < q.Worker.Asked && memory > 0 && q.measured() != nil && memory < int64(q.measured().PeakMemory)
}
