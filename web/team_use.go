package web

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/server/ops"
)

// A lookback is how far into the past the charts of teams go.
type lookback struct {
	name, label, each string
	step              time.Duration
	steps             int
}

var lookbacks = [...]lookback{
	{"30m", "30 minutes", "minute", time.Minute, 30}, {"1d", "24 hours", "hour", time.Hour, 24}, {"30d", "30 days", "day", day, 30},
}

// lookbackFor returns the position of the one that is named, or else the shortest that covers an installation's age.
func lookbackFor(name string, age time.Duration) int {
	i := slices.IndexFunc(lookbacks[:], func(l lookback) bool { return l.name == name })
	if i < 0 {
		i = slices.IndexFunc(lookbacks[:], func(l lookback) bool { return l.step*time.Duration(l.steps) >= min(age, 30*day) })
	}
	return i
}

// A contest is one step of time as teams shared it. Each team counts with those below it.
type contest struct {
	from  time.Time
	hours map[*config.TeamRules]float64 // has every team that used anything or waited
	// These sum the teams that have one parent; nil is the top.
	hoursBelow, weightBelow map[*config.TeamRules]float64
}

func contestOf(step ops.TeamStep, rules *config.Resolved, resource string) contest {
	c := contest{step.From, map[*config.TeamRules]float64{}, map[*config.TeamRules]float64{}, map[*config.TeamRules]float64{}}
	for _, account := range step.Teams {
		for team := rules.Team(*account.Team); team != nil; team = team.Parent {
			if _, counted := c.hours[team]; !counted {
				c.weightBelow[team.Parent] += float64(team.Weight)
			}
			c.hours[team] += account.ResourceHours[resource]
			c.hoursBelow[team.Parent] += account.ResourceHours[resource]
		}
	}
	return c
}

// A teamChart sets a team's part of what it and its sibling teams used against its part of their weights.
type teamChart struct {
	Team, Parent string
	Used, Due    string // over the whole time
	Columns      []teamColumn
}

// A teamColumn's lengths are in a box that is as wide as the steps are many, and 100 high.
type teamColumn struct {
	X         int
	Used, Due int
	Title     string
}

func chartOf(team *config.TeamRules, contests []contest, layout string, zone *time.Location) teamChart {
	chart := teamChart{Team: team.Name}
	if team.Parent != nil {
		chart.Parent = team.Parent.Name
	}
	var used, due, all float64
	for i, c := range contests {
		hours, active := c.hours[team]
		siblings := c.hoursBelow[team.Parent]
		if !active || siblings == 0 {
			continue
		}
		part, owed := hours/siblings, float64(team.Weight)/c.weightBelow[team.Parent]
		used, due, all = used+hours, due+owed*siblings, all+siblings
		chart.Columns = append(chart.Columns, teamColumn{i, int(100*part + 0.5), int(100*owed + 0.5),
			fmt.Sprintf("%s: %s, due %s", c.from.In(zone).Format(layout), percentage(part), percentage(owed))})
	}
	if all > 0 {
		chart.Used, chart.Due = percentage(used/all), percentage(due/all)
	}
	return chart
}

func percentage(part float64) string {
	if 0 < part && part < 0.005 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*part)
}
