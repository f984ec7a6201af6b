package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// Job prints all that is known of a job.
func Job(w io.Writer, job client.Job, history client.History) {
	StatusLine(w, job)
	Line(w, "")
	t := NewTable(w)
	t.Field("Name", job.Name)
	t.Field("User", job.User)
	t.Field("Team", job.Team)
	t.Field("Class", fmt.Sprintf("%s (%s)", job.Class, job.Policy))
	t.Field("Retry of", when(job.RetryOf > 0, "job "+number(job.RetryOf)))
	t.Field("After", prose.ListUpTo(prose.Each(job.After, func(d client.Dependency) string { return condition(d.Job, string(d.On)) }), "and", 10))
	t.Field("Array", when(job.Array != "", phrase(", ", indices(job.Array), when(job.MaxRunning > 0, "at most "+number(job.MaxRunning)+" at once"))))
	if inParts(job) {
		t.Field("Tasks", counts(*job.Tasks))
	}
	t.Field("Processes", phrase(", ", number(job.Processes)+when(job.Array != "", " for each task"), when(job.MaxRunning > 0 && job.Array == "", "at most "+number(job.MaxRunning)+" at once"), when(job.DistinctHosts, "each on its own machine"), when(job.Together != "", "within one "+job.Together), when(job.Done > 0 && !inParts(job), number(job.Done)+" done")))
	t.Field("Each asks for", job.Resources.String())
	t.Field("Each is charged", job.Effective.String())
	t.Field("Used", used(job.Used))
	t.Field("Constraints", constraints(job.Constraints))
	t.Field("Only on", prose.ListUpTo(job.Machines, "and", 20))
	t.Field("Time limit", when(job.TimeLimit > 0, job.TimeLimit.String()))
	if job.Warning != nil {
		t.Field("Warning", fmt.Sprintf("SIG%s, %s before the limit", job.Warning.Signal, job.Warning.Before))
	}
	t.Field("Not before", when(!job.NotBefore.IsZero(), Time(job.NotBefore)))
	t.Field("Nice", when(job.Nice != 0, number(job.Nice)))
	t.Field("Ports", prose.ListUpTo(prose.Numbers(job.Ports), "and", 20))
	for _, volume := range job.Volumes {
		t.Field("Volume", volume.Size.String())
	}
	if job.Driver != nil {
		t.Field("Driver", cmp.Or(phrase("; ", job.Driver.Resources.String(), words(job.Driver.Command)), "yes"))
	}
	t.Field("Command", cmp.Or(words(job.Command), when(job.Redacted, "(hidden from other users)")))
	t.Field("Idle", when(job.Idle, "every process")+when(job.Once && job.Processes > 1, "all but process 0"))
	t.Field("Input", cmp.Or(when(job.PTY, "a terminal"), when(job.Stdin, "a client's")))
	t.Field("Script", when(job.Script != "", prose.Count(strings.Count(strings.TrimSpace(job.Script), "\n")+1, "line")+", which --json has"))
	t.Field("Arguments", words(job.Args))
	t.Field("Service", serviceSettings(job.Service))
	t.Field("Environment", pairs(job.Env))
	t.Field("Directory", job.Workdir)
	t.Field("Umask", job.Umask)
	t.Field("Output", job.Stdout)
	t.Field("Errors", job.Stderr)
	if job.Retries != nil {
		t.Field("Retries", number(*job.Retries))
	}
	t.Field("Gives up after", when(job.MaxFailures > 0, prose.Count(job.MaxFailures, "failure")))
	t.Field("Requeue", when(job.Requeue, "if a machine is lost"))
	t.Field("Paused", when(job.Paused, "yes"))
	t.Field("Notices", phrase(", to ", prose.List(prose.Each(job.Notify, func(o model.Occasion) string { return string(o) }), "and"), job.NotifyTo))
	t.Field("Submitted", Time(job.SubmittedAt))
	t.Field("Started", optionalTime(job.StartedAt))
	t.Field("Ended", phrase(", ", optionalTime(job.EndedAt), string(job.End)))
	if job.ExitCode != nil {
		t.Field("Exit code", number(*job.ExitCode))
	}
	t.Flush()
	failures(w, job)
	if job.Array == "" {
		allocations(w, job.Allocations)
	} else if len(job.Allocations) > 0 {
		heading(w, "It has %s on %s: see 'berth tasks %d --state running'.", prose.Count(len(job.Allocations), "process"), machinesOf(job.Allocations), job.ID)
	}
	timeline(w, history, job.Array != "")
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
			when(a.Task != nil, "task "+number(*cmp.Or(a.Task, new(int32)))),
			when(a.Whole, "whole machine"), when(len(a.GPUs) > 0, "GPU "+prose.ListUpTo(prose.Numbers(a.GPUs), "and", 16)),
			when(len(a.Ports) > 0, "ports "+prose.ListUpTo(prose.Numbers(a.Ports), "and", 10)), volumes(a.Volumes),
			when(a.Initialized, "initialized"), when(a.PreemptedBy > 0, "being taken for job "+number(a.PreemptedBy)),
			when(a.StopBy != nil, "must go by "+optionalTime(a.StopBy))))
	}
	t.Flush()
	if len(list) > most {
		Line(w, "  and %d more, which --json lists", len(list)-most)
	}
}
