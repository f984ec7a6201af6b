package render

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Status says in one sentence where a job stands.
func Status(job client.Job) string { return "job " + number(job.ID) + " " + standing(job) }

func standing(job client.Job) string {
	switch {
	case job.State.Ended():
		return phrase(": ", when(job.State == nodepool.Cancelled, "was ")+string(job.State), job.Cause)
	case job.Deferral == nil:
		return phrase(" on ", "is running", machinesOf(job.Allocations))
	case job.State == nodepool.Deferred:
		return "is waiting: " + reason(job.Deferral)
	}
	return fmt.Sprintf("is running %s processes, and waits for more: %s", held(job), reason(job.Deferral))
}

func reason(deferral *client.Deferral) string {
	return fmt.Sprintf("%s (%s)", deferral.Message, deferral.Code)
}

func held(job client.Job) string {
	workers := 0
	for _, allocation := range job.Allocations {
		if !allocation.Driver {
			workers++
		}
	}
	return number(workers) + "/" + number(job.Processes)
}

func machinesOf(allocations []client.Allocation) string {
	var names []string
	seen := map[string]bool{}
	for _, allocation := range allocations {
		if !seen[allocation.Machine] {
			seen[allocation.Machine] = true
			names = append(names, allocation.Machine)
		}
	}
	return prose.ListUpTo(names, "and", 3)
}

// StatusLine prints a job's Status, and where to turn if waiting is not enough.
func StatusLine(w io.Writer, job client.Job) {
	Line(w, "%s", Status(job))
	if job.State == nodepool.Deferred && job.Deferral != nil && job.Deferral.ActionBy != nil {
		Line(w, "Waiting will not start it: 'berth why %d' shows what would.", job.ID)
	}
}

// Statuses prints each job's Status.
func Statuses(w io.Writer, list client.JobList) {
	if len(list.Jobs) == 1 {
		StatusLine(w, list.Jobs[0])
		return
	}
	for _, job := range list.Jobs {
		Line(w, "%s", Status(job))
	}
}

// JobIDs prints one id a line.
func JobIDs(w io.Writer, list client.JobList) {
	for _, job := range list.Jobs {
		Line(w, "%d", job.ID)
	}
}

// Jobs prints a table of jobs.
func Jobs(w io.Writer, list client.JobList) {
	if len(list.Jobs) == 0 {
		Line(w, "No jobs.")
		return
	}
	t := fittedTable(w, "ID", "NAME", "USER", "CLASS", "STATE", "PROCS", "EACH", "AGE", "WHERE OR WHY")
	for _, job := range list.Jobs {
		where := cmp.Or(job.Cause, machinesOf(job.Allocations))
		if job.Deferral != nil {
			where = string(job.Deferral.Code) + ": " + job.Deferral.Message
		}
		t.Row(number(job.ID), prose.Clip(job.Name, 32), job.User, job.Class, string(job.State), held(job),
			job.Effective.String(), quantity.Rough(time.Since(job.SubmittedAt)), where)
	}
	t.Flush()
}

// Ended says what a release or cancel of so many named jobs, or 0 for a filter, has done.
func Ended(w io.Writer, done string, ended client.Ended, named int) {
	if ended.Count > 0 {
		Line(w, "%s %s", done, prose.Jobs(ended.IDs))
	} else if named == 0 {
		Line(w, "no live job matches")
	}
	if named > ended.Count {
		Line(w, "%s had already ended", prose.Count(named-ended.Count, "job"))
	}
}

// Job prints all that is known of a job.
func Job(w io.Writer, job client.Job, history client.History) {
	StatusLine(w, job)
	Line(w, "")
	t := NewTable(w)
	t.Field("Name", job.Name)
	t.Field("User", job.User)
	t.Field("Class", fmt.Sprintf("%s (%s)", job.Class, job.Policy))
	t.Field("Processes", phrase(", ", number(job.Processes), when(job.MaxRunning > 0, "at most "+number(job.MaxRunning)+" at once"), when(job.DistinctHosts, "each on its own machine"), when(job.Done > 0, number(job.Done)+" done")))
	t.Field("Each asks for", job.Resources.String())
	t.Field("Each is charged", job.Effective.String())
	t.Field("Constraints", constraints(job.Constraints))
	t.Field("Only on", prose.ListUpTo(job.Machines, "and", 20))
	t.Field("Time limit", when(job.TimeLimit > 0, job.TimeLimit.String()))
	t.Field("Ports", prose.ListUpTo(prose.Numbers(job.Ports), "and", 20))
	for _, volume := range job.Volumes {
		t.Field("Volume", volume.Size.String())
	}
	if job.Driver != nil {
		t.Field("Driver", cmp.Or(phrase("; ", job.Driver.Resources.String(), words(job.Driver.Command)), "yes"))
	}
	t.Field("Command", cmp.Or(words(job.Command), when(job.Redacted, "(hidden from other users)")))
	t.Field("Environment", pairs(job.Env))
	t.Field("Directory", job.Workdir)
	t.Field("Umask", job.Umask)
	t.Field("Requeue", when(job.Requeue, "if a machine is lost"))
	t.Field("Paused", when(job.Paused, "yes"))
	t.Field("Submitted", Time(job.SubmittedAt))
	t.Field("Started", optionalTime(job.StartedAt))
	t.Field("Ended", phrase(", ", optionalTime(job.EndedAt), string(job.End)))
	if job.ExitCode != nil {
		t.Field("Exit code", number(*job.ExitCode))
	}
	t.Flush()
	allocations(w, job.Allocations)
	timeline(w, history)
}

func constraints(list []nodepool.Constraint) string {
	var rules []string
	for _, c := range list {
		rules = append(rules, c.Rule())
	}
	return words(rules)
}

func allocations(w io.Writer, list []client.Allocation) {
	if len(list) == 0 {
		return
	}
	const most = 50
	t := section(w, "Processes", "SERIAL", "INDEX", "MACHINE", "RESOURCES", "NOTES")
	for _, a := range list[:min(most, len(list))] {
		t.Row(number(a.Serial), cmp.Or(when(a.Driver, "driver"), number(a.Index)), a.Machine, a.Resources.String(), phrase("; ",
			when(a.Whole, "whole machine"), when(len(a.Ports) > 0, "ports "+prose.ListUpTo(prose.Numbers(a.Ports), "and", 10)), volumes(a.Volumes),
			when(a.Initialized, "initialized"), when(a.PreemptedBy > 0, "being taken for job "+number(a.PreemptedBy)),
			when(a.StopBy != nil, "must go by "+optionalTime(a.StopBy))))
	}
	t.Flush()
	if len(list) > most {
		Line(w, "  and %d more, which --json lists", len(list)-most)
	}
}
