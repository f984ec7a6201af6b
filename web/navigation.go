package web

import (
	"strings"

	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/ops"
)

// A destination is one link of the navigation.
type destination struct {
	Heading     string // begins a group
	Label, Path string
	needs       auth.Permission
	Icon        string // an SVG path, 16 by 16
}

var destinations = []destination{
	{"", "Deferred", "/", auth.Read, "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3.2l2 1.3"},
	{"", "All jobs", "/jobs", auth.Read, "M6 4h7.5M6 8h7.5M6 12h7.5M2.5 4H3M2.5 8H3M2.5 12H3"},
	{"", "Services", "/services", auth.Read, "M1.5 8h3l2-5 3 10 2-5h3"},
	{"", "Submit", "/submit", auth.Submit, "M8 3v10M3 8h10"},
	{"Cluster", "Map", "/map", auth.Read, "M2.5 2.5H7V7H2.5zM9 2.5h4.5V7H9zM2.5 9H7v4.5H2.5zM9 9h4.5v4.5H9z"},
	{"", "Timeline", "/timeline", auth.Read, "M2.5 2v12M5 4.5h5M5 8h8.5M5 11.5h3"},
	{"", "Nodepools", "/nodepools", auth.Read, "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3"},
	{"", "Machines", "/machines", auth.Read, "M2.5 2.5h11V7h-11zM2.5 9h11v4.5h-11zM5 4.75h.1M5 11.25h.1"},
	{"Sharing", "Teams", "/teams", auth.Read, "M6 2.8a2.3 2.3 0 1 0 0 4.6 2.3 2.3 0 0 0 0-4.6M1.8 13.3c0-2.2 1.9-3.6 4.2-3.6s4.2 1.4 4.2 3.6M10.6 3a2.3 2.3 0 0 1 0 4.2M12.2 10c1.2.6 2 1.7 2 3.3"},
	{"", "Shares", "/shares", auth.Read, "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v6l4.5 4M8 8h6"},
	{"", "Usage", "/usage", auth.Read, "M3 13.5V9M6.5 13.5v-11M10 13.5V7M13.5 13.5v-9"},
	{"Admin", "Configuration", "/admin", auth.Administer, "M2 5h7M12 5h2M2 11h2M7 11h7M10.5 3.5v3M5.5 9.5v3"},
	{"", "Versions", "/admin/versions", auth.Administer, "M2.5 8A5.5 5.5 0 1 0 4.2 4L2.5 5.7M2.5 2.7v3h3"},
	{"", "Tokens", "/admin/tokens", auth.Administer, "M5.5 7.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6M7.7 8.3l5.8-5.8M11.5 4.5l2 2"},
	{"Help", "API reference", "/reference", auth.Read, "M5 4.5L1.8 8 5 11.5M11 4.5L14.2 8 11 11.5M9 3l-2 10"},
}

// navigation returns where the caller may go, and the path of the destination that a page lies under.
func navigation(caller ops.Caller, path string) (allowed []destination, current string) {
	for _, d := range destinations {
		if caller.May(d.needs) {
			allowed = append(allowed, d)
		}
		if strings.HasPrefix(path, d.Path) {
			current = d.Path
		}
	}
	return allowed, current
}
