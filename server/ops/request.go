package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// requestOf converts a caller's request. The scheduler checks all else.
func requestOf(caller Caller, r *client.Request, earlier entries) (nodepool.Request, *nodepool.Error) {
	shape := &nodepool.Shape{
		User: cmp.Or(r.User, caller.Name), Class: r.Class, Policy: r.Policy, Processes: r.Processes, Resources: r.Resources,
		Constraints: r.Constraints, Machines: r.Machines, DistinctHosts: r.DistinctHosts, Together: r.Together, TimeLimit: r.TimeLimit, Ports: r.Ports,
		MaxRunning: r.MaxRunning, Nice: r.Nice, Team: r.Team,
	}
	shape.Groups, _ = caller.GroupsOf(shape.User)
	if !r.NotBefore.IsZero() {
		shape.NotBefore = nodepool.TimeOf(r.NotBefore)
	}
	if r.Paused {
		shape.Paused = nodepool.PausedByOwner
	}
	request := nodepool.Request{Name: r.Name, Shape: shape}
	if err := requireWholeUser(caller); err != nil {
		return request, &nodepool.Error{Kind: nodepool.Forbidden, Message: err.Error() + ": it cannot submit others"}
	} else if !caller.ActsFor(shape.User) {
		message := fmt.Sprintf("only an admin may submit for someone else: leave it out to submit as %s", caller.Name)
		return request, &nodepool.Error{Kind: nodepool.Forbidden, Field: "user", Message: message}
	} else if shape.User != caller.Name && strings.Contains(shape.User, ",") {
		return request, &nodepool.Error{Field: "user", Message: "a job has one user: give one name, with no comma"}
	}
	for _, volume := range r.Volumes {
		shape.Volumes = append(shape.Volumes, volume.Size)
	}
	var driverCommand []string
	if r.Driver != nil {
		shape.Driver, driverCommand = &nodepool.Driver{Resources: r.Driver.Resources}, r.Driver.Command
	}
	if len(r.Command)+len(r.Env)+len(r.Workdir)+len(driverCommand)+len(r.Umask)+len(r.Script)+len(r.Args)+len(r.Stdout)+len(r.Stderr) > 0 ||
		r.Requeue || r.Attached || r.Once || r.Idle || r.Stdin || r.PTY || r.Retries != nil || r.Warning != nil || r.Service != nil {
		exec := &nodepool.Exec{
			Command: r.Command, DriverCommand: driverCommand, Env: r.Env, Workdir: r.Workdir, Umask: r.Umask, Attached: r.Attached, Requeue: r.Requeue,
			Script: r.Script, Args: r.Args, Stdout: r.Stdout, Stderr: r.Stderr, Retries: r.Retries, Service: r.Service,
			Once: r.Once, Idle: r.Idle, Stdin: r.Stdin, PTY: r.PTY,
		}
		if w := r.Warning; w != nil {
			exec.Warning = &nodepool.Warning{Signal: cmp.Or(model.SignalName(w.Signal), w.Signal), Before: w.Before}
		}
		request.SetExec(exec)
	}
	var refusal *nodepool.Error
	request.Batch, refusal = batchOf(r, earlier)
	return request, refusal
}

func batchOf(r *client.Request, earlier entries) (*nodepool.Batch, *nodepool.Error) {
	if r.Array == "" && r.MaxFailures == 0 && len(r.After)+len(r.Notify)+len(r.NotifyTo) == 0 {
		return nil, nil
	}
	batch := &nodepool.Batch{MaxFailures: r.MaxFailures, NotifyTo: strings.TrimSpace(r.NotifyTo)}
	var err error
	if batch.Notify, err = model.OccasionsOf(r.Notify); err != nil {
		return nil, model.Refuse(nodepool.Invalid, "notify", "%v", err)
	}
	if r.Array != "" {
		if batch.Array, err = model.ParseArray(r.Array); err != nil {
			return nil, model.Refuse(nodepool.Invalid, "array", "%v", err)
		}
	}
	for i, d := range r.After {
		job, fault := earlier.find(d)
		if fault != "" {
			return nil, model.Refuse(nodepool.Invalid, fmt.Sprintf("after[%d]", i), "%s", fault)
		}
		on := model.Trigger(strings.ToLower(strings.TrimSpace(string(d.On))))
		batch.After = append(batch.After, nodepool.Dependency{Job: job, On: cmp.Or(on, model.OnSuccess)})
	}
	return batch, nil
}

