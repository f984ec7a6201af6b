package web

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// controls is what a visitor can do to a job, or to some of its tasks.
type controls struct {
	Job                  client.Job
	Live, Running, Retry bool
	Tasks                string // the indices that they are for; "" lets each form ask
}

func controlsOf(v *visit, job client.Job, tasks string) controls {
	own := v.caller.ActsFor(job.User)
	live := own && !job.State.Ended()
	return controls{
		Job: job, Tasks: tasks, Live: live, Running: live && len(job.Allocations) > 0,
		Retry: own && tasks == "" && job.State.Ended() && job.State != nodepool.Succeeded && len(job.Allocations) == 0,
	}
}

// A dialog is one control's question.
type dialog struct {
	controls
	Action string
}

func (c controls) For(action string) dialog { return dialog{c, action} }

// Subject names what the controls act on.
func (c controls) Subject() string {
	switch {
	case c.Tasks == "":
		return fmt.Sprint("job ", c.Job.ID)
	case strings.ContainsAny(c.Tasks, ",-"):
		return "tasks " + prose.Clip(c.Tasks, 40)
	}
	return "task " + prose.Clip(c.Tasks, 40)
}

func (controls) Signals() []string { return model.SignalNames }

// RetryLabel says how much would run again.
func (c controls) RetryLabel() string {
	if t := c.Job.Tasks; t != nil && c.Job.Array != "" {
		return "Retry " + count(t.Failed+t.Cancelled, "task")
	}
	return "Retry"
}

// Memory is what each process had.
func (c controls) Memory() string {
	return quantity.Format(quantity.Memory, c.Job.Effective.Get(quantity.Memory))
}

// control does something to the tasks that the form names, or if it names none to the whole job. done words it for some tasks.
func control(v *visit, done string, act func(id int64, choice client.TaskChoice) (client.Job, error)) (redirect, error) {
	tasks := v.typed().text("tasks")
	if tasks == "" {
		return changeJob(v, func(id int64) (client.Job, error) { return act(id, client.TaskChoice{}) })
	}
	id, err := v.numbered("id")
	if err != nil {
		return redirect{}, err
	}
	_, err = act(id, client.TaskChoice{Tasks: &tasks})
	to := v.back()
	if to == "/" {
		to = jobURL(id)
	}
	return redirect{to, fmt.Sprintf("%s: %s.", done, tasks)}, err
}

func (s *site) release(v *visit) (answer, error) {
	return control(v, "Tasks released", func(id int64, choice client.TaskChoice) (client.Job, error) {
		return s.ops.ReleaseTasks(v.Context(), v.caller, id, choice)
	})
}

func (s *site) cancel(v *visit) (answer, error) {
	return control(v, "Tasks cancelled", func(id int64, choice client.TaskChoice) (client.Job, error) {
		return s.ops.CancelTasks(v.Context(), v.caller, id, choice)
	})
}

func (s *site) requeue(v *visit) (answer, error) {
	return control(v, "Tasks requeued", func(id int64, choice client.TaskChoice) (client.Job, error) {
		return s.ops.Requeue(v.Context(), v.caller, id, choice)
	})
}

func (s *site) signal(v *visit) (answer, error) {
	name := v.typed().text("signal")
	done, err := control(v, "", func(id int64, choice client.TaskChoice) (client.Job, error) {
		return s.ops.Signal(v.Context(), v.caller, id, client.SignalRequest{TaskChoice: choice, Signal: name})
	})
	return redirect{done.to, "SIG" + model.SignalName(name) + " is on its way."}, err
}

func (s *site) retry(v *visit) (answer, error) {
	f, patch := v.typed(), map[string]any{}
	if memory := f.text("memory"); memory != "" {
		patch["resources"] = map[string]string{quantity.Memory: memory}
	}
	if limit := f.text("time_limit"); limit != "" {
		patch["time_limit"] = limit
	}
	return changeJob(v, func(id int64) (client.Job, error) { return s.retryOnce(v, id, jsonOf(patch)) })
}

// retryOnce gives the same retry if it is asked for again: the old job keeps its button, and the work must not run twice.
func (s *site) retryOnce(v *visit, id int64, patch []byte) (client.Job, error) {
	return s.ops.Retry(v.once(fmt.Sprintf("retry %d %s", id, patch)), v.caller, id, patch)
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
func changeJob(v *visit, change func(id int64) (client.Job, error)) (redirect, error) {
	id, err := v.numbered("id")
	if err != nil {
		return redirect{}, err
	}
	job, err := change(id)
	if err != nil {
		return redirect{}, err
	}
	return redirect{jobURL(job.ID), standing(job)}, nil
}

// standing says where a job stands after a change, and what of that change will not be done.
func standing(job client.Job) string {
	text := stateSentence(job)
	for _, warning := range job.Warnings {
		text += " " + capitalised(strings.TrimSuffix(warning, ".")) + "."
	}
	return text
}

func stateSentence(job client.Job) string {
	switch {
	case job.State.Ended():
		return fmt.Sprintf("Job %d has ended as %s.", job.ID, job.State)
	case len(job.Allocations) > 0:
		return fmt.Sprintf("Job %d is running %s.", job.ID, count(len(job.Allocations), "process"))
	}
	return fmt.Sprintf("Job %d is waiting.", job.ID)
}
