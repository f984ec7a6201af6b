package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// mostFollowed is how many jobs of a pipeline are searched for one that needs someone to act.
const mostFollowed = 100_000

// chain returns the jobs through which one waits, ending with the one that is really in the way: the nearest that needs
// someone to act, or else the first that waits for no other. The last may have finished, and is then only an id.
func (q *inquiry) chain() (links []model.Dependency) {
	if q.first.Code == model.DependencyFailed {
		return []model.Dependency{q.Job.Awaits().Dependency}
	} else if q.first.Code != model.AwaitingDependency {
		return nil
	}
	type step struct {
		model.Dependency
		from int
	}
	steps, seen, end := []step{{Dependency: model.Dependency{Job: q.Job.ID}}}, map[model.JobID]bool{}, 0
	for i := 0; i < len(steps) && i < mostFollowed; i++ {
		job := q.job(steps[i].Job)
		if q.inside.Breathe(); job == nil {
			continue
		}
		reason := q.state.Reason(job)
		if reason.ActionBy != model.Nobody {
			end = i
			break
		} else if reason.Code != model.AwaitingDependency {
			end = cmp.Or(end, i)
			continue
		}
		for _, d := range job.Unmet {
			if !seen[d.Job] {
				steps, seen[d.Job] = append(steps, step{d, i}), true
			}
		}
	}
	for ; end > 0; end = steps[end].from {
		links = append(links, steps[end].Dependency)
	}
	slices.Reverse(links)
	return links
}

// follow adds the chain to an explanation, and the explanation and remedies of the job at its end.
func (q *inquiry) follow(e *Explanation) {
	var last *model.Job
	for _, d := range q.chain() {
		link := report.Link{Job: int64(d.Job), On: string(d.On)}
		if last = cmp.Or(q.job(d.Job), q.facts.finished(d.Job)); last != nil {
			link.Name, link.User, link.State, link.Code = last.Name, last.User, string(last.State), string(q.state.Reason(last).Code)
		}
		e.Chain = append(e.Chain, link)
	}
	if last == nil || last.Cohort == 0 || q.first.Code != model.AwaitingDependency {
		return
	}
	e.Stuck = Job(q.state, q.state, last, q.facts)
	for _, r := range e.Stuck.Remedies {
		if r.For, r.StartsNow, r.Text = last, false, fmt.Sprintf("For job %d: %s", last.ID, r.Text); last.User == q.Job.User || r.ActionBy == model.Admin {
			e.Remedies = append(e.Remedies, r)
		}
	}
}

// dependencyFixes retries the job that has failed this one, if it is the user's own, or does without it.
func (q *inquiry) dependencyFixes() (fixes []fix) {
	broken := q.Job.Awaits().Dependency
	if old := q.facts.finished(broken.Job); old != nil && old.User == q.Job.User && old.State != model.Succeeded {
		fixes = append(fixes, retryFix(old))
	}
	request := q.Job.Request
	request.Batch = new(*request.Batch)
	request.Batch.After = slices.DeleteFunc(slices.Clone(request.Batch.After), func(d model.Dependency) bool { return d == broken })
	return append(fixes, fix{kind: "drop_dependency", text: fmt.Sprintf("run the job without waiting for job %d", broken.Job), Steps: Steps{Request: &request}})
}

// retryFix doubles the memory or the time that a job ran out of, since it would only do so again.
func retryFix(old *model.Job) fix {
	request := old.Again()
	f := fix{kind: "retry", text: fmt.Sprintf("retry job %d", old.ID), Steps: Steps{Retry: &request, Retried: old}}
	if old.IsArray() {
		f.text = fmt.Sprintf("retry the %s of job %d that did not succeed", prose.Count(request.Batch.Array.Len(), "task"), old.ID)
	}
	ranOut := func(end model.End) bool {
		return old.Outcome.End == end || slices.ContainsFunc(old.Past().Failed, func(f model.Failure) bool { return f.End == end })
	}
	var more []string
	if had := old.Outcome.Each.Get(quantity.Memory); ranOut(model.EndOutOfMemory) && old.Policy != config.Reserve {
		peak := old.Past().PeakMemory
		f.evidence = &report.Evidence{Jobs: []int64{int64(old.ID)}, PeakMemory: quantity.Size(peak), Longest: old.Past().Longest}
		request.Resources = request.Resources.With(quantity.Memory, had*max(2, amount.Ceil(peak, had)))
		more = append(more, fmt.Sprintf("%s of memory (it was killed at %s, with %s allowed)", quantity.Size(request.Resources.Get(quantity.Memory)), quantity.Size(amount.Ceil(peak, quantity.MiB)*quantity.MiB), quantity.Size(had)))
	}
	if ranOut(model.EndTimeLimit) {
		request.TimeLimit = min(2*request.TimeLimit, quantity.MaxDuration)
		more = append(more, fmt.Sprintf("a time limit of %s (it ran out of %s)", request.TimeLimit, old.TimeLimit))
	}
	if more != nil {
		f.text += " with " + prose.List(more, "and")
	}
	return f
}
