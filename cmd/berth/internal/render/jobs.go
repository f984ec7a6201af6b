package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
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
	case job.Array != "" && job.Tasks != nil && job.State == nodepool.Running:
		return phrase("; the rest wait: ", "is running, with "+prose.Count(job.Tasks.Total(), "task")+": "+counts(*job.Tasks), optionalReason(job.Deferral))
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

func optionalReason(deferral *client.Deferral) string {
	if deferral == nil {
		return ""
	}
	return reason(deferral)
}

// News differs between two states of a job if the second is worth a line. An array that is making its way has no news.
func News(job client.Job) string {
	switch {
	case job.Array == "" || job.State != nodepool.Running:
		return Status(job)
	case job.Deferral != nil && job.Deferral.ActionBy != nil:
		return reason(job.Deferral)
	}
	return string(job.State)
}

func held(job client.Job) string {
	workers := 0
	for _, allocation := range job.Allocations {
		if !allocation.Driver {
			workers++
		}
	}
	return number(workers) + when(job.Array == "", "/"+number(job.Processes))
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

// Statuses prints each job's Status, with its name if there are several.
func Statuses(w io.Writer, list client.JobList) {
	if len(list.Jobs) == 1 {
		StatusLine(w, list.Jobs[0])
		return
	}
	for _, job := range list.Jobs {
		Line(w, "job %d %s", job.ID, phrase(" ", when(job.Name != "", "("+prose.Clip(job.Name, 32)+")"), standing(job)))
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
	anyInParts := slices.ContainsFunc(list.Jobs, inParts)
	columns := func(progress string, cells ...string) []string {
		if anyInParts {
			return slices.Insert(cells, 6, progress)
		}
		return cells
	}
	t := fittedTable(w, columns("DONE", "ID", "NAME", "USER", "CLASS", "STATE", "PROCS", "EACH", "AGE", "WHERE OR WHY")...)
	for _, job := range list.Jobs {
		where := cmp.Or(job.Cause, machinesOf(job.Allocations))
		if job.Deferral != nil {
			where = string(job.Deferral.Code) + ": " + job.Deferral.Message
		}
		t.Row(columns(progressOf(job), number(job.ID), prose.Clip(job.Name, 32), job.User, job.Class, string(job.State), held(job),
			job.Effective.String(), quantity.Rough(time.Since(job.SubmittedAt)), where)...)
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