// entries is the requests of a batch, for one of them to find others by name. The zero value is for a request on its own.
type entries struct {
	named func() map[string][]int
	own   int
}

func entriesOf(requests []client.Request) entries {
	return entries{named: sync.OnceValue(func() map[string][]int {
		named := map[string][]int{}
		for i := range requests {
			named[requests[i].Name] = append(named[requests[i].Name], i)
		}
		return named
	})}
}

// find returns the job that a dependency is on, as Cluster.Submit takes it, or else what is wrong.
func (e entries) find(d client.Dependency) (_ nodepool.JobID, fault string) {
	switch {
	case d.Job < 0:
		return 0, fmt.Sprintf("there is no job %d", d.Job)
	case d.Name == "":
		return nodepool.JobID(d.Job), ""
	case d.Job != 0:
		return 0, "has both a job and a name: give one"
	case e.named == nil:
		return 0, "name is for an earlier entry of a batch: give the id of " + prose.Quote(d.Name) + " as job"
	}
	all := e.named()[d.Name]
	switch before, _ := slices.BinarySearch(all, e.own); {
	case before == 1:
		return nodepool.JobID(all[0] - e.own), ""
	case before > 1:
		return 0, fmt.Sprintf("entries %d and %d, counting from 0, are both named %s: give each its own name", all[0], all[1], prose.Quote(d.Name))
	case len(all) > 0:
		return 0, prose.Quote(d.Name) + " does not come before this entry: a job can wait only for an earlier one, so move it up"
	}
	return 0, "no entry of this submission is named " + prose.Quote(d.Name) + ": for a job that was submitted before, give its id as job"
}

// viewRequest is the reverse of requestOf. It hides nothing.
func viewRequest(r nodepool.Request) client.Request {
	view := client.Request{
		Name: r.Name, Class: r.Class, Policy: r.Policy, User: r.User, Processes: r.Processes, Resources: r.Resources,
		Constraints: r.Constraints, Machines: r.Machines, DistinctHosts: r.DistinctHosts, Together: r.Together, TimeLimit: r.TimeLimit, Ports: r.Ports,
		MaxRunning: r.MaxRunning, Paused: r.Paused != nodepool.NotPaused, Nice: r.Nice, Team: r.Team,
	}
	if r.NotBefore != 0 {
		view.NotBefore = r.NotBefore.UTC()
	}
	if b := r.Batch; b != nil {
		view.Array, view.MaxFailures, view.Notify, view.NotifyTo = b.Array.String(), b.MaxFailures, b.Notify.List(), b.NotifyTo
		for _, d := range b.After {
			view.After = append(view.After, client.Dependency{Job: int64(d.Job), On: d.On})
		}
	}
	for _, size := range r.Volumes {
		view.Volumes = append(view.Volumes, client.VolumeRequest{Size: size})
	}
	if r.Driver != nil {
		view.Driver = &client.Driver{Resources: r.Driver.Resources}
	}
	if e := r.StatedExec(); e != nil {
		view.Command, view.Env, view.Workdir, view.Requeue = e.Command, e.Env, e.Workdir, e.Requeue
		view.Umask, view.Attached, view.Script, view.Args = e.Umask, e.Attached, e.Script, e.Args
		view.Stdout, view.Stderr, view.Retries, view.Warning, view.Service = e.Stdout, e.Stderr, e.Retries, e.Warning, e.Service
		view.Once, view.Idle, view.Stdin, view.PTY = e.Once, e.Idle, e.Stdin, e.PTY
		if view.Driver != nil {
			view.Driver.Command = e.DriverCommand
		}
	}
	return view
}
