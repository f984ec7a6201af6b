package render

import (
	"io"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/prose"
)

// ConfigChanges prints one change a line.
func ConfigChanges(w io.Writer, changes []client.ConfigChange) {
	if len(changes) == 0 {
		Line(w, "No changes.")
	}
	for _, change := range changes {
		Line(w, "  %s", change.Text)
	}
}

// ConfigDiff prints how two versions differ.
func ConfigDiff(w io.Writer, diff client.ConfigDiff) {
	Line(w, "From version %d to %d:", diff.From, diff.To)
	ConfigChanges(w, diff.Changes)
}

// ConfigPlan prints what applying a document would do.
func ConfigPlan(w io.Writer, plan client.ConfigPlan) {
	if len(plan.Changes) == 0 {
		Line(w, "No changes from version %d.", plan.Version)
		return
	}
	Line(w, "Changes from version %d:", plan.Version)
	ConfigChanges(w, plan.Changes)
	for _, m := range plan.Machines {
		switch names := prose.List(m.Machines, "and"); {
		case len(m.Machines) == 0:
			Line(w, "No machine would be in nodepool %s.", m.Nodepool)
		case m.From == m.Nodepool:
			Line(w, "Would stay in nodepool %s: %s", m.Nodepool, names)
		default:
			Line(w, "Would move from nodepool %s to %s: %s", m.From, m.Nodepool, names)
		}
	}
	impact(w, plan.Impact)
}

func impact(w io.Writer, impact client.Impact) {
	none := true
	for _, effect := range []struct {
		text string
		jobs []int64
	}{
		{"Would start", impact.Starts},
		{"Would lose processes", impact.Preempts},
		{"Could no longer start by waiting", impact.BecomesImpossible},
		{"Would only need to wait", impact.BecomesPossible},
	} {
		if len(effect.jobs) > 0 {
			Line(w, "%s: %s", effect.text, prose.Jobs(effect.jobs))
			none = false
		}
	}
	if none {
		Line(w, "No job would start, lose processes or become impossible.")
	}
}

// ConfigVersions prints a table of versions.
func ConfigVersions(w io.Writer, list client.ConfigVersionList) {
	t := NewTable(w, "VERSION", "MADE", "BY")
	for _, version := range list.Versions {
		t.Row(number(version.Version), Time(version.At), version.Author)
	}
	t.Flush()
}

// Tokens prints a table of tokens.
func Tokens(w io.Writer, list client.TokenList) {
	t := NewTable(w, "ID", "NAME", "ROLE", "MADE", "BY", "LAST USED", "EXPIRES", "NOTES")
	for _, token := range list.Tokens {
		t.Row(token.ID, token.Name, string(token.Role), Time(token.CreatedAt), token.CreatedBy, optionalTime(token.LastUsedAt), optionalTime(token.ExpiresAt),
			phrase(", ", when(token.Suspended, "suspended"), when(token.Expired, "expired")))
	}
	t.Flush()
}
