package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/berth/berth/nodepool"
)

// TestScripts runs the files in testdata. The directive "new" starts with an empty cluster and
// "then" carries on. Each shows refusals and what has changed; with "events", history too, and with
// "quiet", nothing but refusals, and with "silent", not even those.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var w *world
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "new" {
				w = newWorld()
			}
			var out transcript
			w.refusals, w.report, w.tell = nil, nil, func(lines []string) { out.lines = append(out.lines, lines...) }
			if !d.HasArg("quiet") && !d.HasArg("silent") {
				out.events, w.report = d.HasArg("events"), out.note
			}
			if failure := w.run(append(strings.Split(d.Input, "\n"), "finish")...); failure != nil {
				d.Fatalf(t, "%v\n%s", failure, strings.Join(out.lines, "\n"))
			}
			if d.HasArg("silent") {
				return ""
			}
			for _, refusal := range w.refusals {
				out.lines = append(out.lines, "refused: "+refusal)
			}
			return strings.Join(out.lines, "\n")
		})
	})
}

type transcript struct {
	events bool
	lines  []string
	at     nodepool.Time
}

func (t *transcript) add(now nodepool.Time, format string, args ...any) {
	if now != t.at && now != epoch {
		t.lines = append(t.lines, "at "+now.Sub(epoch).String()+":")
	}
	t.at, t.lines = now, append(t.lines, fmt.Sprintf(format, args...))
}

func (t *transcript) note(before, after *picture, changes nodepool.Changes) {
	name := map[nodepool.JobID]string{}
	for _, j := range after.jobs {
		name[j.ID] = j.Name
	}
	for _, change := range changes.Jobs {
		name[change.After.ID] = change.After.Name
	}
	for _, e := range changes.Events {
		if e.Kind == nodepool.EventEnded {
			t.add(after.now, "%s: %s: %s", name[e.Job], e.State, e.Text)
		} else if t.events && e.Text != "" {
			t.add(after.now, "%s's history: %s", name[e.Job], e.Text)
		}
	}
	var names, statuses []string
	for _, j := range after.jobs {
		if old := before.job(j.ID); old != nil && old.status() == j.status() {
			continue
		}
		if i := slices.Index(statuses, j.status()); i >= 0 {
			names[i] += ", " + j.Name
		} else {
			names, statuses = append(names, j.Name), append(statuses, j.status())
		}
	}
	for i := range names {
		t.add(after.now, "%s: %s", names[i], statuses[i])
	}
	for _, h := range after.holds {
		by := "an unknown time"
		if h.StartBy != 0 {
			by = h.StartBy.Sub(epoch).String()
		}
		if !slices.ContainsFunc(before.holds, func(old nodepool.Hold) bool {
			return old.Job == h.Job && old.StartBy == h.StartBy && slices.Equal(old.Machines, h.Machines)
		}) {
			t.add(after.now, "hold: %s for %s (job %d), to start by %s", cmp.Or(strings.Join(h.Machines, " "), "no machine"), name[h.Job], h.Job, by)
		}
	}
}

// describe gives an explanation's chain and remedies.
func describe(e *nodepool.Explanation) []string {
	lines := []string{fmt.Sprintf("why %s: %s", e.Job.Name, e.Deferral.Message)}
	for _, link := range e.Chain {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("after %s of job %d: %s %s %s", link.On, link.Job, link.Name, link.State, link.Code)))
	}
	if e.Stuck != nil {
		lines = append(lines, "stuck: "+e.Stuck.Deferral.Message)
	}
	for _, r := range e.Remedies {
		if lines = append(lines, fmt.Sprintf("%s, by %s: %s", r.Kind, r.ActionBy, r.Text)); r.Evidence != nil {
			lines = append(lines, fmt.Sprintf("evidence: jobs %v used %s and ran %s", r.Evidence.Jobs, r.Evidence.PeakMemory, r.Evidence.Longest))
		}
	}
	return []string{strings.Join(lines, "\n  ")}
}

// status is a job's state, its processes and its deferral.
func (j *job) status() string {
	var places []string
	counts := map[string]int{}
	for _, p := range j.processes {
		place := p.Machine + [...]string{"", "(stopping)", "(promised)"}[p.Phase]
		if p.driver() {
			place += "(driver)"
		}
		if j.IsArray() {
			place += fmt.Sprintf("#%d", j.Batch.Array.Index(p.Task))
		}
		if j.IsService() {
			place += fmt.Sprintf("#%dv%d", p.Index, p.Version+1)
			if p.leaving() {
				place += "(leaving)"
			} else if p.serves() && !p.Initialized {
				place += "(starting)"
			}
		}
		if p.Signals != nil {
			place += "!" + strings.Join(p.Signals.Latest, "!")
		}
		for _, port := range p.Ports {
			place += fmt.Sprintf(":%d", port)
		}
		for _, v := range p.Volumes {
			place += "+" + v.Size.String()
		}
		if counts[place]++; counts[place] == 1 {
			places = append(places, place)
		}
	}
	text := string(j.State)
	if held := count(j.processes, physically); held > 1 {
		text += fmt.Sprintf(" %d", held)
	}
	for i, place := range slices.Sorted(slices.Values(places)) {
		if i == 0 {
			text += " on"
		}
		if text += " " + place; counts[place] > 1 {
			text += fmt.Sprintf("×%d", counts[place])
		}
	}
	if d := j.deferral; d != nil {
		text += ", " + string(d.Code)
		if d.Resource != "" {
			text += " of " + d.Resource
		}
		if d.ActionBy != nodepool.Nobody {
			text += ", action by " + string(d.ActionBy)
		}
		text += "\n  " + d.Message
	}
	return text
}
