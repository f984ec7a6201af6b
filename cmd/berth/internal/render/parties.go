package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth/berth/client"
)

// parties prints teams and users, each below its team. Those of each tree of pools come together.
func parties(w io.Writer, list []client.Party) {
	severalTrees := slices.ContainsFunc(list, func(p client.Party) bool { return p.Nodepool != list[0].Nodepool })
	for len(list) > 0 {
		tree := list[0].Nodepool
		t := section(w, "The line for non-preemptable work"+when(severalTrees, ", in nodepool "+tree), "TEAM AND USER", "WEIGHT", "RECENT USE", "HOLDS", "IS DUE", "USE/LIMIT")
		for ; len(list) > 0 && list[0].Nodepool == tree; list = list[1:] {
			p := list[0]
			t.Row(strings.Repeat("  ", p.Depth)+p.Name+when(p.Kind == "team", "/"), number(p.Weight), percent(p.RecentUse), percent(p.Held), percent(p.Due), partOf(p.Use, p.Limit))
		}
		t.Flush()
	}
}

// percent does not round a little down to nothing, since a little can decide the line.
func percent(fraction float64) string {
	if 0 < fraction && fraction < 0.0005 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*fraction)
}
