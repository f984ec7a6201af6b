package reference

import (
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/report"
)

func (w *world) explain(id nodepool.JobID) *nodepool.Explanation {
	var survey nodepool.Survey
	survey.Update(w.snapshot)
	return w.snapshot.Explain(w.snapshot.Job(id), nodepool.Facts{Standing: survey.Standing, Finished: w.store.finished.recorded, Like: w.store.finished.like})
}

// checkExplanation takes the waiting arrays, services and jobs with dependencies in turn.
func (w *world) checkExplanation(turn int) {
	jobs := slices.DeleteFunc(slices.Clone(w.last.jobs), func(j *job) bool { return j.deferral == nil || j.Batch == nil && !j.IsService() })
	if len(jobs) == 0 {
		return
	}
	j := jobs[turn%len(jobs)]
	e := w.explain(j.ID)
	w.checkChain(j, e)
	for _, remedy := range e.Remedies {
		w.checkRemedy(j, remedy)
	}
}

func (w *world) checkChain(j *job, e *nodepool.Explanation) {
	const rule = "a chain leads to the job that is really in the way"
	awaits := func(j *job) bool {
		return j != nil && j.deferral != nil && j.deferral.Code == nodepool.AwaitingDependency
	}
	if (len(e.Chain) > 0) != (awaits(j) || j.deferral.Code == nodepool.DependencyFailed) {
		broken(rule, "%s is %s, and has %+v", j.Name, j.status(), e.Chain)
	}
	last := j
	for _, link := range e.Chain {
		if last != j && !awaits(last) || !last.names(link) {
			broken(rule, "%s does not wait through %+v", j.Name, link)
		}
		last = w.last.job(nodepool.JobID(link.Job))
	}
	if !awaits(j) {
		return
	}
	stuck := func(k *job) bool { return k != nil && k.deferral != nil && k.deferral.ActionBy != nodepool.Nobody }
	for reached := []*job{j}; len(reached) > 0 && !stuck(last); reached = reached[1:] {
		if k := reached[0]; stuck(k) {
			broken(rule, "%s waits for %s, which needs someone to act, but has %+v", j.Name, k.Name, e.Chain)
		} else if awaits(k) {
			for _, d := range k.Unmet {
				reached = append(reached, w.last.job(d.Job))
			}
		}
	}
	if awaits(last) && !last.IsArray() || (e.Stuck != nil) != (last != nil && last.deferral != nil) || e.Stuck != nil && e.Stuck.Job.ID != last.ID {
		broken(rule, "%s has %+v", j.Name, e.Chain)
	}
}

// names reports whether a link is one of a job's dependencies that do not hold.
func (j *job) names(link report.Link) bool {
	for _, d := range j.Unmet {
		if int64(d.Job) == link.Job && string(d.On) == link.On {
			return true
		}
	}
	return false
}

func (w *world) checkRemedy(j *job, remedy nodepool.Remedy) {
	const rule = "a remedy does what it says"
	fork := w.snapshot.Fork()
	if _, err := fork.Apply(&remedy.Steps, remedy.For.ID, j.User); err != nil {
		broken(rule, "%s: %s: %v", j.Name, remedy.Text, err)
	}
	snapshot, _ := fork.Commit()
	before, after := w.last.job(remedy.For.ID), pictureOf(snapshot).job(remedy.For.ID)
	if after == nil || after.over() {
		broken(rule, "%s: %s: that ends the job", j.Name, remedy.Text)
	}
	if remedy.Kind == "stop_first" { // the old process goes first
		fork = snapshot.Fork()
		fork.Advance(fork.Now().Add(after.Exec.Service.LingersFor()))
		fork.Pass()
		killStopping(fork, never)
		if fork.Pass(); fork.Job(after.ID).Serials == before.Serials && !remedy.StartsNow && after.deferral == nil && after.TimeLimit == 0 && fork.Reason(fork.Job(after.ID)).ActionBy != nodepool.Nobody {
			broken(rule, "%s: %s: it then has %s", j.Name, remedy.Text, fork.Reason(fork.Job(after.ID)).Message)
		}
	}
	started := slices.ContainsFunc(after.processes, func(p *process) bool {
		old := w.last.twin(p)
		return p.active() && (old == nil || old.promised())
	})
	switch {
	case remedy.ActionBy == nodepool.User && before.User != j.User:
		broken(rule, "%s: %s: that is another user's job", j.Name, remedy.Text)
	case remedy.StartsNow && !started && after.deferral != nil, !started && after.deferral != nil && after.deferral.ActionBy != nodepool.Nobody:
		broken(rule, "%s: %s: it is then %s", j.Name, remedy.Text, after.status())
	case after.Exec != nil && !after.IsService() && (after.Processes < before.Processes && before.Ran || after.StatedBatch().Array.Len() < before.StatedBatch().Array.Len()):
		broken(rule, "%s: %s: that drops work", j.Name, remedy.Text)
	}
}
