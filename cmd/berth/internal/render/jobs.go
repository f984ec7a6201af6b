package render

import (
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

// JobTable is a table of jobs, which takes them one at a time.
type JobTable struct {
	table *Table
	now   time.Time
}

// NewJobTable starts one.
func NewJobTable() JobTable {
	t := NewTable(nil, "ID", "NAME", "USER", "CLASS", "STATE", "PROCS", "DONE", "EACH", "AGE", "WHERE OR WHY")
	t.absent = 6 // DONE, until some job has tasks
	return JobTable{t, time.Now()}
}

// Add takes a job's row.
func (t JobTable) Add(job *client.JobRow) {
	where, held, done := job.Cause, number(job.Held), ""
	if job.Code != "" {
		where = string(job.Code) + ": " + job.Message
	} else if where == "" {
		where = prose.ListUpTo(job.Machines, "and", 3)
	}
	if job.Array == "" {
		held += "/" + number(job.Processes)
	}
	if job.Array != "" || job.Tasks.Total() > 1 {
		done, t.table.absent = progressOf(job.Tasks), 0
	}
	t.table.Row(number(job.ID), prose.Clip(job.Name, 32), job.User, job.Class, string(job.State), held, done,
		job.Each.String(), quantity.Rough(t.now.Sub(job.SubmittedAt)), where)
}

// Print prints the table, cut at the edge of a Screen.
func (t JobTable) Print(w io.Writer) {
	if len(t.table.rows) == 1 {
		Line(w, "No jobs.")
		return
	}
	screen, _ := w.(Screen)
	t.table.out, t.table.edge = w, screen.Width
	t.table.Flush()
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
