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

// Why prints an explanation: the answer first, then the evidence, then what to do.
func Why(w io.Writer, e client.Explanation) {
	job := fmt.Sprintf("Job %d (%s, class %s)", e.Job, e.User, e.Class)
	switch state := e.State; {
	case state.Ended():
		Line(w, "%s has ended as %s; 'berth job %d' shows its timeline.", job, state, e.Job)
		return
	case e.Deferral == nil:
		Line(w, "%s is running, and has all that it asked for.", job)
		return
	case state == nodepool.Running && e.Held >= e.Processes: // an array, whose figures are for one task
		Line(w, "%s has %s, and waits for more:", job, prose.Count(e.Held, "process"))
	case state == nodepool.Running:
		Line(w, "%s has %d of its %d processes, and waits for the rest:", job, e.Held, e.Processes)
	default:
		Line(w, "%s has waited %s for this reason:", job, quantity.Rough(e.At.Sub(e.Deferral.Since)))
	}
	explain(w, e)
	if len(e.Remedies) > 0 {
		heading(w, "To apply one: berth why %d --apply NUMBER", e.Job)
	}
}

// JobPlan prints a dry run.
func JobPlan(w io.Writer, plan client.JobPlan) {
	switch {
	case plan.Deferral == nil:
		Line(w, "It would start now on %s.", machinesOf(plan.Allocations))
	case len(plan.Allocations) > 0:
		Line(w, "It would start now on %s, and wait for more processes:", machinesOf(plan.Allocations))
	default:
		Line(w, "It would wait:")
	}
	if plan.Deferral != nil {
		explain(w, *plan.Explanation)
	}
	allocations(w, plan.Allocations)
	if len(plan.Preempts) > 0 {
		heading(w, "It would take processes from %s.", prose.Jobs(plan.Preempts))
	}
	heading(w, "Nothing was submitted.")
}

func explain(w io.Writer, e client.Explanation) {
	Line(w, "  %s", reason(e.Deferral))
	for _, also := range e.Also {
		Line(w, "  Also: %s", reason(&also))
	}
	for _, detail := range e.Details {
		Line(w, "  %s", detail)
	}
	if len(e.Chain) > 0 {
		chain(w, e)
	} else {
		prospects(w, e)
	}
	remedies(w, e.Remedies)
}

// chain shows the jobs through which one waits, and then explains the one that is really in the way.
func chain(w io.Writer, e client.Explanation) {
	const atEachEnd = 5
	t := section(w, "It waits for", "JOB", "NAME", "USER", "TO", "STATE")
	for i, link := range e.Chain {
		if left := len(e.Chain) - 2*atEachEnd; left <= 1 || i < atEachEnd || i >= atEachEnd+left {
			t.Row(number(link.Job), prose.Clip(link.Name, 32), link.User, awaitedVerb(link.On), phrase(": ", cmp.Or(link.State, "no longer on record"), link.Code))
		} else if i == atEachEnd {
			t.Row("…", " ", " ", " ", number(left)+" more, which --json lists")
		}
	}
	t.Flush()
	if e.Stuck == nil || e.Stuck.Deferral == nil {
		heading(w, "%s", outlook(e))
		return
	}
	stuck := *e.Stuck
	heading(w, "Job %d (%s, class %s) is the one in the way:", stuck.Job, stuck.User, stuck.Class)
	Line(w, "  %s", reason(stuck.Deferral))
	for _, detail := range stuck.Details {
		Line(w, "  %s", detail)
	}
	if len(stuck.Chain) > 0 || stuck.State == nodepool.Running && stuck.Deferral.ActionBy == nil { // room is not what is missing
		heading(w, "%s", outlook(stuck))
	} else {
		prospects(w, stuck)
	}
	if len(e.Remedies) == 0 && len(stuck.Remedies) > 0 {
		heading(w, "Its owner can act: 'berth why %d' shows how.", stuck.Job)
	}
}

// prospects says whether and when a job will find room.
func prospects(w io.Writer, e client.Explanation) {
	heading(w, "%s", outlook(e))
	if e.Deferral.ActionBy == nil {
		if e.Ahead > 0 {
			Line(w, "  Ahead of it in line for the same machines: %s.", prose.Count(e.Ahead, "job"))
		}
		Line(w, "  %s", estimate(e.Estimate))
		if f := e.Estimate.Forecast; f != nil {
			Line(w, "  Forecast, not a promise: in about %s, around %s, %s.", quantity.Rough(f.LikelyStart.Sub(e.At)), Time(f.LikelyStart), f.Basis)
		}
	}
	needs(w, e)
	funnel(w, e)
	blockers(w, e.Blockers)
}

