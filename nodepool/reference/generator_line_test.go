package reference

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// line writes the parts of a history that bear on teams, limits and the order of the line. It draws from a source of its
// own, so that a seed gives the rest of its history as it would without them.
type line struct{ *generator }

func newLine(g *generator, seed uint64) *line {
	own := *g
	own.Rand, own.features = rand.New(rand.NewPCG(seed, 2)), map[string]bool{}
	if own.IntN(100) >= g.teamwork {
		return nil
	}
	return &line{&own}
}

func (l *line) limit() string {
	scale := 1 + l.machines/8
	return "{" + pick(l.generator, []string{
		fmt.Sprintf("memory: %dG", (4+l.IntN(20))*scale), fmt.Sprintf("cpu: %d, jobs: 4", (2+l.IntN(6))*scale), "jobs: " + l.one("0 1 2 2 3 3"), "gpu: " + l.one("1 2"),
	}) + "}"
}

func (l *line) key(feature string, percent int, name, value string) string {
	if !l.uses(feature, percent) {
		return ""
	}
	return ", " + name + ": " + value
}

func (l *line) team(name string) string {
	return l.teamBelow(name, map[string]string{"b": "a", "c": l.one("a b")}[name])
}

func (l *line) teamBelow(name, parent string) string {
	text := "team {name: " + name + ", users: [" + l.one("ann,bob,cy ann,bob bob,cy ann") + "]" + l.key("team weights", 60, "weight", l.one("50 200 300")) + l.key("team limits", 50, "limit", l.limit())
	if parent != "" {
		text += l.key("subteams", 60, "parent", parent)
	}
	return text + "}"
}

func (l *line) settings() string {
	text := "set {usage_half_life: " + l.one("7d 1h 5m") + l.key("fifo", 50, "queue_order", "fifo") + l.key("user limits", 60, "user_limit", l.limit())
	if l.tolerant {
		text += ", fair_share_tolerance: " + l.one("0 0.25 0.5 0.5 1 1")
	}
	return text + "}"
}

func (l *line) opening() []string {
	if l == nil {
		return nil
	} else if !l.has("teams") {
		return []string{l.settings()}
	}
	return []string{l.settings(), l.team("a"), l.team("b"), l.team("c")}
}

// amend adds to a command.
func (l *line) amend(command string) string {
	switch verb, _, _ := strings.Cut(command, " "); {
	case l == nil:
	case verb == "submit":
		return command + l.maybe("teams", 50, "team", "a b c") + l.maybe("nice", 40, "nice", "-1 1 5")
	case verb == "patch" && l.IntN(3) == 0:
		return command + l.maybe("teams", 50, "team", "a b c") + l.maybe("nice", 50, "nice", "-1 0 5")
	case verb == "class" && !strings.Contains(command, "limit"):
		return strings.TrimSuffix(command, "}") + l.key("user limits", 25, "user_limit", l.limit()) + l.key("job limits", 25, "limit", "{jobs: "+l.one("1 2 3")+"}") + "}"
	}
	return command
}

// next returns a command now and then.
func (l *line) next() string {
	switch {
	case l != nil && l.edits > 0 && l.IntN(100) < l.edits:
		return l.edit()
	case l == nil || l.IntN(8) > 0:
		return ""
	case l.IntN(2) == 0 || !l.has("reconfiguration"):
		return "wait " + l.one("40m 70m 3h") // long enough for the holds that Berth chooses
	}
	return pick(l.generator, []string{l.settings(), l.team(l.one("a b c")), l.team("c"), "remove-team c", "user {name: ann, limit: " + l.limit() + "}"})
}

// edit is what an admin might do to the document, whose order counts too.
func (l *line) edit() string {
	class, pool, team := l.one("reserve fixed fixed2 normal normal2 normal3"), l.one("default sub leaf other"), l.one("a b c d")
	return pick(l.generator, []string{
		l.class(l.someClass()), l.moveClass(l.someClass()), l.pool(pool), l.pool("default"), l.team(team), l.teamBelow(team, l.one("a b c d")), l.teamBelow(team, l.one("a b c d")), l.settings(),
		"first class " + class, "first pool " + pool, "first team " + team, "remove-class " + class, "remove-pool " + pool, "remove-team " + team,
	})
}

// moveClass leaves the generator's own record of the class as it is, so that a later edit moves it back.
func (l *line) moveClass(name string) string {
	return regexp.MustCompile(`nodepool: \w+`).ReplaceAllString(l.class(name), "nodepool: "+l.one("default other"))
}
