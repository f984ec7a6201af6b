package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
)

// Machines prints a table of machines.
func Machines(w io.Writer, list client.MachineList) {
	if len(list.Machines) == 0 {
		Line(w, "No machines. 'berth agent' adds this one, 'berth token create --role join' others, and 'berth machines import' adds those in a file.")
		return
	}
	t := NewTable(w, "NAME", "POOL", "STATE", "JOBS", "FREE/TOTAL", "LABELS", "NOTES")
	for _, m := range list.Machines {
		t.Row(m.Name, m.Nodepool, string(m.State), number(len(m.Jobs)), partOf(m.Free, m.Resources), prose.Clip(pairs(m.Labels), 48),
			phrase("; ", when(m.Login, "login"), drains(m), shuns(m), m.GPUError, when(m.HeldFor > 0, "held for job "+number(m.HeldFor))))
	}
	t.Flush()
}

func drains(m client.Machine) string {
	return prose.Join(m.Drains, "; ", func(d client.Drain) string { return drain(d, len(m.Drains) > 1) })
}

func drain(d client.Drain, numbered bool) string {
	text := phrase(" ", when(d.At.After(time.Now()), "to be"), "drained by "+d.By, "from "+Time(d.At), when(d.Until != nil, "until "+optionalTime(d.Until)),
		when(numbered, "(drain "+number(d.ID)+")"))
	return phrase(": ", text, d.Reason)
}

func shuns(m client.Machine) string {
	return prose.Join(m.Shuns, "; ", func(s client.Shun) string {
		return fmt.Sprintf("gets no more of %s's %s until %s, after %d failures in a row", s.User, cmp.Or(s.Program, "failing work"), Time(s.Until), s.Failures)
	})
}

// MachineStatus prints one line on a machine's state.
func MachineStatus(w io.Writer, m client.Machine) {
	state := phrase(", ", when(m.State != nodepool.Drained, string(m.State)), drains(m))
	Line(w, "%s is %s", m.Name, phrase("; ", state, when(m.Drain != nil && len(m.Jobs) > 0, "it still has "+prose.Jobs(m.Jobs))))
}

// Machine prints all that is known of a machine.
func Machine(w io.Writer, m client.Machine) {
	t := NewTable(w)
	t.Field("Name", m.Name)
	t.Field("Nodepool", m.Nodepool)
	t.Field("State", string(m.State))
	for _, d := range m.Drains {
		t.Field("Drain "+number(d.ID), drain(d, false))
	}
	t.Field("Failing work", shuns(m))
	t.Field("Resources", m.Resources.String())
	t.Field("Free", m.Free.String())
	t.Field("Memory shares", number(m.ShareOrder)+", "+number(m.FreeShares)+" free")
	t.Field("Labels", pairs(m.Labels))
	t.Field("Ports", strings.Join(m.Ports, ", "))
	t.Field("Ports in other use", prose.ListUpTo(prose.Numbers(m.BusyPorts), "and", 20))
	for _, gpu := range m.GPUs {
		t.Field("GPU "+number(gpu.Index), phrase(", ", cmp.Or(gpu.Model, "not listed"), when(gpu.Memory > 0, gpu.Memory.String())))
	}
	t.Field("GPUs", m.GPUError)
	t.Field("No account for", prose.ListUpTo(m.NoAccount, "and", 20))
	t.Field("Volumes", volumes(m.Volumes))
	agent := "none, so it takes only jobs without a command"
	if m.Agent {
		agent = "joined" + when(m.OnlyUser != "", "; runs only the commands of "+m.OnlyUser)
	}
	t.Field("Agent", agent)
	t.Field("Login", when(m.Login, "its agent vouches for the people there"))
	t.Field("Held for", when(m.HeldFor > 0, "job "+number(m.HeldFor)))
	t.Field("Jobs", prose.ListUpTo(prose.Numbers(m.Jobs), "and", 100))
	t.Flush()
}

// Imported says which pools the machines have joined.
func Imported(w io.Writer, list client.MachineList) {
	counts := map[string]int{}
	for _, m := range list.Machines {
		counts[m.Nodepool]++
	}
	for _, pool := range slices.Sorted(maps.Keys(counts)) {
		Line(w, "imported %s into nodepool %s", prose.Count(counts[pool], "machine"), pool)
	}
}

// DrainPlan prints what a drain would do.
func DrainPlan(w io.Writer, plan client.DrainPlan) {
	Line(w, "It would begin at %s.", Time(plan.At))
	if len(plan.Running) > 0 {
		Line(w, "May be on the machine then: %s", prose.Jobs(plan.Running))
	}
	if len(plan.Moves) > 0 {
		Line(w, "Services that would then move off it: %s", prose.Jobs(plan.Moves))
	}
	if len(plan.Blocks) > 0 {
		Line(w, "May have to wait until it ends: %s", prose.Jobs(plan.Blocks))
	}
	impact(w, plan.Impact)
	Line(w, "Nothing was changed.")
}