func outlook(e client.Explanation) string {
	switch {
	case e.Deferral.ActionBy == nil:
		return "It is enough to wait."
	case *e.Deferral.ActionBy == string(nodepool.Admin):
		return "Waiting will not help until an admin acts."
	}
	return "Waiting will not help: the request, or the cluster, has to change."
}

func estimate(e client.Estimate) string {
	switch {
	case e.StartBy == nil:
		return "When it starts is not known: " + e.Basis
	case e.Promise:
		return "It will start by " + Time(*e.StartBy) + ": " + e.Basis
	}
	return "It should start by " + Time(*e.StartBy) + ": " + e.Basis
}

func needs(w io.Writer, e client.Explanation) {
	heading(w, "What it needs")
	if len(e.Effective) == 0 {
		Line(w, "  %s of any size", prose.Count(e.Processes, "whole machine"))
		return
	}
	each := phrase(", ", e.Effective.String(), prose.Ports(e.Ports), prose.Volumes(e.Volumes))
	Line(w, "  %s, %swith %s", prose.Count(e.Processes, "process"), when(e.Processes > 1, "each "), each)
	for _, charged := range e.Effective {
		asked, stated := e.Requested.Lookup(charged.Name)
		if !stated {
			Line(w, "  It did not say how much %s, so it gets the class's default.", charged.Name)
		} else if charged.Name == quantity.Memory && asked != charged.Value {
			Line(w, "  It asked for %s, but memory is handed out in whole blocks (shares) of %s, and it takes %d.", quantity.Size(asked), e.Quantum, e.ShareOrder)
		}
	}
}

func funnel(w io.Writer, e client.Explanation) {
	if e.Funnel.Machines == 0 {
		return
	}
	t := section(w, fmt.Sprintf("The %s that class %s may use", prose.Count(e.Funnel.Machines, "machine"), e.Class))
	for _, stage := range e.Funnel.Stages {
		if stage.Excluded > 0 {
			t.Row(prose.Count(stage.Excluded, "machine"), stage.Text)
		}
	}
	if e.Funnel.Fit > 0 {
		t.Row(prose.Count(e.Funnel.Fit, "machine"), "room for a process now")
	}
	t.Flush()
	if len(e.Nearest) > 0 {
		t := section(w, "Closest to fitting")
		for _, miss := range e.Nearest {
			t.Row(miss.Machine, "short of "+miss.Short.String())
		}
		t.Flush()
	}
}

func blockers(w io.Writer, list []client.Blocker) {
	if len(list) == 0 {
		return
	}
	const most = 15
	t := section(w, "It would have room once these have ended", "JOB", "NAME", "USER", "MACHINE", "HOLDS", "ENDS BY")
	for _, b := range list[:min(most, len(list))] {
		t.Row(number(b.Job), prose.Clip(b.Name, 32), b.User, b.Machine, b.Resources.String(), cmp.Or(optionalTime(b.EndsBy), "no time limit"))
	}
	t.Flush()
	if len(list) > most {
		Line(w, "  and %d more, which --json lists", len(list)-most)
	}
}

func remedies(w io.Writer, list []client.Remedy) {
	if len(list) == 0 {
		return
	}
	heading(w, "What would help (each was tried on the scheduler)")
	for i, remedy := range list {
		outcome := "it then starts at once"
		if remedy.Outcome == client.BecomesPossible {
			outcome = "it is then enough to wait"
		}
		Line(w, "  %d. %s", i+1, remedy.Text)
		Line(w, "     %s", phrase("; ", outcome, when(remedy.ActionBy == string(nodepool.Admin), "needs an admin"), when(remedy.Destructive, "ends running jobs")))
		if e := remedy.Evidence; e != nil {
			Line(w, "     measured in %s: %s", prose.Jobs(e.Jobs), phrase(", ", "peak memory "+roughSize(e.PeakMemory), when(e.Longest > 0, "longest run "+quantity.Rough(time.Duration(e.Longest)))))
		}
	}
}
