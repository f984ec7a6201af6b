package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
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
	Service                *serviceView // nil unless it is a live one
	Controls               controls
	Map                    *taskMap // nil unless it has tasks
	Failures               []failureGroup
	Pipeline               *pipeline
	Used                   *consumption
	Output                 *outputTail
	Timeline               *timeline
}

func jobURL(id int64) string { return "/jobs/" + strconv.FormatInt(id, 10) }

func (s *site) addressedJob(v *visit) (client.Job, error) {
	id, err := v.numbered("id")
	if err != nil {
		return client.Job{}, err
	}
	return s.ops.Job(v.Context(), v.caller, id)
}

func jobTitle(job client.Job) string { return cmp.Or(job.Name, fmt.Sprint("Job ", job.ID)) }

func (s *site) job(v *visit) (answer, error) {
	job, err := s.addressedJob(v)
	if err != nil {
		return nil, err
	}
	id := job.ID
	p := jobPage{Job: job, Controls: controlsOf(v, job, ""), MayChange: v.caller.ActsFor(job.User), Variables: slices.Sorted(maps.Keys(job.Env))}
	p.MayGiveBack = p.MayChange && job.Policy == config.FairShare && !job.Runs()
	if v.caller.May(auth.Submit) && !job.Runs() && !job.Redacted && job.After == nil {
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
	if err := s.describeWork(v, &p); err != nil {
		return nil, err
	}
	history, err := s.ops.History(v.Context(), v.caller, id)
	if err != nil {
		return nil, err
	}
	p.Timeline = timelineOf(history)
	// A job that waits again has no start, but keeps what it wrote.
	ran := job.StartedAt != nil || slices.ContainsFunc(history.Spans, func(span client.Span) bool { return span.State == nodepool.Running })
	if p.MayChange && job.Runs() {
		if p.Output, err = s.outputTail(v, job, "", job.State.Ended()); err != nil {
			return nil, err
		} else if !ran && len(p.Output.Runs) == 0 {
			p.Output = nil
		}
	}
	title := fmt.Sprintf("%s (%s)", jobTitle(job), job.State)
	return page{Template: "job", Title: title, Live: true, Data: p}, nil
}

// describeWork adds the job's pipeline, its service or tasks, and what it has used.
func (s *site) describeWork(v *visit, p *jobPage) error {
	job := p.Job
	stages, err := s.ops.Pipeline(v.Context(), v.caller, job.ID, mostStages)
	if err != nil {
		return err
	}
	if p.Pipeline = pipelineOf(stages, job.ID); job.Service != nil {
		p.Service, err = s.serviceOf(v, job)
		return err
	} else if job.Tasks == nil {
		whole := client.Task{State: job.State, StartedAt: job.StartedAt, EndedAt: job.EndedAt}
		if job.Used != nil { // only its one task knows over how many attempts
			own, err := s.ops.Tasks(v.Context(), v.caller, job.ID, client.TaskQuery{})
			if err != nil {
				return err
			}
			whole = own.Tasks[0]
		}
		p.Used = consumptionOfTask(job, taskRow{whole})
		return nil
	}
	if p.Map, err = s.taskMap(v, job.ID, ""); err != nil {
		return err
	}
	p.Used = consumptionOf(job, job.Used, "Longest task", time.Duration(p.Map.longest), 0)
	p.Failures, err = s.failures(v, job)
	return err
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
