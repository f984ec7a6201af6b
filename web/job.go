package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/server/auth"
)

type jobPage struct {
	Job                    client.Job
	MayChange, MayGiveBack bool
	Again                  string              // the submit form, filled in like this job
	Why                    *client.Explanation // nil if it wants nothing
	Remedies               []offer
	EndsBy                 *time.Time
	Variables              []string // the names in its environment: values may be secrets, and screens are shared
	Preempted              int
	Processes              []client.Allocation
	Pager                  pager
	Output                 *outputTail
	Timeline               *timeline
}

func jobURL(id int64) string { return "/jobs/" + strconv.FormatInt(id, 10) }

func (s *site) job(v *visit) (answer, error) {
	id, err := v.numbered("id")
	if err != nil {
		return nil, err
	}
	job, err := s.ops.Job(v.Context(), v.caller, id)
	if err != nil {
		return nil, err
	}
	p := jobPage{Job: job, MayChange: v.caller.ActsFor(job.User), Variables: slices.Sorted(maps.Keys(job.Env))}
	p.MayGiveBack = p.MayChange && job.Policy == config.FairShare && !job.Runs()
	if v.caller.May(auth.Submit) && !job.Runs() && !job.Redacted && job.Array == "" && job.After == nil {
		p.Again = submitURL(job.Request)
	}
	if job.StartedAt != nil && job.TimeLimit > 0 && job.Array == "" {
		p.EndsBy = new(job.StartedAt.Add(time.Duration(job.TimeLimit)))
	}
	p.listProcesses(v)
	if job.Deferral != nil {
		why, err := s.ops.Explain(v.Context(), v.caller, id)
		if err != nil {
			return nil, err
		}
		if why.Deferral != nil { // the explanation is a moment newer than the job
			p.Why, p.Remedies = &why, offers(v.caller, why)
		}
	}
	if p.MayChange && job.Runs() && job.StartedAt != nil {
		if p.Output, err = s.outputTail(v, id); err != nil {
			return nil, err
		}
	}
	history, err := s.ops.History(v.Context(), v.caller, id)
	if err != nil {
		return nil, err
	}
	p.Timeline = timelineOf(history)
	title := fmt.Sprintf("%s (%s)", cmp.Or(job.Name, fmt.Sprint("Job ", id)), job.State)
	return page{Template: "job", Title: title, Live: true, Data: p}, nil
}

// listProcesses puts those being preempted first, since their owner has little time to act.
func (p *jobPage) listProcesses(v *visit) {
	var preempted, others []client.Allocation
	for _, allocation := range p.Job.Allocations {
		if allocation.PreemptedBy != 0 {
			preempted = append(preempted, allocation)
		} else {
			others = append(others, allocation)
		}
	}
	p.Preempted = len(preempted)
	p.Processes, p.Pager = paged(v, "processes", 20, append(preempted, others...))
}

func (s *site) release(v *visit) (answer, error) {
	return changeJob(v, func(id int64) (client.Job, error) { return s.ops.Release(v.Context(), v.caller, id) })
}

func (s *site) cancel(v *visit) (answer, error) {
	return changeJob(v, func(id int64) (client.Job, error) { return s.ops.Cancel(v.Context(), v.caller, id) })
}

func (s *site) pause(v *visit) (answer, error)     { return s.patchJob(v, `{"paused": true}`) }
func (s *site) resumeJob(v *visit) (answer, error) { return s.patchJob(v, `{"paused": false}`) }

func (s *site) patchJob(v *visit, patch string) (answer, error) {
	return changeJob(v, func(id int64) (client.Job, error) { return s.ops.Patch(v.Context(), v.caller, id, []byte(patch)) })
}

func (s *site) giveBack(v *visit) (answer, error) {
	serial, err := strconv.ParseInt(v.PostForm.Get("serial"), 10, 32)
	if err != nil {
		return nil, missing("the form names no process")
	}
	return changeJob(v, func(id int64) (client.Job, error) { return s.ops.GiveBack(v.Context(), v.caller, id, int32(serial)) })
}

// changeJob makes a change, and leads back to the job with word of where it now stands.
func changeJob(v *visit, change func(id int64) (client.Job, error)) (answer, error) {
	id, err := v.numbered("id")
	if err != nil {
		return nil, err
	}
	job, err := change(id)
	if err != nil {
		return nil, err
	}
	return redirect{jobURL(id), standing(job)}, nil
}

func standing(job client.Job) string {
	switch {
	case job.State.Ended():
		return fmt.Sprintf("Job %d has ended as %s.", job.ID, job.State)
	case len(job.Allocations) > 0:
		return fmt.Sprintf("Job %d is running %s.", job.ID, count(len(job.Allocations), "process"))
	}
	return fmt.Sprintf("Job %d is waiting.", job.ID)
}
