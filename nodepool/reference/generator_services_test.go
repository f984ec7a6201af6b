package reference

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var notForServices = regexp.MustCompile(` (driver\w*|retries|array|max_running|max_failures)=\S+`)

// serviceCommand returns one, or "" if the one drawn does not apply.
func (g *generator) serviceCommand() string {
	services := slices.DeleteFunc(slices.Clone(g.w.last.jobs), func(j *job) bool { return !j.IsService() || j.over() })
	if len(services) == 0 || g.IntN(2+8*len(services)) == 0 {
		return g.submitService()
	}
	j := pick(g, services)
	starting := slices.DeleteFunc(slices.Clone(j.processes), func(p *process) bool { return !p.serves() || p.Initialized })
	switch n := g.IntN(100); {
	case n < 55 && len(starting) > 0:
		return "healthy " + j.Name + pick(g, []string{"", "", fmt.Sprint(" ", pick(g, starting).Index)})
	case n < 12:
		return "wait " + g.one("3s 5s 2m")
	case n < 20:
		return "stopped"
	case n < 30 && len(j.processes) > 0:
		return pick(g, []string{"drain ", "drain ", "resume "}) + pick(g, j.processes).Machine
	case n < 60:
		return "patch " + j.Name + " " + g.one("version=a version=a version=b version=c memory=1G memory=4G memory=12G cpu=2 ports=0 ports=80 volumes=4G in.model=A")
	case n < 70:
		return "patch " + j.Name + " " + g.one("processes=1 processes=2 processes=4 processes=6 roll_back roll_back stop_first=1 stop_first=0 paused=0 distinct_hosts")
	case n < 86 && len(j.processes) > 0:
		which := fmt.Sprint(j.Name, " ", pick(g, j.processes).Index, pick(g, []string{"", "", "~"}))
		return pick(g, []string{"unhealthy " + which, "exit " + which + " " + g.one("0 1"), "exit " + which + " 1", "exit " + which + " 127 cannot_start"})
	case n < 92:
		return strings.Replace(g.submit(), " user=", " after="+j.Name+":ready user=", 1)
	}
	return "wait " + g.one("1s 3s 5s")
}

func (g *generator) submitService() string {
	line, _, _ := strings.Cut(g.submit(), " + ")
	if strings.Contains(line, "class=normal") {
		return ""
	}
	return notForServices.ReplaceAllString(line, "") + " service" + g.maybe("stop first", 30, "stop_first", "1") + pick(g, []string{"", " memory=1G", " memory=2G"})
}
