package render

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// TaskNames gives "task 7" or "tasks 3-5".
func TaskNames(list string) string {
	return "task" + when(strings.ContainsAny(list, ",-"), "s") + " " + indices(list)
}

// Subject names some tasks of a job, or with none the job.
func Subject(job int64, tasks string) string {
	return when(tasks != "", TaskNames(tasks)+" of ") + "job " + number(job)
}

// indices cuts a long list of ranges short, between two of them.
func indices(list string) string {
	const most = 30
	if ranges := strings.SplitN(list, ",", most+1); len(ranges) > most {
		return strings.Join(ranges[:most], ",") + ",…"
	}
	return list
}

// inParts reports whether a job has tasks that are worth counting.
func inParts(job client.Job) bool {
	return job.Tasks != nil && (job.Array != "" || job.Tasks.Total() > 1)
}

func counts(t nodepool.Tally) string {
	count := func(n int, state client.TaskState) string { return when(n > 0, number(n)+" "+string(state)) }
	return phrase(", ", count(t.Succeeded, nodepool.Succeeded), count(t.Failed, nodepool.Failed), count(t.Cancelled, nodepool.Cancelled),
		count(t.Running, nodepool.Running), count(t.Waiting, client.Waiting))
}

// progressOf says how many of a job's tasks have ended, and how many of those badly.
func progressOf(t nodepool.Tally) string {
	return phrase(", ", number(t.Total()-t.Waiting-t.Running)+"/"+number(t.Total()),
		when(t.Failed > 0, number(t.Failed)+" failed"), when(t.Cancelled > 0, number(t.Cancelled)+" cancelled"))
}

// TasksStatus says in one line where some tasks stand.
func TasksStatus(job int64, tasks string, t nodepool.Tally) string {
	return Subject(job, tasks) + ": " + counts(t)
}

func used(u *client.Used) string {
	if u == nil {
		return ""
	}
	return phrase(", ", when(u.PeakMemory > 0, roughSize(u.PeakMemory)+" of memory at the peak"), cpuTime(u)+" of CPU time")
}

func peakMemory(u *client.Used) string {
	if u == nil || u.PeakMemory == 0 {
		return ""
	}
	return roughSize(u.PeakMemory)
}

func cpuTime(u *client.Used) string {
	if u == nil {
		return ""
	}
	return quantity.Rough(time.Duration(u.CPUTime))
}

// failures shows a job's tasks that did not succeed, by how they ended.
func failures(w io.Writer, job client.Job) {
	if inParts(job) && len(job.Failures) > 0 {
		t := section(w, "Tasks that did not succeed", "END", "TASKS", "PEAK MEMORY", "INDICES")
		for _, f := range job.Failures {
			t.Row(string(f.End), number(f.Count), peakMemory(f.Used), indices(f.Tasks))
		}
		t.Flush()
	}
	if job.State == nodepool.Failed {
		ranOut := func(end nodepool.End) bool {
			return job.End == end || slices.ContainsFunc(job.Failures, func(f client.Failure) bool { return f.End == end })
		}
		heading(w, "To run %s again: berth retry %d%s%s", cmp.Or(when(inParts(job), "what did not succeed"), "it"), job.ID,
			when(ranOut(nodepool.EndOutOfMemory), " --memory SIZE"), when(ranOut(nodepool.EndTimeLimit), " --time-limit DURATION"))
	}
}

// Tasks prints a table of tasks.
func Tasks(w io.Writer, list client.TaskList) {
	if len(list.Tasks) == 0 {
		Line(w, "No tasks.")
		return
	}
	t := NewTable(w, "INDEX", "STATE", "END", "EXIT", "ATTEMPTS", "TIME", "MEMORY", "CPU", "MACHINES")
	for _, task := range list.Tasks {
		t.Row(number(task.Index), string(task.State), string(task.End), exitCode(task.ExitCode), number(task.Attempts),
			timeTaken(task), peakMemory(task.Used), cpuTime(task.Used), prose.ListUpTo(task.Machines, "and", 3))
	}
	t.Flush()
}

func exitCode(code *int) string {
	if code == nil {
		return ""
	}
	return number(*code)
}

func timeTaken(task client.Task) string {
	if task.StartedAt == nil || task.State == client.Waiting {
		return ""
	}
	return quantity.Rough(cmp.Or(task.EndedAt, new(time.Now())).Sub(*task.StartedAt))
}

// SomeTasks prints all that is known of one task, or a table of several.
func SomeTasks(w io.Writer, job int64, list client.TaskList) {
	if len(list.Tasks) != 1 {
		if Tasks(w, list); list.NextCursor != "" {
			Line(w, "There are more, which 'berth tasks' lists.")
		}
		return
	}
	task := list.Tasks[0]
	Line(w, "%s", taskStanding(job, task))
	Line(w, "")
	t := NewTable(w)
	t.Field("Attempts", number(task.Attempts))
	t.Field("Machines", prose.ListUpTo(task.Machines, "and", 20))
	t.Field("Started", optionalTime(task.StartedAt))
	t.Field("Ended", phrase(", ", optionalTime(task.EndedAt), string(task.End)))
	t.Field("Exit code", exitCode(task.ExitCode))
	t.Field("Used", used(task.Used))
	t.Flush()
}

func taskStanding(job int64, task client.Task) string {
	verb := when(task.State == client.Waiting || task.State == nodepool.Running, "is ") + when(task.State == nodepool.Cancelled, "was ")
	return phrase(": ", Subject(job, number(task.Index))+" "+verb+string(task.State), task.Cause)
}

// TaskExplanation is a job's explanation, with the tasks that were asked about.
type TaskExplanation struct {
	client.Explanation
	client.TaskList
}

// WhyTasks says where some tasks stand. Those that wait have their job's reason.
func WhyTasks(w io.Writer, e TaskExplanation) {
	if len(e.Tasks) == 1 {
		Line(w, "%s", taskStanding(e.Job, e.Tasks[0]))
	} else {
		SomeTasks(w, e.Job, e.TaskList)
	}
	if e.Deferral != nil && (e.NextCursor != "" || slices.ContainsFunc(e.Tasks, func(t client.Task) bool { return t.State == client.Waiting })) {
		Line(w, "")
		Why(w, e.Explanation)
	}
}

// condition spells a dependency: "job 41", or "job 41 (end)".
func condition(job int64, on string) string {
	return "job " + number(job) + when(on != "" && on != string(model.OnSuccess), " ("+on+")")
}

func awaitedVerb(on string) string {
	return cmp.Or(map[nodepool.Trigger]string{model.OnSuccess: "succeed", model.OnFailure: "fail", model.OnEach: "succeed, task by task"}[nodepool.Trigger(on)], on)
}
